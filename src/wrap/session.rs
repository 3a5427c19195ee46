//! One sweep of a command: starts it, feeds its calls to the loop, answers them, and deposits what it made.

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use tempfile::NamedTempFile;

use super::arrivals::{self, Arrival, Message, arrive};
use super::call::{self, Answer, Call};
use super::command::{self, RunningCommand};
use super::planner::{self, Planner};
use super::race::Reading;
use super::shims::{self, Shims};
use super::sources::Sources;
use super::wish::{Form, Wish};
use super::won::{Won, recipient};
use super::{images, seeded, sharing};
use crate::base::{Error, Exit, IoContext, Result, shell};
use crate::flow::quote::sh;
use crate::journal::{BuildState, Event, Journal, Outcome, TrialState};
use crate::plan::Plan;
use crate::reports::CONSOLE_LOG;
use crate::sweep::{FedBuild, Feed, News, Request};
use crate::workspace::{Action, Workspace};

/// A build of the run, in the run's order.
struct Racer {
    name: String,
    caller: Option<UnixStream>,
    is_answered: bool,
    won: Arc<Mutex<Option<Won>>>,
    _environment: Option<NamedTempFile>,
}

pub struct Session {
    planner: Arc<Planner>,
    folder: PathBuf,
    keeps_off_stdout: bool,
    started: SystemTime,
    sources: Sources,
    messages: (Sender<Message>, Receiver<Message>),
    /// Absent for a command that runs whole.
    command: Option<(RunningCommand, Shims)>,
    calls_being_read: usize,
    racers: Vec<Racer>,
    /// Why the first call that may have routed a design was not timed.
    untimed_call: Option<String>,
    is_interrupted: bool,
}

impl Session {
    /// `action` holds the flags' sweep settings and policy. With `keeps_off_stdout`, the command's standard
    /// output goes to standard error.
    pub fn new(
        workspace: &Workspace,
        wish: Wish,
        action: Action,
        request: &Request,
        keeps_off_stdout: bool,
    ) -> Result<Self> {
        wish.check()?;
        let folder = std::env::current_dir().reading(Path::new("the current folder"))?;
        folder.to_str().ok_or_else(|| planner::not_text(folder.as_os_str()))?;
        let named = wish.board.as_deref().map(|name| workspace.board(name)).transpose()?;
        let board =
            named.or_else(|| wish.part.as_deref().map(|part| planner::board_of_part(workspace, part)));
        Ok(Self {
            planner: Arc::new(Planner {
                workspace: workspace.clone(),
                wish,
                action,
                board,
                more: request.more,
            }),
            folder,
            keeps_off_stdout,
            started: SystemTime::now(),
            sources: Sources::default(),
            messages: mpsc::channel(),
            command: None,
            calls_being_read: 0,
            racers: Vec::new(),
            untimed_call: None,
            is_interrupted: false,
        })
    }

    /// Whether other programs may write to the terminal while trials run.
    pub fn shares_the_terminal(&self) -> bool {
        self.planner.wish.form() == Form::Caller
    }

    /// For `--dry-run`. `None` where only running the command could tell.
    pub fn plan_without_running(&self) -> Result<Option<Plan>> {
        let (planner, wish) = (&self.planner, &self.planner.wish);
        let words: Vec<OsString> = wish.command.iter().map(OsString::from).collect();
        let race = match wish.form() {
            Form::Seeded => seeded::race(&wish.command, &self.folder)?,
            Form::Call => match planner.read(&Call::here(&words, std::env::vars_os().collect())?)? {
                Reading::Race(race) => *race,
                _ => return Ok(None),
            },
            Form::Caller => return Ok(None),
        };
        let name = planner.name(&race.name, &mut HashSet::new());
        Ok(Some(planner.plan(&race, &name, planner.board(Some(&race)), None)?.plan))
    }

    fn start_command(&mut self, wake: Sender<()>) -> Result<()> {
        let wish = &self.planner.wish;
        let shims = Shims::install()?;
        let words = match wish.form() {
            Form::Call => [shims.hand_over(), wish.command.clone()].concat(),
            _ => wish.command.clone(),
        };
        // A tool's `setup` may yet bring a program that is called by its bare name.
        let may_be_set_up = wish.form() == Form::Call
            && !wish.command[0].contains('/')
            && !self.planner.workspace.settings.tools.is_empty();
        if !may_be_set_up && !shims::is_found(&wish.command[0]) {
            return Err(command::not_found(&wish.command[0]));
        }
        arrivals::listen(&shims, self.planner.clone(), self.messages.0.clone(), wake)?;
        self.command = Some((RunningCommand::start(&words, &shims, self.keeps_off_stdout)?, shims));
        Ok(())
    }

    fn admit(&mut self, Arrival { name, board, planned, caller }: Arrival) -> FedBuild {
        let won = Arc::default();
        let (mut environment, mut notes) = (None, Vec::new());
        let plan = planned.map(|(race, planned)| {
            environment = planned.environment;
            let why = race.places.unknown_inputs.as_ref().filter(|_| caller.is_some());
            notes.extend(why.map(|why| format!("this call is not cached, since {why}")));
            // An edit during the sweep must stay newer than what a command made from the folder as it was.
            let date = caller.is_none().then_some(self.started);
            (
                planned.plan,
                race.own_seed,
                recipient(race, date, Arc::clone(&won), self.planner.workspace.clone()),
            )
        });
        self.racers.push(Racer {
            name: name.clone(),
            caller,
            is_answered: false,
            won,
            _environment: environment,
        });
        FedBuild { action: name, board, notes, plan }
    }

    /// Lets each call whose build has ended return.
    fn answer(&mut self, journal: &mut Journal) {
        for (index, racer) in self.racers.iter_mut().enumerate().filter(|(_, racer)| !racer.is_answered) {
            let build = &journal.state.builds[index];
            let Some(outcome) = &build.outcome else { continue };
            racer.is_answered = true;
            let won = racer.won.lock().unwrap_or_else(PoisonError::into_inner);
            let of_winner = won.as_ref().map(|won| won.winner.steps[0].1.dir.join(CONSOLE_LOG));
            let log =
                of_winner.or_else(|| Some(self.planner.workspace.root.join(log_of_failure(build, outcome)?)));
            let mut notes = won.as_ref().map(Won::warnings).unwrap_or_default();
            match racer.caller.take() {
                Some(caller) => {
                    _ = call::send(
                        &caller,
                        &Answer::Raced { code: outcome.exit.code(), log: log.map(Into::into) },
                    )
                }
                None if outcome.exit != Exit::Done => {
                    let said = log
                        .and_then(|log| std::fs::read(log).ok())
                        .map(|text| shell::tail(&String::from_utf8_lossy(&text)));
                    notes.extend(
                        said.filter(|said| !said.is_empty())
                            .map(|said| format!("the command ended with:{said}")),
                    );
                }
                None => {}
            }
            notes.into_iter().for_each(|note| journal.note(index, note));
        }
    }

    /// The seeds of a command that runs whole share all files outside its folder.
    fn check_sharing(&self, journal: &mut Journal) -> Result<()> {
        let won = self.racers[0].won.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(won) = won.as_ref().filter(|_| journal.state.builds[0].trials.len() > 1) else {
            return Ok(());
        };
        let warning = sharing::check(won, self.started, !self.planner.wish.images.is_empty())?;
        warning.into_iter().for_each(|warning| journal.note(0, warning));
        Ok(())
    }

    fn deposit(&mut self, journal: &mut Journal) -> Result<()> {
        let Planner { workspace, wish, .. } = &*self.planner;
        let take = |racer: &Racer| racer.won.lock().unwrap_or_else(PoisonError::into_inner).take();
        let all: Vec<Won> = self.racers.iter().filter_map(take).collect();
        let warn = |warning| journal.note(None, format!("warning: {warning}"));
        let assigned = images::assign(workspace, wish, &self.folder, &Vec::from_iter(&all), warn)?;
        let is_delivered = |path: &Path| all.iter().any(|won| won.delivery.files.contains_key(path));
        self.sources.drop_products(|path| wish.form() == Form::Caller || is_delivered(path));
        let is_only_one = assigned.iter().filter(|images| !images.is_empty()).count() == 1;
        for (build, (won, images)) in
            all.into_iter().zip(assigned).enumerate().filter(|(_, (_, images))| !images.is_empty())
        {
            let name = wish.name.as_ref().filter(|_| is_only_one).unwrap_or(&self.racers[build].name);
            let (deposited, not_checked) = images::deposit(workspace, won, name, &images, &self.sources)?;
            deposited.notes.into_iter().for_each(|note| journal.note(build, note));
            journal.emit(Event::Deposited {
                build,
                images: deposited.images,
                manifest: deposited.manifest,
                not_checked,
            });
        }
        Ok(())
    }
}

impl Feed for Session {
    fn start(&mut self, wake: Sender<()>) -> Result<()> {
        let planner = self.planner.clone();
        let Planner { workspace, wish, .. } = &*planner;
        if !wish.images.is_empty() {
            images::withdraw_stale(workspace, wish)?;
            self.sources = Sources::find(&self.folder, &workspace.images_dir())?;
        }
        if wish.form() != Form::Seeded {
            return self.start_command(wake);
        }
        let race = seeded::race(&wish.command, &self.folder)?;
        let arrival = arrive(&planner, Ok(race), None, &mut HashSet::new());
        let _ = self.messages.0.send(Message::Arrived(Box::new(arrival)));
        self.calls_being_read += 1;
        Ok(())
    }

    fn next(&mut self, journal: &mut Journal) -> Option<News> {
        // Before the messages are read, so that none is missed that came before the command's end.
        self.command.iter_mut().for_each(|(command, _)| command.poll());
        self.answer(journal);
        loop {
            match self.messages.1.try_recv().ok()? {
                Message::Called => self.calls_being_read += 1,
                Message::PassedThrough { untimed } => {
                    self.calls_being_read -= 1;
                    untimed.iter().for_each(|why| journal.note(None, format!("warning: {why}")));
                    self.untimed_call = self.untimed_call.take().or(untimed);
                }
                Message::Arrived(arrival) => {
                    self.calls_being_read -= 1;
                    return Some(News::Build(Box::new(self.admit(*arrival))));
                }
                Message::HungUp(name) => {
                    if let Some(build) =
                        self.racers.iter().position(|racer| racer.name == name && !racer.is_answered)
                    {
                        return Some(News::Unwanted(build));
                    }
                }
            }
        }
    }

    fn interrupt(&mut self) {
        if !std::mem::replace(&mut self.is_interrupted, true) {
            self.command.iter().for_each(|(command, _)| command.stop());
        }
    }

    fn is_open(&self) -> bool {
        let is_running = self.command.as_ref().is_some_and(|(command, _)| command.code.is_none());
        let is_owing = self.calls_being_read > 0 || self.racers.iter().any(|racer| !racer.is_answered);
        is_running || is_owing && !self.is_interrupted
    }

    fn finish(&mut self, journal: &mut Journal) -> Result<()> {
        let code = self.command.take().and_then(|(command, _)| command.code).unwrap_or(0);
        let program = sh(&self.planner.wish.command[0]);
        if self.is_interrupted {
            let has_said_so = journal.state.exit() == Exit::Interrupted;
            return if has_said_so { Ok(()) } else { Err(crate::sweep::interrupted()) };
        } else if journal.state.exit() != Exit::Done {
            // The command has failed because its call did, or has passed over that.
            return Ok(());
        } else if code != 0 {
            return Err(Error::failed(format!("{program} failed with status {code}")));
        } else if let Some(why) = &self.untimed_call {
            return Err(Error::new(Exit::TimingUnproven, format!("timing is not proven: {why}"))
                .help("run that call outside the sweep, and judge its log with `bitsweep timing`"));
        } else if self.racers.is_empty() {
            return Err(Error::new(
                Exit::TimingUnproven,
                format!("nothing was timed: {program} made no call of nextpnr or aoc that could be raced"),
            )
            .help(
                "if the build was up to date, clean it first, as `make -B` does\n\
                 a tool that is named by its full path is not seen; name it as PATH finds it\n\
                 for any other tool, put {seed} in the command",
            ));
        }
        if self.planner.wish.form() == Form::Seeded {
            self.check_sharing(journal)?;
        }
        if self.planner.wish.images.is_empty() { Ok(()) } else { self.deposit(journal) }
    }
}

/// The log of a trial that failed by itself, if that is why the build did.
fn log_of_failure<'a>(build: &'a BuildState, outcome: &Outcome) -> Option<&'a PathBuf> {
    let failed = build.trials.iter().find(|record| record.result.state == TrialState::Error);
    failed.filter(|_| matches!(outcome.exit, Exit::Failed | Exit::Site))?.result.log.as_ref()
}
