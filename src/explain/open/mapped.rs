//! Finds nextpnr's cells in the netlist that it placed, and with them the names that the user wrote.

use std::collections::{HashMap, HashSet};

use super::place::{self, Place};
use super::rtl::is_register;
use crate::base::pattern;
use crate::netlist::{Cell, Net, Netlist};
use crate::reports::Hop;

/// What nextpnr appends to the name of a cell that it packs, besides anything from a `$` on.
const PACKED: [&str; 5] = ["_DFFLC", "_LC", "_RAM", "_DSP", "_SLICE"];

pub struct Mapped<'n, 'a> {
    netlist: &'n Netlist<'a>,
    cells: HashMap<&'n str, &'n Cell<'a>>,
    /// By the net on its data input.
    registers: HashMap<Net, &'n Cell<'a>>,
    /// How many cells and nets name each place. Flattening adds the place of an instance to all that it holds.
    mentions: HashMap<Place<'a>, usize>,
    /// Every name of every register.
    pub register_names: HashSet<String>,
}

/// Where a path starts or ends.
#[derive(Default)]
pub struct Terminal<'a> {
    /// The likeliest first. None is left of a register that synthesis has made or inverted.
    pub names: Vec<String>,
    /// False for a memory or another block.
    pub is_register: bool,
    pub place: Option<Place<'a>>,
}

/// `autoname` joins the name of a net, the type of a cell and a port.
fn is_written_by_user(name: &str) -> bool {
    let made = pattern!(
        r"\$|_(SB_[A-Z0-9_]+|TRELLIS_[A-Z0-9]+|LUT[1-8]|CCU2C|PFUMX|L6MUX21|MULT18X18D|DFF[A-Z]*|MUX2_LUT[5-8]|ALU)_[A-Z]|\.[0-9]+\.[0-9]+_[A-Z]"
    );
    !made.is_match(name)
}

impl<'n, 'a> Mapped<'n, 'a> {
    pub fn new(netlist: &'n Netlist<'a>) -> Self {
        let registers = || netlist.cells.iter().filter(|cell| is_register(cell));
        let mut mentions = HashMap::new();
        for (place, _) in netlist.source_attributes().flat_map(place::places) {
            *mentions.entry(place).or_default() += 1;
        }
        Self {
            netlist,
            cells: netlist.cells.iter().map(|cell| (cell.name.as_str(), cell)).collect(),
            registers: registers().map(|cell| (cell.net("D"), cell)).collect(),
            mentions,
            register_names: registers()
                .flat_map(|cell| netlist.aliases(cell.net("Q")))
                .map(|alias| alias.name)
                .collect(),
        }
    }

    pub fn cell(&self, hop: &Hop) -> Option<&'n Cell<'a>> {
        let name = hop.cell.as_str();
        let unpacked = PACKED.iter().filter_map(|suffix| name.strip_suffix(suffix));
        let mut candidates =
            [name].into_iter().chain(unpacked).chain(name.rsplit_once('$').map(|(start, _)| start));
        candidates.find_map(|name| self.cells.get(name).copied())
    }

    /// The files that the netlist was made from.
    pub fn files(&self) -> Vec<&'a str> {
        let mut files = Vec::from_iter(self.mentions.keys().map(|place| place.file).collect::<HashSet<_>>());
        files.sort_unstable();
        files
    }

    pub fn place(&self, attribute: &'a str) -> Option<Place<'a>> {
        let all = place::places(attribute).map(|(place, span)| (self.mentions.get(&place), span, place));
        all.min_by_key(|(mentions, span, _)| (*mentions, *span)).map(|(.., place)| place)
    }

    /// The user's names for the net by which the path leaves a cell of logic, the plainest first.
    pub fn names_after(&self, hop: &Hop) -> Vec<String> {
        let Some(cell) = self.cell(hop) else { return Vec::new() };
        let ports: &[&str] = match hop.pin.as_str() {
            "F" if cell.kind == "CCU2C" => {
                if hop.cell.ends_with('0') {
                    &["S0"]
                } else {
                    &["S1"]
                }
            }
            "O" | "LO" | "F" => &["O", "Z", "F"],
            pin => &[pin],
        };
        let pin = cell.pins.iter().find(|pin| pin.is_output && ports.contains(&pin.port));
        let names = pin.map(|pin| self.netlist.names(pin.net)).unwrap_or_default();
        names.into_iter().filter(|name| is_written_by_user(name)).collect()
    }

    pub fn terminal(&self, hop: &Hop) -> Terminal<'a> {
        let Some(cell) = self.cell(hop) else { return Terminal::default() };
        // On an iCE40, a register goes by the name of the LUT that is packed with it.
        let behind = || self.registers.get(&cell.net("O")).copied().filter(|_| cell.kind == "SB_LUT4");
        let Some(register) = Some(cell).filter(|cell| is_register(cell)).or_else(behind) else {
            let name = pattern!(r"(\.[0-9]+)+$").replace(&cell.name, "").into_owned();
            let names = Vec::from_iter(is_written_by_user(&name).then_some(name));
            return Terminal { names, is_register: false, place: self.place(cell.src) };
        };
        let place = self.place(register.src);
        let mut aliases = self.netlist.aliases(register.net("Q"));
        aliases.retain(|alias| is_written_by_user(&alias.name));
        aliases.sort_by_cached_key(|alias| {
            let is_beside = self.place(alias.src).zip(place).is_some_and(|(a, b)| a.file == b.file);
            (!is_beside, alias.name.matches('.').count(), alias.name.clone())
        });
        Terminal { names: aliases.into_iter().map(|alias| alias.name).collect(), is_register: true, place }
    }
}
