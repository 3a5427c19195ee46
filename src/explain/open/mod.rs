//! The lines of nextpnr's paths, from the source attributes of Yosys.

mod blame;
mod elaborate;
mod ghdl;
mod mapped;
mod model;
mod place;
mod rtl;

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};

use super::files::SourceFiles;
use super::ranking::bus_of;
use super::{Compile, MOST_GROUPS_OF_A_TRIAL};
use crate::base::{Error, files};
use crate::netlist::{Netlist, NetlistFile};
use crate::reports::{self, Route};
use crate::timing::TimedPath;
use elaborate::LARGEST_NETLIST;
pub use elaborate::{Synthesis, USUAL_LIMIT};
use mapped::Mapped;
use rtl::Rtl;

/// Each strategy has a netlist of its own, and those of the best trials are enough.
const MOST_NETLISTS: usize = 8;

pub enum Traced {
    Paths(Vec<TimedPath>),
    /// The compile is not nextpnr's, or has left no path.
    NoRoutes,
    LeftOut,
}

pub struct Tracer<'a> {
    synthesis: Option<Synthesis<'a>>,
    pub notes: IndexSet<String>,
}

/// The routes that matter, the worst first. One between two clocks counts if the judgement has given it a slack.
fn routes_of(compile: &Compile) -> Vec<Route> {
    let mut routes = reports::read_routes(&compile.reports);
    routes.retain_mut(|route| {
        let mut judged = compile.timing.paths.iter();
        let judged = judged.find(|path| path.clock == route.clock && path.from_clock == route.from_clock);
        route.slack = judged.filter(|_| route.from_clock.is_some()).map_or(route.slack, |path| path.slack);
        let is_waived = route.slack.is_negative() && !compile.timing.failing_clocks.contains(&route.clock);
        judged.is_some() || route.from_clock.is_none() && !is_waived
    });
    routes.sort_by_key(|route| route.slack);
    routes
}

pub fn is_netlist_file(path: &Path) -> bool {
    let mut head = Vec::new();
    path.is_file()
        && std::fs::File::open(path).and_then(|file| file.take(200).read_to_end(&mut head)).is_ok()
        && crate::netlist::is_netlist(&String::from_utf8_lossy(&head))
}

/// The first of the files that is a netlist with the route's cells, and the folder in which it was made.
fn placed_netlist<'c>(
    candidates: &'c [(PathBuf, PathBuf)],
    route: &Route,
) -> Option<(NetlistFile, &'c Path)> {
    candidates.iter().find_map(|(path, folder)| {
        let file = NetlistFile::parse(&files::read_within(path, LARGEST_NETLIST).ok()?).ok()?;
        let is_placed = |netlist: Netlist| {
            let mapped = Mapped::new(&netlist);
            [route.hops.first(), route.hops.last()]
                .into_iter()
                .flatten()
                .all(|hop| mapped.cell(hop).is_some())
        };
        (candidates.len() == 1 || file.flatten().is_ok_and(is_placed)).then_some((file, folder.as_path()))
    })
}

impl<'a> Tracer<'a> {
    pub fn new(synthesis: Option<Synthesis<'a>>) -> Self {
        Self { synthesis, notes: IndexSet::new() }
    }

    /// Adds to `files` those that a netlist from elsewhere names.
    pub fn trace_all(
        &mut self,
        compiles: &[Compile],
        files: &mut SourceFiles,
        may_go_on: &dyn Fn() -> bool,
    ) -> Vec<Traced> {
        let routes: Vec<Vec<Route>> = compiles.iter().map(routes_of).collect();
        let untraced =
            |routes: &Vec<Route>| if routes.is_empty() { Traced::NoRoutes } else { Traced::LeftOut };
        let mut traced: Vec<Traced> = routes.iter().map(untraced).collect();
        let mut by_netlist: IndexMap<&[(PathBuf, PathBuf)], Vec<usize>> = IndexMap::new();
        for trial in (0..compiles.len()).filter(|trial| !routes[*trial].is_empty()) {
            by_netlist.entry(&compiles[trial].netlists).or_default().push(trial);
        }
        let is_due = |trial: &usize| *trial == 0 || may_go_on();
        let placed = by_netlist.iter().take(MOST_NETLISTS).take_while(|(_, trials)| is_due(&trials[0]));
        let mut placed = placed
            .map(|(candidates, trials)| (placed_netlist(candidates, &routes[trials[0]][0]), trials))
            .peekable();
        let best = placed.peek().and_then(|(netlist, _)| netlist.as_ref());
        let elaborated = best.and_then(|(netlist, folder)| self.elaborate(netlist, folder, files));
        let flat = elaborated.as_ref().and_then(|(file, _)| file.flatten().ok());
        let rtl = flat.as_ref().map(Rtl::new);
        let is_guess = elaborated.as_ref().is_some_and(|(_, is_guess)| *is_guess);
        let translation = self.synthesis.as_ref().and_then(ghdl::Translation::of);
        for (file, trials) in placed {
            let netlist = file.as_ref().and_then(|(file, _)| file.flatten().ok());
            let mapped = netlist.as_ref().map(Mapped::new);
            if mapped.is_none() {
                self.notes.insert(
                    "the netlist is not at hand, so the names are nextpnr's and the lines are guesses"
                        .to_owned(),
                );
            }
            for trial in trials.iter().take_while(|trial| is_due(trial)) {
                let mut paths = trace(&routes[*trial], mapped.as_ref(), rtl.as_ref());
                for path in &mut paths {
                    path.sources.iter_mut().for_each(|source| source.guessed |= is_guess);
                    translation.iter().for_each(|translation| translation.apply(&mut path.sources));
                }
                traced[*trial] = Traced::Paths(paths);
            }
        }
        if routes.iter().flatten().next().is_some()
            && routes.iter().flatten().all(|route| route.hops[0].fanout == 0)
        {
            self.notes.insert(
                "only the worst path of each clock is known, since nextpnr left no SDF file".to_owned(),
            );
        }
        traced
    }

    /// The design before mapping, and whether it may differ from what was built.
    fn elaborate(
        &mut self,
        placed: &NetlistFile,
        folder: &Path,
        files: &mut SourceFiles,
    ) -> Option<(NetlistFile, bool)> {
        let netlist = placed.flatten().ok()?;
        let named = Mapped::new(&netlist).files();
        let own = self.synthesis.as_ref().and_then(Synthesis::elaborate);
        let is_guess = own.is_none();
        let json = own.or_else(|| {
            named.iter().for_each(|name| files.look_for(name, folder));
            let sources: Vec<_> = named.iter().filter_map(|name| files.find(name)).collect();
            let has = |start: &str| netlist.cells.iter().any(|cell| cell.kind.starts_with(start));
            let family = [("SB_", "synth_ice40"), ("TRELLIS_", "synth_ecp5"), ("DFF", "synth_gowin")];
            let (_, family) = family.into_iter().find(|(start, _)| has(start))?;
            (!sources.is_empty()).then_some(())?;
            let limit = self.synthesis.as_ref().map_or(USUAL_LIMIT, |synthesis| synthesis.limit);
            Some(elaborate::from_files(&sources, family, placed.top_name()?, limit))
        });
        let read = json.map(|json| {
            NetlistFile::parse(&json?).map_err(|why| Error::failed(format!("its netlist {why}")))
        });
        let note = match &read {
            None => Some("the netlist's sources are not at hand, so only adders and registers have lines".to_owned()),
            Some(Err(error)) => {
                Some(format!("only adders and registers have lines, since Yosys could not read the design again: {}", error.message))
            }
            Some(Ok(_)) => is_guess.then(|| {
                "the lines are guesses, since the sources were read without the macros and parameters of the build".to_owned()
            }),
        };
        self.notes.extend(note);
        Some((read?.ok()?, is_guess))
    }
}

/// The slowest path between each two registers or buses.
fn trace(routes: &[Route], mapped: Option<&Mapped>, rtl: Option<&Rtl>) -> Vec<TimedPath> {
    let mut seen = HashSet::new();
    let outlines = routes.iter().map(|route| (route, blame::outline(route, mapped)));
    let firsts =
        outlines.filter(|(_, path)| seen.insert((bus_of(&path.from), bus_of(&path.to), path.clock.clone())));
    let with_lines = |(route, mut path): (&Route, TimedPath)| {
        match mapped {
            Some(mapped) if rtl.and_then(|rtl| blame::by_rtl(route, mapped, rtl, &mut path)).is_some() => {}
            Some(mapped) => blame::by_mapped_cells(route, mapped, &mut path),
            None => path.sources = blame::by_declarations(route),
        }
        path
    };
    firsts.take(MOST_GROUPS_OF_A_TRIAL).map(with_lines).collect()
}
