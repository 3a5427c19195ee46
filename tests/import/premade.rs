//! Projects and netlists that the tools read themselves, in an action and through `sweep FILE`.

use std::io::Write;

use serde_json::Value;

use crate::support::{Ran, Sandbox};
use crate::{amd, intel, project};

const SETTINGS: &str = r#"set_global_assignment -name DEVICE 5CSEBA6U23I7
set_global_assignment -name TOP_LEVEL_ENTITY top
set_global_assignment -name PROJECT_OUTPUT_DIRECTORY results
set_global_assignment -name PRE_FLOW_SCRIPT_FILE "quartus_sh:../scripts/before.tcl"
set_global_assignment -name POST_FLOW_SCRIPT_FILE quartus_sh:after.tcl
set_global_assignment -name QIP_FILE "../my rtl/all.qip"
set_global_assignment -name SDC_FILE timing.sdc
set_global_assignment -name SEED 41
set_global_assignment -name NUM_PARALLEL_PROCESSORS 2
"#;
/// Only running it tells which files it names.
const IP: &str = "foreach name {top blink} {\n\
    set_global_assignment -name VERILOG_FILE [file join $::quartus(qip_path) $name.v]\n}\n";
const BEFORE: &str = r#"if {$quartus(args) ne "compile demo fast"} { error $quartus(args) }
file copy ../scripts/version.json version.vh
"#;

/// A project in a folder of its own, with no workspace around it.
fn quartus_project() -> Sandbox {
    let mut sandbox = intel::equip(project());
    let record = sandbox.path("../record");
    sandbox.env("STAND_IN_RECORD", record).shell("rmdir actions").exits(0);
    sandbox
        .write("my project/q/demo.qpf", "PROJECT_REVISION = \"fast\"\r\nPROJECT_REVISION = \"small\"\r\n")
        .write("my project/q/fast.qsf", SETTINGS)
        .write("my project/q/timing.sdc", "create_clock -name clk -period 20 [get_ports clk]\n")
        .write("my project/q/after.tcl", "file copy results/fast.sof fast.jic\n")
        .write("my project/q/results/fast.sof", "an older image")
        .write("my project/scripts/before.tcl", BEFORE)
        .write("my project/scripts/version.json", "`define VERSION 1\n")
        .write("my project/my rtl/all.qip", IP)
        .append("my project/my rtl/blink.v", "`include \"version.vh\"\n");
    sandbox
}

fn build(ran: Ran) -> Value {
    ran.exits(0).json()["builds"][0].take()
}

#[test]
#[ignore = "slow: several builds"]
fn a_quartus_project_is_built_in_a_copy_with_its_own_scripts() {
    let mut sandbox = quartus_project();
    let before = sandbox.files("my project");
    sandbox.env("STAND_IN_SEEDS", "2 setup");
    let built = build(sandbox.run("sweep 'my project/q/demo.qpf' --seeds 2,3 -j 1 --json"));
    assert_eq!((&built["board"], &built["winner"]["seed"]), (&"5cseba6u23i7".into(), &3.into()), "{built}");
    let latest = "Images/demo/5cseba6u23i7/latest";
    assert_eq!(sandbox.read(format!("{latest}/fast.jic")), sandbox.read(format!("{latest}/demo.sof")));
    assert!(sandbox.read(format!("{latest}/manifest.json")).contains("own scripts change after sign-off"));
    assert_eq!(sandbox.files("my project"), before);
    assert_eq!(sandbox.read("my project/q/fast.qsf"), SETTINGS);
    sandbox.run("release demo --out demo.tar.gz").exits(0);

    // A log or a note beside the project repeats nothing, and a file that only a script names does.
    let syntheses = || sandbox.read("../record/calls").matches("quartus_map").count();
    sandbox.write("my project/q/build.log", "").write("my project/q/README.md", "");
    sandbox.run("sweep 'my project/q/demo.qpf' --seeds 3").exits(0);
    assert_eq!(syntheses(), 1);
    sandbox.write("my project/scripts/version.json", "`define VERSION 2\n");
    sandbox.run("release demo --out again.tar.gz").exits(1).says("version.json");
    sandbox.write("my project/q/timing.sdc", "");
    sandbox.run("sweep 'my project/q/demo.qpf' --seeds 3 --clock clk=100MHz").exits(0);
    assert_eq!(syntheses(), 2);
    assert_eq!(sandbox.read("../record/clocks").lines().last(), Some("clk {10.0 clk}"));
}

#[test]
fn sources_in_the_output_folder_and_behind_absolute_paths_are_inputs() {
    let sandbox = quartus_project();
    let (library, rom) = (sandbox.path("library/all.qip"), sandbox.path("roms/font.hex"));
    sandbox
        .write(
            &library,
            "set_global_assignment -name VERILOG_FILE [file join $::quartus(qip_path) extra.v]\n",
        )
        .write("library/extra.v", "module extra; endmodule\n")
        .write(&rom, "00\n")
        .write("my project/q/results/saved.v", format!("module saved; endmodule // {rom:?}\n"))
        .append("my project/q/fast.qsf", "set_global_assignment -name VERILOG_FILE results/saved.v\n")
        .append("my project/q/fast.qsf", &format!("set_global_assignment -name QIP_FILE {library:?}\n"));
    sandbox.run("sweep 'my project/q/demo.qpf' --seeds 1").exits(0).says("by absolute paths");
    sandbox
        .append("library/extra.v", "\n")
        .append("roms/font.hex", "01\n")
        .append("my project/q/results/saved.v", "\n");
    sandbox.run("release demo --out demo.tar.gz").exits(1).says("extra.v").says("font.hex").says("saved.v");
}

#[test]
#[ignore = "slow: several builds"]
fn an_action_names_a_project_and_nothing_that_would_change_it() {
    let sandbox = quartus_project();
    sandbox.run("import 'my project/q/demo.qpf'").exits(0).says("Next: bitsweep build demo");
    let (file, plain) = ("actions/demo/action.toml", sandbox.read("actions/demo/action.toml"));
    sandbox.run("build --board de10-nano -j 1").exits(0);
    assert!(sandbox.read("../record/fits").starts_with("seed 41 threads 2"));
    sandbox.run("reproduce demo").exits(0);
    sandbox.run("check --board de10-lite").exits(2).says("is for 5CSEBA6U23I7");
    sandbox
        .run("sweep 'my project/q/fast.qsf' --board icestick")
        .exits(2)
        .says("cannot start from the project");
    for (more, cause) in [
        ("sources = ['a.v']", "give only one"),
        ("defines.A = 1", "`defines` cannot change a project"),
        ("top = 'blink'", "the project's top is top"),
    ] {
        sandbox.write(file, format!("{more}\n{plain}")).run("check").exits(2).says(cause);
    }
    sandbox.write(file, plain).write("my project/q/after.tcl", "error {no flash file}\n");
    sandbox.run("build --board de10-nano --seeds 1").exits(1).says("no flash file");
}

const VIVADO: &str = r#"<Project>
  <Configuration>
    <Option Name="Part" Val="xc7a35ticsg324-1L"/>
    <Option Name="BoardPart" Val="digilentinc.com:arty-a7-35:part0:1.0"/>
    <Option Name="IPRepoPath" Val="$PPRDIR/../cores"/>
  </Configuration>
  <FileSets>
    <FileSet Name="sources_1" Type="DesignSrcs">
      <File Path="$PPRDIR/../my rtl/top.v"/>
      <File Path="$PPRDIR/../my rtl/blink.v"><FileInfo><Attr Name="AutoDisabled" Val="1"/></FileInfo></File>
      <File Path="$PSRCDIR/pwm_0.xci"/>
      <Config><Option Name="TopModule" Val="top"/></Config>
    </FileSet>
    <FileSet Name="constrs_1" Type="Constrs">
      <File Path="$PSRCDIR/pins.xdc"/>
      <File Path="$PSRCDIR/late paths.xdc"><FileInfo>
        <Attr Name="UsedIn" Val="implementation"/><Attr Name="ProcessingOrder" Val="LATE"/><Attr Name="ScopedToRef" Val="blink"/>
      </FileInfo></File>
    </FileSet>
  </FileSets>
  <Runs><Run Id="impl_1" State="current"><Strategy></Strategy></Run></Runs>
</Project>
"#;
const XDC: &str = "set_property -dict {PACKAGE_PIN E3 IOSTANDARD LVCMOS33} [get_ports clk]\n\
    set_property -dict {PACKAGE_PIN H5 IOSTANDARD LVCMOS33} [get_ports led]\n\
    create_clock -name main -period 10 [get_ports clk]\n";

pub fn write_vivado_project(sandbox: &Sandbox) {
    sandbox
        .write("my project/vivado/demo.xpr", VIVADO)
        .write("my project/vivado/demo.srcs/pins.xdc", XDC)
        .write("my project/vivado/demo.srcs/late paths.xdc", "")
        .write("my project/vivado/demo.srcs/pwm_0.xci", r#"<ref spirit:library="user" spirit:name="pwm"/>"#)
        .write("my project/cores/pwm/component.xml", "<name>pwm</name>");
}

#[test]
#[ignore = "needs Icarus Verilog"]
fn trials_fan_out_from_a_vivado_project_s_own_synthesis() {
    let mut sandbox = amd::equip(project(), "vitis_hls");
    write_vivado_project(&sandbox);
    let hooks = r#"<Step Id="opt_design" PreStepTclHook="$PPRDIR/mark.tcl"/>
        <Step Id="route_design" PreStepTclHook="$PPRDIR/mark.tcl"/>
        <Step Id="write_bitstream" PostStepTclHook="$PPRDIR/mark.tcl"/></Strategy>"#;
    sandbox.replace("my project/vivado/demo.xpr", "</Strategy>", hooks);
    sandbox.write("my project/vivado/mark.tcl", "record marked\n");
    sandbox.write("my project/vivado/demo.runs/synth_1/top.dcp", "an older run");
    let before = sandbox.read("my project/vivado/demo.xpr");
    sandbox.env("STAND_IN_CLOSES", "*route_design -directive Explore*");
    let ran = sandbox.run("sweep 'my project/vivado/demo.xpr' --seeds 1,2 -j 1 --json");
    let built = build(ran.says("mark.tcl at write_bitstream is not run"));
    assert_eq!(built["winner"]["seed"], 2, "{built}");
    assert_eq!((amd::calls(&sandbox, "launch_runs").len(), amd::calls(&sandbox, "marked").len()), (1, 3));
    assert_eq!(sandbox.read("my project/vivado/demo.xpr"), before);

    sandbox.append("my project/my rtl/blink.v", "module broken(;\n");
    sandbox.run("sweep 'my project/vivado/demo.xpr' --seeds 2").exits(1).says("Synth 8-439");
}

#[test]
#[ignore = "needs Icarus Verilog"]
fn vivado_starts_from_a_netlist_or_from_a_routed_checkpoint() {
    let sandbox = amd::sandbox();
    let edif = "(edif top (port clk) (port led)\n(design top (cellref top (libraryref work))\n\
        (property part (string \"xc7a35ticsg324-1L\"))))\n";
    sandbox.write("out/chip.edf", edif).write("out/pins.xdc", XDC);
    sandbox.write(
        "actions/kept/action.toml",
        "netlist = '../../out/chip.edf'\nconstraints = ['../../out/pins.xdc']\nartifacts = ['routed.dcp']\n",
    );
    sandbox.run("build kept --seeds 1").exits(0);
    let checkpoint = "Images/kept/xc7a35ticsg324-1l/latest/routed.dcp";
    sandbox.run(&format!("sweep {checkpoint}")).exits(2).says("--part");
    sandbox
        .run(&format!("sweep {checkpoint} --part xcvu3p-ffvc1517-2-e"))
        .exits(1)
        .says("is for xc7a35ticsg324-1L");
    let again = format!("sweep {checkpoint} --board arty-a7-35t --seeds 2");
    sandbox.run(&format!("{again} --clock clk=125MHz")).exits(1).says("has the clock main");
    sandbox.run(&again).exits(0);
    assert_eq!(amd::calls(&sandbox, "create_clock").len(), 1);
    assert!(amd::calls(&sandbox, "synth_design").is_empty());
}

#[test]
fn a_project_s_copy_holds_what_its_files_name_and_nothing_else_from_around_it() {
    let sandbox = project();
    write_vivado_project(&sandbox);
    let names = "// \"../fonts/beside.rom\" \"../../../fonts/from_the_run.rom\"\n";
    sandbox.append("my project/my rtl/top.v", names).write("my project/private.txt", "");
    for font in ["beside", "from_the_run", "unused"] {
        sandbox.write(format!("my project/fonts/{font}.rom"), "");
    }
    sandbox.write("my project/vivado/vivado.jou", "").write("my project/vivado/demo.runs/impl_1/top.dcp", "");
    sandbox.run("import 'my project/vivado/demo.xpr' --keep-project").exits(0);
    sandbox.run("render demo --out out").exits(0);
    let expected = "cores/pwm/component.xml fonts/beside.rom fonts/from_the_run.rom my rtl/blink.v my rtl/top.v \
        vivado/demo.srcs/late paths.xdc vivado/demo.srcs/pins.xdc vivado/demo.srcs/pwm_0.xci vivado/demo.xpr";
    assert_eq!(sandbox.files("out/synth/project").join(" "), expected);
}

#[test]
fn a_checkpoint_says_which_part_it_is_for() {
    let sandbox = Sandbox::new();
    for (name, more) in [("whole", ""), ("module", r#"<OutOfContext Name="1"/>"#)] {
        let mut zip =
            zip::ZipWriter::new(std::fs::File::create(sandbox.path(format!("{name}.dcp"))).unwrap());
        zip.start_file("dcp.xml", zip::write::SimpleFileOptions::default()).unwrap();
        write!(
            zip,
            r#"<Checkpoint><Part Name="xcu250-figd2104-2L-e"/><Top Name="chip"/>{more}</Checkpoint>"#
        )
        .unwrap();
        zip.finish().unwrap();
    }
    sandbox.run("import whole.dcp").exits(0).says("board xcu250-figd2104-2l-e").says("Next: bitsweep build");
    sandbox.run("sweep module.dcp").exits(2).says("out of context");
}

#[test]
#[ignore = "slow: several builds"]
fn a_yosys_netlist_gives_the_image_of_the_commands_by_hand() {
    let sandbox = project();
    sandbox
        .write("top.pcf", "set_io clk 21\nset_io led 99\nset_frequency clk 12\n")
        .write("package.json", "{}");
    let by_hand = "cat 'my project/my rtl'/*.v >all.v
        yosys -q -p 'read_verilog all.v; hierarchy -top top; write_rtlil rough.il; synth_ice40 -json top.json'
        nextpnr-ice40 -q --hx1k --package tq144 --json top.json --pcf top.pcf --seed 7 --asc top.asc
        icepack top.asc top.bin";
    sandbox.shell(by_hand).exits(0);
    sandbox.run("sweep top.json").exits(2).says("--part");
    sandbox.run("sweep package.json --board icestick").exits(2).says("not a Yosys netlist");
    sandbox.run("sweep top.json --part iCE40HX1K-TQ144 --seeds 7").exits(0).says("top.pcf");
    sandbox.shell("cmp top.bin Images/top/ice40hx1k-tq144/latest/top.bin").exits(0);
    sandbox.run("sweep top.json --part iCE40HX1K-TQ144 --seeds 7 --clock clk=2GHz").exits(3);
    sandbox.run("sweep rough.il --board icestick --seeds 1").exits(0);
}
