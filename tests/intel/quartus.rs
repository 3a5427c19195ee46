use crate::{build_of, first_image, image_names, recorded, workspace};

const MANIFEST: &str = "actions/counter/action.toml";

#[test]
fn one_synthesis_serves_every_seed_and_only_the_winner_is_assembled() {
    for (edition, synthesis) in [("Lite", "quartus_map"), ("Pro", "quartus_syn")] {
        let mut sandbox = workspace("1 setup 2 unroutable");
        sandbox.env("STAND_IN_EDITION", edition);
        let build = build_of(&sandbox.run("build counter --seeds 1..3 --jobs 1 --json").exits(0));
        assert_eq!(image_names(&build), ["counter.sof", "counter.rbf"]);
        assert!(first_image(&sandbox, &build).contains("seed 3;"));
        assert_eq!([synthesis, "quartus_asm"].map(|tool| recorded(&sandbox, "calls", tool).len()), [1, 1]);
        assert_eq!(recorded(&sandbox, "fits", "").len(), 3);
    }
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn a_release_that_will_not_fit_a_moved_project_synthesises_again() {
    let mut sandbox = workspace("");
    sandbox.env("STAND_IN_FIXED_DATABASE", "1").run("build counter --seeds 1").exits(0);
    assert_eq!(recorded(&sandbox, "calls", "quartus_map").len(), 2);
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn each_family_gets_its_own_images() {
    let mut sandbox = workspace("");
    let build = build_of(&sandbox.run("build counter --board de10-lite --seeds 1 --json").exits(0));
    assert_eq!(image_names(&build), ["counter.sof", "counter.pof"]);

    sandbox.write("boards/kit.toml", "part = \"AGFB014R24B2E2V\"\nflows = [\"quartus\"]\nclocks.clk = 100\n");
    sandbox.env("STAND_IN_EDITION", "Pro").run("build counter --board kit --seeds 1").exits(0);
    assert_eq!(recorded(&sandbox, "calls", "quartus_pfg").len(), 1);
}

#[test]
fn a_project_cannot_switch_corners_off_or_change_the_seed_and_threads() {
    let sandbox = workspace("5 hold");
    let settings = ["TIMING_ANALYZER_MULTICORNER_ANALYSIS OFF", "SEED 9", "NUM_PARALLEL_PROCESSORS ALL"];
    sandbox
        .write(
            "actions/counter/old.qsf",
            settings.map(|line| format!("set_global_assignment -name {line}\n")).concat(),
        )
        .append(MANIFEST, "constraints = [\"old.qsf\"]\n");
    sandbox.run("build counter --seeds 5").exits(3).says("hold");
    assert_eq!(recorded(&sandbox, "fits", ""), ["seed 5 threads 4 placement 1"]);
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn the_thread_count_is_part_of_the_key_and_of_the_record() {
    let sandbox = workspace("");
    sandbox.run("build counter --seeds 1 --jobs 1").exits(0);
    sandbox.run("build counter --seeds 1 --jobs 2").exits(0);
    sandbox.append(MANIFEST, "[settings.quartus]\nthreads = 2\n").run("build counter --seeds 1").exits(0);
    assert_eq!(
        recorded(&sandbox, "fits", ""),
        ["seed 1 threads 4 placement 1", "seed 1 threads 2 placement 1"]
    );
    sandbox.shell("grep -r NUM_PARALLEL_PROCESSORS=2 Images/counter/de10-nano/latest/").exits(0);
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn the_actions_clock_and_its_sdc_outrank_the_boards() {
    let sandbox = workspace("");
    let manifest = sandbox.read(MANIFEST);
    sandbox.write("actions/counter/own.sdc", "create_clock -name clk -period 8 [get_ports clk]\n");
    for extra in ["", "clocks.clk = \"100 MHz\"", "constraints = [\"own.sdc\"]"] {
        sandbox.write(MANIFEST, format!("{manifest}{extra}\n")).run("build counter --seeds 1").exits(0);
    }
    assert_eq!(recorded(&sandbox, "clocks", ""), ["clk {20.0 clk}", "clk {10.0 clk}", "clk {8.0 clk}"]);
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn a_clock_that_nobody_constrained_is_not_proven() {
    let sandbox = workspace("");
    sandbox
        .append(MANIFEST, "clocks.typo = 50\n")
        .run("build counter --seeds 1..3 --jobs 1")
        .exits(4)
        .says("typo");
    sandbox.replace(MANIFEST, "clocks.typo = 50", "").replace("actions/counter/counter.v", "clk", "osc");
    sandbox.run("build counter --seeds 1..3 --jobs 1").exits(4).says("unconstrained");
    // The second design had no clock at all, which shows before the fit.
    assert_eq!(recorded(&sandbox, "fits", "").len(), 1);
}

/// Quartus does not take 1 for a boolean generic, reads VHDL as 1993 unless told, and has one library.
#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn vhdl_keeps_its_booleans_libraries_and_standard() {
    let sandbox = workspace("");
    let top = "library util;\nentity top is generic (FAST : boolean); port (clk : in bit); end;\n\
        -- process (all) rising_edge(clk)\n";
    let manifest = "top = \"top\"\nboard = \"de10-nano\"\nparameters.FAST = true\nsources = [\
        { path = \"pkg.vhd\", library = \"util\" }, { path = \"top.vhd\", standard = \"08\" }]\n";
    sandbox.write("actions/v/top.vhd", top).write("actions/v/pkg.vhd", "package p is end;\n");
    sandbox.write("actions/v/action.toml", manifest).run("build v --seeds 1").exits(0);
    assert_eq!(recorded(&sandbox, "assignments", "PARAMETER"), ["PARAMETER FAST true"]);
    sandbox.replace("actions/v/action.toml", ", standard = \"08\"", "");
    sandbox.run("build v --seeds 1").exits(1).says("VHDL syntax error at actions/v/top.vhd");
}

#[test]
fn verilog_parameters_and_defines_stay_text() {
    let sandbox = workspace("");
    let values = "[parameters]\nFAST = true\nWIDTH = { raw = \"8'd3\" }\nROM = \"boot.hex\"\n\
        [defines]\nNAME = \"[exit] $x {\"\n";
    sandbox.append(MANIFEST, values).run("build counter --seeds 1").exits(0);
    let parameters = ["PARAMETER FAST 1", "PARAMETER WIDTH 8'd3", "PARAMETER ROM boot.hex"];
    assert_eq!(recorded(&sandbox, "assignments", "PARAMETER"), parameters);
    assert_eq!(recorded(&sandbox, "assignments", "VERILOG_MACRO"), ["VERILOG_MACRO NAME=\"[exit] $x {\""]);
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn ip_is_generated_once_and_follows_the_project() {
    let mut sandbox = workspace("");
    sandbox.env("STAND_IN_EDITION", "Pro").write("actions/counter/pll.ip", "<ip/>");
    sandbox
        .replace(MANIFEST, "\"*.v\"", "\"*.v\", \"pll.ip\"")
        .run("build counter --seeds 1,2 --goal best")
        .exits(0);
    assert_eq!(recorded(&sandbox, "calls", "quartus_ipgenerate").len(), 1);
    assert_eq!(sandbox.files("actions/counter"), ["action.toml", "counter.v", "pll.ip"]);
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn only_a_strategy_that_changes_synthesis_repeats_it() {
    let sandbox = workspace("* setup");
    sandbox
        .run("build counter --seeds 1 --strategies default,high-effort,placement,routability,speed")
        .exits(3);
    assert_eq!(["quartus_map", "quartus_fit"].map(|tool| recorded(&sandbox, "calls", tool).len()), [2, 5]);
}

#[test]
fn a_hook_can_change_the_project() {
    let sandbox = workspace("");
    let hook =
        "project_open design\nset_global_assignment -name PLACEMENT_EFFORT_MULTIPLIER 3\nproject_close\n";
    sandbox.write("actions/counter/hook.tcl", hook).append(MANIFEST, "hooks.before_fit = \"hook.tcl\"\n");
    sandbox.run("build counter --seeds 1").exits(0);
    assert_eq!(recorded(&sandbox, "fits", ""), ["seed 1 threads 4 placement 3"]);
}

#[test]
fn options_that_would_weaken_the_proof_are_refused() {
    let sandbox = workspace("");
    let manifest = sandbox.read(MANIFEST);
    for option in
        ["fit = ['SEED=3']", "fit = ['--parallel=8']", "sta = ['--model=slow']", "fit = ['A=[exit]']"]
    {
        sandbox
            .write(MANIFEST, format!("{manifest}options.quartus.{option}\n"))
            .run("build counter")
            .exits(2);
    }
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn each_bad_ending_has_its_exit_code() {
    for (outcome, code) in [("too_big", 1), ("silent", 4), ("licence", 5)] {
        workspace(&format!("* {outcome}")).run("build counter --seeds 1").exits(code);
    }
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn an_hps_has_its_partition_merged_and_an_f_tile_gets_its_support_logic() {
    let mut sandbox = workspace("");
    sandbox.replace("actions/counter/counter.v", "endmodule", "soc_hps hps();\nendmodule");
    sandbox.run("build counter --seeds 1").exits(0);

    sandbox.write("boards/kit.toml", "part = 'AGIB027R29A1E2VR0'\nflows = ['quartus']\nclocks.clk = 100\n");
    sandbox.env("STAND_IN_EDITION", "Pro").run("build counter --board kit --seeds 1").exits(0);
    assert_eq!(["quartus_cdb", "quartus_tlg"].map(|tool| recorded(&sandbox, "calls", tool).len()), [1, 1]);
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn ip_in_evaluation_mode_is_a_missing_licence_and_costs_no_fit() {
    let mut sandbox = workspace("");
    sandbox.replace("actions/counter/counter.v", "endmodule", "evaluation_core cpu();\nendmodule");
    sandbox.run("build counter --seeds 1").exits(5).says("feature is turned on").says("time-limited");
    sandbox.env("STAND_IN_IP_LICENCE", "1").run("build counter --seeds 1").exits(0);
    assert_eq!(recorded(&sandbox, "fits", "").len(), 1);
}

#[test]
fn a_hook_gets_the_arguments_of_a_flow_script() {
    let sandbox = workspace("");
    let hook = "lassign $quartus(args) flow project revision\nproject_open $project\nproject_close\n\
        set file [open build_id.v w]\nputs $file \"// $flow $revision\"\nclose $file\n";
    sandbox.write("actions/counter/id.tcl", hook).append(MANIFEST, "hooks.before_synth = 'id.tcl'\n");
    sandbox.append(MANIFEST, "artifacts = ['build_id.v']\n").run("build counter --seeds 1").exits(0);
    assert_eq!(sandbox.read("Images/counter/de10-nano/latest/build_id.v"), "// compile design\n");
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn pro_times_each_placement_and_no_estimate_reaches_the_verdict() {
    let mut sandbox = workspace("1 setup:-0.321 2 silent 3 unroutable");
    sandbox.env("STAND_IN_EDITION", "Pro");
    sandbox.run("build counter --seeds 1").exits(3);
    sandbox.run("logs counter --step fit").says("Setup slack after placement: -0.321");
    // Its placement passes, and the last analysis writes nothing.
    sandbox.run("build counter --seeds 2").exits(4);
    sandbox.run("build counter --seeds 3").exits(3);
    assert_eq!(recorded(&sandbox, "routes", ""), ["seed 1", "seed 2", "seed 3"]);

    sandbox.env("STAND_IN_NO_STAGES", "1").run("build counter --seeds 4").exits(0);
    sandbox
        .append(MANIFEST, "settings.quartus.fit_in_stages = false\n")
        .run("build counter --seeds 5")
        .exits(0);
    assert_eq!(
        recorded(&sandbox, "calls", "quartus_fit design --write_settings_files=off --seed=5").len(),
        1
    );
}

#[test]
#[ignore = "slow: many runs of the stand-ins"]
fn pro_drops_a_lost_placement_once_the_estimate_has_proved_itself() {
    let mut sandbox =
        workspace("1 setup:-0.05 2 setup:-0.4 3 setup:-0.1 4 setup:-0.3 5 setup:-0.2 6 setup:-0.5 7 lost");
    sandbox.env("STAND_IN_EDITION", "Pro").append(MANIFEST, "sweep.early_stop = true\n");
    let build = build_of(&sandbox.run("build counter --seeds 1..8 --jobs 1 --budget 2m --json").exits(0));
    assert_eq!((&build["trials"][6]["state"], &build["winner"]["seed"]), (&"dropped".into(), &8.into()));
}
