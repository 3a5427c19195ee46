//! For the commands that take a path, where others take an action.

use std::path::PathBuf;

use crate::base::{Error, Result};
use crate::flow::quote::sh;
use crate::images::{ImageStore, LATEST};
use crate::workspace::Workspace;

/// Says where an action's images are. Taking them unasked could pass off an old image as a folder that is missing.
pub fn refuse_actions(paths: &[PathBuf]) -> Result<()> {
    let Some(name) = paths.iter().find(|path| !path.exists()).and_then(|path| path.to_str()) else {
        return Ok(());
    };
    let has_action = |workspace: &Workspace| workspace.all_action_names().iter().any(|action| action == name);
    let Some(workspace) = Workspace::find().ok().filter(has_action) else { return Ok(()) };
    let (store, here) =
        (ImageStore::new(workspace.images_dir()), std::env::current_dir().unwrap_or_default());
    let links = store.built_boards(name).into_iter().map(|board| store.target_dir(name, &board).join(LATEST));
    let links: Vec<String> = (links.filter(|link| link.is_dir()))
        .map(|link| sh(&link.strip_prefix(&here).unwrap_or(&link).to_string_lossy()))
        .collect();
    let help = if links.is_empty() {
        format!("it has no latest image; `bitsweep status {name}` shows its last build")
    } else {
        format!("for its latest image, give {}", links.join(" or "))
    };
    Err(Error::bad_input(format!("`{name}` is an action, and this command takes a path")).help(help))
}
