//! Notices a command with `{seed}` that writes its image outside its own folder, where all seeds share the file.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::delivery::last_written;
use super::won::Won;
use crate::base::git::Repository;
use crate::base::{Error, Exit, Result, paths};
use crate::bitstream::holds_image;
use crate::images::strays::is_named_as_image;

/// Past this many files around the folder, the search ends as if it had found no image.
const MOST_SEARCHED: usize = 200_000;

/// For a winner that was not the only trial since `started`. A new image around the folder may well be of another
/// build, so it gets only a warning if the winner's own image is known. `is_named` if the user has said which that is.
pub fn check(won: &Won, started: SystemTime, is_named: bool) -> Result<Option<String>> {
    let (folder, files) = (&won.race.places.folder, &won.delivery.files);
    let alone = format!("run the winner alone, with `--seeds {}`", won.winner.trial.seed);
    let Some(path) = new_image_around(folder, started) else {
        let has_image = is_named || files.keys().any(|file| is_named_as_image(file));
        return Ok((!has_image).then(|| {
            format!(
                "warning: the winner wrote no image in this folder, and one elsewhere may be another seed's; \
                 if there is one, {alone}"
            )
        }));
    };
    let doubt = format!(
        "{} was written outside this folder, so it may come from a seed that missed timing",
        paths::relative_text(folder, &path)
    );
    if is_named
        || files.keys().any(|file| paths::extension(file) == paths::extension(&path) || holds_image(file))
    {
        return Ok(Some(format!("warning: {doubt}; if you need it, {alone}")));
    }
    Err(Error::new(Exit::TimingUnproven, doubt)
        .help(format!("{alone}\nnext time, start in a folder that holds all that the build writes")))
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
