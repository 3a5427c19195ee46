//! Where the target of each clock came from.

use super::ClockSources;
use crate::timing::rounding::{agree, agree_as_logged};
use crate::timing::{DeclaredClock, Driver, Evidence, Origin};

/// Where a timed clock's target came from, and the source of the clock where that is known.
pub fn origin(sources: &ClockSources, name: &str, evidence: &Evidence) -> (Option<Origin>, Option<String>) {
    let (place, facts) = (sources.tree.find(name), evidence.clocks.get(name));
    let source = place.map(|place| sources.tree.nets[sources.tree.before_buffers(place)].source());
    let origin = match (facts, place) {
        (Some(facts), _) if facts.default_target_note.is_some() => Some(Origin::Default),
        (_, Some(place)) => Some(traced_origin(sources, place, evidence)),
        _ => named_origin(sources, name, evidence),
    };
    (origin, source)
}

fn traced_origin(sources: &ClockSources, mut place: usize, evidence: &Evidence) -> Origin {
    loop {
        let (net, rate) = (&sources.tree.nets[place], sources.rates[place]);
        if let Some(clock) = sources.users_clock(|name| net.is_called(name)) {
            return clock.origin.unwrap_or(Origin::Constraints);
        }
        let target = sources.target(net, evidence).zip(rate.source_mhz);
        let is_overridden = target.is_some_and(|(target, source)| !agree_as_logged(source, target));
        match (net.driver, &net.inputs[..]) {
            _ if (is_overridden || !rate.is_given) && sources.is_misplaced(net, evidence) => {
                return Origin::Board;
            }
            _ if is_overridden || !rate.is_given => return Origin::Constraints,
            (Driver::Buffer, [input]) => place = input.net,
            (Driver::Pin, _) => return Origin::Board,
            (Driver::Oscillator, _) => return Origin::Oscillator,
            (Driver::Pll, _) => return Origin::Pll,
            _ => return Origin::Derived,
        }
    }
}

fn named_origin(sources: &ClockSources, name: &str, evidence: &Evidence) -> Option<Origin> {
    let target = evidence.clocks.get(name)?.target_mhz?;
    let is_this_clock = |clock: &&DeclaredClock| clock.name == name && agree(clock.frequency.mhz(), target);
    let declared = sources.expectations.clocks.iter().find(is_this_clock).and_then(|clock| clock.origin);
    let by_tool = evidence.derived_clocks.contains(name).then_some(Origin::Derived);
    Some(declared.or(by_tool).unwrap_or(Origin::Constraints))
}

/// A timed clock whose target follows from the board's profile, and from nothing that the user declared.
pub fn clock_from_board<'e>(sources: &ClockSources, evidence: &'e Evidence) -> Option<&'e str> {
    let mut from_board: Vec<bool> = Vec::new();
    for (place, net) in sources.tree.nets.iter().enumerate() {
        from_board.push(match traced_origin(sources, place, evidence) {
            Origin::Action | Origin::Flag | Origin::Constraints => false,
            _ => sources.board_clock(net).is_some() || net.inputs.iter().any(|input| from_board[input.net]),
        });
    }
    let is_from_board = |name: &&str| match sources.tree.find(name) {
        Some(place) => from_board[place],
        None => named_origin(sources, name, evidence) == Some(Origin::Board),
    };
    evidence.clocks.keys().map(String::as_str).find(is_from_board)
}
