//! Shares out the delay of a routed path among lines of source.
//!
//! Mapping leaves LUTs with no line, but registers and a few nets keep their names. Between each two of those, the
//! costliest way through the design before mapping is taken for the path, and its operators share the measured delay.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::mapped::{Mapped, Terminal};
use super::model::{self, Node};
use super::place::{self, Place};
use super::rtl::{Register, Rtl, Stage, Way};
use crate::explain::GUESS;
use crate::explain::ranking::bus_of;
use crate::reports::{Hop, Route};
use crate::timing::{Check, SourceLine, TimedPath};

const MOST_LINES: usize = 8;
/// From this many operators of one line on a path, the line is a chain.
const SHORTEST_CHAIN: usize = 5;
const UNNAMED: &str = "(a register made by synthesis)";

fn ns(ps: i64) -> f64 {
    ps as f64 / 1000.0
}

fn delay(hops: &[Hop]) -> f64 {
    ns(hops.iter().map(|hop| hop.wire_ps + hop.cell_ps).sum())
}

/// With the names that the mapped netlist gives, and with no lines yet.
pub fn outline(route: &Route, mapped: Option<&Mapped>) -> TimedPath {
    let (first, last) = (&route.hops[0], &route.hops[route.hops.len() - 1]);
    let name = |hop: &Hop| match mapped {
        Some(mapped) => mapped.terminal(hop).names.into_iter().next().unwrap_or_else(|| UNNAMED.to_owned()),
        None => hop.cell.clone(),
    };
    TimedPath {
        from: name(first),
        to: name(last),
        clock: route.clock.clone(),
        from_clock: route.from_clock.clone(),
        // A link of a carry chain has a net with no delay before it, and is no level of its own.
        logic_levels: Some(route.hops.iter().filter(|hop| hop.wire_ps > 0).count() as u32),
        logic_ns: Some(ns(route.hops.iter().map(|hop| hop.cell_ps).sum())),
        routing_ns: Some(ns(route.hops.iter().map(|hop| hop.wire_ps).sum())),
        ..TimedPath::new(Check::Setup, route.slack)
    }
}

/// The delay of each line on one path, by what stands there, with the number of operators.
#[derive(Default)]
struct Shares<'a>(IndexMap<Place<'a>, IndexMap<&'static str, (f64, usize)>>);

impl<'a> Shares<'a> {
    fn add(&mut self, place: Option<Place<'a>>, what: &'static str, ns: f64) {
        if let Some(place) = place {
            let (total, count) = self.0.entry(place).or_default().entry(what).or_default();
            (*total, *count) = (*total + ns, *count + 1);
        }
    }

    /// `otherwise` takes what no operator with a line does.
    fn spread(&mut self, ns: f64, stages: &[Stage<'a>], otherwise: &Owner<'a>) {
        let total: f32 = stages.iter().map(|stage| stage.cost).sum();
        if total == 0.0 {
            self.add(otherwise.place, otherwise.what, ns);
        }
        for stage in stages.iter().filter(|stage| stage.cost > 0.0) {
            self.add(stage.place.or(otherwise.place), stage.what, ns * f64::from(stage.cost / total));
        }
    }

    fn into_lines(self, guessed: bool) -> Vec<SourceLine> {
        let line = |(place, kinds): (Place, IndexMap<&str, (f64, usize)>)| {
            let (ns, count) = kinds.values().fold((0.0, 0), |sum, (ns, count)| (sum.0 + ns, sum.1 + count));
            let (most, (most_ns, repeats)) = kinds.iter().max_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
            let is_chain = !guessed && count >= SHORTEST_CHAIN && (*repeats > 1 || *most_ns < ns / 2.0);
            let what = if is_chain { format!("chain of {count} operations") } else { (*most).to_owned() };
            let delay_ns = Some((ns * 1000.0).round() / 1000.0);
            Some(SourceLine {
                guessed,
                delay_ns,
                what: Some(what),
                ..SourceLine::new(place.file, place.line)
            })
        };
        let mut lines: Vec<SourceLine> = self.0.into_iter().filter_map(line).collect();
        lines.sort_by(|a, b| b.delay_ns.partial_cmp(&a.delay_ns).unwrap_or(std::cmp::Ordering::Equal));
        lines.truncate(MOST_LINES);
        lines
    }
}

/// With no netlist, only the declarations that nextpnr prints are left.
pub fn by_declarations(route: &Route) -> Vec<SourceLine> {
    let places = route.declared_at.iter().filter_map(|attribute| place::narrowest(attribute));
    let places: indexmap::IndexSet<Place> = places.collect();
    let guess = |place: Place| SourceLine { guessed: true, ..SourceLine::new(place.file, place.line) };
    places.into_iter().take(MOST_LINES).map(guess).collect()
}

/// Carry chains, DSP blocks and registers keep their lines through mapping.
pub fn by_mapped_cells(route: &Route, mapped: &Mapped, path: &mut TimedPath) {
    let (mut shares, last) = (Shares::default(), route.hops.len() - 1);
    for (at, hop) in route.hops.iter().enumerate() {
        let ns = delay(std::slice::from_ref(hop));
        if at == 0 || at == last {
            shares.add(mapped.terminal(hop).place, "register", ns);
        } else if let Some(cell) = mapped.cell(hop) {
            shares.add(mapped.place(cell.src), model::what(cell.kind), ns);
        }
    }
    path.sources = shares.into_lines(true);
    note_busy_nets(route, mapped, path);
}

fn note_busy_nets(route: &Route, mapped: &Mapped, path: &mut TimedPath) {
    let mut last_named = path.from.clone();
    for (at, pair) in route.hops.windows(2).enumerate() {
        let own =
            if at == 0 { Some(path.from.clone()) } else { mapped.names_after(&pair[0]).into_iter().next() };
        // A global buffer has one load before it and many after it.
        let name = match (own, at + 2 == route.hops.len()) {
            (Some(name), _) => {
                last_named.clone_from(&name);
                name
            }
            (None, true) if ["CEN", "CE"].contains(&pair[1].pin.as_str()) => {
                format!("the enable of {}", bus_of(&path.to))
            }
            (None, true) if ["SR", "LSR"].contains(&pair[1].pin.as_str()) => {
                format!("the reset of {}", bus_of(&path.to))
            }
            (None, _) => format!("a net after {}", bus_of(&last_named)),
        };
        path.note_net(&name, pair[0].fanout, Some(ns(pair[1].wire_ps)));
    }
}

/// Nodes at which the path may start or end. `is_guess` if they were not found by name.
struct Candidates {
    nodes: Vec<Node>,
    is_guess: bool,
}

fn nodes_of<'r>(registers: impl IntoIterator<Item = &'r Register<'r>>, is_start: bool) -> Vec<Node> {
    let nodes = |register: &Register| if is_start { vec![register.output] } else { register.inputs.clone() };
    registers.into_iter().flat_map(nodes).collect()
}

/// What the design has under a terminal's names, the narrowest set first.
fn by_name(rtl: &Rtl, hop: &Hop, terminal: &Terminal, is_start: bool) -> Vec<Candidates> {
    let bits = terminal.names.iter().filter_map(|name| rtl.register(*rtl.nets.get(name)?));
    // A state machine is encoded anew, so its bits are not the user's.
    let buses = terminal.names.iter().filter_map(|name| rtl.buses.get(&bus_of(name))).flatten();
    let blocks = terminal.names.iter().filter_map(|name| rtl.blocks.get(&bus_of(name)));
    let of_blocks = blocks.flat_map(|block| match hop.pin.chars().next() {
        _ if is_start => block.outputs.clone(),
        Some('R') if !block.read_inputs.is_empty() => block.read_inputs.clone(),
        Some('W' | 'M' | 'D') => block.other_inputs.clone(),
        _ if terminal.is_register => block.other_inputs.clone(),
        _ => block.inputs(),
    });
    let sets = [
        nodes_of(bits, is_start),
        of_blocks.collect(),
        nodes_of(buses.filter_map(|net| rtl.register(*net)), is_start),
    ];
    sets.into_iter()
        .filter(|nodes| !nodes.is_empty())
        .map(|nodes| Candidates { nodes, is_guess: false })
        .collect()
}

/// For a register that synthesis has inverted, moved or made. It stands for one of those whose names are gone.
fn by_elimination(rtl: &Rtl, mapped: &Mapped, terminal: &Terminal, is_start: bool) -> Vec<Candidates> {
    let lost: Vec<&Register> =
        rtl.registers.iter().filter(|register| !mapped.register_names.contains(&register.name)).collect();
    let is_same =
        |(a, b): (Place, Place)| a.line == b.line && a.file.rsplit('/').next() == b.file.rsplit('/').next();
    let in_block =
        lost.iter().copied().filter(|register| register.assigned.zip(terminal.place).is_some_and(is_same));
    let names: HashSet<String> = in_block.clone().map(|register| bus_of(&register.name)).collect();
    let of_blocks =
        rtl.blocks.values().flat_map(|block| if is_start { block.outputs.clone() } else { block.inputs() });
    let mut anywhere: Vec<Node> = of_blocks.chain(nodes_of(lost.iter().copied(), is_start)).collect();
    anywhere.sort_unstable();
    let sets = [
        (nodes_of(in_block, is_start), names.len() > 1),
        (anywhere, true),
        (nodes_of(&rtl.registers, is_start), true),
    ];
    sets.into_iter().map(|(nodes, is_guess)| Candidates { nodes, is_guess }).collect()
}

/// The places of the surest start and end that the design joins.
fn joined(rtl: &Rtl, starts: &[Candidates], ends: &[Candidates]) -> Option<(usize, usize)> {
    let mut pairs: Vec<_> =
        (0..starts.len()).flat_map(|from| (0..ends.len()).map(move |to| (from, to))).collect();
    pairs.sort_by_key(|&(from, to)| u8::from(starts[from].is_guess) + u8::from(ends[to].is_guess));
    pairs
        .into_iter()
        .find(|&(from, to)| rtl.longest(&starts[from].nodes, &ends[to].nodes, &HashSet::new()).is_some())
}

/// Gives `path` its lines, and the names of its registers as they were declared. `None` if the design has no such path.
pub fn by_rtl(route: &Route, mapped: &Mapped, rtl: &Rtl, path: &mut TimedPath) -> Option<()> {
    let (hops, last) = (&route.hops, route.hops.len() - 1);
    let (start, end) = (mapped.terminal(&hops[0]), mapped.terminal(&hops[last]));
    let known: HashSet<Place> =
        hops[1..last].iter().filter_map(|hop| mapped.place(mapped.cell(hop)?.src)).collect();
    let (mut starts, mut ends) =
        (by_name(rtl, &hops[0], &start, true), by_name(rtl, &hops[last], &end, false));
    let (from, to) = joined(rtl, &starts, &ends).or_else(|| {
        starts.extend(by_elimination(rtl, mapped, &start, true));
        ends.extend(by_elimination(rtl, mapped, &end, false));
        joined(rtl, &starts, &ends)
    })?;
    let (from, to) = (&starts[from], &ends[to]);

    let mut legs: Vec<(f64, Way)> = Vec::new();
    let (mut here, mut done) = (from.nodes.clone(), 0);
    for at in 1..last {
        let Some(net) = mapped.names_after(&hops[at]).iter().find_map(|name| rtl.nets.get(name).copied())
        else {
            continue;
        };
        if let Some(way) =
            rtl.longest(&here, &[net], &known).filter(|_| rtl.longest(&[net], &to.nodes, &known).is_some())
        {
            legs.push((delay(&hops[done + 1..=at]), way));
            (here, done) = (vec![net], at);
        }
    }
    legs.push((delay(&hops[done + 1..]), rtl.longest(&here, &to.nodes, &known)?));

    let (first, arrival) = (legs[0].1.from, legs[legs.len() - 1].1.to);
    let launcher = owner(rtl, &start, from.is_guess, |register| register.output == first);
    let capturer = owner(rtl, &end, to.is_guess, |register| register.inputs.contains(&arrival));
    let mut shares = Shares::default();
    shares.add(launcher.place, launcher.what, ns(hops[0].cell_ps));
    // A net with no operator before it belongs with the next.
    let mut carried = 0.0;
    for (at, (ns, way)) in legs.iter().enumerate() {
        carried += ns;
        if at + 1 == legs.len() || way.stages.iter().any(|stage| stage.cost > 0.0) {
            shares.spread(std::mem::take(&mut carried), &way.stages, &capturer);
        }
    }
    path.sources = shares.into_lines(false);
    path.sources.iter_mut().for_each(|source| source.guessed = from.is_guess || to.is_guess);
    path.from = launcher.name.unwrap_or_else(|| path.from.clone());
    path.to = capturer.name.unwrap_or_else(|| path.to.clone());
    note_busy_nets(route, mapped, path);
    Some(())
}

/// The register or block of the design that a terminal stands for.
struct Owner<'a> {
    name: Option<String>,
    place: Option<Place<'a>>,
    what: &'static str,
}

fn owner<'a>(
    rtl: &Rtl<'a>,
    terminal: &Terminal,
    is_guess: bool,
    is_on_way: impl Fn(&Register) -> bool,
) -> Owner<'a> {
    if let Some(block) = terminal.names.iter().find_map(|name| rtl.blocks.get(&bus_of(name))) {
        return Owner { name: None, place: block.place, what: block.what };
    }
    let buses = terminal.names.iter().filter_map(|name| rtl.buses.get(&bus_of(name))).flatten();
    let named = terminal
        .names
        .iter()
        .filter_map(|name| rtl.nets.get(name))
        .chain(buses)
        .find_map(|net| rtl.register(*net));
    let register = named.or_else(|| rtl.registers.iter().find(|register| is_on_way(register)));
    let name = register.map(|register| &register.name).filter(|name| !name.is_empty());
    Owner {
        name: match named {
            None if !terminal.names.is_empty() => None,
            None if is_guess => name.map(|name| bus_of(name) + GUESS),
            _ => name.cloned(),
        },
        place: register.and_then(|register| register.declared),
        what: "register",
    }
}
