//! `bitsweep compare`

use std::path::PathBuf;

use super::Context;
use crate::base::{Exit, Result};
use crate::reports::compare::Threshold;
use crate::{analysis, views};

/// Put two builds, runs or vendor folders side by side
///
/// Shows Fmax, slack and each resource with its change, the large changes first, and breaks them
/// down by clock and by kernel or module where the reports do.
#[derive(clap::Args)]
pub struct Args {
    /// The baseline: a report, a build folder, the id of an image or a run, or an action for its newest run
    a: PathBuf,
    /// The build to hold against it
    b: PathBuf,
    /// Exit 1 when a figure moves further than this, such as fmax=-5%, lut=+10% or wns=-0.1ns (repeatable)
    #[arg(long, value_name = "FIGURE=CHANGE", value_delimiter = ',')]
    fail_on: Vec<Threshold>,
    /// Print Markdown, for a pull request or a CI summary
    #[arg(long)]
    markdown: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let compared = analysis::compare(&args.a, &args.b, &args.fail_on, |text| context.note(text))?;
    let print = if args.markdown { Context::print_verbatim } else { Context::print };
    print(context, &views::compare::document(&compared), || views::compare::text(&compared, args.markdown));
    Ok(if compared.exceeded.is_empty() { Exit::Done } else { Exit::Failed })
}
