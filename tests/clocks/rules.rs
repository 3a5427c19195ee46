//! One small design for each rule that the generated designs do not reach.

use serde_json::json;

use crate::support::Sandbox;

pub const MANIFEST: &str = "actions/a/action.toml";
const PINS: &str = "actions/a/pins.pcf";
pub const OSCILLATOR: &str = "SB_HFOSC osc(.CLKHFPU(1'b1), .CLKHFEN(1'b1), .CLKHF(made));";
pub const COUNTER: &str = "reg [3:0] n = 0; always @(posedge clk) n <= n + 1; assign led = n[3];";
/// About 20 ns of logic from `a` to `z`.
pub const DELAY: &str = "wire [7:0] chain; assign chain[0] = a; wire z = chain[7]; genvar i;
  for (i = 0; i < 7; i = i + 1) (* keep *) SB_LUT4 #(.LUT_INIT(1))
    level(.I0(chain[i]), .I1(1'b0), .I2(1'b0), .I3(1'b0), .O(chain[i + 1]));";

/// `port` is on the pin of the board's 12 MHz.
pub fn design(port: &str, body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        MANIFEST,
        "top = 'top'\nboard = 'icebreaker'\nsources = ['top.v']\nconstraints = ['pins.pcf']\n",
    );
    sandbox.write("actions/a/top.v", format!("module top(input {port}, output led);\n{body}\nendmodule\n"));
    sandbox.write(PINS, format!("set_io {port} 35\nset_io led 26\n"));
    sandbox
}

/// As a user would run the tools by hand, into the folder `out`.
fn by_hand(sandbox: &Sandbox, clocks: &str) {
    sandbox.write("by_hand.pcf", sandbox.read(PINS) + clocks);
    let script =
        "mkdir -p out; [ -f out/top.json ] || yosys -q -p 'synth_ice40 -json out/top.json' actions/a/top.v
        nextpnr-ice40 --up5k --package sg48 --json out/top.json --pcf by_hand.pcf 2>out/log";
    sandbox.shell(script).exits(0);
}

#[test]
fn every_summary_shows_the_clock_and_where_its_target_came_from() {
    let sandbox = design("crystal", &format!("wire clk = crystal; {COUNTER}"));
    let line = "clock crystal: target 12.00 MHz from the board, reached ";
    sandbox.run("build --seeds 1 --markdown summary.md").exits(0).says(line);
    assert!(sandbox.read("summary.md").contains(line));
    sandbox.run("timing Images/a/icebreaker/latest").exits(0).says(line);
    sandbox.run("report --out page.html").exits(0);
    assert!(sandbox.read("page.html").contains("<td>the board</td>"));
    let clock = &sandbox.run("build --seeds 1 --json").json()["builds"][0]["timing"]["clocks"][0];
    assert_eq!((&clock["origin"], &clock["source"]), (&json!("board"), &json!("pin `crystal`")));
}

#[test]
fn with_two_clocks_an_fmax_names_its_own_and_a_flag_is_named_as_the_origin() {
    let slow = "reg s = 0; always @(posedge made) s <= !s;";
    let counter = COUNTER.replace("n[3]", "n[3] ^ s");
    let sandbox = design("clk", &format!("wire made; {OSCILLATOR} {slow} {counter}"));
    let ran = sandbox.run("build --seeds 1").exits(0);
    assert!(
        ran.stdout().contains(" MHz on made (1 trial") && ran.stderr().contains(" MHz on made  default"),
        "{}",
        ran.text()
    );
    sandbox.run("timing Images/a/icebreaker/latest").exits(0).says(" MHz on made)");
    sandbox.run("report --out page.html").exits(0);
    assert!(sandbox.read("page.html").contains(" MHz on made</td>"));
    sandbox.shell("yosys -q -p 'synth_ice40 -json top.json' actions/a/top.v").exits(0);
    let sweep = format!("sweep top.json --seeds 1 --board icebreaker --constraints {PINS} --clock clk=20MHz");
    sandbox.run(&sweep).exits(0).says("clock clk: target 20.00 MHz from --clock");
    sandbox.run("verify Images/top/icebreaker/latest").exits(0);
}

#[test]
fn the_boards_clock_does_not_follow_its_name_to_another_pin() {
    let sandbox = design("clk", COUNTER);
    sandbox.replace(PINS, "35", "20").run("build --seeds 1").exits(4).says("`clk` has no constraint");
}

#[test]
#[ignore = "slow: several builds with the real tools"]
fn a_constraint_that_names_nothing_counts_only_while_a_clock_rests_on_the_board() {
    let sandbox = design("clk", COUNTER);
    sandbox
        .append(PINS, "set_frequency ckl 50\n")
        .run("build --seeds 1")
        .exits(4)
        .says("`ckl` names nothing");
    sandbox.append(PINS, "set_frequency clk 12\n").run("build --seeds 1").exits(0).says("`ckl`");
}

#[test]
#[ignore = "slow: several builds with the real tools"]
fn a_slower_declaration_stops_the_build_before_routing_and_make_too() {
    let sandbox = design("unused", &format!("wire made, clk = made; {OSCILLATOR} {COUNTER}"));
    let reason = "constrained to 24 MHz, but it comes from oscillator `osc` at 48 MHz";
    sandbox.append(MANIFEST, "clocks.clk = 24\n");
    sandbox
        .run("build --seeds 1")
        .exits(4)
        .says(reason)
        .never_says("implement started")
        .never_says("no sign-off");
    sandbox.run("render a --out out").exits(0);
    sandbox.shell("make -C out").exits(2).says("Error 4").says(reason);
}

#[test]
#[ignore = "slow: several builds with the real tools"]
fn a_template_that_gives_the_boards_clock_to_an_inner_net_is_caught() {
    let divider = "reg [1:0] m = 0; always @(posedge made) m <= m + 1; wire clk = m[1];";
    let sandbox = design("unused", &format!("wire made; {OSCILLATOR} {divider} {COUNTER}"));
    sandbox.replace(PINS, "35", "20").write(
        "templates/ice40/implement.sh.hbs",
        "cat {{sh (pluck constraints \"path\")}} >design.pcf
         {{#each clocks}}echo set_frequency {{sh name}} {{mhz}} >>design.pcf{{/each}}
         nextpnr-ice40 --up5k --package sg48 --json ../synth/design.json --pcf design.pcf --asc design.asc \
           --report report.json\n",
    );
    sandbox.run("build --seeds 1").exits(4).says("clock `clk` was timed against 12 MHz");
    // With no netlist traced, the log must show it.
    let flow = std::fs::read_to_string(crate::support::repository("templates/ice40/flow.toml")).unwrap();
    sandbox.write("templates/ice40/flow.toml", flow.replace("checks = [\"clocks.json\"]", ""));
    sandbox.run("build --seeds 1").exits(4).says("clock `clk` was timed against 12 MHz");
    sandbox.append(MANIFEST, "clocks.clk = 12\n").run("build --seeds 1").exits(0);
}

#[test]
#[ignore = "slow: several builds with the real tools"]
fn a_log_alone_shows_a_target_that_is_slower_than_its_source() {
    let pll = "SB_PLL40_2_PAD #(.DIVR(3), .DIVF(59), .DIVQ(4)) pll(.PACKAGEPIN(pad), .PLLOUTGLOBALA(clk), .RESETB(1'b1));";
    for (source, wrong, right) in [
        (format!("{OSCILLATOR} assign clk = made;"), "set_frequency clk 12", ""),
        (format!("{OSCILLATOR} SB_GB buffer(made, clk);"), "set_frequency clk 12", "set_frequency clk 48"),
        (
            pll.to_owned(),
            "set_frequency pad 48\nset_frequency clk 10",
            "set_frequency pad 48\nset_frequency clk 48",
        ),
    ] {
        let sandbox = design("pad", &format!("wire made, clk; {source} {COUNTER}"));
        for (clocks, exit) in [(wrong, 4), (right, 0)] {
            by_hand(&sandbox, clocks);
            for path in ["out/log", "out"] {
                sandbox.run(&format!("timing {path}")).exits(exit).says("48");
            }
        }
    }
}

#[test]
fn a_netlist_in_the_folder_shows_what_the_log_cannot() {
    let toggle = "reg clk = 0; always @(posedge made) clk <= !clk;";
    let sandbox = design("pad", &format!("wire made; {OSCILLATOR} {toggle} {COUNTER}"));
    by_hand(&sandbox, "set_frequency clk 20");
    sandbox.run("timing out/log").exits(0);
    sandbox.run("timing out").exits(4).says("from logic at 24 MHz or more");
    sandbox.run("timing out/top.json").exits(2);
    let netlist = sandbox.read("out/top.json");
    sandbox.write("out/top.json", &netlist[..netlist.len() / 2]).run("timing out").exits(0).says("cut short");
}

/// The path takes about 22 ns. The clocks have periods of 33 ns, and the second may be 8 ns late.
#[test]
#[ignore = "slow: several builds with the real tools"]
fn related_clocks_are_judged_by_their_nearest_edges_under_fully_constrained() {
    for (shift, exit) in [("0deg", 0), ("90deg", 3)] {
        let pll = format!(
            "wire early, late; SB_PLL40_2F_PAD #(.FEEDBACK_PATH(\"PHASE_AND_DELAY\"), .DIVF(1), .DIVQ(3),
               .PLLOUT_SELECT_PORTA(\"SHIFTREG_0deg\"), .PLLOUT_SELECT_PORTB(\"SHIFTREG_{shift}\"))
               pll(.PACKAGEPIN(pad), .PLLOUTGLOBALA(early), .PLLOUTGLOBALB(late), .RESETB(1'b1), .BYPASS(1'b0));"
        );
        let logic = "always @(posedge early) a <= !a; always @(posedge late) b <= b ^ z; assign led = b;";
        let sandbox = design("pad", &format!("reg a = 0, b = 0; {pll} {DELAY} {logic}"));
        sandbox.run("build --seeds 1").exits(0).says("paths between related clocks");
        let judged =
            sandbox.run("timing --fully-constrained --json Images/a/icebreaker/latest").exits(exit).json();
        assert_eq!(judged["failure_kind"] == "clock_crossing", exit == 3);
    }
}

#[test]
fn ignored_loops_are_listed_and_refused_under_fully_constrained() {
    let latch = "reg held; reg [3:0] m = 0; always @* if (m[3]) held = m[0];
        always @(posedge clk) m <= m + 1; assign led = held;";
    let sandbox = design("clk", latch);
    sandbox.append(MANIFEST, "options.ice40.implement = ['--ignore-loops']\n");
    sandbox.run("build --seeds 1").exits(0).says("combinational loops");
    sandbox.run("build --seeds 1 --fully-constrained").exits(4).says("combinational loops");
}

#[test]
fn a_multiplexer_runs_at_its_fastest_input_once_each_is_known() {
    let sandbox = design(
        "pad",
        &format!(
            "wire made, clk; OSCG #(.DIV(10)) osc(.OSC(made)); {COUNTER}
             DCSC choice(.CLK0(made), .CLK1(pad), .SEL0(n[0]), .SEL1(n[1]), .MODESEL(1'b0), .DCSOUT(clk));"
        ),
    );
    sandbox.shell("yosys -q -p 'synth_ecp5 -json top.json' actions/a/top.v").exits(0);
    let supplied =
        |flags: &str| sandbox.run(&format!("netlist constraints top.json --syntax lpf {flags}")).exits(0);
    supplied("--board pad=25").says("NET \"clk\" 31 MHZ");
    supplied("--declared pad=50").says("NET \"clk\" 50 MHZ");
    supplied("").never_says("clk");
}

#[test]
#[ignore = "slow: several builds with the real tools"]
fn a_hook_that_could_change_a_source_after_the_tracing_is_named() {
    let (sandbox, note) = (design("clk", COUNTER), "what a hook before routing does to the clocks' sources");
    sandbox.run("build --seeds 1").exits(0).never_says(note);
    sandbox.write("actions/a/hook.sh", "").append(MANIFEST, "hooks.before_implement = 'hook.sh'\n");
    sandbox.run("build --seeds 1").exits(0).says(note);
}
