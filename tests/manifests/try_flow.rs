//! `doctor --try`, on the real iCE40 tools and on every stand-in.

use serde_json::Value;

use crate::support::{Sandbox, repository};
use crate::{amd, intel, vitis};

/// The stand-ins for this flow, on which a clock above 350 MHz misses.
fn stand_ins(flow: &str) -> Sandbox {
    let mut sandbox = match flow {
        "vivado" | "oc-accel" => amd::sandbox(),
        "vitis" => vitis::equip(Sandbox::new()),
        _ => intel::equip(Sandbox::new()),
    };
    sandbox.env("STAND_IN_FASTEST_MHZ", "350");
    sandbox
}

/// Each check as "build check", if it has that state.
fn checks(report: &Value, state: &str) -> Vec<String> {
    let of_build = |build: &Value| -> Vec<String> {
        let found = build["checks"].as_array().unwrap().iter().filter(|check| check["state"] == state);
        found.map(|check| format!("{} {}", build["name"], check["name"]).replace('"', "")).collect()
    };
    report["builds"].as_array().unwrap().iter().flat_map(of_build).collect()
}

fn bundle(sandbox: &Sandbox, flow: &str) -> String {
    sandbox
        .shell(&format!("tar tzf bitsweep-try-{flow}.tar.gz; tar xzOf bitsweep-try-{flow}.tar.gz"))
        .exits(0)
        .stdout()
}

#[test]
fn it_proves_the_real_ice40_tools_and_leaves_only_a_bundle() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("doctor --try ice40 --json").exits(0);
    assert!(ran.stderr().starts_with("Trying ice40 for icestick: 2 builds"), "{}", ran.stderr());
    let expected = "pass synth, pass implement, pass pack, pass timing, pass image, \
        miss synth, miss implement, miss timing, miss image";
    assert_eq!(checks(&ran.json(), "ok").join(", "), expected);
    assert_eq!(sandbox.files("."), ["bitsweep-try-ice40.tar.gz"]);
    let text = bundle(&sandbox, "ice40");
    for part in ["report.json", "journal.jsonl", "nextpnr-ice40", "Max frequency for clock"] {
        assert!(text.contains(part), "no {part}");
    }
    assert!(!text.contains("Two adders"));
}

#[test]
#[ignore = "needs iverilog and g++"]
fn it_passes_on_every_stand_in() {
    for (flow, builds) in
        [("vivado", 2), ("oc-accel", 2), ("vitis", 2), ("quartus", 2), ("aoc", 1), ("oneapi", 1), ("afu", 1)]
    {
        let report = stand_ins(flow).run(&format!("doctor --try {flow} --json")).exits(0).json();
        assert_eq!(report["builds"].as_array().unwrap().len(), builds, "{flow}");
        let passed = checks(&report, "ok");
        for stage in
            report["cost"]["steps"].as_array().unwrap().iter().chain(&["timing".into(), "image".into()])
        {
            assert!(
                passed.contains(&format!("pass {}", stage.as_str().unwrap())),
                "{flow}: {stage}: {report}"
            );
        }
    }
}

#[test]
#[ignore = "needs iverilog and g++"]
fn it_names_the_stage_at_which_a_tool_misbehaves() {
    for (flow, variable, value, exit, problems) in [
        ("quartus", "STAND_IN_FASTEST_MHZ", "1000", 1, "miss timing, miss image"),
        ("vitis", "STAND_IN_LIES", "lowers=hbm_aclk", 1, "pass timing"),
        ("aoc", "STAND_IN_SEEDS", "* silent", 1, "pass timing"),
        ("aoc", "STAND_IN_SEEDS", "* too_big", 1, "pass compile"),
        ("aoc", "AOCL_BOARD_PACKAGE_ROOT", "", 5, "pass build"),
    ] {
        let mut sandbox = stand_ins(flow);
        let report =
            sandbox.env(variable, value).run(&format!("doctor --try {flow} --json")).exits(exit).json();
        assert_eq!(checks(&report, "problem").join(", "), problems, "{report}");
        let kept = sandbox.path(report["kept"].as_str().unwrap());
        assert!(kept.is_dir());
        sandbox.run("clean --older-than 0s").exits(0);
        assert!(!kept.exists());
        assert!(bundle(&sandbox, flow).contains("\"passed\": false"));
    }
}

#[test]
fn the_bundle_holds_no_server_key_or_work_of_the_users() {
    let mut sandbox = stand_ins("aoc");
    let aoc = repository("tests/stand_ins/intel/bin/aoc");
    let tells_all = format!(
        "#!/bin/bash\n[ \"$1\" = -version ] || {{ env; cat \"$KEY_FILE\"; echo 'Asked LMHOST and 27000@hidden.corp.example, \
         so hidden is down'; }}\nexec {aoc:?} \"$@\"\n"
    );
    let key = sandbox.path("signing.pem");
    sandbox
        .tools(sandbox.path("bin"))
        .env("LM_LICENSE_FILE", "1800@lmhost")
        .env("AWS_SECRET_ACCESS_KEY", "wJalrXUtnFEMI")
        .env("KEY_FILE", key)
        .write_program("bin/aoc", &tells_all)
        .write("signing.pem", "-----BEGIN EC PRIVATE KEY-----\nMHcCAQEEI\n-----END EC PRIVATE KEY-----\n")
        .write("bitsweep.toml", "[tools.aoc]\nsetup = 'export SITE_TOKEN=hunter22x; source ./site.sh'\n")
        .write("site.sh", "export FARM_TOKEN=swordfish\n")
        .write(
            "templates/aoc/if_front_end.hbs",
            "{{#unless shared}}# my own trick\n{{> @partial-block}}{{/unless~}}",
        )
        .write("actions/mine/action.toml", "kind = 'opencl'\nboard = 'pac-a10'\nsources = ['mine.cl']\n")
        .write("actions/mine/mine.cl", "// trade secret\n");
    sandbox.run("doctor --try aoc").exits(0).says("The aoc flow works here for pac-a10");
    let text = bundle(&sandbox, "aoc").to_lowercase();
    assert!(text.contains("asked [withheld] and [withheld], so [withheld] is down"), "{text}");
    for secret in [
        "lmhost",
        "hidden",
        "corp.example",
        "wjalr",
        "mhccaq",
        "hunter22x",
        "swordfish",
        "own trick",
        "trade secret",
    ] {
        assert!(!text.contains(secret), "{secret} is in the bundle");
    }
}

#[test]
fn it_finds_a_setup_beside_the_settings_and_leaves_nothing_in_a_state_folder() {
    let sandbox = stand_ins("aoc");
    sandbox.write("bitsweep.toml", "state_dir = 'state'\n[tools.aoc]\nsetup = 'source ./site.sh'\n");
    sandbox.write("site.sh", "true\n").run("doctor --try aoc").exits(0);
    assert!(bundle(&sandbox, "aoc").contains("journal.jsonl"));
    assert_eq!(sandbox.files("state"), [""; 0]);
}

#[test]
#[ignore = "slow: every flow on every board"]
fn every_flow_says_its_cost_for_each_of_its_boards_with_no_tool() {
    let sandbox = Sandbox::new();
    for flow in sandbox.run("list flows --json").exits(0).json()["flows"].as_array().unwrap() {
        let flow = flow["name"].as_str().unwrap();
        let design: toml::Table = std::fs::read_to_string(repository(&format!("templates/{flow}/try.toml")))
            .unwrap()
            .parse()
            .unwrap();
        for board in design["boards"].as_array().unwrap() {
            sandbox
                .run(&format!("doctor --try {flow} --board {board} --dry-run"))
                .exits(0)
                .says("for a build, by the");
        }
    }
    sandbox.run("doctor --try vitis --dry-run").exits(0).says("4 cores, 32.0 GB of memory, a seat of vivado");
    assert_eq!(sandbox.files("."), [""; 0]);

    sandbox.run("doctor --try ice40 --board u280").exits(2).says("fits icestick");
    sandbox.write("templates/mine/flow.toml", "include = ['aoc/flow.toml']\n");
    sandbox.copy(&repository("templates/aoc"), "templates/mine").shell("rm templates/mine/try.toml").exits(0);
    sandbox.run("doctor --try mine").exits(2).says("templates/mine/try.toml");
    sandbox.write("templates/mine/try.toml", "boards = ['d5005']\nmis = {}\n");
    sandbox.run("doctor --try mine").exits(2).says("try.toml:2");
}
