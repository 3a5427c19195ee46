//! Verdicts, for people and as the document of `timing`.

use std::fmt::Write;
use std::path::Path;

use serde::Serialize;

use super::clocks;
use super::words::shorten;
use crate::base::text::printable;
use crate::base::units::count;
use crate::explain::Explanation;
use crate::reports::ReportSet;
use crate::timing::{Clock, Frequency, Judgement, Miss, Slack, TimedPath, Verdict};

const MOST_CLOCKS: usize = 8;
const MOST_PATHS: usize = 5;
const MOST_FILES: usize = 12;

/// Why a verdict is not `met`: reasons, failing clocks, worst paths and the kind of failure.
pub fn failure(judgement: &Judgement) -> String {
    explained_failure(judgement, None)
}

/// An explanation takes the place of the worst paths, whose names are the tool's.
pub fn explained_failure(judgement: &Judgement, explanation: Option<&Explanation>) -> String {
    let mut text = String::new();
    for reason in &judgement.reasons {
        let _ = writeln!(text, "  {}", printable(reason));
    }
    if judgement.verdict == Verdict::Failed {
        let failing = judgement.clocks.iter().filter(|clock| clock.slack_ns.is_some_and(Slack::is_negative));
        let failing: Vec<String> = failing.map(clock_line).collect();
        // Of a single clock, the reason has said as much.
        if failing.len() > 1 {
            text += &section("Failing clocks", failing, MOST_CLOCKS);
        }
        let missed = judgement.paths.iter().filter(|path| path.slack.is_negative());
        text += &match explanation {
            Some(explanation) => {
                format!("\nWhy it fails:\n{}", super::words::indented(&super::explain::brief(explanation)))
            }
            None => section("Worst paths", missed.take(MOST_PATHS).map(path_lines).collect(), MOST_PATHS),
        };
    }
    if let Some(advice) = judgement.advice() {
        let _ = write!(text, "\n{advice}\n");
        text.extend(Miss::of(judgement).map(|miss| miss.describe() + "\n"));
    }
    text
}

pub fn text(sets: &[ReportSet]) -> String {
    let mut parts: Vec<String> = sets.iter().map(report_set).collect();
    if sets.len() > 1 {
        let verdicts = [Verdict::Failed, Verdict::Unconstrained, Verdict::Incomplete, Verdict::Met];
        let tally = verdicts.into_iter().filter_map(|verdict| {
            let number = sets.iter().filter(|set| set.timing.verdict == verdict).count();
            (number > 0).then(|| format!("{number} {verdict}"))
        });
        parts.push(format!("{}: {}\n", count(sets.len(), "build"), tally.collect::<Vec<_>>().join(", ")));
    }
    parts.join("\n")
}

fn report_set(set: &ReportSet) -> String {
    let timing = &set.timing;
    let style = if timing.verdict == Verdict::Met {
        console::Style::new().green()
    } else {
        console::Style::new().red()
    };
    let name = printable(&set.path.to_string_lossy());
    let mut text = format!("{name}: {}{}\n", style.bold().apply_to(timing.verdict), figures(timing));
    text.extend(clocks::lines(timing).iter().map(|line| format!("  {line}\n")));
    text += &failure(timing);
    let shown = |path: &Path| {
        let inner = path.strip_prefix(&set.path).ok().filter(|inner| !inner.as_os_str().is_empty());
        printable(&inner.unwrap_or(path).to_string_lossy())
    };
    if set.decided_by != [set.path.clone()] {
        text += &section("Decided by", set.decided_by.iter().map(|path| shown(path)).collect(), MOST_FILES);
    }
    let left_out = set.left_out.iter().map(|(path, why)| format!("{} ({why})", shown(path)));
    text += &section("Left out", left_out.collect(), MOST_FILES);
    if timing.verdict == Verdict::Met {
        text += &section(
            "Not checked",
            timing.not_checked.iter().map(|what| printable(what)).collect(),
            usize::MAX,
        );
    }
    text
}

/// ` (setup +0.604 ns, hold +0.020 ns, Fmax 98.2 MHz)`, with the figures that are known.
pub fn figures(timing: &Judgement) -> String {
    let slacks = [("setup", timing.wns), ("hold", timing.whs), ("pulse width", timing.wpws)];
    let mut parts: Vec<String> =
        slacks.iter().filter_map(|(name, slack)| Some(format!("{name} {}", (*slack)?))).collect();
    let fmax = timing.fmax_mhz.map(|mhz| format!("Fmax {}", Frequency::from_mhz(mhz)));
    parts.extend(fmax.map(|fmax| clocks::named(fmax, timing.fmax_clock())));
    // Figures against the tool's default clock would only mislead.
    if parts.is_empty() || timing.verdict == Verdict::Unconstrained {
        String::new()
    } else {
        format!(" ({})", parts.join(", "))
    }
}

fn section(title: &str, entries: Vec<String>, most: usize) -> String {
    if entries.is_empty() {
        return String::new();
    }
    let mut text = format!("\n{title}:\n");
    for entry in entries.iter().take(most) {
        let _ = writeln!(text, "  {entry}");
    }
    if entries.len() > most {
        let _ = writeln!(text, "  and {} more", entries.len() - most);
    }
    text
}

/// The name comes last and whole, so that it can be copied and its length spoils no column.
fn clock_line(clock: &Clock) -> String {
    let slack = clock.slack_ns.map(|slack| slack.to_string()).unwrap_or_default();
    let check = clock.check.as_ref().map(ToString::to_string).unwrap_or_default();
    let rates = clock
        .fmax_mhz
        .zip(clock.target_mhz)
        .filter(|(fmax, target)| fmax < target)
        .map(|(fmax, target)| format!(" ({fmax:.2} of {target:.2} MHz)"));
    format!("{slack:>10}  {:<8}  {}{}", printable(&check), printable(&clock.name), rates.unwrap_or_default())
}

fn path_lines(path: &TimedPath) -> String {
    let mut facts = vec![printable(&path.check.to_string())];
    facts.extend(path.logic_levels.map(|levels| count(levels as usize, "logic level")));
    let delays = path.logic_ns.zip(path.routing_ns);
    facts.extend(delays.map(|(logic, routing)| format!("{logic:.2} ns logic, {routing:.2} ns routing")));
    let short = |name: &str| shorten(&printable(name));
    let mut text = format!("{:>10}  {}", path.slack, facts.join(", "));
    for (label, name) in [("from", &path.from), ("to", &path.to)] {
        let _ = write!(text, "\n{label:>12}  {}", short(name));
    }
    if let Some(launching) = &path.from_clock {
        let _ = write!(text, "\n{:>12}  {} to {}", "clocks", short(launching), short(&path.clock));
    }
    text
}

/// One line for a verdict of `met`, and one for each clock.
pub fn met(timing: &Judgement) -> String {
    let slack = timing.worst_slack().map(|slack| format!(", with slack {slack}"));
    let clocks: String = clocks::lines(timing).iter().map(|line| format!("\n  {line}")).collect();
    format!("Timing is met{}{clocks}", slack.unwrap_or_default())
}

#[derive(Serialize)]
struct SetDocument<'a> {
    path: String,
    #[serde(flatten)]
    timing: &'a Judgement,
    advice: Option<String>,
    seed_can_help: bool,
    decided_by: Vec<String>,
    left_out: Vec<LeftOut>,
}

#[derive(Serialize)]
struct LeftOut {
    path: String,
    why: &'static str,
}

/// The worst report set's fields stand at the top, so that a script need not care how many there are.
#[derive(Serialize)]
pub struct TimingDocument<'a> {
    #[serde(flatten)]
    worst: SetDocument<'a>,
    #[serde(rename = "builds")]
    sets: Vec<SetDocument<'a>>,
}

pub fn document<'a>(worst: &'a ReportSet, sets: &'a [ReportSet]) -> TimingDocument<'a> {
    TimingDocument { worst: set_document(worst), sets: sets.iter().map(set_document).collect() }
}

fn set_document(set: &ReportSet) -> SetDocument<'_> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let timing = &set.timing;
    SetDocument {
        path: text(&set.path),
        timing,
        advice: timing.advice(),
        seed_can_help: timing.seed_can_help(),
        decided_by: set.decided_by.iter().map(|path| text(path)).collect(),
        left_out: set.left_out.iter().map(|(path, why)| LeftOut { path: text(path), why }).collect(),
    }
}
