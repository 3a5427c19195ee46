//! The last commit that changed an input, for a design's version register.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::base::{Error, Result};
use crate::workspace::Stamp;

/// `commit` is the full hash and `time` is in Unix seconds. Empty when the action has no stamp.
pub type Stamps = BTreeMap<String, String>;

/// Git's usual short form, which is also the most that fits a VHDL integer.
const COMMIT_DIGITS: usize = 7;

pub fn value(stamps: &Stamps, stamp: Stamp) -> Result<i64> {
    let value = match stamp {
        Stamp::Commit => {
            let digits = stamps.get("commit").and_then(|hash| hash.get(..COMMIT_DIGITS));
            digits.and_then(|digits| i64::from_str_radix(digits, 16).ok())
        }
        Stamp::Time => stamps.get("time").and_then(|seconds| seconds.parse().ok()),
    };
    value.ok_or_else(|| Error::bad_input("the recorded stamps lack one that the action uses"))
}

pub fn find<'a>(dir: &Path, inputs: impl Iterator<Item = &'a Path>, warnings: &mut Vec<String>) -> Stamps {
    let (commit, time) = last_change(dir, inputs, warnings).unwrap_or_else(|| {
        warnings.push("no git commit holds this action's inputs, so its stamps are 0".into());
        ("0".repeat(40), "0".into())
    });
    Stamps::from([("commit".into(), commit), ("time".into(), time)])
}

fn git(dir: &Path, arguments: &[&str], input: String) -> Option<String> {
    let arguments = ["--literal-pathspecs", "--no-optional-locks"].iter().chain(arguments);
    duct::cmd("git", arguments).dir(dir).stdin_bytes(input).stderr_null().read().ok()
}

fn last_change<'a>(
    dir: &Path,
    inputs: impl Iterator<Item = &'a Path>,
    warnings: &mut Vec<String>,
) -> Option<(String, String)> {
    let facts = git(dir, &["rev-parse", "--is-shallow-repository", "--show-toplevel"], String::new())?;
    let (shallow, top) = facts.split_once('\n')?;
    let top = Path::new(top);
    let tracked_as = |path: PathBuf| {
        let inner = path.strip_prefix(top).ok()?;
        // The history of a submodule's file is that of the submodule.
        let folders = inner.ancestors().filter(|folder| !folder.as_os_str().is_empty());
        let submodule = folders.filter(|folder| top.join(folder).join(".git").exists()).last();
        Some(submodule.unwrap_or(inner).to_str()?.to_owned()).filter(|name| !name.contains('\n'))
    };
    let paths: BTreeSet<String> = inputs.filter_map(|path| tracked_as(path.canonicalize().ok()?)).collect();
    let list: String = paths.iter().map(|path| format!("{path}\n")).collect();
    let found = git(top, &["rev-list", "-1", "--timestamp", "--stdin"], format!("HEAD\n--\n{list}"))?;
    let (time, commit) = found.split_once(' ').filter(|_| !paths.is_empty())?;

    if shallow == "true" {
        warnings
            .push("this clone is shallow, so the stamps may name a later commit than the true one".into());
    }
    let status = git(top, &["status", "--porcelain", "-z", "--no-renames", "-uall"], String::new())?;
    if let Some(edited) =
        status.split('\0').filter_map(|entry| entry.get(3..)).find(|path| paths.contains(*path))
    {
        warnings
            .push(format!("{edited} has changes that are not committed, so the stamps name an older design"));
    }
    Some((commit.to_owned(), time.to_owned()))
}
