//! `bitsweep status`

use super::Context;
use crate::base::{Exit, Result};
use crate::journal::past;
use crate::views::status;
use crate::workspace::Workspace;

/// Show the runs that are under way, or else the last one
#[derive(clap::Args)]
pub struct Args {
    /// A run's id, or an action's name for its newest run
    #[arg(value_name = "RUN|ACTION")]
    run: Option<String>,
    /// List every run that is kept, one line for each build
    #[arg(long, conflicts_with = "run")]
    all: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let runs = past::runs(&Workspace::find()?, args.run.as_deref(), args.all)?;
    context.print(&status::document(&runs), || {
        if args.all { status::table(&runs) } else { status::text(&runs) }
    });
    Ok(Exit::Done)
}
