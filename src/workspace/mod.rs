//! What the user wrote: actions, boards and settings, as strict types. Also where a workspace keeps its files.

mod action;
mod action_loader;
mod board;
mod board_loader;
pub mod document;
mod executor;
mod extends;
mod hardware;
mod locations;
mod part;
mod pattern;
pub mod private_tools;
mod remote_cache;
mod schedulers;
pub mod schema;
mod seeds;
mod settings;
mod source;
mod starter;
mod state_dir;
mod value;
mod version;

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::base::{Error, IoContext, Result, files, suggest};
pub use action::{Action, Goal, Kind, Script, StepOptions, SweepSettings, quoted_numbers};
pub use action_loader::{ActionFile, check_names};
pub use board::Board;
pub use board_loader::BoardLibrary;
#[cfg(test)]
pub use board_loader::Profile;
pub use document::Located;
use document::Node;
pub use executor::{ClusterWaits, ExecutorKind};
pub use hardware::{Flash, Pci, Programmer};
pub use locations::tool_versions_dir;
use locations::{ACTION_FILE, SETTINGS_FILE, action_path, user_dir};
pub use part::Part;
pub use pattern::Pattern;
pub use private_tools::private_tools_dir;
pub use remote_cache::RemoteCache;
pub use schedulers::{ClusterSettings, GridEngineSettings, LsfSettings, PbsSettings, SlurmSettings};
pub use seeds::Seeds;
pub use settings::{Settings, ToolSettings};
pub use source::{Language, Source, SourceSet};
pub use starter::write_starter;
pub use state_dir::StateDir;
pub use value::{FreeTable, Stamp, Value};
pub use version::VersionRange;

#[derive(Clone, Debug)]
pub struct Workspace {
    /// Absolute.
    pub root: PathBuf,
    pub settings: Settings,
}

/// An action as it is for one board.
#[derive(Clone, Debug, Serialize)]
pub struct Target {
    pub action: Action,
    pub board: Board,
}

fn current_dir() -> Result<PathBuf> {
    std::env::current_dir().reading(Path::new("the current folder"))
}

fn nearest_root(start: &Path) -> Option<&Path> {
    start.ancestors().find(|dir| dir.join(SETTINGS_FILE).is_file() || dir.join("actions").is_dir())
}

impl Workspace {
    /// The nearest workspace at or above the current folder; or else that folder, if a sweep has run in it.
    pub fn find() -> Result<Self> {
        let here = current_dir()?;
        let is_swept = |dir: &&Path| {
            // Somebody's photographs may be in a folder called Images too.
            let mut targets =
                files::entries(&dir.join("Images")).into_iter().flat_map(|dir| files::entries(&dir));
            StateDir::of_workspace(dir, None).gitignore().exists()
                || targets.any(|dir| dir.join("latest/manifest.json").is_file())
        };
        Self::open(nearest_root(&here).or(Some(&*here).filter(is_swept)).ok_or_else(|| {
            Error::bad_input(format!(
                "no workspace: no {SETTINGS_FILE} or actions/ in or above {}",
                here.display()
            ))
            .help(
                "start one with `bitsweep init` or `bitsweep import PATH`, or name one with `-C DIR`\n\
                 a build of your own needs none: `bitsweep sweep -- make`",
            )
        })?)
    }

    /// Outside a workspace, the current folder with the user's settings and the built-in boards.
    pub fn find_or_bare() -> Result<Self> {
        let here = current_dir()?;
        Self::open(nearest_root(&here).unwrap_or(&here))
    }

    /// Like `find`, but with the default settings in place of ones that cannot be read.
    pub fn find_despite_settings() -> Option<Self> {
        let root = nearest_root(&current_dir().ok()?)?.to_owned();
        Some(Self::open(&root).unwrap_or_else(|_| Self { root, settings: Settings::default() }))
    }

    /// `root` must be absolute.
    pub fn open(root: &Path) -> Result<Self> {
        let mut merged = Node::empty();
        for dir in user_dir("XDG_CONFIG_HOME", ".config").as_deref().into_iter().chain([root]) {
            let file = dir.join(SETTINGS_FILE);
            if file.symlink_metadata().is_ok() {
                let layer = Node::read(&file)?;
                // A mistake is reported even where the workspace's file would hide it.
                document::deserialize_besides::<Settings>(&layer, &["schema"])?;
                merged.merge(layer);
            }
        }
        Ok(Self { root: root.to_owned(), settings: document::deserialize(&merged)? })
    }

    /// Another workspace at `root`, on the same site. Its state goes when that folder does.
    pub fn temporary(&self, root: PathBuf) -> Self {
        let mut settings = Settings { state_dir: None, ..self.settings.clone() };
        for tool in settings.tools.values_mut() {
            tool.setup_dir.get_or_insert_with(|| self.root.clone());
        }
        Self { root, settings }
    }

    pub fn state_dir(&self) -> StateDir {
        StateDir::of_workspace(&self.root, self.settings.state_dir.as_deref())
    }

    pub fn images_dir(&self) -> PathBuf {
        self.root.join("Images")
    }

    pub fn cache_dir(&self) -> PathBuf {
        let named = std::env::var_os("BITSWEEP_CACHE").filter(|dir| !dir.is_empty());
        let named = named.and_then(|dir| std::path::absolute(dir).ok());
        named.or_else(|| self.settings.cache.dir.clone()).unwrap_or_else(|| self.state_dir().cache())
    }

    fn board_library(&self) -> BoardLibrary {
        BoardLibrary::of_workspace(&self.root)
    }

    /// The id for an id or an alias, in any letter case.
    pub fn board_id(&self, name: &str) -> Result<String> {
        self.board_library().id(name)
    }

    pub fn board(&self, name: &str) -> Result<Board> {
        self.board_library().board(name)
    }

    /// Whether a profile has this id, as opposed to a part's name that stands for a board.
    pub fn has_profile(&self, id: &str) -> bool {
        self.board_library().has_profile(id)
    }

    /// Every board, sorted by id.
    pub fn boards(&self) -> Result<Vec<Board>> {
        self.board_library().all()
    }

    /// Every action, sorted.
    pub fn all_action_names(&self) -> Vec<String> {
        let dirs = files::entries(&self.root.join("actions"));
        let dirs = dirs.iter().filter(|dir| dir.join(ACTION_FILE).symlink_metadata().is_ok());
        let names = dirs.filter_map(|dir| dir.file_name()?.to_str());
        names.filter(|name| !name.starts_with('.')).map(str::to_owned).collect()
    }

    /// The actions that a command is about: those named, or the defaults, or all.
    pub fn action_names(&self, requested: &[String]) -> Result<Vec<String>> {
        let all = self.all_action_names();
        let find = |name: &str| {
            // What a shell's completion of `actions/<Tab>` gives.
            let name = name.trim_end_matches('/');
            let name = name.strip_prefix("actions/").unwrap_or(name);
            let mut alike = all.iter().filter(|known| known.eq_ignore_ascii_case(name));
            match (all.iter().find(|known| *known == name), alike.next(), alike.next()) {
                (Some(known), ..) | (None, Some(known), None) => Ok(known.clone()),
                _ => Err(suggest::unknown("action", name, &all)),
            }
        };
        let defaults = &self.settings.default_actions;
        let names: IndexSet<String> = if all.is_empty() {
            let wanted = requested.first().map_or("NAME", String::as_str);
            return Err(Error::bad_input(format!(
                "no actions: {} does not exist",
                action_path(&self.root, wanted).display()
            ))
            .help("write one with `bitsweep init` or `bitsweep import PATH`"));
        } else if !requested.is_empty() {
            requested.iter().map(|name| find(name)).collect::<Result<_>>()?
        } else if !defaults.is_empty() {
            defaults
                .iter()
                .map(|name| find(name).map_err(|error| error.at(&name.at)))
                .collect::<Result<_>>()?
        } else {
            return Ok(all);
        };
        Ok(names.into_iter().collect())
    }

    /// An action before any board's overrides.
    pub fn action(&self, name: &str) -> Result<Action> {
        ActionFile::load(&self.root, &self.board_library(), name)?.action(None)
    }

    /// Each action on each board; with no boards, on its own.
    pub fn targets(&self, actions: &[String], boards: &[String]) -> Result<Vec<Target>> {
        let mut named = IndexMap::new();
        for name in boards {
            let board = self.board(name)?;
            named.insert(board.id.clone(), board);
        }
        let library = self.board_library();
        let mut targets = Vec::new();
        for name in self.action_names(actions)? {
            let file = ActionFile::load(&self.root, &library, &name)?;
            let boards = match named.is_empty() {
                true => file.default_boards(&library)?,
                false => named.values().cloned().collect(),
            };
            for board in boards {
                targets.push(Target { action: file.action(Some(&board))?, board });
            }
        }
        Ok(targets)
    }
}
