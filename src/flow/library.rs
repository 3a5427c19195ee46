//! The `templates/` folder: built in, with a workspace's files laid over it.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use crate::base::{Error, IoContext, Location, Result, files};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

const LARGEST_FILE: u64 = 4 << 20;

pub struct Library {
    dir: PathBuf,
}

pub struct LibraryFile {
    pub text: Cow<'static, str>,
    /// The workspace's file, where it is not the built-in one.
    pub path: Option<PathBuf>,
}

impl Library {
    pub fn of_workspace(root: &Path) -> Self {
        Self { dir: root.join("templates") }
    }

    pub fn flow_names(&self) -> Vec<String> {
        let built_in = BUILT_IN.dirs().map(|dir| dir.path().to_owned());
        let folders = built_in.chain(files::entries(&self.dir));
        let mut names: Vec<String> = folders
            .filter_map(|folder| Some(folder.file_name()?.to_str()?.to_owned()))
            .filter(|name| {
                let spec = format!("{name}/flow.toml");
                BUILT_IN.contains(&spec) || self.dir.join(spec).is_file()
            })
            .collect();
        names.sort();
        names.dedup();
        names
    }

    pub fn read(&self, name: &str) -> Result<Option<LibraryFile>> {
        if !super::staging::names::stays_inside(name) {
            return Err(Error::bad_input(format!("`{name}` is not a path inside templates/")));
        }
        let built_in = BUILT_IN.get_file(name).and_then(|file| file.contents_utf8());
        let path = self.dir.join(name);
        let Ok(metadata) = path.metadata() else {
            return Ok(built_in.map(|text| LibraryFile { text: text.into(), path: None }));
        };
        if !metadata.is_file() || metadata.len() > LARGEST_FILE {
            return Err(Error::bad_input(format!("{} is not a file of at most 4 MB", path.display())));
        }
        let text = std::fs::read_to_string(&path).reading(&path)?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let path = (built_in != Some(&text)).then_some(path);
        Ok(Some(LibraryFile { text: text.into(), path }))
    }
}

impl LibraryFile {
    pub fn location(&self, name: &str, line: usize, column: usize) -> Location {
        Location {
            file: self.path.clone().unwrap_or_else(|| Path::new("templates").join(name)),
            line,
            column,
        }
    }
}
