//! Readers for Quartus, and for the OpenCL and oneAPI compilers above it.

pub mod aocx;
mod arrival_path;
mod default_clocks;
pub mod design_assistant;
pub mod kernel_lines;
pub mod log;
mod names;
mod panels;
pub mod report_json;
pub mod resources;
pub mod sta_report;
pub mod sta_summary;
mod unclocked;
pub mod user_clocks;

pub(super) use names::without_entities;
