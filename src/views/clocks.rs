//! Each clock of a judgement: its target, where that came from, and the rate that it achieved.

use super::words::shorten;
use crate::base::text::printable;
use crate::timing::{Clock, Judgement, Origin};

const MOST_CLOCKS: usize = 6;

/// One line for each clock, the nearest to failing first. One more line counts those that are left.
pub fn lines(timing: &Judgement) -> Vec<String> {
    let shown = if timing.clocks.len() == MOST_CLOCKS + 1 { MOST_CLOCKS + 1 } else { MOST_CLOCKS };
    let mut lines: Vec<String> = timing.clocks.iter().take(shown).map(line).collect();
    if timing.clocks.len() > shown {
        lines.push(format!("and {} more clocks, which --json lists", timing.clocks.len() - shown));
    }
    lines
}

fn line(clock: &Clock) -> String {
    let target = match (clock.target_mhz, origin(clock)) {
        (Some(mhz), Some(origin)) => format!("target {} from {origin}", megahertz(mhz)),
        (Some(mhz), None) => format!("target {}", megahertz(mhz)),
        (None, _) => "the reports state no target".to_owned(),
    };
    let reached = match (clock.fmax_mhz, clock.wns_ns, clock.slack_ns.zip(clock.check.as_ref())) {
        (Some(mhz), ..) => format!("reached {}", megahertz(mhz)),
        (None, Some(slack), _) => format!("setup slack {slack}"),
        (None, None, Some((slack, check))) => format!("{check} slack {slack}"),
        (None, None, None) => "no path timed".to_owned(),
    };
    printable(&format!("clock {}: {target}, {reached}", shorten(&clock.name)))
}

fn megahertz(mhz: f64) -> String {
    format!("{mhz:.2} MHz")
}

/// A rate, with the name of its clock where the design has several.
pub fn named(rate: String, clock: Option<&str>) -> String {
    clock.map_or(rate.clone(), |name| format!("{rate} on {}", shorten(&printable(name))))
}

/// Who or what set the clock's target.
pub fn origin(clock: &Clock) -> Option<String> {
    let source_or = |otherwise: &str| clock.source.as_deref().map_or(otherwise.to_owned(), shorten);
    Some(match clock.origin? {
        Origin::Board => "the board".to_owned(),
        Origin::Constraints => "a constraint".to_owned(),
        Origin::Action => "the action".to_owned(),
        Origin::Flag => "--clock".to_owned(),
        Origin::Default => "the tool's default".to_owned(),
        Origin::Oscillator | Origin::Pll | Origin::Derived => source_or("another clock"),
    })
}
