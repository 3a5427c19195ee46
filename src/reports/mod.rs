//! One reader for each report format: text in, plain data out.

mod amd;
mod assess;
mod folder;
mod intel;
mod nextpnr;
mod read;
mod recognise;
mod report;
mod signoff;
mod source;
mod text;
mod watch;

pub use assess::{Assessment, Build, judge_files};
pub use folder::{judge_path, judge_together};
pub use read::read;
pub use report::{Kind, Modules, Outcome, Report};
pub use watch::Watch;
