//! Holds the target of each clock against the rate of its source.

use super::ClockSources;
use crate::timing::rounding::{agree, agree_as_logged};
use crate::timing::{Driver, Evidence, Frequency};

/// A declaration may round its source's rate by this share, as nextpnr allows, if the logic is fast enough.
const ROUNDING: f64 = 0.001;

pub fn check(sources: &ClockSources, evidence: &mut Evidence) {
    // A net after a faulty one would only repeat the fault.
    let mut is_faulty: Vec<bool> = Vec::new();
    for (place, net) in sources.tree.nets.iter().enumerate() {
        confirm_default(sources, place, evidence);
        let inherits = net.inputs.iter().any(|input| is_faulty[input.net]);
        let fault = fault(sources, place, evidence).filter(|_| !inherits);
        is_faulty.push(inherits || fault.is_some());
        evidence.unconstrained.extend(fault);
    }
    if sources.is_traced() {
        let untraced = evidence.clocks.keys().filter(|name| sources.tree.find(name).is_none());
        let notes: Vec<String> = untraced.map(|name| format!("the source of clock `{name}`")).collect();
        evidence.not_checked.extend(notes);
        evidence.not_checked.extend(plls_at_the_general_target(sources, evidence));
    } else {
        check_board_clocks_by_name(sources, evidence);
    }
    drop_clocked_sources(sources, evidence);
}

/// One target for all clocks says nothing of a PLL's input, so nothing shows what its output runs at.
fn plls_at_the_general_target(sources: &ClockSources, evidence: &Evidence) -> Vec<String> {
    let note = |(name, target): (&String, Option<f64>)| {
        let mhz = sources.expectations.other_clocks?.mhz();
        let place = sources.tree.before_buffers(sources.tree.find(name)?);
        let (source, is_known) = (&sources.tree.nets[place], sources.rates[place].is_given);
        (source.driver == Driver::Pll && !is_known && agree(target?, mhz)).then(|| {
            format!(
                "that clock `{name}` runs at {}, since the input of {} is not declared",
                shown(mhz),
                source.source()
            )
        })
    };
    evidence.clocks.iter().map(|(name, facts)| (name, facts.target_mhz)).filter_map(note).collect()
}

/// The tool's default is a real target where the source runs at that very rate.
fn confirm_default(sources: &ClockSources, place: usize, evidence: &mut Evidence) {
    let (net, rate) = (&sources.tree.nets[place], sources.rates[place]);
    for (_, facts) in evidence.clocks.iter_mut().filter(|(name, _)| net.is_called(name)) {
        let (Some(advice), Some(mhz)) = (&mut facts.default_target_note, rate.source_mhz) else {
            continue;
        };
        if rate.is_given && facts.target_mhz.is_some_and(|target| agree(target, mhz)) {
            facts.default_target_note = None;
        } else {
            *advice += &format!("; it comes {}", describe_source(sources, place, mhz));
        }
    }
}

/// A log does not show that a constraint has passed through a buffer.
fn drop_clocked_sources(sources: &ClockSources, evidence: &mut Evidence) {
    let has_rate =
        |name: &str| sources.tree.find(name).is_some_and(|place| sources.rates[place].mhz.is_some());
    let clocked = evidence
        .unclocked
        .extract_if(.., |logic| logic.tolerated && logic.source.as_deref().is_some_and(has_rate));
    let note = |name| format!("clock `{name}`, which has no path of its own");
    evidence.not_checked.extend(clocked.filter_map(|logic| logic.source).map(note));
}

fn describe_source(sources: &ClockSources, place: usize, mhz: f64) -> String {
    let source = &sources.tree.nets[sources.tree.before_buffers(place)];
    let bound = if sources.rates[place].is_given { "" } else { " or more" };
    let is_the_boards = sources.board_clock(source).is_some_and(|clock| agree(clock.frequency.mhz(), mhz));
    let board = if is_the_boards { "the board's clock on " } else { "" };
    format!("from {board}{} at {}{bound}", source.source(), shown(mhz))
}

fn fault(sources: &ClockSources, place: usize, evidence: &Evidence) -> Option<String> {
    let (net, rate) = (&sources.tree.nets[place], sources.rates[place]);
    let timed = net.names.iter().find_map(|name| evidence.clocks.get_key_value(name));
    let name = timed.map_or(net.name(), |(name, _)| name);
    let (target, reached) = (sources.target(net, evidence)?, timed.and_then(|(_, facts)| facts.fmax_mhz));
    // For a net with no timed path, the only target is the log's figure for the rate that the tool derived.
    let is_only_logged =
        timed.is_none() && net.names.iter().any(|name| evidence.derived_clocks.contains(name));
    let is_slower = |mhz: &f64| {
        is_too_slow(sources, target, *mhz, reached) && !(is_only_logged && agree_as_logged(*mhz, target))
    };
    if let Some(mhz) = rate.source_mhz.filter(is_slower) {
        return Some(too_slow(name, target, &describe_source(sources, place, mhz)));
    }
    let is_guessed = net.driver == Driver::Multiplexer && evidence.derived_clocks.contains(name);
    (!rate.is_given && (is_guessed || sources.is_misplaced(net, evidence)))
        .then(|| unknown_rate(name, target, &sources.tree.nets[sources.tree.before_buffers(place)].source()))
}

fn check_board_clocks_by_name(sources: &ClockSources, evidence: &mut Evidence) {
    for clock in &sources.expectations.board_clocks {
        let (name, mhz) = (&clock.name, clock.frequency.mhz());
        let timed = evidence.clocks.get(name).and_then(|facts| facts.target_mhz);
        let Some(target) = evidence.constrained_nets.get(name).copied().or(timed) else { continue };
        // Where nothing overrides the board's clock, the check of the declared clocks refuses a slower target.
        let is_overridden = !sources.expectations.clocks.contains(clock);
        let fault = match evidence.inner_nets.contains(name) {
            true => (!is_overridden && sources.tree.find(name).is_none())
                .then(|| unknown_rate(name, target, "inside the chip")),
            false => (is_overridden && is_too_slow(sources, target, mhz, None))
                .then(|| too_slow(name, target, &format!("from the board's clock at {}", shown(mhz)))),
        };
        evidence.unconstrained.extend(fault);
    }
}

fn is_too_slow(sources: &ClockSources, target: f64, source: f64, reached: Option<f64>) -> bool {
    if sources.tree.is_approximate {
        return target < source && !agree_as_logged(source, target);
    }
    let is_rounded = target >= source * (1.0 - ROUNDING) && reached.is_none_or(|mhz| mhz >= source);
    target < source && !agree(target, source) && !is_rounded
}

fn shown(mhz: f64) -> Frequency {
    Frequency::from_mhz((mhz * 1000.0).round() / 1000.0)
}

fn too_slow(name: &str, target: f64, source: &str) -> String {
    format!(
        "clock `{name}` is constrained to {}, but it comes {source}; correct or remove the slower constraint",
        shown(target)
    )
}

fn unknown_rate(name: &str, target: f64, source: &str) -> String {
    format!(
        "clock `{name}` was timed against {}, but it comes from {source} at a rate that is not known; \
         declare its rate",
        shown(target)
    )
}
