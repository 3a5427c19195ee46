//! What people and programs read. Nothing here decides anything.

pub mod columns;
pub mod diagnostic;
pub mod timing;
