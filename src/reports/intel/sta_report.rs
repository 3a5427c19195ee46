//! The Timing Analyzer's panels: `.sta.rpt`, `.failing_clocks.rpt` and `.failing_paths.rpt`.

use super::default_clocks::DefaultClocks;
use super::names::{check_named, clock_named, version};
use super::panels::{Panels, Row, is_failing_clocks_header};
use super::unclocked::UnclockedSources;
use crate::reports::kind::ReportKind;
use crate::reports::path_cells::PathCell;
use crate::reports::reader::{Head, LineReader, ReportFormat};
use crate::reports::report::Report;
use crate::reports::text;
use crate::timing::{Check, Evidence, FailureKind, Proof, Slack, TimedPath};

/// Checks of the Timing Closure Summary that have no slack in a summary of their own.
const INTERFACE_CHECKS: [&str; 3] = ["(DDR)", "(TCCS)", "(RSKM)"];

pub fn recognise(head: &Head) -> Option<ReportFormat> {
    let first = head.first().trim_start_matches("TimeQuest ");
    let starts_paths =
        |line: &str| line.starts_with("; Command Info") || line.starts_with("Report Timing: Found");
    let kind = if first.starts_with("Timing Analyzer report for ") {
        ReportKind::StaReport
    } else if first == "Clock domains failing timing" || head.top(3).any(is_failing_clocks_header) {
        ReportKind::FailingClocks
    } else if head.top(3).any(starts_paths) {
        ReportKind::FailingPaths
    } else {
        return None;
    };
    Some(ReportFormat::lines(kind, StaReport::default()))
}

#[derive(Default)]
struct StaReport {
    panels: Panels,
    paths: PathPanels,
    default_clocks: DefaultClocks,
    unclocked: UnclockedSources,
    ending: Ending,
}

impl LineReader for StaReport {
    fn line(&mut self, line: &str, report: &mut Report) {
        self.ending.line(line);
        let Some(row) = self.panels.row(line) else { return self.sentence(line.trim_start(), report) };
        match row.title {
            title if title.ends_with("Timing Analyzer Summary") => match row.first() {
                "Device Name" | "Device" => report.part = Some(row.at(1).to_owned()),
                "Revision Name" => report.design = Some(row.at(1).to_owned()),
                key if key.ends_with("Version") => report.tool_version = version(row.at(1)),
                _ => {}
            },
            _ if row.is_header() || self.unclocked.row(&row) => {}
            "Path Summary" | "Statistics" => self.paths.detail(&row),
            "Data Arrival Path" => self.paths.cell(&row),
            _ if row.get("From Node").is_some() && row.get("Latch Clock").is_some() => {
                self.paths.listed(&row, report)
            }
            _ => {
                if summary_row(&row, &mut report.evidence).is_none() {
                    report.garbled(line);
                }
            }
        }
    }

    fn finish(&mut self, report: &mut Report, _: bool) {
        report.tool = Some("quartus");
        self.paths.close(report);
        self.default_clocks.mark(&mut report.evidence);
        self.unclocked.note(&mut report.evidence);
        match report.kind {
            ReportKind::StaReport if self.ending.is_reached() => {
                report.evidence.proof = Proof::Slacks;
                report.evidence.lists_every_clock = true;
            }
            ReportKind::StaReport => report.cut_short("its last panel"),
            ReportKind::FailingClocks => {
                report.evidence.has_shell = true;
                report.evidence.stated_failure =
                    Some("a list of failing clocks is written only when timing fails".into());
            }
            _ => {}
        }
    }
}

impl StaReport {
    fn sentence(&mut self, line: &str, report: &mut Report) {
        if !self.ending.past_contents && report.written.is_none() {
            report.written = text::date(line);
        }
        self.default_clocks.line(line);
        self.unclocked.line(line);
        self.paths.sentence(line, report);
        if line.starts_with("Critical Warning") && line.contains("Timing requirements not met") {
            report.evidence.stated_failure = Some("Quartus says that timing requirements are not met".into());
        }
    }
}

/// Most reports end with their messages. Quartus Pro puts further panels after them, and 19.1 can
/// leave them empty, so the table of contents says where the end is.
#[derive(Default)]
struct Ending {
    last_title: String,
    past_contents: bool,
    in_last_panel: bool,
    in_rows: bool,
    has_closing_message: bool,
}

impl Ending {
    fn line(&mut self, line: &str) {
        self.past_contents |= line.starts_with('+');
        self.has_closing_message |=
            line.starts_with("Info") && line.contains("Timing Analyzer was successful");
        if !self.past_contents {
            let entry = line.trim().split_once(". ").filter(|(number, _)| number.parse::<u32>().is_ok());
            entry.into_iter().for_each(|(_, title)| title.clone_into(&mut self.last_title));
        } else if self.in_last_panel {
            self.in_rows = line.starts_with(';') || self.in_rows && !line.is_empty();
        } else {
            self.in_last_panel = line.starts_with(';') && line.trim_matches([';', ' ']) == self.last_title;
        }
    }

    fn is_reached(&self) -> bool {
        if self.last_title.is_empty() || self.last_title.ends_with("Messages") {
            self.has_closing_message
        } else {
            self.in_last_panel && !self.in_rows
        }
    }
}

/// `None` when a row should hold a slack and does not.
pub(super) fn summary_row(row: &Row, evidence: &mut Evidence) -> Option<()> {
    let total = row.get("End Point TNS").and_then(text::slack);
    if let Some(analysis) = row.get("Timing analysis") {
        evidence.measure(check_named(analysis), row.get("Clock"), text::slack(row.get("Slack")?)?, total);
        return Some(());
    }
    match row.title {
        "Clocks" => {
            let period = row.get("Period").and_then(text::number).filter(|period| *period > 0.0);
            let mhz = period.map(|period| text::round_mhz(1000.0 / period));
            evidence.clock(row.first()).target_mhz = mhz;
            evidence
                .derived_clocks
                .extend((row.get("Type") == Some("Generated")).then(|| row.first().to_owned()));
            let targets = row.get("Targets").unwrap_or_default().trim_matches(['{', '}']).split_whitespace();
            evidence.constrained_nets.extend(targets.filter_map(|target| Some((target.to_owned(), mhz?))));
        }
        "Multicorner Timing Analysis Summary" => {
            // The rows of clocks repeat the summaries, and come twice: the second time they hold TNS.
            for (index, title) in row.header.iter().enumerate().filter(|_| row.first() == "Worst-case Slack")
            {
                if let Some(slack) = text::slack(row.at(index)) {
                    evidence.measure(check_named(title), None, slack, None);
                }
            }
        }
        "Timing Closure Summary" => {
            if row.at(1) == "Fail" && INTERFACE_CHECKS.iter().any(|mark| row.first().contains(mark)) {
                evidence.failures.push((FailureKind::Other, format!("Quartus fails the {}", row.first())));
            }
        }
        "Unconstrained Paths Summary" | "Unconstrained Paths" => {
            let count = text::number(row.at(1)).filter(|count| *count > 0.0);
            if let (Some(count), "Unconstrained Input Ports" | "Unconstrained Output Ports") =
                (count, row.first())
            {
                evidence.not_checked.push(format!("{} ({count})", row.first().to_lowercase()));
            }
        }
        title if title.ends_with("Fmax Summary") => {
            let fmax = row.get("Restricted Fmax").and_then(text::leading_number);
            if let Some((clock, mhz)) = row.get("Clock Name").zip(fmax) {
                evidence.limit_fmax(clock, mhz);
            }
        }
        title => {
            let name = title.strip_suffix(" Summary");
            if let Some((name, figure)) = name.zip(row.get("Slack")).filter(|(_, figure)| !is_blank(figure)) {
                evidence.measure(
                    check_named(name),
                    row.get("Clock").and_then(clock_named),
                    text::slack(figure)?,
                    total,
                );
            }
        }
    }
    Some(())
}

fn is_blank(cell: &str) -> bool {
    matches!(cell, "" | "N/A" | "n/a" | "--" | "-")
}

/// The output of `report_timing`: a table of paths, then panels for each.
#[derive(Default)]
struct PathPanels {
    check: Option<Check>,
    open: Option<TimedPath>,
    cells: Vec<PathCell>,
    in_data_delays: bool,
}

impl PathPanels {
    fn sentence(&mut self, line: &str, report: &mut Report) {
        if let Some(found) = text::between(line, "Report Timing: Found ", " path") {
            self.check = Some(check_named(found));
        } else if let Some((check, rest)) =
            line.strip_prefix("Path #").and_then(|rest| rest.split_once(" slack is "))
        {
            self.close(report);
            let slack = text::leading_number(rest).and_then(Slack::from_ns);
            self.open = slack.map(|slack| TimedPath::new(check_named(check), slack));
        }
    }

    /// Standard editions name the check in the title: `Slow 1200mV 85C Model Setup: 'clk'`.
    fn listed(&self, row: &Row, report: &mut Report) {
        let check = row.title.split_once(": '").map(|(title, _)| check_named(title)).or(self.check.clone());
        let Some((check, slack)) = check.zip(row.get("Slack").and_then(text::slack)) else { return };
        let mut path = TimedPath::new(check, slack);
        for (index, title) in row.header.iter().enumerate() {
            describe(&mut path, title, row.at(index));
        }
        keep(path, Vec::new(), report);
    }

    fn detail(&mut self, row: &Row) {
        let Some(path) = &mut self.open else { return };
        let delay = row.get("Total Delay").and_then(text::number);
        match row.first() {
            "Number of Logic Levels" => {
                path.logic_levels = row.get("Count").and_then(|count| count.parse().ok())
            }
            "Data" => self.in_data_delays = true,
            "Clock" | "Required Path" => self.in_data_delays = false,
            "IC" | "Routing Element" if self.in_data_delays => add(&mut path.routing_ns, delay),
            "Cell" | "uTco" if self.in_data_delays => add(&mut path.logic_ns, delay),
            key => describe(path, key, row.at(1)),
        }
    }

    fn cell(&mut self, row: &Row) {
        if let Some(path) = &self.open {
            super::arrival_path::add_row(row, path, &mut self.cells);
        }
    }

    fn close(&mut self, report: &mut Report) {
        let cells = std::mem::take(&mut self.cells);
        if let Some(path) = self.open.take().filter(|path| !path.to.is_empty()) {
            keep(path, cells, report);
        }
    }
}

fn add(sum: &mut Option<f64>, delay: Option<f64>) {
    *sum = Some(((sum.unwrap_or(0.0) + delay.unwrap_or(0.0)) * 1000.0).round() / 1000.0);
}

fn describe(path: &mut TimedPath, key: &str, value: &str) {
    let clock = || value.trim_end_matches(" (INVERTED)").to_owned();
    match key {
        "From Node" => path.from = value.to_owned(),
        "To Node" => path.to = value.to_owned(),
        "Launch Clock" => path.from_clock = Some(clock()),
        "Latch Clock" => path.clock = clock(),
        _ => {}
    }
}

fn keep(mut path: TimedPath, cells: Vec<PathCell>, report: &mut Report) {
    path.from_clock.take_if(|launching| *launching == path.clock);
    if path.slack.is_negative() {
        report.evidence.measure(path.check.clone(), clock_named(&path.clock), path.slack, None);
    }
    report.add_path(path, cells);
}
