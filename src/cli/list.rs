//! `bitsweep list`

use serde_json::json;

use super::Context;
use crate::base::{Exit, Result, suggest};
use crate::flow::{Flow, FlowSummary};
use crate::views::lists;
use crate::workspace::{Target, Workspace};
use crate::{flash, images};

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
        What::Cards => cards(context),
        What::Flows => flows(context),
        What::Strategies { name, board } => strategies(name, board, context),
        What::Images => images(context),
        What::Sources { action, board } => sources(action, board, context),
    }
}

fn actions(context: &Context) -> Result<Exit> {
    let workspace = Workspace::find()?;
    let names = workspace.all_action_names();
    let actions = names.iter().map(|name| workspace.action(name)).collect::<Result<Vec<_>>>()?;
    context.print(&json!({"actions": actions}), || lists::actions(&actions));
    Ok(Exit::Done)
}

fn boards(context: &Context) -> Result<Exit> {
    let boards = Workspace::find_or_bare()?.boards()?;
    context.print(&json!({"boards": boards}), || lists::boards(&boards));
    Ok(Exit::Done)
}

fn cards(context: &Context) -> Result<Exit> {
    let cards = flash::cards(&Workspace::find_or_bare()?.boards()?);
    context.print(&json!({"cards": cards}), || lists::cards(&cards));
    Ok(Exit::Done)
}

fn images(context: &Context) -> Result<Exit> {
    let list = images::list(&Workspace::find()?)?;
    list.unreadable.iter().for_each(|reason| context.warn(reason));
    context.print(&list, || lists::images(&list));
    Ok(Exit::Done)
}

fn all_flows(workspace: &Workspace) -> Result<Vec<Flow>> {
    Flow::names(workspace).iter().map(|name| Flow::load(workspace, name)).collect()
}

fn flows(context: &Context) -> Result<Exit> {
    let flows = all_flows(&Workspace::find_or_bare()?)?;
    let summaries: Vec<_> = flows.iter().map(FlowSummary::of).collect();
    context.print(&json!({"flows": summaries}), || lists::flows(&flows));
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
    let (document, text) = lists::strategies(&flows, action.as_ref());
    context.print(&document, || text);
    Ok(Exit::Done)
}

fn target(workspace: &Workspace, action: String, board: Option<String>) -> Result<Target> {
    Ok(workspace.targets(&[action], board.as_slice())?.remove(0))
}

fn sources(action: String, board: Option<String>, context: &Context) -> Result<Exit> {
    let sources = target(&Workspace::find()?, action, board)?.action.source_files()?;
    context.print_verbatim(&json!({"sources": sources}), || {
        lists::paths(sources.iter().map(|source| source.path.as_path()))
    });
    Ok(Exit::Done)
}
