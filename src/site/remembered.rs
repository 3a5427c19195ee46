//! Keeps a probe's answer for as long as the answer is sure to hold.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::externals::Stat;
use super::needs::SiteNeeds;
use super::probe::{Toolchain, probe_script};
use crate::base::{Digest, files};
use crate::workspace::{ExecutorKind, private_tools_dir, tool_versions_dir};

/// Not every change shows in the key: a cluster's nodes cannot be seen from here, nor what a tool loads.
const LIFE: Duration = Duration::from_secs(24 * 3600);
const ELF_MAGIC: &[u8] = b"\x7fELF";
const LONGEST_FIRST_LINE: u64 = 256;

pub fn remembered_tools(needs: &SiteNeeds, executor: ExecutorKind) -> Option<Toolchain> {
    let note = note_path(needs, executor).filter(|note| is_fresh(note))?;
    Toolchain::parse(needs, &fs::read_to_string(note).ok()?).ok()
}

pub fn remember_probe(needs: &SiteNeeds, executor: ExecutorKind, output: &str) {
    if let Some(note) = note_path(needs, executor) {
        for stale in note.parent().into_iter().flat_map(files::entries).filter(|other| !is_fresh(other)) {
            let _ = fs::remove_file(stale);
        }
        let _ = files::write_atomically(&note, output);
    }
}

/// Forgets every answer, since other designs may use the tool that changed.
pub fn forget_tools(needs: &SiteNeeds) {
    for dir in tool_versions_dir().into_iter().chain([needs.workspace.state_dir().tools()]) {
        let _ = fs::remove_dir_all(dir);
    }
}

/// A hash of all that a probe's answer depends on, as far as this machine can see.
pub fn probe_key(needs: &SiteNeeds, executor: ExecutorKind) -> Digest {
    let declared = needs.tool_lists().flat_map(|tools| needs.declared_names(tools));
    let values: Vec<_> = needs.externals.keys().chain(declared).map(std::env::var_os).collect();
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    Digest::of(format!("{:?}", (executor, probe_script(needs), search_path, programs(needs), values)))
}

/// The file that keeps the answer. `None` where an answer from this machine could change while its key does not.
fn note_path(needs: &SiteNeeds, executor: ExecutorKind) -> Option<PathBuf> {
    let dir = if executor.is_cluster() {
        needs.workspace.state_dir().tools()
    } else {
        // A `setup` may start something else tomorrow.
        let is_certain = needs.step_tools.iter().all(|tools| needs.setup().script(tools).is_empty())
            && programs(needs)
                .iter()
                .all(|found| found.as_ref().is_some_and(|(path, _)| is_the_tool(needs, path)));
        tool_versions_dir().filter(|_| is_certain)?
    };
    Some(dir.join(probe_key(needs, executor).short()))
}

fn is_fresh(note: &Path) -> bool {
    let age = || note.metadata().ok()?.modified().ok()?.elapsed().ok();
    age().is_some_and(|age| age <= LIFE)
}

/// The file of each tool, where this machine has it without any set-up.
fn programs(needs: &SiteNeeds) -> Vec<Option<(PathBuf, Stat)>> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let private = private_tools_dir().map(|dir| dir.join("bin"));
    let dirs: Vec<PathBuf> = std::env::split_paths(&search_path).chain(private).collect();
    let found = |name: &String| {
        let candidates = needs.setup().programs(name).into_iter();
        candidates.flat_map(|program| dirs.iter().map(move |dir| dir.join(&program))).find_map(|path| {
            let metadata = path.metadata().ok()?;
            (metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
                .then(|| (path, Stat::of(&metadata)))
        })
    };
    needs.tool_names().map(found).collect()
}

/// Whether no upgrade can leave this file as it is. That holds for a native program, and for a launcher that pip
/// wrote. It does not for a shell script such as pyenv's, nor for a link to a starter of many programs, such as snap.
fn is_the_tool(needs: &SiteNeeds, program: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(program).and_then(|file| file.take(LONGEST_FIRST_LINE).read_to_end(&mut start));
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let runs_in_python = |line: &str| line.starts_with("#!/") && line.contains("/bin/python");
    let keeps_name =
        |real: PathBuf| real.file_name().is_some_and(|real| real.to_string_lossy().starts_with(&*name));
    start.starts_with(ELF_MAGIC) && program.canonicalize().is_ok_and(keeps_name)
        || needs.flow.is_replaced_on_upgrade(&name)
            && String::from_utf8_lossy(&start).lines().next().is_some_and(runs_in_python)
}
