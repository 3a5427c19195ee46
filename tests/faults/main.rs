//! Kills controllers, supervisors and tools, and checks that nothing is lost, repeated or left.

#[path = "../support/mod.rs"]
mod support;

mod controller;
mod random_kills;
mod supervisor;
mod victims;
