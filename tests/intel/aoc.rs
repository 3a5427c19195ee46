use crate::support::wait_until;
use crate::{build_of, first_image, image_names, recorded, workspace};

const MANIFEST: &str = "actions/vector_add/action.toml";

/// aoc exits 0 and leaves an image for all three.
#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn only_the_seed_that_met_timing_is_deposited() {
    let sandbox = workspace("2 setup 3 hold");
    let ran = sandbox.run("build vector_add --seeds 2,3,63 --jobs 1").exits(0);
    ran.says("dcp_iopll_clk2x").says("emif_s10_0_core_usr_clk");
    let images: Vec<_> = sandbox.files("Images").into_iter().filter(|file| file.ends_with(".aocx")).collect();
    assert_eq!(images.len(), 1, "{images:?}");
    assert!(sandbox.read("Images/vector_add/d5005/latest/vector_add.aocx").contains("-seed=63"));
    assert_eq!(recorded(&sandbox, "words", "-seed"), ["-seed=2", "-seed=3", "-seed=63"]);
}

#[test]
fn seeds_run_side_by_side_and_losers_are_stopped() {
    let sandbox = workspace("2 hang 3 hang");
    let build =
        build_of(&sandbox.run("build vector_add --seeds 2,3,63 --jobs 3 --budget 3m --json").exits(0));
    assert_eq!(build["winner"]["seed"], 63);
    assert_eq!(sandbox.processes(), [""; 0]);
}

#[test]
fn progress_comes_from_the_quartus_log() {
    let sandbox = workspace("* hang");
    let build = sandbox.spawn("build vector_add --seeds 1");
    wait_until("the fitter shows", || sandbox.run("status").text().contains("fit"));
    crate::support::signal(&build, rustix::process::Signal::INT);
    crate::support::Ran::from(build).exits(130);
}

#[test]
fn each_bad_ending_has_its_exit_code_and_no_image() {
    for (outcome, code, text) in [
        ("hold", 3, "emif_s10_0_core_usr_clk"),
        ("silent", 4, "incomplete"),
        ("emulator", 4, "incomplete"),
        ("licence", 5, "292026"),
    ] {
        let sandbox = workspace(&format!("* {outcome}"));
        sandbox.run("build vector_add --seeds 2,3").exits(code).says(text);
        assert_eq!(sandbox.files("Images"), [""; 0], "{outcome}");
    }
}

#[test]
fn a_design_that_does_not_fit_stops_the_sweep() {
    let sandbox = workspace("* too_big");
    sandbox.run("build vector_add --seeds 2,3,63 --jobs 1").exits(1).says("does not fit");
    assert_eq!(recorded(&sandbox, "words", "-seed"), ["-seed=2"]);
}

#[test]
fn a_seed_that_cannot_be_routed_or_crashes_does_not_stop_it() {
    let sandbox = workspace("2 unroutable 3 crash");
    let build = build_of(&sandbox.run("build vector_add --seeds 2,3,63 --jobs 1 --json").exits(0));
    assert_eq!(build["winner"]["seed"], 63);
}

/// Every passing seed has the same slack, since the clock is tuned after routing.
#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn the_best_seed_is_the_one_with_the_highest_kernel_clock() {
    let sandbox = workspace("1 met:240 2 met:310 3 hold:350 4 met:275");
    let build = build_of(&sandbox.run("build gemm_opencl --json").exits(0));
    assert_eq!(build["winner"]["seed"], 2);
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn the_front_end_is_shared_only_where_that_is_known_to_work() {
    for (version, front_ends, clock) in [("19.2.0", 0, "-fmax=300"), ("20.3.0", 1, "-clock=300MHz")] {
        let mut sandbox = workspace("2 setup");
        sandbox.env("STAND_IN_VERSION", version).append(MANIFEST, "[settings.aoc]\nclock_mhz = 300\n");
        sandbox.run("build vector_add --seeds 2,3 --jobs 1").exits(0);
        assert_eq!(recorded(&sandbox, "words", "-rtl").len(), front_ends);
        assert_eq!(recorded(&sandbox, "words", clock).len(), 2 - front_ends);
    }
}

#[test]
fn includes_defines_and_flags_arrive_as_single_words() {
    let sandbox = workspace("");
    sandbox
        .write("actions/vector_add/my headers/lanes.h", "// nothing\n")
        .append("actions/vector_add/vector_add.cl", "#include \"lanes.h\"\n")
        .replace(MANIFEST, "[defines]", "include_dirs = [\"my headers\"]\n[defines]\nNAME = \"a $b\"")
        .append(MANIFEST, "[options.aoc]\nfront_end = [\"-fp-relaxed\"]\n");
    sandbox.run("build vector_add --seeds 1").exits(0);
    assert_eq!(recorded(&sandbox, "words", "-D"), ["-DNAME=\"a $b\"", "-DLANES=16"]);
    assert_eq!(recorded(&sandbox, "words", "-fp"), ["-fp-relaxed"]);
}

#[test]
fn a_mistake_in_the_kernel_is_shown_at_the_users_file() {
    let sandbox = workspace("");
    sandbox.write("actions/vector_add/vector_add.cl", "\n\nSYNTAX_ERROR\n");
    sandbox.run("build vector_add").exits(1).says("actions/vector_add/vector_add.cl:3");
}

#[test]
fn what_would_defeat_the_seed_or_the_hardware_is_refused_before_any_work() {
    let sandbox = workspace("");
    sandbox.run("build vector_add --seeds 0").exits(2).says("seed 0");
    let manifest = sandbox.read(MANIFEST);
    for option in ["-seed=5", "--seed", "-high-effort", "-march=emulator", "-rtl", "-board=pac_a10"] {
        sandbox.write(MANIFEST, format!("{manifest}[options.aoc]\ncompile = [\"{option}\"]\n"));
        sandbox.run("build vector_add --seeds 1").exits(2).says(option);
    }
    assert_eq!(recorded(&sandbox, "words", ""), [""; 0]);
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn signing_answers_its_prompts_and_reuses_the_compile() {
    let mut sandbox = workspace("");
    sandbox.run("build vector_add --board pac-a10 --seeds 1").exits(0);
    sandbox.append(MANIFEST, "[settings.aoc]\nsign = \"headers\"\n");
    let build = build_of(&sandbox.run("build vector_add --board pac-a10 --seeds 1 --json").exits(0));
    assert_eq!(image_names(&build), ["vector_add.aocx"]);
    assert!(first_image(&sandbox, &build).contains("sig "));

    sandbox.replace(MANIFEST, "headers", "keys").write("key.pem", "PRIVATE KEY MATERIAL");
    sandbox.run("build vector_add --board pac-a10 --seeds 1").exits(5).says("PAC_ROOT_KEY");
    let key = sandbox.path("key.pem");
    sandbox.env("PAC_ROOT_KEY", &key).env("PAC_SIGNING_KEY", &key);
    sandbox.run("build vector_add --board pac-a10 --seeds 1").exits(0);
    sandbox.shell("grep -r 'PRIVATE KEY' .bitsweep Images").exits(1);
    assert_eq!(recorded(&sandbox, "words", "-seed").len(), 1);
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn every_strategy_is_one_that_the_version_takes() {
    for (version, strategies) in [("19.2.0", "schedule-360"), ("20.3.0", "schedule-360,high-effort")] {
        let mut sandbox = workspace("* setup");
        sandbox.env("STAND_IN_VERSION", version);
        sandbox.run(&format!("build vector_add --seeds 1 --strategies {strategies}")).exits(3);
        assert_eq!(recorded(&sandbox, "words", "-seed").len(), strategies.split(',').count());
    }
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn several_sources_become_one_and_the_board_flow_reaches_both_halves() {
    for version in ["19.2.0", "20.3.0"] {
        let mut sandbox = workspace("");
        sandbox
            .env("STAND_IN_VERSION", version)
            .write("actions/vector_add/more.cl", "\nSYNTAX_ERROR\n")
            .replace(MANIFEST, "\"vector_add.cl\"", "\"*.cl\"")
            .append(MANIFEST, "[options.aoc]\nfront_end = ['-bsp-flow=base']\n");
        sandbox.run("build vector_add --seeds 1").exits(1).says("actions/vector_add/more.cl:2");
        sandbox.write("actions/vector_add/more.cl", "kernel void more() {}\n");
        sandbox.run("build vector_add --seeds 1").exits(0);
        assert_eq!(recorded(&sandbox, "flows", ""), ["base"], "{version}");
    }
}

/// A package may run its unused 2x clock too fast for any seed.
#[test]
fn a_miss_that_no_seed_cures_is_not_answered_with_more_seeds_and_can_be_waived() {
    let sandbox = workspace("* pulse");
    sandbox.run("build vector_add --seeds 1").exits(3).says("pulse width").never_says("--more");
    let waiver = "[policy]\nignore = [{ check = 'pulse_width', clock = '*clk2x', reason = 'unused' }]\n";
    sandbox.append(MANIFEST, waiver).run("build vector_add --seeds 1").exits(0);
}
