//! `bitsweep verify`

use std::path::PathBuf;

use super::flags::TrustFlags;
use super::{Context, paths};
use crate::base::{Exit, Result};
use crate::release::{self, Choice};
use crate::views;
use crate::workspace::Workspace;

/// Check an image, a primary and secondary pair, a build's folder or a release archive
#[derive(clap::Args)]
pub struct Args {
    /// A primary comes before its secondary
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Check against this board. Default: the one in the manifest, if there is one
    #[arg(long)]
    board: Option<String>,
    #[command(flatten)]
    trust: TrustFlags,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    paths::refuse_actions(&args.paths)?;
    let choice = Choice { board: args.board.as_deref(), ..args.trust.choice() };
    context.tidy_up_on_interrupt()?;
    let verification = release::verify(&Workspace::find_or_bare()?, &args.paths, &choice)?;
    context.print(&verification, || views::images::verification(&verification));
    Ok(Exit::Done)
}
