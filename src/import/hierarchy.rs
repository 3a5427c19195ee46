//! Fills in from the HDL what the project does not say: the top, the order, data files and the clock.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::board::Chosen;
use super::draft::{Draft, Role};
use super::paths;
use super::units::{self, Scan, Unit};
use crate::base::{Error, Result, suggest};
use crate::workspace::Language;

/// Files are known by their place in the draft's sources.
struct Hierarchy {
    scans: Vec<Scan>,
    /// The file that defines each unit, by its name in lower case.
    homes: HashMap<String, usize>,
}

impl Hierarchy {
    fn read(draft: &Draft) -> Result<Self> {
        let mut scans = Vec::new();
        let mut homes = HashMap::new();
        for (index, file) in draft.sources.iter().enumerate() {
            let scan = match file.language() {
                Language::Verilog | Language::SystemVerilog | Language::Vhdl => {
                    units::scan(&text_of(draft, &file.path)?, file.language())
                }
                _ => Scan::default(),
            };
            for unit in &scan.units {
                let home = homes.entry(unit.name.to_lowercase()).or_insert(index);
                // Of two definitions, the one in the file of its name is the real one.
                if file.path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case(&unit.name)) {
                    *home = index;
                }
            }
            scans.push(scan);
        }
        Ok(Self { scans, homes })
    }

    fn units(&self) -> impl Iterator<Item = &Unit> {
        self.scans.iter().flat_map(|scan| &scan.units)
    }

    fn unit(&self, name: &str) -> Option<&Unit> {
        let scan = &self.scans[*self.homes.get(&name.to_lowercase())?];
        scan.units.iter().find(|unit| unit.name.eq_ignore_ascii_case(name))
    }

    /// The files that a file needs. Any mention counts, since one file too many does no harm.
    fn needs(&self, file: usize) -> Vec<usize> {
        let mut needs: Vec<_> =
            self.scans[file].words.iter().filter_map(|word| self.homes.get(word)).copied().collect();
        needs.sort_unstable_by(|a, b| b.cmp(a));
        needs
    }

    /// The files under these, each after those that it needs.
    fn in_order(&self, roots: impl IntoIterator<Item = usize>, order: &mut IndexSet<usize>) {
        let mut entered: HashSet<usize> = order.iter().copied().collect();
        let mut stack = vec![(None, roots.into_iter().collect::<Vec<_>>())];
        while let Some((file, pending)) = stack.last_mut() {
            match pending.pop() {
                Some(next) if entered.insert(next) => stack.push((Some(next), self.needs(next))),
                Some(_) => {}
                None => {
                    order.extend(*file);
                    stack.pop();
                }
            }
        }
    }

    /// Units with ports that only test benches instantiate, the one with most under it first.
    fn tops(&self) -> Vec<&str> {
        let designs = || self.units().filter(|unit| unit.has_ports && !unit.is_package);
        let is_other = |unit: &Unit, name: &String| !unit.name.eq_ignore_ascii_case(name);
        let used: HashSet<_> =
            designs().flat_map(|unit| unit.uses.iter().filter(move |name| is_other(unit, name))).collect();
        let names: IndexSet<_> = designs().map(|unit| unit.name.as_str()).collect();
        let mut tops: Vec<_> =
            names.into_iter().filter(|name| !used.contains(&name.to_lowercase())).collect();
        tops.sort_by_cached_key(|name| {
            let mut below = IndexSet::new();
            self.in_order([self.homes[&name.to_lowercase()]], &mut below);
            std::cmp::Reverse(below.len())
        });
        tops
    }
}

fn text_of(draft: &Draft, path: &Path) -> Result<String> {
    match draft.own_files.get(path) {
        Some(bytes) => Ok(String::from_utf8_lossy(bytes).into_owned()),
        None => paths::read_text(path),
    }
}

pub fn complete(draft: &mut Draft, asked_top: Option<&str>, board: Option<&Chosen>) -> Result<()> {
    // OC-Accel has a top and clocks of its own.
    if draft.flow == Some("oc-accel") {
        return Ok(());
    }
    let hierarchy = Hierarchy::read(draft)?;
    let top = choose_top(draft, &hierarchy, asked_top)?;
    let kept = match draft.is_unsorted {
        true => keep_needed(draft, &hierarchy, &top),
        false => (0..hierarchy.scans.len()).collect(),
    };
    let scans: Vec<_> = kept.iter().map(|file| &hierarchy.scans[*file]).collect();
    find_data(draft, &scans)?;
    choose_constraints(draft, board, &top);
    if let Some(unit) = hierarchy.unit(&top) {
        constrain_clock(draft, unit, &scans, board)?;
    }
    draft.top = Some(top);
    Ok(())
}

fn choose_top(draft: &mut Draft, hierarchy: &Hierarchy, asked: Option<&str>) -> Result<String> {
    if let Some(name) = asked {
        let unit = hierarchy.unit(name).map(|unit| unit.name.clone());
        return unit.ok_or_else(|| suggest::unknown("top", name, hierarchy.units().map(|unit| &unit.name)));
    }
    if let Some(top) = draft.top.clone() {
        let may_be_in_ip = draft.sources.iter().any(|file| file.language() == Language::Other);
        if hierarchy.unit(&top).is_none() && !may_be_in_ip {
            draft.to_check.push(format!("none of the HDL sources defines the top, {top}"));
        }
        return Ok(top);
    }
    match hierarchy.tops()[..] {
        [] => {
            Err(Error::bad_input("found no module or entity that could be the top")
                .help("name it with --top"))
        }
        [only] => Ok(only.to_owned()),
        [first, ref others @ ..] => {
            let others = others[..others.len().min(8)].join(", ");
            draft
                .to_check
                .push(format!("the top is taken to be {first}; --top picks another, such as {others}"));
            Ok(first.to_owned())
        }
    }
}

fn keep_needed(draft: &mut Draft, hierarchy: &Hierarchy, top: &str) -> IndexSet<usize> {
    let Hierarchy { scans, homes } = hierarchy;
    let is_hdl = |file: &usize| draft.sources[*file].language() != Language::Other;
    // A file with no unit holds macros, which the others may need.
    let has_no_unit = |file: &usize| scans[*file].units.is_empty() && scans[*file].completes.is_empty();
    let mut order: IndexSet<_> = (0..scans.len()).filter(is_hdl).filter(has_no_unit).collect();
    hierarchy.in_order(homes.get(&top.to_lowercase()).copied(), &mut order);
    loop {
        let is_kept = |name: &String| homes.get(name).is_some_and(|home| order.contains(home));
        let is_wanted = |file: &usize| match draft.sources[*file].path.file_stem() {
            Some(stem) if !is_hdl(file) => {
                order.iter().any(|kept| scans[*kept].words.contains(&stem.to_string_lossy().to_lowercase()))
            }
            _ => scans[*file].units.is_empty() && scans[*file].completes.iter().any(is_kept),
        };
        let more: Vec<_> = (0..scans.len()).filter(|file| !order.contains(file)).filter(is_wanted).collect();
        if more.is_empty() {
            break;
        }
        hierarchy.in_order(more, &mut order);
    }
    let all = std::mem::take(&mut draft.sources);
    for (_, file) in all.iter().enumerate().filter(|(file, _)| !order.contains(file)) {
        draft.leave_out_file(&file.path, &format!("{top} does not use it"));
    }
    draft.sources = order.iter().map(|file| all[*file].clone()).collect();
    order
}

/// Memory files that the HDL names, and that no project format has to list.
fn find_data(draft: &mut Draft, scans: &[&Scan]) -> Result<()> {
    let literals =
        scans.iter().flat_map(|scan| &scan.strings).map(|text| PathBuf::from(text.replace('\\', "/")));
    let mut named: IndexSet<_> = literals.filter(|path| Role::of(path) == Some(Role::Data)).collect();
    named.retain(|path| !draft.data.iter().any(|known| known.file_name() == path.file_name()));
    let nearby = if named.is_empty() { Vec::new() } else { paths::walk(draft.origin_dir())? };
    for path in named {
        match &nearby.iter().filter(|file| file.file_name() == path.file_name()).collect::<Vec<_>>()[..] {
            [] => {}
            [only] => {
                draft.data.insert((*only).clone());
                if path.components().count() > 1 {
                    let note =
                        format!("the HDL reads {}; the tool will find it by its bare name", path.display());
                    draft.to_check.push(note);
                }
            }
            _ => draft.leave_out(path.display(), "several files have this name; add the right one to `data`"),
        }
    }
    Ok(())
}

fn choose_constraints(draft: &mut Draft, board: Option<&Chosen>, top: &str) {
    let letters = |text: &str| text.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    let all = std::mem::take(&mut draft.constraints);
    let (read, foreign): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|path| board.is_none_or(|board| board.reads(path)));
    for path in foreign {
        draft.leave_out_file(&path, "the board's flow does not read it");
    }
    // A folder may hold the pins of many boards, and only a name can tell which are this one's.
    let is_named = |path: &Path| {
        let stem = letters(&path.file_stem().unwrap_or_default().to_string_lossy());
        stem == letters(top) || board.is_some_and(|board| stem.contains(&letters(&board.id)))
    };
    let has_pins = |path: &&PathBuf| {
        let text = text_of(draft, path).unwrap_or_default().to_lowercase();
        ["set_io", "locate ", "package_pin"].iter().any(|word| text.contains(word))
    };
    let pin_files = read.iter().filter(has_pins).count();
    for path in &read {
        if !draft.is_unsorted || pin_files <= 1 || is_named(path) {
            draft.constraints.insert(path.clone());
        } else {
            draft.leave_out_file(
                path,
                "it is one of several; add it to `constraints` if it is for this board",
            );
        }
    }
}

fn constrain_clock(draft: &mut Draft, top: &Unit, scans: &[&Scan], board: Option<&Chosen>) -> Result<()> {
    let is_clock = |name: &&String| {
        let name = name.to_lowercase();
        (name.contains("clk") || name.contains("clock")) && !name.ends_with("en")
    };
    let ports: IndexSet<_> = top.inputs.iter().filter(is_clock).collect();
    let mut is_constrained = false;
    for path in &draft.constraints {
        let text = text_of(draft, path)?.to_lowercase();
        let mut code = text.lines().filter_map(|line| line.split('#').next());
        is_constrained |= code.any(|line| line.contains("create_clock") || line.contains("frequency"));
    }
    // Behind a PLL, the project's target is for the PLL's output and not for the port.
    let mut words = scans.iter().flat_map(|scan| &scan.words);
    let has_pll = words.any(|word| word.starts_with("sb_pll40") || word == "ehxplll");
    let target = draft.any_clock.filter(|_| ports.len() == 1 && !has_pll && !is_constrained);
    if let Some(rate) = draft.any_clock.filter(|_| target.is_none()) {
        draft.leave_out(
            format!("--freq {}", rate.mhz()),
            "it names no clock; give each its rate under [clocks]",
        );
    }
    let oscillator = board.and_then(|board| board.oscillator.as_ref());
    if is_constrained || (target.is_none() && oscillator.is_some_and(|(name, _)| ports.contains(name))) {
        return Ok(());
    }
    let oscillator = oscillator.map(|(_, rate)| *rate);
    match (ports.first().filter(|_| ports.len() == 1), target.or(oscillator)) {
        (Some(port), Some(rate)) => {
            draft.clocks.insert((*port).clone(), rate);
            draft.to_check.push(match oscillator.filter(|real| *real != rate) {
                Some(real) => {
                    format!("{port} has the project's {rate}, but the board's oscillator gives {real}")
                }
                None => format!("{port} is taken to be the clock, at {rate}"),
            });
        }
        _ => draft.to_check.push("no clock is constrained: give each its rate under [clocks]".into()),
    }
    Ok(())
}
