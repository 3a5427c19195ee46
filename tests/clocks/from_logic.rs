//! Clocks that registers and gates make, and rates that nextpnr's log rounds.

use crate::rules::{COUNTER, DELAY, MANIFEST, OSCILLATOR, design};

#[test]
fn an_inner_net_with_the_name_of_the_boards_clock_is_not_given_its_rate() {
    let divided = "reg [1:0] d = 0; always @(posedge made) d <= d + 1; wire clk = d[1];";
    let sandbox = design("unused", &format!("wire made; {OSCILLATOR} {divided} {COUNTER}"));
    sandbox.run("build --seeds 1").exits(4).says("has no constraint").says("under [clocks] in action.toml");
}

#[test]
#[ignore = "slow: several builds with the real tools"]
fn a_gate_passes_a_toggle_at_full_rate_but_decodes_a_counter() {
    let gated = "reg d = 0, en = 0; always @(posedge made) begin d <= ~d; en <= go; end wire clk = d & en;";
    let decoded = "reg [5:0] d = 0; always @(posedge made) d <= d + 1; wire clk = &d;";
    for (logic, exit) in [(gated, 4), (decoded, 0)] {
        let sandbox = design("go", &format!("wire made; {OSCILLATOR} {logic} {COUNTER}"));
        sandbox.append(MANIFEST, "clocks.clk = 1\n").replace("actions/a/pins.pcf", "35", "20");
        let ran = sandbox.run("build --seeds 1").exits(exit);
        assert_eq!(ran.text().contains("24 MHz or more"), exit == 4, "{}", ran.text());
    }
}

/// The path takes about 20 ns. The source's period is 21 ns at 48 MHz, and 42 ns at 24 MHz.
#[test]
#[ignore = "slow: several builds with the real tools"]
fn a_path_from_a_clock_that_logic_makes_must_fit_between_the_edges_of_its_source() {
    let counter_bit = "reg [1:0] d = 0; always @(posedge made) d <= d + 1; wire clk = d[1];";
    let gate = |clock: &str| format!("reg en = 0; always @(posedge made) en <= q; wire clk = {clock} & en;");
    let twice = format!("{DELAY} wire y; delay more(z, y);");
    for (divider, logic, delay, exit) in [
        ("0b00", counter_bit.to_owned(), twice.as_str(), 3),
        ("0b01", counter_bit.to_owned(), &format!("{DELAY} wire y = z;"), 0),
        ("0b01", gate("made"), &format!("{DELAY} wire y = z;"), 0),
        ("0b01", gate("~made"), &twice, 3),
    ] {
        let oscillator = OSCILLATOR.replace(" osc", &format!(" #(.CLKHF_DIV(\"{divider}\")) osc"));
        let crossing = "reg [1:0] s = 0; reg a, p, q; always @(posedge clk) begin s <= s + 1; a <= s[1]; end
            always @(posedge made) begin p <= y; q <= ~p; end assign led = q;";
        let sandbox = design("unused", &format!("wire made; {oscillator} {logic} {crossing} {delay}"));
        let delay_module = format!("module delay(input a, output y); {DELAY} assign y = z; endmodule\n");
        sandbox.append("actions/a/top.v", &delay_module);
        sandbox.append(MANIFEST, "clocks.clk = 24\npolicy.fully_constrained = true\n");
        sandbox.run("build --seeds 1").exits(exit);
    }
}

#[test]
#[ignore = "slow: several builds with the real tools"]
fn a_rate_that_the_log_rounds_is_not_a_slower_constraint() {
    let pll = "SB_PLL40_PAD #(.DIVF(42), .DIVQ(5), .FILTER_RANGE(1))
        pll(.PACKAGEPIN(crystal), .PLLOUTCORE(made), .RESETB(1'b1), .BYPASS(1'b0));";
    let slow_oscillator = "SB_LFOSC osc(.CLKLFPU(1'b1), .CLKLFEN(1'b1), .CLKLF(made));";
    for source in [pll, slow_oscillator] {
        let sandbox =
            design("crystal", &format!("wire made, clk; {source} SB_GB buffer(made, clk); {COUNTER}"));
        sandbox.run("build --seeds 1").exits(0);
    }
}
