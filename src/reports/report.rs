//! What a reader makes of one file.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::kind::ReportKind;
use super::outcome::LogOutcome;
use super::path_cells::{self, PathCell, VendorPath};
use crate::timing::{Evidence, Resources, TimedPath, Usage};

/// Resources by kernel, or by instance path below the top.
pub type Modules = BTreeMap<String, Resources>;

/// How far the design had come when the report was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Estimated,
    Synthesized,
    Placed,
    Routed,
    OptimizedAfterRouting,
    Final,
}

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub kind: ReportKind,
    pub tool: Option<&'static str>,
    pub tool_version: Option<String>,
    pub part: Option<String>,
    pub design: Option<String>,
    pub stage: Option<Stage>,
    pub resources: Resources,
    pub modules: Modules,
    pub fmax_mhz: Option<f64>,
    pub actual_clock_mhz: Option<f64>,
    pub outcome: Option<LogOutcome>,
    /// The message that explains a failed outcome.
    pub cause: Option<String>,
    /// Why the file is not whole, as the end of a sentence that starts with its name.
    pub damage: Option<String>,
    /// What only this kind of report holds.
    #[serde(flatten)]
    pub details: BTreeMap<&'static str, Value>,
    #[serde(skip)]
    pub evidence: Evidence,
    #[serde(skip)]
    pub(super) written: Option<jiff::civil::DateTime>,
    /// A log that tells of placing or routing, and so of a compile.
    #[serde(skip)]
    pub(super) implements: bool,
    /// The file is of a simulator, an adviser or the like, and says nothing of the image.
    #[serde(skip)]
    pub(super) unrelated: bool,
    /// The failed outcome is that of an unrelated program, in a log that also tells of the compile.
    #[serde(skip)]
    pub(super) unrelated_failed: bool,
    /// Messages that the policy promotes to errors.
    #[serde(skip)]
    pub(super) promoted: Vec<String>,
    /// Every failing path with its cells. Readers gather them only if this is set.
    #[serde(skip)]
    pub(super) failing: Option<Vec<VendorPath>>,
}

impl Report {
    pub(super) fn new(kind: ReportKind) -> Self {
        Self {
            kind,
            tool: None,
            tool_version: None,
            part: None,
            design: None,
            stage: None,
            resources: Resources::new(),
            modules: Modules::new(),
            fmax_mhz: None,
            actual_clock_mhz: None,
            outcome: None,
            cause: None,
            damage: None,
            details: BTreeMap::new(),
            evidence: Evidence::default(),
            written: None,
            implements: false,
            unrelated: false,
            unrelated_failed: false,
            promoted: Vec::new(),
            failing: None,
        }
    }

    pub(super) fn compile_failed(&self) -> bool {
        self.outcome.is_some_and(LogOutcome::is_failure) && !self.unrelated && !self.unrelated_failed
    }

    pub(super) fn detail(&mut self, name: &'static str, value: impl Serialize) {
        self.details.insert(name, serde_json::to_value(value).unwrap_or_default());
    }

    /// The first figure wins, because reports repeat a name in later, narrower tables.
    pub(super) fn count(&mut self, name: &str, used: f64, available: Option<f64>) {
        self.resources.entry(name.to_owned()).or_insert(Usage { used, available });
    }

    pub(super) fn count_in(&mut self, module: &str, name: &str, used: f64) {
        self.modules
            .entry(module.to_owned())
            .or_default()
            .insert(name.to_owned(), Usage { used, available: None });
    }

    /// Notes the path's busy nets, and keeps its cells if they were asked for.
    pub(super) fn add_path(&mut self, mut path: TimedPath, cells: Vec<PathCell>) {
        for cell in cells.iter().rev().skip(1) {
            path.note_net(&cell.net, cell.fanout, Some(cell.routing_ns));
        }
        if let Some(paths) = self.failing.as_mut().filter(|_| path.slack.is_negative()) {
            path_cells::gather(paths, VendorPath { path: path.clone(), cells });
        }
        self.evidence.add_path(path);
    }

    pub(super) fn cut_short(&mut self, lacking: &str) {
        self.damage.get_or_insert_with(|| {
            format!("is cut short, or in a layout that is not known: it lacks {lacking}")
        });
    }

    pub(super) fn garbled(&mut self, line: &str) {
        self.damage
            .get_or_insert_with(|| format!("has a line that cannot be read: {}", super::text::excerpt(line)));
    }
}
