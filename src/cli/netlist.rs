//! `bitsweep netlist`, which only the steps of the open flows call.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::Context;
use super::flags::named;
use crate::base::{Error, Exit, IoContext, Result};
use crate::netlist::{self, Syntax, ghdl};
use crate::reports;
use crate::timing::{ClockTree, Frequency};

/// Work on netlists, for the steps of the open flows
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {
    #[command(subcommand)]
    task: NetlistCommand,
}

#[derive(clap::Subcommand)]
enum NetlistCommand {
    /// Print each clock's way back to its source, for the gate
    Clocks { netlist: PathBuf },
    /// Print the constraints for the board's clocks, and for rates that nextpnr would lose
    Constraints {
        netlist: PathBuf,
        #[arg(long)]
        syntax: Syntax,
        /// A clock of the board, by the port that it reaches
        #[arg(long, value_parser = named::<Frequency>)]
        board: Vec<(String, Frequency)>,
        /// A clock that the user constrains
        #[arg(long, value_parser = named::<Frequency>)]
        declared: Vec<(String, Frequency)>,
    },
    /// Print the paths that fail, from nextpnr's report and its SDF file
    SlowPaths { files: Vec<PathBuf> },
    /// Print a declaration of each cell in a library, for slang
    Cells { library: PathBuf },
    /// Print the Verilog that GHDL meant, from ENTITY.ghdl.v and ENTITY.ghdl.vhd
    Mend {
        entities: Vec<String>,
        #[arg(long)]
        top: String,
        /// A generic that the top was given
        #[arg(long = "parameter")]
        parameters: Vec<String>,
    },
}

pub fn run(args: Args, _: &Context) -> Result<Exit> {
    let text = match args.task {
        NetlistCommand::Clocks { netlist } => netlist::stored::write(trace(&netlist)?),
        NetlistCommand::Constraints { netlist, syntax, board, declared } => {
            netlist::missing_constraints(&trace(&netlist)?, &board, &declared, syntax)
        }
        NetlistCommand::SlowPaths { files } => reports::store_routes(reports::read_routes(&files)),
        NetlistCommand::Cells { library } => netlist::cell_stubs(&std::fs::read(&library).reading(&library)?)
            .map_err(|why| Error::bad_input(format!("{} {why}", library.display())))?,
        NetlistCommand::Mend { entities, top, parameters } => {
            let read = |path: PathBuf| {
                Ok(String::from_utf8_lossy(&std::fs::read(&path).reading(&path)?).into_owned())
            };
            let translation = |name: String| -> Result<_> {
                Ok(ghdl::Translation {
                    verilog: read(format!("{name}.ghdl.v").into())?,
                    vhdl: read(format!("{name}.ghdl.vhd").into())?,
                    parameters: if name == top { parameters.clone() } else { Vec::new() },
                    name,
                })
            };
            ghdl::mend(&entities.into_iter().map(translation).collect::<Result<Vec<_>>>()?)
                .map_err(Error::failed)?
        }
    };
    std::io::stdout().write_all(text.as_bytes()).or_site("write", Path::new("the standard output"))?;
    Ok(Exit::Done)
}

fn trace(path: &Path) -> Result<ClockTree> {
    netlist::trace(&std::fs::read(path).reading(path)?)
        .map_err(|why| Error::bad_input(format!("{} {why}", path.display())))
}
