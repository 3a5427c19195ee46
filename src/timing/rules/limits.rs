//! Holds the figures against the policy's margin, least Fmax and ceilings.

use crate::timing::{Ceiling, Evidence, FailureKind, Frequency, Judgement, Policy, Resources};

/// A limit on a figure that the reports do not give is unproven, never passed.
pub fn check(policy: &Policy, figures: &Judgement, resources: &Resources, evidence: &mut Evidence) {
    let unproven = |what: &str| format!("the policy limits {what}, which the reports do not give");
    match (policy.margin, figures.wns) {
        (Some(margin), Some(wns)) if wns < margin && !wns.is_negative() => evidence.failures.push((
            FailureKind::Margin,
            format!("setup slack is {wns}, under the required margin of {margin}"),
        )),
        (Some(_), None) => evidence.incomplete.push(unproven("setup slack")),
        _ => {}
    }
    match (policy.min_fmax, figures.fmax_mhz.map(Frequency::from_mhz)) {
        (Some(least), Some(fmax)) if fmax < least => {
            let clock = figures.fmax_clock().map(|name| format!(" on {name}")).unwrap_or_default();
            let reason = format!("Fmax is {fmax}, under the required {least}{clock}");
            evidence.failures.push((FailureKind::Margin, reason));
        }
        (Some(_), None) => evidence.incomplete.push(unproven("Fmax")),
        _ => {}
    }
    for (name, ceiling) in &policy.max_resources {
        let usage = resources.get(&name.to_lowercase());
        let (used, most, unit) = match *ceiling {
            Ceiling::Count(most) => (usage.map(|usage| usage.used), most, ""),
            Ceiling::Percent(most) => (usage.and_then(|usage| usage.percent()), most, "%"),
        };
        match used {
            Some(used) if used <= most => {}
            Some(used) => {
                let used = (used * 100.0).ceil() / 100.0;
                let reason = format!("`{name}` use is {used}{unit}, over the ceiling of {ceiling}");
                evidence.failures.push((FailureKind::Rule, reason));
            }
            None if resources.is_empty() => evidence.incomplete.push(unproven(&format!("`{name}`"))),
            None => {
                let known: Vec<&str> = resources.keys().map(String::as_str).collect();
                let reason = unproven(&format!("`{name}` to {ceiling}"));
                evidence.incomplete.push(format!("{reason}; they count {}", known.join(", ")));
            }
        }
    }
}
