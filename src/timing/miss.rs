//! How large a miss is beside the clock's period, which says what can close it.

use super::{FailureKind, Judgement};

/// Shares of a path's delay. They are rules of thumb, for a design whose own spread has not been measured.
const REACH_OF_SEEDS: f64 = 0.10;
const REACH_OF_STRATEGIES: f64 = 0.20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MissSize {
    /// Another seed may close it.
    Small,
    /// Other options of the tools may close it.
    Medium,
    /// The design or its clock must change.
    Large,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Miss {
    /// The share of its delay that the worst path must lose.
    pub share: f64,
}

impl Miss {
    /// `None` unless the fault is a slow path, in a clock whose target is known.
    pub fn of(timing: &Judgement) -> Option<Self> {
        use FailureKind::{BoardClock, LogicDepth, RoutingDelay, Setup};
        timing.failure_kind.filter(|kind| matches!(kind, Setup | LogicDepth | RoutingDelay | BoardClock))?;
        let shares = timing.clocks.iter().filter_map(|clock| {
            let late = -clock.wns_ns.filter(|slack| slack.is_negative())?.ns();
            Some(late / (late + 1000.0 / clock.target_mhz.filter(|mhz| *mhz > 0.0)?))
        });
        shares.reduce(f64::max).map(|share| Self { share })
    }

    pub fn size(self) -> MissSize {
        match self.share {
            share if share <= REACH_OF_SEEDS => MissSize::Small,
            share if share <= REACH_OF_STRATEGIES => MissSize::Medium,
            _ => MissSize::Large,
        }
    }

    pub fn describe(self) -> String {
        let percent = (self.share * 100.0).ceil().min(99.0);
        let (size, reach) = match self.size() {
            MissSize::Small => ("small", ""),
            MissSize::Medium => ("not small", ", which seeds alone seldom give"),
            MissSize::Large => ("large", ", which seeds and options seldom give"),
        };
        format!("This miss is {size}: the path must lose {percent:.0}% of its delay{reach}.")
    }
}
