//! Vivado and Vitis HLS.

mod checks;
pub(super) mod hls;
mod log;
mod paths;
mod prm;
mod timing_summary;
mod utilization;

pub(super) use log::recognise_log;

use super::recognise::{Format, Head};
use super::report::{Kind, Reader, Report, Stage};
use super::text;

/// The header block, and the title that follows it, fit in this many lines.
const TITLE_WITHIN: usize = 20;

pub(super) fn recognise_report(head: &Head) -> Option<Format> {
    // Vivado echoes reports into its log, so only the top of the file counts.
    let titled = |title: &str| head.top(TITLE_WITHIN).any(|line| line == title);
    let starts_like_report =
        ["Copyright", "--", "|", "=="].iter().any(|start| head.first().starts_with(start));
    let has_header =
        starts_like_report && head.top(TITLE_WITHIN).any(|line| line.starts_with("| Tool Version"));
    let is = |command: &str, title: &str| {
        let commanded = || {
            head.top(TITLE_WITHIN)
                .filter_map(header_field)
                .any(|(key, value)| key == "Command" && value.split(' ').next() == Some(command))
        };
        head.first() == title || has_header && (titled(title) || commanded())
    };
    match () {
        () if is("report_timing_summary", "Timing Summary Report") => {
            Format::lines(Kind::TimingSummary, timing_summary::TimingSummary::default())
        }
        () if is("report_timing", "Timing Report") => {
            Format::lines(Kind::TimingPaths, paths::PathReport::default())
        }
        () if is("report_route_status", "Design Route Status") => {
            Format::lines(Kind::RouteStatus, checks::RouteStatus::default())
        }
        () if is("report_bus_skew", "Bus Skew Report") => {
            Format::lines(Kind::BusSkew, checks::BusSkew::default())
        }
        () if is("report_drc", "Report DRC") => Format::lines(Kind::Drc, checks::Drc::default()),
        () if is("report_utilization", "Utilization Design Information") => {
            Format::lines(Kind::Utilization, utilization::Utilization::default())
        }
        () if has_header => Format::lines(Kind::VivadoReport, HeaderOnly),
        () if head.top(2).any(|line| line.starts_with("== ") && line.contains(" HLS Report for '")) => {
            Format::lines(Kind::HlsCsynth, hls::Csynth::default())
        }
        () if head.top(2).any(|line| line == "Configuration Memory information") => {
            Format::lines(Kind::Prm, prm::Prm::default())
        }
        () => None,
    }
}

/// A report that says nothing that we use, such as power or methodology.
struct HeaderOnly;

impl Reader for HeaderOnly {
    fn line(&mut self, line: &str, report: &mut Report) {
        read_header(line, report);
    }

    fn finish(&mut self, _: &mut Report, _: bool) {}
}

fn header_field(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.strip_prefix("| ")?.split_once(": ")?;
    Some((key.trim(), value.trim()))
}

fn read_header(line: &str, report: &mut Report) {
    let Some((key, value)) = header_field(line) else { return };
    match key {
        "Tool Version" => {
            report.tool = Some("vivado");
            report.tool_version = text::between(value, "v.", " ").map(str::to_owned);
        }
        "Design" => report.design = Some(value.to_owned()),
        "Device" => report.part = Some(value.to_owned()),
        "Date" => {
            let date = value.split_whitespace().skip(1).collect::<Vec<_>>().join(" ");
            report.written = jiff::civil::DateTime::strptime("%b %d %H:%M:%S %Y", date).ok();
        }
        "Design State" => {
            let stage = match value.to_lowercase().as_str() {
                "routed" | "fully routed" => Stage::Routed,
                "physopt postroute" => Stage::OptimizedAfterRouting,
                state if state.contains("place") || state.contains("route") => Stage::Placed,
                _ => Stage::Synthesized,
            };
            // With -append one file holds several reports, and the earliest spoils the rest.
            report.stage = Some(report.stage.map_or(stage, |known| known.min(stage)));
        }
        _ => {}
    }
}
