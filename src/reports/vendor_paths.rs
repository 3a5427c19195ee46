//! The failing paths of Vivado and Quartus, cell by cell, with the lines of source that the tools give.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::formats::recognise;
use super::intel::kernel_lines::KernelLines;
use super::intel::without_entities;
use super::kind::ReportKind;
use super::path_cells::{VendorPath, keep_worst};
use super::reader::ReportFormat;
use super::report::Report;
use super::stream::ReportStream;
use crate::timing::{SourceLine, TimedPath};

/// The flows write both files when a trial misses. The first is the tool's own report of paths.
const SLOW_PATHS: &str = "slow_paths.txt";
/// A cell, a file and a line in each row, with tabs between them.
const CELL_SOURCES: &str = "cell_sources.txt";

#[derive(Default)]
pub struct VendorPaths {
    /// The worst first, with one for each pair of ends and each check.
    pub paths: Vec<VendorPath>,
    /// `None` if there is no report of paths from either vendor.
    pub tool: Option<&'static str>,
    /// The top module, where a report names it.
    pub top: Option<String>,
    pub kernel_lines: KernelLines,
    cell_lines: HashMap<String, SourceLine>,
}

impl VendorPaths {
    /// `known` are the paths of the verdict. A file that cannot be read only adds nothing.
    pub fn read(known: &[TimedPath], reports: &[PathBuf], folders: &[PathBuf]) -> Self {
        let mut found = Self::default();
        found.paths.extend(known.iter().map(|path| VendorPath { path: path.clone(), cells: Vec::new() }));
        let listed: Vec<_> = folders.iter().map(|folder| folder.join(SLOW_PATHS)).collect();
        for report in reports.iter().chain(&listed).filter_map(|file| with_paths(file)) {
            found.paths.extend(report.failing.into_iter().flatten());
            let is_vivados = matches!(report.kind, ReportKind::TimingSummary | ReportKind::TimingPaths);
            found.tool = Some(if is_vivados { "vivado" } else { "quartus" });
            // Quartus names the revision instead.
            found.top = found.top.or(report.design.filter(|_| is_vivados));
        }
        keep_worst(&mut found.paths);
        for table in folders.iter().filter_map(|folder| ReportStream::open(&folder.join(CELL_SOURCES)).ok()) {
            let _ = table.each_line(|row| found.cell_lines.extend(cell_line(row)));
        }
        found.kernel_lines = KernelLines::beside(reports);
        found
    }

    pub fn cell_line(&self, cell: &str) -> Option<&SourceLine> {
        self.cell_lines.get(&without_entities(cell))
    }
}

fn cell_line(row: &str) -> Option<(String, SourceLine)> {
    let [cell, file, line] = row.split('\t').collect::<Vec<_>>()[..] else { return None };
    Some((without_entities(cell), SourceLine::new(file, line.parse().ok().filter(|line| *line > 0)?)))
}

fn with_paths(file: &Path) -> Option<Report> {
    use ReportKind::{FailingPaths, StaReport, TimingPaths, TimingSummary};
    let stream = ReportStream::open(file).ok().filter(|stream| stream.check_size().is_ok())?;
    let ReportFormat::Lines(kind @ (TimingSummary | TimingPaths | StaReport | FailingPaths), mut reader) =
        recognise(&stream.head)?
    else {
        return None;
    };
    let mut report = Report { failing: Some(Vec::new()), ..Report::new(kind) };
    let whole_line = stream.each_line(|line| reader.line(line, &mut report)).ok()?;
    reader.finish(&mut report, whole_line);
    Some(report)
}
