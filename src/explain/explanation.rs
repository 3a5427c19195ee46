//! Why a design misses timing, as the journal stores it and the views show it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::Digest;
use crate::timing::{Slack, SourceLine, TimedPath};

/// Follows whatever no name or tool ties to the path.
pub const GUESS: &str = " (a guess)";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Explanation {
    /// How many trials were looked at.
    pub trials: usize,
    /// The most blamed first.
    pub sources: Vec<BlamedLine>,
    /// Those that miss by most over all trials come first.
    pub paths: Vec<PathGroup>,
    pub paths_left_out: usize,
    pub advice: Vec<String>,
    /// What makes this explanation poorer than it could be.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BlamedLine {
    #[serde(flatten)]
    pub source: SourceLine,
    /// How many groups of paths pass through the line.
    pub paths: usize,
    /// In how many trials a failing path does.
    pub failed_in: usize,
    /// The line with its neighbours. Empty if the file is not at hand.
    pub excerpt: Vec<ExcerptLine>,
    /// Of the file that the excerpt is from.
    pub sha256: Option<Digest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExcerptLine {
    pub line: u32,
    pub text: String,
}

/// The paths that join two registers or buses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PathGroup {
    /// The slowest of them, in the best trial in which any fails.
    #[serde(flatten)]
    pub path: TimedPath,
    pub failed_in: usize,
    /// Over all trials.
    pub worst_slack_ns: Slack,
}

impl Explanation {
    /// Adds a note on each file that is no longer the one quoted. Names are relative to `root`.
    pub fn note_edits(&mut self, root: &Path) {
        for BlamedLine { source, sha256, .. } in &self.sources {
            let note = format!("{} has changed since; its lines are shown as they were", source.file);
            if sha256.is_some_and(|then| Digest::of_file(&root.join(&source.file)).ok() != Some(then))
                && !self.notes.contains(&note)
            {
                self.notes.push(note);
            }
        }
    }
}
