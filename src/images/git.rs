//! What git holds of a build's inputs.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::base::{Digest, Error, Result};

/// Far below any system's limit on the length of a command line.
const PATHS_PER_CALL: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Repository {
    root: PathBuf,
}

impl Repository {
    /// Found without running git, so that a git that fails cannot pass for "no repository".
    pub fn around(path: &Path) -> Option<Self> {
        let path = resolved(path);
        let root = path.ancestors().find(|dir| dir.join(".git").exists())?;
        Some(Self { root: root.to_owned() })
    }

    pub fn head(&self) -> Result<String> {
        self.text(["rev-parse", "--verify", "HEAD"].map(OsStr::new))
    }

    /// The newest commit that changed one of these files. Unlike HEAD, other work does not move it.
    pub fn last_change(&self, paths: &[PathBuf]) -> Result<Option<String>> {
        let mut inner: Vec<PathBuf> = paths.iter().filter_map(|path| self.entry_for(path)).collect();
        inner.dedup();
        let mut commits = Vec::new();
        for chunk in inner.chunks(PATHS_PER_CALL) {
            let command = ["rev-list", "-1", "HEAD", "--"].map(OsStr::new);
            commits.push(self.text(command.into_iter().chain(chunk.iter().map(|path| path.as_os_str())))?);
        }
        commits.retain(|commit| !commit.is_empty());
        if commits.len() < 2 {
            return Ok(commits.pop());
        }
        let command = ["rev-list", "-1", "--topo-order"].map(OsStr::new);
        self.text(command.into_iter().chain(commits.iter().map(OsStr::new))).map(Some)
    }

    /// The path itself, or the submodule that holds it.
    fn entry_for(&self, path: &Path) -> Option<PathBuf> {
        let path = resolved(path);
        let inner = path.strip_prefix(&self.root).ok()?;
        let is_submodule = |dir: &&Path| *dir != Path::new("") && self.root.join(dir).join(".git").exists();
        Some(inner.ancestors().filter(is_submodule).last().unwrap_or(inner).to_owned())
    }

    /// The blob or submodule commit that HEAD has for each of these paths.
    fn objects(&self, paths: &[&Path]) -> Result<BTreeMap<PathBuf, String>> {
        let command = ["ls-tree", "-z", "HEAD", "--"].map(OsStr::new);
        let listing = self.bytes(command.into_iter().chain(paths.iter().map(|path| path.as_os_str())))?;
        let entries = listing.split(|byte| *byte == 0).filter_map(|line| {
            let (facts, name) = line.split_at(line.iter().position(|byte| *byte == b'\t')?);
            let object = String::from_utf8_lossy(facts).rsplit(' ').next()?.to_owned();
            Some((PathBuf::from(OsStr::from_bytes(&name[1..])), object))
        });
        Ok(entries.collect())
    }

    /// Those of the working files that differ from HEAD, once git's line-end and LFS filters have run.
    fn differing<'a>(&self, paths: &[&'a Path]) -> Result<Vec<&'a Path>> {
        let committed = self.objects(paths)?;
        let command = ["hash-object", "--"].map(OsStr::new);
        let working = self.text(command.into_iter().chain(paths.iter().map(|path| path.as_os_str())))?;
        let mut working = working.lines();
        let differs = |path: &&Path| committed.get(*path).map(String::as_str) != working.next();
        Ok(paths.iter().copied().filter(differs).collect())
    }

    /// A submodule's files count as committed only if the repository around it points at its HEAD.
    fn is_pinned_by(&self, top: &Self) -> Result<bool> {
        if self == top || !self.root.starts_with(&top.root) {
            return Ok(true);
        }
        let Some(parent) = self.root.parent().and_then(Self::around) else { return Ok(false) };
        let inner = self.root.strip_prefix(&parent.root).unwrap_or(&self.root);
        Ok(parent.objects(&[inner])?.get(inner) == Some(&self.head()?) && parent.is_pinned_by(top)?)
    }

    /// The files whose recorded content is not what HEAD holds, here or in their own repository.
    pub fn uncommitted(&self, files: &[(PathBuf, Digest)]) -> Result<Vec<PathBuf>> {
        let mut wrong = Vec::new();
        let mut unchanged: BTreeMap<Self, BTreeMap<PathBuf, &PathBuf>> = BTreeMap::new();
        for (path, digest) in files {
            let Some((owner, inner)) = locate(path) else {
                wrong.push(path.clone());
                continue;
            };
            if Digest::of_file(path).ok() == Some(*digest) {
                unchanged.entry(owner).or_default().insert(inner, path);
            } else if owner.digest_at("HEAD", &inner, std::io::sink()) != Some(*digest) {
                wrong.push(path.clone());
            }
        }
        for (owner, paths) in &unchanged {
            let is_pinned = owner.is_pinned_by(self)?;
            let inner: Vec<&Path> = paths.keys().map(PathBuf::as_path).collect();
            for chunk in inner.chunks(PATHS_PER_CALL) {
                let differing = if is_pinned { owner.differing(chunk)? } else { chunk.to_vec() };
                wrong.extend(differing.into_iter().map(|inner| paths[inner].clone()));
            }
        }
        wrong.sort();
        Ok(wrong)
    }

    /// Copies a file as a checkout of `commit` would write it.
    fn digest_at(&self, commit: &str, inner: &Path, to: impl std::io::Write) -> Option<Digest> {
        let mut object = std::ffi::OsString::from(format!("{commit}:"));
        object.push(inner);
        let command = self.command([OsStr::new("cat-file"), OsStr::new("--filters"), &object]);
        Some(Digest::copying(command.stderr_null().reader().ok()?, to).ok()?.0)
    }

    fn command<'a>(&self, arguments: impl IntoIterator<Item = &'a OsStr>) -> duct::Expression {
        // Inside a git hook these name the hook's repository, which need not be this one.
        duct::cmd("git", arguments)
            .dir(&self.root)
            .env("GIT_LITERAL_PATHSPECS", "1")
            .env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE")
            .stdin_null()
    }

    fn bytes<'a>(&self, arguments: impl IntoIterator<Item = &'a OsStr>) -> Result<Vec<u8>> {
        let output = self.command(arguments).stdout_capture().stderr_capture().unchecked().run();
        let output = output.map_err(|cause| Error::site(format!("cannot run git: {cause}")))?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            let said = said.lines().next().unwrap_or_default();
            return Err(Error::failed(format!("git cannot read HEAD of {}: {said}", self.root.display())));
        }
        Ok(output.stdout)
    }

    fn text<'a>(&self, arguments: impl IntoIterator<Item = &'a OsStr>) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?).trim().to_owned())
    }
}

/// Writes to `to` the version of `path` that has this hash, if HEAD's history holds one.
pub fn recover(path: &Path, digest: Digest, to: &Path) -> bool {
    let Some((owner, inner)) = locate(path) else { return false };
    let command = ["rev-list", "--all", "--"].map(OsStr::new);
    let commits = owner.text(command.into_iter().chain([inner.as_os_str()])).unwrap_or_default();
    let holds_it =
        |commit| File::create(to).is_ok_and(|file| owner.digest_at(commit, &inner, file) == Some(digest));
    commits.lines().any(holds_it)
}

fn locate(path: &Path) -> Option<(Repository, PathBuf)> {
    let owner = Repository::around(path)?;
    let inner = resolved(path).strip_prefix(&owner.root).ok()?.to_owned();
    Some((owner, inner))
}

/// Through links, since git stores a link and not what the tools read through it.
fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| crate::base::files::normalise(path))
}
