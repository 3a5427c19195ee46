//! `bitsweep schema`

use super::Context;
use crate::base::{Exit, Result};
use crate::workspace::schema;

/// Print the JSON Schema of a TOML file, for an editor's completion
#[derive(clap::Args)]
pub struct Args {
    /// Which file to describe
    #[arg(ignore_case = true)]
    file: File,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum File {
    /// actions/NAME/action.toml
    Action,
    /// boards/NAME.toml
    Board,
    /// bitsweep.toml
    #[value(alias = "bitsweep", alias = "workspace")]
    Settings,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let schema = match args.file {
        File::Action => schema::action(),
        File::Board => schema::board(),
        File::Settings => schema::settings(),
    };
    context.print_verbatim(&schema, || format!("{schema:#}"));
    Ok(Exit::Done)
}
