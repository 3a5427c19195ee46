//! The clocks that Quartus derives by itself where no SDC file constrains any.

use crate::reports::text;
use crate::timing::Evidence;

/// With no SDC file, Quartus gives every clock a period of 1 ns.
const DEFAULT_MHZ: f64 = 1000.0;

/// Follows the messages in which Quartus tells of such clocks.
#[derive(Default)]
pub(super) struct DefaultClocks {
    deriving: bool,
    names: std::collections::BTreeSet<String>,
}

impl DefaultClocks {
    pub(super) fn line(&mut self, line: &str) {
        if line.starts_with("Info") && line.contains("No user constrained base clocks found") {
            self.deriving = true;
        } else if self.deriving && line.contains("create_clock -period 1.000 ") {
            self.names.extend(
                text::between(line, "-name ", " ").map(|name| name.trim_matches(['{', '}']).to_owned()),
            );
        }
    }

    pub(super) fn mark(&self, evidence: &mut Evidence) {
        for name in &self.names {
            evidence.clock(name).target_mhz = Some(DEFAULT_MHZ);
        }
        for (name, facts) in evidence.clocks.iter_mut().filter(|_| self.deriving) {
            if facts.target_mhz == Some(DEFAULT_MHZ) {
                evidence.constrained_nets.remove(name);
                facts.default_target_note = Some(format!(
                    "clock `{name}` has no constraint, so Quartus made up a period of 1 ns; add \
                     `create_clock -period N [get_ports {{{name}}}]` to an SDC file"
                ));
            }
        }
    }
}
