//! The events of a run, the folder that stores them, and the state that they fold into.

mod events;
mod folder;
pub mod logs;
pub mod past;
mod state;

pub use events::{ClockPlace, Event, Outcome, Stamped, StopReason, TrialResult, TrialState};
pub use folder::{Journal, Observer, RunFolder, relative_to};
pub use state::{BuildState, JobState, RunState, TrialHistory};
