//! A path as nextpnr routed it, cell by cell.

use std::path::Path;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::common::{edge, plain_name, slack_between};
use super::{report, sdf};
use crate::base::pattern;
use crate::base::{files, paths};
use crate::reports::reader::LARGEST_DOCUMENT;
use crate::timing::Slack;

/// What a step of the open flows leaves when it misses timing.
pub const SLOW_PATHS: &str = "slow_paths.json";

/// `Name` is a place in a list of names while the route is stored, since Yosys's names are very long.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Route<Name = String> {
    pub clock: String,
    /// nextpnr gives no slack to a path from another clock.
    pub from_clock: Option<String>,
    pub slack: Slack,
    /// The first launches the path, and the last captures it.
    pub hops: Vec<Hop<Name>>,
    /// Where the path's nets are declared, as Yosys writes it.
    #[serde(skip)]
    pub declared_at: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Hop<Name = String> {
    pub cell: Name,
    /// The output by which the path leaves the cell, or the input at which it ends.
    pub pin: String,
    /// Of the net that leads to the cell.
    pub wire_ps: i64,
    pub cell_ps: i64,
    /// Of `pin`, or 0 if that is not known.
    pub fanout: u32,
}

impl<Name> Route<Name> {
    fn renamed<New>(self, mut rename: impl FnMut(Name) -> New) -> Route<New> {
        let Self { clock, from_clock, slack, hops, declared_at } = self;
        let hop = |Hop { cell, pin, wire_ps, cell_ps, fanout }| Hop {
            cell: rename(cell),
            pin,
            wire_ps,
            cell_ps,
            fanout,
        };
        Route { clock, from_clock, slack, hops: hops.into_iter().map(hop).collect(), declared_at }
    }
}

impl Route {
    pub(super) fn new(clock: String) -> Self {
        Self { clock, from_clock: None, slack: Slack::ZERO, hops: Vec::new(), declared_at: Vec::new() }
    }

    /// `None` for a path from or to a pin. The edges are written as in `posedge clk`.
    pub(super) fn between(from: &str, to: &str) -> Option<Self> {
        let (from, to) = edge(from).zip(edge(to))?;
        Some(Self { from_clock: (from.clock != to.clock).then_some(from.clock), ..Self::new(to.clock) })
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    cells: IndexSet<String>,
    routes: Vec<Route<usize>>,
}

pub(super) fn picoseconds(ns: f64) -> i64 {
    (ns * 1000.0).round().clamp(-1e12, 1e12) as i64
}

/// The text of `SLOW_PATHS`.
pub fn store_routes(routes: Vec<Route>) -> String {
    let mut cells = IndexSet::new();
    let routes = routes.into_iter().map(|route| route.renamed(|cell| cells.insert_full(cell).0)).collect();
    serde_json::to_string(&Stored { cells, routes }).unwrap_or_default()
}

/// As many of one compile's slow paths as its files tell. A report or a log has the worst of each clock, and an SDF
/// file has the rest. Any other file is passed over.
pub fn read_routes(candidates: &[impl AsRef<Path>]) -> Vec<Route> {
    let with_extension = |extensions: &'static [&str]| {
        let all = candidates.iter().map(AsRef::as_ref);
        all.filter(move |path| extensions.contains(&paths::extension(path).as_str()))
    };
    let text = |path: &Path| String::from_utf8(files::read_within(path, LARGEST_DOCUMENT).ok()?).ok();
    let mut stored = with_extension(&["json"]).filter(|path| path.ends_with(SLOW_PATHS));
    if let Some(Stored { cells, routes }) = stored.find_map(files::read_json)
        && !routes.is_empty()
    {
        let name = |place| cells.get_index(place).cloned().unwrap_or_default();
        return routes
            .into_iter()
            .filter(|route| route.hops.len() > 1)
            .map(|route| route.renamed(name))
            .collect();
    }
    let others = candidates
        .iter()
        .map(AsRef::as_ref)
        .filter(|path| !["json", "sdf"].contains(&&*paths::extension(path)));
    let mut worst = (with_extension(&["json"]).find_map(|path| report::routes(&text(path)?)))
        .or_else(|| others.filter_map(text).map(|log| of_log(&log)).find(|routes| !routes.is_empty()))
        .unwrap_or_default();
    worst.retain(|route| route.hops.len() > 1);
    if worst.iter().any(|route| route.slack.is_negative()) {
        let near =
            with_extension(&["sdf"]).map(|path| sdf::slow_routes(&text(path).unwrap_or_default(), &worst));
        let near = near.into_iter().find(|routes| !routes.is_empty()).unwrap_or_default();
        worst.retain(|route| {
            route.from_clock.is_some() || near.iter().all(|other| other.clock != route.clock)
        });
        worst.extend(near);
    }
    worst
}

fn of_log(log: &str) -> Vec<Route> {
    let within = pattern!(r"^Info: Critical path report for clock '(.*)' \(\w+ -> \w+\):");
    let across = pattern!(r"^Info: Critical path report for cross-domain path '(.*)' -> '(.*)':");
    let step = pattern!(r"^Info:\s+([a-z-]+\s+)?(-?[0-9.]+)\s+-?[0-9.]+\s+(Source|Setup|Net) (\S+)");
    let rate = pattern!(r"Max frequency for clock +'(.*)': ([0-9.]+) MHz \(\w+ at ([0-9.]+) MHz");
    let (mut routes, mut open, mut wire_ps) = (Vec::<Route>::new(), None::<Route>, 0);
    for line in log.lines() {
        if line.starts_with("Info: Routing..") {
            routes.clear();
        } else if line.contains(" ns logic, ") {
            routes.extend(open.take());
        } else if let Some(route) = &mut open {
            if let Some(found) = step.captures(line) {
                let ps = picoseconds(found[2].parse().unwrap_or(0.0));
                let is_skew = found
                    .get(1)
                    .is_some_and(|kind| ["clk-skew", "clk-to-clk"].contains(&kind.as_str().trim()));
                match found[4].rsplit_once('.') {
                    _ if is_skew => {}
                    Some((cell, pin)) if &found[3] != "Net" => route.hops.push(Hop {
                        cell: cell.to_owned(),
                        pin: pin.to_owned(),
                        wire_ps: std::mem::take(&mut wire_ps),
                        cell_ps: ps,
                        fanout: 0,
                    }),
                    _ => wire_ps = ps,
                }
            } else if let Some(found) = pattern!(r"^Info: {8,}(\S.*:[0-9][0-9.-]*)$").captures(line) {
                route.declared_at.push(found[1].to_owned());
            }
        } else if let Some(found) = within.captures(line) {
            open = Some(Route::new(plain_name(&found[1]).to_owned()));
        } else if let Some(found) = across.captures(line) {
            open = Route::between(&found[1], &found[2]);
        } else if let Some(found) = rate.captures(line)
            && let (Ok(achieved), Ok(target)) = (found[2].parse(), found[3].parse())
        {
            let own = |route: &&mut Route| route.from_clock.is_none() && route.clock == plain_name(&found[1]);
            routes.iter_mut().filter(own).for_each(|route| route.slack = slack_between(target, achieved));
        }
    }
    routes
}
