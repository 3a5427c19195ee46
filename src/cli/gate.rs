use std::path::{Path, PathBuf};

use super::Context;
use crate::base::{Error, Exit, IoContext, Result, files, suggest};
use crate::flow::standalone::{Standalone, StandaloneStep, remove};
use crate::flow::{CONSOLE_LOG, Cause};
use crate::images::formats;
use crate::timing::{Judgement, Verdict};
use crate::{reports, views};

const IMAGES: &str = "images";

/// The checks of a rendered Makefile, run in its folder
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {
    #[command(subcommand)]
    check: Check,
}

#[derive(clap::Subcommand)]
enum Check {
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
    let trial = Standalone::open(Path::new("."))?;
    let step = |name: &str| {
        let found = trial.steps.iter().find(|step| step.name == name);
        found.ok_or_else(|| suggest::unknown("step", name, trial.steps.iter().map(|step| &step.name)))
    };
    remove(Path::new(IMAGES))?;
    match args.check {
        Check::Begin { step: name } => trial.reset(step(&name)?)?,
        Check::End { step: name, status } => end(&trial, step(&name)?, status)?,
        Check::Timing => {
            let slack = met(&trial)?.worst_slack().map(|slack| format!(", with slack {slack}"));
            context.note(format!("Timing is met{}", slack.unwrap_or_default()));
        }
        Check::Images => {
            let images = deliver(&trial, context)?;
            context.print(&serde_json::json!({"images": images}), || images.join("\n"));
        }
    }
    Ok(Exit::Done)
}

fn judge(trial: &Standalone) -> Judgement {
    let reports = trial.steps.iter().filter(|step| step.signoff).flat_map(|step| {
        let reports = step.collect.gather(&trial.work_dir(step)).reports;
        reports.into_iter().map(|report| Path::new(&step.name).join(report))
    });
    reports::judge_files(&Path::new(".").join(&trial.root), &reports.collect::<Vec<_>>(), &trial.expectations)
        .timing
}

fn met(trial: &Standalone) -> Result<Judgement> {
    let timing = judge(trial);
    match timing.verdict {
        Verdict::Met => Ok(timing),
        verdict => Err(Error::new(
            verdict.exit(),
            format!("timing is {verdict}\n{}", views::timing::failure(&timing)),
        )),
    }
}

fn end(trial: &Standalone, step: &StandaloneStep, status: i32) -> Result<()> {
    let dir = trial.work_dir(step);
    let missing = step.collect.gather(&dir).missing;
    let succeeded = status == 0 && missing.is_empty();
    if !succeeded && step.exit_on_miss && judge(trial).verdict == Verdict::Failed {
        return met(trial).map(drop);
    }
    let (exit, why) = match trial.diagnose(step, succeeded) {
        None if succeeded => return Ok(()),
        None if status == 0 => (Exit::Failed, format!("it left no {}", missing.join(", "))),
        None => (Exit::Failed, format!("exit status {status}")),
        Some(found) if matches!(found.cause, Cause::Design | Cause::Crash | Cause::Unroutable) => {
            (Exit::Failed, found.message)
        }
        Some(found) => (Exit::Site, found.message),
    };
    Err(Error::new(exit, format!("{} failed: {why}", step.name))
        .help(format!("see {}", dir.join(CONSOLE_LOG).display())))
}

fn deliver(trial: &Standalone, context: &Context) -> Result<Vec<String>> {
    let timing = met(trial)?;
    let gathered: Vec<_> =
        trial.steps.iter().map(|step| step.collect.gather(&trial.work_dir(step))).collect();
    let outputs: Vec<Vec<&str>> =
        gathered.iter().map(|step| step.outputs.iter().map(String::as_str).collect()).collect();
    let chosen = trial.deliverables.choose(&timing, &outputs)?;

    let pending = PathBuf::from(format!(".{IMAGES}"));
    remove(&pending)?;
    files::create_dir(&pending)?;
    let mut copies = Vec::new();
    for file in &chosen {
        let (from, to) = (trial.work_dir(&trial.steps[file.step]).join(&file.path), pending.join(&file.name));
        std::fs::copy(&from, &to).or_site("copy", &from)?;
        copies.push((to, file.role.clone()));
    }
    let verified = formats::verify(&copies, Some(&trial.board()?)).inspect_err(|_| drop(remove(&pending)))?;
    verified.not_checked.iter().for_each(|what| context.note(format!("not checked: {what}")));
    std::fs::rename(&pending, IMAGES).or_site("create", Path::new(IMAGES))?;
    Ok(chosen.iter().map(|file| format!("{IMAGES}/{}", file.name)).collect())
}
