//! Finds the clocks of a Yosys netlist, follows each back to its source, and helps Yosys's front ends. No I/O.

mod cell_stubs;
mod clock_output;
mod constraints;
mod ecp5;
mod gates;
pub mod ghdl;
mod gowin;
mod ice40;
mod loops;
mod primitives;
pub mod stored;
mod trace;
mod yosys;

use crate::timing::ClockTree;
pub use cell_stubs::cell_stubs;
pub use constraints::{Syntax, missing_constraints};
pub use yosys::{Cell, HIGH, Net, Netlist, NetlistFile, REGISTER_MARK, is_netlist};

/// Scripts that call the analysis print this, so that their keys cover it.
/// Raise it when the same netlist would give another tree or other constraints.
pub const ANALYSIS_VERSION: u32 = 2;

/// The error is the end of a sentence that starts with the file's name.
pub fn trace(json: &[u8]) -> Result<ClockTree, String> {
    let document = yosys::NetlistFile::parse(json)?;
    let netlist = document.flatten()?;
    Ok(ClockTree { nets: trace::clock_nets(&netlist), loops: loops::find(&netlist), is_approximate: false })
}
