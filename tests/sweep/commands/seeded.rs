//! A command with `{seed}` in it.

use serde_json::json;

use super::{CALL, own_files, project, starts};
use crate::each;
use crate::support::Sandbox;

/// A build script that takes its seed, leaves a log, and then runs `more`.
fn scripted(passing: &str, more: &str) -> Sandbox {
    let sandbox = project(passing);
    let script = format!(
        "#!/bin/sh\nmkdir -p out\necho \"$1\" >>notes.txt\n{CALL} --seed \"$1\" 2>out/route.log\n{more}\n"
    );
    sandbox.write_program("build.sh", &script).write("notes.txt", "mine\n");
    sandbox
}

#[test]
fn only_the_winners_files_come_back() {
    let sandbox = scripted("3", "cat ../beside.txt >\"$2\"; chmod +x \"$2\"; echo >\"seed $1\"");
    sandbox.write("../beside.txt", "beside");
    let (before, command) =
        (own_files(&sandbox), format!("./build.sh {{seed}} {:?}", sandbox.path("out/$copy")));
    let command = command.replace('$', "\\$");
    sandbox.run(&format!("sweep --seeds 1,2 -- {command}")).exits(3);
    assert_eq!((own_files(&sandbox), sandbox.read("notes.txt")), (before, "mine\n".into()));

    let document = sandbox.run(&format!("sweep -j1 --seeds 2..9 --json -- {command}")).exits(0).json();
    assert_eq!((each(&document, "seed"), starts(&sandbox)), (json!([2, 3]), 4), "nothing is cached");
    assert_eq!(
        document["builds"][0]["outputs"],
        json!(["notes.txt", "out/$copy", "out/route.log", "seed 3", "top.asc"])
    );
    assert_eq!(sandbox.read("notes.txt") + &sandbox.read("out/$copy"), "mine\n3\nbeside");
    sandbox.shell("test -x out/\\$copy && ! test -e 'seed 2'").exits(0);
}

#[test]
fn no_seed_writes_through_a_link_or_a_variable_into_the_users_files() {
    let mut sandbox = scripted("2", "for to in build/a \"$ROOT/b\" c; do cp top.asc \"$to\"; done");
    sandbox.write("../scratch/a", "old").write("../served", "old");
    sandbox.shell("ln -s ../scratch build; ln -s ../served c; ln -s \"$PWD\" ../alias").exits(0);
    let alias = sandbox.root.with_file_name("alias");
    sandbox.env("ROOT", alias).run("sweep --seeds 1 -- ./build.sh {seed}").exits(3);
    assert_eq!(sandbox.read("build/a") + &sandbox.read("c"), "oldold");
    assert!(!sandbox.path("b").exists());
    sandbox.run("sweep --seeds 2 -- ./build.sh {seed}").exits(0);
    for file in ["../scratch/a", "b", "../served"] {
        assert_eq!(sandbox.read(file), "design\nseed 2 \n");
    }
}

#[test]
fn an_edit_during_the_sweep_is_not_lost_to_the_winners_file() {
    let sandbox = scripted("1", "");
    sandbox.write("../control/pause.sh", format!("echo edited >{:?}", sandbox.path("notes.txt")));
    sandbox.run("sweep --seeds 1 -- ./build.sh {seed}").exits(0).says("the edit is in notes.txt.edited-1");
    assert_eq!(sandbox.read("notes.txt") + &sandbox.read("notes.txt.edited-1"), "mine\n1\nedited\n");
}

#[test]
fn an_image_that_all_seeds_share_is_not_taken_for_the_winners() {
    let sandbox = scripted("2", "cp top.asc \"$2\"");
    sandbox.write("../out/older.bin", "old");
    let sweep =
        |seeds: &str, to: &str| sandbox.run(&format!("sweep --seeds {seeds} -- ./build.sh {{seed}} {to}"));
    sweep("1,2", "../out/top.unknown").exits(0).says("may be another seed's");
    sweep("1,2", "../out/top.bin").exits(4).says("../out/top.bin was written outside").says("`--seeds 2`");
    sweep("2", "../out/top.bin").exits(0).never_says("warning");
    assert_eq!(sandbox.read("../out/top.bin"), "design\nseed 2 \n");
    sweep("1,2", "top.bin").exits(0).never_says("warning");
}

#[test]
fn firmware_is_not_taken_for_the_winners_image_and_a_copy_of_that_image_is_doubted() {
    let sandbox = scripted("2", "cp top.asc \"$2\"; cp top.asc ../out/top.bin");
    sandbox.write("../out/older.bin", "old");
    let sweep = |flags: &str, to: &str| {
        sandbox.run(&format!("sweep --seeds 1,2 {flags} -- ./build.sh {{seed}} {to}"))
    };
    sweep("", "firmware.hex").exits(4).says("../out/top.bin was written outside");
    sweep("", "top.bin").exits(0).says("warning: ../out/top.bin was written outside");
    sweep("--image top.asc", "firmware.hex").exits(0).says("warning: ../out/top.bin was written outside");
}

#[test]
fn an_older_report_proves_nothing() {
    let sandbox = scripted("1", "");
    sandbox.shell("./build.sh 1").exits(0);
    sandbox.run("sweep -- sh -c 'echo {seed} >image.bin'").exits(4);
    assert!(!sandbox.path("image.bin").exists());
}

#[test]
fn the_worst_of_several_compiles_decides() {
    let other = "mkdir other; nextpnr-toy --json top.json 2>other/route.log";
    let ran = scripted("1", other).run("sweep -- ./build.sh {seed}").exits(4).says("has no constraint");
    ran.says("in your build's own files").never_says("action.toml").never_says("--clock");
}

#[test]
fn a_log_on_the_console_counts_and_so_does_a_clock() {
    let sandbox = project("2");
    sandbox
        .run(&format!("sweep --seeds 1,2 --clock clk=100MHz -- {CALL} --seed {{seed}}"))
        .exits(0)
        .says("timing met by seed 2");
    sandbox.run(&format!("sweep --seeds 2 --clock clk=110MHz -- {CALL} --seed {{seed}}")).exits(4);
}

#[test]
fn a_command_that_fails_is_not_saved_by_its_reports() {
    let sandbox = scripted("1 2 3 4", "echo no packer here; echo; echo last words; exit 9");
    sandbox.run("sweep -- ./build.sh {seed}").exits(1).says("no packer here");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn an_image_is_deposited_only_if_the_winner_made_it() {
    let sandbox = scripted("2", "cp top.asc \"image-$1.img\"");
    sandbox.write("image-0.img", "old");
    let ran = sandbox
        .run("sweep --seeds 1,2 --name top --part XYZ-1 --image 'image-{seed}.img' -- ./build.sh {seed}");
    ran.exits(0).says("image-0.img is older than what was timed");
    assert_eq!(sandbox.read("Images/top/xyz-1/latest/image-2.img"), "design\nseed 2 \n");
    sandbox.run("verify Images/top/xyz-1/latest").exits(0);
    sandbox.run("release --out top.tar.gz").exits(0);
}
