//! What stops a Vivado sweep early, what costs one trial, and what is timed again.

use crate::amd::{self, calls};
use crate::support::{Sandbox, repository};
use crate::{build, write_blink};

const MANIFEST: &str = "actions/blink/action.toml";
const SOURCE: &str = "actions/blink/blink.v";
const WAIVE_PORTS: &str = "set_property SEVERITY Warning [get_drc_checks NSTD-1]\n\
                           set_property SEVERITY Warning [get_drc_checks UCIO-1]\n";

fn blink(manifest: &str) -> Sandbox {
    let sandbox = amd::sandbox();
    write_blink(&sandbox, manifest);
    sandbox
}

fn add_verilog(sandbox: &Sandbox, line: &str) {
    sandbox.replace(SOURCE, "endmodule", &format!("{line}\nendmodule"));
}

fn add_hook(sandbox: &Sandbox, hook: &str, tcl: &str) {
    sandbox
        .write(format!("actions/blink/{hook}.tcl"), tcl)
        .append(MANIFEST, &format!("hooks.{hook} = \"{hook}.tcl\"\n"));
}

fn with_divided_clock() -> Sandbox {
    let sandbox = blink("");
    add_verilog(
        &sandbox,
        "reg slow, q; always @(posedge clk) slow <= !slow; always @(posedge slow) q <= !q;",
    );
    sandbox
}

fn with_spare_port() -> Sandbox {
    let sandbox = blink("");
    sandbox.replace(SOURCE, "output led", "output led, input spare");
    sandbox
}

/// A workspace's copy of a built-in script, changed.
fn replace_script(sandbox: &Sandbox, name: &str, old: &str, new: &str) {
    let path = format!("templates/vivado/{name}.hbs");
    sandbox.write(&path, std::fs::read(repository(&path)).unwrap()).replace(&path, old, new);
}

#[test]
#[ignore = "needs iverilog"]
fn registers_with_no_clock_stop_the_sweep_before_placement_unless_waived() {
    let sandbox = with_divided_clock();
    sandbox.run("build blink").exits(4).says("unconstrained").says("slow_reg/Q");
    sandbox.run("build blink --allow-unclocked other/*").exits(4);
    assert!(calls(&sandbox, "place_design").is_empty());

    sandbox.run("build blink --seeds 1 --allow-unclocked slow_reg/*").exits(0).says("waived by `slow_reg/*`");
    assert_eq!(calls(&sandbox, "synth_design").len(), 1);
    sandbox.run("verify Images").exits(0);
}

#[test]
#[ignore = "needs iverilog"]
fn without_the_early_checks_sign_off_finds_the_same() {
    let sandbox = with_divided_clock();
    sandbox.append(MANIFEST, "settings.vivado.early_checks = false\n");
    sandbox.run("build blink --jobs 1").exits(4).says("slow_reg/Q");
    assert_eq!(["check_timing", "route_design"].map(|command| calls(&sandbox, command).len()), [0, 1]);
}

#[test]
#[ignore = "needs iverilog"]
fn a_clock_that_comes_after_synthesis_is_in_time() {
    let clock = "create_clock -name slow -period 20 [get_pins slow_reg/Q]\n";
    for hook in ["before_place", "after_route"] {
        let sandbox = with_divided_clock();
        sandbox.run("build blink --seeds 1").exits(4);
        add_hook(&sandbox, hook, clock);
        build(&sandbox, "blink --seeds 1");
        assert_eq!(calls(&sandbox, "synth_design").len(), 1, "{hook}");
    }
    let sandbox = with_divided_clock();
    replace_script(&sandbox, "implement.tcl", "route_design", &format!("{clock}route_design"));
    build(&sandbox, "blink --seeds 1");
}

#[test]
#[ignore = "needs iverilog"]
fn a_port_with_no_pin_is_refused_before_placement() {
    let sandbox = with_spare_port();
    sandbox.run("build blink").exits(3).says("UCIO-1").says("Ports with no pin: spare");
    sandbox.run("render blink --out by-hand").exits(0);
    sandbox.shell("make -C by-hand").exits(2).says("UCIO-1");
    assert!(calls(&sandbox, "place_design").is_empty());
}

#[test]
#[ignore = "needs iverilog"]
fn a_port_with_no_pin_passes_wherever_vivado_is_told_to_allow_it() {
    let ways: [fn(&Sandbox); 3] = [
        |sandbox| add_hook(sandbox, "before_bitstream", WAIVE_PORTS),
        |sandbox| {
            sandbox
                .write("actions/blink/lax.xdc", WAIVE_PORTS)
                .append(MANIFEST, "constraints = ['lax.xdc']\n");
        },
        |sandbox| {
            let command = "write_bitstream -force";
            replace_script(sandbox, "bitstream.tcl", command, &format!("{WAIVE_PORTS}{command}"));
        },
    ];
    for allow in ways {
        let sandbox = with_spare_port();
        allow(&sandbox);
        sandbox.run("build blink --seeds 1").exits(0).says("Ports with no I/O standard: spare");
    }
    let sandbox = with_spare_port();
    add_hook(&sandbox, "before_bitstream", "");
    sandbox.run("build blink --seeds 1").exits(1).says("Problem ports: spare");
}

#[test]
#[ignore = "needs iverilog"]
fn what_a_hook_changes_before_the_bitstream_is_timed_again() {
    let mut sandbox = blink("");
    sandbox.env("STAND_IN_CLOSES", "*route_design -directive Default");
    build(&sandbox, "blink --seeds 1");
    sandbox.shell("rm -r Images").exits(0);

    add_hook(&sandbox, "before_bitstream", "phys_opt_design -directive Explore\n");
    sandbox.run("build blink --seeds 1").exits(3).says("-0.120 ns");
    assert!(!sandbox.path("Images/blink/arty-a7-35t/latest").exists());
    assert_eq!(calls(&sandbox, "route_design").len(), 1);
    sandbox.run("render blink --out by-hand").exits(0);
    sandbox.shell("make -C by-hand").exits(2).says("-0.120 ns");

    sandbox.write("actions/blink/before_bitstream.tcl", "set_property CFGBVS VCCO [current_design]\n");
    sandbox.run("build blink --seeds 1").exits(0).never_says("before_bitstream");
    assert!(sandbox.path("Images/blink/arty-a7-35t/latest/reports/bitstream/timing_summary.rpt").exists());
    sandbox.run("verify Images").exits(0);
}

#[test]
#[ignore = "needs iverilog"]
fn a_hook_that_nothing_times_afterwards_is_named() {
    let sandbox = blink("");
    add_hook(&sandbox, "before_bitstream", "");
    add_hook(&sandbox, "after_bitstream", "");
    add_hook(&sandbox, "after_route", "");
    let named = || {
        let list = sandbox.run("build blink --seeds 1").exits(0).text();
        ["after_route", "before_bitstream", "after_bitstream"].map(|hook| list.contains(hook))
    };
    assert_eq!(named(), [false, false, true]);
    replace_script(&sandbox, "bitstream.tcl", "{{> vivado/signoff.tcl}}", "");
    assert_eq!(named(), [false, true, true]);
}

/// Seed 12 is the first that places against tighter clocks. The stand-in refuses to sign off against
/// another uncertainty than the design's.
#[test]
#[ignore = "needs iverilog"]
fn a_tightened_trial_never_signs_off_without_the_designs_own_uncertainty() {
    let jitter = "set_clock_uncertainty -setup 0.02 [get_clocks clk]\n";
    let sandbox = blink("");
    add_hook(&sandbox, "after_place", jitter);
    sandbox.run("build blink --seeds 12").exits(0).says("+0.022 ns");

    // Vivado does not write an encrypted constraint out, so it cannot be put back.
    let sandbox = blink("constraints = ['core.xdc']\n");
    sandbox.write("actions/blink/core.xdc", format!("# pragma protect begin\n{jitter}"));
    sandbox.run("build blink --seeds 12").exits(1).says("would lose the uncertainty");
    assert!(calls(&sandbox, "place_design").is_empty());
    assert_eq!(build(&sandbox, "blink --seeds 12,1 --jobs 1")["winner"]["seed"], 1);
}

#[test]
#[ignore = "needs iverilog"]
fn warnings_are_shown_at_the_users_line_and_can_be_made_errors() {
    // The stand-in also warns of AMD's own sources and of generated IP.
    let sandbox = blink("");
    sandbox.run("build blink --seeds 1").exits(0).never_says("warning");

    add_verilog(&sandbox, "wire enable;\nassign enabel = 1;");
    sandbox.append(MANIFEST, "constraints = ['clocks.xdc']\n");
    sandbox.write("actions/blink/clocks.xdc", "\ncreate_clock -period 8 [get_ports clock]\n");
    sandbox
        .run("build blink --seeds 1")
        .exits(0)
        .says("actions/blink/blink.v:5: Net enable in module/entity blink does not have driver")
        .says("actions/blink/blink.v:6: undeclared symbol 'enabel'")
        .says("actions/blink/clocks.xdc:2: No ports matched 'clock'");

    sandbox.run("build blink --seeds 2 --error-on 'Vivado 12-4739'").exits(3).says("No valid object");
    sandbox.run("build blink --seeds 2 --error-on 'Synth 8-3848'").exits(3).says("Net enable");
    assert_eq!(calls(&sandbox, "place_design").len(), 2);
}

#[test]
#[ignore = "needs iverilog"]
fn the_usual_timing_constraints_are_taken_and_one_that_names_nothing_is_shown() {
    let sandbox = blink("constraints = ['timing.xdc']\n");
    let xdc = "create_clock -add -name main -period 10.00 -waveform {0 5} [get_ports { clk }];\n\
               set_output_delay -clock main -max 2 [get_ports led*]\n\
               set_false_path -to [get_ports led]\n\
               set_false_path -from [get_ports button]\n";
    let ran = sandbox.write("actions/blink/timing.xdc", xdc).run("build blink --seeds 1").exits(0);
    ran.says("timing.xdc:4: No ports matched 'button'").never_says("timing.xdc:2").never_says("timing.xdc:3");
}

#[test]
#[ignore = "needs iverilog"]
fn an_error_in_one_trial_ends_the_sweep_only_if_no_seed_can_cure_it() {
    for (action, miss, first) in [
        ("blink", "congestion", "unroutable"),
        ("blink", "clock_placement", "error"),
        ("cycle_counter", "congestion", "unroutable"),
    ] {
        let mut sandbox = blink("");
        sandbox.env("STAND_IN_CLOSES", "*ExtraTimingOpt*").env("STAND_IN_MISS", miss);
        let built = build(&sandbox, &format!("{action} --seeds 1,3 --jobs 1"));
        assert_eq!(built["trials"][0]["state"], first, "{built}");
        assert_eq!(built["winner"]["seed"], 3);
    }
    let mut sandbox = blink("");
    sandbox.env("STAND_IN_CLOSES", "never").env("STAND_IN_MISS", "size");
    sandbox.run("build blink --seeds 1..3 --jobs 1").exits(1).says("over-utilized");
    assert_eq!(calls(&sandbox, "place_design").len(), 1);
}

#[test]
#[ignore = "needs iverilog"]
fn only_the_reports_that_proof_needs_are_required() {
    let sandbox = blink("");
    replace_script(&sandbox, "signoff.tcl", "report_utilization", "# report_utilization");
    add_hook(&sandbox, "before_bitstream", "");
    build(&sandbox, "blink --seeds 1");
    replace_script(&sandbox, "signoff.tcl", "report_bus_skew", "# report_bus_skew");
    sandbox.run("build blink --seeds 1").exits(4).says("bus_skew");
}
