//! Leads from failing paths to the lines of source that make them slow.
//!
//! `open` finds the lines of nextpnr's paths in Yosys's netlists, and `vendor` those of Vivado's and Quartus's.
//! `ranking` groups the paths of all trials and ranks their lines, and `advice` says what to do about them.

mod advice;
mod explanation;
mod files;
mod open;
mod ranking;
mod vendor;

use std::path::PathBuf;
use std::time::SystemTime;

use crate::timing::{FailureKind, Judgement, TimedPath, Verdict};
pub use explanation::{BlamedLine, Explanation, GUESS, PathGroup};
pub use files::SourceFiles;
pub use open::{Synthesis, USUAL_LIMIT, is_netlist_file};
pub use vendor::sources_near;

/// More trials would add time, and say nothing new.
pub const MOST_TRIALS: usize = 32;
/// The logic of only so many groups of paths is followed in each trial, since each is a search through the design.
const MOST_GROUPS_OF_A_TRIAL: usize = 60;

/// What is left of one trial, or of a compile by someone else.
#[derive(Clone, Default)]
pub struct Compile {
    pub timing: Judgement,
    pub folders: Vec<PathBuf>,
    /// Those that may tell more of its paths than `timing` does.
    pub reports: Vec<PathBuf>,
    /// Each netlist of Yosys that may be the one that it placed, with the folder in which that was made.
    pub netlists: Vec<(PathBuf, PathBuf)>,
}

pub struct Subject<'a> {
    /// The best first.
    pub compiles: Vec<Compile>,
    pub files: SourceFiles,
    pub top: Option<String>,
    /// How the netlist was made, if it was made here.
    pub synthesis: Option<Synthesis<'a>>,
    /// A file with no snapshot has been edited if it is newer than this.
    pub built: Option<SystemTime>,
}

/// Also returns the paths of the best compile's judgement, with their sources.
/// Once `may_go_on` is false, trials after the first are left out.
pub fn explain(subject: Subject, may_go_on: &dyn Fn() -> bool) -> (Explanation, Vec<TimedPath>) {
    let Subject { mut compiles, mut files, top, synthesis, built } = subject;
    compiles.truncate(MOST_TRIALS);
    let mut tracer = open::Tracer::new(synthesis);
    let traced = tracer.trace_all(&compiles, &mut files, may_go_on);
    let locator = vendor::Locator::new(&files, top);
    let mut trials = Vec::new();
    for (compile, traced) in compiles.iter().zip(traced) {
        let mut paths = match traced {
            open::Traced::Paths(paths) => paths,
            open::Traced::LeftOut => continue,
            open::Traced::NoRoutes if !trials.is_empty() && !may_go_on() => continue,
            open::Traced::NoRoutes => locator.paths(compile),
        };
        for source in paths.iter_mut().flat_map(|path| &mut path.sources) {
            if let Some(file) = files.named(&source.file).or_else(|| files.find(&source.file)) {
                source.file.clone_from(&file.name);
            }
        }
        trials.push((&compile.timing, paths));
    }
    let judged = trials.first().map(|(timing, paths)| with_sources(&timing.paths, paths)).unwrap_or_default();
    let failing: Vec<_> = trials.into_iter().map(|(timing, paths)| at_fault(timing, paths)).collect();
    let mut explanation = ranking::rank(&failing, &files);
    explanation.advice =
        advice::advise(&explanation, compiles.first().map_or(&[], |best| &best.timing.clocks));
    explanation.notes = tracer.notes.into_iter().collect();
    let is_blamed = |name: &str| explanation.sources.iter().any(|blamed| blamed.source.file == name);
    let edited = files
        .iter()
        .filter(|file| is_blamed(&file.name) && built.is_some_and(|built| file.is_edited_after(built)));
    let edits =
        edited.map(|file| format!("{} is newer than the build, so its lines may have moved", file.name));
    explanation.notes.extend(edits);
    (explanation, judged)
}

/// The paths that fail, or the worst one if only a margin was missed.
fn at_fault(timing: &Judgement, mut paths: Vec<TimedPath>) -> Vec<TimedPath> {
    paths.sort_by_key(|path| path.slack);
    let lacks_margin = timing.verdict == Verdict::Failed && timing.failure_kind == Some(FailureKind::Margin);
    paths.truncate(paths.partition_point(|path| path.slack.is_negative()).max(usize::from(lacks_margin)));
    paths
}

/// The judgement's paths keep the names that the tool gave them.
fn with_sources(judged: &[TimedPath], traced: &[TimedPath]) -> Vec<TimedPath> {
    let filled = |(place, path): (usize, &TimedPath)| {
        let is_same = |other: &&TimedPath| {
            (&other.clock, &other.check, other.slack) == (&path.clock, &path.check, path.slack)
        };
        let TimedPath { sources, busy_nets, within, .. } =
            traced.get(place).filter(is_same).or_else(|| traced.iter().find(is_same)).unwrap_or(path).clone();
        TimedPath { sources, busy_nets, within, ..path.clone() }
    };
    judged.iter().enumerate().map(filled).collect()
}
