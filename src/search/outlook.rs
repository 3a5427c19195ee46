//! What the trials so far say about closing timing, as figures and as advice.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::decisions;
use super::model::Model;
use super::statistics::rate_interval;
use crate::base::units::{count, show_seconds};
use crate::timing::Slack;

const LEAST_TRIALS_FOR_COST: usize = 4;
/// Past this, the normal curve's tail is a guess and not worth printing.
const MOST_TRIALS_PREDICTED: f64 = 10_000.0;
const SHOWN_PATHS: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outlook {
    /// Trials with a result, those dropped after placement included.
    pub trials: usize,
    pub passes: usize,
    /// The 95 % interval of the pass rate.
    pub pass_rate: (f64, f64),
    pub best_slack: Option<Slack>,
    pub likely_cost: Option<LikelyCost>,
    /// Every strategy misses by far more than seeds change.
    pub hopeless: bool,
    /// The paths that fail in every failed trial that listed any.
    pub recurring_paths: Vec<String>,
}

/// What an even chance of a pass takes, from here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LikelyCost {
    pub strategy: String,
    pub trials: usize,
    pub seconds: Option<f64>,
}

/// `refined` has the slack of each refined trial, and whether it passed.
pub(super) fn outlook(model: &Model, refined: impl Iterator<Item = (Slack, bool)>) -> Outlook {
    let (mut trials, mut passes, mut best_slack) = (model.samples.len(), model.passes, model.best_slack);
    for (slack, passed) in refined {
        (trials, passes, best_slack) =
            (trials + 1, passes + usize::from(passed), best_slack.max(Some(slack)));
    }
    let hopeless = passes == 0 && decisions::hopeless(model);
    Outlook {
        trials,
        passes,
        pass_rate: rate_interval(passes, trials),
        best_slack,
        likely_cost: if hopeless || passes > 0 { None } else { likely_cost(model) },
        hopeless,
        recurring_paths: model.recurring_paths.list(),
    }
}

fn likely_cost(model: &Model) -> Option<LikelyCost> {
    if model.samples.len() < LEAST_TRIALS_FOR_COST {
        return None;
    }
    let tried = model.usable_strategies().filter(|(_, stats)| stats.scores.count > 0.0);
    let chances = tried.map(|(index, stats)| (stats, model.chance(index, model.threshold(), 0.0)));
    let (stats, chance) = chances.max_by(|one, other| one.1.total_cmp(&other.1))?;
    let trials = (std::f64::consts::LN_2 / -(-chance).ln_1p()).ceil().max(1.0);
    (trials <= MOST_TRIALS_PREDICTED).then(|| LikelyCost {
        strategy: stats.name.clone(),
        trials: trials as usize,
        seconds: (model.seed_seconds.count > 0.0)
            .then(|| (trials / model.slots as f64).ceil() * model.seed_cost(stats)),
    })
}

/// An estimate alone misleads: it may be positive, and yet routing loses more, or another trial did better.
pub(super) fn why_dropped(model: &Model, estimate: Slack) -> String {
    let Some((likely, needed)) = model.prospect(estimate) else {
        return format!("its estimate after placement is {estimate}");
    };
    let [likely, needed] = [likely, needed].map(|ns| Slack::from_ps((ns * 1000.0).round() as i64));
    let best = if needed.ps() == 0 { String::new() } else { format!(", short of the best so far, {needed}") };
    format!("likely to route to {likely}{best} (placement estimated {estimate})")
}

impl Outlook {
    /// There are trials enough for a likely cost, and still there is none.
    pub fn doubts_seeds(&self) -> bool {
        self.likely_cost.is_none() && self.trials >= LEAST_TRIALS_FOR_COST
    }
}

impl fmt::Display for Outlook {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.trials == 0 {
            return write!(f, "No trial has a timing result yet.");
        }
        let (low, high) = self.pass_rate;
        write!(f, "{} of {} met timing", self.passes, count(self.trials, "trial"))?;
        // With fewer trials, the interval takes in nearly every rate.
        if self.trials >= LEAST_TRIALS_FOR_COST {
            write!(f, " (pass rate {:.0}% to {:.0}%, at 95% confidence)", low * 100.0, high * 100.0)?;
        }
        match self.best_slack {
            Some(slack) => write!(f, "; the best slack is {slack}.")?,
            None => write!(f, ".")?,
        }
        if self.hopeless {
            write!(f, "\nSeeds will not close this: the miss is far larger than the spread between seeds.")?;
        } else if let Some(cost) = &self.likely_cost {
            let time = cost.seconds.map(|seconds| format!(" ({})", show_seconds(seconds)));
            let trials = count(cost.trials, "more trial") + &time.unwrap_or_default();
            write!(f, "\nAn even chance of closing takes about {trials} with strategy {}.", cost.strategy)?;
        } else if self.passes == 0 && self.doubts_seeds() {
            write!(f, "\nMore seeds of the strategies tried so far are unlikely to close this.")?;
        }
        if self.passes == 0 && !self.recurring_paths.is_empty() {
            write!(f, "\nThese paths fail in every trial:")?;
            for path in self.recurring_paths.iter().take(SHOWN_PATHS) {
                write!(f, "\n  {}", path.replace(char::is_control, "\u{fffd}"))?;
            }
            if let Some(rest @ 1..) = self.recurring_paths.len().checked_sub(SHOWN_PATHS) {
                write!(f, "\n  and {rest} more")?;
            }
        }
        Ok(())
    }
}
