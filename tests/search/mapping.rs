//! Each option that the search may add to synthesis works, and keeps what the design does.

use std::collections::HashSet;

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
