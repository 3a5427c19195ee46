//! The path details that `report_timing_summary` and `report_timing` print alike.

use super::cell_table::CellTable;
use crate::reports::reader::LineReader;
use crate::reports::report::{Report, Stage};
use crate::reports::text::{self, between, number_after, starts};
use crate::timing::{Check, Slack, TimedPath};

/// As in `net (fo=12, routed)`.
const NET: &str = "net (fo=";

#[derive(Default)]
pub(super) struct PathDetails {
    open: Option<TimedPath>,
    /// Set once the open path's table has started.
    table: Option<CellTable>,
    /// The least that the delay of any net rests on. Before 2023.1 nothing else tells the stage.
    pub net_stage: Option<Stage>,
    /// Among the paths that the user told Vivado to ignore, whose slack is no failure.
    pub ignoring: bool,
}

impl PathDetails {
    /// `line` has no indent. This runs for every line of a huge report, so the common case is short.
    pub fn line(&mut self, line: &str, report: &mut Report) {
        if let (Some(table), Some(path)) = (&mut self.table, &self.open) {
            table.line(line, &path.to);
        }
        if starts(line, NET) {
            let mut rest = &line.as_bytes()[NET.len()..];
            while let [b'0'..=b'9' | b',' | b' ', after @ ..] = rest {
                rest = after;
            }
            let stage = match rest {
                [b'r', ..] if rest.starts_with(b"routed)") => Stage::Routed,
                [b'e', ..] if rest.starts_with(b"estimated)") => Stage::Placed,
                [b'u', ..] if rest.starts_with(b"unplaced)") => Stage::Synthesized,
                _ => return,
            };
            self.net_stage = Some(self.net_stage.map_or(stage, |known| known.min(stage)));
        } else if starts(line, "Slack (") || starts(line, "Slack:") {
            self.close(report);
            let slack = number_after(line, ":").and_then(Slack::from_ns).filter(|_| !self.ignoring);
            // Vivado compares before it rounds, so the word outranks the figure.
            let signed = |slack: Slack| match line.contains("VIOLATED") {
                true => slack.min(Slack::from_ps(-1)),
                false => slack.max(Slack::ZERO),
            };
            let wanted = |slack: &Slack| slack.is_negative() || report.evidence.wants_path(*slack);
            self.open = slack.map(signed).filter(wanted).map(|slack| TimedPath::new(Check::Setup, slack));
        } else if let (Some(path), None) = (&mut self.open, &self.table) {
            if !starts(line, "Location") {
                describe(path, line);
            } else if report.failing.is_some() || report.evidence.wants_path(path.slack) {
                self.table = Some(CellTable::default());
            } else {
                self.close(report);
            }
        }
    }

    pub fn close(&mut self, report: &mut Report) {
        let cells = self.table.take().map(CellTable::cells).unwrap_or_default();
        let Some(mut path) = self.open.take().filter(|path| !path.to.is_empty()) else { return };
        path.from_clock.take_if(|launching| *launching == path.clock);
        if path.slack.is_negative() {
            let clock = Some(path.clock.as_str()).filter(|clock| !clock.is_empty());
            report.evidence.measure(path.check.clone(), clock, path.slack, None);
        }
        report.add_path(path, cells);
    }
}

fn describe(path: &mut TimedPath, line: &str) {
    if line.starts_with('(') {
        if let Some((_, rest)) = line.split_once("clocked by ") {
            let clock = rest.split([' ', ')']).next().unwrap_or_default().trim_end_matches('\'').to_owned();
            if path.to.is_empty() { path.from_clock = Some(clock) } else { path.clock = clock }
        }
        return;
    }
    let Some((key, value)) = line.split_once(':') else { return };
    let value = value.trim();
    match key {
        "Source" => path.from = value.to_owned(),
        "Destination" => path.to = value.to_owned(),
        "Path Type" => {
            path.check = match value.split(' ').next() {
                Some("Hold" | "Min") => Check::Hold,
                Some("Recovery") => Check::Recovery,
                Some("Removal") => Check::Removal,
                _ => Check::Setup,
            }
        }
        "Data Path Delay" => {
            path.logic_ns = between(value, "logic ", "ns").and_then(text::number);
            path.routing_ns = between(value, "route ", "ns").and_then(text::number);
        }
        "Logic Levels" => path.logic_levels = text::leading_number(value).map(|levels| levels as u32),
        _ => {}
    }
}

/// `report_timing` shows chosen paths. It can prove a failure, but never a pass.
#[derive(Default)]
pub(super) struct PathReport(PathDetails);

impl LineReader for PathReport {
    fn line(&mut self, line: &str, report: &mut Report) {
        super::header::read_header(line, report);
        self.0.line(line.trim_ascii_start(), report);
    }

    fn finish(&mut self, report: &mut Report, _: bool) {
        self.0.close(report);
        report.stage = report.stage.or(self.0.net_stage);
    }
}
