//! `bitsweep flash`

use super::Context;
use super::flags::TrustFlags;
use crate::base::{Error, Exit, Result};
use crate::flash::{self, Flashing};
use crate::release::{self, Choice};
use crate::views;
use crate::workspace::Workspace;

/// Verify an image, then program the board with it
#[derive(clap::Args)]
pub struct Args {
    /// An action, for its latest image; or an image's id, folder or file; or a release archive
    #[arg(value_name = "ACTION")]
    what: String,
    /// The board, where there are images for several
    #[arg(long)]
    board: Option<String>,
    /// The action, where an archive holds several
    #[arg(long)]
    action: Option<String>,
    #[command(flatten)]
    trust: TrustFlags,
    /// Which card, as `list cards` shows it; by default the only one of its kind
    #[arg(long, value_parser = not_a_flag, conflicts_with = "jtag")]
    slot: Option<String>,
    /// Program the flash through Vivado's hardware manager, as a new card needs
    #[arg(long)]
    jtag: bool,
    /// Which JTAG cable, as a pattern such as '*210308*'
    #[arg(long, requires = "jtag")]
    cable: Option<String>,
    /// Take an image that was built with --allow-slack and misses timing
    #[arg(long)]
    allow_waived: bool,
    /// Do not ask before writing
    #[arg(long, short)]
    yes: bool,
    /// Verify, and print the command without running it
    #[arg(long)]
    dry_run: bool,
}

fn not_a_flag(slot: &str) -> Result<String, &'static str> {
    if slot.is_empty() || slot.starts_with('-') { Err("that is not a slot") } else { Ok(slot.to_owned()) }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let workspace = Workspace::find_or_bare()?;
    let choice =
        Choice { board: args.board.as_deref(), action: args.action.as_deref(), ..args.trust.choice() };
    context.tidy_up_on_interrupt()?;
    let mut opened = release::open(&workspace, &args.what, &choice)?;
    opened.add_flashing_notes(&workspace, args.dry_run);
    let (deposit, board) = (&opened.deposit, &opened.board);
    opened.notes.iter().for_each(|note| context.note(note));
    flash::check_waiver(deposit, args.allow_waived)?.inspect(|warning| context.warn(warning));

    let flashing = if args.jtag {
        Flashing::through_jtag(&workspace, deposit, board, args.cable.as_deref())?
    } else {
        Flashing::through_programmer(&workspace, deposit, board, args.slot.as_deref(), args.dry_run)?
    };
    opened.notes.extend(flashing.warning(deposit).inspect(|warning| context.warn(warning)).cloned());
    if !args.dry_run {
        context.note_verbatim(flashing.shell_line());
        if !args.yes {
            confirm(&format!("Write {} to the {}?", deposit.label(), board.name), context)?;
        }
        opened.notes.extend(flash::run(&flashing, &workspace)?.inspect(|warning| context.warn(warning)));
    }
    let document = views::images::flash_document(&flashing, deposit, &opened.notes, args.dry_run);
    let print = if args.dry_run { Context::print_verbatim } else { Context::print };
    print(context, &document, || views::images::flashed(&flashing, deposit, args.dry_run));
    Ok(Exit::Done)
}

fn confirm(question: &str, context: &Context) -> Result<()> {
    match context.ask(&format!("{question} [y/N]")).as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Error::bad_input("nothing was written").help("answer `y`, or pass --yes")),
    }
}
