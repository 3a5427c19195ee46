//! What nextpnr's report and its log have in common: names of nets and cells, and how a clock is judged.

use crate::reports::report::Report;
use crate::reports::text;
use crate::timing::{Check, Edge, Evidence, Slack, UNJUDGED_CROSSINGS};

/// What nextpnr gives to a clock that nobody constrained.
pub(super) const DEFAULT_MHZ: f64 = 12.0;
/// What packing appends to the name of a net.
const DECORATIONS: [&str; 5] = ["$glb_", "$SB_IO_", "$TRELLIS_IO_", "$CCU2_", "$MISTRAL_"];

/// `clk$SB_IO_IN_$glb_clk` and `$glbnet$clk$TRELLIS_IO_IN` are both the user's `clk`.
pub(super) fn plain_name(net: &str) -> &str {
    let net = net.trim_start_matches("$glbnet$");
    match DECORATIONS.iter().filter_map(|mark| net.find(mark)).min() {
        Some(end) if net[end..].starts_with("$glb_") => net[..end].strip_suffix('_').unwrap_or(&net[..end]),
        Some(end) => &net[..end],
        None => net,
    }
}

/// `posedge clk`, at one end of a path. A pin's end is `<async>`, which is no edge.
pub(super) fn edge(event: &str) -> Option<Edge> {
    let (edge, net) = event.trim().split_once(' ')?;
    Some(Edge { clock: plain_name(net).to_owned(), is_falling: edge == "negedge" })
}

pub(super) fn slack_between(target_mhz: f64, achieved_mhz: f64) -> Slack {
    let ps = 1e6 / target_mhz - 1e6 / achieved_mhz;
    Slack::from_ps(ps.round().clamp(-1e15, 1e15) as i64)
}

pub(super) fn add_clock(
    evidence: &mut Evidence,
    name: &str,
    target_mhz: f64,
    achieved_mhz: f64,
    slack: Slack,
) {
    evidence.measure(Check::Setup, Some(name), slack, None);
    evidence.limit_fmax(name, text::round_mhz(achieved_mhz));
    evidence.clock(name).target_mhz = Some(text::round_mhz(target_mhz));
}

pub(super) fn mark_default(evidence: &mut Evidence, name: &str) {
    evidence.clock(name).default_target_note = Some(format!(
        "clock `{name}` has no constraint, so nextpnr timed it against its default of {DEFAULT_MHZ} MHz \
         (a PCF file would need `set_frequency {name} N`)"
    ));
}

pub(super) fn note_limits(evidence: &mut Evidence) {
    let limits = ["hold", UNJUDGED_CROSSINGS, "paths from and to pins", "corners other than the slow one"];
    evidence.not_checked.extend(limits.map(str::to_owned));
}

pub(super) fn count(report: &mut Report, cell_type: &str, used: f64, available: f64) {
    let name = match cell_type {
        "ICESTORM_LC" | "TRELLIS_COMB" | "OXIDE_COMB" | "LUT4" => "lut",
        "TRELLIS_FF" | "OXIDE_FF" | "DFF" => "ff",
        "ICESTORM_RAM" | "DP16KD" | "OXIDE_EBR" | "BSRAM" => "bram",
        "ICESTORM_DSP" | "MULT18X18D" => "dsp",
        "ICESTORM_SPRAM" => "spram",
        "ICESTORM_PLL" | "EHXPLLL" => "pll",
        "SB_IO" | "TRELLIS_IO" | "IOB" => "io",
        _ if used > 0.0 => &cell_type.to_lowercase(),
        _ => return,
    };
    report.count(name, used, Some(available));
}

#[cfg(test)]
mod tests {
    #[test]
    fn decorations_come_off() {
        let nets = [
            "clk_$SB_IO_IN_$glb_clk",
            "$glbnet$clk_$TRELLIS_IO_IN",
            "clk__$glb_clk",
            "clk_$SB_IO_OUT",
            "clk_",
        ];
        assert_eq!(nets.map(super::plain_name), ["clk_"; 5]);
    }
}
