//! The line of each kernel and loop, from the data behind the HTML report of aoc and oneAPI.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use serde_json::Value;

use crate::base::pattern;
use crate::reports::reader::LARGEST_DOCUMENT;
use crate::reports::stream::ReportStream;
use crate::timing::SourceLine;

/// From the compile's folder. Which of them exist depends on the release.
const FILES: [&str; 6] = [
    "reports/lib/json/loops.json",
    "reports/lib/json/loop_attr.json",
    "reports/resources/json/loops.ndjson",
    "reports/resources/json/loop_attr.ndjson",
    "reports/resources/json/summary.ndjson",
    "reports/lib/report_data.js",
];
/// How far below the compile's folder a timing report may lie, as in `build/output_files/`.
const DEEPEST_REPORT: usize = 3;

/// By `kernel` and by `kernel.B2`, with the kernel spelt as in the names of cells.
#[derive(Default)]
pub struct KernelLines(HashMap<String, SourceLine>);

impl KernelLines {
    pub(in crate::reports) fn beside(reports: &[PathBuf]) -> Self {
        let folders: BTreeSet<_> =
            reports.iter().flat_map(|report| report.ancestors().skip(1).take(DEEPEST_REPORT)).collect();
        let mut lines = Self::default();
        for file in folders.iter().rev().flat_map(|folder| FILES.map(|name| folder.join(name))) {
            if let Ok(bytes) = ReportStream::open(&file).and_then(|stream| stream.bytes(LARGEST_DOCUMENT)) {
                lines.read(&String::from_utf8_lossy(&bytes));
            }
        }
        lines
    }

    pub fn get(&self, name: &str) -> Option<&SourceLine> {
        self.0.get(name)
    }

    fn read(&mut self, text: &str) {
        let in_script =
            pattern!(r"var loopsJSON\s*=\s*'?(.*)").captures(text).map(|found| found[1].replace(r"\'", "'"));
        let documents = serde_json::Deserializer::from_str(in_script.as_deref().unwrap_or(text)).into_iter();
        documents.map_while(Result::ok).for_each(|document| self.note(&document));
    }

    fn note(&mut self, node: &Value) {
        let place = &node["debug"][0][0];
        let line = place["line"].as_u64().and_then(|line| u32::try_from(line).ok()).filter(|line| *line > 0);
        if let Some((file, line)) = place["filename"].as_str().zip(line) {
            for name in ["name", "compiler_name"].iter().filter_map(|key| node[key].as_str()) {
                let name = pattern!(r"^(?:Kernel: )?(?:k\d+_|_)?").replace(name, "");
                self.0.entry(name.into_owned()).or_insert_with(|| SourceLine::new(file, line));
            }
        }
        for child in ["children", "nodes"].iter().filter_map(|key| node[key].as_array()).flatten() {
            self.note(child);
        }
    }
}
