//! `bitsweep sweep`

use std::path::PathBuf;

use super::flags::{RunFlags, named};
use super::{Context, runs};
use crate::base::{Exit, Result};
use crate::import::{self, FileRequest};
use crate::timing::Frequency;
use crate::workspace::Workspace;
use crate::wrap::Wish;

/// Close timing on a build that exists already, with no manifest
///
/// The command runs once, unchanged, and each call that it makes of nextpnr or aoc is raced. With {seed}
/// anywhere in it, the command runs once for each seed instead, in a private copy of the folder.
/// A FILE in place of the command goes through the matching flow, and its image into Images/.
#[derive(clap::Args)]
#[command(
    arg_required_else_help = true,
    override_usage = "bitsweep sweep [OPTIONS] -- <COMMAND>...\n       bitsweep sweep [OPTIONS] <FILE>"
)]
pub struct Args {
    /// A Quartus .qpf or .qsf, a Vivado .xpr, .dcp or .edf, or a Yosys .json or .il
    #[arg(conflicts_with_all = ["command", "images"])]
    file: Option<PathBuf>,
    /// The command, after `--`
    #[arg(last = true, required_unless_present = "file", value_name = "COMMAND")]
    command: Vec<String>,
    /// Deposit the files that match, with their proof, in Images/ (repeatable)
    #[arg(long = "image", value_name = "GLOB")]
    images: Vec<String>,
    /// What to call the build and its deposit
    #[arg(long)]
    name: Option<String>,
    /// The board that the design is for, which gives its clocks
    #[arg(long, conflicts_with = "part")]
    board: Option<String>,
    /// The FPGA, in place of a board
    #[arg(long)]
    part: Option<String>,
    /// A clock and its frequency, such as clk=75MHz (repeatable)
    #[arg(long = "clock", value_name = "NAME=FREQUENCY", value_parser = named::<Frequency>)]
    clocks: Vec<(String, Frequency)>,
    /// Pins or timing for FILE (repeatable); for a netlist, by default the file beside it
    #[arg(long, value_name = "PATH", conflicts_with = "command")]
    constraints: Vec<PathBuf>,
    /// The top module, for a netlist that does not mark it
    #[arg(long, conflicts_with = "command")]
    top: Option<String>,
    #[command(flatten)]
    flags: RunFlags,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let Args { file, command, images, name, board, part, clocks, constraints, top, flags } = args;
    let Some(path) = file else {
        return runs::wrap(&flags, Wish { command, images, name, board, part, clocks }, context);
    };
    let request = FileRequest { path, name, board: board.or(part), top, constraints, clocks };
    let find = || {
        let workspace = Workspace::find_or_bare()?;
        let target = import::target_of_file(&workspace, request, |text| context.note(text))?;
        Ok((workspace, vec![target]))
    };
    runs::build(&flags, find, || (), context)
}
