use serde_json::json;

use crate::each;
use crate::support::Ran;
use crate::support::toy::{LATEST, Toy};

const BUILD: &str = "build --seeds 1..3 --jobs 1 --json";

#[test]
fn touching_committing_or_moving_the_checkout_rebuilds_nothing() {
    let mut toy = Toy::passing(&[3]);
    let first = toy.run(BUILD).exits(0).json();
    let events = toy.events();
    toy.commit();
    toy.shell("touch -d tomorrow actions/demo/*; cp -a . '../moved here'").exits(0);
    toy.root.set_file_name("moved here");
    let second = toy.run(BUILD).exits(0).json();
    assert_eq!(each(&second, "cached"), json!([true, true, true]));
    assert_eq!(second["builds"][0]["images"], first["builds"][0]["images"]);
    toy.root.set_file_name("workspace");
    assert_eq!(toy.events(), events);
}

/// A header that no manifest names is an input all the same.
#[test]
fn editing_a_source_or_an_undeclared_header_rebuilds_and_the_dry_run_says_which() {
    let toy = Toy::passing(&[1]);
    toy.write("actions/demo/demo.v", "`include \"inner/defs.vh\"\n")
        .write("actions/demo/inner/defs.vh", "// 1\n");
    toy.run("build --seeds 1 --dry-run").exits(0).says("not built here before").says("synth, implement");
    toy.run(BUILD).exits(0);
    toy.run("build --seeds 1 --dry-run").exits(0).says("no input has changed").says("nothing would run");
    for (round, file) in ["demo.v", "inner/defs.vh"].into_iter().enumerate() {
        toy.append(&format!("actions/demo/{file}"), "// edited\n");
        toy.run("build --seeds 1 --dry-run").exits(0).says(file).says("synth, implement");
        assert!(toy.path(LATEST).exists());
        toy.run(BUILD).exits(0);
        assert_eq!(toy.count("start synth"), round + 2);
    }
}

#[test]
fn the_order_of_sources_is_part_of_the_key() {
    let toy = Toy::passing(&[1]);
    toy.write("actions/demo/b.v", "// b\n").replace("actions/demo/action.toml", "\"*.v\"", "'demo.v', 'b.v'");
    toy.run(BUILD).exits(0);
    toy.replace("actions/demo/action.toml", "'demo.v', 'b.v'", "'b.v', 'demo.v'").run(BUILD).exits(0);
    assert!(toy.read(format!("{LATEST}/demo.img")).starts_with("// b"));
}

#[test]
fn an_unchanged_build_keeps_its_winner_though_an_earlier_seed_was_cancelled() {
    let toy = Toy::passing(&[1, 2]);
    toy.on_seed(1, "sleep 600").on_seed(2, &Toy::after("start implement 1"));
    for _ in 0..2 {
        toy.run("build --seeds 1..4 --jobs 2").exits(0);
    }
    assert_eq!((toy.latest_seed(), toy.count("start implement")), (2, 2));
}

/// A near miss should cost a CI job only the further seeds.
#[test]
fn more_goes_on_from_the_trials_already_tried() {
    let toy = Toy::passing(&[7]);
    toy.on_seed(2, "echo 'cannot route'; exit 1");
    toy.run(BUILD).exits(3);
    toy.run(BUILD).exits(3);
    let document = toy.run(&format!("{BUILD} --more 2")).exits(3).json();
    assert_eq!(each(&document, "cached"), json!([true, true, true, false, false]));
    toy.run(&format!("{BUILD} --more 5")).exits(0);
    assert_eq!((toy.latest_seed(), toy.count("start implement"), toy.count("start synth")), (7, 7, 1));
}

#[test]
fn more_goes_on_with_a_search_too() {
    let toy = Toy::passing(&[5]);
    toy.run("build --max-trials 3 --jobs 1").exits(3);
    toy.run("build --more 1 --jobs 1").exits(3);
    assert_eq!(toy.count("start implement"), 4);
    toy.run("build --more 9 --jobs 1").exits(0);
    assert_eq!(toy.count("start implement"), 5);
}

#[test]
fn latest_is_withdrawn_when_changed_inputs_start_to_build() {
    let toy = Toy::passing(&[1]);
    let first = toy.run(BUILD).exits(0).json();
    toy.append("actions/demo/demo.v", "// edited\n");
    toy.on("synth", "[ ! -e \"$TOY/../Images/demo/toy/latest\" ] && echo 'ERROR: withdrawn'; exit 1");
    toy.run(BUILD).exits(1).says("withdrawn");
    assert!(toy.path(first["builds"][0]["images"][0].as_str().unwrap()).is_file());
}

#[test]
fn a_mistyped_flag_leaves_latest_and_a_missing_source_does_not() {
    let toy = Toy::passing(&[1]);
    toy.run(BUILD).exits(0);
    toy.run("build --strategies nonesuch").exits(2);
    assert_eq!(toy.latest_seed(), 1);
    toy.shell("rm actions/demo/demo.v").exits(0);
    toy.run(BUILD).exits(2);
    assert!(!toy.path(LATEST).exists());
}

#[test]
fn more_passes_over_a_seed_that_always_crashes() {
    let toy = Toy::passing(&[4]);
    toy.on_seed(2, "kill -ABRT $$");
    toy.run(BUILD).exits(1);
    toy.run(&format!("{BUILD} --more 1")).exits(0);
}

#[test]
fn a_refused_build_leaves_no_stale_latest() {
    for broken in ["demo", "other"] {
        let toy = Toy::passing(&[1]);
        toy.run(BUILD).exits(0);
        toy.write("actions/other/action.toml", toy.read("actions/demo/action.toml"));
        match broken {
            "demo" => toy.append("actions/demo/action.toml", "tpo = 1\n"),
            _ => toy.append("actions/demo/demo.v", "// edited\n"),
        };
        toy.run(BUILD).exits(2);
        assert!(!toy.path(LATEST).exists(), "{broken}");
    }
}

#[test]
fn a_policy_that_cannot_be_judged_costs_no_finished_work() {
    let toy = Toy::passing(&[1]);
    toy.run("build --seeds 1").exits(0);
    toy.run("build --seeds 1 --max-resource lut=80%").exits(4);
    toy.run("build --seeds 1").exits(0);
    assert_eq!(toy.count("start implement"), 1);
}

#[test]
fn the_runner_up_wins_when_the_best_trial_runs_again_and_misses() {
    let toy = Toy::passing(&[1]);
    toy.on_seed(2, &Toy::first(1, "slack=0.9")).on("pack", &Toy::first(1, "exit 1"));
    toy.run("build --seeds 1,2 --goal best").exits(1);
    toy.shell("grep -rlx 'seed 2' .bitsweep/cache | xargs rm").exits(0);
    toy.run("build --seeds 1,2 --goal best").exits(0);
    assert_eq!(toy.latest_seed(), 1);
}

#[test]
fn runners_share_a_cache() {
    let (mut first, mut second) = (Toy::passing(&[2]), Toy::passing(&[]));
    let shared = first.path("shared");
    first.env("BITSWEEP_CACHE", &shared).run(BUILD).exits(0);
    second.env("BITSWEEP_CACHE", &shared).run(BUILD).exits(0);
    assert_eq!((second.latest_seed(), second.events()), (2, vec![]));
}

#[test]
#[ignore = "slow: many builds"]
fn any_damage_to_the_cache_is_a_miss() {
    let toy = Toy::passing(&[2]);
    toy.run(BUILD).exits(0);
    let image = toy.read(format!("{LATEST}/demo.img"));
    toy.shell("cp -a .bitsweep/cache whole").exits(0);
    for (number, file) in toy.files("whole").into_iter().enumerate() {
        let damage = ["rm -f $file", "rm -f $file; echo 'clk slack 9.0 ns' > $file"][number % 2];
        toy.shell(&format!("rm -rf Images .bitsweep; mkdir .bitsweep; cp -a whole .bitsweep/cache; file=.bitsweep/cache/{file}; {damage}")).exits(0);
        toy.run(BUILD).exits(0);
        assert_eq!(toy.read(format!("{LATEST}/demo.img")), image, "{file}");
    }
    toy.shell("rm -rf Images; find .bitsweep/cache -name netlist.txt -o -name routed.txt -o -name image.txt | xargs truncate -s 3").exits(0);
    toy.run(BUILD).exits(0);
    assert_eq!(toy.read(format!("{LATEST}/demo.img")), image);
}

#[test]
fn losers_give_up_their_checkpoints_and_keep_their_reports() {
    let toy = Toy::passing(&[3]);
    toy.run(BUILD).exits(0);
    let named = |name: &str| toy.files(".bitsweep").iter().filter(|file| file.ends_with(name)).count();
    assert_eq!((named("routed.txt"), named("timing.txt")), (1, 3));
}

#[test]
fn clean_prunes_by_age_and_size_and_leaves_images() {
    let toy = Toy::passing(&[3]);
    toy.run(BUILD).exits(0);
    let removed =
        |flags: &str| toy.run(&format!("clean --json {flags}")).exits(0).json()["cache_entries"].clone();
    assert_eq!([removed(""), removed("--max-size 1G"), removed("--all --dry-run")], [0, 0, 5]);
    assert_eq!(removed("--max-size 0"), 5);
    toy.run(BUILD).exits(0);
    assert_eq!(removed("--older-than 0s"), 5);
    toy.run("status").exits(0).says("no runs yet");
    assert_eq!(toy.latest_seed(), 3);
}

/// Runs that share a folder corrupt each other.
#[test]
fn two_builds_at_once_are_both_correct_and_the_newer_sets_latest() {
    let toy = Toy::passing(&[2]);
    toy.on("implement", "pwd >> \"$TOY/folders\"");
    toy.on("pack", &format!("grep -q edited ../implement/routed.txt || {}", Toy::gate("older")));
    let older = toy.spawn(BUILD);
    toy.wait_for("start pack");
    toy.append("actions/demo/demo.v", "// edited\n");
    let newer = [toy.spawn(BUILD), toy.spawn(BUILD)].map(|build| Ran::from(build).exits(0).json());
    assert_eq!(newer[0]["builds"][0]["images"], newer[1]["builds"][0]["images"]);
    toy.open("older");
    let older = Ran::from(older).exits(0).json();
    assert!(!toy.read(older["builds"][0]["images"][0].as_str().unwrap()).contains("edited"));
    assert!(toy.read(format!("{LATEST}/demo.img")).contains("edited"));
    assert_eq!(toy.shell("sort control/folders | uniq -d").stdout(), "");
}

#[test]
fn builds_of_one_run_share_a_probe() {
    let toy = Toy::passing(&[1]);
    // Only a probe runs a set-up outside a job.
    toy.write(
        "bitsweep.toml",
        r#"tools.toy.setup = '[ -n "${BITSWEEP_JOB-}" ] || echo probed >> "$TOY/events"'"#,
    );
    toy.copy(&toy.path("actions/demo"), "actions/other").run("build --seeds 1").exits(0);
    assert_eq!(toy.count("probed"), 1);
    toy.run("build --dry-run").exits(0);
    assert_eq!(toy.count("probed"), 2);
}
