//! Acts on a job that failed: its step runs again, or its trials end. `retry.rs` decides which.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::services::Services;
use super::{ending, report};
use crate::base::{Digest, Error, Exit, units};
use crate::exec::{End, JobExit};
use crate::flow::Cause;
use crate::gate::Failure;
use crate::journal::{Event, TrialState};
use crate::sweep::build::{Build, Builds};
use crate::sweep::job_file::JobFile;
use crate::sweep::log_follower;
use crate::sweep::results::Results;
use crate::sweep::retry::{Patience, Remedy};
use crate::sweep::tally::Blame;
use crate::sweep::trials::TrialId;
use crate::sweep::workers::prepare::require_free_disk;
use crate::workspace::Settings;

pub struct FailedJob {
    /// The key of the queued step that the job was making.
    pub key: Digest,
    pub file: JobFile,
    pub failure: Failure,
    pub exit: JobExit,
    pub log: PathBuf,
    /// What the job was given.
    pub memory: Option<u64>,
}

pub fn remedy(run: &mut Services, builds: &mut Builds, mut job: FailedJob) {
    let settings = &run.workspace.settings;
    explain(&mut job, settings);
    let queued = &mut run.pool.queue[&job.key];
    let first = queued.waiters[0];
    let build = &mut builds[&first.build];
    let position = build.trials.progress(first.trial).map_or(0, |progress| progress.done.len());
    let per_seed =
        !build.has_picked_a_winner() && build.plan.steps()[..=position].iter().any(|step| step.per_seed);
    let remedy = match job.failure.cause {
        // An adopted job may have gone down with the run that started it, or met a fault that has been mended since.
        Cause::Lost | Cause::DiskFull | Cause::LicenceAbsent | Cause::Site if job.file.adoption.is_some() => {
            Remedy::Again { after: Duration::ZERO }
        }
        _ => queued.retries.remedy(&mut job.failure, per_seed, Patience::of(settings)),
    };
    // After the last attempt too, so that the next run does not begin with too little again.
    let more = (remedy == Remedy::AgainWithMoreMemory || job.failure.cause == Cause::Memory).then(|| {
        let had = job.memory.max(job.exit.peak_memory).unwrap_or(0);
        let more = run.capacity.more_memory(had, run.pool.jobs.len());
        build.history.memory.ran_out(&job.file.step, more, build.plan.key)
    });
    match remedy {
        Remedy::Again { after } => run_again(run, build, job, after),
        Remedy::AgainWithMoreMemory => {
            let (step, memory) = (job.file.step.clone(), units::show_size(more.unwrap_or(0)));
            run_again(run, build, job, Duration::ZERO);
            run.journal.note(build.id.0, format!("{step} now starts only when {memory} of memory is free"));
        }
        Remedy::NextSeed { state, exit } => end_waiters(run, builds, job, exit, Some(state)),
        Remedy::Stop(exit) => end_waiters(run, builds, job, exit, None),
    }
}

/// Adds what the disk and the end of the log can tell.
fn explain(FailedJob { file, failure, exit, log, .. }: &mut FailedJob, settings: &Settings) {
    if failure.cause != Cause::DiskFull
        && let Err(full) = require_free_disk(&file.job.dir, settings)
    {
        *failure = Failure::new(Cause::DiskFull, full.message);
    } else if let (Cause::Unexplained | Cause::Site, End::Exited(_), Some(line)) =
        (failure.cause, &exit.end, log_follower::last_line(log))
        && !failure.message.contains(&line)
        // A signature may quote only the end of its line.
        && !failure.message.split("; ").any(|part| line.ends_with(part))
    {
        failure.message += &format!("; its log ends: {line}");
    }
}

fn run_again(run: &mut Services, build: &mut Build, job: FailedJob, after: Duration) {
    let reason = build.plan.to_user_paths(&job.failure.message);
    build.held_up_by = (job.failure.cause == Cause::LicenceBusy).then(|| reason.clone());
    let queued = &mut run.pool.queue[&job.key];
    queued.not_before = Some(Instant::now() + after);
    let (step, trial) =
        (queued.step.name.clone(), report::announce(&mut run.journal, build, queued.waiters[0].trial));
    run.journal.emit(Event::Retrying {
        build: build.id.0,
        trial,
        step,
        reason,
        wait_seconds: after.as_secs_f64(),
    });
    job.file.remove();
}

/// With a `state`, only the step's trials end, in that state. With none, their builds stop.
fn end_waiters(
    run: &mut Services,
    builds: &mut Builds,
    job: FailedJob,
    exit: Exit,
    state: Option<TrialState>,
) {
    let FailedJob { key, file, failure, log, .. } = job;
    let queued = run.pool.take(&key);
    let mut help = format!("the log is {}", run.shown(&log).display());
    if exit != Exit::Failed {
        file.remove();
    } else if let Some(kept) = file.keep_in(&run.journal.folder.dir.join("failed")) {
        help += &format!("\nthe step's folder is kept in {}", run.shown(&kept).display());
    }
    let plan = &builds[&queued.waiters[0].build].plan;
    let message = format!("{} failed: {}", queued.step.name, plan.to_user_paths(&failure.message));
    let error = Error::new(exit, message).help(help).at(plan.locate(&failure.message).as_ref());

    let is_refused = failure.cause == Cause::Design;
    for waiter in queued.waiters {
        let (build, id) = (&mut builds[&waiter.build], waiter.trial);
        suspect_inputs(run.results, build, id, failure.cause);
        let position = build.trials.progress(id).map_or(0, |progress| progress.done.len());
        let trial = build.trials.trial(id);
        let blames_strategy = exit == Exit::Failed
            && (state.is_none() || is_refused)
            && (build.can_do_without(trial) || build.may_blame_strategy(trial, position));
        match state {
            _ if blames_strategy => {
                ending::give_up(run, build, id, TrialState::Error, error.clone(), Blame::Strategy)
            }
            None => ending::stop_build(run, build, id, error.clone()),
            Some(state) if is_refused || failure.cause == Cause::TimeLimit => {
                ending::give_up(run, build, id, state, error.clone(), Blame::Seed)
            }
            Some(state) => ending::give_up(run, build, id, state, error.clone(), Blame::Other),
        }
    }
}

/// Notes the cached inputs of a failed step, to be made again before the build is given up.
fn suspect_inputs(results: &Results, build: &mut Build, id: TrialId, cause: Cause) {
    let Some(progress) = build.trials.progress(id) else { return };
    let step = &build.plan.steps()[progress.done.len()];
    let is_accused = cause == Cause::DamagedInput;
    // A finish step is the user's own script, which is far more likely to be at fault.
    if is_accused || !step.is_finish && matches!(cause, Cause::Design | Cause::Unexplained | Cause::Crash) {
        let inputs = step.needs.iter().map(|&need| &progress.done[need]);
        let suspects = inputs.filter(|done| results.may_be_bad(&done.entry, is_accused));
        build.suspects.extend(suspects.map(|done| (done.entry.key, done.step.name.clone())));
    }
}
