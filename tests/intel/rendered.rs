use crate::support::{Sandbox, repository};
use crate::workspace;

const ACTIONS: [&str; 4] = ["vector_add", "gemm_sycl", "counter", "echo"];

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn make_builds_a_passing_seed_and_stops_at_a_failing_one() {
    let sandbox = workspace("2 hold");
    for (action, extension) in ACTIONS.into_iter().zip([".aocx", ".fpga", ".sof", ".gbs"]) {
        sandbox.run(&format!("render {action} --seeds 3 --out good/{action}")).exits(0);
        sandbox.shell(&format!("make -C good/{action}")).exits(0);
        assert!(sandbox.files(&format!("good/{action}")).iter().any(|file| file.ends_with(extension)));
        sandbox.run(&format!("render {action} --seeds 2 --out bad/{action}")).exits(0);
        sandbox.shell(&format!("make -C bad/{action}")).exits(2).says("hold");
    }
}

fn rendered() -> Sandbox {
    let sandbox = workspace("");
    let values =
        "clocks.clk = \"75 MHz\"\nparameters = { WIDTH = 12, FAST = true }\ndefines.MODE = \"a b\"\n";
    sandbox.append("actions/counter/action.toml", values);
    sandbox.append("actions/vector_add/action.toml", "[settings.aoc]\nsign = \"headers\"\n");
    for action in ACTIONS {
        sandbox.run(&format!("render {action} --seeds 63 --out {action}")).exits(0);
    }
    sandbox
}

/// `INSTA_UPDATE=always` rewrites the snapshots.
#[test]
fn the_scripts_are_as_reviewed() {
    let sandbox = rendered();
    for action in ACTIONS {
        insta::assert_snapshot!(action, sandbox.scripts(action));
    }
}

#[test]
#[ignore = "needs shellcheck"]
fn the_scripts_pass_shellcheck() {
    rendered().shell(&format!("shellcheck --shell bash {{{}}}/*/*.sh", ACTIONS.join(","))).exits(0);
}

/// Such a flow has its own copies of only those scripts that the first release had.
#[test]
fn a_flow_that_includes_a_built_in_one_needs_no_copy_of_a_newer_script() {
    let sandbox = workspace("");
    let archive = repository("tests/compatibility/first-release/built-in.tar.gz");
    for (flow, action, board) in [("quartus", "counter", "de10-nano"), ("oneapi", "gemm_sycl", "d5005")] {
        let copy = format!("mkdir -p templates/my-{flow} && tar -xzf {archive:?} -C templates/my-{flow}");
        sandbox.shell(&format!("{copy} --strip-components 2 templates/{flow}")).exits(0);
        let profile =
            format!("extends = '{board}'\nflows = ['my-{flow}']\nsettings.my-oneapi.variant = 'pac_s10'");
        sandbox
            .write(format!("templates/my-{flow}/flow.toml"), format!("include = ['{flow}/flow.toml']"))
            .write(format!("boards/{flow}.toml"), profile);
        sandbox.run(&format!("check {action} --board {flow}")).exits(0);
    }
}
