//! What a build takes from the machine that it runs on: tools, their set-up, and files outside the workspace.

pub mod environment;
pub mod externals;
pub mod probe;
mod remembered;
pub mod shell;
pub mod survey;
