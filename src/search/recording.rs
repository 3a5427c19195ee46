//! Real trials that benchmarks/closure recorded, as an endless source of seeds.

use std::path::Path;

use indexmap::IndexMap;

use super::Observation;
use super::simulation::{SeedResult, TrialSource, combination};
use super::statistics::Moments;
use crate::base::Digest;
use crate::flow::{ChoiceSpec, Flow, STOCK_STRATEGY};
use crate::plan::{StrategyInfo, Trial};

/// A strategy with fewer trials than this borrows the spread of all strategies.
const ENOUGH_TRIALS: usize = 20;

#[derive(Clone, Copy)]
struct Recorded {
    /// Slacks are against a period of zero.
    outcome: SeedResult,
    synthesis: f64,
}

#[derive(Clone)]
pub struct Recording {
    /// Stock first, then by declared gain, which is the best order for a round robin.
    strategies: Vec<(StrategyInfo, f64)>,
    pub choices: Vec<ChoiceSpec>,
    /// By strategy: what its seeds are drawn from, and the choices that each of its trials hints at.
    draws: IndexMap<String, (Vec<SeedResult>, Vec<Vec<usize>>)>,
    /// The period that one stock seed in twenty reaches.
    pub period: f64,
}

fn mean_of(trials: &[Recorded], figure: impl Fn(&Recorded) -> f64) -> f64 {
    trials.iter().map(figure).collect::<Moments>().mean
}

/// The choices of the flow after which the recording's folder is named. With no such flow, nothing is known of them.
fn choices_of(path: &Path, names: Vec<&str>) -> Vec<ChoiceSpec> {
    let folder = path.parent().and_then(Path::file_name).unwrap().to_string_lossy();
    match Flow::from_overlay(&std::collections::BTreeMap::new(), &folder) {
        Ok(flow) => flow.spec.choices,
        Err(_) => names.iter().map(|name| toml::from_str(&format!("name = '{name}'")).unwrap()).collect(),
    }
}

impl Recording {
    pub fn read(path: &Path) -> Self {
        let text = std::fs::read_to_string(path).unwrap();
        let mut rows: IndexMap<&str, (Vec<Recorded>, Vec<&str>)> = IndexMap::new();
        for line in text.lines().skip(1) {
            let cells: Vec<&str> = line.split(',').collect();
            let number = |column: usize| cells[column].parse::<f64>().unwrap();
            let (estimate, slack) = (-1000.0 / number(3), -1000.0 / number(4));
            let outcome = SeedResult { estimate, slack, placing: number(6), seconds: number(7) };
            let (trials, hints) = rows.entry(cells[1]).or_default();
            trials.push(Recorded { outcome, synthesis: number(5) });
            hints.push(cells[8]);
        }
        let names: indexmap::IndexSet<&str> = rows.keys().flat_map(|name| name.split('+')).collect();
        let choices = choices_of(path, names.into_iter().filter(|name| *name != STOCK_STRATEGY).collect());
        let indices = |names: &str| {
            let names = names.split('+').filter(|name| !["", STOCK_STRATEGY].contains(name));
            names
                .map(|name| choices.iter().position(|choice| choice.name == name).expect(name))
                .collect::<Vec<_>>()
        };
        let describe = |(name, (trials, _)): (&&str, &(Vec<Recorded>, _))| {
            (combination(name, indices(name), &choices), mean_of(trials, |one| one.synthesis))
        };
        let mut strategies: Vec<(StrategyInfo, f64)> = rows.iter().map(describe).collect();
        let loss = |one: &StrategyInfo| -one.choices.iter().map(|&index| choices[index].gain).sum::<f64>();
        strategies.sort_by(|(one, _), (other, _)| {
            other.choices.is_empty().cmp(&one.choices.is_empty()).then(loss(one).total_cmp(&loss(other)))
        });

        let spread: Vec<(f64, f64)> = rows.values().flat_map(|(trials, _)| deviations(trials)).collect();
        let draws: IndexMap<String, _> = (rows.iter())
            .map(|(name, (trials, hints))| {
                (
                    name.to_string(),
                    (draws(trials, &spread), hints.iter().map(|hinted| indices(hinted)).collect()),
                )
            })
            .collect();
        let mut stock: Vec<f64> = draws[STOCK_STRATEGY].0.iter().map(|one| -one.slack).collect();
        stock.sort_by(f64::total_cmp);
        // Slacks are whole picoseconds.
        Self { period: stock[stock.len().div_ceil(20) - 1] + 0.001, strategies, choices, draws }
    }

    pub fn width(&self) -> usize {
        self.strategies.len()
    }
}

/// How far each trial's estimate and result lie from their means, as shares of those, and undoing the bias of few trials.
fn deviations(trials: &[Recorded]) -> Vec<(f64, f64)> {
    let (estimate, slack) =
        (mean_of(trials, |one| one.outcome.estimate), mean_of(trials, |one| one.outcome.slack));
    let scale = (trials.len() as f64 / (trials.len() as f64 - 1.0)).sqrt();
    let of = |one: &Recorded| {
        (scale * (one.outcome.estimate / estimate - 1.0), scale * (one.outcome.slack / slack - 1.0))
    };
    trials.iter().filter(|_| trials.len() > 1).map(of).collect()
}

fn draws(trials: &[Recorded], spread: &[(f64, f64)]) -> Vec<SeedResult> {
    if trials.len() >= ENOUGH_TRIALS {
        return trials.iter().map(|one| one.outcome).collect();
    }
    let (estimate, slack) =
        (mean_of(trials, |one| one.outcome.estimate), mean_of(trials, |one| one.outcome.slack));
    let draw = |((placed, routed), timed): (&(f64, f64), &Recorded)| SeedResult {
        estimate: estimate * (1.0 + placed),
        slack: slack * (1.0 + routed),
        ..timed.outcome
    };
    spread.iter().zip(trials.iter().cycle()).map(draw).collect()
}

/// The seeds of one build.
pub struct Drawn<'a> {
    pub recording: &'a Recording,
    pub build: u64,
}

impl Drawn<'_> {
    fn pick<'a, T>(&self, items: &'a [T], trial: &Trial) -> Option<&'a T> {
        let digits = Digest::of_value(&(self.build, trial)).short();
        items.get(usize::from_str_radix(&digits[..7], 16).unwrap().checked_rem(items.len())?)
    }
}

impl TrialSource for Drawn<'_> {
    fn strategies(&self) -> Vec<(StrategyInfo, f64)> {
        self.recording.strategies.clone()
    }

    fn choices(&self) -> Vec<ChoiceSpec> {
        self.recording.choices.clone()
    }

    fn outcome(&self, trial: &Trial) -> SeedResult {
        let (drawn, period) =
            (self.pick(&self.recording.draws[&trial.strategy].0, trial).unwrap(), self.recording.period);
        SeedResult { estimate: drawn.estimate + period, slack: drawn.slack + period, ..*drawn }
    }

    fn in_detail(&self, plain: Observation) -> Observation {
        Observation {
            fmax_mhz: plain.slack.map(|slack| 1000.0 / (self.recording.period - slack.ns())),
            hinted: self
                .pick(&self.recording.draws[&plain.trial.strategy].1, &plain.trial)
                .cloned()
                .unwrap_or_default(),
            ..plain
        }
    }
}
