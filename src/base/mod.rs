//! What every other folder needs, and nothing about FPGAs.

pub mod committed;
mod digest;
pub mod disk;
pub mod durable;
mod error;
pub mod files;
pub mod git;
pub mod paths;
mod regexes;
pub mod scratch;
pub mod shell;
pub mod static_libc;
pub mod suggest;
pub mod text;
pub mod units;

pub use digest::Digest;
pub use error::{Error, Exit, IoContext, Location, Result};
pub(crate) use regexes::pattern;

/// The variable that holds the path of this binary while a step runs, so that the step can call it.
pub const PROGRAM_VARIABLE: &str = "BITSWEEP_PROGRAM";

/// An environment variable's text. CI services set a variable that has no value to nothing, so that is `None` too.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    Some(value).filter(|value| !value.is_empty())
}
