//! What change to the design is likely to help.

use super::explanation::{Explanation, GUESS, PathGroup};
use crate::timing::{Clock, SourceLine, TimedPath};

/// The share of a path's delay from which one net, or routing as a whole, is worth a remark.
const SLOW_NET: f64 = 0.2;
const MOSTLY_ROUTING: f64 = 0.7;
const FEW_LEVELS: u32 = 3;

pub fn advise<'a>(explanation: &'a Explanation, clocks: &[Clock]) -> Vec<String> {
    let Some(PathGroup { path, .. }) = explanation.paths.first() else { return Vec::new() };
    if let Some(launching) = crossing(path) {
        return vec![format!(
            "The path from `{}` crosses from clock `{launching}` to `{}`. If those clocks are unrelated, pass the signal \
             through a synchroniser or a FIFO, and declare the crossing in the constraints.",
            path.from, path.clock
        )];
    }
    if path.check.is_for_early_arrival() {
        return vec![format!(
            "The signal from `{}` arrives too early, so a shorter path or a slower clock will not help. Look for logic in \
             the clock of `{}`, and for a wrong multicycle or input delay constraint.",
            path.from, path.to
        )];
    }
    // The most blamed line need not be on the worst path, nor on any path that shorter logic would help.
    let is_too_long = |path: &&TimedPath| !path.check.is_for_early_arrival() && crossing(path).is_none();
    let on_a_path = |line: &'a SourceLine| {
        let is_line = |other: &SourceLine| (&line.file, line.line) == (&other.file, other.line);
        let mut paths = explanation.paths.iter().map(|group| &group.path).filter(is_too_long);
        Some((paths.find(|path| path.sources.iter().any(is_line))?, Some(line)))
    };
    let mut lines = explanation.sources.iter().map(|blamed| &blamed.source);
    let (path, line) = lines.find_map(on_a_path).unwrap_or((path, None));
    let stages = stages(path, clocks).filter(|stages| *stages > 2).map(|stages| {
        format!("The path from `{}` to `{}` is long enough for {stages} clock cycles, so one more register will not do.", path.from, path.to)
    });
    [Some(for_logic(path, line)), stages, for_routing(path), for_luck(explanation)]
        .into_iter()
        .flatten()
        .collect()
}

/// The clock that launches a path, if another one captures it.
fn crossing(path: &TimedPath) -> Option<&String> {
    path.from_clock.as_ref().filter(|_| !path.clock.is_empty())
}

fn stages(path: &TimedPath, clocks: &[Clock]) -> Option<u32> {
    let mhz = clocks.iter().find(|clock| clock.name == path.clock)?.target_mhz?;
    Some((1.0 - path.slack.ns() * mhz / 1000.0).ceil() as u32)
}

fn for_logic(path: &TimedPath, line: Option<&SourceLine>) -> String {
    let between = match path.from == path.to {
        true => format!("Shorten the logic that leads from `{}` back to itself", path.from),
        false => format!("Put a register between `{}` and `{}`", path.from, path.to),
    };
    let Some(SourceLine { file, line, what, guessed, .. }) = line else {
        return format!("{between}, or lower the clock.");
    };
    let at = format!("{file}:{line}{}", if *guessed { GUESS } else { "" });
    match what.as_deref().unwrap_or_default() {
        "multiplier" => format!(
            "Give the multiplier at {at} a cycle of its own, with a register on each side. If that is not enough, \
             split it into narrower products, or use a DSP block if the device has one."
        ),
        "divider" => format!(
            "Replace the division at {at} with one that takes several cycles, or with a shift or a counter."
        ),
        "adder" => format!("Register the sum at {at}, or add it in two halves with a register on the carry."),
        "comparison" => format!(
            "Make the comparison at {at} a cycle earlier, and keep its result in a register. A test for equality is \
             faster than one for less or greater."
        ),
        "shifter" => {
            format!("Split the shift or variable index at {at} over two cycles, or narrow its range.")
        }
        "multiplexer" => {
            format!("Work out the condition at {at} a cycle earlier, and keep it in a register.")
        }
        "memory" => {
            format!("Put a further register after the memory at {at}, before any logic uses the data.")
        }
        "register" => {
            format!("{between}. The path's delay is spread thinly, and no line of logic stands out.")
        }
        what if what.starts_with("chain") => {
            format!(
                "Turn the chain at {at} into a tree, or cut it with a register. Each step of it waits for the one before."
            )
        }
        _ => format!("{between}, near {at}."),
    }
}

fn for_routing(path: &TimedPath) -> Option<String> {
    let delay = path.delay_ns()?;
    if let Some(net) = path.busy_nets.iter().find(|net| net.delay_ns.is_some_and(|ns| ns >= SLOW_NET * delay))
    {
        return Some(format!(
            "The path loses time on {}, which has {} loads. Drive that net straight from a register, or from several \
             copies of one that each serve a part.",
            net.name, net.fanout
        ));
    }
    (path.routing_ns? >= MOSTLY_ROUTING * delay && path.logic_levels? <= FEW_LEVELS).then(|| {
        format!(
            "`{}` and `{}` lie far apart, with little logic between them. Another placement or a register on the way can help.",
            path.from, path.to
        )
    })
}

fn for_luck(Explanation { trials, paths, .. }: &Explanation) -> Option<String> {
    (*trials > 1 && paths.iter().all(|group| group.failed_in < *trials)).then(|| {
        "No path fails in every trial, so another seed may meet timing with no change to the design."
            .to_owned()
    })
}
