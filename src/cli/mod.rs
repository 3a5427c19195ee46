//! One file for each command: parse, call, print.

mod build;
mod cancel;
mod check;
mod clean;
mod compare;
mod completions;
mod context;
mod doctor;
mod explain;
mod flags;
mod flash;
mod gate;
mod import;
mod init;
mod inspect;
mod list;
mod logs;
mod man;
mod netlist;
mod paths;
mod release;
mod render;
mod report;
mod reproduce;
mod runs;
mod schema;
mod status;
mod supervise;
mod sweep;
mod timing;
mod verify;
mod wrapped;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::base::{Error, Exit, Result};
use context::Context;

const FIRST_STEPS: &str = "\
To begin:
  bitsweep sweep -- make           Close timing on a build that you have
  bitsweep init && bitsweep build  Build a small example
  bitsweep doctor                  See which FPGA tools this machine has";
const GLOBAL: &str = "Options of every command";

/// Builds FPGA images that are proven to meet timing.
#[derive(Parser)]
#[command(name = "bitsweep", version, max_term_width = 100, after_help = FIRST_STEPS)]
struct Arguments {
    /// Start in DIR instead of the current folder
    #[arg(short = 'C', global = true, help_heading = GLOBAL, value_name = "DIR")]
    directory: Option<PathBuf>,
    /// Print one JSON document on standard output, on failure too
    #[arg(long, global = true, help_heading = GLOBAL)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

/// Each command is a module with an `Args` type, whose doc comment is its help, and a `run`.
macro_rules! commands {
    ($($variant:ident => $module:ident,)*) => {
        #[derive(Subcommand)]
        enum Command {
            $($variant(Box<$module::Args>),)*
        }

        impl Command {
            fn run(self, context: &Context) -> Result<Exit> {
                match self {
                    $(Self::$variant(args) => $module::run(*args, context),)*
                }
            }
        }
    };
}

commands! {
    Init => init,
    Import => import,
    Doctor => doctor,
    Check => check,
    List => list,
    Build => build,
    Sweep => sweep,
    Render => render,
    Status => status,
    Explain => explain,
    Logs => logs,
    Cancel => cancel,
    Report => report,
    Clean => clean,
    Timing => timing,
    Inspect => inspect,
    Compare => compare,
    Verify => verify,
    Flash => flash,
    Release => release,
    Reproduce => reproduce,
    Schema => schema,
    Completions => completions,
    Man => man,
    Supervise => supervise,
    Gate => gate,
    Netlist => netlist,
    Wrapped => wrapped,
}

pub fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => return ExitCode::from(refuse_arguments(&error).code()),
    };
    let context = Context::new(arguments.json);
    let exit = run(arguments, &context).unwrap_or_else(|error| context.fail(&error));
    ExitCode::from(context.exit(exit).code())
}

fn run(arguments: Arguments, context: &Context) -> Result<Exit> {
    if let Some(dir) = &arguments.directory {
        std::env::set_current_dir(dir)
            .map_err(|cause| Error::bad_input(format!("cannot enter {}: {cause}", dir.display())))?;
    }
    arguments.command.run(context)
}

fn refuse_arguments(error: &clap::Error) -> Exit {
    let _ = error.print();
    if !error.use_stderr() {
        return Exit::Done;
    }
    if std::env::args_os().take_while(|argument| argument != "--").any(|argument| argument == "--json") {
        let text = error.to_string();
        let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        Context::new(true).print_error_document(&Error::bad_input(message));
    }
    Exit::BadInput
}
