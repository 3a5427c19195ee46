//! Generated sources and stamps.

use rustix::process::Signal;

use crate::support::toy::Toy;
use crate::support::{BINARY, Ran, Sandbox, signal, wait_until};
use crate::{MANIFEST, TOP, steps_run, toy};

fn generating(command: &str) -> Sandbox {
    let sandbox = toy(&format!(
        "extra_sources = ['made.v']\n[[generate]]\nrun = 'echo generate >>../../ran; {command}'\n\
         inputs = ['spec']\noutputs = ['made.v']"
    ));
    sandbox.write("actions/a/spec", "one");
    sandbox
}

fn checked(sandbox: &Sandbox) -> String {
    sandbox.run("check").exits(0);
    steps_run(sandbox)
}

#[test]
fn a_generator_reruns_when_its_input_command_or_output_changed() {
    let sandbox = generating("cp spec made.v");
    assert_eq!(checked(&sandbox), "generate");
    assert_eq!(checked(sandbox.write("actions/a/spec", "one")), "");
    assert_eq!(checked(sandbox.write("actions/a/spec", "two")), "generate");
    assert_eq!(checked(sandbox.write("actions/a/made.v", "edited")), "generate");
    assert_eq!(checked(sandbox.replace(MANIFEST, "cp spec", "cp -f spec")), "generate");
}

/// A checkout can give a changed input an older time than the output's.
#[test]
fn make_as_a_generator_cannot_keep_a_stale_output() {
    let sandbox = generating("make -s");
    checked(sandbox.write("actions/a/Makefile", "made.v: spec\n\tcp spec made.v\n"));
    sandbox.shell("printf two >actions/a/spec; touch -t 200001010000 actions/a/spec").exits(0);
    checked(&sandbox);
    assert_eq!(sandbox.read("actions/a/made.v"), "two");
}

#[test]
fn a_generator_that_fails_or_writes_nothing_is_named() {
    generating("echo broken >&2; false").run("check").exits(1).says("status 1").says("    broken");
    generating("true").run("check").exits(1).says("did not write `made.v`");
}

#[test]
fn builds_at_once_run_a_generator_once() {
    let sandbox = generating("sleep 0.2; cp spec made.v");
    for child in [sandbox.spawn("check"), sandbox.spawn("check"), sandbox.spawn("check")] {
        Ran::from(child).exits(0);
    }
    assert_eq!(steps_run(&sandbox), "generate");
}

#[test]
fn a_generator_does_not_outlive_bitsweep() {
    let sandbox = generating("sleep 600 & sleep 600");
    let mut child = sandbox.spawn("check");
    wait_until("it runs", || sandbox.processes().iter().any(|process| process.starts_with("sleep 600")));
    signal(&child, Signal::KILL);
    child.wait().unwrap();
    wait_until("nothing is left", || sandbox.processes().is_empty());
}

#[test]
fn a_stamp_is_of_the_last_commit_that_changed_an_input() {
    let sandbox = toy("[parameters]\nREVISION = { stamp = 'commit' }\nWHEN = { stamp = 'time' }");
    let stamped = |commit: &str, time: &str| {
        let ran = sandbox.run("render a --out out").exits(0);
        let revision = u32::from_str_radix(&commit[..7], 16).unwrap();
        let script = sandbox.read("out/compile/compile.sh");
        assert!(
            script.contains(&format!("REVISION={revision} ")) && script.contains(&format!("WHEN={time} ")),
            "{script}"
        );
        ran
    };
    let head_time = || sandbox.shell("git log -1 --format=%ct").stdout().trim().to_owned();
    stamped("0000000", "0").says("stamps are 0");
    let (first, time) = (sandbox.commit(), head_time());
    sandbox.write("README", "unrelated").commit();
    stamped(&first, &time).never_says("warning");
    sandbox.append(TOP, "// edited\n");
    stamped(&first, &time).says("top.v has changes that are not committed");
    stamped(&sandbox.commit(), &head_time());
}

#[test]
fn an_output_glob_never_costs_the_user_a_file_of_their_own() {
    let sandbox = generating("cp spec made.v");
    checked(sandbox.replace(MANIFEST, "outputs = ['made.v']", "outputs = ['*.v']"));
    assert_eq!(checked(sandbox.write("actions/a/spec", "two")), "generate");
    assert_eq!(sandbox.read(TOP), crate::COUNTER);
}

/// Writes half of its output, and then does what the file `then` says.
fn half_written(outputs: &str) -> Sandbox {
    let sandbox = generating("make -s");
    let rule = "made.v: spec\n\tprintf half >made.v\n\tbash then\n\tprintf ' whole' >>made.v\n";
    sandbox.replace(MANIFEST, "outputs = ['made.v']", &format!("outputs = ['{outputs}']"));
    sandbox.write("actions/a/Makefile", rule).write("actions/a/then", "");
    sandbox
}

fn kill_while_generating(sandbox: &Sandbox, with: Signal) {
    let mut child = sandbox.write("actions/a/then", "sleep 600").spawn("build");
    wait_until("it runs", || sandbox.processes().iter().any(|process| process.starts_with("sleep 600")));
    signal(&child, with);
    child.wait().unwrap();
    wait_until("nothing is left", || sandbox.processes().is_empty());
}

#[test]
#[ignore = "slow: many builds"]
fn what_an_unfinished_generator_left_is_made_again() {
    let ends: [&dyn Fn(&Sandbox); 4] = [
        &|sandbox| drop(sandbox.write("actions/a/then", "false").run("check").exits(1)),
        &|sandbox| {
            sandbox.write("actions/a/then", "LC_ALL=C; echo lost >/dev/full; true");
            sandbox.run("check").exits(5).says("while the disk was full");
        },
        &|sandbox| kill_while_generating(sandbox, Signal::KILL),
        &|sandbox| kill_while_generating(sandbox, Signal::INT),
    ];
    for (number, end) in ends.iter().enumerate() {
        for (outputs, committed) in [("made.v", false), ("made.v", true), ("*.v", false)] {
            let sandbox = half_written(outputs);
            if committed {
                sandbox
                    .shell("printf old >actions/a/made.v; touch -t 200001010000 actions/a/made.v")
                    .exits(0);
            }
            end(&sandbox);
            // The cure is often another command.
            sandbox.write("actions/a/then", "").replace(MANIFEST, "make -s", "make -s made.v");
            assert_eq!(checked(&sandbox), "generate generate", "{number} {outputs}");
            assert_eq!(sandbox.read("actions/a/made.v"), "half whole", "{number} {outputs}");
            assert_eq!(sandbox.read(TOP), crate::COUNTER);
        }
    }
}

#[test]
fn a_generator_that_is_killed_is_a_fault_of_the_site() {
    generating("printf half >made.v; kill -9 $$").run("check").exits(5).says("was killed");
}

#[test]
fn a_left_file_that_may_be_the_users_is_neither_used_nor_removed() {
    let sandbox = generating("test -e made.v || { printf half >made.v; false; }");
    sandbox.replace(MANIFEST, "outputs = ['made.v']", "outputs = ['*.v']").run("check").exits(1);
    sandbox.run("check").exits(1).says("made.v was written during a [[generate]] that did not finish");
    sandbox.write("actions/b/action.toml", "top = 'top'\nboard = 'toy'\nsources = ['../a/made.v']");
    sandbox.run("check b").exits(1).says("did not finish");
    assert_eq!(sandbox.read("actions/a/made.v"), "half");
    sandbox.shell("touch actions/a/made.v").exits(0);
    checked(&sandbox);
}

#[test]
fn what_the_user_writes_after_a_kill_stays() {
    let sandbox = half_written("made.v");
    kill_while_generating(&sandbox, Signal::KILL);
    sandbox.shell("printf mine >actions/a/made.v; touch -d '+1 second' actions/a/made.v").exits(0);
    checked(&sandbox);
    assert_eq!(sandbox.read("actions/a/made.v"), "mine");
}

#[test]
fn an_input_that_is_edited_while_its_generator_runs_is_read_again() {
    let sandbox = generating("cp spec made.v; printf two >spec");
    assert_eq!(checked(&sandbox), "generate generate");
    assert_eq!(sandbox.read("actions/a/made.v"), "two");
    assert_eq!(checked(&sandbox), "");
}

#[test]
fn a_generator_reruns_for_a_new_value_of_a_declared_variable() {
    let mut sandbox = generating("printf %s \"$REVISION\" >made.v");
    sandbox.replace(MANIFEST, "extra_sources", "env = ['REVISION']\nextra_sources");
    assert_eq!(checked(sandbox.env("REVISION", "A")), "generate");
    assert_eq!(checked(&sandbox), "");
    assert_eq!(checked(sandbox.env("REVISION", "B")), "generate");
    assert_eq!(sandbox.read("actions/a/made.v"), "B");
}

#[test]
fn a_file_that_is_edited_after_it_was_parsed_is_recorded_as_it_was_parsed() {
    let files = ["actions/demo/action.toml", "base.toml", "boards/toy.toml", "templates/toy/flow.toml"];
    let toy = Toy::passing(&[1]);
    let edit = format!("for file in {}; do echo \"# later\" >>$file; done", files.join(" "));
    toy.write("base.toml", format!("[[generate]]\nrun = '{edit}'\n"));
    toy.write(files[0], format!("extends = '../../base.toml'\n{}", toy.read(files[0])));
    let parsed = files.map(|file| toy.shell(&format!("sha256sum {file}")).stdout()[..64].to_owned());
    toy.run("build --seeds 1").exits(0);
    let manifest = toy.json("Images/demo/toy/latest/manifest.json");
    for (file, hash) in files.iter().zip(parsed) {
        let input = manifest["inputs"].as_array().unwrap().iter().find(|input| input["path"] == *file);
        assert_eq!(input.unwrap()["sha256"], hash, "{file}");
        assert_eq!(toy.read(format!(".bitsweep/inputs/{hash}")) + "# later\n", toy.read(file));
    }
    toy.run("release --out r.tar.gz").exits(1).says("action.toml changed");
}

#[test]
fn a_git_that_fails_gives_no_stamp() {
    let mut sandbox = toy("[parameters]\nREVISION = { stamp = 'commit' }");
    sandbox.shell("git init -q").exits(0);
    sandbox.run("check").exits(0).says("stamps are 0");
    sandbox.commit();
    // As a git hook sets it.
    sandbox.env("GIT_DIR", ".git").run("check").exits(0).never_says("stamps are 0");
    sandbox.shell("echo damaged >.git/$(git symbolic-ref HEAD)").exits(0);
    sandbox.run("build").exits(5).says("git cannot read");
    sandbox.write(".git/config", "[").run("build").exits(5).says("bad config line");
    assert!(!sandbox.path("Images/a/toy/latest").exists());
}

#[test]
fn a_fault_of_the_site_under_a_generator_is_exit_5() {
    for message in ["Cannot allocate memory", "error while loading shared libraries"] {
        generating(&format!("echo {message}; false")).run("build").exits(5).says(message);
    }
    generating("echo syntax error; false").run("build").exits(1);
}

#[test]
#[ignore = "slow: many builds"]
fn the_budget_the_timeout_and_cancel_each_end_a_generator() {
    let sandbox = generating("sleep 600");
    let is_asleep = || sandbox.processes().iter().any(|process| process.starts_with("sleep 600"));
    sandbox.run("build --budget 1s").exits(5).says("the budget ran out").says("action.toml");
    sandbox.run("build --timeout 1s").exits(1).says("ran out of time");
    wait_until("both have ended", || !is_asleep());

    let first = sandbox.spawn("build");
    wait_until("it runs", is_asleep);
    // This one waits for the first run's generator.
    sandbox.run("build --budget 1s").exits(5).says("the budget ran out");
    assert!(is_asleep());
    sandbox.run("cancel").exits(0);
    Ran::from(first).exits(130);
    wait_until("nothing is left", || sandbox.processes().is_empty());
}

#[test]
fn ending_a_generator_spares_the_children_that_a_shell_left_to_bitsweep() {
    let script = format!(
        "(sleep 601 >/dev/null 2>&1 & echo $! >neighbour; exec '{BINARY}' build --budget 0.5s) || echo exit $?
        grep State /proc/$(<neighbour)/status; kill $(<neighbour)"
    );
    generating("sleep 600").shell(&script).exits(0).says("exit 5").says("sleeping");
}
