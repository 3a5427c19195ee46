//! `bitsweep timing`

use std::path::PathBuf;

use super::flags::{PolicyFlags, named};
use super::{Context, paths};
use crate::base::{Error, Exit, Result};
use crate::timing::{DeclaredClock, Expectations, Frequency, gravity};
use crate::{analysis, views};

/// Judge reports, a vendor's build folder, an .aocx or an .xclbin, whoever built them
///
/// Exits 0 when timing is met, 3 when it fails, and 4 when it is not proven. A folder that holds
/// several builds gets a verdict for each.
#[derive(clap::Args)]
pub struct Args {
    /// Reports, logs or folders of Vivado, Quartus, aoc, oneAPI or nextpnr
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Require that a clock was timed at this frequency, such as clk=75MHz (repeatable)
    #[arg(long, value_name = "NAME=FREQUENCY", value_parser = named::<Frequency>)]
    clock: Vec<(String, Frequency)>,
    #[command(flatten)]
    policy: PolicyFlags,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    paths::refuse_actions(&args.paths)?;
    let amend = |expectations: &mut Expectations| {
        args.policy.apply(&mut expectations.policy);
        for (name, frequency) in args.clock.iter().cloned() {
            expectations.clocks.retain(|clock| clock.name != name);
            expectations.clocks.push(DeclaredClock { name, frequency, required: true, origin: None });
        }
    };
    let sets = analysis::report_sets(&args.paths, &amend)?;
    let worst = sets.iter().max_by_key(|set| gravity(&set.timing));
    let worst = worst.ok_or_else(|| Error::bad_input("there is nothing to judge"))?;
    context.print(&views::timing::document(worst, &sets), || views::timing::text(&sets));
    Ok(worst.timing.verdict.exit())
}
