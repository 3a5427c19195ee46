//! One table of faults, through every command that gives a verdict.

use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::replay::{self, DEPOSIT, LOGS, REPORTS};
use crate::support::Sandbox;
use Edit::*;

enum Edit {
    Nothing,
    Replace(&'static str, &'static str),
    Write(&'static str),
    CutInHalf,
    Remove,
}

const PROMOTED: Edit = Write("CRITICAL WARNING: [Vivado 12-4739] create_clock:No valid object(s) found\n");
const MISS: Edit = Replace(" 0.250", "-0.250");
const NO_CLOCK: Edit = Replace(
    "no_clock (0)\n------------------------\n There are 0 register/latch pins with no clock.",
    "no_clock (9)\n------------------------\n There are 9 register/latch pins with no clock driven by root clock pin: div/Q (HIGH)",
);
const BROKEN_RULE: Edit = Replace("Warning", "Error  ");

/// The file, its edit, the verdict, and the last step that `build` and `make` may run.
const FAULTS: [(&str, Edit, &str, &str); 20] = [
    ("synth/step.log", Nothing, "met", "pack"),
    ("synth/step.log", Write(""), "met", "pack"),
    ("synth/early.rpt", MISS, "met", "pack"),
    ("synth/step.log", PROMOTED, "failed", "synth"),
    ("synth/ip.log", PROMOTED, "failed", "synth"),
    ("synth/early.rpt", NO_CLOCK, "unconstrained", "synth"),
    ("synth/early.rpt", Remove, "incomplete", "implement"),
    ("implement/step.log", PROMOTED, "failed", "implement"),
    ("implement/timing_summary.rpt", MISS, "failed", "implement"),
    ("implement/timing_summary.rpt", NO_CLOCK, "unconstrained", "implement"),
    ("implement/timing_summary.rpt", CutInHalf, "incomplete", "implement"),
    ("implement/timing_summary.rpt", Remove, "incomplete", "implement"),
    ("implement/drc.rpt", BROKEN_RULE, "failed", "implement"),
    ("implement/drc.rpt", Write(""), "incomplete", "implement"),
    (
        "implement/bus_skew.rpt",
        Replace("(MET) :             0.600", "(VIOLATED) :       -0.600"),
        "failed",
        "implement",
    ),
    ("implement/bus_skew.rpt", Remove, "incomplete", "implement"),
    ("implement/route_status.rpt", Remove, "incomplete", "implement"),
    ("pack/again.rpt", MISS, "failed", "pack"),
    ("pack/again.rpt", Remove, "incomplete", "pack"),
    ("pack/step.log", PROMOTED, "failed", "pack"),
];

fn plant(sandbox: &Sandbox, file: &str, edit: &Edit) {
    let path = format!("prepared/{file}");
    match edit {
        Nothing => {}
        Replace(old, new) => _ = sandbox.replace(&path, old, new),
        Write(text) => _ = sandbox.write(&path, text),
        CutInHalf => _ = sandbox.write(&path, &sandbox.read(&path)[..sandbox.read(&path).len() / 2]),
        Remove => fs::remove_file(sandbox.path(&path)).unwrap(),
    }
}

fn exit_of(verdict: &str) -> i32 {
    match verdict {
        "met" => 0,
        "failed" => 3,
        _ => 4,
    }
}

#[test]
#[ignore = "slow: many builds"]
fn build_make_timing_and_verify_agree() {
    for (file, edit, verdict, last_step) in &FAULTS {
        println!("{file}, which should be {verdict}");
        let (sandbox, exit) = (replay::workspace(), exit_of(verdict));
        let last_to_run = || sandbox.read("ran").lines().last().unwrap().to_owned();
        sandbox.run("build --seeds 1").exits(0);
        plant(&sandbox, file, edit);

        replay::plant_in_deposit(&sandbox);
        assert_eq!(sandbox.run(&format!("timing {DEPOSIT} --json")).exits(exit).json()["verdict"], *verdict);
        match *verdict {
            "met" => sandbox.run("verify Images").exits(0),
            _ => sandbox.run("verify Images").exits(1).says(&format!("its reports say `{verdict}`")),
        };

        fs::remove_dir_all(sandbox.path("Images")).unwrap();
        for flags in ["--no-cache", ""] {
            let document = sandbox.run(&format!("build --seeds 1 --json {flags}")).exits(exit).json();
            assert_eq!(document["builds"][0]["verdict"], *verdict);
            assert_eq!(sandbox.files("Images").is_empty(), exit != 0);
            assert_eq!(last_to_run(), *last_step);
        }

        sandbox.run("render demo --out out").exits(0);
        let made = sandbox.shell("make -C out").exits(if exit == 0 { 0 } else { 2 });
        made.says(&if exit == 0 { "Timing is met".to_owned() } else { format!("timing is {verdict}") });
        assert_eq!(sandbox.path("out/images/demo.img").exists(), exit == 0);
        assert_eq!(last_to_run(), *last_step);
        assert_eq!(sandbox.run("timing out --json").exits(exit).json()["verdict"], *verdict);
    }
}

/// A log can only be taken away whole here: cut short, it is a log that never had the message.
#[test]
#[ignore = "slow: many builds"]
fn taking_evidence_away_never_gives_met() {
    let config =
        Config { cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new(config);
    for (file, edit, ..) in FAULTS.iter().filter(|(_, _, verdict, _)| *verdict != "met") {
        let sandbox = replay::workspace();
        plant(&sandbox, file, edit);
        sandbox.run("render demo --out whole").exits(0);
        sandbox.shell("make -C whole").exits(2);
        let evidence: Vec<&str> =
            REPORTS.into_iter().chain(LOGS).filter(|name| *name != "synth/ip.log").collect();
        let losses = prop::collection::vec((prop::sample::select(evidence), any::<Option<Index>>()), 0..3);
        let cases = (any::<Option<Index>>(), losses);
        for _ in 0..runner.config().cases {
            let (kept_of_the_fault, mut losses) = cases.new_tree(&mut runner).unwrap().current();
            losses.extend(Some((*file, kept_of_the_fault)).filter(|_| *file != "synth/ip.log"));
            sandbox.shell("rm -rf out; cp -a whole out").exits(0);
            for (name, kept) in &losses {
                let path = sandbox.path(format!("out/{name}"));
                let Ok(bytes) = fs::read(&path) else { continue };
                match kept.filter(|_| !LOGS.contains(name) && !bytes.is_empty()) {
                    Some(kept) => fs::write(&path, &bytes[..kept.index(bytes.len())]).unwrap(),
                    None => fs::remove_file(&path).unwrap(),
                }
            }
            assert_ne!(sandbox.run("timing out --json").json()["verdict"], "met", "{file}: {losses:?}");
        }
    }
}

#[test]
fn a_deposit_that_has_lost_any_evidence_is_not_met() {
    let sandbox = replay::workspace();
    sandbox.run("build --seeds 1").exits(0);
    for name in REPORTS.into_iter().chain(LOGS) {
        let path = format!("{DEPOSIT}/reports/{name}");
        let whole = sandbox.read(&path);
        sandbox.write(&path, &whole[..whole.len() - 2]);
        sandbox.run(&format!("timing {DEPOSIT}")).exits(4).says(name);
        sandbox.write(&path, whole);
    }
    sandbox.run(&format!("timing {DEPOSIT}")).exits(0);
}

#[test]
fn a_report_that_says_nothing_or_a_pattern_that_matches_nothing_is_named() {
    let sandbox = replay::workspace();
    sandbox.replace("templates/toy/flow.toml", "\"drc.rpt\",", "\"drc.rpt\", \"notes.txt\", \"hold*.txt\",");
    sandbox.replace(
        "templates/toy/flow.toml",
        "signoff = true",
        "signoff = true\noptional_reports = [\"spare.txt\"]",
    );
    sandbox.write("prepared/implement/notes.txt", "no figures here\n");
    for command in ["build --seeds 1", "verify Images", &format!("timing {DEPOSIT}")] {
        sandbox
            .run(command)
            .exits(0)
            .says("notes.txt, in which no timing")
            .says("hold*.txt, which matches no file")
            .never_says("spare.txt");
    }
}

#[test]
fn a_misspelt_kind_of_report_is_refused_before_any_work() {
    let sandbox = replay::workspace();
    sandbox.replace(
        "templates/toy/flow.toml",
        "variables = 1",
        "variables = 1\nrequired_reports = [\"timing_sumary\"]",
    );
    sandbox.run("check").exits(2).says("timing_summary");
}
