//! The user's source files, under the names that the user knows and with the text that was built.

use std::cell::OnceCell;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use indexmap::IndexMap;
use walkdir::WalkDir;

use crate::base::{Digest, IoContext, Result, files, git, paths};
use crate::plan::Design;
use crate::workspace::Language;

const LARGEST_FILE: u64 = 64 << 20;
/// Bounds the walk through a folder that holds far more than a design.
const MOST_ENTRIES: usize = 200_000;
/// Files whose dates are this near were probably copied together.
const LONGEST_COPY: Duration = Duration::from_secs(10);

/// Amaranth's netlists name lines of Python.
pub fn is_source(path: &Path) -> bool {
    !matches!(Language::of(path), Language::Tcl | Language::Other)
        || ["h", "hpp", "py"].contains(&paths::extension(path).as_str())
}

pub struct SourceFile {
    /// From the workspace, or as the user gave it.
    pub name: String,
    /// The user's own file, which may have been edited since.
    pub path: PathBuf,
    /// The paths by which a tool may know the file.
    known_as: Vec<PathBuf>,
    /// Where the text is, with the hash that it must have.
    stored: (PathBuf, Option<Digest>),
    text: OnceCell<Option<String>>,
}

impl SourceFile {
    pub fn text(&self) -> Option<&str> {
        let read = || {
            let (path, digest) = &self.stored;
            path.metadata().ok().filter(|facts| facts.is_file() && facts.len() <= LARGEST_FILE)?;
            let bytes = std::fs::read(path).ok()?;
            let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned();
            digest.is_none_or(|digest| digest == Digest::of(&bytes)).then_some(text)
        };
        self.text.get_or_init(read).as_deref()
    }

    /// Of the bytes that `text` is from.
    pub fn digest(&self) -> Option<Digest> {
        self.text()?;
        self.stored.1.or_else(|| Digest::of_file(&self.stored.0).ok())
    }

    /// A snapshot never is.
    pub fn is_edited_after(&self, time: SystemTime) -> bool {
        let is_later = |then: SystemTime| then.duration_since(time).is_ok_and(|gap| gap > LONGEST_COPY);
        self.stored.1.is_none() && self.path.metadata().and_then(|facts| facts.modified()).is_ok_and(is_later)
    }
}

#[derive(Default)]
pub struct SourceFiles {
    files: IndexMap<PathBuf, SourceFile>,
    /// Files below this folder are named from it. Without one, they are named from the current folder.
    root: Option<PathBuf>,
}

impl SourceFiles {
    /// The snapshots of a design's inputs. `root` is the workspace.
    pub fn of_design(design: &Design, root: &Path) -> Self {
        let inputs = design.inputs.staged().iter().filter(|input| !input.path.as_os_str().is_empty());
        let file = |input: &crate::inputs::Input| SourceFile {
            name: input.path.strip_prefix(root).unwrap_or(&input.path).display().to_string(),
            path: input.path.clone(),
            known_as: vec![Path::new("src").join(&input.name), input.path.clone()],
            stored: (design.inputs.store.path(&input.digest), Some(input.digest)),
            text: OnceCell::new(),
        };
        let files = inputs.map(|input| (input.path.clone(), file(input))).collect();
        Self { files, root: Some(root.to_owned()) }
    }

    fn root(&self) -> PathBuf {
        self.root.clone().or_else(|| std::env::current_dir().ok()).unwrap_or_default()
    }

    /// Adds a file as it is now, unless it is known already.
    fn add_file(&mut self, path: &Path) {
        let Ok(path) = std::path::absolute(path).map(|path| files::normalise(&path)) else { return };
        let root = self.root();
        self.files.entry(path.clone()).or_insert_with(|| SourceFile {
            name: path.strip_prefix(root).unwrap_or(&path).display().to_string(),
            known_as: vec![path.clone()],
            stored: (path.clone(), None),
            path,
            text: OnceCell::new(),
        });
    }

    /// Adds a file, or the sources below a folder.
    pub fn add(&mut self, path: &Path) -> Result<()> {
        match path.metadata().reading(path)?.is_dir() {
            true => self.add_below(path),
            false => self.add_file(path),
        }
        Ok(())
    }

    pub fn add_below(&mut self, folder: &Path) {
        let below = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        });
        for entry in below.flatten().take(MOST_ENTRIES).filter(|entry| is_source(entry.path())) {
            self.add_file(entry.path());
        }
    }

    /// Adds the source that a netlist calls `name`. Yosys ran in `folder`, or in one above that.
    /// A netlist can name any file, and its lines get quoted. So only Verilog, such as a core that pip has installed,
    /// is taken from outside the project.
    pub fn look_for(&mut self, name: &str, folder: &Path) {
        let folder = std::path::absolute(folder).unwrap_or_default();
        let mut places = folder.ancestors().chain(self.root.as_deref()).map(|dir| dir.join(name));
        let may_be_read = |path: &PathBuf| {
            let path = git::resolved(path);
            matches!(Language::of(&path), Language::Verilog | Language::SystemVerilog)
                || is_source(&path) && path.starts_with(git::resolved(&self.root()))
        };
        if let Some(path) = places.find(|path| path.is_file()).filter(may_be_read) {
            self.add_file(&path);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &SourceFile> {
        self.files.values()
    }

    /// By the name that the user knows.
    pub fn named(&self, name: &str) -> Option<&SourceFile> {
        self.iter().find(|file| file.name == name)
    }

    /// The file that a tool means by `name`: the one whose path ends most like it. A tie gives none.
    pub fn find(&self, name: &str) -> Option<&SourceFile> {
        let name = files::normalise(Path::new(&name.replace('\\', "/")));
        let likeness = |known: &PathBuf| {
            let pairs = known.components().rev().zip(name.components().rev());
            let shared = pairs.take_while(|(a, b)| a == b && matches!(a, Component::Normal(_))).count();
            // Of `top.v` and `old/top.v`, a tool that says `top.v` means the first.
            (shared, std::cmp::Reverse(known.components().count()))
        };
        let scored = self.iter().filter_map(|file| Some((file.known_as.iter().map(likeness).max()?, file)));
        let mut scored: Vec<_> = scored.filter(|((shared, _), _)| *shared > 0).collect();
        scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        match scored[..] {
            [(first, _), (second, _), ..] if first == second => None,
            _ => scored.first().map(|(_, file)| *file),
        }
    }
}
