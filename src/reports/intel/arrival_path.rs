//! The panel "Data Arrival Path" under each of Quartus's paths.

use super::names::without_entities;
use super::panels::Row;
use crate::reports::path_cells::PathCell;
use crate::reports::text;
use crate::timing::TimedPath;

pub(super) fn add_row(row: &Row, path: &TimedPath, cells: &mut Vec<PathCell>) {
    let element = row.get("Element").unwrap_or_default();
    let delay_ns = row.get("Incr").and_then(text::number).unwrap_or(0.0);
    match row.get("Type").unwrap_or_default() {
        // What came before was the launching clock.
        _ if element == "data path" => cells.clear(),
        "IC" | "RE" => cells.last_mut().into_iter().for_each(|driver| driver.routing_ns += delay_ns),
        "CELL" | "uTco" | "iExt" => {
            // A row names a pin, except for a register as a whole.
            let is_register = element == path.from || element == path.to;
            let pin = element.rsplit_once('|').filter(|(_, pin)| !is_register && !pin.contains('~'));
            let cell = without_entities(pin.map_or(element, |(cell, _)| cell));
            if cells.last().is_none_or(|last| last.name != cell || last.routing_ns > 0.0) {
                cells.push(PathCell { net: cell.clone(), name: cell, ..PathCell::default() });
            }
            if let Some(cell) = cells.last_mut() {
                cell.logic_ns += delay_ns;
                cell.fanout =
                    cell.fanout.max(row.get("Fanout").and_then(|count| count.parse().ok()).unwrap_or(0));
            }
        }
        _ => {}
    }
}
