//! A verdict, with its reasons and its figures.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Slack, TimedPath};
use crate::base::Exit;

/// Ordered by precedence: where several apply, the greatest wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Met,
    #[default]
    Incomplete,
    Unconstrained,
    Failed,
}

impl Verdict {
    pub fn exit(self) -> Exit {
        match self {
            Self::Met => Exit::Done,
            Self::Failed => Exit::TimingMissed,
            Self::Unconstrained | Self::Incomplete => Exit::TimingUnproven,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Met => "met",
            Self::Failed => "failed",
            Self::Unconstrained => "unconstrained",
            Self::Incomplete => "incomplete",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    Setup,
    Hold,
    Recovery,
    Removal,
    PulseWidth,
    Skew,
    /// A check that is unknown to us counts like any other.
    #[serde(untagged)]
    Other(String),
}

impl Check {
    pub fn is_for_early_arrival(&self) -> bool {
        matches!(self, Self::Hold | Self::Removal)
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Setup => "setup",
            Self::Hold => "hold",
            Self::Recovery => "recovery",
            Self::Removal => "removal",
            Self::PulseWidth => "pulse width",
            Self::Skew => "skew",
            Self::Other(name) => name,
        })
    }
}

/// Where a clock's target came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Board,
    Constraints,
    Action,
    /// `sweep --clock`. Templates see it as the action's.
    Flag,
    Oscillator,
    Pll,
    /// From another clock, through a divider, a multiplexer or a cell that the reports do not name.
    Derived,
    /// The tool's own, for a clock that nobody constrained.
    Default,
}

/// One clock, with its worst result over all corners.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Clock {
    pub name: String,
    /// What it was timed against.
    pub target_mhz: Option<f64>,
    pub origin: Option<Origin>,
    /// What drives it, behind any buffers, where that is known.
    pub source: Option<String>,
    pub fmax_mhz: Option<f64>,
    pub wns_ns: Option<Slack>,
    pub tns_ns: Option<Slack>,
    pub whs_ns: Option<Slack>,
    pub wpws_ns: Option<Slack>,
    /// The worst slack of any check, and which check that is.
    pub slack_ns: Option<Slack>,
    pub check: Option<Check>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    Setup,
    LogicDepth,
    RoutingDelay,
    ClockCrossing,
    BoardClock,
    Hold,
    PulseWidth,
    Skew,
    Unrouted,
    /// A check that is unknown to us, or a failure that the tool does not explain.
    Other,
    /// Timing is met, but not by the policy's margin or at its Fmax.
    Margin,
    /// A resource ceiling, a promoted message or a design rule.
    Rule,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Judgement {
    pub verdict: Verdict,
    pub reasons: Vec<String>,
    pub not_checked: Vec<String>,
    #[serde(rename = "wns_ns")]
    pub wns: Option<Slack>,
    #[serde(rename = "tns_ns")]
    pub tns: Option<Slack>,
    #[serde(rename = "whs_ns")]
    pub whs: Option<Slack>,
    #[serde(rename = "wpws_ns")]
    pub wpws: Option<Slack>,
    #[serde(rename = "worst_slack_ns")]
    pub(super) worst: Option<Slack>,
    /// Of the kernel clock, or else of the clock with the least setup slack.
    pub fmax_mhz: Option<f64>,
    pub failing_clocks: Vec<String>,
    pub clocks: Vec<Clock>,
    /// Worst first.
    pub paths: Vec<TimedPath>,
    pub failure_kind: Option<FailureKind>,
    /// The verdict that would remain if every slack were good. A waiver of slack needs it to be `met`.
    pub apart_from_slack: Verdict,
}

impl Judgement {
    /// The worst slack of any check.
    pub fn worst_slack(&self) -> Option<Slack> {
        self.worst
    }

    /// The clock that `fmax_mhz` is of, where there are several that it could be.
    pub fn fmax_clock(&self) -> Option<&str> {
        let mhz = self.fmax_mhz.filter(|_| self.clocks.len() > 1)?;
        let clock = self.clocks.iter().find(|clock| clock.fmax_mhz == Some(mhz));
        Some(clock.map_or("the kernel clock", |clock| &clock.name))
    }

    /// The check that has the worst slack.
    pub fn worst_check(&self) -> Check {
        let worst_clock = self.clocks.iter().find(|clock| clock.slack_ns == self.worst);
        match self.failure_kind {
            Some(FailureKind::Hold) if self.whs == self.worst => Check::Hold,
            Some(FailureKind::PulseWidth) => Check::PulseWidth,
            Some(FailureKind::Skew) => Check::Skew,
            _ => worst_clock.and_then(|clock| clock.check.clone()).unwrap_or(Check::Setup),
        }
    }

    /// False where every seed would end the same way, so that a sweep should stop.
    pub fn seed_can_help(&self) -> bool {
        match self.failure_kind {
            _ if self.apart_from_slack == Verdict::Unconstrained => false,
            Some(FailureKind::PulseWidth | FailureKind::Rule) | None => false,
            Some(_) => true,
        }
    }

    /// What kind of failure this is, and whether a new seed can help.
    pub fn advice(&self) -> Option<String> {
        let advice = match self.failure_kind? {
            FailureKind::Setup => "This is a setup failure. A new seed can help when the miss is small.",
            FailureKind::LogicDepth => {
                "The worst path is held up by logic depth. A new seed can close only a small miss; \
                 otherwise pipeline the path or lower the clock."
            }
            FailureKind::RoutingDelay => {
                "The worst path is mostly routing delay. A new seed can close a small miss; \
                 else pipeline it or lower its fan-out."
            }
            FailureKind::ClockCrossing => {
                "The worst path is a clock crossing. If the clocks are unrelated, a new seed will not help: \
                 synchronise the crossing and constrain it."
            }
            FailureKind::BoardClock => {
                "A fixed board clock fails, so a slower kernel clock cannot cure it. A new seed can help."
            }
            FailureKind::Hold => {
                "This is a hold failure, which a slower clock cannot cure. A new seed can help with a small \
                 one; if the same path fails again, check its clock skew and constraints."
            }
            FailureKind::PulseWidth => {
                let clock = self.clocks.iter().find(|clock| clock.wpws_ns.is_some_and(Slack::is_negative));
                let name = toml::Value::from(clock.map_or("NAME", |clock| &clock.name));
                return Some(format!(
                    "This is a pulse width failure: a clock is too fast for a primitive that it drives. \
                     A new seed will not help. If the clock is unused, an action can waive the check with \
                     `ignore = [{{ check = \"pulse_width\", clock = {name}, reason = \"unused\" }}]` \
                     under [policy]."
                ));
            }
            FailureKind::Skew => {
                "A skew limit is exceeded. That depends on placement, so a new seed can help."
            }
            FailureKind::Other => "The reports do not say what kind of failure this is. A new seed may help.",
            FailureKind::Unrouted => "The router left nets unfinished. A new seed can help.",
            FailureKind::Margin => "Timing is met, but not as well as the policy asks. A new seed can help.",
            FailureKind::Rule => "The design breaks a rule. A new seed will not help.",
        };
        Some(advice.to_owned())
    }
}
