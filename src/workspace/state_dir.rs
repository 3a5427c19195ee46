//! Every path under `.bitsweep/`, the folder in which a workspace's working state is kept.
//!
//! What costs hours to lose can be kept outside the checkout, where `git clean` does not reach it.

use std::path::{Path, PathBuf};

use crate::base::Digest;

#[derive(Clone, Debug)]
pub struct StateDir {
    inside: PathBuf,
    lasting: PathBuf,
}

impl StateDir {
    pub const NAME: &str = ".bitsweep";

    /// `outside` is the setting `state_dir`, which many workspaces and users may share.
    pub fn of_workspace(root: &Path, outside: Option<&Path>) -> Self {
        let own_within = |dir: &Path| {
            let owner = Digest::of(format!("{} {root:?}", rustix::process::getuid().as_raw()));
            dir.join(format!("{}-{}", root.file_name().unwrap_or_default().display(), owner.short()))
        };
        let inside = root.join(Self::NAME);
        Self { lasting: outside.map_or(inside.clone(), own_within), inside }
    }

    /// The folder itself.
    pub fn path(&self) -> &Path {
        &self.inside
    }

    /// Hides the whole folder from git.
    pub fn gitignore(&self) -> PathBuf {
        self.inside.join(".gitignore")
    }

    /// A folder for each run, with its journal and logs.
    pub fn runs(&self) -> PathBuf {
        self.lasting.join("runs")
    }

    /// A folder for each job that is running, or that has ended and is yet to be collected.
    pub fn jobs(&self) -> PathBuf {
        self.lasting.join("jobs")
    }

    /// The same for each job that asks a cluster for its tools.
    pub fn probes(&self) -> PathBuf {
        self.lasting.join("probes")
    }

    /// Finished steps, unless the user keeps the cache elsewhere.
    pub fn cache(&self) -> PathBuf {
        self.lasting.join("cache")
    }

    /// A snapshot of each input, named by its hash.
    pub fn inputs(&self) -> PathBuf {
        self.inside.join("inputs")
    }

    /// The generators' lock, and what each generator last read and wrote.
    pub fn generators(&self) -> PathBuf {
        self.inside.join("generate")
    }

    /// The hashes of files outside the workspace, so that unchanged files are not read again.
    pub fn externals(&self) -> PathBuf {
        self.inside.join("externals")
    }

    /// What a cluster's tools have said of their versions.
    pub fn tools(&self) -> PathBuf {
        self.lasting.join("tools")
    }

    /// What earlier builds of a target measured, for the search and for estimates of memory.
    pub fn history(&self, action: &str, board: &str) -> PathBuf {
        self.lasting.join("history").join(action).join(format!("{board}.json"))
    }

    /// The lock on a target's part of Images/, the claim to its `latest`, and a deposit being written.
    pub fn deposits(&self, action: &str, board: &str) -> PathBuf {
        self.inside.join("deposits").join(action).join(board)
    }

    /// Held while the record of a release is written to Images/.
    pub fn releases_lock(&self) -> PathBuf {
        self.inside.join("deposits/releases.lock")
    }

    /// A note for each release that is being written, which says where its draft is.
    pub fn drafts(&self) -> PathBuf {
        self.inside.join("drafts")
    }

    /// What a sweep of a command needs only while it runs.
    pub fn commands(&self) -> PathBuf {
        self.lasting.join("commands")
    }

    /// The temporary workspaces in which `reproduce` builds.
    pub fn reproductions(&self) -> PathBuf {
        self.lasting.join("reproduce")
    }

    /// The temporary workspaces of `doctor --try`.
    pub fn tries(&self) -> PathBuf {
        self.lasting.join("try")
    }
}
