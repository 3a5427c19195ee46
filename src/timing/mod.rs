//! Slack, frequency, the vendor-neutral timing result, and the gate. No I/O.

mod expectations;
mod judgement;
mod policy;
mod resources;
mod units;

pub use expectations::{DeclaredClock, Expectations};
pub use judgement::{Check, Clock, FailureKind, Judgement, TimedPath, Verdict};
pub use policy::{Ceiling, Policy};
pub use resources::{Resources, Usage};
pub use units::{Frequency, Slack};
