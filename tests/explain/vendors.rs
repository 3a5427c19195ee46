//! The paths of Vivado and Quartus: in their own folders, and after a build on the stand-ins.

use serde_json::Value;

use crate::support::{Sandbox, provided, repository};
use crate::{amd, intel, place};

const TOP: &str = "\
module top (input clk, input [15:0] a, output [31:0] y);
  reg [15:0] sum; // mac decoy (.sum(sum));
  for (genvar i = 0; i < 2; i++) begin : lane
    mac #(.N(f(1))) unit (.clk(clk), .a(a), .y(y));
  end
  vendor_fifo queue (.clk(clk));
  filter taps (.clk(clk));
endmodule
";
const MAC: &str = "\
module mac #(parameter N = 1, parameter M = 2) (
  input clk, input [15:0] a,
  output reg [31:0] y
);
  typedef struct packed { logic [3:0] sum; } pair_t;
  (* keep *) reg [15:0] held = 0,
    sum;
  enum logic [1:0] {IDLE, BUSY} state;
  reg [7:0] store [0:63];
  wire [31:0] product = held * a;
  if (N) begin : fast
    reg stage;
  end else begin : slow
    reg stage;
  end
  function f(input x); reg sum; endfunction
  initial sum = held * held * a;
  always @(posedge clk) begin
    if (state == IDLE) sum <= 0;
    else sum <= product + 1;
  end
endmodule
";
const FILTER: &str = "\
ENTITY Filter IS PORT (clk : IN bit;
  Result : OUT integer); END;
architecture rtl of filter is
  component tap port (total : in bit); end component;
  signal Total, r : integer; -- signal r : bit;
begin
  row : for i in 0 to 3 generate
    one : entity work.tap(rtl) port map (clk);
  end generate;
  count : process (clk)
    variable seen : integer;
  begin
    if rising_edge(clk) then
      total <= 0;
      total <= r.pc / 3;
    end if;
  end process;
end;
entity tap is port (clk : in bit); end;
architecture rtl of tap is
  signal total : bit;
begin end;
";

fn design() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("rtl/top.sv", TOP)
        .write("rtl/mac.sv", MAC.replace('\n', "\r\n"))
        .write("rtl/filter.vhd", FILTER);
    sandbox
}

/// Each row is a cell's type, its pin and its delay, and then its net with its fan-out.
fn vivado_path(from: &str, rows: &[(&str, &str, f64, &str, u32)], to: &str) -> String {
    let rule = format!("  {}    {}\n", "-".repeat(67), "-".repeat(19));
    let row = |(kind, pin, ns, net, fanout): &(&str, &str, f64, &str, u32)| {
        format!(
            "    SLICE_X0Y0  {kind} (Prop_a_b)\n        {ns:.3}  9.000 r  {pin}\n      net (fo={fanout}, routed)  0.100  9.000    {net}\n"
        )
    };
    format!(
        "Slack (VIOLATED) :  -1.000ns  (required time - arrival time)\n  Source:  {from}\n  Destination:  {to}\n    \
         (rising edge-triggered cell FDRE clocked by clk  {{rise@0.000ns}})\n  Path Type:  Setup (Max at Slow Process Corner)\n  \
         Data Path Delay:  5.000ns  (logic 4.000ns (80%)  route 1.000ns (20%))\n\n    Location  Delay type\n{rule}{}{rule}{}    \
         SLICE_X0Y0  FDRE   r  {to}\n{rule}\n",
        row(&("BUFG", "buffer/O", 7.0, "clock", 9000)),
        rows.iter().map(row).collect::<String>()
    )
}

fn vivado_report(paths: &[String]) -> String {
    let header = "Copyright 1986-2020 Xilinx, Inc. All Rights Reserved.\n| Tool Version : Vivado v.2020.2 (lin64)\n\
                  | Command      : report_timing\n| Design       : top\n\nTiming Report\n\n";
    header.to_owned() + &paths.concat()
}

fn quartus_report(paths: &[(&str, &str)]) -> String {
    let rows = paths.iter().map(|(from, to)| format!("; -1.000 ; {from} ; {to} ; clk ; clk ;\n"));
    "Report Timing: Found 1 setup paths (1 violated).\n; Summary of Paths ;\n\
     ; Slack ; From Node ; To Node ; Launch Clock ; Latch Clock ;\n"
        .to_owned()
        + &rows.collect::<String>()
}

fn explained(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.run(&format!("explain --json {arguments}")).exits(0).json()["builds"][0].take()
}

/// The lines of a path, each with a question mark if it is a guess.
fn lines(path: &Value) -> Vec<String> {
    let line = |source: &Value| place(source) + if source["guessed"] == true { "?" } else { "" };
    path["sources"].as_array().unwrap().iter().map(line).collect()
}

/// Each path as its capturing register and its first line.
fn ends(build: &Value) -> Vec<String> {
    let end = |path: &Value| {
        format!("{} {}", path["to"].as_str().unwrap(), lines(path).first().map_or("", String::as_str))
    };
    build["paths"].as_array().unwrap().iter().map(end).collect()
}

#[test]
fn vivados_registers_are_found_through_the_hierarchy() {
    let cases = [
        ("lane[0].unit/sum_reg[3]_replica/D", "lane[*].unit.sum rtl/mac.sv:7"),
        ("sum_reg[0]/D", "sum rtl/top.sv:2"),
        ("lane[1].unit/FSM_onehot_state_reg[1]/CE", "lane[*].unit.state rtl/mac.sv:8"),
        ("lane[1].unit/slow.stage_reg/D", "lane[*].unit.slow.stage rtl/mac.sv:14"),
        ("lane[1].unit/store_reg_0_63_0_2/RAMA/WE", "lane[*].unit.store rtl/mac.sv:9"),
        ("taps/row[2].one/TOTAL_reg/D", "taps.row[*].one.total rtl/filter.vhd:21"),
        ("taps/r_reg[pc][4]/D", "taps.r.pc rtl/filter.vhd:5"),
        ("taps/result_reg[0]/D", "taps.Result rtl/filter.vhd:2"),
        ("queue/inst/sum_reg[1]/D", "queue.inst.sum rtl/top.sv:6"),
        ("shell/mac_0/inst/y_reg[0]/D", "shell.mac_0.inst.y rtl/mac.sv:3?"),
        ("shell/dma/held_reg[0]/D", "shell.dma.held "),
    ];
    let mut paths = cases.map(|(to, _)| vivado_path("shell/x_reg/C", &[], to)).to_vec();
    paths.push(vivado_path("shell/x_reg/C", &[], "lane[1].unit/sum_reg[4]/R"));
    let sandbox = design();
    sandbox.write("out/paths.rpt", vivado_report(&paths));
    let mut found = explained(&sandbox, "out/paths.rpt");
    // The guess at each register's assignment is tested below.
    for path in found["paths"].as_array_mut().unwrap() {
        path["sources"].as_array_mut().unwrap().truncate(1);
    }
    assert_eq!(ends(&found), cases.map(|(_, expected)| expected));
}

#[test]
fn quartuss_registers_are_found_with_or_without_their_entities() {
    let cases = [
        ("mac:lane[0].unit|sum[3]~DUPLICATE", "lane[*].unit.sum rtl/mac.sv:7"),
        ("lane[0].unit|state.BUSY", "lane[*].unit.state rtl/mac.sv:8"),
        ("lane[0].unit|y[2]~reg0", "lane[*].unit.y rtl/mac.sv:3"),
        (
            "lane[0].unit|altsyncram:store_rtl_0|auto_generated|ram_block1a0~porta_we_reg",
            "lane[*].unit.store rtl/mac.sv:9",
        ),
        (r"filter:taps|tap:\row:3:one|total", "taps.row[*].one.total rtl/filter.vhd:21"),
        (r"filter:taps|\count:seen[1]", "taps.count.seen rtl/filter.vhd:11"),
        ("taps|total[7]_OTERM5", "taps.Total rtl/filter.vhd:5"),
    ];
    let sandbox = design();
    sandbox.write("out/paths.rpt", quartus_report(&cases.map(|(to, _)| ("taps|r.pc[0]", to))));
    let found = explained(&sandbox, "out/paths.rpt --sources rtl");
    assert_eq!(ends(&found), cases.map(|(_, expected)| expected));
    assert_eq!(found["paths"][6]["from"], "taps.r.pc");
    assert_eq!(lines(&found["paths"][6]), ["rtl/filter.vhd:5", "rtl/filter.vhd:15?"]);
}

#[test]
fn the_slow_operator_comes_first_as_a_guess_and_the_clock_is_no_part_of_the_path() {
    let rows = [
        ("FDRE", "lane[0].unit/held_reg[2]/Q", 0.4, "lane[0].unit/A[2]", 48),
        ("DSP48E1", "lane[0].unit/product__0/P[1]", 3.5, "lane[0].unit/product__0_n_7", 2),
        ("CARRY4", "lane[0].unit/sum_reg[3]_i_1/O[0]", 0.6, "lane[0].unit/p_0_in", 1),
    ];
    let sandbox = design();
    let path = vivado_path("lane[0].unit/held_reg[2]/C", &rows, "lane[0].unit/sum_reg[3]/D");
    sandbox.write("out/paths.rpt", vivado_report(&[path]));
    let found = explained(&sandbox, "out/paths.rpt");
    let path = &found["paths"][0];
    assert_eq!(lines(path), ["rtl/mac.sv:10?", "rtl/mac.sv:20?", "rtl/mac.sv:6", "rtl/mac.sv:7"]);
    assert_eq!(
        (&path["sources"][0]["what"], &path["sources"][0]["delay_ns"]),
        (&"multiplier".into(), &3.6.into())
    );
    assert_eq!((&path["logic_ns"], &path["routing_ns"]), (&4.0.into(), &1.0.into()));
    assert_eq!(
        path["busy_nets"],
        serde_json::json!([{"name": "lane[*].unit.held", "fanout": 48, "delay_ns": 0.1}])
    );
    assert_eq!(place(&found["sources"][0]), "rtl/mac.sv:10");
}

#[test]
fn a_project_says_which_of_two_copies_was_built() {
    let sandbox = Sandbox::new();
    let project = r#"<Project><FileSets><FileSet Name="sources_1" Type="DesignSrcs">
        <File Path="$PPRDIR/../new/top.sv"/></FileSet></FileSets></Project>"#;
    sandbox
        .write("fpga/p.xpr", project)
        .write("fpga/old/top.sv", TOP)
        .write("new/top.sv", format!("\n{TOP}"));
    sandbox.write("fpga/p.runs/impl_1/paths.rpt", vivado_report(&[vivado_path("a[0]", &[], "sum_reg[0]/D")]));
    assert_eq!(ends(&explained(&sandbox, "fpga/p.runs/impl_1/paths.rpt")), ["sum new/top.sv:3"]);
    let both = explained(&sandbox, "fpga/p.runs/impl_1/paths.rpt --sources fpga --sources new");
    assert_eq!(ends(&both), ["sum fpga/old/top.sv:2?"]);
}

#[test]
fn a_source_is_newer_than_the_build_after_an_edit_but_not_after_a_copy_of_both() {
    const NOTE: &str = "rtl/top.sv is newer than the build";
    let sandbox = design();
    sandbox.write("out/paths.rpt", vivado_report(&[vivado_path("a[0]", &[], "sum_reg[0]/D")]));
    let explain = || sandbox.run("explain out/paths.rpt").exits(0).says("rtl/top.sv:2");
    sandbox.shell("touch -d '-1 second' out/paths.rpt; touch rtl/top.sv").exits(0);
    explain().never_says(NOTE);
    sandbox.shell("touch -d '+1 hour' out/paths.rpt; touch -d '+2 hours' rtl/top.sv").exits(0);
    explain().says(NOTE);
}

#[test]
fn a_quartus_project_with_no_constraint_or_no_list_of_paths_is_told_what_it_lacks() {
    let fixture =
        |name| std::fs::read_to_string(repository("tests/fixtures/reports/quartus").join(name)).unwrap();
    let sandbox = Sandbox::new();
    let summary = fixture("top.sta.summary").replace("pll|kernel_clk", "clk").replace("0.018", "-1.380");
    sandbox.write("out/top.sta.summary", summary).run("explain out").exits(0).says("report_timing -setup");
    let derived = "Info (332142): No user constrained base clocks found in the design.\n\
                   Info (332105): create_clock -period 1.000 -name clk clk\nInfo (332102)";
    let report = fixture("top.sta.rpt").replace("20.000", "1.000").replace("17.620", "-1.380");
    sandbox.write("out/top.sta.rpt", report.replace("Info (332102)", derived));
    sandbox.run("explain out").exits(0).says("create_clock").says("can fail only against a constraint");
}

#[test]
fn a_path_of_hls_has_its_kernel_its_loop_and_its_line() {
    let source = "#define N 4\nstatic void scale(int *a)\n{\n  rows: for (int i = 0; i < N; i++)\n    a[i] = a[i] * a[0]; // }\n}\n\
                  extern \"C\" {\nvoid gemm(int *a) {\n  int buffer[N];\n  for (;;) scale(a);\n}\n}\n";
    let paths = [
        "grp_scale_Pipeline_rows_fu_86/mul_ln5_reg_107_reg[3]/D",
        "grp_scale_Pipeline_rows_fu_86/ap_enable_reg_pp0_iter1_reg/D",
        "grp_gemm_Pipeline_VITIS_LOOP_10_1_fu_9/ap_done_reg_reg/D",
        "buffer_U/ram_reg/WEA[0]",
    ];
    let paths =
        paths.map(|to| vivado_path("level0_i/blp/x_reg/C", &[], &format!("level0_i/ulp/gemm_1/inst/{to}")));
    let sandbox = Sandbox::new();
    sandbox.write("src/gemm.cpp", source).write("out/paths.rpt", vivado_report(&paths));
    let found = explained(&sandbox, "out/paths.rpt");
    let paths = found["paths"].as_array().unwrap();
    let firsts: Vec<_> = paths.iter().map(|path| lines(path).remove(0)).collect();
    assert_eq!(firsts, ["src/gemm.cpp:5", "src/gemm.cpp:4", "src/gemm.cpp:10", "src/gemm.cpp:9?"]);
    assert_eq!(paths[0]["within"], "loop rows of function scale of kernel gemm");
}

#[test]
fn a_path_of_opencl_or_oneapi_has_its_kernel_and_its_loop() {
    let at = |name: &str, file: &str, line: u32| {
        format!(r#""name":"{name}","debug":[[{{"filename":"{file}","line":{line}}}]]"#)
    };
    let loops = format!(
        r#"{{"children":[{{{},"children":[{{{}}}]}},{{{}}}]}}"#,
        at("Kernel: add", "d:/work/device/add.cl", 1),
        at("add.B2", "d:/work/device/add.cl", 2),
        at("_ZTSZZ4mainE5Adder.B1", "/work/main.cpp", 31)
    );
    let paths = [
        "system:it|add_wrapper:add_std_ic_inst|bb_add_B2:thebb_add_B2|thebb_add_B2_stall_region|sum|q[3]",
        "system|add_std_ic_inst|local_mem|data[0]",
        "system|k0_ZTSZZ4mainE5Adder_std_ic_inst|thebb_ZTSZZ4mainE5Adder_B1|q[0]",
        "system|drain_std_ic_inst|thebb_drain_B0|q[0]",
    ];
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "device/add.cl",
            "kernel void add() {\n  for (;;);\n}\n__attribute__((autorun))\nkernel void drain() {}\n",
        )
        .write("bin/add/reports/lib/json/loops.json", loops)
        .write("bin/add/top.failing_paths.rpt", quartus_report(&paths.map(|to| ("board|reset", to))));
    let found = explained(&sandbox, "bin/add");
    let paths = found["paths"].as_array().unwrap();
    let told = |path: &Value| format!("{} at {}", path["within"].as_str().unwrap(), lines(path)[0]);
    let expected = [
        "block B2 of kernel add at device/add.cl:2",
        "kernel add at device/add.cl:1",
        "block B1 of kernel Adder at /work/main.cpp:31",
        "block B0 of kernel drain at device/add.cl:5",
    ];
    assert_eq!(Vec::from_iter(paths.iter().map(told)), expected);
}

#[test]
fn sources_that_are_cut_anywhere_still_give_an_answer() {
    let sandbox = Sandbox::new();
    for (name, text) in [("sv", MAC), ("v", TOP), ("vhd", FILTER)] {
        for end in (0..text.len()).step_by(5) {
            sandbox.write(format!("rtl/cut{end}.{name}"), &text[..end]);
        }
    }
    sandbox.write("out/paths.rpt", vivado_report(&[vivado_path("//", &[], "sum_reg[0]/D")]));
    assert!(ends(&explained(&sandbox, "out/paths.rpt"))[0].ends_with(".v:2?"));
}

#[test]
fn a_kernel_may_have_digits_of_any_script() {
    let sandbox = Sandbox::new();
    sandbox.write("out/paths.rpt", quartus_report(&[("a|b", "system|ZTS\u{663}x_std_ic_inst|q[0]")]));
    assert_eq!(explained(&sandbox, "out/paths.rpt")["paths"][0]["within"], "kernel ZTS\u{663}x");
}

const COUNTER: &str = "module counter (input clk, output reg [0:0] led);\n  wire top;\n  \
    always @(posedge clk) led <= top;\n  core core (clk, top);\nendmodule\n\
    module core (input clk, output [0:0] led);\n  reg [31:0] count;\n  always @(posedge clk)\n    \
    count <= count + 1;\n  assign led = count[31];\nendmodule\n";

fn with_counter(sandbox: &Sandbox, board: &str) {
    let manifest = format!("top = \"counter\"\nboard = \"{board}\"\nsources = [\"counter.v\"]\n");
    sandbox.write("actions/counter/counter.v", COUNTER).write("actions/counter/action.toml", manifest);
}

/// Every trial, and not only the nearest miss, must have kept what the tool said.
fn blames_the_tools_line(sandbox: &Sandbox) {
    sandbox.run("build counter --seeds 1..2 --jobs 1").exits(3);
    let found = explained(sandbox, "counter");
    let (first, path) = (&found["sources"][0], &found["paths"][0]);
    assert_eq!(
        (place(first), &first["guessed"]),
        ("actions/counter/counter.v:9".into(), &false.into()),
        "{found}"
    );
    assert_eq!(first["failed_in"], found["trials"]);
    assert_eq!((&path["to"], &path["busy_nets"][0]["fanout"]), (&"core.count".into(), &40.into()));
}

#[test]
#[ignore = "needs iverilog"]
fn vivado_tells_the_line_of_each_cell() {
    let mut sandbox = amd::equip(Sandbox::new(), "vitis_hls");
    sandbox.env("STAND_IN_CLOSES", "never").env("STAND_IN_MISSES_BY", "* 3.0");
    with_counter(sandbox.env("STAND_IN_SLOW_LINE", "actions/counter/counter.v 9"), "arty");
    blames_the_tools_line(&sandbox);
}

#[test]
fn quartus_tells_the_line_of_each_cell_and_a_crash_there_changes_no_verdict() {
    let mut sandbox = intel::equip(Sandbox::new());
    sandbox.write("bitsweep.toml", "[limits]\nmemory = \"1T\"\n");
    sandbox.env("STAND_IN_SEEDS", "* setup").env("STAND_IN_SLOW_LINE", "actions/counter/counter.v 9");
    with_counter(&sandbox, "de10-nano");
    blames_the_tools_line(&sandbox);
    sandbox.env("STAND_IN_SLOW_LINE", "crash").run("build counter --seeds 3").exits(3).says("-0.180 ns");
}

#[test]
#[ignore = "needs the corpus that BITSWEEP_CORPUS names"]
fn reports_of_the_corpus_give_names_nets_and_kernels() {
    let (sandbox, corpus) = (Sandbox::new(), provided("BITSWEEP_CORPUS"));
    let first = |file: &str| {
        sandbox.write("out/file.rpt", std::fs::read(corpus.join(file)).unwrap());
        explained(&sandbox, "out/file.rpt")["paths"][0].take()
    };
    let path = first("amd/timing_summary/2024.1-a100t-setup-fail-183ps.rpt");
    assert_eq!((&path["to"], &path["busy_nets"][0]["fanout"]), (&"renderer_buffer.BRAM".into(), &71.into()));
    assert_eq!(
        first("intel/failing_paths/de10nano-hold.failing_paths.rpt")["within"],
        "block B0 of kernel vector_add"
    );
}
