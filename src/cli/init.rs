//! `bitsweep init`

use std::path::PathBuf;

use super::Context;
use crate::base::{Exit, IoContext, Result};
use crate::flow::Flow;
use crate::workspace::Workspace;

/// Write a small workspace that builds as it stands
#[derive(clap::Args)]
pub struct Args {
    /// The folder to write it in
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The board to build for; `bitsweep list boards` shows them
    #[arg(long, default_value = "icestick")]
    board: String,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let workspace = Workspace::open(&std::path::absolute(&args.dir).reading(&args.dir)?)?;
    let board = workspace.board(&args.board)?;
    let flow = Flow::load(&workspace, &board.flows[0]).map_err(|error| error.at(&board.flows[0].at))?;
    let (action, files) = workspace.write_starter(&board, &flow.name, flow.kinds())?;
    let document =
        serde_json::json!({"action": action, "board": board.id, "flow": flow.name, "files": files});
    context.print(&document, || {
        let files: String = files.iter().map(|file| format!("  {}\n", file.display())).collect();
        let dir = args.dir.to_string_lossy();
        let enter =
            if dir == "." { String::new() } else { format!("cd {} && ", crate::flow::quote::sh(&dir)) };
        format!(
            "Wrote the action `{action}` for the {}:\n{files}\
             Next: {enter}bitsweep build {action}\n\
             If a tool is missing, `bitsweep doctor {}` says how to get it.",
            board.name, flow.name
        )
    });
    Ok(Exit::Done)
}
