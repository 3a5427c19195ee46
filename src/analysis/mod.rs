//! Reads finished work, whoever built it, for `timing`, `inspect`, `compare` and `explain`.

mod compare;
mod compared_run;
mod explained;
mod inspect;
mod report_sets;

pub use compare::{Compared, compare};
pub use explained::{Explained, explain_reports, explain_run};
pub use inspect::Inspected;
pub use report_sets::report_sets;
