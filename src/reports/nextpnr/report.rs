//! The file that `--report` writes.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::common::{
    DEFAULT_MHZ, add_clock, count, edge, mark_default, note_limits, plain_name, slack_between,
};
use super::route::{Hop, Route, picoseconds};
use crate::reports::kind::ReportKind;
use crate::reports::reader::{Head, LARGEST_DOCUMENT, ReportFormat};
use crate::reports::report::Report;
use crate::timing::{Check, Crossing, Proof, Slack, TimedPath};

#[derive(Deserialize)]
struct ReportJson {
    fmax: BTreeMap<String, Fmax>,
    #[serde(default)]
    utilization: BTreeMap<String, CellCount>,
    #[serde(default)]
    critical_paths: Vec<CriticalPath>,
}

#[derive(Deserialize)]
struct Fmax {
    achieved: f64,
    constraint: f64,
}

#[derive(Deserialize)]
struct CellCount {
    used: f64,
    available: f64,
}

#[derive(Deserialize)]
struct CriticalPath {
    from: String,
    to: String,
    path: Vec<Segment>,
}

#[derive(Deserialize)]
struct Segment {
    #[serde(rename = "type")]
    kind: String,
    delay: f64,
    net: Option<String>,
    from: Option<PathEnd>,
    to: PathEnd,
    #[serde(default)]
    sources: Vec<String>,
}

#[derive(Deserialize)]
struct PathEnd {
    cell: String,
    #[serde(default)]
    port: String,
}

pub fn recognise(head: &Head) -> Option<ReportFormat> {
    is_report(head.json()?)
        .then_some(ReportFormat::Document(|stream| Ok(read_report(&stream.bytes(LARGEST_DOCUMENT)?))))
}

fn is_report(head: &str) -> bool {
    let first_key = head.split('"').nth(1).unwrap_or_default();
    matches!(first_key, "critical_paths" | "detailed_net_timings")
        || matches!(first_key, "fmax" | "utilization") && head.contains("\"constraint\"")
        || head.contains("\"fmax\"") && head.contains("\"utilization\"") && head.contains("\"available\"")
}

fn read_report(bytes: &[u8]) -> Report {
    let mut report = Report::new(ReportKind::NextpnrReport);
    report.tool = Some("nextpnr");
    let document: ReportJson = match serde_json::from_str(&String::from_utf8_lossy(bytes)) {
        Ok(document) => document,
        Err(cause) => {
            report.damage = Some(format!("is cut short, or in a layout that is not known: {cause}"));
            return report;
        }
    };
    for (cell_type, usage) in &document.utilization {
        count(&mut report, cell_type, usage.used, usage.available);
    }
    for (net, &Fmax { achieved, constraint }) in &document.fmax {
        if achieved <= 0.0 || constraint <= 0.0 {
            report.damage = Some(format!("gives clock `{net}` a frequency that is not above zero"));
            continue;
        }
        let (name, slack) = (plain_name(net), slack_between(constraint, achieved));
        add_clock(&mut report.evidence, name, constraint, achieved, slack);
        // A real constraint passes through a period in whole picoseconds, so 12 comes back as 12.00005.
        if constraint == DEFAULT_MHZ {
            mark_default(&mut report.evidence, name);
        }
        let on_net = |edge: &str| edge.split_once(' ').is_some_and(|(_, clock)| clock == net);
        let critical = document.critical_paths.iter().find(|path| on_net(&path.from) && on_net(&path.to));
        if let Some(path) = critical.and_then(|critical| timed_path(&critical.path, name, slack)) {
            report.evidence.add_path(path);
        }
    }
    report.evidence.crossings.extend(document.critical_paths.iter().filter_map(crossing));
    report.evidence.proof = Proof::Slacks;
    note_limits(&mut report.evidence);
    report
}

/// The worst path of each clock, and between each two clocks.
pub(super) fn routes(text: &str) -> Option<Vec<Route>> {
    let document: ReportJson = serde_json::from_str(text).ok()?;
    let route = |critical: &CriticalPath| {
        let mut route = Route::between(&critical.from, &critical.to)?;
        if route.from_clock.is_none() {
            let Fmax { achieved, constraint } = document.fmax.get(critical.to.split_once(' ')?.1)?;
            route.slack = slack_between(*constraint, *achieved);
        }
        let mut wire_ps = 0;
        for Segment { kind, delay, from, to, sources, .. } in &critical.path {
            match kind.as_str() {
                "clk-to-q" | "source" | "logic" | "setup" => {
                    let (cell, pin) = (to.cell.clone(), to.port.clone());
                    route.hops.push(Hop {
                        cell,
                        pin,
                        wire_ps: std::mem::take(&mut wire_ps),
                        cell_ps: picoseconds(*delay),
                        fanout: 0,
                    });
                }
                "routing" => {
                    wire_ps = picoseconds(*delay);
                    route.declared_at.extend(sources.iter().cloned());
                    route
                        .hops
                        .last_mut()
                        .zip(from.as_ref())
                        .into_iter()
                        .for_each(|(hop, from)| hop.pin.clone_from(&from.port));
                }
                _ => {}
            }
        }
        Some(route)
    };
    Some(document.critical_paths.iter().filter_map(route).collect())
}

fn crossing(critical: &CriticalPath) -> Option<Crossing> {
    let (from, to) =
        edge(&critical.from).zip(edge(&critical.to)).filter(|(from, to)| from.clock != to.clock)?;
    let path = timed_path(&critical.path, &to.clock, Slack::ZERO);
    Some(Crossing { from, to, delay_ns: critical.path.iter().map(|segment| segment.delay).sum(), path })
}

fn timed_path(segments: &[Segment], clock: &str, slack: Slack) -> Option<TimedPath> {
    let delay = |kinds: &[&str]| {
        let chosen = segments.iter().filter(|segment| kinds.contains(&segment.kind.as_str()));
        (chosen.map(|segment| segment.delay).sum::<f64>() * 1000.0).round() / 1000.0
    };
    // The first net keeps the register's name in the source, where the cell's name is generated.
    let first_net = segments.iter().find_map(|segment| segment.net.as_deref().filter(|net| !net.is_empty()));
    // A link of a carry chain has a net with no delay before it, and is no level of its own.
    let routed = segments.iter().filter(|segment| segment.kind == "routing" && segment.delay > 0.0);
    Some(TimedPath {
        from: first_net.unwrap_or(&segments.first()?.to.cell).to_owned(),
        to: segments.last()?.to.cell.clone(),
        clock: clock.to_owned(),
        logic_levels: Some(routed.count() as u32),
        logic_ns: Some(delay(&["clk-to-q", "source", "logic", "setup"])),
        routing_ns: Some(delay(&["routing"])),
        ..TimedPath::new(Check::Setup, slack)
    })
}
