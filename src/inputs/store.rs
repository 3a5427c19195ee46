//! Snapshots of the inputs, by content, so that an edit during a sweep changes nothing.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::backdated;
use crate::base::{Digest, Error, IoContext, Result, files};
use crate::workspace::StateDir;

/// A larger file is streamed, and not searched for the files that it names.
const LARGEST_IN_MEMORY: u64 = 16 << 20;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Debug)]
pub struct InputStore {
    dir: PathBuf,
}

#[derive(Clone, Copy, Debug)]
pub struct Snapshot {
    pub digest: Digest,
    pub size: u64,
    pub executable: bool,
}

impl InputStore {
    pub fn new(state_dir: &StateDir) -> Self {
        Self { dir: state_dir.inputs() }
    }

    pub fn path(&self, digest: &Digest) -> PathBuf {
        self.dir.join(digest.to_string())
    }

    fn holds(&self, digest: &Digest, size: u64) -> bool {
        self.path(digest).metadata().is_ok_and(|stored| stored.len() == size)
    }

    /// Stores a file. Also returns the file's content, unless the file is large.
    pub fn add_file(&self, path: &Path) -> Result<(Snapshot, Vec<u8>)> {
        let mut file = File::open(path).reading(path)?;
        let metadata = file.metadata().reading(path)?;
        backdated::refuse(path, &metadata)?;
        let executable = metadata.permissions().mode() & 0o100 != 0;
        if metadata.len() > LARGEST_IN_MEMORY {
            let (mut digest, mut size) = Digest::copying(file, io::sink()).reading(path)?;
            if !self.holds(&digest, size) {
                (digest, size) = self.add_stream(File::open(path).reading(path)?)?;
            }
            return Ok((Snapshot { digest, size, executable }, Vec::new()));
        }
        let mut content = Vec::new();
        file.read_to_end(&mut content).reading(path)?;
        Ok((Snapshot { executable, ..self.add_bytes(&content)? }, content))
    }

    pub fn add_bytes(&self, content: &[u8]) -> Result<Snapshot> {
        let (digest, size) = (Digest::of(content), content.len() as u64);
        if !self.holds(&digest, size) {
            files::write_atomically(&self.path(&digest), content)?;
        }
        Ok(Snapshot { digest, size, executable: false })
    }

    fn add_stream(&self, from: File) -> Result<(Digest, u64)> {
        files::create_dir(&self.dir)?;
        let mut builder = tempfile::Builder::new();
        let copy = builder.permissions(fs::Permissions::from_mode(0o666)).tempfile_in(&self.dir);
        let mut copy = copy.or_site("write in", &self.dir)?;
        let (digest, size) = Digest::copying(from, &mut copy).or_site("write in", &self.dir)?;
        copy.persist(self.path(&digest)).map_err(|failure| failure.error).or_site("write in", &self.dir)?;
        Ok((digest, size))
    }

    /// The stored copy, checked. A damaged or deleted one is made again if the file `origin` has not changed.
    pub fn checked(&self, digest: &Digest, origin: &Path) -> Result<PathBuf> {
        let path = self.path(digest);
        if Digest::of_file(&path).is_ok_and(|found| found == *digest) {
            return Ok(path);
        }
        let _ = fs::remove_file(&path);
        match File::open(origin).ok().map(|file| self.add_stream(file)).transpose()? {
            Some((found, _)) if found == *digest => Ok(path),
            _ => Err(Error::site(format!("the staged copy of {} is lost or damaged", origin.display()))
                .help("run the command again")),
        }
    }
}

/// Copies a stored file, since tools rewrite their inputs. With `text`, a byte order mark is dropped:
/// several tools take one for a syntax error.
pub fn copy_out(stored: &Path, to: &Path, executable: bool, text: bool) -> io::Result<()> {
    let mut from = File::open(stored)?;
    let mode = if executable { 0o777 } else { 0o666 };
    let mut copy = File::options().write(true).create(true).truncate(true).mode(mode).open(to)?;
    let mut start = Vec::new();
    (&mut from).take(BYTE_ORDER_MARK.len() as u64).read_to_end(&mut start)?;
    if !(text && start == BYTE_ORDER_MARK) {
        copy.write_all(&start)?;
    }
    io::copy(&mut from, &mut copy).map(drop)
}
