//! Sweeps a command that exists already: races the calls that it makes, or runs it once for each seed.
//!
//! The command finds `Shims` in place of nextpnr and aoc, and each shim hands its `Call` to the `Session`.
//! A reader for that tool turns the call into a `Race`, which becomes a plan like any other and joins the
//! one loop. A trial runs in a private copy, and the winner's files are delivered where the call wanted them.

mod aoc;
mod arrivals;
mod call;
mod command;
mod copy;
mod delivery;
mod images;
mod includes;
mod nextpnr;
mod nextpnr_line;
mod places;
mod planner;
mod race;
mod seeded;
mod session;
mod sharing;
mod shims;
mod sources;
mod wish;
mod won;

pub use call::hand_over;
pub use command::keep;
pub use copy::PrivateCopy;
pub use session::Session;
pub use wish::Wish;

/// The hidden command through which shims and steps reach this folder.
const HELPER: &str = "wrapped";
/// Stands for the seed, in the user's command and in the line of a `Race`.
const SEED: &str = "{seed}";
