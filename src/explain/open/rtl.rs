//! The design before mapping, in which each operator still knows its line, as a graph of bits.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use super::ghdl;
use super::model::{self, Arcs, Node};
use super::place::{self, Place};
use crate::explain::ranking::bus_of;
use crate::netlist::{Cell, HIGH, Net, Netlist};

/// An operator that the mapped path names is preferred by this much to one that it does not.
const KNOWN_BONUS: f32 = 2.0;

#[derive(Clone, Copy)]
struct Arc {
    to: Node,
    cost: f32,
    cell: usize,
}

/// One bit of a register.
pub struct Register<'a> {
    pub name: String,
    pub output: Net,
    pub inputs: Vec<Net>,
    pub declared: Option<Place<'a>>,
    /// The block that assigns it.
    pub assigned: Option<Place<'a>>,
}

/// A memory, or a primitive with a clock that the user has instantiated.
#[derive(Default)]
pub struct Block<'a> {
    pub outputs: Vec<Net>,
    pub read_inputs: Vec<Net>,
    pub other_inputs: Vec<Net>,
    pub place: Option<Place<'a>>,
    pub what: &'static str,
}

impl Block<'_> {
    pub fn inputs(&self) -> Vec<Net> {
        [&self.read_inputs[..], &self.other_inputs].concat()
    }
}

/// An operator on a way.
pub struct Stage<'a> {
    pub place: Option<Place<'a>>,
    pub what: &'static str,
    pub cost: f32,
}

pub struct Way<'a> {
    pub from: Node,
    pub to: Node,
    pub stages: Vec<Stage<'a>>,
}

pub struct Rtl<'a> {
    cells: Vec<(Option<Place<'a>>, &'static str)>,
    arcs: Vec<Vec<Arc>>,
    /// Each node's place in an order in which all arcs, but those that close a loop, lead forward.
    ranks: Vec<usize>,
    pub nets: HashMap<String, Net>,
    pub buses: HashMap<String, Vec<Net>>,
    pub registers: Vec<Register<'a>>,
    /// A place in `registers`, by its output.
    pub register_of: HashMap<Net, usize>,
    pub blocks: HashMap<String, Block<'a>>,
}

pub fn is_register(cell: &Cell) -> bool {
    let kind = cell.kind.to_lowercase();
    (kind.contains("ff") || kind.contains("latch") || kind.starts_with("fd1"))
        && cell.pins.iter().any(|pin| pin.port == "Q")
}

fn is_clock(port: &str) -> bool {
    port.contains("CLK") && !port.ends_with('E') || ["C", "CK", "WCK", "CLOCK"].contains(&port)
}

impl<'a> Rtl<'a> {
    pub fn new(netlist: &Netlist<'a>) -> Self {
        let mut rtl = Self {
            cells: Vec::new(),
            arcs: Vec::new(),
            ranks: Vec::new(),
            nets: HashMap::new(),
            buses: HashMap::new(),
            registers: Vec::new(),
            register_of: HashMap::new(),
            blocks: HashMap::new(),
        };
        for net in HIGH + 1..netlist.net_count {
            for alias in netlist.aliases(net).into_iter().filter(|alias| !alias.name.starts_with('$')) {
                rtl.buses.entry(bus_of(&alias.name)).or_default().push(net);
                rtl.nets.insert(alias.name, net);
            }
        }
        let mut arcs = Arcs { nodes: netlist.net_count, found: Vec::new() };
        for (place, cell) in netlist.cells.iter().enumerate() {
            rtl.cells.push((place::narrowest(cell.src), model::what(cell.kind)));
            let has_clock =
                cell.pins.iter().any(|pin| pin.port != "C" && is_clock(pin.port) && pin.net > HIGH);
            let is_memory = cell.kind.starts_with("$mem");
            if is_register(cell) {
                rtl.add_register(cell, netlist);
                continue;
            } else if is_memory || has_clock {
                rtl.add_block(cell);
            }
            if !has_clock && (!is_memory || cell.kind.starts_with("$memrd")) {
                arcs.add(cell);
                rtl.arcs.resize_with(arcs.nodes, Vec::new);
                arcs.found
                    .drain(..)
                    .for_each(|(from, to, cost)| rtl.arcs[from].push(Arc { to, cost, cell: place }));
            }
        }
        rtl.arcs.resize_with(arcs.nodes, Vec::new);
        rtl.ranks = ranks(&rtl.arcs);
        rtl.absorb_registers_into_memories();
        rtl
    }

    fn add_register(&mut self, cell: &Cell<'a>, netlist: &Netlist<'a>) {
        let (outputs, data) = (cell.bus("Q"), cell.bus("D"));
        let controls = cell.pins.iter().filter(|pin| !["Q", "D"].contains(&pin.port) && !is_clock(pin.port));
        let controls: Vec<Net> = controls.map(|pin| pin.net).collect();
        let assigned = place::narrowest(cell.src);
        for (bit, output) in outputs.into_iter().enumerate() {
            let aliases = netlist.aliases(output).into_iter().filter(|alias| !alias.name.starts_with('$'));
            let own = aliases.min_by_key(|alias| {
                let is_beside =
                    place::narrowest(alias.src).zip(assigned).is_some_and(|(a, b)| a.file == b.file);
                (ghdl::is_numbered(&alias.name), !alias.is_register, !is_beside, alias.name.clone())
            });
            self.register_of.insert(output, self.registers.len());
            self.registers.push(Register {
                declared: own.as_ref().and_then(|alias| place::narrowest(alias.src)).or(assigned),
                name: own.map(|alias| alias.name).unwrap_or_default(),
                output,
                inputs: data.get(bit).into_iter().chain(&controls).copied().collect(),
                assigned,
            });
        }
    }

    fn add_block(&mut self, cell: &Cell<'a>) {
        let name = cell.text("MEMID").map_or(cell.name.as_str(), |id| id.trim_start_matches('\\'));
        let block = self.blocks.entry(name.to_owned()).or_default();
        let is_read = cell.kind.starts_with("$memrd");
        for pin in cell.pins.iter().filter(|pin| !is_clock(pin.port)) {
            match (pin.is_output, is_read) {
                (true, _) => block.outputs.push(pin.net),
                (false, true) => block.read_inputs.push(pin.net),
                (false, false) => block.other_inputs.push(pin.net),
            }
        }
        if is_read || block.place.is_none() {
            block.place = place::narrowest(cell.src).or(block.place);
        }
        block.what = if model::what(cell.kind) == "logic" { "register" } else { model::what(cell.kind) };
    }

    /// Block RAM has a register of its own, which stands for the user's on the address or on the data.
    fn absorb_registers_into_memories(&mut self) {
        let mut blocks = std::mem::take(&mut self.blocks);
        for block in blocks.values_mut().filter(|block| !block.read_inputs.is_empty()) {
            let mut reached: HashSet<Node> = block.outputs.iter().copied().collect();
            let mut open = block.outputs.clone();
            while let Some(node) = open.pop() {
                let is_selected = |arc: &&Arc| self.cells[arc.cell].1 == "multiplexer" && arc.cost > 0.0;
                open.extend(
                    self.arcs[node]
                        .iter()
                        .filter(is_selected)
                        .map(|arc| arc.to)
                        .filter(|to| reached.insert(*to)),
                );
            }
            let on_data = self
                .registers
                .iter()
                .filter(|register| register.inputs.iter().any(|net| reached.contains(net)));
            block.outputs.extend(on_data.map(|register| register.output));
            let on_address = block.read_inputs.iter().filter_map(|net| self.register_of.get(net));
            let before: Vec<Net> =
                on_address.flat_map(|place| self.registers[*place].inputs.clone()).collect();
            block.read_inputs.extend(before);
        }
        self.blocks = blocks;
    }

    pub fn register(&self, output: Node) -> Option<&Register<'a>> {
        Some(&self.registers[*self.register_of.get(&output)?])
    }

    /// The costliest way from any of some nodes to any of others. `known` are lines that the path is known to pass.
    pub fn longest(&self, from: &[Node], to: &[Node], known: &HashSet<Place>) -> Option<Way<'a>> {
        let last = to.iter().map(|node| self.ranks[*node]).max()?;
        let from = from.iter().filter(|node| **node > HIGH);
        let mut best: HashMap<Node, (f32, Option<(Node, Arc)>)> =
            from.map(|node| (*node, (0.0, None))).collect();
        let mut open: BinaryHeap<_> = best.keys().map(|node| Reverse((self.ranks[*node], *node))).collect();
        while let Some(Reverse((rank, node))) = open.pop() {
            let so_far = best[&node].0;
            for arc in self.arcs[node].iter().filter(|arc| (rank + 1..=last).contains(&self.ranks[arc.to])) {
                let is_known =
                    !known.is_empty() && self.cells[arc.cell].0.is_some_and(|place| known.contains(&place));
                let cost = so_far + arc.cost * if is_known { KNOWN_BONUS } else { 1.0 };
                let entry = best.entry(arc.to).or_insert_with(|| {
                    open.push(Reverse((self.ranks[arc.to], arc.to)));
                    (-1.0, None)
                });
                if cost > entry.0 {
                    *entry = (cost, Some((node, *arc)));
                }
            }
        }
        let end = *to
            .iter()
            .filter(|node| best.contains_key(node))
            .max_by(|a, b| best[a].0.total_cmp(&best[b].0))?;
        let (mut stages, mut node, mut last_cell) = (Vec::<Stage>::new(), end, None);
        while let Some((before, arc)) = best[&node].1 {
            let (place, what) = self.cells[arc.cell];
            match stages.last_mut() {
                Some(stage) if last_cell == Some(arc.cell) => stage.cost += arc.cost,
                // Yosys gives no line to some operators, such as a variable index. The next one is usually beside it.
                later => {
                    let place = place.or(later.and_then(|stage| stage.place));
                    stages.push(Stage { place, what, cost: arc.cost });
                }
            }
            (node, last_cell) = (before, Some(arc.cell));
        }
        stages.reverse();
        Some(Way { from: node, to: end, stages })
    }
}

/// The reverse of the order in which a depth-first search leaves the nodes.
fn ranks(arcs: &[Vec<Arc>]) -> Vec<usize> {
    let (mut ranks, mut is_seen, mut left) = (vec![0; arcs.len()], vec![false; arcs.len()], arcs.len());
    let mut stack = Vec::new();
    for root in 0..arcs.len() {
        stack.extend((!std::mem::replace(&mut is_seen[root], true)).then(|| (root, arcs[root].iter())));
        while let Some((node, onward)) = stack.last_mut() {
            match onward.find(|arc| !is_seen[arc.to]) {
                Some(arc) => {
                    is_seen[arc.to] = true;
                    stack.push((arc.to, arcs[arc.to].iter()));
                }
                None => {
                    left -= 1;
                    ranks[*node] = left;
                    stack.pop();
                }
            }
        }
    }
    ranks
}
