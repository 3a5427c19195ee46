use crate::support::repository;
use crate::{build_of, first_image, image_names, recorded, workspace};

/// The platform exits 0 and packs a .gbs either way, and its own settings name another seed.
#[test]
fn each_seed_reaches_the_platform_and_only_a_pass_is_deposited() {
    let sandbox = workspace("2 setup 3 hold");
    sandbox.run("build echo --seeds 2,3 --jobs 1").exits(3).says("dcp_iopll_clk2x");
    let build = build_of(&sandbox.run("build echo --seeds 2,3,63 --json").exits(0));
    assert_eq!(image_names(&build), ["echo.gbs"]);
    assert!(first_image(&sandbox, &build).contains("seed 63;"));
    let fits = [2, 3, 63].map(|seed| format!("seed {seed} threads 4 placement 1"));
    assert_eq!(recorded(&sandbox, "fits", ""), fits);
}

#[test]
fn skew_counts_although_the_platforms_lists_leave_it_out() {
    workspace("* skew").run("build echo --seeds 1").exits(3).says("skew slack is -0.412");
}

/// An empty list of failures is also what a timing run that died leaves.
#[test]
fn an_empty_failure_list_alone_proves_nothing() {
    workspace("* silent").run("build echo --board pac-a10 --seeds 1").exits(4);
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn strategies_become_assignments() {
    let sandbox = workspace("* setup");
    sandbox.run("build echo --seeds 1 --strategies high-effort,placement,routability").exits(3);
    assert_eq!(recorded(&sandbox, "fits", "seed 1 threads 4 placement 4").len(), 1);
}

#[test]
fn what_the_shell_cannot_honour_is_refused() {
    let sandbox = workspace("");
    sandbox.append("actions/echo/action.toml", "[parameters]\nWIDTH = 3\n");
    sandbox.run("build echo").exits(2).says("WIDTH");
}

#[test]
fn an_ofs_release_builds_in_its_own_folder() {
    let mut sandbox = workspace("2 hold");
    sandbox.env("OPAE_PLATFORM_ROOT", repository("tests/stand_ins/intel/ofs_platform"));
    let build = build_of(&sandbox.run("build echo --board n6001 --seeds 2,5 --jobs 1 --json").exits(0));
    assert!(first_image(&sandbox, &build).contains("seed 5;"));
    sandbox.run("verify Images").exits(0);
    sandbox.run("flash echo --board n6001 --dry-run").exits(0).says("fpgasupdate");
}

/// The seeds have equal slack, since the platform tunes the clock to each fit.
#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn the_best_seed_is_the_one_with_the_highest_user_clock() {
    for clock in ["high", "low"] {
        let sandbox = workspace("1 met:280 2 met:410 3 met:350");
        sandbox.write("actions/echo/echo.json", format!("{{\"clock-frequency-{clock}\": \"auto\"}}"));
        let build = build_of(&sandbox.run("build echo --seeds 1..3 --goal best --json").exits(0));
        assert_eq!((&build["winner"]["seed"], &build["timing"]["fmax_mhz"]), (&2.into(), &410.0.into()));
        sandbox.run("build echo --seeds 1..3 --min-fmax 420").exits(3);
    }
}
