//! Logic that is too slow for its true clock is never met, and a right design is.

use std::ops::Range;

use crate::design::{Design, Family};
use crate::support::{Sandbox, provided};

/// Multiplies the number of designs, for a longer run.
const ROUNDS: &str = "BITSWEEP_CLOCK_ROUNDS";

#[derive(Clone, Copy, PartialEq)]
enum Tools {
    /// Those on the search path. For the ECP5, YoWASP gives what is missing there.
    System,
    Yowasp,
}

fn sandbox(family: Family, tools: Tools) -> Sandbox {
    if matches!((family, tools), (Family::Ice40, Tools::System)) {
        return Sandbox::new();
    }
    let (mut sandbox, home) = (Sandbox::new(), provided("BITSWEEP_YOWASP"));
    if tools == Tools::Yowasp {
        for tool in ["yosys", "nextpnr-ice40", "icepack", "nextpnr-ecp5", "ecppack"] {
            let program = home.join(format!("bitsweep/tools/bin/yowasp-{tool}"));
            sandbox.write_program(&format!("bin/{tool}"), &format!("#!/bin/sh\nexec {program:?} \"$@\"\n"));
        }
        sandbox.tools(sandbox.path("bin"));
    }
    sandbox.env("XDG_DATA_HOME", home);
    sandbox
}

fn fault(sandbox: &Sandbox, name: &str, design: &Design) -> Option<String> {
    let (file, pins) = &design.pin_file;
    for (file, text) in [("top.v", &design.verilog), ("action.toml", &design.manifest), (file, pins)] {
        sandbox.write(format!("actions/{name}/{file}"), text);
    }
    let document = sandbox.run(&format!("build {name} --seeds 1 --json")).json();
    let (exit, timing) = (document["exit"].as_u64().unwrap(), &document["builds"][0]["timing"]);
    let exits: &[u64] = match (design.is_too_slow, design.is_badly_constrained) {
        (false, false) => &[0],
        (true, false) => &[3],
        (false, true) => &[4],
        (true, true) => &[3, 4],
    };
    // The constraint of a right design is the true rate, or a tenth more.
    let is_target = |clock: &serde_json::Value| {
        let share = clock["target_mhz"].as_f64().unwrap() / design.mhz;
        [1.0, 1.1].iter().any(|expected| (share / expected - 1.0).abs() < 0.003)
    };
    let is_right = exits.contains(&exit)
        && (exit == 0) != sandbox.files(&format!("Images/{name}")).is_empty()
        && (design.is_badly_constrained || timing["clocks"].as_array().unwrap().iter().any(is_target));
    let Design { verilog, manifest, mhz, .. } = design;
    (!is_right).then(|| {
        let (error, reasons, clocks) = (&document["error"], &timing["reasons"], &timing["clocks"]);
        format!("{name}, at {mhz} MHz: exit {exit} for {exits:?}\n{error}\n{reasons}\n{clocks}\n{verilog}{manifest}{pins}")
    })
}

fn check(family: Family, tools: Tools, seeds: Range<u64>) {
    let rounds: u64 = std::env::var(ROUNDS).map_or(1, |rounds| rounds.parse().unwrap());
    let sandbox = sandbox(family, tools);
    let seeds = seeds.start..seeds.start + (seeds.end - seeds.start) * rounds;
    let faults: Vec<String> = seeds
        .filter_map(|seed| fault(&sandbox, &format!("seed{seed}"), &Design::new(family, seed)))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    sandbox.run("verify Images").exits(0);
}

#[test]
#[ignore = "slow: several builds with the real tools"]
fn ice40_with_the_systems_tools() {
    check(Family::Ice40, Tools::System, 0..4);
}

#[test]
#[ignore = "slow: builds ten designs"]
fn more_ice40_designs_with_the_systems_tools() {
    check(Family::Ice40, Tools::System, 4..14);
}

#[test]
#[ignore = "needs YoWASP"]
fn ice40_with_yowasp() {
    check(Family::Ice40, Tools::Yowasp, 1004..1008);
}

#[test]
#[ignore = "needs YoWASP"]
fn ecp5_with_the_systems_tools() {
    check(Family::Ecp5, Tools::System, 2002..2005);
}

#[test]
#[ignore = "needs YoWASP"]
fn ecp5_with_yowasp() {
    check(Family::Ecp5, Tools::Yowasp, 3005..3008);
}
