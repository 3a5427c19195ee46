//! `bitsweep report`

use std::path::PathBuf;

use super::Context;
use crate::base::{Error, Exit, Result, files};
use crate::journal::{RunFolder, past};
use crate::views::html;
use crate::workspace::Workspace;

/// Write a run as one HTML file: slack by strategy, a timeline, failing paths, resources and the trend
#[derive(clap::Args)]
pub struct Args {
    /// A run's id, or an action's name for its newest run; by default the last run
    #[arg(value_name = "RUN|ACTION")]
    run: Option<String>,
    /// Where to write it; by default report.html in the run's folder
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let workspace = Workspace::find()?;
    let folder = RunFolder::find(&workspace, args.run.as_deref())?;
    let path = args.out.unwrap_or_else(|| folder.dir.join("report.html"));
    if path.is_dir() {
        let example = path.join("report.html");
        return Err(Error::bad_input(format!("{} is a folder", path.display()))
            .help(format!("name a file, such as {}", example.display())));
    }
    let record = folder.read()?;
    files::write_atomically(&path, html::report(&record, &past::trends(&workspace, &record)))?;
    let path = path.display().to_string();
    context.print_verbatim(&serde_json::json!({"run": record.id, "report": path}), || path.clone());
    Ok(Exit::Done)
}
