//! Holds the clocks that were timed against the clocks that were declared.

use super::{DeclaredClock, Evidence, Frequency, Proof};

/// Tools round a period to picoseconds, and logs round a frequency to two decimals.
const PERIOD_TOLERANCE_NS: f64 = 0.002;
const FREQUENCY_TOLERANCE_MHZ: f64 = 0.006;

fn agree(a_mhz: f64, b_mhz: f64) -> bool {
    (a_mhz - b_mhz).abs() <= FREQUENCY_TOLERANCE_MHZ
        || (1000.0 / a_mhz - 1000.0 / b_mhz).abs() <= PERIOD_TOLERANCE_NS
}

/// A target that equals the tool's default is real where somebody asked for that very frequency.
pub(super) fn confirm_defaults(evidence: &mut Evidence, declared: &[DeclaredClock]) {
    for (name, facts) in &mut evidence.clocks {
        let by_user = declared.iter().filter(|clock| clock.name == *name).map(|clock| clock.frequency.mhz());
        let mut asked = by_user.chain(evidence.constrained_nets.get(name).copied());
        if facts.target_mhz.is_some_and(|target| asked.any(|mhz| agree(mhz, target))) {
            facts.made_up = None;
        }
    }
}

pub(super) fn check(evidence: &mut Evidence, declared: &[DeclaredClock]) {
    let is_declared = |name: &str| declared.iter().any(|clock| clock.name == name);
    let timed = evidence.slacks.keys().filter_map(|subject| subject.clock.as_deref());
    let names: Vec<&str> = evidence.clocks.keys().map(String::as_str).chain(timed).collect();
    let may_be_renamed = !evidence.lists_every_clock && names.iter().any(|name| !is_declared(name));
    for DeclaredClock { name, frequency, required } in declared {
        let target = evidence.clocks.get(name).and_then(|facts| facts.target_mhz);
        match target.or(evidence.constrained_nets.get(name).copied()) {
            Some(mhz) if agree(mhz, frequency.mhz()) => {}
            // A design may hold itself to more than the board's oscillator asks.
            Some(mhz) if !required && mhz > frequency.mhz() => {}
            Some(mhz) => evidence.unconstrained.push(format!(
                "clock `{name}` is declared as {frequency} but was timed against {}; \
                 make the constraint files agree with the declaration",
                Frequency::from_mhz(mhz)
            )),
            None if !required || evidence.proof == Proof::None => {}
            None if may_be_renamed || names.contains(&name.as_str()) => evidence.not_checked.push(format!(
                "that clock `{name}` was timed against {frequency}, which the reports do not state"
            )),
            None => {
                let nearest = crate::base::suggest::nearest(name, names.iter().copied());
                let hint = nearest.map(|nearest| format!("; did you mean `{nearest}`?")).unwrap_or_default();
                evidence
                    .unconstrained
                    .push(format!("the declared clock `{name}` names nothing in the design{hint}"));
            }
        }
    }
}
