//! Yosys's JSON, read into one flat list of cells with the names that nextpnr gives them.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

const DEEPEST: usize = 100;
const MOST_CELLS: usize = 4_000_000;

/// A wire of one bit. The first two are the constants.
pub type Net = usize;
pub const LOW: Net = 0;
pub const HIGH: Net = 1;

pub fn is_netlist(head: &str) -> bool {
    let mut strings = head.split('"').skip(1).step_by(2);
    strings.next() == Some("creator") && strings.next().is_some_and(|creator| creator.starts_with("Yosys"))
}

#[derive(Deserialize)]
pub struct NetlistFile {
    modules: BTreeMap<String, Module>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Module {
    attributes: BTreeMap<String, Value>,
    ports: BTreeMap<String, Bus>,
    cells: BTreeMap<String, Instance>,
    netnames: BTreeMap<String, Bus>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Bus {
    direction: Option<Direction>,
    bits: Vec<Bit>,
    offset: i64,
    upto: u8,
    attributes: Attributes,
}

/// The attribute that tells the name under which a register is assigned from its other names.
pub const REGISTER_MARK: &str = "bitsweep_register";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attributes {
    src: Value,
    bitsweep_register: Value,
}

impl Attributes {
    fn src(&self) -> &str {
        self.src.as_str().unwrap_or_default()
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Input,
    Output,
    Inout,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged)]
enum Bit {
    Wire(u64),
    Constant(char),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Instance {
    #[serde(rename = "type")]
    kind: String,
    attributes: Attributes,
    parameters: BTreeMap<String, Value>,
    port_directions: BTreeMap<String, Direction>,
    connections: BTreeMap<String, Vec<Bit>>,
}

#[derive(Default)]
pub struct Netlist<'a> {
    pub cells: Vec<Cell<'a>>,
    /// Every net is below this.
    pub net_count: usize,
    /// The top-level port, for each net that one can drive.
    pub inputs: HashMap<Net, String>,
    /// A place in `cells`, and that cell's port.
    pub drivers: HashMap<Net, (usize, &'a str)>,
    names: HashMap<Net, Vec<Name<'a>>>,
    /// The path of each instance of a module, with a dot at its end.
    scopes: Vec<String>,
}

pub struct Cell<'a> {
    pub name: String,
    pub kind: &'a str,
    pub pins: Vec<Pin<'a>>,
    /// Where in the sources the cell comes from, if Yosys has kept that.
    pub src: &'a str,
    parameters: &'a BTreeMap<String, Value>,
}

/// One bit of a cell's port.
#[derive(Clone, Copy)]
pub struct Pin<'a> {
    pub port: &'a str,
    pub net: Net,
    pub is_output: bool,
}

/// One of a net's names, with where it is declared.
pub struct Alias<'a> {
    pub name: String,
    pub src: &'a str,
    /// It has the `REGISTER_MARK`.
    pub is_register: bool,
}

/// Spelt out only when asked for, since few nets are clocks.
struct Name<'a> {
    scope: usize,
    base: &'a str,
    bus: &'a Bus,
    bit: usize,
}

impl Bus {
    fn name_of(&self, base: &str, bit: usize) -> String {
        if self.bits.len() == 1 && self.offset == 0 {
            return base.to_owned();
        }
        let place = if self.upto == 0 { bit } else { self.bits.len() - 1 - bit };
        format!("{base}[{}]", self.offset.saturating_add(place as i64))
    }
}

/// Yosys writes a number as a string of bits.
fn number(value: &Value) -> Option<u64> {
    let of_bits = |bits: &str| u64::from_str_radix(&bits.replace(['x', 'z'], "0"), 2).ok();
    value.as_u64().or_else(|| of_bits(value.as_str()?)).or_else(|| value.as_str()?.trim().parse().ok())
}

impl Module {
    fn is(&self, attribute: &str) -> bool {
        self.attributes.get(attribute).and_then(number).is_some_and(|value| value != 0)
    }

    fn is_primitive(&self) -> bool {
        self.is("blackbox") || self.is("whitebox")
    }
}

impl NetlistFile {
    pub fn parse(json: &[u8]) -> Result<Self, String> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        serde_json::from_str(&String::from_utf8_lossy(json))
            .map_err(|cause| format!("is cut short, or is no Yosys netlist: {cause}"))
    }

    pub fn top_name(&self) -> Option<&str> {
        self.top().map(|(name, _)| name.as_str())
    }

    fn top(&self) -> Option<(&String, &Module)> {
        let designs = || self.modules.iter().filter(|(_, module)| !module.is_primitive());
        let cells = designs().flat_map(|(_, module)| module.cells.values());
        let used: HashSet<&String> = cells.map(|cell| &cell.kind).collect();
        let mut unused = designs().filter(|(name, _)| !used.contains(name));
        let only_unused = unused.next().filter(|_| unused.next().is_none());
        designs().find(|(_, module)| module.is("top")).or(only_unused)
    }

    pub fn flatten(&self) -> Result<Netlist<'_>, String> {
        let (_, top) = self.top().ok_or("has no top module")?;
        let mut flattener = Flattener {
            document: self,
            netlist: Netlist::default(),
            joined_to: vec![LOW, HIGH],
            names: Vec::new(),
        };
        let mut wires = HashMap::new();
        flattener.add(top, String::new(), &mut wires, 0)?;
        for (base, bus) in top.ports.iter().filter(|(_, bus)| bus.direction != Some(Direction::Output)) {
            for (place, bit) in bus.bits.iter().enumerate() {
                let net = flattener.net(*bit, &mut wires);
                let net = flattener.root(net);
                // An input that also drives an inout shares its net, and is the one that drives it.
                if bus.direction == Some(Direction::Input) || !flattener.netlist.inputs.contains_key(&net) {
                    flattener.netlist.inputs.insert(net, bus.name_of(base, place));
                }
            }
        }
        Ok(flattener.finish())
    }
}

struct Flattener<'a> {
    document: &'a NetlistFile,
    netlist: Netlist<'a>,
    /// For each net, itself or an earlier one that a module's port joins it to.
    joined_to: Vec<Net>,
    names: Vec<(Net, Name<'a>)>,
}

impl<'a> Flattener<'a> {
    fn net(&mut self, bit: Bit, wires: &mut HashMap<u64, Net>) -> Net {
        match bit {
            Bit::Constant('1') => HIGH,
            Bit::Constant(_) => LOW,
            Bit::Wire(wire) => *wires.entry(wire).or_insert_with(|| {
                self.joined_to.push(self.joined_to.len());
                self.joined_to.len() - 1
            }),
        }
    }

    fn root(&mut self, mut net: Net) -> Net {
        while self.joined_to[net] != net {
            self.joined_to[net] = self.joined_to[self.joined_to[net]];
            net = self.joined_to[net];
        }
        net
    }

    fn join(&mut self, ends: [Net; 2]) {
        let [a, b] = ends.map(|net| self.root(net));
        if a.max(b) > HIGH {
            self.joined_to[a.max(b)] = a.min(b);
        }
    }

    fn add(
        &mut self,
        module: &'a Module,
        path: String,
        wires: &mut HashMap<u64, Net>,
        depth: usize,
    ) -> Result<(), String> {
        if depth > DEEPEST {
            return Err(format!("nests modules deeper than the limit of {DEEPEST}"));
        }
        if self.netlist.cells.len() + self.netlist.scopes.len() > MOST_CELLS {
            return Err(format!("has more cells than the limit of {MOST_CELLS}"));
        }
        let scope = self.netlist.scopes.len();
        self.netlist.scopes.push(path.clone());
        for (base, bus) in &module.netnames {
            for (bit, wire) in bus.bits.iter().enumerate() {
                let net = self.net(*wire, wires);
                self.names.push((net, Name { scope, base, bus, bit }));
            }
        }
        for (name, instance) in &module.cells {
            let name = format!("{path}{name}");
            match self.document.modules.get(&instance.kind).filter(|inner| !inner.is_primitive()) {
                Some(inner) => {
                    let mut inner_wires = HashMap::new();
                    self.add(inner, name + ".", &mut inner_wires, depth + 1)?;
                    for (port, bits) in &instance.connections {
                        let inner_bits = inner.ports.get(port).into_iter().flat_map(|bus| &bus.bits);
                        for (outside, inside) in bits.iter().zip(inner_bits) {
                            let ends = [self.net(*outside, wires), self.net(*inside, &mut inner_wires)];
                            self.join(ends);
                        }
                    }
                }
                None => self.add_cell(name, instance, wires),
            }
        }
        Ok(())
    }

    fn add_cell(&mut self, name: String, instance: &'a Instance, wires: &mut HashMap<u64, Net>) {
        let mut pins = Vec::new();
        for (port, bits) in &instance.connections {
            let is_output = instance.port_directions.get(port) == Some(&Direction::Output);
            pins.extend(bits.iter().map(|bit| Pin { port, net: self.net(*bit, wires), is_output }));
        }
        let Instance { kind, attributes, parameters, .. } = instance;
        self.netlist.cells.push(Cell { name, kind, pins, src: attributes.src(), parameters });
    }

    fn finish(mut self) -> Netlist<'a> {
        let roots: Vec<Net> = (0..self.joined_to.len()).map(|net| self.root(net)).collect();
        let mut netlist = Netlist { net_count: roots.len(), ..self.netlist };
        for (place, cell) in netlist.cells.iter_mut().enumerate() {
            for pin in &mut cell.pins {
                pin.net = roots[pin.net];
                if pin.is_output && pin.net > HIGH {
                    netlist.drivers.insert(pin.net, (place, pin.port));
                }
            }
        }
        for (net, name) in self.names {
            netlist.names.entry(roots[net]).or_default().push(name);
        }
        netlist
    }
}

impl<'a> Netlist<'a> {
    pub fn aliases(&self, net: Net) -> Vec<Alias<'a>> {
        let alias = |name: &Name<'a>| Alias {
            name: self.scopes[name.scope].clone() + &name.bus.name_of(name.base, name.bit),
            src: name.bus.attributes.src(),
            is_register: !name.bus.attributes.bitsweep_register.is_null(),
        };
        self.names.get(&net).into_iter().flatten().map(alias).collect()
    }

    /// Of every cell and every bus.
    pub fn source_attributes(&self) -> impl Iterator<Item = &'a str> {
        let buses =
            self.names.values().flatten().filter(|name| name.bit == 0).map(|name| name.bus.attributes.src());
        self.cells.iter().map(|cell| cell.src).chain(buses)
    }

    /// The plainest first, which is nearly the order in which nextpnr prefers them.
    pub fn names(&self, net: Net) -> Vec<String> {
        let mut names: Vec<String> = self.aliases(net).into_iter().map(|alias| alias.name).collect();
        names.sort_by_cached_key(|name| {
            let is_port = self.inputs.get(&net) == Some(name);
            (!is_port, name.matches('$').count(), name.matches('.').count(), name.clone())
        });
        names
    }

    pub fn driver(&self, net: Net) -> Option<(&Cell<'a>, &'a str)> {
        self.drivers.get(&net).map(|&(cell, port)| (&self.cells[cell], port))
    }
}

impl Cell<'_> {
    /// An input that is left open is low.
    pub fn net(&self, port: &str) -> Net {
        self.pins.iter().find(|pin| pin.port == port).map_or(LOW, |pin| pin.net)
    }

    /// The least significant bit first.
    pub fn bus(&self, port: &str) -> Vec<Net> {
        self.pins.iter().filter(|pin| pin.port == port).map(|pin| pin.net).collect()
    }

    pub fn number(&self, parameter: &str) -> Option<u64> {
        number(self.parameters.get(parameter)?)
    }

    pub fn text(&self, parameter: &str) -> Option<&str> {
        Some(self.parameters.get(parameter)?.as_str()?.trim())
    }
}
