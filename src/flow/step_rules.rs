//! Decides which files of a step's working folder are its results.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::base::{Error, Result, paths};
use crate::reports::CONSOLE_LOG;

/// What a step must leave, and what each of its files is for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StepRules {
    pub signoff: bool,
    pub winner_only: bool,
    pub exit_on_miss: bool,
    pub collect: Collect,
    /// Globs of logs besides the console's.
    pub logs: Vec<String>,
}

/// Globs, relative to the working folder.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Collect {
    pub outputs: Vec<String>,
    pub optional: Vec<String>,
    pub reports: Vec<String>,
    pub optional_reports: Vec<String>,
    pub checks: Vec<String>,
    /// Files for `explain`, which are never judged.
    pub clues: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileUse {
    /// An image or a file for later steps, which is not evidence.
    Output,
    /// A report of a step that signs off.
    Signoff,
    /// A report of rule checks, which can fail a trial but not pass it.
    Check,
    /// A check in a winner's step, which repeats the sign-off.
    SecondSignoff,
    /// A log, or a report of a step that does not sign off.
    Messages,
}

pub struct Gathered {
    /// Everything to keep: outputs, reports and logs.
    pub files: Vec<String>,
    /// Required outputs that are absent or empty. A missing report is for the verdict to judge.
    pub missing: Vec<String>,
}

#[derive(Default)]
pub struct AbsentReports {
    pub required: Vec<String>,
    /// Patterns that match nothing. A tool's releases name their reports differently, so these may be harmless.
    pub patterns: Vec<String>,
}

impl StepRules {
    pub fn gather(&self, work_dir: &Path) -> Gathered {
        let mut finder = Finder { dir: work_dir, listing: None };
        let files: BTreeSet<String> = self.globs().flat_map(|glob| finder.find(glob)).collect();
        let is_missing = |glob: &&String| {
            !self.declares_report(glob) && !finder.find(glob).iter().any(|path| has_content(work_dir, path))
        };
        let missing = self.collect.outputs.iter().filter(is_missing).cloned().collect();
        Gathered { files: Vec::from_iter(files), missing }
    }

    /// `files` are those that the step left in `dir`.
    pub fn absent_reports(&self, dir: &Path, files: &[String]) -> AbsentReports {
        let mut absent = AbsentReports::default();
        let Collect { outputs, optional, reports, checks, .. } = &self.collect;
        for glob in
            reports.iter().chain(checks).filter(|glob| *glob != CONSOLE_LOG && !optional.contains(glob))
        {
            let mut found = files.iter().filter(|path| is_match(glob, path));
            // The reader of a sign-off report knows which kinds may be empty.
            if found.any(|path| self.use_of(path) == FileUse::Signoff || has_content(dir, path)) {
                continue;
            }
            let is_required = is_literal(glob) || outputs.contains(glob) || checks.contains(glob);
            if is_required { &mut absent.required } else { &mut absent.patterns }.push(glob.clone());
        }
        if !files.iter().any(|path| path == CONSOLE_LOG) {
            absent.required.push(CONSOLE_LOG.to_owned());
        }
        absent
    }

    pub fn use_of(&self, path: &str) -> FileUse {
        let is_check = any_match(&self.collect.checks, path);
        match self.is_report(path) {
            true if self.signoff => FileUse::Signoff,
            _ if is_check && self.winner_only => FileUse::SecondSignoff,
            _ if is_check => FileUse::Check,
            true => FileUse::Messages,
            false if self.is_log(path) => FileUse::Messages,
            false => FileUse::Output,
        }
    }

    pub fn is_evidence(&self, path: &str) -> bool {
        self.use_of(path) != FileUse::Output
    }

    /// Whether the file is still wanted once its trial has lost.
    pub fn outlasts_a_loss(&self, path: &str) -> bool {
        self.is_evidence(path) || any_match(&self.collect.clues, path)
    }

    /// Whether a later step's key leaves the file out. A log holds times, and no step reads one.
    pub fn is_only_a_log(&self, path: &str) -> bool {
        let Collect { outputs, optional, .. } = &self.collect;
        self.is_log(path) && !any_match(outputs, path) && !any_match(optional, path) && !self.is_report(path)
    }

    /// The console, then the further logs that the flow names.
    pub fn logs_in(&self, dir: &Path) -> Vec<PathBuf> {
        let further = matching(dir, &self.logs).into_iter().filter(|path| path != CONSOLE_LOG);
        [CONSOLE_LOG.to_owned()].into_iter().chain(further).map(|path| dir.join(path)).collect()
    }

    /// The results that a step must write anew. An optional output's glob may also match an input.
    pub fn results_in(&self, dir: &Path) -> Vec<String> {
        let Collect { outputs, reports, optional_reports, checks, .. } = &self.collect;
        matching(dir, &[&outputs[..], reports, optional_reports, checks, &self.logs].concat())
    }

    pub fn check(&self) -> Result<()> {
        match self.globs().find(|glob| !paths::stays_inside(glob)) {
            Some(glob) => {
                Err(Error::bad_input(format!("the output `{glob}` is not inside the step's folder")))
            }
            None => glob_set(self.globs().filter(|glob| !is_literal(glob))).map(drop),
        }
    }

    fn globs(&self) -> impl Iterator<Item = &str> {
        let Collect { outputs, optional, reports, optional_reports, checks, clues } = &self.collect;
        let lists = [outputs, optional, reports, optional_reports, checks, clues, &self.logs];
        lists.into_iter().flatten().map(String::as_str).chain([CONSOLE_LOG])
    }

    fn is_report(&self, path: &str) -> bool {
        any_match(&self.collect.reports, path) || any_match(&self.collect.optional_reports, path)
    }

    fn declares_report(&self, glob: &String) -> bool {
        self.collect.reports.contains(glob) || self.collect.checks.contains(glob)
    }

    fn is_log(&self, path: &str) -> bool {
        path == CONSOLE_LOG || any_match(&self.logs, path)
    }
}

/// Finds the files of a folder that match a glob. The folder is listed at most once, and not for a literal.
struct Finder<'a> {
    dir: &'a Path,
    listing: Option<Vec<String>>,
}

impl Finder<'_> {
    fn find(&mut self, glob: &str) -> Vec<String> {
        if is_literal(glob) {
            return Vec::from_iter(self.dir.join(glob).is_file().then(|| glob.to_owned()));
        }
        let all = self.listing.get_or_insert_with(|| list(self.dir));
        all.iter().filter(|path| is_match(glob, path)).cloned().collect()
    }
}

fn has_content(dir: &Path, path: &str) -> bool {
    dir.join(path).metadata().is_ok_and(|file| file.len() > 0)
}

fn any_match(globs: &[String], path: &str) -> bool {
    globs.iter().any(|glob| is_match(glob, path))
}

/// The files of a folder that match any of some globs.
pub fn matching(dir: &Path, globs: &[String]) -> Vec<String> {
    let mut finder = Finder { dir, listing: None };
    Vec::from_iter(globs.iter().flat_map(|glob| finder.find(glob)).collect::<BTreeSet<_>>())
}

fn list(dir: &Path) -> Vec<String> {
    let entries = WalkDir::new(dir).into_iter().flatten();
    let files = entries
        .filter(|entry| entry.file_type().is_file() || entry.path_is_symlink() && entry.path().is_file());
    files.filter_map(|entry| Some(entry.path().strip_prefix(dir).ok()?.to_str()?.to_owned())).collect()
}

pub fn is_literal(glob: &str) -> bool {
    !glob.contains(['*', '?', '[', '{'])
}

pub fn is_match(glob: &str, path: &str) -> bool {
    thread_local! {
        /// A step's few globs are tried on each of its files, which may be thousands.
        static COMPILED: RefCell<HashMap<String, GlobSet>> = RefCell::default();
    }
    let matches = |compiled: &mut HashMap<String, GlobSet>| {
        compiled.entry(glob.to_owned()).or_insert_with(|| glob_set([glob]).unwrap_or_default()).is_match(path)
    };
    glob == path || !is_literal(glob) && COMPILED.with_borrow_mut(matches)
}

pub fn glob_set(globs: impl IntoIterator<Item: AsRef<str>>) -> Result<GlobSet> {
    let build = || {
        let mut set = GlobSet::builder();
        for glob in globs {
            set.add(GlobBuilder::new(glob.as_ref()).literal_separator(true).build()?);
        }
        set.build()
    };
    build().map_err(|cause| Error::bad_input(cause.to_string()))
}
