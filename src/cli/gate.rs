//! `bitsweep gate`, which only a rendered Makefile calls.

use std::path::Path;

use super::Context;
use crate::base::{Exit, Result, suggest};
use crate::gate::{delivery, rendered};
use crate::plan::RenderedTrial;
use crate::views;

/// The checks of a rendered Makefile, run in its folder
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {
    #[command(subcommand)]
    check: GateCommand,
}

#[derive(clap::Subcommand)]
enum GateCommand {
    /// Remove a step's old results, and the images
    Begin { step: String },
    /// Decide whether a step succeeded
    End { step: String, status: i32 },
    /// Judge the sign-off reports
    Timing,
    /// Judge them again, verify the images, and put them in images/
    Images,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let trial = RenderedTrial::open(Path::new("."))?;
    let step = |name: &str| {
        let found = trial.steps.iter().find(|step| step.name == name);
        found.ok_or_else(|| suggest::unknown("step", name, trial.steps.iter().map(|step| &step.name)))
    };
    let require_met = |timing| delivery::require_met(timing, views::timing::failure);
    delivery::withdraw()?;
    match args.check {
        GateCommand::Begin { step: name } => trial.reset(step(&name)?)?,
        GateCommand::End { step: name, status } => {
            rendered::end_step(&trial, step(&name)?, status)?.map(require_met).transpose()?;
        }
        GateCommand::Timing => {
            let timing = rendered::evidence_at_signoff(&trial).judge(&trial.expectations).timing;
            context.note(views::timing::met(&require_met(timing)?));
        }
        GateCommand::Images => {
            let images = delivery::deliver(&trial, views::timing::failure, |text| context.note(text))?;
            context.print_verbatim(&serde_json::json!({"images": images}), || images.join("\n"));
        }
    }
    Ok(Exit::Done)
}
