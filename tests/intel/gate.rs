//! What stops a Quartus sweep early, what costs one trial, and which warnings are shown.

use crate::support::Sandbox;
use crate::{build_of, recorded, workspace};

const MANIFEST: &str = "actions/counter/action.toml";
const SOURCE: &str = "actions/counter/counter.v";

fn fits(sandbox: &Sandbox) -> usize {
    recorded(sandbox, "fits", "").len()
}

fn add_verilog(sandbox: &Sandbox, lines: &str) {
    sandbox.replace(SOURCE, "endmodule", &format!("{lines}\nendmodule"));
}

fn with_divided_clock() -> Sandbox {
    let sandbox = workspace("");
    add_verilog(&sandbox, "reg slow, q; always @(posedge slow) q <= !q;");
    sandbox
}

fn add_sdc(sandbox: &Sandbox, text: &str) {
    sandbox.write("actions/counter/own.sdc", text).append(MANIFEST, "constraints = ['own.sdc']\n");
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn registers_with_no_clock_stop_the_sweep_before_the_fit_unless_waived() {
    let sandbox = with_divided_clock();
    sandbox.run("build counter").exits(4).says("unconstrained").says("`slow`");
    add_sdc(&sandbox, "create_clock -name slow -period 40 [get_ports typo]\n");
    sandbox.run("build counter").exits(4).says("`slow`");
    assert_eq!(fits(&sandbox), 0);

    sandbox.run("build counter --seeds 1 --allow-unclocked sl*").exits(0).says("waived by `sl*`");
    sandbox.run("verify Images").exits(0);
}

#[test]
fn where_nothing_is_checked_early_the_first_fit_finds_the_same() {
    for (edition, line) in [("Pro", ""), ("Lite", "settings.quartus.early_checks = false\n")] {
        let mut sandbox = with_divided_clock();
        sandbox.env("STAND_IN_EDITION", edition).append(MANIFEST, line);
        sandbox.run("build counter --jobs 1").exits(4).says("`slow`");
        assert_eq!(fits(&sandbox), 1, "{edition}");
    }
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn a_clock_that_comes_after_synthesis_is_in_time() {
    // Only the fit gives this pin its name, so the filter that fails before it is no error either.
    let sandbox = with_divided_clock();
    add_sdc(&sandbox, "create_clock -name slow -period 40 [get_pins slow]\n");
    sandbox.run("build counter --seeds 1 --error-on 332174").exits(0).never_says("could not be matched");

    let hook = "project_open design\nset_global_assignment -name SDC_FILE ../src/actions/counter/late.sdc\n\
        project_close\n";
    for line in
        ["hooks.after_fit = 'hook.tcl'", "options.quartus.sta = ['SDC_FILE=../src/actions/counter/late.sdc']"]
    {
        let sandbox = with_divided_clock();
        sandbox
            .write("actions/counter/hook.tcl", hook)
            .write("actions/counter/late.sdc", "create_clock -name slow -period 40 [get_pins slow]\n")
            .append(MANIFEST, &format!("files = ['late.sdc']\n{line}\n"));
        sandbox.run("build counter --seeds 1").exits(0);
    }
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn a_port_with_no_pin_is_named_before_the_fit_and_can_be_made_an_error() {
    for (edition, id) in [("Lite", 169085), ("Pro", 12677)] {
        let mut sandbox = workspace("");
        sandbox.env("STAND_IN_EDITION", edition).replace(
            SOURCE,
            "input clk",
            "input clk, output [1:0] spare",
        );
        let ran = sandbox.run(&format!("build counter --jobs 1 --error-on {id}")).exits(3);
        ran.says("Ports with no pin in the project: spare[0], spare[1]").says("2 pins of 4");
        assert_eq!(fits(&sandbox), 1);
        assert!(!sandbox.path("Images/counter/de10-nano/latest").exists());
        sandbox.run("build counter --seeds 1").exits(0).says("Ports with no pin");
    }
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn warnings_are_shown_at_the_users_line_and_can_be_made_errors() {
    let mut sandbox = workspace("");
    add_verilog(&sandbox, "reg [7:0] rom [0:3]; initial $readmemh(ROM, rom);");
    sandbox.run("build counter --seeds 1").exits(0).never_says("warning");

    add_verilog(&sandbox, "wire enable;\nassign enabel = 1;");
    add_sdc(&sandbox, "\ncreate_clock -name fast -period 8 [get_ports typo]\n");
    sandbox
        .run("build counter --seeds 1")
        .exits(0)
        .says("Net \"enable\"")
        .says("actions/counter/counter.v:5")
        .says("created implicit net for \"enabel\"")
        .says("actions/counter/counter.v:6")
        .says("typo could not be matched with a port")
        .says("actions/counter/own.sdc:2");

    sandbox.run("build counter --seeds 2 --error-on 10236").exits(3).says("enabel");
    assert_eq!(fits(&sandbox), 2);

    sandbox.env("STAND_IN_EDITION", "Pro").replace(
        "actions/echo/afu.sv",
        "endmodule",
        "wire valid;\nendmodule",
    );
    sandbox.run("build echo --seeds 1").exits(0).says("does not have a driver").says("actions/echo/afu.sv:3");
    sandbox.run("build echo --seeds 1 --error-on 16788").exits(3);
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn an_error_in_one_trial_ends_the_sweep_only_if_no_seed_can_cure_it() {
    for action in ["counter", "echo", "vector_add", "gemm_sycl"] {
        let build = format!("build {action} --seeds 1..3 --jobs 1 --json");
        let built = build_of(&workspace("1 no_fit 2 unroutable").run(&build).exits(0));
        let states = [0, 1].map(|trial| built["trials"][trial]["state"].as_str().unwrap());
        assert_eq!(states, ["error", "unroutable"], "{action}");
        let built = build_of(&workspace("1 too_big").run(&build).exits(1));
        assert_eq!(built["trials"].as_array().unwrap().len(), 1, "{action}");
    }
}

/// These flows compile the sources in each seed's own step.
#[test]
fn an_error_in_the_sources_is_met_once() {
    let sandbox = workspace("");
    sandbox
        .append("actions/echo/afu.sv", "SYNTAX_ERROR\n")
        .append("actions/gemm_sycl/gemm.cpp", "SYNTAX_ERROR\n");
    for action in ["echo", "gemm_sycl"] {
        let built = build_of(&sandbox.run(&format!("build {action} --seeds 1..3 --jobs 1 --json")).exits(1));
        assert_eq!(built["trials"].as_array().unwrap().len(), 1, "{action}");
    }
}

/// The summary alone cannot show a clock that has no constraint.
#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn the_full_timing_report_is_required_and_the_fitters_summary_is_not() {
    let sandbox = workspace("");
    let path = "templates/quartus/fit.sh.hbs";
    let script = std::fs::read_to_string(crate::repository(path)).unwrap();
    for (report, code) in [("fit.summary", 0), ("sta.rpt", 4)] {
        sandbox.write(path, format!("{script}rm output_files/design.{report}\n"));
        sandbox.run("build counter --seeds 1").exits(code);
    }
}
