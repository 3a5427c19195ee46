//! A user's own boards and flows, and copies of the first release's built-in files.

use std::fs;

use crate::support::{Sandbox, provided, repository};
use crate::{amd, intel, unpack, workspace};

#[test]
fn variables_and_helpers_render_as_they_did() {
    let sandbox = workspace();
    sandbox.run("render notes --seeds 2 --out today").exits(0);
    assert_eq!(sandbox.read("today/fit/variables.txt"), sandbox.read("rendered/notes/fit/variables.txt"));
}

#[test]
#[ignore = "slow: several builds with the real tools"]
fn a_board_an_override_and_a_flow_on_built_in_parts_build_with_the_real_tools() {
    let sandbox = workspace();
    let built = sandbox.run("build blinky --json").exits(0).json();
    assert_eq!(built["builds"][0]["timing"]["clocks"][0]["target_mhz"].as_f64().unwrap().round(), 16.0);
    sandbox.run("logs blinky --step implement").exits(0).says("Routed by the workspace's own script");
    sandbox.run("build blinky --board bench-plain").exits(0);
    sandbox.run("verify Images").exits(0);
}

/// The first release's examples and boards, with its templates at ../templates.
fn examples(sandbox: Sandbox) -> Sandbox {
    unpack(&sandbox, "built-in.tar.gz", "..");
    sandbox.shell("rm -r actions && mv ../actions ../boards .").exits(0);
    let counter = crate::pinned("workspace/actions/counter");
    sandbox.copy(&counter, "actions/counter").write("bitsweep.toml", "limits.memory = '1T'\n");
    sandbox
}

/// Builds with the old `folders` all together, with each alone, and with each file that has changed since.
fn builds_with_copies_of(sandbox: &Sandbox, folders: &[&str], build: &str) {
    let mut copies = vec![folders.join(" ")];
    for folder in folders {
        let files = sandbox.files(&format!("../templates/{folder}"));
        let mut changed: Vec<_> = files.iter().map(|file| format!("{folder}/{file}")).collect();
        changed.retain(|file| {
            let today = fs::read_to_string(repository("templates").join(file));
            let today = today.unwrap_or_else(|_| panic!("an override of {file} would now be ignored"));
            today != sandbox.read(format!("../templates/{file}"))
        });
        copies.extend((changed.len() > 1 && folders.len() > 1).then(|| folder.to_string()));
        copies.extend(changed);
    }
    for copy in copies {
        let script = "rm -rf templates && mkdir templates && cd ../templates && cp -r --parents";
        sandbox.shell(&format!("{script} {copy} \"$SANDBOX_ROOT/templates\"")).exits(0);
        let ran = sandbox.run(&format!("build {build} --seeds 1"));
        assert!(ran.0.status.success(), "with the old {copy}:\n{}", ran.text());
        if copy.starts_with("common") {
            sandbox.run(&format!("render {build} --out by-hand")).exits(0);
            sandbox.shell("make -C by-hand").exits(0);
        }
    }
}

#[test]
#[ignore = "slow: builds with every template"]
fn copies_of_the_ice40_templates_build() {
    let sandbox = examples(Sandbox::new());
    sandbox.run("check blinky memcopy pll hbm_memcopy cycle_counter vector_add gemm_sycl").exits(0);
    builds_with_copies_of(&sandbox, &["common", "ice40"], "blinky");
}

#[test]
#[ignore = "needs YoWASP"]
fn copies_of_the_ecp5_templates_build() {
    let mut sandbox = examples(Sandbox::new());
    sandbox.env("XDG_DATA_HOME", provided("BITSWEEP_YOWASP"));
    builds_with_copies_of(&sandbox, &["ecp5"], "blinky --board orangecrab");
}

#[test]
#[ignore = "needs iverilog"]
fn copies_of_the_amd_templates_build() {
    builds_with_copies_of(&examples(amd::sandbox()), &["vivado", "oc-accel"], "counter cycle_counter");
}

#[test]
#[ignore = "slow: builds with every template"]
fn copies_of_the_intel_templates_build() {
    let sandbox = examples(intel::equip(Sandbox::new()));
    let manifest = "board = 'd5005'\nsources = ['afu.sv']\nsettings.afu.json = 'echo.json'\n";
    sandbox
        .replace("actions/counter/action.toml", "arty", "de10-nano")
        .write("actions/echo/afu.sv", "module ofs_plat_afu;\nendmodule\n")
        .write("actions/echo/echo.json", "{\"version\": 1}\n")
        .write("actions/echo/action.toml", manifest);
    let folders = ["intel", "quartus", "aoc", "oneapi", "afu"];
    builds_with_copies_of(&sandbox, &folders, "counter vector_add gemm_sycl echo");
}
