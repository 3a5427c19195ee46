//! Generated sources and stamps.

use rustix::process::Signal;

use crate::support::{Ran, Sandbox, signal, wait_until};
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
