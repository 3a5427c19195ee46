//! Explains each build that has missed timing, while its trials' files are still at hand.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use super::build::Build;
use super::finished_step::FinishedStep;
use super::interrupts::Interrupts;
use super::ranking::Judged;
use super::trials::TrialId;
use crate::base::paths;
use crate::cache::Cache;
use crate::explain::{self, Compile, SourceFiles, Subject, Synthesis};
use crate::journal::{Event, Journal};
use crate::plan::Design;
use crate::timing::{Merit, Prefer, Verdict};
use crate::workspace::Workspace;

/// What explaining may take, however little is left of the budget.
const LIMIT_PAST_BUDGET: Duration = Duration::from_secs(10);
/// A design with a step as slow as this is large, and the wait for its explanation needs a word.
const SLOW_STEP_SECONDS: f64 = 60.0;

/// The trials that came nearest to meeting timing, the nearest first.
#[derive(Default)]
pub struct Misses(IndexMap<TrialId, Judged>);

impl Misses {
    pub fn add(&mut self, judged: &Judged) {
        if judged.reports.timing.verdict == Verdict::Failed {
            self.0.insert(judged.id, judged.clone());
            self.0.sort_by_cached_key(|_, judged| {
                Reverse(Merit::of_trial(&judged.reports.timing, Prefer::Slack))
            });
            self.0.truncate(explain::MOST_TRIALS);
        }
    }
}

pub fn explain_build(
    workspace: &Workspace,
    build: &Build,
    cache: &Cache,
    journal: &mut Journal,
    interrupts: &Interrupts,
) {
    let outcome = journal.state.builds.get(build.id.0).and_then(|state| state.outcome.as_ref());
    if outcome.is_none_or(|outcome| outcome.verdict != Verdict::Failed) || interrupts.count() > 0 {
        return;
    }
    let Some(best) = build.ranking.best.as_ref() else { return };
    let design = &build.plan.design;
    let started = Instant::now();
    let budget = build.deadline.map(|deadline| deadline.saturating_duration_since(started));
    let limit = budget.unwrap_or(Duration::MAX).clamp(LIMIT_PAST_BUDGET, explain::USUAL_LIMIT);
    if best.progress.done.iter().any(|done| done.entry.facts.seconds > SLOW_STEP_SECONDS) {
        journal.note(build.id.0, "finding the lines of source that the failing paths pass through");
    }
    let others = build.misses.0.values().filter(|judged| judged.id != best.id);
    let synthesis = Synthesis {
        plan: &build.plan,
        steps: best.progress.done.iter().map(|done| (done.step.clone(), done.entry.clone())).collect(),
        cache,
        folder: journal.folder.dir.clone(),
        limit,
    };
    let subject = Subject {
        compiles: [best].into_iter().chain(others).map(|judged| compile(judged, design)).collect(),
        files: SourceFiles::of_design(design, &workspace.root),
        top: design.target.action.top.as_ref().map(ToString::to_string),
        synthesis: Some(synthesis),
        built: design
            .inputs
            .staged()
            .iter()
            .filter(|input| is_json(&input.path))
            .find_map(|input| input.path.metadata().ok()?.modified().ok()),
    };
    let may_go_on = || interrupts.count() == 0 && started.elapsed() < limit;
    let explained = interrupts.ending_children(None, "", |_| Ok(explain::explain(subject, &may_go_on)));
    if let Ok((explanation, paths)) = explained
        && !explanation.paths.is_empty()
        && interrupts.count() == 0
    {
        journal.emit(Event::Explained { build: build.id.0, explanation: Box::new(explanation), paths });
    }
}

fn is_json(path: &Path) -> bool {
    paths::extension(path) == "json"
}

fn compile(Judged { progress, reports, .. }: &Judged, design: &Design) -> Compile {
    let files =
        |done: &FinishedStep| Vec::from_iter(done.outputs.keys().map(|name| done.entry.dir.join(name)));
    let signed_off =
        progress.done.iter().rfind(|done| done.step.rules.signoff).map(files).unwrap_or_default();
    let counts = |path: &PathBuf| {
        path.ends_with(crate::reports::SLOW_PATHS)
            || reports
                .decided_by
                .iter()
                .filter_map(|report| report.file_name())
                .any(|name| path.ends_with(name))
    };
    let inputs = design.inputs.staged().iter().filter(|input| is_json(&input.path));
    let given = inputs.map(|input| {
        (design.inputs.store.path(&input.digest), input.path.parent().unwrap_or(&input.path).to_owned())
    });
    let mut netlists: Vec<_> = given.filter(|(path, _)| explain::is_netlist_file(path)).collect();
    let made = progress.done.iter().filter(|done| !done.step.rules.signoff).flat_map(files);
    if let Some(made) = made.rev().find(|path| is_json(path) && explain::is_netlist_file(path)) {
        netlists = vec![(made, netlists.pop().map(|(_, folder)| folder).unwrap_or_default())];
    }
    Compile {
        timing: reports.timing.clone(),
        folders: progress.done.iter().map(|done| done.entry.dir.clone()).collect(),
        reports: signed_off.into_iter().filter(counts).collect(),
        netlists,
    }
}
