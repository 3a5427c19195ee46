//! Kills controllers, supervisors and tools, and checks that nothing is lost, repeated or left.

#[path = "../support/mod.rs"]
mod support;

mod supervisor;
