//! Readers for Vivado, Vitis HLS and v++.

mod cell_table;
mod check_timing;
mod checks;
mod header;
pub mod hls;
pub mod log;
mod paths;
pub mod prm;
mod timing_summary;
pub mod titled;
mod utilization;
mod vitis;
pub mod xclbin;
