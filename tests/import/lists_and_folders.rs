use crate::{import_both_ways, manifest, project};

#[test]
fn a_file_list_keeps_its_order_includes_and_defines() {
    let mut sandbox = project();
    let list = "// the design\n+incdir+./my rtl\n+define+FAST+WIDTH=8+MASK=8'hff\n-f lists/inner.f\n\
        \"$RTL/top.v\" /* the top */\n-timescale 1ns/1ps\n";
    sandbox.env("RTL", "my rtl").write("my project/all.f", list);
    sandbox.write("my project/lists/inner.f", "../my rtl/BLINK.V\n-F ../all.f\n");
    let expected = toml::toml! {
        top = "top"
        board = "icestick"
        sources = ["my rtl/blink.v", "my rtl/top.v"]
        include_dirs = ["my rtl"]
        defines = { FAST = true, WIDTH = 8, MASK = { raw = "8'hff" } }
    };
    assert_eq!(import_both_ways(&sandbox, "all.f", "--board icestick", &["lists", "$RTL", "+."]), expected);
    assert!(sandbox.read("actions/clean/action.toml").contains("-timescale 1ns/1ps: it is a simulator's"));
}

#[test]
fn a_folder_builds_without_its_test_bench_and_other_boards_pins() {
    let sandbox = project();
    sandbox
        .write("my project/bench.v", "module bench; top top(); endmodule\n")
        .write("my project/icestick.pcf", "set_io osc 21\nset_io led 99\n")
        .write("my project/other.pcf", "set_io osc 1\n")
        .replace("my project/my rtl/top.v", "input clk", "input i_clk")
        .replace("my project/my rtl/top.v", "(clk)", "(i_clk)")
        .replace("my project/icestick.pcf", "osc", "i_clk");
    sandbox
        .run("import 'my project' --board icestick")
        .exits(0)
        .says("bench.v")
        .says("other.pcf")
        .says("12 MHz");
    let expected = toml::toml! {
        top = "top"
        board = "icestick"
        sources = ["my rtl/blink.v", "my rtl/top.v"]
        constraints = ["icestick.pcf"]
        clocks = { i_clk = "12 MHz" }
    };
    assert_eq!(manifest(&sandbox, "my_project"), expected);
    sandbox.run("build --seeds 1").exits(0);
}

#[test]
fn packages_come_first_and_named_data_is_found() {
    let sandbox = project();
    sandbox
        .write(
            "vhdl/a_body.vhd",
            "architecture rtl of a_top is constant f : string := \"rom.mif\"; begin end;",
        )
        .write("vhdl/a_top.vhd", "use work.Z_Types.all;\nENTITY a_top IS PORT (clk : in bit); END;")
        .write("vhdl/z_types.vhd", b"-- Gr\xf6\xdfe\npackage z_types is end;")
        .write("vhdl/roms/rom.mif", "")
        .write("vhdl/roms/unused.mif", "");
    let imported = sandbox.run("import vhdl --json").exits(0).json();
    assert_eq!((&imported["top"], &imported["board"]), (&"a_top".into(), &serde_json::Value::Null));
    let text = sandbox.read("actions/vhdl/action.toml").replace("../../vhdl/", "");
    let expected = toml::toml! {
        top = "a_top"
        sources = ["z_types.vhd", "a_top.vhd", "a_body.vhd"]
        data = ["roms/rom.mif"]
    };
    assert_eq!(text.parse::<toml::Table>().unwrap(), expected);
}

#[test]
fn a_doubtful_top_is_said_to_be_and_can_be_chosen() {
    let sandbox = project();
    sandbox.write("my project/spare.v", "module spare(input a); endmodule\n");
    sandbox.run("import 'my project'").exits(0).says("taken to be top").says("spare");
    sandbox.run("import 'my project' --name b --top blonk").exits(2).says("did you mean `blink`");
    sandbox.run("import 'my project' --name b --top blink").exits(0).says("1 source,");
}
