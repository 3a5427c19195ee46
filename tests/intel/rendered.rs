use crate::workspace;

const ACTIONS: [&str; 4] = ["vector_add", "gemm_sycl", "counter", "echo"];

#[test]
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

/// `INSTA_UPDATE=always` rewrites the snapshots.
#[test]
fn the_scripts_are_as_reviewed() {
    let sandbox = workspace("");
    let values =
        "clocks.clk = \"75 MHz\"\nparameters = { WIDTH = 12, FAST = true }\ndefines.MODE = \"a b\"\n";
    sandbox.append("actions/counter/action.toml", values);
    sandbox.append("actions/vector_add/action.toml", "[settings.aoc]\nsign = \"headers\"\n");
    for action in ACTIONS {
        sandbox.run(&format!("render {action} --seeds 63 --out {action}")).exits(0);
        let scripts =
            sandbox.files(action).into_iter().filter(|file| file.contains('/') && !file.starts_with("src/"));
        let text: String = scripts
            .map(|file| format!("==> {file}\n{}\n", sandbox.read(format!("{action}/{file}"))))
            .collect();
        insta::assert_snapshot!(action, text);
        sandbox.shell(&format!("shellcheck --shell bash {action}/*/*.sh")).exits(0);
    }
}
