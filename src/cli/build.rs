//! `bitsweep build`

use super::flags::RunFlags;
use super::{Context, runs};
use crate::base::{Exit, Result};
use crate::images;
use crate::workspace::{Target, Workspace};

/// Try seeds and options until timing is met, and put the image in Images/
#[derive(clap::Args)]
pub struct Args {
    /// Actions to build; by default the workspace's default actions, or else all
    #[arg(value_name = "ACTION")]
    actions: Vec<String>,
    /// Build for this board or part instead of the action's own; repeatable
    #[arg(long = "board", visible_alias = "part", value_name = "BOARD", value_delimiter = ',')]
    boards: Vec<String>,
    #[command(flatten)]
    flags: RunFlags,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let withdraw_stale_images = || {
        if let Some(workspace) = Workspace::find_despite_settings() {
            images::reconcile_after_refusal(&workspace, &args.actions);
        }
    };
    runs::build(&args.flags, || targets(&args), withdraw_stale_images, context)
}

fn targets(args: &Args) -> Result<(Workspace, Vec<Target>)> {
    let workspace = Workspace::find()?;
    let targets = workspace.targets(&args.actions, &args.boards).map_err(|error| {
        let stray = args.actions.iter().find(|name| workspace.action_names(&[name.to_string()]).is_err());
        match stray.and_then(|name| workspace.board_id(name).ok()) {
            Some(board) => error.help(format!("that is a board: give it as `--board {board}`")),
            None => error,
        }
    })?;
    Ok((workspace, targets))
}
