//! Racing the calls that a command makes.

use rustix::process::Signal;
use serde_json::json;

use super::{CALL, events, own_files, project, starts};
use crate::each;
use crate::support::{Ran, repository, signal, wait_until};

#[test]
fn a_call_returns_with_the_winners_output_and_the_command_goes_on() {
    let sandbox = project("3");
    let ran = sandbox.run("sweep -j1 --seeds 1..5 --json --junit junit.xml -- make").exits(0);
    let document = ran.json();
    assert_eq!(each(&document, "verdict"), json!(["failed", "failed", "met"]));
    let build = &document["builds"][0];
    assert_eq!((&build["options"], &build["outputs"]), (&json!(["--seed", "3"]), &json!(["top.asc"])));
    assert_eq!(sandbox.read("top.bin"), "design\nseed 3 made\n");
    assert!(
        ran.stderr().contains("120.00 MHz (PASS") && !ran.stderr().contains("FAIL at"),
        "{}",
        ran.stderr()
    );
    assert!(build["timing"]["not_checked"].to_string().contains("traced only for iCE40, ECP5 and Gowin"));
    assert_eq!(own_files(&sandbox), ["Makefile", "junit.xml", "top.asc", "top.bin", "top.json", "top.v"]);

    sandbox.run("status").exits(0).says("timing met by seed 3");
    sandbox.run("sweep -- make").exits(4).says("nothing was timed");
    sandbox.run("sweep --seeds 1..5 -- make -B").exits(0).says("to repeat it by hand: --seed 3");
    assert_eq!(starts(&sandbox), 3, "the second sweep came from the cache");
    sandbox.write("top.v", "edited\n").run("sweep --seeds 3 -- make -B").exits(0);
    assert_eq!(sandbox.read("top.bin"), "edited\nseed 3 made\n");
}

#[test]
fn a_miss_fails_the_call_and_leaves_no_output_even_if_the_command_passes_over_it() {
    let sandbox = project("");
    sandbox
        .write("top.asc", "old")
        .run(&format!("sweep --seeds 1,2 -- sh -c '{CALL} || echo returned $?'"))
        .exits(3)
        .says("returned 3");
    assert!(!sandbox.path("top.asc").exists());
    sandbox.run(&format!("sweep --seeds 1,2 --allow-slack 3ns -- {CALL}")).exits(0).says("waived");
    assert!(sandbox.path("top.asc").exists());
}

#[test]
fn the_users_seed_is_first_and_the_users_options_outrank_the_searchs() {
    let sandbox = project("41");
    let line = format!("{CALL} --seed 41 --placer-heap-timingweight 11");
    assert_eq!(
        each(&sandbox.run(&format!("sweep -j1 --json -- {line}")).exits(0).json(), "seed"),
        json!([41])
    );
    assert_eq!(
        each(&sandbox.run(&format!("sweep --json --seeds 2 -- {line}")).exits(3).json(), "seed"),
        json!([2])
    );

    let document =
        sandbox.run(&format!("sweep --json --seeds 41 --strategies timing -- {line}")).exits(0).json();
    let (given, added) = (sandbox.read("../control/arguments"), document["builds"][0]["options"].to_string());
    assert!(
        given.ends_with("--placer-heap-timingweight\n11\n") && given.matches("timingweight").count() == 1,
        "{given}"
    );
    assert!(
        given.contains("--placer-heap-critexp")
            && added.contains("critexp")
            && !added.contains("timingweight"),
        "{added}"
    );
}

#[test]
fn arguments_reach_the_tool_as_they_were_given() {
    let sandbox = project("1");
    let words = [
        "--json",
        "../in $HOME/a 'b'.json",
        "--asc",
        "./out dir/*{{x}}.asc",
        "--freq",
        "100",
        "--top",
        "\"$(x)`y`\n",
        "",
    ];
    sandbox.write(words[1], "design\n");
    let line = shlex::try_join(words).unwrap();
    sandbox.run(&format!("sweep --seeds 1 -- sh -c 'nextpnr-toy \"$@\"' sh {line}")).exits(0);
    assert_eq!(sandbox.read("../control/arguments"), words.join("\n") + "\n--seed\n1\n");
    assert_eq!(sandbox.read(words[3]), "design\nseed 1 \n");

    sandbox.shell("ln -s elsewhere.asc link.asc").exits(0);
    sandbox.run("sweep --seeds 1 -- sh -c 'nextpnr-toy --json \"$PWD/top.json\" --asc \"$PWD/link.asc\" --freq 100'").exits(0);
    assert!(sandbox.path("link.asc").is_symlink() && sandbox.path("elsewhere.asc").is_file());
}

#[test]
fn a_call_that_places_nothing_passes_straight_through() {
    let sandbox = project("1");
    let script = "nextpnr-toy --version; nextpnr-toy --json top.json --pack-only; echo status $?; command -v nextpnr-none";
    let ran = sandbox
        .run(&format!("sweep -- sh -c '{script}; {CALL}'"))
        .exits(0)
        .says("Version 1a2b3c")
        .says("status 7");
    ran.says(&format!("packed in {}\n", sandbox.root.display())).never_says("nextpnr-none");
    sandbox.run("sweep -- nextpnr-toy --version").exits(4).says("Version 1a2b3c");
    sandbox.run(&format!("sweep -- {CALL} --no-route")).exits(4).says("nothing was timed");
    sandbox.run(&format!("sweep --more 0 -- {CALL}")).exits(2).never_says("\"exit\"");
}

#[test]
fn a_pass_does_not_cover_another_call_that_may_have_routed() {
    let sandbox = project("1");
    let beside = |option| sandbox.run(&format!("sweep --seeds 1 -- sh -c '{CALL} {option}; {CALL}'"));
    beside("--no-route").exits(0).never_says("warning");
    for option in ["--no-place", "--run flow.py", "--no-route --run flow.py", "flow.py"] {
        beside(option).exits(4).says("timing is not proven: a call of nextpnr-toy is not timed");
    }
}

#[test]
fn a_tool_is_found_through_a_variable_and_through_a_launcher_that_the_command_prefers() {
    let mut sandbox = project("2");
    let (tool, arguments) = (repository("tests/sweep/commands/nextpnr-toy"), CALL.split_once(' ').unwrap().1);
    sandbox.write_program("own/router", &format!("#!/bin/sh\nexec {tool:?} \"$@\"\n"));
    let router = sandbox.path("own/router");
    sandbox
        .env("NEXTPNR_TOY", router)
        .run(&format!("sweep --seeds 1,2 -- sh -c '\"$NEXTPNR_TOY\" {arguments}'"))
        .exits(0);
    std::fs::remove_file(sandbox.path("top.asc")).unwrap();
    sandbox
        .copy(&tool, "suite/nextpnr-toy")
        .run(&format!("sweep --seeds 1,2 -- sh -c 'PATH=suite:$PATH; {CALL}'"))
        .exits(0);
    assert_eq!(sandbox.read("top.asc"), "design\nseed 2 \n");
}

#[test]
fn calls_under_make_j_share_the_slots_in_one_run() {
    let sandbox = project("2");
    sandbox.write("a.v", "a\n").write("b.v", "b\n").write("../control/pause.sh", "sleep 0.1");
    let document =
        sandbox.run("sweep -j1 --seeds 1,2 --json -- make -j3 top.bin a.bin b.bin").exits(0).json();
    assert_eq!(document["builds"].as_array().unwrap().len(), 3);
    let events = events(&sandbox);
    assert!(events.len() == 12 && events.chunks(2).all(|pair| pair[1].starts_with("end")), "{events:?}");
    assert_eq!(sandbox.read("a.bin") + &sandbox.read("b.bin"), "a\nseed 2 made\nb\nseed 2 made\n");
}

#[test]
fn a_call_with_a_hook_sees_the_folder_and_is_never_cached() {
    let sandbox = project("3");
    sandbox.write("hook.py", "import other\n").write("hook-input.txt", "one").write("hook-output.txt", "old");
    let line = format!("-- {CALL} --pre-pack hook.py");
    sandbox.run(&format!("sweep --seeds 1,2 {line}")).exits(3).says("not cached, since the script `hook.py`");
    assert_eq!(sandbox.read("hook-output.txt"), "old");
    assert_eq!(
        each(&sandbox.run(&format!("sweep --more 1 --json {line}")).exits(0).json(), "seed"),
        json!([3])
    );
    assert_eq!(sandbox.read("hook-output.txt"), "one");
    sandbox.write("hook-input.txt", "two").run(&format!("sweep --seeds 3 {line}")).exits(0);
    assert_eq!(sandbox.read("hook-output.txt"), "two");
    assert!(!sandbox.files(".bitsweep/cache").iter().any(|name| name.ends_with("top.asc")));
}

#[test]
fn a_freq_on_the_line_is_a_constraint_even_at_the_tools_default() {
    let sandbox = project("");
    sandbox
        .run("sweep -- nextpnr-toy --json top.json --asc top.asc")
        .exits(4)
        .says("give `--clock clk=NMHz`")
        .never_says("action.toml");
    assert!(!sandbox.path("top.asc").exists());
    sandbox.run("sweep -- nextpnr-toy --json top.json --asc top.asc --freq 12").exits(0);
}

#[test]
fn each_fault_has_its_exit_code_and_its_own_message() {
    let sandbox = project("1");
    let document = sandbox
        .run("sweep --json --junit junit.xml -- sh -c 'echo my own words; exit 3'")
        .exits(1)
        .says("my own words")
        .json();
    assert_eq!(
        (&document["exit"], &document["error"]["message"]),
        (&json!(1), &json!("sh failed with status 3"))
    );
    assert!(sandbox.read("junit.xml").contains("errors=\"1\""));
    sandbox.run(&format!("sweep --seeds 1 -- sh -c '{CALL} && false'")).exits(1);
    sandbox
        .run("sweep -- nextpnr-toy --json none.json --asc top.asc")
        .exits(1)
        .says("Failed to open JSON file 'none.json'");
    for missing in ["no-such-program", "./no/such", "nextpnr-none --json top.json", "no-such-program {seed}"]
    {
        sandbox.run(&format!("sweep -- {missing}")).exits(5).says("was not found");
    }
    sandbox.run("sweep -- nextpnr-toy --json top.json --asc /dev/stdout").exits(2).says("a pipe or a device");
    for flags in ["--name a/b", "--board none", "--image '['", "--clock 'a;b=5MHz'", "--strategies none"] {
        sandbox.run(&format!("sweep {flags} -- {CALL}")).exits(2);
    }
}

#[test]
fn a_dry_run_starts_nothing_and_removes_nothing() {
    let sandbox = project("1");
    sandbox
        .write("top.asc", "old")
        .run(&format!("sweep --dry-run --seeds 7 -- {CALL}"))
        .exits(0)
        .says("seed 7");
    sandbox.run("sweep --dry-run -- make -B").exits(0);
    assert_eq!((starts(&sandbox), sandbox.read("top.asc").as_str()), (0, "old"));
}

#[test]
fn an_interrupt_leaves_no_process_and_no_output() {
    let sandbox = project("1");
    sandbox.write("top.asc", "old").write("../control/pause.sh", "sleep 600");
    let sweep = sandbox.spawn("sweep -- sh -c 'setsid sleep 600 >/dev/null 2>&1 & make -B'");
    wait_until("a trial runs", || starts(&sandbox) > 0);
    signal(&sweep, Signal::INT);
    Ran::from(sweep).exits(130);
    assert_eq!(sandbox.processes(), [""; 0]);
    assert_eq!(own_files(&sandbox), ["Makefile", "top.json", "top.v"]);
}

#[test]
fn the_trials_of_a_call_that_is_killed_are_stopped() {
    let sandbox = project("1");
    sandbox.write("../control/pause.sh", "sleep 600");
    let script = format!("{CALL} & until [ -s \"$CONTROL/events\" ]; do sleep 0.02; done; kill $!");
    sandbox.run(&format!("sweep -- sh -c '{script}'")).exits(1).says("the call was stopped");
    assert_eq!(sandbox.processes(), [""; 0]);
}
