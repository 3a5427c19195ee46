//! Quartus's optimisation modes, and the strategies that the search passes over.

use std::collections::BTreeSet;

use crate::support::Sandbox;
use crate::{recorded, workspace};

const PRO_MODES: &str =
    "superior,superior-placement,max-placement,routable-placement,routable-packing,routable-netlist";

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn each_edition_has_its_own_modes() {
    let mut sandbox = workspace("* setup");
    sandbox.run("build counter --seeds 1 --strategies aggressive").exits(3);
    sandbox.run("build counter --seeds 1 --strategies superior").exits(2).says("superior");
    assert_eq!(recorded(&sandbox, "modes", ""), ["AGGRESSIVE PERFORMANCE"]);

    sandbox.env("STAND_IN_EDITION", "Pro");
    sandbox.run(&format!("build counter --seeds 1 --strategies {PRO_MODES}")).exits(3);
    assert_eq!(BTreeSet::from_iter(recorded(&sandbox, "modes", "")).len(), 7);
    // The stock one, and one for each mode that acts in synthesis.
    assert_eq!(recorded(&sandbox, "calls", "quartus_syn").len(), 4);
}

#[test]
fn a_mode_reaches_a_kernels_project_whichever_half_makes_it() {
    for version in ["19.2.0", "20.3.0"] {
        let mut sandbox = workspace("");
        let options = "[options.aoc]\nfit = ['PLACEMENT_EFFORT_MULTIPLIER=2']\n[settings.aoc]\nthreads = 6\n";
        sandbox.env("STAND_IN_VERSION", version).append("actions/vector_add/action.toml", options);
        sandbox.run("build vector_add --seeds 1 --strategies superior").exits(0);
        assert_eq!(recorded(&sandbox, "modes", ""), ["SUPERIOR PERFORMANCE"], "{version}");
        assert_eq!(recorded(&sandbox, "fits", ""), ["seed 1 threads 6 placement 2"], "{version}");
    }
}

/// Holds the strategy that the search would try after the stock one.
fn offered(sandbox: &Sandbox, action: &str) -> String {
    sandbox.run(&format!("build {action} --dry-run --json")).exits(0).stdout()
}

#[test]
fn the_search_passes_over_what_the_project_or_the_shell_has_already() {
    let mut sandbox = workspace("");
    assert!(offered(&sandbox, "counter").contains("\"high-effort\""));
    let settings = "# set_global_assignment -name OPTIMIZATION_MODE \"AGGRESSIVE PERFORMANCE\"\r\n\
        set_global_assignment -name optimization_mode \"High Performance Effort\"\r\n\
        set_global_assignment -name OPTIMIZATION_TECHNIQUE SPEED\r\n";
    sandbox.write("actions/counter/own.qsf", settings);
    sandbox.append("actions/counter/action.toml", "constraints = ['own.qsf']\n");
    assert!(offered(&sandbox, "counter").contains("\"placement\""));
    let options =
        "fit = ['PLACEMENT_EFFORT_MULTIPLIER=8', 'FITTER_AGGRESSIVE_ROUTABILITY_OPTIMIZATION=Always']\n";
    sandbox.append("actions/counter/action.toml", &format!("options.quartus.{options}"));
    let names = offered(&sandbox, "counter");
    assert!(names.contains("aggressive") && !names.contains("speed"), "{names}");

    sandbox
        .env("STAND_IN_EDITION", "Pro")
        .append("actions/echo/action.toml", &format!("[options.afu]\n{options}"));
    let names = offered(&sandbox, "echo --board n6001");
    assert!(names.contains("superior-placement") && !names.contains("\"superior\""), "{names}");
    assert!(!offered(&sandbox, "gemm_sycl").contains("high-effort"));
}
