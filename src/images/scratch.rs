//! Temporary folders that can hold gigabytes, and so must not outlive a Ctrl-C.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tempfile::TempDir;

use crate::base::{Error, Exit, IoContext, Result};

static MADE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub fn folder_in(parent: &Path) -> Result<TempDir> {
    let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
    let dir = tempfile::Builder::new().prefix(".bitsweep-").tempdir_in(parent).or_site("write to", parent)?;
    made.push(dir.path().to_owned());
    Ok(dir)
}

/// For a command with nothing else to wind up: on a signal, removes the folders and exits.
pub fn remove_on_interrupt(report: impl FnOnce(&Error) + Send + 'static) -> Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])
        .map_err(|cause| Error::site(format!("cannot listen for signals: {cause}")))?;
    std::thread::spawn(move || {
        signals.forever().next();
        let made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
        for dir in made.iter() {
            let _ = std::fs::remove_dir_all(dir);
        }
        report(&Error::new(Exit::Interrupted, "interrupted"));
        std::process::exit(Exit::Interrupted.code().into());
    });
    Ok(())
}
