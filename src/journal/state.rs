//! A run's events, folded into its state so far.

use std::path::PathBuf;

use indexmap::IndexMap;

use super::events::{Event, Outcome, Stamped, TrialResult, TrialState};
use crate::base::{Error, Exit};
use crate::explain::Explanation;
use crate::plan::Trial;
use crate::search::Outlook;

#[derive(Clone, Debug, Default)]
pub struct RunState {
    pub id: String,
    pub started: jiff::Timestamp,
    pub executor: String,
    pub slots: usize,
    /// The time of the last event.
    pub seconds: f64,
    pub builds: Vec<BuildState>,
    /// A fault that is no one build's.
    pub error: Option<Error>,
    pub ended: bool,
}

#[derive(Clone, Debug, Default)]
pub struct BuildState {
    pub action: String,
    pub board: String,
    pub trials: Vec<TrialHistory>,
    /// By job name, in the order of starting.
    pub jobs: IndexMap<String, JobState>,
    pub outlook: Option<Outlook>,
    pub outcome: Option<Outcome>,
    pub explanation: Option<Explanation>,
    pub seconds: f64,
}

#[derive(Clone, Debug)]
pub struct TrialHistory {
    pub trial: Trial,
    pub parent: Option<usize>,
    pub started_at: f64,
    pub stage: String,
    pub estimate_ns: Option<f64>,
    pub result: TrialResult,
}

#[derive(Clone, Debug)]
pub struct JobState {
    pub trial: usize,
    pub step: String,
    pub started_at: f64,
    pub ended_at: Option<f64>,
    pub succeeded: bool,
    pub log: PathBuf,
}

impl RunState {
    pub fn exit(&self) -> Exit {
        let exit_of = |build: &BuildState| build.outcome.as_ref().map_or(Exit::Interrupted, |end| end.exit);
        self.builds
            .iter()
            .map(exit_of)
            .chain(self.error.iter().map(|error| error.exit))
            .max()
            .unwrap_or(Exit::Done)
    }

    /// The builds' errors, and then the run's own.
    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        self.builds.iter().filter_map(|build| build.outcome.as_ref()?.error.as_ref()).chain(&self.error)
    }

    /// `None` for an event about something that never started, as in a damaged journal.
    pub fn apply(&mut self, Stamped { at, event }: &Stamped) -> Option<()> {
        self.seconds = *at;
        match event {
            Event::RunStarted { run, started, executor, slots, .. } => {
                (self.id, self.executor) = (run.clone(), executor.clone());
                (self.started, self.slots) = (*started, *slots);
            }
            Event::BuildStarted { action, board, .. } => {
                self.builds.push(BuildState {
                    action: action.clone(),
                    board: board.clone(),
                    ..Default::default()
                });
            }
            Event::TrialStarted { build, trial, what, parent, .. } => {
                let trials = &mut self.builds.get_mut(*build)?.trials;
                let started = TrialHistory {
                    trial: what.clone(),
                    parent: *parent,
                    started_at: *at,
                    stage: "waiting".to_owned(),
                    estimate_ns: None,
                    result: TrialResult::default(),
                };
                match trials.get_mut(*trial) {
                    Some(earlier) => *earlier = started,
                    None => trials.push(started),
                }
            }
            Event::StepStarted { build, trial, step, job, log, .. } => {
                self.trial(*build, *trial)?.stage = step.clone();
                let (step, log) = (step.clone(), log.clone());
                let started =
                    JobState { trial: *trial, step, started_at: *at, ended_at: None, succeeded: false, log };
                self.builds[*build].jobs.insert(job.clone(), started);
            }
            Event::Progress { build, trial, stage, slack_ns } => {
                let trial = self.trial(*build, *trial)?;
                (trial.stage, trial.estimate_ns) = (stage.clone(), *slack_ns);
            }
            Event::StepEnded { build, job, succeeded, log, .. } => {
                let job = self.builds.get_mut(*build)?.jobs.get_mut(job)?;
                (job.ended_at, job.succeeded, job.log) = (Some(*at), *succeeded, log.clone());
            }
            Event::Retrying { build, trial, .. } => self.trial(*build, *trial)?.stage = "waiting".to_owned(),
            Event::TrialEnded { build, trial, result } => self.trial(*build, *trial)?.result = result.clone(),
            Event::Advice { build, outlook } => self.builds.get_mut(*build)?.outlook = Some(outlook.clone()),
            Event::Note { .. } => {}
            Event::BuildEnded { build, outcome } => {
                let build = self.builds.get_mut(*build)?;
                build.outlook = outcome.outlook.clone();
                (build.outcome, build.seconds) = (Some(*outcome.clone()), *at);
            }
            Event::Explained { build, explanation, paths } => {
                let build = self.builds.get_mut(*build)?;
                build.explanation = Some(*explanation.clone());
                build.outcome.as_mut()?.timing.as_mut()?.paths.clone_from(paths);
            }
            Event::Deposited { build, images, manifest, not_checked } => {
                let outcome = self.builds.get_mut(*build)?.outcome.as_mut()?;
                (outcome.images, outcome.manifest) = (images.clone(), Some(manifest.clone()));
                outcome.timing.as_mut()?.not_checked.extend(not_checked.iter().cloned());
            }
            Event::RunFailed { error } => self.error = Some(error.clone()),
            Event::RunEnded { .. } => self.ended = true,
        }
        Some(())
    }

    fn trial(&mut self, build: usize, trial: usize) -> Option<&mut TrialHistory> {
        self.builds.get_mut(build)?.trials.get_mut(trial)
    }
}

impl TrialHistory {
    /// The slack that decided: the worst where any check fails, and else the setup slack.
    pub fn deciding_slack(&self) -> Option<f64> {
        self.result.worst_slack_ns.filter(|ns| *ns < 0.0).or(self.result.wns_ns)
    }
}

impl BuildState {
    /// Once it has ended: the winner, or else the trial that came nearest.
    pub fn best(&self) -> Option<&TrialHistory> {
        self.trials.get(self.outcome.as_ref()?.best?)
    }

    pub fn trials_not_cancelled(&self) -> usize {
        self.trials.iter().filter(|trial| trial.result.state != TrialState::Cancelled).count()
    }

    pub fn name(&self) -> String {
        format!("{} on {}", self.action, self.board)
    }
}
