//! How the bits of each of Yosys's operators depend on each other, and roughly how slow each is once mapped.
//!
//! Costs are in levels of LUTs. They only choose among ways and share out a measured delay, so they need not be exact.

use crate::netlist::{Cell, HIGH, Net};

/// Several simple gates fit one LUT.
const GATE: f32 = 0.35;
const CARRY: f32 = 0.12;

/// A net, or a point inside an operator.
pub type Node = usize;

pub struct Arcs {
    pub nodes: usize,
    /// From, to and cost.
    pub found: Vec<(Node, Node, f32)>,
}

pub fn what(kind: &str) -> &'static str {
    match kind {
        "$mul" | "$macc" | "$macc_v2" | "$pow" | "SB_MAC16" | "MULT18X18D" => "multiplier",
        "$div" | "$mod" | "$divfloor" | "$modfloor" => "divider",
        "$add" | "$sub" | "$neg" | "$alu" | "SB_CARRY" | "CCU2C" => "adder",
        "$lt" | "$le" | "$gt" | "$ge" | "$eq" | "$ne" | "$eqx" | "$nex" => "comparison",
        "$shl" | "$shr" | "$sshl" | "$sshr" | "$shift" | "$shiftx" | "$bmux" | "$demux" => "shifter",
        "$mux" | "$pmux" | "$bwmux" => "multiplexer",
        _ if kind.starts_with("$mem") || kind.contains("RAM") || kind.contains("16K") => "memory",
        _ => "logic",
    }
}

fn log(count: usize, base: f32) -> f32 {
    (count.max(1) as f32).log(base)
}

fn varying(bits: &[Net]) -> usize {
    bits.iter().filter(|net| **net > HIGH).count()
}

impl Arcs {
    fn node(&mut self) -> Node {
        self.nodes += 1;
        self.nodes - 1
    }

    fn arc(&mut self, from: Node, to: Node, cost: f32) {
        if from > HIGH && to > HIGH {
            self.found.push((from, to, cost));
        }
    }

    /// Every output depends on every input.
    fn all_to_all(&mut self, inputs: &[Net], outputs: &[Net], cost: f32) {
        let hub = self.node();
        inputs.iter().for_each(|input| self.arc(*input, hub, 0.0));
        outputs.iter().for_each(|output| self.arc(hub, *output, cost));
    }

    /// A node for each bit, which depends on that bit of the operands and on all lower ones.
    fn carry_chain(&mut self, operands: [&[Net]; 2], width: usize) -> Vec<Node> {
        let chain: Vec<Node> = (0..width).map(|_| self.node()).collect();
        for bits in operands {
            bits.iter().zip(&chain).for_each(|(bit, link)| self.arc(*bit, *link, 0.0));
        }
        chain.windows(2).for_each(|pair| self.arc(pair[0], pair[1], CARRY));
        chain
    }

    pub fn add(&mut self, cell: &Cell) {
        let [a, b, select, y] = ["A", "B", "S", "Y"].map(|port| cell.bus(port));
        let side = |is_output| {
            Vec::from_iter(cell.pins.iter().filter(|pin| pin.is_output == is_output).map(|pin| pin.net))
        };
        let (inputs, outputs) = (side(false), side(true));
        match cell.kind {
            "$not" | "$pos" | "$buf" | "$and" | "$or" | "$xor" | "$xnor" | "$bwmux" => {
                let is_signed = cell.number("A_SIGNED") == Some(1);
                for (place, output) in y.iter().enumerate() {
                    let bit = |bits: &[Net]| bits.get(place).or(bits.last().filter(|_| is_signed)).copied();
                    let bits: Vec<Net> = [bit(&a), bit(&b), bit(&select)].into_iter().flatten().collect();
                    let gate = if cell.kind.contains("x") { 1.3 * GATE } else { GATE };
                    bits.iter()
                        .for_each(|bit| self.arc(*bit, *output, if varying(&bits) > 1 { gate } else { 0.0 }));
                }
            }
            "$mux" | "$pmux" if !y.is_empty() => {
                let cost = GATE + log(select.len(), 4.0);
                a.iter()
                    .chain(&b)
                    .zip(y.iter().cycle())
                    .for_each(|(bit, output)| self.arc(*bit, *output, cost));
                self.all_to_all(&select, &y, cost);
            }
            "$add" | "$sub" | "$neg" | "$mul" => {
                let addends = |bits: &[Net]| bits.iter().filter(|net| **net >= HIGH).count();
                let rows = if cell.kind == "$mul" { addends(&a).min(addends(&b)) } else { 1 };
                for (place, (link, output)) in
                    self.carry_chain([&a, &b], y.len()).into_iter().zip(&y).enumerate()
                {
                    self.arc(link, *output, 1.0 + log(rows.min(place + 1), 1.5));
                }
            }
            "$lt" | "$le" | "$gt" | "$ge" => {
                let chain = self.carry_chain([&a, &b], a.len().max(b.len()));
                chain
                    .last()
                    .zip(y.first())
                    .into_iter()
                    .for_each(|(link, output)| self.arc(*link, *output, 1.0));
            }
            kind => {
                let cost = match what(kind) {
                    "divider" => a.len() as f32 * (1.0 + CARRY * b.len() as f32),
                    "multiplier" => 1.0 + log(varying(&inputs), 1.5),
                    "adder" if !kind.starts_with('$') => CARRY,
                    "shifter" => {
                        0.8 * (varying(&b) + varying(&select))
                            .min(1 + log(a.len().max(y.len()), 2.0) as usize)
                            as f32
                    }
                    "memory" => 0.5 * varying(&cell.bus("ADDR")).max(2) as f32,
                    _ if varying(&inputs) <= 1 => 0.0,
                    _ if varying(&inputs) == 2 => GATE,
                    _ => log(varying(&inputs), 4.0),
                };
                self.all_to_all(&inputs, &outputs, cost);
            }
        }
    }
}
