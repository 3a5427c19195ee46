//! Timing in no vendor's terms: `judge` takes `Evidence` and `Expectations`, and gives a `Judgement`. No I/O.

mod clock_tree;
mod evidence;
mod expectations;
mod figures;
mod judge;
mod judgement;
mod miss;
mod path;
mod policy;
mod ranking;
mod resources;
mod rounding;
mod rules;
mod units;

pub use clock_tree::{ClockInput, ClockNet, ClockTree, Driver, NetEdge, Rate};
pub use evidence::{
    Crossing, Edge, Evidence, LoadedClock, Proof, Subject, UNJUDGED_CROSSINGS, Unclocked, Worst,
};
pub use expectations::{DeclaredClock, Expectations};
pub use judge::{NO_SIGNOFF, judge};
pub use judgement::{Check, Clock, FailureKind, Judgement, Origin, Verdict};
pub use miss::{Miss, MissSize};
pub use path::{SourceLine, TimedPath};
pub use policy::{Ceiling, Policy};
pub use ranking::{Merit, Prefer, gravity};
pub use resources::{Resources, Usage};
pub use rounding::agree_as_logged;
pub use units::{Frequency, Slack};
