//! Exit codes, and the error that carries one.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Ordered by gravity: where several apply, the greatest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Done,
    TimingMissed,
    TimingUnproven,
    Site,
    Failed,
    BadInput,
    Interrupted,
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Failed => 1,
            Self::BadInput => 2,
            Self::TimingMissed => 3,
            Self::TimingUnproven => 4,
            Self::Site => 5,
            Self::Interrupted => 130,
        }
    }
}

/// A place in one of the user's files. Lines and columns count from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file.display(), self.line, self.column)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub exit: Exit,
    /// What happened, with its cause.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    pub location: Option<Box<Location>>,
}

impl Error {
    pub fn new(exit: Exit, message: impl Into<String>) -> Self {
        Self { exit, message: message.into(), help: None, location: None }
    }

    pub fn bad_input(message: impl Into<String>) -> Self {
        Self::new(Exit::BadInput, message)
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(Exit::Failed, message)
    }

    pub fn site(message: impl Into<String>) -> Self {
        Self::new(Exit::Site, message)
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Keeps a location that is already known, which is the more exact one.
    pub fn at<'a>(mut self, location: impl Into<Option<&'a Location>>) -> Self {
        if self.location.is_none() {
            self.location = location.into().cloned().map(Box::new);
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{location}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Names the file in an I/O error, and says whose fault it is.
pub trait IoContext<T> {
    /// The user named this file, so failing to read it is bad input.
    fn reading(self, path: &Path) -> Result<T>;
    /// bitsweep chose this file, so failing to `verb` it is the site's fault.
    fn or_site(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn reading(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::bad_input(format!("cannot read {}: {cause}", path.display())))
    }

    fn or_site(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            let error = Error::site(format!("cannot {verb} {}: {cause}", path.display()));
            match cause.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    error.help("the disk is full; free some space, for example with `bitsweep clean`")
                }
                _ => error,
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Exit::*;

    #[test]
    fn the_gravest_code_wins() {
        let mut all = [Done, Failed, BadInput, TimingMissed, TimingUnproven, Site, Interrupted];
        all.sort_by(|a, b| b.cmp(a));
        assert_eq!(all.map(|exit| exit.code()), [130, 2, 1, 5, 4, 3, 0]);
    }
}
