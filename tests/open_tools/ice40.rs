//! The iCE40 flow, on the programs of the search path.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Ran, Sandbox, provided, repository};

const COUNTER: &str = "module top(input fast, output led);
  reg [23:0] count = 0;
  always @(posedge fast) count <= count + 1;
  assign led = count[23];
endmodule
";

fn counter(folder: &str, clocks: &str) -> Sandbox {
    let sandbox = Sandbox::named(folder);
    let manifest =
        format!("top = 'top'\nboard = 'icestick'\nsources = ['*.v']\nconstraints = ['pins.pcf']\n{clocks}");
    sandbox.write("actions/count/action.toml", manifest).write("actions/count/top [v1].v", COUNTER);
    sandbox.write("actions/count/pins.pcf", "set_io fast 49\nset_io led 95\n");
    sandbox
}

fn third_party(name: &str, variable: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(
        &repository(&format!("tests/fixtures/designs/{name}.toml")),
        &format!("actions/{name}/action.toml"),
    );
    std::os::unix::fs::symlink(provided(variable), sandbox.path(format!("actions/{name}/{name}"))).unwrap();
    sandbox
}

#[track_caller]
fn build_and_unpack(sandbox: &Sandbox, arguments: &str) -> Value {
    let build = sandbox.run(&format!("build --json {arguments}")).exits(0).json()["builds"][0].clone();
    let image = build["images"][0].as_str().unwrap();
    Ran(sandbox.command("iceunpack").args([image, "unpacked.asc"]).output().unwrap()).exits(0);
    assert!(sandbox.read("unpacked.asc").contains(".logic_tile"));
    assert_eq!(build["verdict"], "met");
    build
}

#[test]
#[ignore = "needs the Python packages"]
fn serv_closes_at_96_mhz_and_never_at_300() {
    let sandbox = third_party("serv", "BITSWEEP_SERV");
    sandbox.replace("actions/serv/action.toml", "96 MHz", "300 MHz");
    sandbox.run("build --seeds 1,2").exits(3).says("i_clk").says("best trial").says("log: ");
    assert_eq!(sandbox.files("Images"), [""; 0]);

    sandbox.replace("actions/serv/action.toml", "300 MHz", "96 MHz");
    let build = build_and_unpack(&sandbox, "--seeds 1..40");
    assert!(build["timing"]["fmax_mhz"].as_f64().unwrap() >= 96.0);
    assert_eq!(sandbox.processes(), [""; 0]);
}

#[test]
#[ignore = "needs the Python packages"]
fn the_picorv32_example_builds() {
    let sandbox = third_party("picorv32", "BITSWEEP_PICORV32");
    // addi x1, x1, 1; lui x2, 0x10000; sw x1, 0(x2); j 0
    sandbox.write("actions/picorv32/firmware.hex", "00108093\n10000137\n00112023\nff5ff06f\n");
    let build = build_and_unpack(&sandbox, "--seeds 1");
    assert!(build["resources"]["lut"]["used"].as_f64().unwrap() > 1000.0);
}

#[test]
#[ignore = "slow: places and routes memcopy many times"]
fn the_default_action_shows_a_sweep_and_closes() {
    let sandbox = Sandbox::new();
    sandbox.copy(&repository("actions"), "actions").copy(&repository("bitsweep.toml"), "bitsweep.toml");
    let build = build_and_unpack(&sandbox, "--jobs 1");
    assert_eq!(build["trials"][0]["verdict"], "failed");
}

/// nextpnr times a clock that nobody constrained at 12 MHz, and passes it.
#[test]
fn a_clock_on_the_default_is_unconstrained_until_the_named_line_is_added() {
    let sandbox = counter("workspace", "");
    let document = sandbox.run("build --jobs 1 --json").exits(4).json();
    assert_eq!(document["builds"][0]["verdict"], "unconstrained");
    assert_eq!(document["builds"][0]["trials"].as_array().unwrap().len(), 1);
    sandbox.run("build").exits(4).says("[clocks]").says("fast = ");
    assert_eq!(sandbox.files("Images"), [""; 0]);

    sandbox.append("actions/count/action.toml", "[clocks]\nfast = 12\n");
    build_and_unpack(&sandbox, "--seeds 1");
    sandbox.append("actions/count/action.toml", "fsat = 48\n");
    sandbox.run("build --seeds 1").exits(4).says("fsat");
}

#[test]
fn a_design_clocked_from_a_pll_passes() {
    let sandbox = Sandbox::new();
    sandbox.copy(&repository("actions/pll"), "actions/pll");
    build_and_unpack(&sandbox, "--seeds 1");
}

#[test]
#[ignore = "slow: several builds with the real tools"]
fn make_gives_the_bytes_that_build_does_wherever_the_checkout_is() {
    let sandbox = counter("l'été [2] $HOME \"x\"", "[clocks]\nfast = '75 mhz'\n");
    let build = build_and_unpack(&sandbox, "--seeds 7");
    sandbox.run("render count --seeds 7 --out 'by hand'").exits(0);
    sandbox.shell("make -C 'by hand'").exits(0);
    let image = build["images"][0].as_str().unwrap();
    sandbox.shell(&format!("cmp {image} 'by hand/images/count.bin'")).exits(0);
}

#[test]
fn the_tools_ask_for_huge_pages_unless_the_user_has_tuned_the_allocator() {
    let hooks = "hooks.before_synth = 'show.sh'\nhooks.before_implement = 'show.sh'\n";
    let sandbox = counter("workspace", &format!("clocks.fast = '12 MHz'\n{hooks}"));
    sandbox.write("actions/count/show.sh", "echo \"[$GLIBC_TUNABLES]\" >>\"$SANDBOX_ROOT/seen\"\n");
    sandbox.write("bitsweep.toml", "[tools.yosys]\nenv.GLIBC_TUNABLES = ''\n");
    sandbox.run("build --seeds 1").exits(0);
    assert_eq!(sandbox.read("seen"), "[]\n[glibc.malloc.hugetlb=1]\n");
}

#[test]
fn the_manifest_records_what_made_the_image() {
    let sandbox = counter("workspace", "[clocks]\nfast = '75MHz'\n");
    let commit = sandbox.commit();
    let build = build_and_unpack(&sandbox, "--seeds 5");
    let manifest = sandbox.read(build["manifest"].as_str().unwrap());
    let hash = sandbox.shell("sha256sum < actions/count/top*.v").stdout()[..64].to_owned();
    let yosys = sandbox.shell("yosys -V | cut -d' ' -f2").stdout();
    for fact in [&commit, &hash, yosys.trim(), "\"seed\": 5", "\"wns_ns\"", "\"lut\""] {
        assert!(manifest.contains(fact), "{fact} is not in {manifest}");
    }
    sandbox.run("timing Images/count/icestick/latest").exits(0);
}

#[test]
fn an_hdl_error_points_at_the_users_own_file_and_line() {
    let sandbox = counter("workspace", "");
    sandbox.replace("actions/count/top [v1].v", "count + 1;", "count + ;");
    let document = sandbox.run("build --json").exits(1).says("actions/count/top [v1].v:3").json();
    assert_eq!(document["error"]["line"], 3);
}

#[test]
fn a_missing_tool_is_the_sites_fault_and_the_message_says_how_to_get_it() {
    let mut sandbox = counter("workspace", "");
    sandbox.shell("mkdir bin; ln -s /usr/bin/* bin/; rm bin/nextpnr-ice40").exits(0);
    let bin = sandbox.path("bin");
    sandbox.env("PATH", bin).run("build").exits(5).says("apt install nextpnr-ice40").never_says("started");
}

/// The search retires a strategy whose tool refuses it, so a misspelt option would only cost time.
#[test]
#[ignore = "slow: places and routes memcopy many times"]
fn every_strategy_runs_and_changes_the_result() {
    let sandbox = Sandbox::new();
    sandbox.copy(&repository("actions/memcopy/rtl"), "actions/copy");
    let manifest = "top = 'memcopy'\nboard = 'icestick'\nsources = ['*.v']\n";
    sandbox.write("actions/copy/action.toml", manifest);
    let flow = std::fs::read_to_string(repository("templates/ice40/strategies.toml")).unwrap();
    let names: Vec<&str> = flow.lines().filter_map(|line| line.strip_prefix("name = ")).collect();
    let all = format!("[sweep]\nseeds = 1\ngoal = 'best'\nstrategies = ['default', {}]", names.join(", "));
    sandbox.append("actions/copy/action.toml", &all);

    let build = build_and_unpack(&sandbox, "");
    let trials = build["trials"].as_array().unwrap().iter();
    let speeds: BTreeSet<String> =
        trials.map(|trial| trial["fmax_mhz"].as_f64().unwrap().to_string()).collect();
    assert_eq!(speeds.len(), names.len() + 1, "{build}");

    sandbox.run("render copy --strategies abc9 --out out").exits(0);
    assert!(sandbox.read("out/synth/synth.ys").contains("scratchpad -set synth_ice40.abc9.W 1000\n"));
}

/// nextpnr words its routed figure like the placed one, and an estimate that was the result would seem perfect.
#[test]
fn the_estimate_that_the_search_learns_from_is_the_one_after_placement() {
    let sandbox = counter("workspace", "[clocks]\nfast = '100 MHz'\n");
    build_and_unpack(&sandbox, "--seeds 1");
    let log = sandbox.read("Images/count/icestick/latest/reports/implement/step.log");
    let rates = log
        .lines()
        .filter(|line| line.contains("Max frequency"))
        .map(|line| line.rsplit("': ").next().unwrap().split(' ').next().unwrap().parse::<f64>().unwrap());
    let slacks: Vec<f64> = rates.map(|mhz| 10.0 - 1000.0 / mhz).collect();
    let history: Value =
        serde_json::from_str(&sandbox.read(".bitsweep/history/count/icestick.json")).unwrap();
    let estimate = history["search"]["builds"][0]["samples"][0]["estimate"].as_f64().unwrap();
    assert!(
        (estimate - slacks[0]).abs() < 0.002 && (estimate - slacks[1]).abs() > 0.002,
        "{estimate} {slacks:?}"
    );
}
