//! How Quartus names checks, clocks, cells and its own version, in reports and logs alike.

use crate::base::pattern;
use crate::timing::Check;

/// The check in `Slow 1100mV 85C Model Setup` or `2_slow_900mv_100c mpw`, whatever the corner.
pub(super) fn check_named(title: &str) -> Check {
    let lower = title.trim().to_lowercase();
    let name = lower.rsplit_once("model ").map_or(lower.as_str(), |(_, name)| name);
    match name.rsplit(' ').next().unwrap_or_default() {
        "setup" => Check::Setup,
        "hold" => Check::Hold,
        "recovery" => Check::Recovery,
        "removal" => Check::Removal,
        "mpw" | "width" => Check::PulseWidth,
        "skew" => Check::Skew,
        _ => Check::Other(name.to_owned()),
    }
}

/// Skew and net delay records name a constraint where the others name a clock.
pub(super) fn clock_named(name: &str) -> Option<&str> {
    Some(name).filter(|name| !name.is_empty() && !matches!(*name, "set_max_skew" | "set_net_delay"))
}

/// `18.1.0` of `Version 18.1.0 Build 625 09/12/2018 SJ Lite Edition`.
pub(super) fn version(text: &str) -> Option<String> {
    let (before, _) = text.split_once(" Build ")?;
    before.split(' ').rfind(|word| word.starts_with(|c: char| c.is_ascii_digit())).map(str::to_owned)
}

/// `core|sum[3]` of `cpu:core|sum[3]`. The Standard edition writes one cell in both ways.
pub fn without_entities(cell: &str) -> String {
    pattern!(r"(^|\|)[0-9A-Za-z_]+:").replace_all(cell, "$1").into_owned()
}
