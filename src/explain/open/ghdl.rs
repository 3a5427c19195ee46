//! Leads from GHDL's Verilog back to the VHDL, whose place stands in a comment before each statement.

use super::Synthesis;
use crate::base::pattern;
use crate::timing::SourceLine;

/// The Verilog as Yosys's own reader calls it, and as slang does.
const NAMES: [&str; 2] = ["../vhdl/design.v", "vhdl.v"];

/// The VHDL's file and line, for each line of the Verilog.
pub struct Translation(Vec<Option<(String, u32)>>);

/// GHDL numbers its nets, and assigns each signal of the user's from one.
pub fn is_numbered(name: &str) -> bool {
    pattern!(r"(^|\.)n[0-9]+_[oq](\[|$)").is_match(name)
}

impl Translation {
    pub fn of(synthesis: &Synthesis) -> Option<Self> {
        let (_, entry) = synthesis.steps.iter().find(|(step, _)| step.name == "vhdl")?;
        let text = std::fs::read(entry.dir.join("design.v")).ok()?;
        let mut place = None;
        let place_of = |line: &str| {
            match pattern!(r"/\* (.*):([0-9]+):[0-9]+ +\*/").captures(line) {
                Some(found) => place = found[2].parse().ok().map(|line| (found[1].to_owned(), line)),
                None if line.starts_with("module") => place = None,
                None => {}
            }
            place.clone()
        };
        Some(Self(String::from_utf8_lossy(&text).lines().map(place_of).collect()))
    }

    /// Joins the statements of one line of VHDL, and drops what has no line there, such as a declaration of a net.
    pub fn apply(&self, sources: &mut Vec<SourceLine>) {
        for mut source in std::mem::take(sources) {
            if NAMES.contains(&source.file.as_str()) {
                let Some(Some(place)) = self.0.get(source.line as usize - 1) else { continue };
                (source.file, source.line) = place.clone();
            }
            match sources.iter_mut().find(|known| (&known.file, known.line) == (&source.file, source.line)) {
                Some(known) => known.delay_ns = known.delay_ns.zip(source.delay_ns).map(|(a, b)| a + b),
                None => sources.push(source),
            }
        }
        sources.sort_by(|a, b| b.delay_ns.unwrap_or(0.0).total_cmp(&a.delay_ns.unwrap_or(0.0)));
    }
}
