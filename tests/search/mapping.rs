//! Each option that the search may add to synthesis works, and keeps what the design does.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::support::{Sandbox, provided, repository};

/// The smallest combination with each choice that touches synthesis.
fn strategies_of(flow: &str) -> Vec<String> {
    let choices_in = |file: String| {
        let text = std::fs::read_to_string(repository(&format!("templates/{file}.toml"))).unwrap();
        toml::from_str::<Value>(&text).unwrap()["choices"].as_array().unwrap().clone()
    };
    let with_a_need = |choice: Value| {
        [&choice["needs"][0], &choice["name"]]
            .into_iter()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join("+")
    };
    let files = ["common/mappers".to_owned(), format!("{flow}/synthesis")];
    files.into_iter().flat_map(choices_in).map(with_a_need).collect()
}

fn simulate_each_choice(flow: &str, board: &str, all_together: &str) {
    let sandbox = Sandbox::new();
    sandbox.copy(&repository("tests/search/mixed.v"), "actions/mixed/mixed.v");
    sandbox.copy(&repository("tests/search/mixed_tb.v"), "bench.v");
    sandbox.write(
        "actions/mixed/action.toml",
        format!("top = 'mixed'\nboard = '{board}'\nsources = ['mixed.v']\n"),
    );
    let mut netlists = HashSet::new();
    for strategy in strategies_of(flow).into_iter().chain([all_together.to_owned()]) {
        sandbox.run(&format!("render mixed --strategies {strategy} --out made")).exits(0);
        let simulation = format!(
            "cd made/synth
            yosys -q -s synth.ys -p 'rename mixed mapped; write_verilog -noattr mapped.v'
            cells=$(dirname \"$(readlink -f \"$(type -P yosys)\")\")/../share/yosys/{flow}
            iverilog -DNO_ICE40_DEFAULT_ASSIGNMENTS -I \"$cells\" -s bench -o bench \
                ../../bench.v ../../actions/mixed/mixed.v mapped.v \"$cells/cells_sim.v\"
            vvp bench"
        );
        sandbox.shell(&simulation).exits(0).says("the outputs agree");
        assert!(
            netlists.insert(sandbox.read("made/synth/mapped.v")),
            "the design does not exercise {strategy}"
        );
    }
    assert!(netlists.len() > 2);
}

#[test]
#[ignore = "needs Icarus Verilog"]
fn each_ice40_choice_keeps_the_designs_behaviour() {
    simulate_each_choice("ice40", "icestick", "eager+fewcarry+noce+nosr");
}

#[test]
#[ignore = "needs Icarus Verilog"]
fn each_ecp5_choice_keeps_the_designs_behaviour() {
    simulate_each_choice("ecp5", "orangecrab", "eager+fewcarry+narrow+noce+nosr");
}

#[test]
fn fewcarry_halves_the_chain_of_a_long_adder() {
    let sandbox = Sandbox::new();
    sandbox.write("actions/add/action.toml", "top = 'add'\nboard = 'icestick'\nsources = ['add.v']\n");
    sandbox.write(
        "actions/add/add.v",
        "module add(input [31:0] a, b, output [31:0] y); assign y = a + b; endmodule",
    );
    let longest_chain = |strategy: &str| {
        sandbox.run(&format!("render add --strategies {strategy} --out made")).exits(0);
        sandbox.shell("cd made/synth && yosys -q -s synth.ys").exits(0);
        let netlist: Value = serde_json::from_str(&sandbox.read("made/synth/design.json")).unwrap();
        let cells = netlist["modules"]["add"]["cells"].as_object().unwrap().values();
        let carries = cells.filter(|cell| cell["type"] == "SB_CARRY").map(|cell| &cell["connections"]);
        let earlier: HashMap<&Value, &Value> = carries.map(|pins| (&pins["CO"], &pins["CI"])).collect();
        let length = |end| std::iter::successors(earlier.get(end), |net| earlier.get(*net)).count();
        earlier.keys().map(length).max().unwrap()
    };
    assert_eq!([longest_chain("shallow"), longest_chain("shallow+fewcarry")], [31, 16]);
}

/// ABC fails if a script ties a carry chain into a loop, which is easily done to this divider.
#[test]
#[ignore = "needs the Python packages"]
fn each_mapper_copes_with_logic_between_carry_chains() {
    let sandbox = Sandbox::new();
    let manifest = "top = 'picorv32_pcpi_div'\nboard = 'icestick'\nsources = ['picorv32/picorv32.v']\n";
    sandbox.write("actions/divider/action.toml", manifest);
    let sources = sandbox.path("actions/divider/picorv32");
    std::os::unix::fs::symlink(provided("BITSWEEP_PICORV32"), sources).unwrap();
    for mapper in ["shallow", "flat", "lean", "eager"] {
        sandbox.run(&format!("render divider --strategies {mapper}+noce+nosr --out made")).exits(0);
        sandbox.shell("cd made/synth && yosys -q -s synth.ys").exits(0);
    }
}
