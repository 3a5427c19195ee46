//! The clocks of a build: the board's, under those of the action's constraint files, under the action's own.

use indexmap::IndexMap;
use serde::Serialize;

use super::Flow;
use crate::timing::Frequency;
use crate::workspace::Target;

#[derive(Clone, Debug, Serialize)]
pub struct Clock {
    pub name: String,
    pub mhz: f64,
    pub period_ns: f64,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Board,
    Constraints,
    Action,
}

/// Weakest first, so that the strongest holds in a tool where two names are one net and the last wins.
pub fn merge<'a>(flow: &Flow, target: &Target, constraints: impl Iterator<Item = &'a str>) -> Vec<Clock> {
    let mut clocks = IndexMap::new();
    let mut declare = |name: &str, frequency: Frequency, origin| {
        clocks.shift_remove(name);
        let clock =
            Clock { name: name.to_owned(), mhz: frequency.mhz(), period_ns: frequency.period_ns(), origin };
        clocks.insert(name.to_owned(), clock);
    };
    for (name, frequency) in &target.board.clocks {
        declare(name, frequency.value, Origin::Board);
    }
    for text in constraints {
        let regex = flow.spec.constraint_clocks.as_ref().and_then(|clocks| clocks.pattern.compile().ok());
        for groups in regex.into_iter().flat_map(|regex| regex.captures_iter(text)) {
            let number =
                |name| groups.name(name)?.as_str().parse().ok().filter(|n: &f64| n.is_normal() && *n > 0.0);
            let mhz = number("mhz").or_else(|| Some(1000.0 / number("period_ns")?));
            if let Some((name, mhz)) = groups.name("name").zip(mhz) {
                declare(name.as_str(), Frequency::from_mhz(mhz), Origin::Constraints);
            }
        }
    }
    for (name, frequency) in &target.action.clocks {
        declare(name, frequency.value, Origin::Action);
    }
    clocks.into_values().collect()
}
