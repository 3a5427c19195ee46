//! Runs an action's `[[generate]]` commands, unless nothing about them has changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::site::shell;
use super::staging::expand;
use crate::base::{Digest, Error, IoContext, Result, files};
use crate::workspace::Script;

type Contents = BTreeMap<String, Digest>;

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Record {
    inputs: Contents,
    outputs: Contents,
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
    let outputs = expand(&script.outputs).and_then(|files| contents(dir, &files)).ok();
    if let Some((last, outputs)) = last.as_ref().zip(outputs.as_ref()) {
        if last.inputs == inputs && last.outputs == *outputs {
            return Ok(());
        }
        // What it made before must not pass for new: Make goes by times, and a command may write nothing.
        let untouched = outputs.iter().filter(|(name, digest)| last.outputs.get(*name) == Some(digest));
        for (name, _) in untouched.filter(|(name, _)| !inputs.contains_key(*name)) {
            std::fs::remove_file(dir.join(name)).or_site("remove", &dir.join(name))?;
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
    files::write_json(&record_path, &Record { inputs, outputs: contents(dir, &expand(&script.outputs)?)? })
}

fn contents(dir: &Path, files: &[PathBuf]) -> Result<Contents> {
    let name = |path: &Path| path.strip_prefix(dir).unwrap_or(path).to_string_lossy().into_owned();
    files.iter().map(|path| Ok((name(path), Digest::of_file(path).reading(path)?))).collect()
}
