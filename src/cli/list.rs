//! `bitsweep list`

use serde_json::json;

use super::Context;
use crate::base::{Exit, Result, suggest};
use crate::flow::Flow;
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
    /// The flows; with --json, also their settings, hooks and option groups
    Flows,
    /// The strategies of every flow, of one flow, or of one action
    Strategies {
        /// An action or a flow
        name: Option<String>,
        /// Use the action's flow on this board
        #[arg(long, requires = "name")]
        board: Option<String>,
    },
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
        What::Flows => flows(context),
        What::Strategies { name, board } => strategies(name, board, context),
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

fn all_flows(workspace: &Workspace) -> Result<Vec<Flow>> {
    Flow::names(workspace).iter().map(|name| Flow::load(workspace, name)).collect()
}

fn flows(context: &Context) -> Result<Exit> {
    let flows = all_flows(&Workspace::find_or_bare()?)?;
    let flows: Vec<_> = flows.iter().map(Flow::summary).collect();
    let rows = flows.iter().map(|flow| {
        [flow.name.into(), flow.kinds.join(", "), flow.tools.join(", "), flow.description.into()]
    });
    context.print(&json!({"flows": flows}), || columns(["FLOW", "KINDS", "TOOLS", "DESCRIPTION"], rows));
    Ok(Exit::Done)
}

fn strategies(name: Option<String>, board: Option<String>, context: &Context) -> Result<Exit> {
    let workspace = Workspace::find_or_bare()?;
    let (actions, flow_names) = (workspace.all_action_names(), Flow::names(&workspace));
    let (flows, action) = match name {
        None => (all_flows(&workspace)?, None),
        Some(name) if actions.contains(&name) => {
            let target = target(&workspace, name, board)?;
            (vec![Flow::for_target(&workspace, &target)?], Some(target.action))
        }
        Some(name) if flow_names.contains(&name) => (vec![Flow::load(&workspace, &name)?], None),
        Some(name) => {
            return Err(suggest::unknown("action or flow", &name, actions.iter().chain(&flow_names)));
        }
    };
    let (mut entries, mut rows) = (Vec::new(), Vec::new());
    for flow in &flows {
        for strategy in flow.declared_strategies(action.as_ref()) {
            let mut entry = json!(strategy);
            entry["flow"] = json!(flow.name);
            entries.push(entry);
            let options = strategy.options.iter().map(|(step, words)| format!("{step}: {}", words.join(" ")));
            let options = options.collect::<Vec<_>>().join("; ");
            rows.push([flow.name.clone(), strategy.name, strategy.description, options]);
        }
    }
    let header = ["FLOW", "STRATEGY", "DESCRIPTION", "OPTIONS"];
    context.print(&json!({"strategies": entries}), || columns(header, rows));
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
