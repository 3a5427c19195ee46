//! Takes in a job that has ended: its outputs go to the cache, or its failure gets a remedy.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Engine;
use crate::base::{Error, Exit, Result, files};
use crate::cache::{Entry, Facts};
use crate::exec::{End, Record};
use crate::sweep::attempt::Attempt;
use crate::sweep::build;
use crate::sweep::chain::{self, Evidence, LOG};
use crate::sweep::events::{Event, TrialState};
use crate::sweep::journal::relative_to;
use crate::sweep::pool::{Running, Task};
use crate::sweep::retry::{self, Failure, Fault, Patience, Remedy};
use crate::sweep::watch;

const DEFAULT_RETRIES: u32 = 2;
const DEFAULT_LICENCE_PAUSE: Duration = Duration::from_secs(15);

impl Engine<'_, '_> {
    pub(super) fn job_ended(&mut self, name: &str, record: &Record) {
        self.read_log(name, false);
        let Some(job) = self.pool.running.shift_remove(name) else { return };
        let place = self.pool.tasks.values().position(|task| task.job.as_deref() == Some(name));
        let task = place.and_then(|place| self.pool.tasks.shift_remove_index(place)).map(|(_, task)| task);
        let log = self.keep_log(&job.attempt);
        let collected = self.collect(&job, record, task.is_some());
        let (build, succeeded) = (self.builds[job.build].number, matches!(collected, Ok(Ok(_))));
        let shown = relative_to(self.workspace, &log);
        self.journal.emit(Event::StepEnded {
            build,
            job: name.to_owned(),
            succeeded,
            seconds: record.seconds,
            log: shown,
        });
        for (index, trial) in task.iter().flat_map(|task| &task.waiters) {
            if let Some(chain) = self.builds[*index].open.get_mut(trial) {
                (chain.cached, chain.log) = (false, Some(log.clone()));
            }
        }
        match (collected, task) {
            (Ok(Ok(entry)), Some(task)) => {
                job.attempt.remove();
                for waiter in &task.waiters {
                    if let Some(chain) = self.builds[waiter.0].open.get_mut(&waiter.1) {
                        chain.push(task.step.clone(), entry.clone());
                    }
                    self.advance(waiter);
                }
            }
            (Ok(Err(failure)), Some(task)) => self.remedy(job, task, failure, record, &log),
            (Ok(_), None) => job.attempt.remove(),
            // The folder stays, so that the next run can collect it.
            (Err(error), task) => {
                task.iter()
                    .flat_map(|task| &task.waiters)
                    .for_each(|waiter| self.stop_on(waiter, error.clone()));
            }
        }
    }

    fn keep_log(&self, Attempt { job, action, board, trial, .. }: &Attempt) -> PathBuf {
        let numbered = job.name.strip_prefix(&format!("{}.", self.journal.folder.id)).unwrap_or(&job.name);
        let name = format!("{numbered}.{}.{}.log", trial.strategy, trial.seed);
        let kept = self.journal.folder.dir.join("logs").join(action).join(board).join(name);
        let _ = files::create_parent(&kept).map(|()| fs::copy(&job.log, &kept));
        kept
    }

    /// The outer error is bitsweep's own; the inner one is the job's.
    fn collect(&mut self, job: &Running, record: &Record, is_wanted: bool) -> Result<Result<Entry, Failure>> {
        let (attempt, plan) = (&job.attempt, &self.builds[job.build].plan);
        let unwanted = || Ok(Err(Failure { fault: Fault::Lost, message: "nothing waits for it".to_owned() }));
        if !is_wanted && (!matches!(record.end, End::Exited(_)) || attempt.plan_key != plan.key) {
            return unwanted();
        }
        let gathered = attempt.collect.gather(&attempt.job.work_dir);
        // A missing report is for the gate to judge.
        let missing: Vec<String> =
            gathered.missing.into_iter().filter(|path| !attempt.collect.is_report(path)).collect();
        let diagnosis = plan
            .design
            .flow
            .diagnose(&watch::logs_of(attempt), record.end == End::Exited(0) && missing.is_empty());
        let exit_code = match (retry::classify(&record.end, diagnosis, &missing), &record.end) {
            (None, _) => 0,
            (Some(failure), End::Exited(code @ 1..))
                if attempt.exit_on_miss && matches!(failure.fault, Fault::Design | Fault::Unexplained) =>
            {
                let evidence = Evidence {
                    step: attempt.step.clone(),
                    dir: attempt.job.work_dir.clone(),
                    reports: gathered.reports,
                };
                if !build::misses_slack(
                    &chain::judge(&[evidence], &plan.expectations(), &self.journal.folder.dir)?.timing,
                ) {
                    return Ok(Err(failure));
                }
                *code
            }
            (Some(failure), _) => return Ok(Err(failure)),
        };
        if let Err(error) = plan.externals_unchanged() {
            return Ok(Err(Failure { fault: Fault::Site, message: error.message }));
        }
        let mut kept = gathered.outputs;
        if !kept.iter().any(|path| path == LOG) && attempt.job.log.exists() {
            kept.push(LOG.to_owned());
        }
        let facts = Facts { exit_code, seconds: record.seconds, peak_memory: record.peak_memory };
        let entry = self.cache.publish(&attempt.key, &attempt.job.work_dir, &kept, facts)?;
        self.builds[job.build].memory.measured(&attempt.step, record.peak_memory);
        Ok(Ok(entry))
    }

    fn remedy(&mut self, job: Running, mut task: Task, mut failure: Failure, record: &Record, log: &Path) {
        let (attempt, step) = (job.attempt, task.step.name.clone());
        if failure.fault != Fault::DiskFull
            && let Err(full) = self.check_disk(&attempt.job.dir)
        {
            failure = Failure { fault: Fault::DiskFull, message: full.message };
        }
        if let (Fault::Unexplained | Fault::Site, End::Exited(_), Some(line)) =
            (failure.fault, &record.end, watch::last_line(log))
            && !failure.message.contains(&line)
        {
            failure.message += &format!("; its log ends: {line}");
        }
        let limits = &self.workspace.settings.limits;
        let patience = Patience {
            retries: limits.retries.unwrap_or(DEFAULT_RETRIES),
            first_licence_pause: limits.licence_retry.unwrap_or(DEFAULT_LICENCE_PAUSE),
        };
        let (index, trial) = task.waiters[0].clone();
        let build = &mut self.builds[index];
        let position = build.open.get(&trial).map_or(0, |chain| chain.done.len());
        let per_seed =
            build.finalist.is_none() && build.plan.steps()[..=position].iter().any(|step| step.per_seed);
        let remedy = match failure.fault {
            // It went down with the run that started it, which says nothing of the step.
            Fault::Lost if attempt.claim.is_some() => Remedy::Again { after: Duration::ZERO },
            _ => task.setbacks.remedy(&mut failure, per_seed, patience),
        };
        let message = build.plan.to_user_paths(&failure.message);
        let (state, exit, stops) = match remedy {
            Remedy::NextSeed { state, exit } => (state, exit, false),
            Remedy::Stop(exit) => (TrialState::Error, exit, true),
            Remedy::Again { after } => {
                if failure.fault == Fault::Memory {
                    let had = job.demand.memory.max(record.peak_memory).unwrap_or(0);
                    build.room.insert(step.clone(), self.capacity.more_room(had, self.pool.running.len()));
                }
                build.held_up_by = (failure.fault == Fault::LicenceBusy).then(|| message.clone());
                let (build, trial) = (build.number, self.announce(&(index, trial)));
                self.journal.emit(Event::Retrying {
                    build,
                    trial,
                    step,
                    reason: message,
                    wait_seconds: after.as_secs_f64(),
                });
                (task.job, task.not_before) = (None, Some(Instant::now() + after));
                self.pool.tasks.shift_insert(0, task.step.key, task);
                return attempt.remove();
            }
        };
        let mut help = format!("the log is {}", relative_to(self.workspace, log).display());
        if exit != Exit::Failed {
            attempt.remove();
        } else if let Some(kept) = attempt.keep_in(&self.journal.folder.dir.join("failed")) {
            help +=
                &format!("\nthe step's folder is kept in {}", relative_to(self.workspace, &kept).display());
        }
        let location = build.plan.locate(&failure.message);
        let error = Error::new(exit, format!("{step} failed: {message}")).help(help).at(location.as_ref());
        for waiter in &task.waiters {
            let broken = exit == Exit::Failed
                && stops
                && self.builds[waiter.0].may_blame_strategy(&waiter.1, position);
            if stops && !broken {
                self.stop_on(waiter, error.clone());
            } else {
                self.give_up(waiter, state, error.clone(), broken);
            }
        }
    }
}
