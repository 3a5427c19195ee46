//! Readers for nextpnr, on every architecture.

pub mod clock_tree;
mod common;
mod derived;
pub mod log;
pub mod report;
pub mod route;
mod sdf;
