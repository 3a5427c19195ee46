use crate::support::repository;
use crate::{import_both_ways, project};

const QSF: &str = r#"# a comment with an open { brace
set_global_assignment -name FAMILY "MAX 10"
set_global_assignment -name DEVICE 10M08SAU169C8G
set_global_assignment -name LAST_QUARTUS_VERSION "18.1.0 Lite Edition"
set_global_assignment -name VERILOG_FILE "my rtl/top.v"
set_global_assignment -name VHDL_FILE "my rtl/util.vhd" -library util
set_global_assignment -name VHDL_INPUT_VERSION VHDL_2008
set_global_assignment -name VERILOG_MACRO "FAST=1"
set_global_assignment -name QIP_FILE ip/pll.qip
set_global_assignment -name SEED 4
set_global_assignment -name PRE_FLOW_SCRIPT_FILE "quartus_sh:stamp.tcl"
set_location_assignment PIN_A8 -to led[0]; set_global_assignment -name FITTER_EFFORT "STANDARD FIT"
set_location_assignment PIN_A9 -to [exec touch ran]
exec touch ran
source more.tcl
"#;

#[test]
fn a_quartus_project_becomes_an_action_that_builds() {
    let mut sandbox = project();
    sandbox
        .write("my project/top.qsf", QSF)
        .write("my project/more.tcl", "set_global_assignment -name SYSTEMVERILOG_FILE {my rtl/blink.v}\n")
        .write("my project/top.sdc", "create_clock -name clk -period 20 [get_ports clk]\n")
        .write("my project/my rtl/util.vhd", "")
        .write(
            "my project/ip/pll.qip",
            "set_global_assignment -name VERILOG_FILE [file join $::quartus(qip_path) \"pll.v\"]",
        )
        .write("my project/ip/pll.v", "");
    let expected = toml::toml! {
        top = "top"
        board = "10m08sau169c8g"
        flow = "quartus"
        sources = [
            "my rtl/top.v",
            { path = "my rtl/util.vhd", library = "util", standard = "2008" },
            "ip/pll.qip",
            { path = "my rtl/blink.v", language = "systemverilog" },
        ]
        include_dirs = ["../../my project"]
        files = ["ip/pll.v"]
        constraints = ["top.sdc", "assignments.qsf"]
        defines = { FAST = 1 }
        settings = { quartus = { family = "MAX 10" } }
    };
    assert_eq!(import_both_ways(&sandbox, "top.qsf", "", &["my rtl", " ip"]), expected);
    let kept = "set_location_assignment PIN_A8 -to {led[0]}\nset_global_assignment -name FITTER_EFFORT {STANDARD FIT}\n";
    assert_eq!(sandbox.read("actions/clean/assignments.qsf"), kept);
    let manifest = sandbox.read("actions/clean/action.toml");
    for left_out in ["SEED 4", "stamp.tcl", "top.qsf:13", "top.qsf:14"] {
        assert!(manifest.contains(left_out), "{left_out} in {manifest}");
    }
    sandbox.tools(repository("tests/stand_ins/intel/bin")).run("build clean --seeds 4").exits(0);
    assert!(!sandbox.files(".").iter().any(|file| file.ends_with("ran")));
}

const XPR: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<Project Version="7" Path="C:/old/place/demo.xpr">
  <Configuration>
    <Option Name="Part" Val="xc7a35ticsg324-1L"/>
    <Option Name="BoardPart" Val="digilentinc.com:arty-a7-35:part0:1.0"/>
  </Configuration>
  <FileSets>
    <FileSet Name="sources_1" Type="DesignSrcs">
      <File Path="$PPRDIR/my rtl/top.v"><FileInfo SFType="SVerilog"/></File>
      <File Path="$PPRDIR/my rtl/blink.v"/>
      <File Path="$PSRCDIR/a&amp;b.vhd"><FileInfo SFType="VHDL2008"><Attr Name="Library" Val="util"/></FileInfo></File>
      <File Path="$PSRCDIR/model.v"><FileInfo><Attr Name="UsedIn" Val="simulation"/></FileInfo></File>
      <File Path="$PPRDIR/gone.v"/>
      <Config>
        <Option Name="TopModule" Val="top"/>
        <Define Name="FAST"/>
        <Generic Name="BITS" Val="8'd3"/>
      </Config>
    </FileSet>
    <FileSet Name="constrs_1" Type="Constrs"><File Path="$PSRCDIR/old.xdc"/></FileSet>
    <FileSet Name="constrs_2" Type="Constrs"><File Path="$PSRCDIR/pins.xdc"/></FileSet>
  </FileSets>
  <Runs>
    <Run Id="impl_1" ConstrsSet="constrs_2" State="current">
      <Strategy><StratHandle Name="Performance_Explore"/></Strategy>
    </Run>
  </Runs>
</Project>
"#;

#[test]
fn a_vivado_project_gives_what_its_current_run_builds() {
    let sandbox = project();
    sandbox.write("my project/demo.xpr", XPR);
    for file in ["a&b.vhd", "model.v", "old.xdc", "pins.xdc"] {
        sandbox.write(format!("my project/demo.srcs/{file}"), "");
    }
    let expected = toml::toml! {
        top = "top"
        board = "arty-a7-35t"
        flow = "vivado"
        sources = [
            { path = "my rtl/top.v", language = "systemverilog" },
            "my rtl/blink.v",
            { path = "demo.srcs/a&b.vhd", library = "util", standard = "2008" },
        ]
        constraints = ["demo.srcs/pins.xdc"]
        parameters = { BITS = { raw = "8'd3" } }
        defines = { FAST = true }
    };
    assert_eq!(import_both_ways(&sandbox, "demo.xpr", "", &["DIR", "my rtl"]), expected);
    let again = sandbox.run("import 'my project/demo.xpr'").exits(0);
    again.says("model.v: it is for simulation").says("gone.v").says("constrs_1").says("Performance_Explore");
    sandbox.run("import 'my project/demo.xpr' --name x --board icestick").exits(2).says("vivado");
    sandbox.run("check demo").exits(0);
}
