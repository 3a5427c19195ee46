//! Why timing fails, by the user's own files and lines.

use std::fmt::Write;

use indexmap::IndexMap;
use serde::Serialize;

use super::words::{indented, shorten};
use crate::analysis::Explained;
use crate::base::text::{printable, printable_lines};
use crate::base::units::count;
use crate::explain::{BlamedLine, Explanation, GUESS, PathGroup};
use crate::timing::{Check, SourceLine, TimedPath, Verdict};

const MOST_EXCERPTS: usize = 5;
const LEAST_SHARE: f64 = 0.15;
pub const MOST_GROUPS: usize = 8;
const MOST_LINES_OF_A_PATH: usize = 4;
const LINES_IN_BRIEF: usize = 3;

#[derive(Serialize)]
pub struct Document<'a> {
    /// Those of the first build that has any, for a script that asks about one build.
    sources: &'a [BlamedLine],
    paths: &'a [PathGroup],
    builds: &'a [Explained],
}

pub fn document(builds: &[Explained]) -> Document<'_> {
    let first =
        builds.iter().map(|build| &build.explanation).find(|explanation| !explanation.paths.is_empty());
    Document {
        sources: first.map_or(&[], |first| &first.sources),
        paths: first.map_or(&[], |first| &first.paths),
        builds,
    }
}

pub fn text(builds: &[Explained]) -> String {
    printable_lines(&builds.iter().map(build).collect::<Vec<_>>().join("\n"))
}

fn build(Explained { name, verdict, worst_slack_ns, reasons, explanation }: &Explained) -> String {
    let Explanation { trials, sources, paths, advice, notes, .. } = explanation;
    let result = match (verdict, worst_slack_ns.filter(|slack| slack.is_negative())) {
        (Verdict::Met, _) => "timing is met, so there is nothing to explain".to_owned(),
        (Verdict::Failed, Some(slack)) if *trials > 1 => {
            format!("timing fails, by {:.2} ns in the best of {trials} trials", -slack.ns())
        }
        (Verdict::Failed, Some(slack)) => format!("timing fails by {:.2} ns", -slack.ns()),
        (Verdict::Failed, None) => "timing fails".to_owned(),
        (verdict, _) => format!("timing is {verdict}"),
    };
    let mut text = format!("{}: {result}\n", printable(name));
    if paths.is_empty() && *verdict != Verdict::Met {
        text.extend(reasons.iter().map(|reason| indented(reason)));
    }
    for blamed in worth_showing(sources) {
        let _ = write!(text, "\n{}\n{}", heading(blamed, *trials), excerpt(blamed, true));
    }
    if !paths.is_empty() {
        text += "\nFailing paths:\n";
    }
    for group in paths.iter().take(MOST_GROUPS) {
        let _ = writeln!(text, "  {}", ends(group));
        let facts = [Some(failures(group, *trials)), delays(group), busy_nets(group), through(group)];
        text.extend(facts.into_iter().flatten().map(|fact| format!("    {}\n", printable(&fact))));
    }
    let more = groups_not_shown(explanation);
    if more > 0 {
        let _ = writeln!(text, "  and {more} more");
    }
    if !advice.is_empty() {
        text += "\nWhat is likely to help:\n";
        text.extend(advice.iter().map(|advice| format!("  - {}\n", printable(advice))));
    }
    if !notes.is_empty() {
        text.push('\n');
        text.extend(notes.iter().map(|note| format!("note: {}\n", printable(note))));
    }
    text
}

/// The first few lines, for the summary of a failed build.
pub fn brief(Explanation { trials, sources, paths, advice, .. }: &Explanation) -> String {
    let mut text = String::new();
    if let Some(group) = paths.first() {
        let _ = writeln!(text, "{}: {}", ends(group), printable(&failures(group, *trials)));
    }
    for (place, blamed) in worth_showing(sources).take(LINES_IN_BRIEF).enumerate() {
        let _ = writeln!(text, "{}", printable(&place_and_cause(&blamed.source)));
        text.extend((place == 0).then(|| excerpt(blamed, false)));
    }
    text.extend(advice.first().map(|advice| printable(advice) + "\n"));
    text
}

/// The first few, without those that add little beside the first.
pub fn worth_showing(sources: &[BlamedLine]) -> impl Iterator<Item = &BlamedLine> {
    let least = sources.first().and_then(|first| first.source.delay_ns).unwrap_or(0.0) * LEAST_SHARE;
    sources
        .iter()
        .filter(move |blamed| blamed.source.delay_ns.is_none_or(|ns| ns >= least))
        .take(MOST_EXCERPTS)
}

fn place_and_cause(source: &SourceLine) -> String {
    let facts: Vec<String> =
        source.what.iter().cloned().chain(source.delay_ns.map(|ns| format!("about {ns:.1} ns"))).collect();
    let facts = if facts.is_empty() { "on the path".to_owned() } else { facts.join(", ") };
    format!("{}:{}: {facts}{}", source.file, source.line, if source.guessed { GUESS } else { "" })
}

pub fn heading(blamed: &BlamedLine, trials: usize) -> String {
    let when =
        if trials > 1 { format!(", in {} of {trials} trials", blamed.failed_in) } else { String::new() };
    printable(&format!("{}; {}{when}", place_and_cause(&blamed.source), count(blamed.paths, "failing path")))
}

/// Each line's number and text, without the indentation that they share.
pub fn excerpt_lines(blamed: &BlamedLine, with_neighbours: bool) -> Vec<(u32, String)> {
    let shown = blamed.excerpt.iter().filter(|shown| with_neighbours || shown.line == blamed.source.line);
    let shown: Vec<_> =
        shown.map(|shown| (shown.line, printable(&shown.text.replace('\t', "    ")))).collect();
    let shared = shown.iter().map(|(_, text)| indentation(text)).min().unwrap_or(0);
    shown.into_iter().map(|(line, text)| (line, text[shared..].to_owned())).collect()
}

fn indentation(text: &str) -> usize {
    text.len() - text.trim_start_matches(' ').len()
}

fn excerpt(blamed: &BlamedLine, with_neighbours: bool) -> String {
    let mut text = String::new();
    for (line, code) in excerpt_lines(blamed, with_neighbours) {
        let _ = writeln!(text, "{line:>5} | {code}");
        if line == blamed.source.line && with_neighbours {
            let marks = "^".repeat(console::measure_text_width(code.trim_start()));
            let _ = writeln!(text, "{:>5} | {}{marks}", "", &code[..indentation(&code)]);
        }
    }
    text
}

/// Whether a line of a summary quotes a line of source.
pub fn is_excerpt(line: &str) -> bool {
    line.split_once(" | ").is_some_and(|(number, _)| number.trim().parse::<u32>().is_ok())
}

fn ends(PathGroup { path, .. }: &PathGroup) -> String {
    let within = path.within.as_ref().map(|part| format!(", in {part}")).unwrap_or_default();
    printable(&format!("{} -> {}{within}", shorten(&path.from), shorten(&path.to)))
}

pub fn groups_not_shown(explanation: &Explanation) -> usize {
    explanation.paths.len().saturating_sub(MOST_GROUPS) + explanation.paths_left_out
}

pub fn how_often(group: &PathGroup, trials: usize) -> String {
    let fault = if group.path.check.is_for_early_arrival() { "too fast" } else { "slow" };
    match group.failed_in {
        _ if trials <= 1 => String::new(),
        failed if failed == trials => format!("in all {trials} trials (always {fault})"),
        failed if failed * 2 > trials => format!("in {failed} of {trials} trials (usually {fault})"),
        failed => format!("in {failed} of {trials} trials (unlucky)"),
    }
}

fn failures(group: &PathGroup, trials: usize) -> String {
    let PathGroup { path, worst_slack_ns, .. } = group;
    let check = if path.check == Check::Setup { String::new() } else { format!("{} ", path.check) };
    let worst = if *worst_slack_ns < path.slack { format!(" to {worst_slack_ns}") } else { String::new() };
    let (clocks, how_often) = (clocks(path), how_often(group, trials));
    format!("{check}slack {}{worst}{clocks} {how_often}", path.slack).trim_end().to_owned()
}

/// With a space before it.
pub fn clocks(path: &TimedPath) -> String {
    match &path.from_clock {
        Some(launching) if path.clock.is_empty() => format!(" from {}", shorten(launching)),
        Some(launching) => format!(" from {} to {}", shorten(launching), shorten(&path.clock)),
        None if path.clock.is_empty() => String::new(),
        None => format!(" on {}", shorten(&path.clock)),
    }
}

fn delays(PathGroup { path, .. }: &PathGroup) -> Option<String> {
    let levels = path
        .logic_levels
        .map(|levels| format!(" in {}", count(levels as usize, "level")))
        .unwrap_or_default();
    Some(format!("{:.2} ns logic{levels}, {:.2} ns routing", path.logic_ns?, path.routing_ns?))
}

pub fn busy_nets(PathGroup { path, .. }: &PathGroup) -> Option<String> {
    let nets = path.busy_nets.iter().map(|net| {
        let delay = net.delay_ns.map(|ns| format!(", {ns:.2} ns")).unwrap_or_default();
        format!("{} ({} loads{delay})", shorten(&net.name), net.fanout)
    });
    (!path.busy_nets.is_empty()).then(|| format!("high fan-out: {}", nets.collect::<Vec<_>>().join(", ")))
}

/// The lines of one file stand together.
pub fn through(PathGroup { path, .. }: &PathGroup) -> Option<String> {
    let sources = &path.sources[..path.sources.len().min(MOST_LINES_OF_A_PATH)];
    let are_guesses = sources.iter().all(|source| source.guessed);
    let mut files: IndexMap<&str, Vec<String>> = IndexMap::new();
    for source in sources {
        let mark = if source.guessed && !are_guesses { GUESS } else { "" };
        files.entry(&source.file).or_default().push(format!("{}{mark}", source.line));
    }
    let files: Vec<String> =
        files.iter().map(|(file, lines)| format!("{file}:{}", lines.join(", "))).collect();
    (!files.is_empty())
        .then(|| format!("through {}{}", files.join("; "), if are_guesses { GUESS } else { "" }))
}
