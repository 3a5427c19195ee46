//! Where the files that users write are found.

use std::path::{Path, PathBuf};

pub const SETTINGS_FILE: &str = "bitsweep.toml";
pub const ACTION_FILE: &str = "action.toml";

pub fn action_path(root: &Path, action: &str) -> PathBuf {
    root.join("actions").join(action).join(ACTION_FILE)
}

/// What this machine's tools have said of their versions, which holds for every workspace.
pub fn tool_versions_dir() -> Option<PathBuf> {
    Some(user_dir("XDG_STATE_HOME", ".local/state")?.join("tool-versions"))
}

/// The folder that an XDG variable names, or its default under the home folder.
pub fn user_dir(variable: &str, default: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|dir| dir.is_absolute());
    Some(named.or_else(|| Some(std::env::home_dir()?.join(default)))?.join("bitsweep"))
}
