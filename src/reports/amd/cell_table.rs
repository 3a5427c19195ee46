//! The table of cells and nets under each of Vivado's paths.

use crate::reports::path_cells::PathCell;
use crate::reports::text::{self, between, number_after};

/// Rules divide the table into the launching clock, the data and the capturing clock. A path from a port has
/// no first part, so the data is known by its last pin.
#[derive(Default)]
pub(super) struct CellTable {
    cells: Vec<PathCell>,
    /// A long row is broken after its cell's type.
    kind: String,
    last_pin: String,
    is_complete: bool,
}

impl CellTable {
    pub fn line(&mut self, line: &str, destination: &str) {
        if self.is_complete {
            return;
        }
        if line.starts_with("---") {
            self.is_complete = self.last_pin == destination;
            self.cells.retain(|_| self.is_complete);
            return;
        }
        let words: Vec<_> =
            line.split_whitespace().filter(|word| !matches!(*word, "(IN)" | "(OUT)" | "(INOUT)")).collect();
        let Some(resource) = words.last() else { return };
        let mut figures =
            words.iter().filter(|word| word.contains('.')).filter_map(|word| text::number(word));
        let delay_ns = figures.next().filter(|_| figures.next().is_some()).unwrap_or(0.0);
        if let Some(at) = words.iter().position(|word| word.starts_with("(Prop_")).filter(|at| *at > 0) {
            words[at - 1].clone_into(&mut self.kind);
        }
        if between(line, "net (fo=", ")").is_some() {
            if let Some(driver) = self.cells.last_mut() {
                driver.fanout = number_after(line, "(fo=").unwrap_or(0.0) as u32;
                driver.routing_ns += delay_ns;
                (*resource).clone_into(&mut driver.net);
            }
        } else if words[..words.len() - 1].iter().any(|word| matches!(*word, "r" | "f")) {
            self.pin(resource, delay_ns);
        }
    }

    /// With `-input_pins`, a cell has a row for each of its two pins.
    fn pin(&mut self, pin: &str, delay_ns: f64) {
        let cell = pin.rsplit_once('/').map_or(pin, |(cell, _)| cell);
        if self.cells.last().is_none_or(|last| last.name != cell || !last.net.is_empty()) {
            self.cells.push(PathCell { name: cell.to_owned(), ..PathCell::default() });
        }
        if let Some(cell) = self.cells.last_mut() {
            cell.logic_ns += delay_ns;
            cell.kind = std::mem::take(&mut self.kind);
        }
        pin.clone_into(&mut self.last_pin);
    }

    pub fn cells(self) -> Vec<PathCell> {
        if self.is_complete { self.cells } else { Vec::new() }
    }
}
