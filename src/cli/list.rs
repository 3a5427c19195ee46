//! `bitsweep list`

use serde_json::json;

use super::Context;
use crate::base::{Exit, Result};
use crate::views::columns::columns;
use crate::workspace::{Action, Board, Target, Workspace};

/// Show the actions, boards, flows, strategies, images or cards
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    what: Option<What>,
}

#[derive(clap::Subcommand)]
enum What {
    /// The workspace's actions (the default)
    Actions,
    /// The built-in boards and the workspace's own
    Boards,
    /// The cards in this host, with the slot that `flash` takes
    Cards,
    /// The builds in Images/, with which are latest or released
    Images,
    /// An action's source files in order, one a line, for a simulator or a linter
    Sources {
        action: String,
        /// Apply the action's overrides for this board
        #[arg(long)]
        board: Option<String>,
    },
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    match args.what.unwrap_or(What::Actions) {
        What::Actions => actions(context),
        What::Boards => boards(context),
        What::Cards => super::cards::run(context),
        What::Images => super::list_images::run(context),
        What::Sources { action, board } => sources(action, board, context),
    }
}

fn actions(context: &Context) -> Result<Exit> {
    let workspace = Workspace::find()?;
    let names = workspace.all_action_names();
    let actions = names.iter().map(|name| workspace.action(name)).collect::<Result<Vec<_>>>()?;
    context.print(&json!({"actions": actions}), || {
        if actions.is_empty() {
            return "No actions yet: write one with `bitsweep init` or `bitsweep import PATH`.".into();
        }
        let row = |action: &Action| {
            let board = action.board.as_ref().map(ToString::to_string).unwrap_or_default();
            [
                action.name.clone(),
                action.kind.to_string(),
                board,
                action.description.clone().unwrap_or_default(),
            ]
        };
        columns(["ACTION", "KIND", "BOARD", "DESCRIPTION"], actions.iter().map(row))
    });
    Ok(Exit::Done)
}

fn boards(context: &Context) -> Result<Exit> {
    let boards = Workspace::find_or_bare()?.boards()?;
    context.print(&json!({"boards": boards}), || {
        let row = |board: &Board| {
            let flows: Vec<&str> = board.flows.iter().map(AsRef::as_ref).collect();
            let origin = if board.files.is_empty() { "" } else { " (from boards/)" };
            [board.id.clone(), board.part.clone(), flows.join(", "), format!("{}{origin}", board.name)]
        };
        columns(["BOARD", "PART", "FLOWS", "NAME"], boards.iter().map(row))
    });
    Ok(Exit::Done)
}

fn target(workspace: &Workspace, action: String, board: Option<String>) -> Result<Target> {
    Ok(workspace.targets(&[action], board.as_slice())?.remove(0))
}

fn sources(action: String, board: Option<String>, context: &Context) -> Result<Exit> {
    let sources = target(&Workspace::find()?, action, board)?.action.source_files()?;
    context.print(&json!({"sources": sources}), || {
        sources.iter().map(|source| format!("{}\n", source.path.display())).collect()
    });
    Ok(Exit::Done)
}
