//! Files in Images/ that no manifest lists. Somebody could take one for a proven image.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::inputs;
use super::manifest::{InputRecord, MANIFEST_FILE};
use super::store::{self, Deposit, name_of};
use crate::base::paths::extension;
use crate::base::{Digest, Error, Result, scratch};
use crate::bitstream;

const MOST_ENTRIES: usize = 200_000;
/// Programmers take these too, though bitsweep reads none of them.
const FLASHABLE: [&str; 12] =
    ["img", "hex", "dfu", "uf2", "jed", "fs", "rbt", "rpd", "xsvf", "jam", "jbc", "vme"];
/// Not searched: version control, bitsweep's own work, and a file server's snapshots.
const SKIPPED_FOLDERS: [&str; 6] = [".git", ".svn", ".hg", ".bitsweep", ".snapshot", ".zfs"];
const HARMLESS: [&str; 3] = ["readme.md", "thumbs.db", "desktop.ini"];

/// What lies in a folder.
#[derive(Default)]
pub struct FolderContents {
    /// The folders of deposits, which are not searched further.
    pub deposits: Vec<PathBuf>,
    /// Everything outside those folders, broken links included.
    pub files: Vec<PathBuf>,
}

impl FolderContents {
    /// Links are followed, as they would be by whoever flashes.
    pub fn of(root: &Path) -> Result<Self> {
        let mut contents = Self::default();
        let mut entries = WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
        for _ in 0..=MOST_ENTRIES {
            let entry = match entries.next() {
                None => return Ok(contents),
                Some(Ok(entry)) => entry,
                Some(Err(error)) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    if path.is_dir() && error.loop_ancestor().is_none() {
                        let cause = std::io::Error::from(error).kind();
                        return Err(Error::failed(format!("cannot search {}: {cause}", path.display())));
                    }
                    contents.files.push(path);
                    continue;
                }
            };
            let (path, name) = (entry.path().to_owned(), name_of(entry.path()));
            if !entry.file_type().is_dir() {
                contents.files.push(path);
            } else if SKIPPED_FOLDERS.contains(&name.as_str()) || name.starts_with(scratch::PREFIX) {
                entries.skip_current_dir();
            } else if store::is_deposit_folder(&path) {
                contents.deposits.push(path);
                entries.skip_current_dir();
            }
        }
        Err(Error::failed(format!("{} has more than the limit of {MOST_ENTRIES} entries", root.display())))
    }
}

/// Judges the files in a deposit's folder that its manifest does not list, as `judge` does.
pub fn in_deposit(deposit: &Deposit) -> Result<Vec<String>> {
    let manifest = &deposit.manifest;
    let files = manifest.files.iter().map(|file| file.path.clone());
    let sources = manifest.inputs.iter().map(InputRecord::archived_path);
    let names = files.chain(sources).chain([MANIFEST_FILE.to_owned()]);
    let listed: HashSet<_> = names.map(|name| deposit.dir.join(name)).collect();
    let mut unlisted = Vec::new();
    let mut folders = vec![deposit.dir.clone()];
    // A folder inside a deposit is part of it, whatever its name.
    while let Some(folder) = folders.pop() {
        let FolderContents { deposits, files } = FolderContents::of(&folder)?;
        let is_link = |dir: &PathBuf| dir.is_symlink();
        let (links, inner): (Vec<_>, Vec<_>) = deposits.into_iter().partition(is_link);
        folders.extend(inner);
        unlisted.extend([links, files].into_iter().flatten().filter(|path| !listed.contains(path)));
    }
    judge(unlisted.iter(), std::slice::from_ref(deposit))
}

/// Fails for a file that could be flashed, unless it has the bytes of an image of `builds` that meets
/// timing. Returns a warning for each other file, except those that tools and desktops leave everywhere.
pub fn judge<'a>(paths: impl Iterator<Item = &'a PathBuf>, deposits: &[Deposit]) -> Result<Vec<String>> {
    let images =
        || deposits.iter().flat_map(|deposit| deposit.manifest.images().map(move |file| (deposit, file)));
    let shown = |path| deposits.iter().fold(path, |path, deposit| deposit.shown(path));
    let own_extensions: HashSet<_> = images().map(|(_, file)| extension(Path::new(&file.path))).collect();
    let (mut unproven, mut warnings) = (Vec::new(), Vec::new());
    for path in paths.map(PathBuf::as_path) {
        let (name, extension, shown) = (name_of(path).to_lowercase(), extension(path), shown(path).display());
        let is_latest_note = store::latest_note(&path.with_extension("")) == path;
        let is_harmless = name.starts_with('.') || HARMLESS.contains(&name.as_str()) || is_latest_note;
        let has_image_name =
            is_named_as_image(path) || !extension.is_empty() && own_extensions.contains(&extension);
        if path.is_file() && (has_image_name && !is_harmless || bitstream::holds_image(path)) {
            let digest = Digest::of_file(path).ok();
            match images()
                .find(|(deposit, file)| Some(file.sha256) == digest && deposit.manifest.waiver.is_none())
            {
                Some((deposit, file)) => {
                    warnings.push(format!("{shown} is a copy of {}/{}", deposit.label(), file.path))
                }
                None => unproven.push(shown.to_string()),
            }
        } else if !path.exists() {
            warnings.push(format!("{shown} is a link that leads nowhere"));
        } else if !is_harmless {
            warnings.push(format!("{shown} is part of no build"));
        }
    }
    if unproven.is_empty() {
        return Ok(warnings);
    }
    Err(Error::failed(format!(
        "no manifest lists {}, so nothing proves its timing",
        inputs::some_of(&unproven)
    ))
    .help("keep images that bitsweep did not deposit outside Images/"))
}

pub fn is_named_as_image(path: &Path) -> bool {
    bitstream::has_image_name(path) || FLASHABLE.contains(&extension(path).as_str())
}
