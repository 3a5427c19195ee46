//! The file that `--sdf` writes. It has every delay of the routed design, and so every slow path.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::route::{Hop, Route};
use crate::timing::Slack;

/// For each clock, this many paths are kept by their ends, and as many again by their starts.
const MOST_PATHS: usize = 200;

/// A place in `Delays::pins`.
type Pin = usize;

#[derive(Clone, Copy)]
struct Arc {
    from: Pin,
    to: Pin,
    ps: i64,
    is_wire: bool,
}

/// A register's output or input, with its delay after the clock or its setup time.
#[derive(Clone, Copy)]
struct Clocked {
    pin: Pin,
    clock: Pin,
    ps: i64,
}

#[derive(Default)]
struct Delays<'a> {
    /// A cell and its port, with SDF's backslashes.
    pins: IndexSet<(&'a str, &'a str)>,
    arcs: Vec<Arc>,
    launches: Vec<Clocked>,
    captures: Vec<Clocked>,
    falling: HashSet<Pin>,
    drivers: HashMap<Pin, Pin>,
    fanouts: Vec<u32>,
}

/// The longest delay between a pin and any register on one side of it, and the arc that leads there.
type Longest = Vec<Option<(i64, Option<Arc>)>>;

/// The failing paths of each clock whose `worst` path fails: the slowest to each register, and the slowest from each.
pub(super) fn slow_routes(text: &str, worst: &[Route]) -> Vec<Route> {
    let mut delays = Delays::default();
    let mut cell = "";
    for line in text.lines() {
        delays.read(line.trim_start(), &mut cell);
    }
    delays.sort_arcs();
    let failing = worst.iter().filter(|route| route.slack.is_negative());
    failing.flat_map(|route| delays.slow_routes(route).unwrap_or_default()).collect()
}

/// The largest of `(430:477:525)`.
fn slowest(triple: &str) -> Option<i64> {
    let ps: f64 = triple.trim_matches(['(', ')']).rsplit(':').next()?.parse().ok()?;
    Some(ps.clamp(-1e9, 1e9) as i64)
}

fn unescaped(name: &str) -> String {
    let mut is_escaped = false;
    let keeps = |c: &char| {
        is_escaped = *c == '\\' && !is_escaped;
        !is_escaped
    };
    name.chars().filter(keeps).collect()
}

impl<'a> Delays<'a> {
    fn pin(&mut self, pin: (&'a str, &'a str)) -> Pin {
        self.pins.insert_full(pin).0
    }

    fn read(&mut self, line: &'a str, cell: &mut &'a str) -> Option<()> {
        let (keyword, rest) = line.split_once(' ')?;
        let mut words = rest.split(' ');
        match keyword {
            "(INSTANCE" => *cell = rest.trim_end().strip_suffix(')')?,
            "(INTERCONNECT" => {
                let (from, to) = (words.next()?.rsplit_once('/')?, words.next()?.rsplit_once('/')?);
                let arc = Arc {
                    from: self.pin(from),
                    to: self.pin(to),
                    ps: words.filter_map(slowest).max()?,
                    is_wire: true,
                };
                self.arcs.push(arc);
                if to.1.contains('K') {
                    self.drivers.insert(arc.to, arc.from);
                }
            }
            "(IOPATH" => {
                let (input, output) = (words.next()?, words.next()?);
                let (from, to) = (self.pin((*cell, input)), self.pin((*cell, output)));
                let ps = words.filter_map(slowest).max()?;
                match input.contains("CLK") || input == "CLOCK" {
                    true => self.launches.push(Clocked { pin: to, clock: from, ps }),
                    false => self.arcs.push(Arc { from, to, ps, is_wire: false }),
                }
            }
            "(SETUPHOLD" if words.next()? == "(posedge" => {
                let pin = self.pin((*cell, words.next()?.strip_suffix(')')?));
                let is_falling = words.next()? == "(negedge";
                let clock = self.pin((*cell, words.next()?.strip_suffix(')')?));
                self.captures.push(Clocked { pin, clock, ps: slowest(words.next()?)? });
                self.falling.extend(is_falling.then_some(clock));
            }
            _ => {}
        }
        Some(())
    }

    /// Puts each arc after all that lead to it. The arcs in and after a loop of logic go, as they do in nextpnr.
    fn sort_arcs(&mut self) {
        self.fanouts = vec![0; self.pins.len()];
        let mut waiting = vec![0_u32; self.pins.len()];
        self.arcs.sort_unstable_by_key(|arc| (arc.from, arc.to));
        for arc in &self.arcs {
            waiting[arc.to] += 1;
            self.fanouts[arc.from] += u32::from(arc.is_wire);
        }
        let mut ready: Vec<Pin> = (0..waiting.len()).filter(|pin| waiting[*pin] == 0).collect();
        let mut sorted = Vec::with_capacity(self.arcs.len());
        while let Some(pin) = ready.pop() {
            let first = self.arcs.partition_point(|arc| arc.from < pin);
            for arc in self.arcs[first..].iter().take_while(|arc| arc.from == pin) {
                sorted.push(*arc);
                waiting[arc.to] -= 1;
                ready.extend((waiting[arc.to] == 0).then_some(arc.to));
            }
        }
        self.arcs = sorted;
    }

    /// `arcs` gives each arc with its end that is nearer to the registers, and its other end.
    fn longest(&self, registers: &[Clocked], arcs: impl Iterator<Item = (Arc, Pin, Pin)>) -> Longest {
        let mut longest: Longest = vec![None; self.pins.len()];
        registers.iter().for_each(|register| longest[register.pin] = Some((register.ps, None)));
        for (arc, near, far) in arcs {
            if let Some((ps, _)) = longest[near]
                && longest[far].is_none_or(|(known, _)| known < ps + arc.ps)
            {
                longest[far] = Some((ps + arc.ps, Some(arc)));
            }
        }
        longest
    }

    /// SDF has no periods, so each slack is reckoned from that of the `worst` path.
    fn slow_routes(&self, worst: &Route) -> Option<Vec<Route>> {
        let end = worst.hops.last()?;
        let is_end = |(cell, port): (&str, &str)| {
            port == end.pin && cell.len() >= end.cell.len() && unescaped(cell) == end.cell
        };
        let source =
            self.drivers.get(&self.captures.iter().find(|capture| is_end(self.pins[capture.pin]))?.clock)?;
        let on_edge = |registers: &[Clocked], is_falling: bool| -> Vec<Clocked> {
            let is_on = |register: &&Clocked| {
                self.drivers.get(&register.clock) == Some(source)
                    && self.falling.contains(&register.clock) == is_falling
            };
            registers.iter().filter(is_on).copied().collect()
        };
        let mut found: Vec<(i64, Vec<Hop>)> = Vec::new();
        for (launch_falls, capture_falls) in [(false, false), (false, true), (true, false), (true, true)] {
            let (launches, captures) =
                (on_edge(&self.launches, launch_falls), on_edge(&self.captures, capture_falls));
            if !launches.is_empty() && !captures.is_empty() {
                let periods = if launch_falls == capture_falls { 1 } else { 2 };
                let paths = self.slowest_between(&launches, &captures, -worst.slack.ps() / periods);
                found.extend(paths.into_iter().map(|(ps, hops)| (ps * periods, hops)));
            }
        }
        found.sort_by_key(|(ps, _)| -ps);
        let longest = found.first()?.0;
        let route = |(ps, hops): (i64, _)| Route {
            slack: Slack::from_ps(worst.slack.ps() + longest - ps),
            hops,
            ..Route::new(worst.clock.clone())
        };
        Some(found.into_iter().map(route).filter(|route| route.slack.is_negative()).collect())
    }

    /// Those that are within `window` of the slowest, each with its delay.
    fn slowest_between(
        &self,
        launches: &[Clocked],
        captures: &[Clocked],
        window: i64,
    ) -> Vec<(i64, Vec<Hop>)> {
        let arrivals = self.longest(launches, self.arcs.iter().map(|arc| (*arc, arc.from, arc.to)));
        let remainders = self.longest(captures, self.arcs.iter().rev().map(|arc| (*arc, arc.to, arc.from)));
        let mut seen = HashSet::new();
        let mut paths = Vec::new();
        for (registers, longest, is_forward) in [(captures, &arrivals, false), (launches, &remainders, true)]
        {
            let total = |register: &Clocked| Some((longest[register.pin]?.0 + register.ps, *register));
            let mut totals: Vec<(i64, Clocked)> = registers.iter().filter_map(total).collect();
            totals.sort_by_key(|(ps, _)| -ps);
            let least = totals.first().map_or(0, |(ps, _)| ps - window);
            for (ps, register) in totals.into_iter().take_while(|(ps, _)| *ps >= least).take(MOST_PATHS) {
                let (mut arcs, mut pin, mut far_ps) = (Vec::new(), register.pin, 0);
                while let Some((left, arc)) = longest[pin] {
                    far_ps = left;
                    let Some(arc) = arc else { break };
                    arcs.push(arc);
                    pin = if is_forward { arc.to } else { arc.from };
                }
                let mut ends = [(register.pin, register.ps), (pin, far_ps)];
                if !is_forward {
                    arcs.reverse();
                    ends.reverse();
                }
                if seen.insert(ends) {
                    paths.push((ps, self.hops(ends, &arcs)));
                }
            }
        }
        paths
    }

    fn hops(&self, [(start, launch_ps), (end, setup_ps)]: [(Pin, i64); 2], arcs: &[Arc]) -> Vec<Hop> {
        let hop = |pin: Pin, wire_ps, cell_ps| {
            let (cell, port) = self.pins[pin];
            Hop { cell: unescaped(cell), pin: unescaped(port), wire_ps, cell_ps, fanout: self.fanouts[pin] }
        };
        let (mut hops, mut wire_ps) = (vec![hop(start, 0, launch_ps)], 0);
        for arc in arcs {
            match arc.is_wire {
                true => wire_ps = arc.ps,
                false => hops.push(hop(arc.to, std::mem::take(&mut wire_ps), arc.ps)),
            }
        }
        hops.push(hop(end, wire_ps, setup_ps));
        hops
    }
}
