//! A path of Vivado or Quartus with the cells that it passes through.

use std::collections::HashMap;

use crate::timing::TimedPath;

/// The worst paths of a compile are kept, up to this many.
const MOST_PATHS: usize = 2000;

/// A cell of a path, and the net that it drives.
#[derive(Clone, Debug, Default)]
pub struct PathCell {
    pub name: String,
    /// The primitive, where the report names it.
    pub kind: String,
    pub net: String,
    pub fanout: u32,
    pub logic_ns: f64,
    pub routing_ns: f64,
}

#[derive(Clone, Debug)]
pub struct VendorPath {
    pub path: TimedPath,
    /// From the launching register to the capturing one. Empty where a report only lists the path.
    pub cells: Vec<PathCell>,
}

impl PathCell {
    pub fn delay_ns(&self) -> f64 {
        self.logic_ns + self.routing_ns
    }
}

/// The list stays bounded, however many paths a report has.
pub(super) fn gather(paths: &mut Vec<VendorPath>, path: VendorPath) {
    paths.push(path);
    if paths.len() >= 4 * MOST_PATHS {
        keep_worst(paths);
    }
}

/// A path comes once for each corner, and often both in a list and in full.
pub(super) fn keep_worst(paths: &mut Vec<VendorPath>) {
    paths.sort_by_key(|traced| (traced.path.slack, traced.cells.is_empty()));
    let (mut kept, mut places) = (Vec::<VendorPath>::new(), HashMap::new());
    for traced in paths.drain(..) {
        let key = (traced.path.from.clone(), traced.path.to.clone(), traced.path.check.to_string());
        let place = *places.entry(key).or_insert(kept.len());
        match kept.get_mut(place) {
            Some(worse) if worse.cells.is_empty() && !traced.cells.is_empty() => {
                *worse = VendorPath {
                    path: TimedPath { slack: worse.path.slack, ..traced.path },
                    cells: traced.cells,
                };
            }
            Some(_) => {}
            None => kept.push(traced),
        }
    }
    kept.truncate(MOST_PATHS);
    *paths = kept;
}
