//! Everything that happens in a run. The journal stores these, and every view reads them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::{Error, Exit};
use crate::explain::Explanation;
use crate::plan::Trial;
use crate::search::Outlook;
use crate::timing::{Judgement, Resources, TimedPath, Verdict};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stamped {
    /// Seconds since the run started.
    pub at: f64,
    #[serde(flatten)]
    pub event: Event,
}

/// `build` counts the run's builds and `trial` a build's trials, both from 0.
/// Paths are relative to the workspace.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    RunStarted {
        schema: u32,
        run: String,
        started: jiff::Timestamp,
        executor: String,
        slots: usize,
    },
    BuildStarted {
        build: usize,
        action: String,
        board: String,
    },
    TrialStarted {
        build: usize,
        trial: usize,
        #[serde(flatten)]
        what: Trial,
        /// The trial from whose results this one starts.
        parent: Option<usize>,
        refinement: Option<String>,
    },
    /// Written before the job is launched.
    StepStarted {
        build: usize,
        trial: usize,
        step: String,
        job: String,
        log: PathBuf,
        adopted: bool,
    },
    Progress {
        build: usize,
        trial: usize,
        stage: String,
        slack_ns: Option<f64>,
    },
    StepEnded {
        build: usize,
        job: String,
        succeeded: bool,
        seconds: f64,
        log: PathBuf,
    },
    Retrying {
        build: usize,
        trial: usize,
        step: String,
        reason: String,
        wait_seconds: f64,
    },
    TrialEnded {
        build: usize,
        trial: usize,
        result: TrialResult,
    },
    Advice {
        build: usize,
        outlook: Outlook,
    },
    Note {
        build: Option<usize>,
        text: String,
    },
    BuildEnded {
        build: usize,
        outcome: Box<Outcome>,
    },
    /// Follows the end of a build that has missed timing.
    Explained {
        build: usize,
        explanation: Box<Explanation>,
        /// Those of the outcome's `timing` again, with their sources.
        paths: Vec<TimedPath>,
    },
    /// The command of a sweep has made images from a build's winner.
    Deposited {
        build: usize,
        images: Vec<PathBuf>,
        manifest: PathBuf,
        /// Besides what the build's own outcome lists.
        not_checked: Vec<String>,
    },
    /// A fault of the run that is no one build's, such as a command that failed.
    RunFailed {
        error: Error,
    },
    RunEnded {
        exit: u8,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TrialState {
    #[default]
    Running,
    /// It ran to its end, and has a verdict.
    Finished,
    /// Another trial won, or the build stopped.
    Cancelled,
    /// Stopped early, with no hope of passing.
    Dropped,
    Unroutable,
    TimedOut,
    Error,
}

impl TrialState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Finished => "finished",
            Self::Cancelled => "cancelled",
            Self::Dropped => "dropped",
            Self::Unroutable => "unroutable",
            Self::TimedOut => "timed_out",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TrialResult {
    pub state: TrialState,
    pub verdict: Option<Verdict>,
    pub wns_ns: Option<f64>,
    /// The least slack of any check, hold included.
    pub worst_slack_ns: Option<f64>,
    pub fmax_mhz: Option<f64>,
    /// The clock that `fmax_mhz` is of, where the design has several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fmax_clock: Option<String>,
    pub cached: bool,
    /// What its tools took when they ran, without the steps that it shares with other trials.
    pub seconds: f64,
    pub failing_clocks: Vec<String>,
    /// The worst few, as "from -> to".
    pub failing_paths: Vec<String>,
    pub message: Option<String>,
    pub log: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    /// A trial passed, and the goal was the first pass.
    Met,
    /// Every allowed trial was tried.
    Exhausted,
    Budget,
    /// No seed is likely to cure what fails.
    Hopeless,
    Unconstrained,
    Incomplete,
    DesignError,
    BadInput,
    Site,
    Interrupted,
}

impl StopReason {
    pub fn of(error: &Error) -> Self {
        match error.exit {
            Exit::BadInput => Self::BadInput,
            Exit::Site => Self::Site,
            Exit::Interrupted => Self::Interrupted,
            Exit::TimingUnproven => Self::Incomplete,
            Exit::TimingMissed | Exit::Done => Self::Exhausted,
            Exit::Failed => Self::DesignError,
        }
    }
}

/// Where the user of a build can declare a clock.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClockPlace {
    #[default]
    Action,
    /// A sweep has no action, but takes `--clock`.
    Flag,
    /// A command that runs whole gets no constraint from bitsweep.
    OwnFiles,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub exit: Exit,
    pub verdict: Verdict,
    pub stop_reason: StopReason,
    /// The trial whose image was deposited.
    pub winner: Option<Trial>,
    pub waived: bool,
    /// The winner, or else the trial that came nearest; `timing` and `resources` are its.
    pub best: Option<usize>,
    pub timing: Option<Judgement>,
    pub resources: Resources,
    pub images: Vec<PathBuf>,
    pub manifest: Option<PathBuf>,
    /// In a sweep of a command: the winner's files, where the command wanted them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<PathBuf>,
    /// In a sweep of a command: the words that repeat the winner by hand.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    #[serde(default)]
    pub clock_place: ClockPlace,
    pub outlook: Option<Outlook>,
    pub error: Option<Error>,
}

impl Outcome {
    pub fn without_image(exit: Exit, stop_reason: StopReason, error: Option<Error>) -> Self {
        Self {
            exit,
            verdict: Verdict::Incomplete,
            stop_reason,
            winner: None,
            waived: false,
            best: None,
            timing: None,
            resources: Resources::default(),
            images: Vec::new(),
            manifest: None,
            outputs: Vec::new(),
            options: Vec::new(),
            clock_place: ClockPlace::default(),
            outlook: None,
            error,
        }
    }
}
