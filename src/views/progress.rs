//! A run as it happens, on standard error: plain lines, and on a terminal a live line for each trial.

use std::io::Write;

use console::{Term, style};

use super::{screen, summary, trials};
use crate::base::text::{printable, printable_lines};
use crate::base::units;
use crate::journal::{BuildState, Event, Observer, RunState, Stamped, TrialState};

const REDRAW_SECONDS: f64 = 0.2;
/// Beyond these, results from the cache are only counted.
const MOST_CACHED_LINES: usize = 20;

pub struct Progress {
    terminal: Option<Term>,
    live_lines: usize,
    drawn_at: f64,
    cached_lines: usize,
}

impl Progress {
    pub fn new() -> Self {
        let is_capable = std::env::var("TERM").is_ok_and(|name| name != "dumb");
        let terminal = Some(Term::buffered_stderr()).filter(|terminal| terminal.is_term() && is_capable);
        Self { terminal, live_lines: 0, drawn_at: 0.0, cached_lines: 0 }
    }

    /// With no live lines, whose redrawing would wipe out what other programs print.
    pub fn plain() -> Self {
        Self { terminal: None, ..Self::new() }
    }

    fn line(&mut self, event: &Event, run: &RunState) -> Option<String> {
        let is_plain = self.terminal.is_none();
        let trial_of = |build: &usize, trial: &usize| run.builds.get(*build)?.trials.get(*trial);
        let (build, text) = match event {
            Event::BuildStarted { action, board, .. } => {
                return Some(format!("building {action} for {board}"));
            }
            Event::StepStarted { build, trial, step, adopted, .. } if is_plain || *adopted => {
                let verb = if *adopted { "adopted from an earlier run" } else { "started" };
                (build, trials::doing(&trial_of(build, trial)?.trial, &format!("{step} {verb}")))
            }
            Event::Progress { build, trial, .. } if is_plain => {
                let trial = trial_of(build, trial)?;
                // Short trials would fill a log with stages.
                (run.seconds - trial.started_at >= 60.0).then_some(())?;
                (build, trials::running(trial, run.seconds))
            }
            Event::Retrying { build, trial, step, reason, wait_seconds } => {
                let when = if *wait_seconds > 0.0 {
                    format!(" in {}", units::show_seconds(*wait_seconds))
                } else {
                    String::new()
                };
                let line = trials::doing(&trial_of(build, trial)?.trial, &format!("{step} failed"));
                (build, format!("{line}: {reason}; trying again{when}"))
            }
            Event::TrialEnded { build, trial, result } => {
                self.cached_lines += usize::from(result.cached);
                let is_routine = result.cached && result.verdict != Some(crate::timing::Verdict::Met);
                (!is_routine || self.cached_lines <= MOST_CACHED_LINES).then_some(())?;
                let text = printable(&trials::ended(trial_of(build, trial)?));
                let text = match (result.verdict, result.state) {
                    (Some(crate::timing::Verdict::Met), _) => style(text).green(),
                    (_, TrialState::Error) => style(text).red(),
                    (_, TrialState::Cancelled | TrialState::Dropped) => style(text).dim(),
                    _ => style(text),
                };
                return Some(format!("{}{}", prefix(run, &run.builds[*build]), text.for_stderr()));
            }
            Event::Advice { build, .. } => (build, summary::outlook(run.builds.get(*build)?)?),
            Event::Note { build: Some(build), text } => (build, text.clone()),
            Event::Note { build: None, text } => return Some(printable_lines(text)),
            _ => return None,
        };
        let prefix = prefix(run, run.builds.get(*build)?);
        let lines = text.lines().map(|line| format!("{prefix}{}", printable(line)));
        Some(lines.collect::<Vec<_>>().join("\n"))
    }

    fn draw(&mut self, above: Option<&str>, at: f64, run: &RunState) -> std::io::Result<()> {
        let Some(terminal) = &self.terminal else {
            return above.map_or(Ok(()), |line| std::io::stderr().write_all(format!("{line}\n").as_bytes()));
        };
        terminal.clear_last_lines(self.live_lines)?;
        above.map_or(Ok(()), |line| terminal.write_line(line))?;
        let (rows, columns) = terminal.size();
        let builds = run.builds.iter().filter(|build| build.outcome.is_none());
        let mut lines: Vec<String> = builds
            .flat_map(|build| {
                trials::at_work(build)
                    .map(move |trial| format!("{}{}", prefix(run, build), trials::running(trial, at)))
            })
            .collect();
        let most_lines = usize::from(rows).saturating_sub(2).max(1);
        if lines.len() > most_lines {
            let hidden = lines.split_off(most_lines - 1).len();
            lines.push(format!("and {hidden} more"));
        }
        for line in &lines {
            let line = printable(line);
            let fitted = console::truncate_str(&line, usize::from(columns).saturating_sub(1), "...");
            terminal.write_line(&style(fitted).cyan().for_stderr().to_string())?;
        }
        (self.live_lines, self.drawn_at) = (lines.len(), at);
        terminal.flush()
    }
}

impl Observer for Progress {
    fn event(&mut self, Stamped { at, event }: &Stamped, run: &RunState) {
        let line = self.line(event, run);
        if line.is_some() || matches!(event, Event::BuildEnded { .. }) {
            let line = line.map(|line| screen::fitted(&line, &Term::stderr()));
            let _ = self.draw(line.as_deref(), *at, run);
        }
    }

    fn tick(&mut self, at: f64, run: &RunState) {
        if at - self.drawn_at >= REDRAW_SECONDS {
            let _ = self.draw(None, at, run);
        }
    }
}

fn prefix(run: &RunState, build: &BuildState) -> String {
    if run.builds.len() > 1 { format!("[{}/{}] ", build.action, build.board) } else { "  ".to_owned() }
}
