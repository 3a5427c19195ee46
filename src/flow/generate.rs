//! Runs an action's `[[generate]]` commands, unless nothing about them has changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::site::shell;
use super::staging::expand;
use crate::base::{Digest, Error, IoContext, Result, files};
use crate::workspace::Script;

type Contents = BTreeMap<String, Digest>;

#[derive(Serialize, Deserialize)]
struct Record {
    inputs: Contents,
    outputs: Contents,
    /// The outputs that were not there before the run. Any other may be the user's own work.
    created: Vec<String>,
}

/// Hold it until the outputs are staged, or another build's generator could replace them first.
pub fn lock(state_dir: &Path) -> Result<files::Lock> {
    files::Lock::wait(&state_dir.join("generate/lock"))
}

pub fn run(script: &Script, root: &Path, state_dir: &Path) -> Result<()> {
    let dir = script.dir();
    let identity = format!("{:?} {:?}", dir.strip_prefix(root).unwrap_or(dir), script.run.value);
    let record_path = state_dir.join("generate").join(Digest::of(identity).short());
    let last: Option<Record> = files::read_json(&record_path);
    let input_files = expand(&script.inputs)?;
    let inputs = contents(dir, &input_files)?;
    let present: Vec<PathBuf> =
        script.outputs.iter().flat_map(|output| output.files().unwrap_or_default()).collect();
    let mut before = contents(dir, &present)?;
    if let Some(last) = last {
        if last.inputs == inputs && last.outputs == before {
            return Ok(());
        }
        // What it made before must not pass for new: Make goes by times, and a command may write nothing.
        for name in &last.created {
            if before.get(name).is_some_and(|now| last.outputs.get(name) == Some(now))
                && !inputs.contains_key(name)
            {
                std::fs::remove_file(dir.join(name)).or_site("remove", &dir.join(name))?;
                before.remove(name);
            }
        }
    }
    let _ = std::fs::remove_file(&record_path);

    let ran = shell::run(&format!("set -eo pipefail\n{}", script.run), dir, None)?;
    if ran.code != Some(0) {
        let how = ran.code.map_or("was killed".to_owned(), |code| format!("failed with status {code}"));
        let message = format!("[[generate]] `{}` {how}{}", script.run, shell::tail(&ran.output));
        let error = if ran.code == Some(127) { Error::site(message) } else { Error::failed(message) };
        return Err(error.at(&script.run.at));
    }
    if let Some(absent) = script.outputs.iter().find(|output| output.files().is_err()) {
        let message = format!("[[generate]] `{}` did not write `{}`", script.run, absent.text);
        return Err(Error::failed(message).at(&absent.at));
    }
    let outputs = contents(dir, &expand(&script.outputs)?)?;
    let created = outputs.keys().filter(|name| !before.contains_key(*name)).cloned().collect();
    files::write_json(&record_path, &Record { inputs, outputs, created })
}

fn contents(dir: &Path, files: &[PathBuf]) -> Result<Contents> {
    let name = |path: &Path| path.strip_prefix(dir).unwrap_or(path).to_string_lossy().into_owned();
    files.iter().map(|path| Ok((name(path), Digest::of_file(path).reading(path)?))).collect()
}
