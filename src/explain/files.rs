//! The user's source files, under the names that the user knows and with the text that was built.

use std::cell::OnceCell;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use crate::base::{Digest, IoContext, Result, files};
use crate::plan::Design;

const LARGEST_FILE: u64 = 64 << 20;
/// Bounds the walk through a folder that holds far more than a design.
const MOST_ENTRIES: usize = 200_000;
const EXTENSIONS: [&str; 13] =
    ["v", "sv", "vh", "svh", "vhd", "vhdl", "c", "cc", "cpp", "cl", "h", "hpp", "py"];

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

    /// Whether the text is known to be what the tools read.
    pub fn is_as_built(&self) -> bool {
        self.stored.1.is_some()
    }
}

#[derive(Default)]
pub struct SourceFiles(Vec<SourceFile>);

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
        Self(inputs.map(file).collect())
    }

    /// Adds a file as it is now, unless it is known already.
    pub fn add_file(&mut self, name: &Path) {
        let path = files::normalise(&std::path::absolute(name).unwrap_or_else(|_| name.to_owned()));
        if self.0.iter().all(|known| known.path != path) {
            self.0.push(SourceFile {
                name: name.strip_prefix(".").unwrap_or(name).display().to_string(),
                known_as: vec![path.clone()],
                stored: (path.clone(), None),
                path,
                text: OnceCell::new(),
            });
        }
    }

    /// Adds a file, or the sources below a folder.
    pub fn add(&mut self, path: &Path) -> Result<()> {
        if !path.metadata().reading(path)?.is_dir() {
            self.add_file(path);
            return Ok(());
        }
        let is_source = |path: &Path| {
            path.extension().is_some_and(|found| EXTENSIONS.iter().any(|one| found.eq_ignore_ascii_case(one)))
        };
        let below = WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        });
        for entry in below.flatten().take(MOST_ENTRIES).filter(|entry| is_source(entry.path())) {
            self.add_file(entry.path());
        }
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = &SourceFile> {
        self.0.iter()
    }

    /// The file that a tool means by `name`: the one whose path ends most like it. A tie gives none.
    pub fn find(&self, name: &str) -> Option<&SourceFile> {
        if let Some(file) = self.0.iter().find(|file| file.name == name && file.is_as_built()) {
            return Some(file);
        }
        let name = files::normalise(Path::new(&name.replace('\\', "/")));
        let likeness = |known: &PathBuf| {
            let pairs = known.components().rev().zip(name.components().rev());
            let shared = pairs.take_while(|(a, b)| a == b && matches!(a, Component::Normal(_))).count();
            // Of `top.v` and `old/top.v`, a tool that says `top.v` means the first.
            (shared, std::cmp::Reverse(known.components().count()))
        };
        let scored = self.0.iter().filter_map(|file| Some((file.known_as.iter().map(likeness).max()?, file)));
        let mut scored: Vec<_> = scored.filter(|((shared, _), _)| *shared > 0).collect();
        scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        match scored[..] {
            [(first, _), (second, _), ..] if first == second => None,
            _ => scored.first().map(|(_, file)| *file),
        }
    }
}
