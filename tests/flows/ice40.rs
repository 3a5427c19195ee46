//! The ice40 flow on the real Yosys, nextpnr and IceStorm.

use crate::support::Sandbox;
use crate::{COUNTER, MANIFEST, TOP, counter, counter_in, render_and_make};

const RAM: &str = r#"module top(input clk, output reg uart_tx);
    reg [15:0] memory [0:255];
    initial $readmemh("fw/rom.hex", memory);
    reg [7:0] address = 0;
    reg [15:0] word;
    always @(posedge clk) begin address <= address + 1; word <= memory[address]; uart_tx <= ^word; end
endmodule
"#;

fn words(seed: u32) -> String {
    (1..=256_u32).map(|index| format!("{:04x}\n", (index * index).wrapping_mul(seed) >> 16)).collect()
}

/// The constant that drives an output in the synthesised netlist.
fn constant(sandbox: &Sandbox, port: &str) -> Vec<u8> {
    let netlist = sandbox.json("out/synth/design.json");
    let bits = netlist["modules"]["top"]["ports"][port]["bits"].as_array().unwrap();
    let byte =
        |bits: &[serde_json::Value]| bits.iter().rev().fold(0, |byte, bit| byte << 1 | u8::from(bit == "1"));
    bits.chunks(8).rev().map(byte).skip_while(|byte| *byte == 0).collect()
}

#[test]
fn make_and_build_leave_the_same_bytes() {
    let sandbox = counter_in(Sandbox::named("a b [$x] 'é#"), "[sweep]\nseeds = 7");
    render_and_make(&sandbox).exits(0).says("Timing is met");
    sandbox.run("build a").exits(0);
    sandbox
        .shell("cmp out/images/a.bin Images/a/icestick/latest/a.bin && iceunpack out/images/a.bin x")
        .exits(0);
}

/// Make must not take a finished step that missed timing for a passed gate.
#[test]
fn a_miss_fails_make_every_time() {
    let sandbox = counter("[clocks]\nclk = 900");
    render_and_make(&sandbox).exits(2).says("Error 3");
    sandbox.shell("make -C out").exits(2).says("Error 3").never_says("env.sh");
    sandbox.shell("make -C out pack").exits(2);
    sandbox.shell("make -k -C out").exits(2);
    assert!(!sandbox.path("out/images").exists() && !sandbox.path("out/pack/design.bin").exists());
}

/// Quotes doubled or lost, signs dropped by `chparam`, and paths split at a space.
#[test]
fn awkward_values_and_paths_reach_the_netlist() {
    const TEXT: &str = r#"a "b" $c [d] é\ `e; // #"#;
    let sandbox = Sandbox::new();
    let manifest = format!(
        "top = 'top'\nboard = 'icestick'\nsources = ['r [1] $é/it\"s.v']\ninclude_dirs = ['in c']\n\
         [parameters]\nTEXT = '{TEXT}'\nNEGATIVE = -5\nREAL = 2.5\nWIDE = 9000000000\nRAW = {{ raw = \"8'h4_1\" }}\n\
         [defines]\nMACRO = '{TEXT}'\nON = true\nOFF = false\n"
    );
    sandbox.write(MANIFEST, manifest).write("actions/a/in c/h é.vh", "\u{feff}`define SEVEN 7\r\n").write(
        "actions/a/r [1] $é/it\"s.v",
        r#"`include "h é.vh"
        module top #(parameter TEXT = "", NEGATIVE = 1, REAL = 1.0, WIDE = 0, RAW = 0)
            (output [255:0] text, macro, output [63:0] wide, output [39:0] others);
            assign text = TEXT, macro = `MACRO, wide = WIDE;
            assign others[39:32] = NEGATIVE < 0, others[31:24] = $rtoi(REAL * 10), others[23:16] = RAW;
            assign others[15:8] = `SEVEN;
        `ifndef OFF
            assign others[7:0] = `ON;
        `endif
        endmodule"#,
    );
    sandbox.run("render a --out out").exits(0);
    sandbox.shell("make -C out synth").exits(0);
    assert_eq!(constant(&sandbox, "text"), TEXT.as_bytes());
    assert_eq!(constant(&sandbox, "macro"), TEXT.as_bytes());
    assert_eq!(constant(&sandbox, "wide"), 9_000_000_000_u64.to_be_bytes()[3..]);
    assert_eq!(constant(&sandbox, "others"), [1, 25, 0x41, 7, 1]);
}

#[test]
fn a_parameter_that_the_design_lacks_is_an_error() {
    render_and_make(&counter("[parameters]\nABSENT = 1")).exits(2).says("ABSENT");
}

#[test]
fn an_hdl_error_points_at_the_users_own_line() {
    let sandbox = counter("");
    sandbox.replace(MANIFEST, "top.v", "my top.v").write("actions/a/my top.v", COUNTER.replace("+ 1", "+ +"));
    sandbox.run("build a").exits(1).says("actions/a/my top.v:3").never_says("+20");
}

/// A memory file that the tool does not find must never give an empty RAM.
#[test]
fn a_memory_file_that_is_nowhere_stops_synthesis() {
    let sandbox = counter("");
    sandbox.write(TOP, RAM);
    render_and_make(&sandbox).exits(2).says("fw/rom.hex").says("under `data`");
}

#[test]
fn new_firmware_goes_into_the_routed_design() {
    let sandbox = counter(
        "[[finish]]\nrun = 'icebram fw/rom.hex new.hex < design.asc > x && mv x design.asc'\n\
         inputs = ['fw/rom.hex', 'new.hex']\noutputs = ['design.asc']",
    );
    sandbox.write(TOP, RAM).write("actions/a/fw/rom.hex", words(0x9e37_79b1));
    sandbox.write("actions/a/new.hex", "ffff\n".repeat(256));
    render_and_make(&sandbox).exits(0);
    assert_eq!(sandbox.files("out/images"), ["a.bin"]);
    sandbox.shell("iceunpack out/images/a.bin final.asc").exits(0);
    let ones = "f".repeat(64);
    assert!(
        sandbox.read("final.asc").contains(&ones)
            && !sandbox.read("out/implement/design.asc").contains(&ones)
    );
}

#[test]
fn hooks_run_inside_the_tools_and_around_them() {
    let sandbox = counter(
        "artifacts = ['*.txt']\n[hooks]\nbefore_synth = 'one.ys'\nafter_synth = 'two.tcl'\nafter_implement = 'three.sh'",
    );
    sandbox.write("actions/a/one.ys", "tee -o one.txt stat\n");
    sandbox.write("actions/a/two.tcl", "yosys tee -o two.txt stat\n");
    sandbox.write("actions/a/three.sh", "head -n 2 design.asc >three.txt\n");
    render_and_make(&sandbox).exits(0);
    assert!(sandbox.read("out/images/one.txt").contains("$add"));
    assert!(sandbox.read("out/images/two.txt").contains("SB_LUT4"));
    assert!(sandbox.read("out/images/three.txt").contains(".device 1k"));
}

#[test]
#[ignore = "slow: many builds"]
fn the_actions_clock_outranks_its_pin_files_and_that_the_boards() {
    let sandbox = counter("constraints = ['pins.pcf']");
    sandbox.write("actions/a/pins.pcf", "\u{feff}set_io clk 21\r\nset_io uart_tx 8\r\nset_frequency clk 900");
    render_and_make(&sandbox).exits(2).says("Error 3");
    assert!(!sandbox.read("out/implement/design.pcf").contains("led"));
    sandbox.append(MANIFEST, "[clocks]\nclk = '20 ns'");
    render_and_make(&sandbox).exits(0);
    assert!(sandbox.read("out/implement/step.log").contains("PASS at 50.00 MHz"));
}

#[test]
fn a_64_bit_seed_goes_only_to_a_nextpnr_that_takes_it() {
    let mut sandbox = counter("");
    sandbox.tools(sandbox.path("bin"));
    let render = |version: &str| {
        sandbox.write_program("bin/nextpnr-ice40", &format!("#!/bin/sh\necho '(Version {version})' >&2"));
        sandbox.run("render a --out out --seeds 18446744073709551615")
    };
    render("0.4-1+b1").exits(2).says("0 to 2147483647");
    render("nextpnr-0.8-12-gabcdef").exits(0);
    assert!(sandbox.read("out/implement/implement.sh").contains("--seed 18446744073709551615"));
}

#[test]
fn the_users_option_outranks_a_strategys() {
    let sandbox = counter(
        "[options.ice40]\nimplement = ['--placer-heap-critexp', '3']\n\
         [strategies.mine]\nimplement = ['--placer-heap-critexp', '7', '--opt-timing']",
    );
    sandbox.run("render a --out out --strategies mine").exits(0);
    assert!(
        sandbox
            .read("out/implement/implement.sh")
            .contains("--seed 1 --opt-timing --placer-heap-critexp 3\n")
    );
}
