//! What people and programs read. Nothing here decides anything.

pub mod diagnostic;
