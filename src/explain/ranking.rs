//! Groups the failing paths of all trials, and ranks the lines that they pass through.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::explanation::{BlamedLine, ExcerptLine, Explanation, PathGroup};
use super::files::SourceFiles;
use crate::base::pattern;
use crate::timing::{Check, SourceLine, TimedPath};

const MOST_GROUPS: usize = 20;
const MOST_LINES: usize = 10;
const LONGEST_EXCERPT_LINE: usize = 200;

/// A register's name without its bit, so that a bus is one entry. An index of an instance stays.
pub fn bus_of(name: &str) -> String {
    pattern!(r"(\[-?[0-9]+\])+$").replace(name, "").into_owned()
}

type GroupKey = (String, String, String, Check);

fn group_key(path: &TimedPath) -> GroupKey {
    (bus_of(&path.from), bus_of(&path.to), path.clock.clone(), path.check.clone())
}

/// A path that passes is here only when the policy asks for a margin, and counts a little.
fn miss(path: &TimedPath) -> f64 {
    (-path.slack.ns()).max(0.001)
}

/// `trials` has the failing paths of each trial, and the best trial comes first.
pub fn rank(trials: &[Vec<TimedPath>], files: &SourceFiles) -> Explanation {
    let trials: Vec<_> = trials.iter().map(|paths| slowest_of_each_group(paths)).collect();
    let mut groups: IndexMap<&GroupKey, (f64, PathGroup)> = IndexMap::new();
    for (key, path) in trials.iter().flatten() {
        let (total, group) = groups.entry(key).or_insert_with(|| {
            let path = TimedPath { from: key.0.clone(), to: key.1.clone(), ..(*path).clone() };
            (0.0, PathGroup { worst_slack_ns: path.slack, failed_in: 0, path })
        });
        *total += miss(path);
        group.failed_in += 1;
        group.worst_slack_ns = group.worst_slack_ns.min(path.slack);
    }
    groups.sort_by(|_, a, _, b| b.0.total_cmp(&a.0));
    Explanation {
        trials: trials.len(),
        sources: blamed_lines(&trials, files),
        paths_left_out: groups.len().saturating_sub(MOST_GROUPS),
        paths: groups.into_values().take(MOST_GROUPS).map(|(_, group)| group).collect(),
        ..Explanation::default()
    }
}

fn slowest_of_each_group(paths: &[TimedPath]) -> IndexMap<GroupKey, &TimedPath> {
    let mut groups: IndexMap<GroupKey, &TimedPath> = IndexMap::new();
    for path in paths {
        let known = groups.entry(group_key(path)).or_insert(path);
        *known = if path.slack < known.slack { path } else { known };
    }
    groups
}

struct Tally<'a> {
    source: &'a SourceLine,
    /// For each trial: the most blame that one path gives the line, and the line's delay on that path.
    trials: IndexMap<usize, (f64, Option<f64>)>,
    groups: HashSet<&'a GroupKey>,
    is_guessed: bool,
}

/// A line's blame is its share of a path's delay, weighed by how near that path is to being the trial's worst. Only the
/// largest in each trial counts, so that a reset on a hundred paths does not outweigh what makes them slow.
fn blamed_lines(trials: &[IndexMap<GroupKey, &TimedPath>], files: &SourceFiles) -> Vec<BlamedLine> {
    let mut lines: IndexMap<(&str, u32), Tally> = IndexMap::new();
    for (trial, groups) in trials.iter().enumerate() {
        let worst = groups.values().map(|path| miss(path)).fold(0.0, f64::max);
        for (key, path) in groups {
            let known: f64 = path.sources.iter().filter_map(|source| source.delay_ns).sum();
            let delay = path.delay_ns().unwrap_or(known).max(0.001);
            for (place, source) in path.sources.iter().enumerate() {
                let trust = if source.guessed { 0.5 } else { 1.0 };
                let share = source.delay_ns.map_or(0.1 / (place + 1) as f64, |ns| ns / delay);
                let blame = share * trust * miss(path) / worst;
                let new =
                    || Tally { source, trials: IndexMap::new(), groups: HashSet::new(), is_guessed: true };
                let tally = lines.entry((&source.file, source.line)).or_insert_with(new);
                if tally.trials.values().all(|(most, _)| *most < blame) {
                    tally.source = source;
                }
                let most = tally.trials.entry(trial).or_insert((blame, source.delay_ns));
                *most = if blame > most.0 { (blame, source.delay_ns) } else { *most };
                tally.groups.insert(key);
                tally.is_guessed &= source.guessed;
            }
        }
    }
    let blame = |tally: &Tally| tally.trials.values().map(|(blame, _)| blame).sum::<f64>();
    lines.sort_by(|_, a, _, b| blame(b).total_cmp(&blame(a)));
    let line = |tally: Tally| {
        let delays: Vec<f64> = tally.trials.values().filter_map(|(_, ns)| *ns).collect();
        let mean = (!delays.is_empty()).then(|| delays.iter().sum::<f64>() / delays.len() as f64);
        let file = files.named(&tally.source.file);
        BlamedLine {
            source: SourceLine {
                guessed: tally.is_guessed,
                delay_ns: mean.map(|ns| (ns * 1000.0).round() / 1000.0),
                ..tally.source.clone()
            },
            paths: tally.groups.len(),
            failed_in: tally.trials.len(),
            excerpt: file
                .and_then(|file| file.text())
                .map(|text| excerpt(text, tally.source.line))
                .unwrap_or_default(),
            sha256: file.and_then(|file| file.digest()),
        }
    };
    lines.into_values().take(MOST_LINES).map(line).collect()
}

/// The line, and each neighbour that is not blank.
fn excerpt(text: &str, line: u32) -> Vec<ExcerptLine> {
    let near = (1..)
        .zip(text.lines())
        .skip((line as usize).saturating_sub(2))
        .take_while(|(at, _)| *at <= line.saturating_add(1));
    let shown = near.filter(|(at, text)| *at == line || !text.trim().is_empty()).map(|(line, text)| {
        let mut text = text.trim_end().to_owned();
        if let Some((end, _)) = text.char_indices().nth(LONGEST_EXCERPT_LINE) {
            text.replace_range(end.., "...");
        }
        ExcerptLine { line, text }
    });
    let shown: Vec<_> = shown.collect();
    if shown.iter().any(|shown| shown.line == line) { shown } else { Vec::new() }
}
