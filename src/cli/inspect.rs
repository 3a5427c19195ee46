//! `bitsweep inspect`

use std::path::PathBuf;

use super::{Context, paths};
use crate::analysis::Inspected;
use crate::base::{Exit, Result};
use crate::views::inspect::Description;

/// Print what a report, log, build folder or image holds, and where an image came from
#[derive(clap::Args)]
pub struct Args {
    /// A report or log of any supported tool, a build folder, or an image
    path: PathBuf,
    /// Also look for an image in this release archive, or folder of them (repeatable)
    #[arg(long, value_name = "PATH")]
    archives: Vec<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    paths::refuse_actions(std::slice::from_ref(&args.path))?;
    let (inspected, search) = Inspected::with_origins(&args.path, &args.archives)?;
    let mut description = Description::of(&inspected);
    if let Some(search) = search {
        search.skipped.iter().for_each(|why| context.warn(why));
        description.add_origins(&search.origins);
    }
    context.print(&description.document, || description.text.clone());
    Ok(inspected.exit())
}
