//! Which files of a step's working folder are its results.

use std::collections::BTreeSet;
use std::path::Path;

use globset::{GlobBuilder, GlobSet};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::base::{Error, Result};

/// Globs, relative to the working folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Collect {
    pub(super) outputs: Vec<String>,
    pub(super) optional: Vec<String>,
    pub(super) reports: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gathered {
    /// Everything to keep, the reports included.
    pub outputs: Vec<String>,
    pub reports: Vec<String>,
    /// Required, but absent or empty.
    pub missing: Vec<String>,
}

impl Collect {
    pub fn gather(&self, work_dir: &Path) -> Gathered {
        let mut listing = None;
        let mut find = |glob: &String| -> Vec<String> {
            if is_literal(glob) {
                return Vec::from_iter(work_dir.join(glob).is_file().then(|| glob.clone()));
            }
            let all: &Vec<String> = listing.get_or_insert_with(|| list(work_dir));
            let set = glob_set([glob]).unwrap_or_default();
            all.iter().filter(|path| set.is_match(path)).cloned().collect()
        };
        let reports: BTreeSet<String> = self.reports.iter().flat_map(&mut find).collect();
        let mut outputs: BTreeSet<String> = self.optional.iter().flat_map(&mut find).collect();
        let mut missing = Vec::new();
        for glob in &self.outputs {
            let found = find(glob);
            if !found.iter().any(|path| work_dir.join(path).metadata().is_ok_and(|file| file.len() > 0)) {
                missing.push(glob.clone());
            }
            outputs.extend(found);
        }
        outputs.extend(reports.iter().cloned());
        Gathered { outputs: Vec::from_iter(outputs), reports: Vec::from_iter(reports), missing }
    }

    pub fn is_report(&self, path: &str) -> bool {
        self.reports.iter().any(|glob| is_match(glob, path))
    }

    pub(super) fn check(&self) -> Result<()> {
        let globs = self.outputs.iter().chain(&self.optional).chain(&self.reports);
        match globs.clone().find(|glob| !super::staging::names::stays_inside(glob)) {
            Some(glob) => {
                Err(Error::bad_input(format!("the output `{glob}` is not inside the step's folder")))
            }
            None => glob_set(globs.filter(|glob| !is_literal(glob))).map(drop),
        }
    }
}

/// The files of a folder that match any of some globs.
pub fn matching(dir: &Path, globs: &[String]) -> Vec<String> {
    Collect { optional: globs.to_vec(), ..Collect::default() }.gather(dir).outputs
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
    glob == path || !is_literal(glob) && glob_set([glob]).is_ok_and(|set| set.is_match(path))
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
