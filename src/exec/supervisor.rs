//! The process that stands between a controller and one tool, and outlives the controller.
//!
//! The supervisor is a subreaper, so all that the tool starts stays below it. It writes the job's
//! exit file last, when no other process of the job is left.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, WaitStatus};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM};

use super::folder::{JobFolder, Started};
use super::origin::HeldFolder;
use super::processes::{self, JOB_VARIABLE};
use super::{End, Job, JobExit};
use crate::base::disk::DiskWatch;
use crate::base::files::{Lock, create_parent};
use crate::base::{Error, IoContext, Result, durable};

/// The hidden command that runs a supervisor.
pub(super) const COMMAND: &str = "supervise";
/// Makes a supervisor kill without grace.
pub(super) const HURRY: Signal = Signal::QUIT;
/// A process in a hung disk access outlasts even `SIGKILL`.
const LONGEST_KILL: Duration = Duration::from_secs(60);

/// Between `SIGTERM` and `SIGKILL`: time to hand a licence back.
const GRACE: Duration = Duration::from_secs(2);
/// Lets a `tee` behind a finished tool write its last lines.
const OUTPUT_DELAY: Duration = Duration::from_millis(200);
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// How a tool on a cluster's node is run differently from one on the controller's host.
#[derive(Default)]
pub(super) struct Surroundings {
    /// A signal that arrives this long after the tool's exit still counts as the cause of that exit.
    pub signal_delay: Duration,
    /// Whether the tool stays in the supervisor's process group, by which a scheduler suspends and kills a job.
    pub shares_group: bool,
    /// Added to the supervisor's own.
    pub environment: Vec<(OsString, OsString)>,
}

/// Supervises a job on this host. Standard input is the job's lock, already taken.
pub fn run_local(dir: &Path) -> Result<()> {
    // Leaves the terminal, whose Ctrl-C and hang-up are meant for the controller.
    let _ = rustix::process::setsid();
    let signals = Signals::catch()?;
    let held = HeldFolder::open(dir)?;
    let job = held.now().job()?;
    // Unlike the standard streams, this copy stays open in the tool.
    let _lock = rustix::io::dup(std::io::stdin()).map_err(Into::into).or_site("keep", &held.now().lock())?;
    let exit = supervise(&job, &held, &Started::now(&job), &signals, &Surroundings::default());
    held.now().write_exit(&exit)
}

/// Runs the job's command, and returns when nothing of it is left.
pub(super) fn supervise(
    job: &Job,
    held: &HeldFolder,
    started: &Started,
    signals: &Signals,
    surroundings: &Surroundings,
) -> JobExit {
    let exit = run_tool(job, held, started, signals, surroundings);
    started.temporary.remove();
    let mut exit = exit.unwrap_or_else(|error| End::Refused(error.message).into());
    if held.is_removed() {
        exit.end = End::without_folder(&job.dir);
    } else if held.has_moved() && !matches!(exit.end, End::Exited(0) | End::Cancelled) {
        // Many tools keep absolute paths, so the failure says nothing of their input.
        exit.end = End::Lost("its folder was renamed while it ran".into());
    }
    exit
}

fn run_tool(
    job: &Job,
    held: &HeldFolder,
    started: &Started,
    signals: &Signals,
    surroundings: &Surroundings,
) -> Result<JobExit> {
    let (folder, signal_delay) = (held.now(), surroundings.signal_delay);
    folder.reserve_exit()?;
    // A canceller writes its file and then looks for this one, so one of us sees the other.
    folder.write_started(started)?;
    if let Some(end) = stop_request(&folder, signals) {
        return Ok(end.into());
    }
    started.temporary.create()?;
    let kills_before = processes::out_of_memory_kills();
    let disks = DiskWatch::start(vec![job.work_dir.clone(), started.temporary.plain.clone()]);
    let mut tree = ProcessTree::spawn(job, &started.temporary.plain, surroundings)?;
    let begun = Instant::now();
    let deadline = job.timeout.map(|timeout| begun + timeout);
    let (mut peak_memory, mut next_sample) = (None, begun + SHORTEST_PAUSE);

    let mut end = loop {
        signals.wait_until(deadline.map_or(next_sample, |deadline| deadline.min(next_sample)));
        tree.reap();
        let (now, folder) = (Instant::now(), held.now());
        // Asked first, since many tools exit with 0 when they are told to stop.
        if let Some(end) = stop_request(&folder, signals) {
            break end;
        } else if let Some(status) = tree.status {
            break own_end(status, processes::out_of_memory_kills() > kills_before);
        } else if deadline.is_some_and(|deadline| now >= deadline) {
            break End::TimedOut;
        } else if now >= next_sample {
            peak_memory = peak_memory.max(processes::memory(&processes::descendants()));
            // A sample reads all of /proc, on cores that the tools need.
            next_sample = Instant::now() + begun.elapsed().clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            // A scheduler can start a job again while a node that it wrote off still runs it.
            if folder.is_superseded(started) {
                break End::Lost("it was started again elsewhere".into());
            } else if held.is_removed() {
                break End::without_folder(&job.dir);
            }
        }
    };
    let elapsed = begun.elapsed();

    if matches!(end, End::Exited(_) | End::Signalled(_)) {
        tree.wait(signals, OUTPUT_DELAY);
        std::thread::sleep(signal_delay);
        if signals.stop().is_some() && !signal_delay.is_zero() {
            end = stop_request(&held.now(), signals).unwrap_or(end);
        }
    }
    tree.end(signals);
    if let (End::Exited(_) | End::Signalled(_), Some(dir)) = (&end, disks.finish()) {
        end = End::DiskFull(dir);
    }
    if matches!(end, End::Exited(_)) && durable::is_worth_syncing(elapsed.as_secs_f64()) {
        // The exit file, which is written next, says that the outputs are whole.
        let mut job = job.clone();
        job.move_to(&held.now().0);
        durable::sync_tree(&job.work_dir);
    }
    Ok(JobExit { end, seconds: elapsed.as_secs_f64(), peak_memory })
}

pub(super) fn stop_request(folder: &JobFolder, signals: &Signals) -> Option<End> {
    if folder.is_cancelled() {
        return Some(End::Cancelled);
    }
    let name = signal_hook::low_level::signal_name(signals.stop()?).unwrap_or("a signal");
    Some(End::Lost(format!("it was stopped by {name}")))
}

/// Does what a killed supervisor could not. The tool is killed too, since its end can no longer be learnt.
pub(super) fn kill_orphans(folder: &JobFolder, started: &Started) {
    let deadline = Instant::now() + LONGEST_KILL;
    while started.supervisor.is_here() && Instant::now() < deadline {
        let orphans = processes::orphans(&folder.0, &folder.lock(), &started.supervisor);
        // A later start's processes bear the same marks.
        if orphans.is_empty() && !Lock::is_held(&folder.lock()) || folder.is_superseded(started) {
            break;
        }
        // Stopped first, so that none sees another die and carries on without it.
        for signal in [Signal::STOP, Signal::KILL] {
            orphans.iter().for_each(|process| process.signal(signal));
        }
        std::thread::sleep(SHORTEST_PAUSE);
    }
    started.temporary.remove();
}

fn own_end(status: WaitStatus, memory_ran_out: bool) -> End {
    match (status.exit_status(), status.terminating_signal()) {
        // A shell reports its child's signal as 128 and up.
        (Some(code), _) if memory_ran_out && code == 128 + SIGKILL => End::OutOfMemory,
        (Some(code), _) => End::Exited(code),
        (_, Some(SIGKILL)) if memory_ran_out => End::OutOfMemory,
        (_, signal) => End::Signalled(signal.unwrap_or_default()),
    }
}

/// The tool and all that it started.
struct ProcessTree {
    tool: Pid,
    status: Option<WaitStatus>,
}

impl ProcessTree {
    fn spawn(job: &Job, temporary: &Path, surroundings: &Surroundings) -> Result<Self> {
        let (program, arguments) =
            job.command.split_first().ok_or_else(|| Error::bad_input("the job has no command"))?;
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        create_parent(&job.log)?;
        let log = File::options().create(true).append(true).open(&job.log).or_site("write", &job.log)?;
        let mut command = Command::new(program);
        if !surroundings.shares_group {
            command.process_group(0);
        }
        job.withheld.iter().for_each(|name| _ = command.env_remove(name));
        let tool = command
            .args(arguments)
            .envs(surroundings.environment.iter().cloned())
            .current_dir(&job.work_dir)
            .env("PWD", &job.work_dir)
            .env("TMPDIR", temporary)
            .env(JOB_VARIABLE, &job.dir)
            // This path holds on a node too, and after the installed file has been replaced.
            .env(crate::base::PROGRAM_VARIABLE, format!("/proc/{}/exe", std::process::id()))
            .stdin(Stdio::null())
            .stdout(log.try_clone().or_site("write", &job.log)?)
            .stderr(log)
            .spawn()
            .or_site(&format!("run `{program}` in"), &job.work_dir)?;
        Ok(Self { tool: Pid::from_child(&tool), status: None })
    }

    /// Collects the processes that have ended, and says whether any is left.
    fn reap(&mut self) -> bool {
        loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some((id, status))) if id == self.tool => self.status = Some(status),
                Ok(Some(_)) | Err(rustix::io::Errno::INTR) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }

    fn wait(&mut self, signals: &Signals, longest: Duration) {
        let deadline = Instant::now() + longest;
        while self.reap() && Instant::now() < deadline && signals.stop() != Some(HURRY.as_raw()) {
            signals.wait_until(deadline);
        }
    }

    fn end(&mut self, signals: &Signals) {
        if !self.reap() {
            return;
        }
        for process in processes::descendants() {
            process.signal(Signal::TERM);
            process.signal(Signal::CONT);
        }
        self.wait(signals, GRACE);
        let deadline = Instant::now() + LONGEST_KILL;
        while self.reap() && Instant::now() < deadline {
            // The group's number is ours only until its leader is reaped.
            if self.status.is_none() {
                let _ = rustix::process::kill_process_group(self.tool, Signal::KILL);
            }
            processes::descendants().iter().for_each(|process| process.signal(Signal::KILL));
            signals.wait_until(Instant::now() + SHORTEST_PAUSE);
        }
    }
}

pub(super) struct Signals {
    /// Set in the handler itself, so that it is never behind the news of the tool's exit.
    stop: Arc<AtomicUsize>,
    arrivals: Receiver<()>,
}

impl Signals {
    pub fn catch() -> Result<Self> {
        let failed = |cause| Error::site(format!("cannot catch signals: {cause}"));
        let stopping = [SIGTERM, SIGINT, SIGQUIT];
        let harmless = [SIGCHLD, SIGHUP];
        let stop = Arc::new(AtomicUsize::new(0));
        for signal in stopping {
            signal_hook::flag::register_usize(signal, stop.clone(), signal as usize).map_err(failed)?;
        }
        let mut caught =
            signal_hook::iterator::Signals::new(stopping.iter().chain(&harmless)).map_err(failed)?;
        let (sender, arrivals) = mpsc::channel();
        let forward = move || caught.forever().try_for_each(|_| sender.send(()));
        std::thread::Builder::new().spawn(forward).map_err(failed)?;
        Ok(Self { stop, arrivals })
    }

    /// The last signal that asked us to stop.
    pub fn stop(&self) -> Option<i32> {
        Some(self.stop.load(Ordering::SeqCst) as i32).filter(|&signal| signal != 0)
    }

    /// Returns early on any signal, a child's end included.
    pub fn wait_until(&self, deadline: Instant) {
        let _ = self.arrivals.recv_timeout(deadline.saturating_duration_since(Instant::now()));
    }
}
