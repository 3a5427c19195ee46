use std::collections::BTreeSet;

use crate::amd::{self, calls};
use crate::support::Sandbox;
use crate::{build, closes_later_after_one_synthesis, images, write_blink};

fn in_vivado_flow(sandbox: Sandbox) -> Sandbox {
    sandbox.replace("actions/hbm_memcopy/action.toml", "kind =", "flow = \"vivado\"\nkind =");
    sandbox
}

#[test]
#[ignore = "needs g++ and iverilog"]
fn the_hbm_example_closes_on_a_later_trial() {
    let sandbox = closes_later_after_one_synthesis(in_vivado_flow(amd::sandbox()));
    assert_eq!(calls(&sandbox, "place_design")[0], "place_design -directive Default");
    assert!(calls(&sandbox, "make ").is_empty());
}

/// HLS output that was made for one part must never be used for another.
#[test]
#[ignore = "needs g++ and iverilog"]
fn hls_runs_for_the_boards_part_with_whichever_tool_there_is() {
    for tool in ["vivado_hls", "vitis-run"] {
        let sandbox = amd::equip(Sandbox::new(), tool);
        for board in ["oc-ad9h7", "oc-ad9h3", "oc-ad9h7"] {
            build(&sandbox, &format!("hbm_memcopy --board {board} --seeds 1"));
        }
        assert_eq!(calls(&sandbox, tool).len(), 2);
        assert_eq!(
            calls(&sandbox, "set_part"),
            ["set_part xcvu37p-fsvh2892-2-e", "set_part xcvu33p-fsvh2104-2-e"]
        );
    }
}

#[test]
#[ignore = "needs iverilog"]
fn includes_defines_generics_data_ip_and_hooks_reach_the_tool() {
    let sandbox = amd::equip(Sandbox::named("my work $space"), "vitis_hls");
    let manifest = r#"
        top = "soc"
        board = "arty"
        sources = ["rtl/soc.sv", { path = "pkg.vhd", library = "util", standard = "2008" }, "core.vhd", "pll.xci", "fifo.tcl"]
        include_dirs = ["inc"]
        data = ["fw/boot.hex"]
        constraints = ["late.tcl"]
        parameters = { WORDS = 512, FAST = true, NAME = "a [b] $c", ID = { raw = "32'h41449003" } }
        defines = { GREETING = "hi there", DEPTH = 9 }
        clocks = { clk = "125 MHz" }
        hooks = { after_synth = "probe.tcl" }
        options.vivado = { synth = ["-retiming"], route = ["-tns_cleanup"] }
    "#;
    let soc = r#"`include "widths.svh"
        module soc #(parameter WORDS = 1, FAST = 0, NAME = "", ID = 0) (input logic clk, output logic led);
            logic [7:0] rom [0:1];
            pll pll (); fifo fifo (); core core ();
            initial begin
                $readmemh("boot.hex", rom);
                $display("%0d %0d %s %h %s %0d %0d %h", WORDS, FAST, NAME, ID, `GREETING, `DEPTH, `WIDTH, rom[1]);
            end
        endmodule"#;
    for (name, text) in [
        ("action.toml", manifest),
        ("rtl/soc.sv", soc),
        ("inc/widths.svh", "`define WIDTH 48\n"),
        ("fw/boot.hex", "00\n5a\n"),
        ("pkg.vhd", "package p is end; -- process (all)\n"),
        ("core.vhd", "library util;\nentity core is end;\n"),
        ("pll.xci", r#""gen_directory": "../../../../soc.gen/sources_1/ip/pll""#),
        ("fifo.tcl", "create_ip -name fifo_generator -module_name fifo\n"),
        ("late.tcl", "foreach port {led} {set_property IOSTANDARD LVCMOS33 [get_ports $port]}\n"),
        ("probe.tcl", "create_debug_core ila_0 ila\n"),
    ] {
        sandbox.write(format!("actions/soc/{name}"), text);
    }
    build(&sandbox, "soc --seeds 1");
    assert_eq!(calls(&sandbox, "shown"), ["shown 512 1 a [b] $c 41449003 hi there 9 48 5a"]);
    let products = calls(&sandbox, "products ").remove(0);
    let (products, step_folder) = products.rsplit_once(" PWD=").unwrap();
    assert!(products.contains(step_folder), "{products}");
    assert!(calls(&sandbox, "create_clock")[0].contains("-period 8.000"));
    assert!(calls(&sandbox, "synth_design")[0].ends_with("-retiming"));
    assert!(calls(&sandbox, "route_design")[0].contains("-tns_cleanup"));
    assert_eq!(sandbox.read("Images/soc/arty-a7-35t/latest/soc.ltx"), "ila_0");

    // Vivado only warns of these two, and builds something else than was asked for.
    sandbox.replace("actions/soc/action.toml", "WORDS = 512", "WORD = 512");
    sandbox.run("build soc --seeds 1").exits(1).says("Unused top level parameter/generic WORD");
    sandbox.replace("actions/soc/action.toml", "WORD =", "WORDS =").replace(
        "actions/soc/rtl/soc.sv",
        "boot.",
        "gone.",
    );
    sandbox.run("build soc --seeds 1").exits(1).says("gone.hex");
}

#[test]
fn a_vhdl_top_gets_vhdl_booleans() {
    let sandbox = amd::sandbox();
    write_blink(&sandbox, "[parameters]\nFAST = true\n");
    sandbox.replace("actions/blink/action.toml", "blink.v", "blink.vhd");
    sandbox.write(
        "actions/blink/blink.vhd",
        "ENTITY Blink IS port (clk : in bit); end;\nentity blink is end;\n",
    );
    build(&sandbox, "blink --seeds 1");
    assert!(calls(&sandbox, "synth_design")[0].contains("-generic FAST=true"));
}

#[test]
#[ignore = "needs iverilog"]
fn an_rtl_error_names_the_users_file() {
    let sandbox = amd::sandbox();
    write_blink(&sandbox, "");
    sandbox.replace("actions/blink/blink.v", "count + 1;", "count + ;");
    sandbox.run("build blink").exits(1).says("actions/blink/blink.v:3");
}

/// Setup slack is not all that an image can get wrong.
#[test]
#[ignore = "needs iverilog"]
fn signoff_covers_more_than_setup() {
    for miss in ["hold", "pulse", "skew", "route", "drc"] {
        let mut sandbox = amd::sandbox();
        write_blink(&sandbox, "");
        let ran = sandbox
            .env("STAND_IN_CLOSES", "never")
            .env("STAND_IN_MISS", miss)
            .run("build blink --seeds 1 --json");
        let expected = if miss == "route" { "incomplete" } else { "failed" };
        assert_eq!(ran.json()["builds"][0]["verdict"], expected, "{miss}: {}", ran.text());
        assert!(calls(&sandbox, "write_bitstream").is_empty(), "{miss}");
    }
}

/// Vivado repeats itself, so a retry that changes nothing fails by the same amount on the same path.
#[test]
#[ignore = "needs iverilog"]
fn no_two_trials_are_the_same_and_a_path_that_always_fails_is_named() {
    let mut sandbox = amd::sandbox();
    // The design's own uncertainty must be back at sign-off, which the stand-in checks.
    write_blink(&sandbox, "constraints = [\"jitter.xdc\"]\n");
    sandbox.write("actions/blink/jitter.xdc", "set_clock_uncertainty -setup 0.02 [get_clocks clk]\n");
    sandbox.env("STAND_IN_CLOSES", "never").env("STAND_IN_MISS", "hold");
    let ran = sandbox.run("build blink --seeds 1..13 --jobs 1 --goal best").exits(3);
    ran.says("core.count -> core.count: hold slack -0.031 ns on clk in all 13 trials (always too fast)");
    let log = sandbox.read("../stand-ins/calls.log");
    let trials = log.split("vivado place.tcl").skip(1);
    let commands = |trial| str::lines(trial).skip(1).filter(|line| !line.starts_with("vivado ")).collect();
    let commands: BTreeSet<Vec<_>> = trials.map(commands).collect();
    assert_eq!(commands.len(), 13);
    assert!(!log.contains("SSI_"), "a part with one die has no use for these");
    assert!(log.contains("set_clock_uncertainty -setup 0.070"), "the 50 ps add to the design's own 20");
}

#[test]
#[ignore = "needs iverilog"]
fn every_directive_and_strategy_is_one_that_vivado_knows() {
    let mut sandbox = amd::sandbox();
    sandbox.env("STAND_IN_CLOSES", "never");
    for arguments in ["--seeds 1..17", "--seeds 1 --strategies repeat,retime,hold,remap"] {
        let ran = sandbox.run(&format!("build cycle_counter --json --goal best {arguments}")).exits(3);
        let trials = ran.json()["builds"][0]["trials"].take();
        assert!(trials.as_array().unwrap().iter().all(|trial| trial["verdict"] == "failed"), "{trials}");
    }
    assert_eq!(calls(&sandbox, "synth_design").len(), 1);
}

/// Vivado's temporary files fill shared disks, and runs that start together corrupt the user's
/// Tcl store. The stand-in refuses to start unless that store is switched off.
#[test]
#[ignore = "needs iverilog"]
fn each_vivado_has_its_own_folder_and_scratch() {
    let mut sandbox = amd::sandbox();
    write_blink(&sandbox, "");
    let scratch = sandbox.root.with_file_name("scratch");
    sandbox.write("bitsweep.toml", format!("scratch = {scratch:?}\n")).write("../scratch/.keep", "");
    sandbox.env("XILINX_LOCAL_USER_DATA", "yes");
    build(&sandbox, "blink --seeds 1..2 --goal best");
    let runs = calls(&sandbox, "vivado ");
    assert_eq!(runs.len(), 7);
    for word in [2, 3] {
        assert_eq!(
            runs.iter().map(|run| run.split(' ').nth(word)).collect::<BTreeSet<_>>().len(),
            7,
            "{runs:?}"
        );
    }
    assert!(runs.iter().all(|run| run.contains(&format!("TMPDIR={}/", scratch.display()))), "{runs:?}");
    assert_eq!(std::fs::read_dir(scratch).unwrap().count(), 1);
}

#[test]
#[ignore = "needs iverilog"]
fn a_busy_licence_a_crash_and_a_hang_do_not_end_the_sweep() {
    for fault in ["place_design:licence", "route_design:crash", "write_bitstream:cut", "route_design:hang"] {
        let mut sandbox = amd::sandbox();
        write_blink(&sandbox, "");
        sandbox.write("bitsweep.toml", "[limits]\nmemory = \"64G\"\nlicence_retry = \"10ms\"\n");
        sandbox.env("STAND_IN_FAULT", fault);
        // A trial that hangs is overtaken by the other, and must take its child with it.
        sandbox.append("actions/blink/action.toml", "settings.vivado.threads = 1\n");
        build(
            &sandbox,
            if fault.ends_with("hang") { "blink --seeds 1..2 --jobs 2" } else { "blink --seeds 1" },
        );
        assert!(sandbox.path("../stand-ins/faulted").exists());
        assert_eq!(sandbox.processes(), [""; 0]);
    }
}

/// An image for another SPI width or flash size does not boot.
#[test]
#[ignore = "needs iverilog"]
fn flash_images_follow_the_boards_profile() {
    let sandbox = amd::sandbox();
    write_blink(&sandbox, "constraints = [\"width.xdc\"]\n");
    sandbox
        .write("actions/blink/width.xdc", "set_property BITSTREAM.CONFIG.SPI_BUSWIDTH 1 [current_design]\n");
    sandbox.write("boards/upper.toml", "extends = \"arty\"\n[flash]\noffset = 0x20000\nsize = 32\n");
    sandbox.write("boards/narrow.toml", "extends = \"upper\"\n[flash]\ninterface = \"SPIx1\"\n");
    let images = images(&build(&sandbox, "blink --board upper --seeds 1"));
    assert!(calls(&sandbox, "write_cfgmem")[0].contains("-size 32 -interface SPIx4 -loadbit up 0x00020000"));
    let mcs = images.iter().find(|path| path.ends_with(".mcs")).unwrap();
    let verify = |board: &str| sandbox.run(&format!("verify {mcs} --board {board}"));
    verify("narrow").exits(1).says("built for SPIx4, and the flash of narrow is SPIx1");
    verify("arty").exits(1).says("loads at 0x20000");
}

#[test]
fn a_versal_part_is_refused_by_name() {
    let sandbox = amd::sandbox();
    write_blink(&sandbox, "");
    for (part, exit) in [
        ("xcvc1902-vsva2197-2MP-e-S", 2),
        ("XCVE2302-sfva784-1LP-e-S", 2),
        ("xcv80-lsva4737-2MHP-e-S", 2),
        ("xc2ve3858-ssva2112-2MP-e-S", 2),
        ("xcvu9p-flga2104-2L-e", 0),
        ("xc7vx690tffg1761-2", 0),
    ] {
        sandbox.write("boards/mine.toml", format!("part = '{part}'\nflows = ['vivado']\n"));
        let checked = sandbox.run("check blink --board mine").exits(exit).text();
        assert_eq!(checked.contains(&format!("{part} is a Versal part")), exit == 2, "{checked}");
    }
}
