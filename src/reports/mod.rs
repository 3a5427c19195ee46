//! Reads the tools' reports, and judges the reports of one compile as a `ReportSet`.
//!
//! formats.rs lists the readers, each of which turns one file into a `Report`. `folder` and `listed`
//! gather the reports of a compile, `signoff` says which of them count, and `report_set` judges them.

mod amd;
mod board_shell;
pub mod compare;
mod console_log;
mod folder;
mod formats;
mod intel;
mod kind;
mod listed;
mod nextpnr;
mod outcome;
mod path_cells;
#[cfg(test)]
mod properties;
mod read;
mod reader;
mod report;
mod report_file;
mod report_set;
mod signoff;
mod stream;
mod text;
mod vendor_paths;
mod watch;

pub use amd::xclbin::Xclbin;
pub use folder::{find_in_folder, judge_folder, judge_named};
pub use intel::kernel_lines::KernelLines;
pub use kind::ReportKind;
pub use listed::{CONSOLE_LOG, ListedFile, Listing, judge_listed};
pub use nextpnr::route::{Hop, Route, SLOW_PATHS, read_routes, store_routes};
pub use outcome::LogOutcome;
pub use path_cells::{PathCell, VendorPath};
pub use read::{read, traced_netlist};
pub use report::{Modules, Report};
pub use report_set::{ReportSet, judge_report};
pub use vendor_paths::VendorPaths;
pub use watch::Watch;
