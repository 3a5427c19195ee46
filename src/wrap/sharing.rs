//! Notices a command with `{seed}` that writes its image outside its own folder, where all seeds share the file.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::delivery::last_written;
use super::won::Won;
use crate::base::git::Repository;
use crate::base::{Error, Exit, Result, paths};
use crate::images::strays::is_named_as_image;

/// Past this many files around the folder, the search ends and only the warning is left.
const MOST_SEARCHED: usize = 200_000;

/// For a winner that was not the only trial since `started`. An image around the folder counts against it only if
/// it brought none back, since that image may well be of another build. Returns a warning if none is found at all.
pub fn check(won: &Won, started: SystemTime) -> Result<Option<String>> {
    if won.delivery.files.keys().any(|path| is_named_as_image(path)) {
        return Ok(None);
    }
    let (folder, seed) = (&won.race.places.folder, won.winner.trial.seed);
    let alone = format!("run the winner alone, with `--seeds {seed}`");
    match new_image_around(folder, started) {
        Some(path) => Err(Error::new(
            Exit::TimingUnproven,
            format!(
                "{} was written outside this folder, so it may come from a seed that missed timing",
                paths::relative_text(folder, &path)
            ),
        )
        .help(format!("{alone}\nnext time, start in a folder that holds all that the build writes"))),
        None => Ok(Some(format!(
            "warning: the winner wrote no image in this folder, and one elsewhere may be another seed's; \
             if there is one, {alone}"
        ))),
    }
}

/// Searches the repository that holds the folder, or else the folder above it.
fn new_image_around(folder: &Path, started: SystemTime) -> Option<PathBuf> {
    let above = folder.parent()?;
    let root = Repository::around(above).map_or_else(|| above.to_owned(), |repository| repository.root);
    let is_searched = |entry: &walkdir::DirEntry| {
        entry.path() != folder && !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let entries = WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_searched).flatten();
    let mut paths = entries.take(MOST_SEARCHED).map(walkdir::DirEntry::into_path);
    paths.find(|path| is_named_as_image(path) && path.is_file() && last_written(path) >= Some(started))
}
