//! What `explain` is asked about: the builds of a run, or reports that someone else's build has left.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Serialize;
use walkdir::WalkDir;

use super::report_sets;
use crate::base::{Error, IoContext, Result, paths};
use crate::explain::{self, Compile, Explanation, SourceFiles, Subject};
use crate::journal::{BuildState, RunFolder};
use crate::reports::ReportSet;
use crate::timing::{Judgement, Merit, Prefer, Slack, Verdict};
use crate::workspace::Workspace;

/// How far below a build's folder its netlist is looked for.
const NETLIST_DEPTH: usize = 3;

#[derive(Serialize)]
pub struct Explained {
    pub name: String,
    pub verdict: Verdict,
    /// Of the best trial, as the reasons are.
    pub worst_slack_ns: Option<Slack>,
    pub reasons: Vec<String>,
    #[serde(flatten)]
    pub explanation: Explanation,
}

impl Explained {
    fn new(name: String, timing: &Judgement, mut explanation: Explanation) -> Self {
        if explanation.paths.is_empty() {
            explanation.notes.extend(why_no_paths(timing).map(str::to_owned));
        }
        Self {
            name,
            verdict: timing.verdict,
            worst_slack_ns: timing.worst_slack(),
            reasons: timing.reasons.clone(),
            explanation,
        }
    }
}

fn why_no_paths(timing: &Judgement) -> Option<&'static str> {
    let lacks_paths = [timing.wns, timing.whs].into_iter().flatten().any(Slack::is_negative);
    match timing.verdict {
        Verdict::Met => None,
        Verdict::Unconstrained => Some(
            "no path is explained, since a path can fail only against a constraint; add or correct that, and build again",
        ),
        Verdict::Failed if lacks_paths => Some(
            "the reports give a slack but list no path; in Quartus, write the paths with `report_timing -setup -npaths 100 \
             -detail path_only -file paths.rpt`, or in Vivado with `report_timing -max_paths 100 -file paths.rpt`, and \
             explain that file",
        ),
        _ => Some("there is no failing path to follow"),
    }
}

fn source_files(named: &[PathBuf]) -> Result<SourceFiles> {
    let mut files = SourceFiles::default();
    named.iter().try_for_each(|path| files.add(path))?;
    Ok(files)
}

fn explain_compiles(compiles: Vec<Compile>, files: SourceFiles) -> Explanation {
    let written = compiles
        .iter()
        .flat_map(|compile| &compile.reports)
        .filter_map(|path| path.metadata().ok()?.modified().ok());
    let built = written.max();
    explain::explain(Subject { compiles, files, top: None, synthesis: None, built }, &|| true).0
}

/// `name` is a run's id, or an action whose newest run is meant. `sources` serve a run that has stored no explanation.
pub fn explain_run(workspace: &Workspace, name: Option<&str>, sources: &[PathBuf]) -> Result<Vec<Explained>> {
    let run = RunFolder::find(workspace, name)?.read()?;
    let actions =
        name.filter(|name| *name != run.id).and_then(|name| workspace.action_names(&[name.to_owned()]).ok());
    let asked = run
        .builds
        .iter()
        .filter(|build| actions.as_ref().is_none_or(|actions| actions.contains(&build.action)));
    let explained: Vec<Explained> =
        asked.filter_map(|build| of_build(workspace, build, sources).transpose()).collect::<Result<_>>()?;
    match (explained.is_empty(), run.ended) {
        (false, _) => Ok(explained),
        (true, true) => {
            Err(Error::bad_input(format!("run {} timed no trial, so it has no path to explain", run.id))
                .help(format!("`bitsweep status {}` says how it ended", run.id)))
        }
        (true, false) => Err(Error::bad_input(format!("run {} has not ended", run.id))
            .help("wait for it; or if it was killed, build again, which keeps the finished trials")),
    }
}

fn of_build(workspace: &Workspace, build: &BuildState, sources: &[PathBuf]) -> Result<Option<Explained>> {
    let Some(timing) = build.outcome.as_ref().and_then(|outcome| outcome.timing.as_ref()) else {
        return Ok(None);
    };
    let explanation = match build.explanation.clone() {
        Some(mut stored) => {
            stored.note_edits(&workspace.root);
            stored
        }
        None if timing.verdict != Verdict::Failed => Explanation::default(),
        None => {
            let log =
                build.best().and_then(|best| best.result.log.as_ref()).map(|log| workspace.root.join(log));
            let mut files = source_files(sources)?;
            files.add_below(&workspace.root);
            let compile =
                Compile { timing: timing.clone(), reports: Vec::from_iter(log), ..Compile::default() };
            let mut explanation = explain_compiles(vec![compile], files);
            let note = "this run has stored no explanation, so this one is of its best trial alone; build again for a fuller one";
            explanation.notes = Vec::from_iter((!explanation.paths.is_empty()).then(|| note.to_owned()));
            explanation
        }
    };
    Ok(Some(Explained::new(build.name(), timing, explanation)))
}

/// Compiles by one tool for one part are taken for trials of one design.
pub fn explain_reports(path: &Path, sources: &[PathBuf]) -> Result<Vec<Explained>> {
    sources.iter().try_for_each(|source| source.metadata().reading(source).map(drop))?;
    let mut sets = report_sets(&[path.to_owned()], &|_| {})?;
    sets.sort_by_key(|set| {
        std::cmp::Reverse((
            set.timing.verdict == Verdict::Failed,
            Merit::of_trial(&set.timing, Prefer::Slack),
        ))
    });
    let mut designs: IndexMap<_, Vec<&ReportSet>> = IndexMap::new();
    sets.iter().for_each(|set| designs.entry((set.tool, &set.part)).or_default().push(set));
    let is_one = designs.len() == 1;
    let explained = |mut sets: Vec<&ReportSet>| {
        let first = sets[0];
        let name = if is_one { path } else { &first.path }.display().to_string();
        if first.timing.verdict != Verdict::Failed {
            return Ok(Explained::new(name, &first.timing, Explanation::default()));
        }
        sets.retain(|set| matches!(set.timing.verdict, Verdict::Failed | Verdict::Met));
        let mut files = source_files(sources)?;
        let compiles: Vec<_> = sets.iter().map(|set| compile(set, path)).collect();
        match first.tool {
            _ if !sources.is_empty() => {}
            Some("nextpnr") => files.add(folder_of(path))?,
            _ => {
                let near = explain::sources_near(&compiles[0].folders[0], folder_of(path));
                near.iter().try_for_each(|path| files.add(path))?
            }
        }
        Ok(Explained::new(name, &first.timing, explain_compiles(compiles, files)))
    };
    designs.into_values().map(explained).collect()
}

fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
    if path.is_dir() { path } else { parent.unwrap_or(Path::new(".")) }
}

/// `asked` is the path that the user gave.
fn compile(set: &ReportSet, asked: &Path) -> Compile {
    let folder = folder_of(&set.path);
    let mut reports: Vec<PathBuf> = set
        .decided_by
        .iter()
        .map(|path| if path.exists() { path.clone() } else { folder.join(path) })
        .collect();
    let mut folders: Vec<PathBuf> =
        reports.iter().map(|path| folder_of(path).to_owned()).chain([folder.to_owned()]).collect();
    folders.dedup();
    let mut netlists = Vec::new();
    if set.tool == Some("nextpnr") {
        let is_beside = |path: &PathBuf| {
            (path.ends_with(crate::reports::SLOW_PATHS) || paths::extension(path) == "sdf") && path.is_file()
        };
        reports.extend(crate::base::files::entries(&folders[0]).into_iter().filter(is_beside));
        let below =
            WalkDir::new(folder_of(asked)).max_depth(NETLIST_DEPTH).sort_by_file_name().into_iter().flatten();
        let files = below.map(walkdir::DirEntry::into_path).filter(|path| paths::extension(path) == "json");
        let files = files.filter(|path| explain::is_netlist_file(path));
        netlists.extend(files.map(|path| (path.clone(), folder_of(&path).to_owned())));
    }
    Compile { timing: set.timing.clone(), folders, reports, netlists }
}
