//! `bitsweep explain`

use std::path::{Path, PathBuf};

use super::Context;
use crate::base::{Exit, Result};
use crate::journal::RunFolder;
use crate::workspace::Workspace;
use crate::{analysis, views};

/// Show why timing fails: the lines of source to change, the most blamed first
#[derive(clap::Args)]
pub struct Args {
    /// An action for its newest run, a run's id, or a report or a vendor's build folder; by default the last run
    #[arg(value_name = "ACTION|RUN|PATH")]
    subject: Option<String>,
    /// A source file or a folder of them, for reports that bitsweep did not make (repeatable)
    #[arg(long, value_name = "PATH")]
    sources: Vec<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let name = args.subject.as_deref();
    // An action's folder is a path too, but holds no reports.
    let is_run = |name: &&str| {
        Workspace::find().is_ok_and(|workspace| RunFolder::find(&workspace, Some(name)).is_ok())
    };
    let builds = match name.filter(|name| !is_run(name)).map(Path::new) {
        Some(path) if path.exists() && !path.join("action.toml").exists() || Workspace::find().is_err() => {
            analysis::explain_reports(path, &args.sources)?
        }
        _ => analysis::explain_run(&Workspace::find()?, name, &args.sources)?,
    };
    context.print(&views::explain::document(&builds), || views::explain::text(&builds));
    Ok(Exit::Done)
}
