//! The gate on what the real nextpnr writes.

use crate::*;

/// One clock of each sort: from a pin, from a pin that also drives an output, from a PLL and from an oscillator.
const DESIGN: &str = r#"
module top(input plain, input shared, input reference, output copy, output [3:0] leds);
  wire fast, slow;
  SB_PLL40_CORE #(.FEEDBACK_PATH("SIMPLE"), .DIVF(63), .DIVQ(4), .FILTER_RANGE(1))
    pll(.REFERENCECLK(reference), .PLLOUTCORE(fast), .RESETB(1'b1), .BYPASS(1'b0));
  SB_HFOSC #(.CLKHF_DIV("0b10")) oscillator(.CLKHFPU(1'b1), .CLKHFEN(1'b1), .CLKHF(slow));
  reg [3:0] a, b, c, d;
  always @(posedge plain) a <= a + 1;
  always @(posedge shared) b <= b + 1;
  always @(posedge fast) c <= c + 1;
  always @(posedge slow) d <= d + 1;
  assign {copy, leds} = {shared, a[3], b[3], c[3], d[3]};
endmodule
"#;

#[test]
fn only_a_clock_that_nobody_constrained_is_on_the_default() {
    let sandbox = Sandbox::new();
    sandbox.write("top.v", DESIGN).shell("yosys -q -p 'synth_ice40 -json netlist.json' top.v").exits(0);
    let route = |dir: &str, clocks: &str, options: &str| {
        sandbox.write(
            format!("{dir}/top.pcf"),
            format!("set_frequency shared 12\nset_frequency reference 12\n{clocks}\n"),
        );
        let command = "nextpnr-ice40 --up5k --package sg48 --json ../netlist.json --pcf top.pcf --pcf-allow-unconstrained";
        sandbox
            .shell(&format!("cd {dir}; {command} --timing-allow-fail --report report.json {options} 2> log"))
            .exits(0);
    };
    route("real", "set_frequency plain 12\nset_frequency plian 12", "");
    route("default", "", "");
    route("missed", "set_frequency plain 900", "");
    route("unrouted", "set_frequency plain 12", "--no-route");
    for file in ["", "report.json", "log"] {
        sandbox.run(&format!("timing real/{file}")).exits(0);
        sandbox
            .run(&format!("timing default/{file}"))
            .exits(4)
            .says("`set_frequency plain N`")
            .never_says("`copy`");
        let missed = sandbox.run(&format!("timing --json missed/{file}")).exits(3).json();
        assert_eq!(missed["failing_clocks"], serde_json::json!(["plain"]));
    }
    sandbox.run("timing unrouted").exits(4).says("not routed");
    sandbox.run("timing real --clock shared=12 --clock reference=12 --clock fast=48").exits(0);
    sandbox.run("timing real --clock plian=12").exits(4).says("`plian` names nothing");
    sandbox.run("timing real --clock plain=80").exits(4).says("timed against 12 MHz");
    sandbox.run("timing real --clock reference=25").exits(4).says("timed against 12 MHz");
}

/// `strobe` clocks one register between two pins, so nextpnr times it against nothing, not even its default.
#[test]
#[ignore = "slow: many runs"]
fn a_clock_with_no_path_of_its_own_is_not_checked() {
    let sandbox = Sandbox::new();
    let route = |dir: &str, counter: &str, clocks: &str| {
        let design = format!(
            "module top(input clk, strobe, d, output reg q, output reg [3:0] n);
               always @(posedge strobe) q <= d;
               {counter}
             endmodule"
        );
        sandbox.write(format!("{dir}/top.v"), design).write(format!("{dir}/top.pcf"), clocks);
        let synth = "yosys -q -p 'synth_ice40 -json netlist.json' top.v";
        let route = "nextpnr-ice40 --hx1k --package tq144 --json netlist.json --pcf top.pcf --pcf-allow-unconstrained";
        sandbox.shell(&format!("cd {dir}; {synth}; {route} --report report.json 2> log")).exits(0);
    };
    let counter = "always @(posedge clk) n <= n + 1;";
    route("undeclared", counter, "set_frequency clk 20\n");
    route("declared", counter, "set_frequency clk 20\nset_frequency strobe 20\n");
    route("alone", "", "");
    for (dir, exit_if_strict) in [("undeclared", 4), ("declared", 0)] {
        let judged = sandbox.run(&format!("timing --json {dir}")).exits(0).json();
        assert!(judged["not_checked"].to_string().contains("clock `strobe`"), "{judged}");
        sandbox.run(&format!("timing --fully-constrained {dir}")).exits(exit_if_strict).says("`strobe`");
    }
    sandbox.run("timing alone").exits(4).says("nothing was timed");
}

#[test]
fn a_miss_that_only_the_log_shows_outranks_the_report() {
    let sandbox = with_fixtures();
    sandbox.run("timing nextpnr").exits(0);
    let hold = "Warning: Hold/min time violation for clock 'posedge clk':\nInfo: Program";
    for edit in [("Info: Program", hold), ("125.00 MHz (PASS", "100.00 MHz (FAIL")] {
        sandbox
            .write("nextpnr/nextpnr.log", edited("nextpnr/nextpnr.log", &[edit]))
            .run("timing nextpnr")
            .exits(3);
    }
}
