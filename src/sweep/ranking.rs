//! Which judged trial leads, and whether its image may be deposited.

use super::progress::TrialProgress;
use super::trials::TrialId;
use crate::gate::{self, misses_slack};
use crate::journal::{TrialResult, TrialState};
use crate::plan::{Plan, Trial};
use crate::reports::ReportSet;
use crate::timing::{Merit, Prefer, Slack, Verdict};
use crate::workspace::Goal;

const PATHS_KEPT: usize = 5;

#[derive(Clone)]
pub struct Judged {
    pub id: TrialId,
    pub progress: TrialProgress,
    pub reports: ReportSet,
}

impl Judged {
    pub fn has_passed(&self) -> bool {
        self.reports.timing.verdict == Verdict::Met
    }

    pub fn result(&self, plan: &Plan) -> TrialResult {
        let timing = &self.reports.timing;
        let failing = timing.paths.iter().filter(|path| path.slack.ps() < 0).take(PATHS_KEPT);
        TrialResult {
            state: TrialState::Finished,
            verdict: Some(timing.verdict),
            wns_ns: timing.wns.map(Slack::ns),
            worst_slack_ns: timing.worst_slack().map(Slack::ns),
            fmax_mhz: timing.fmax_mhz,
            fmax_clock: timing.fmax_clock().map(str::to_owned),
            cached: self.progress.cached,
            seconds: self.progress.own_seconds(plan),
            failing_clocks: timing.failing_clocks.clone(),
            failing_paths: failing.map(|path| format!("{} -> {}", path.from, path.to)).collect(),
            message: timing.reasons.first().filter(|_| !misses_slack(timing)).cloned(),
            log: None,
        }
    }
}

pub struct Ranking {
    pub best: Option<Judged>,
    /// The next best pass, in case the best one must run again and then misses.
    runner_up: Option<Judged>,
    /// The trial behind `latest`, which wins again so that an unchanged build keeps its image.
    incumbent: Option<Trial>,
    goal: Goal,
    pub allow_slack: Option<Slack>,
}

impl Ranking {
    pub fn new(goal: Goal, allow_slack: Option<Slack>, incumbent: Option<Trial>) -> Self {
        Self { best: None, runner_up: None, incumbent, goal, allow_slack }
    }

    /// Returns the trial that is now out of the running.
    pub fn enter(&mut self, judged: Judged) -> Option<Judged> {
        let mut out =
            if self.outranks(&judged, &self.best) { self.best.replace(judged) } else { Some(judged) };
        if let Some(second) = out.take_if(|out| out.has_passed() && self.outranks(out, &self.runner_up)) {
            self.runner_up = Some(second);
        }
        out
    }

    /// Forgets every trial.
    pub fn clear(&mut self) {
        (self.best, self.runner_up) = (None, None);
    }

    pub fn withdraw_best(&mut self) {
        self.best = self.runner_up.take();
    }

    pub fn has_a_pass(&self) -> bool {
        self.best.as_ref().is_some_and(Judged::has_passed)
    }

    pub fn winner(&self) -> Option<&Judged> {
        self.best.as_ref().filter(|best| self.admits(best))
    }

    /// Whether the trial passes, or a waiver covers its miss.
    pub fn admits(&self, judged: &Judged) -> bool {
        gate::admits(&judged.reports.timing, self.allow_slack) && !judged.progress.ended_on_a_miss()
    }

    fn outranks(&self, new: &Judged, holder: &Option<Judged>) -> bool {
        let Some(best) = holder else { return true };
        let is_incumbent = |judged: &Judged| self.incumbent.as_ref() == Some(&judged.progress.trial);
        let prefer = match self.goal {
            Goal::First => Prefer::AnyPass,
            Goal::Best => Prefer::Slack,
            Goal::Fmax => Prefer::Fmax,
        };
        let rank = |judged: &Judged| {
            (Merit::of_trial(&judged.reports.timing, prefer), judged.has_passed() && is_incumbent(judged))
        };
        rank(new) > rank(best)
    }
}
