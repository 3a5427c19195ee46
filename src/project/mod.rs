//! What other tools' projects and netlists say, and which files they need. They are parsed, never run.

mod netlist;
pub mod paths;
pub mod qsf;
pub mod tcl;
mod tree;
mod xml;
pub mod xpr;

use std::path::{Path, PathBuf};

pub use netlist::Netlist;
pub use tree::Tree;
pub use xml::Element;

use crate::base::paths::extension;
use crate::base::{Error, Result};

/// A project that the vendor's tool reads itself. Paths are absolute.
#[derive(Default)]
pub struct Project {
    pub file: PathBuf,
    pub name: String,
    /// Quartus: which of the project's sets of settings is built.
    pub revision: Option<String>,
    pub part: Option<String>,
    pub top: Option<String>,
    pub seed: Option<u64>,
    /// The count changes the fit, so a seed that the project knows to be good needs it.
    pub threads: Option<i64>,
    /// The files that the project lists, as far as they exist.
    pub sources: Vec<PathBuf>,
    /// The files that may give the top level's pins and clocks.
    pub constraints: Vec<PathBuf>,
    /// The scripts that the project runs around the steps of a trial, by the name of our hook.
    pub hooks: Vec<(&'static str, PathBuf)>,
    /// Whether the project runs a script of its own once its images are written.
    pub has_late_script: bool,
    /// Folders in which any file may count, such as repositories of IP.
    pub libraries: Vec<PathBuf>,
    /// Where the tool writes its results.
    pub output_dirs: Vec<PathBuf>,
    /// What a sweep does otherwise than the project would.
    pub warnings: Vec<String>,
}

impl Project {
    pub const EXTENSIONS: [&str; 3] = ["qpf", "qsf", "xpr"];

    pub fn read(path: &Path) -> Result<Self> {
        match extension(path).as_str() {
            "qpf" | "qsf" => qsf::project(path),
            "xpr" => Ok(xpr::Xpr::read(path)?.project()),
            _ => Err(Error::bad_input(format!("{} is not a project", path.display()))
                .help("a project is a Quartus .qpf or .qsf, or a Vivado .xpr")),
        }
    }

    pub fn dir(&self) -> &Path {
        paths::folder(&self.file)
    }
}
