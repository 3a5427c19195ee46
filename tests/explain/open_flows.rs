//! A small design with two slow paths, on the real Yosys and nextpnr.

use serde_json::{Value, json};

use crate::place;
use crate::support::bare::with_yowasp;
use crate::support::{Sandbox, repository};

const HOSTILE: &str = "</pre><img src=x onerror=alert(1)> `*[a](b) \u{1b}[2J";
const TOP: &str = "\
module top(input clk, input rx, output tx);
    reg [5:0] left, right, product;
    reg [47:0] history;
    reg is_above = 1;
    wire [5:0] scaled;
    scale scaler(.a(left), .b(right), .y(scaled));
    always @(posedge clk) begin
        {history, left, right} <= {history, left, right, rx};
        product <= scaled;
        is_above <= history[47:24] > history[23:0];
    end
    assign tx = ^product ^ is_above;
endmodule
";
const PRODUCT: &str = "rtl/scale.v:2";

fn design() -> Sandbox {
    design_in(Sandbox::new())
}

fn design_in(sandbox: Sandbox) -> Sandbox {
    sandbox.write("rtl/top.v", TOP);
    let scale = "module scale(input [5:0] a, b, output [5:0] y);\r\n\tassign y = a * b * a;";
    sandbox.write("rtl/scale.v", format!("\u{feff}{scale} // {HOSTILE}\r\nendmodule\r\n"));
    let action = "top = 'top'\npart = 'iCE40HX1K-TQ144'\nsources = ['../../rtl/*.v']\nclocks.clk = '250 MHz'\n\
        options.ice40.implement = ['--pcf-allow-unconstrained']\n";
    sandbox.write("actions/demo/action.toml", action);
    sandbox
}

fn explained(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.run(&format!("explain --json {arguments}")).exits(0).json()["builds"][0].clone()
}

fn path_to<'a>(explained: &'a Value, end: &str) -> &'a Value {
    let mut paths = explained["paths"].as_array().unwrap().iter();
    paths
        .find(|path| path["to"].as_str().unwrap().starts_with(end))
        .unwrap_or_else(|| panic!("{explained:#}"))
}

#[test]
fn every_view_leads_to_the_line_and_quotes_it_as_it_was_built() {
    let sandbox = design();
    let build =
        sandbox.run("build --seeds 1,2 --strategies default,no-enables --summary summary.md").exits(3);
    build
        .says("rtl/scale.v:2: multiplier")
        .says("2 | assign y = a * b * a;")
        .never_says("\u{1b}")
        .never_says("_SB_");

    let all = explained(&sandbox, "demo");
    assert_eq!((place(&all["sources"][0]), &all["trials"]), (PRODUCT.to_owned(), &json!(4)));
    let worst = &all["paths"][0];
    assert_eq!((&worst["to"], &worst["failed_in"]), (&json!("product"), &json!(4)));
    // nextpnr reports only the product. The other register starts at 1, so synthesis inverts it and drops its name.
    let second = path_to(&all, "is_above");
    assert_eq!(
        (&second["from"], place(&second["sources"][0])),
        (&json!("history"), "rtl/top.v:10".to_owned())
    );

    let timing = &sandbox.run("build --json --seeds 1").exits(3).json()["builds"][0]["timing"];
    assert_eq!(place(&timing["paths"][0]["sources"][0]), PRODUCT);
    let single = explained(&sandbox, "");
    for figure in ["slack_ns", "logic_ns", "routing_ns", "logic_levels"] {
        assert_eq!(single["paths"][0][figure], timing["paths"][0][figure], "{figure}");
    }

    sandbox.replace("rtl/scale.v", "module", "// new\nmodule");
    let text = sandbox
        .run("explain")
        .exits(0)
        .says("2 |     assign y = a * b * a;")
        .says("rtl/scale.v has changed since");
    text.says("Give the multiplier at rtl/scale.v:2").never_says("\u{1b}");
    sandbox.run("report --out report.html").exits(0);
    for page in [sandbox.read("report.html"), sandbox.read("summary.md")] {
        assert!(page.contains("a * b * a; // &lt;/pre&gt;&lt;img src=x") && !page.contains("<img"), "{page}");
    }
}

#[test]
fn the_advice_along_the_way_names_no_cell_of_the_tools() {
    let sandbox = design();
    sandbox.replace("actions/demo/action.toml", "250 MHz", "400 MHz");
    sandbox
        .run("build --seeds 1..8 --jobs 1")
        .exits(3)
        .says("0 of 8 trials")
        .never_says("_SB_")
        .never_says("These paths");
}

#[test]
fn a_template_that_asks_for_no_delays_still_gives_the_worst_path() {
    let sandbox = design();
    let first_release = repository("tests/compatibility/first-release/workspace/templates/ice40");
    sandbox.copy(&first_release, "templates/ice40").run("build --seeds 1").exits(3);
    let explained = explained(&sandbox, "demo");
    assert_eq!(
        (place(&explained["sources"][0]), explained["paths"].as_array().unwrap().len()),
        (PRODUCT.to_owned(), 1)
    );
    sandbox.run("explain").says("only the worst path of each clock is known");
}

#[test]
fn the_log_of_a_split_adder_blames_only_the_users_file() {
    let sandbox = design();
    let adder = "module top(input clk, input rx, output tx);\nreg [47:0] step, sum;\nassign tx = sum[47];\n\
        always @(posedge clk) begin step <= {step, rx}; sum <= sum + step; end\nendmodule\n";
    sandbox.write("rtl/top.v", adder);
    sandbox.run("render demo --strategies shallow+fewcarry --out made").exits(0);
    let call = "nextpnr-ice40 --hx1k --package tq144 --json design.json --freq 250 --log ../../nextpnr.log";
    sandbox.shell(&format!("cd made/synth && yosys -q -s synth.ys && ! {call}")).exits(0);
    sandbox.shell("rm -r made").exits(0);
    sandbox.run("explain nextpnr.log").exits(0).says("top.v:4").never_says("<<");
}

#[test]
fn a_netlist_made_by_hand_is_explained_in_a_sweep_and_from_its_folder() {
    let sandbox = design();
    sandbox.replace("rtl/scale.v", "\u{feff}", "");
    sandbox.shell("mkdir out; yosys -q -p 'synth_ice40 -top top -json out/top.json' rtl/*.v").exits(0);
    let call = "nextpnr-ice40 --hx1k --package tq144 --json out/top.json --freq 250";
    sandbox
        .run(&format!("sweep --seeds 1 -- {call}"))
        .exits(3)
        .says("rtl/scale.v:2: multiplier")
        .says("Give the multiplier at rtl/scale.v:2 (a guess)");
    assert_eq!(place(&path_to(&explained(&sandbox, ""), "is_above")["sources"][0]), "rtl/top.v:10");

    sandbox.shell(&format!("{call} --quiet --log out/nextpnr.log")).exits(1);
    let from_log = explained(&sandbox, "out");
    assert_eq!(
        (place(&from_log["sources"][0]), &from_log["paths"][0]["to"]),
        (PRODUCT.to_owned(), &json!("product"))
    );
    sandbox.write("secret.txt", "password\n".repeat(20));
    sandbox.shell("sed -i s,rtl/top.v,$PWD/secret.txt,g out/top.json").exits(0);
    sandbox.run("explain --json out").exits(0).says("secret.txt").never_says("password");
    sandbox.shell("rm out/top.json").exits(0);
    sandbox
        .run("explain out/nextpnr.log --sources rtl")
        .exits(0)
        .says("the netlist is not at hand")
        .says("rtl/");
}

#[test]
fn a_pass_has_nothing_to_explain_and_a_wrong_name_is_refused() {
    let sandbox = design();
    sandbox.run("explain").exits(2).says("there is no run");
    sandbox.run("explain demo").exits(2).says("no run has built demo");
    sandbox.run("explain dem").exits(2).says("demo");
    sandbox.run("explain rtl").exits(0).says("no failing path");
    sandbox.run("explain rtl --sources nowhere").exits(2).says("nowhere");
    sandbox.replace("actions/demo/action.toml", "250 MHz", "20 MHz").run("build --seeds 1").exits(0);
    sandbox.run("explain demo").exits(0).says("nothing to explain");
    let kept = sandbox.files(".bitsweep/cache");
    assert!(
        !kept
            .iter()
            .any(|file| ["rtl.json", ".sdf", "slow_paths.json"].iter().any(|end| file.ends_with(end)))
    );
}

#[test]
fn each_clock_has_its_own_paths_through_memories_and_between_edges() {
    let sandbox = design();
    let top = "\
module top(input clk, other, input [7:0] data, output reg [7:0] shifted, output reg is_above);
    reg [7:0] offset, word, table_of_words[0:255];
    reg [15:0] early, late;
    always @(posedge clk) begin
        offset <= data;
        table_of_words[offset] <= data;
        word <= table_of_words[data];
        shifted <= word >> offset[2:0];
    end
    always @(posedge other) early <= {early, data};
    always @(negedge other) late <= {late, data};
    always @(posedge other) is_above <= early > late;
endmodule
";
    sandbox.write("rtl/top.v", top).append("actions/demo/action.toml", "clocks.other = '250 MHz'\n");
    sandbox.run("build --seeds 1,2").exits(3).never_says("_SB_");
    let explained = explained(&sandbox, "");
    assert_eq!(place(&explained["sources"][0]), "rtl/top.v:12");
    let (half, read) = (&explained["paths"][0], path_to(&explained, "shifted"));
    assert_eq!((&half["from"], &half["clock"]), (&json!("late"), &json!("other")));
    assert_eq!((&read["from"], &read["clock"]), (&json!("table_of_words"), &json!("clk")));
    let lines: Vec<String> = read["sources"].as_array().unwrap().iter().map(place).collect();
    assert!(
        ["rtl/top.v:7", "rtl/top.v:8"].iter().all(|line| lines.iter().any(|found| found == line)),
        "{read:#}"
    );
}

#[test]
#[ignore = "needs YoWASP"]
fn systemverilog_on_an_ecp5_with_the_newest_tools() {
    let sandbox = design_in(with_yowasp());
    sandbox.shell("mv rtl/top.v rtl/top.sv").exits(0);
    for (old, new) in [
        ("iCE40HX1K-TQ144", "LFE5U-25F-6BG381C"),
        ("ice40", "ecp5"),
        ("--pcf", "--lpf"),
        ("*.v", "*v"),
        ("250", "400"),
    ] {
        sandbox.replace("actions/demo/action.toml", old, new);
    }
    sandbox.run("build --seeds 1").exits(3);
    let explained = explained(&sandbox, "");
    assert_eq!((place(&explained["sources"][0]), &explained["notes"]), (PRODUCT.to_owned(), &json!([])));
    assert_eq!(explained["paths"][0]["to"], "product");
    assert_eq!(place(&path_to(&explained, "is_above")["sources"][0]), "rtl/top.sv:10");
}

#[test]
#[ignore = "needs GHDL"]
fn vhdl_keeps_its_own_lines_and_names() {
    let sandbox = design();
    let top = "\
library ieee; use ieee.std_logic_1164.all; use ieee.numeric_std.all;
entity top is port (clk : in std_logic; data : in unsigned(4 downto 0); result : out unsigned(9 downto 0)); end;
architecture rtl of top is
    signal factor : unsigned(4 downto 0);
begin
    process (clk) begin
        if rising_edge(clk) then
            factor <= data;
            result <= factor * not factor + 3;
        end if;
    end process;
end;
";
    sandbox.write("rtl/top.vhd", top).replace("actions/demo/action.toml", "*.v", "*.vhd");
    sandbox.run("build --seeds 1").exits(3).says("factor -> result").says("9 | result <= factor");
    sandbox.run("explain").exits(0).says("through rtl/top.vhd:9\n").never_says("design.v");
}
