//! Logic that no constrained clock reaches, and whether a build may have it.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::name_pattern::matches;
use crate::timing::{Check, Evidence, Expectations, Policy, Unclocked};

/// Parts of the names of the clocks that a tool constrains by itself, for its debug cores.
const TOOL_CLOCKS: [&str; 5] =
    ["altera_reserved_tck", "altera_internal_jtag", "ALTERA_INSERTED_", "/INTERNAL_TCK", "BSCAN"];
const EVERY_SOURCE: &str = "*";
/// A list names this many sources, and counts the rest.
const MOST_NAMED: usize = 8;

/// The pattern by which the policy lets this logic go untimed.
fn waiver<'a>(logic: &Unclocked, policy: &'a Policy) -> Option<&'a str> {
    let implied = (policy.fully_constrained == Some(false)).then_some(EVERY_SOURCE);
    let mut patterns = policy.unclocked.iter().map(String::as_str).chain(implied);
    patterns.find(|pattern| matches(pattern, logic.source.as_deref()))
}

/// Moves each entry of `evidence.unclocked` to `unconstrained` or to `not_checked`.
pub fn check(evidence: &mut Evidence, expectations: &Expectations) {
    let policy = &expectations.policy;
    let has_shell = expectations.has_shell || evidence.has_shell;
    let (mut waived, mut listed, mut refused) = (IndexMap::<_, Vec<_>>::new(), Vec::new(), Vec::new());
    let mut seen = HashSet::new();
    // Several reports of one build name the same sources.
    for logic in evidence.unclocked.drain(..).filter(|logic| seen.insert(logic.what.clone())) {
        match waiver(&logic, policy) {
            Some(pattern) => waived.entry(pattern).or_default().push(logic),
            None if (logic.tolerated || has_shell) && !policy.is_fully_constrained() => listed.push(logic),
            None => refused.push(logic),
        }
    }
    for pattern in policy.unclocked.iter().filter(|pattern| !waived.contains_key(pattern.as_str())) {
        evidence
            .not_checked
            .push(format!("registers driven by `{pattern}`, waived, though no source needs that waiver"));
    }
    for (pattern, logic) in waived {
        evidence.not_checked.extend(phrases(&logic).map(|what| format!("{what}, waived by `{pattern}`")));
    }
    evidence.not_checked.extend(phrases(&listed));
    evidence.unconstrained.extend(phrases(&refused).map(|what| format!("not timed: {what}")));
    evidence.unconstrained.extend((!refused.is_empty()).then(|| remedy(&refused, policy)));
    evidence.unconstrained.extend(only_tool_clocks(evidence, expectations));
}

fn phrases(all: &[Unclocked]) -> impl Iterator<Item = String> {
    let rest = all.len().saturating_sub(MOST_NAMED);
    let named = all.iter().take(MOST_NAMED).map(|logic| logic.what.clone());
    named.chain((rest > 0).then(|| format!("the logic of further clock sources ({rest})")))
}

fn remedy(refused: &[Unclocked], policy: &Policy) -> String {
    let sources: Option<Vec<&str>> = refused.iter().map(|logic| logic.source.as_deref()).collect();
    let patterns = sources.map(shortened).filter(|patterns| patterns.len() <= MOST_NAMED);
    let patterns = patterns.unwrap_or_else(|| vec![EVERY_SOURCE.to_owned()]);
    let flag =
        |pattern: &String| format!("--allow-unclocked {}", shlex::try_quote(pattern).unwrap_or_default());
    let flags: Vec<String> = patterns.iter().map(flag).collect();
    let line = toml::Value::from([&policy.unclocked[..], &patterns].concat());
    format!(
        "constrain each such clock with `create_clock` or `create_generated_clock`; if it may go untimed, \
         give `{}`, or in an action put `unclocked = {line}` under [policy]",
        flags.join(" ")
    )
}

/// One pattern for each source, or for all the bits of a bus where several of them are sources.
fn shortened(sources: Vec<&str>) -> Vec<String> {
    let any_bit = |source: &str| {
        let (bus, rest) = source.rsplit_once('[')?;
        Some(format!("{bus}[*]{}", rest.split_once(']')?.1))
    };
    let mut patterns = IndexMap::<String, String>::new();
    for source in sources {
        let bus = any_bit(source).unwrap_or_else(|| source.to_owned());
        let pattern = patterns.entry(bus.clone()).or_insert_with(|| source.to_owned());
        if pattern != source {
            *pattern = bus;
        }
    }
    patterns.into_values().collect()
}

/// A JTAG clock that the user declared is the user's own.
fn only_tool_clocks(evidence: &Evidence, expectations: &Expectations) -> Option<String> {
    let is_the_tools = |name: &str| {
        TOOL_CLOCKS.iter().any(|mark| name.contains(mark))
            && !expectations.clocks.iter().any(|clock| clock.name == name)
    };
    // A clock can have a pulse width and no path. Vivado's `**default**` and Quartus's `n/a` are no clocks.
    let with_paths = evidence.slacks.keys().filter(|subject| subject.check == Check::Setup);
    let timed = with_paths.filter_map(|subject| subject.clock.as_deref());
    let timed = timed.filter(|name| !name.starts_with("**") && *name != "n/a");
    let first = timed.clone().next().filter(|_| timed.clone().all(is_the_tools))?;
    Some(format!(
        "only clocks that the tool made for itself (JTAG) were timed, such as `{first}`; add a `create_clock` \
         for the design's own clock"
    ))
}
