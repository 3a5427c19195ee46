//! One supervisor and one tool, with no build around them.

use std::process::Child;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, signal, wait_until};

/// One child leaves the session and its parent, and one ignores `SIGTERM`.
const STUBBORN_CHILDREN: &str = r#"
    (setsid env -i SANDBOX_ROOT="$SANDBOX_ROOT" bash -c 'touch ../escaped; exec sleep 1000' &)
    (trap '' TERM; touch ../deaf; exec sleep 1000) &
    until [ -e ../escaped ] && [ -e ../deaf ]; do sleep 0.01; done
"#;

fn job(script: &str, changes: Value) -> Sandbox {
    let sandbox = Sandbox::named("a [b] $c 'é'");
    let mut job = json!({
        "name": "job",
        "dir": sandbox.root,
        "work_dir": sandbox.path("work"),
        "log": sandbox.path("work/step.log"),
        "scratch": sandbox.path("scratch"),
        "command": ["bash", "-euc", script],
        "cores": 1,
    });
    job.as_object_mut().unwrap().extend(changes.as_object().cloned().unwrap_or_default());
    sandbox.write("job.json", job.to_string()).write("work/input", "as staged");
    sandbox
}

fn supervise(sandbox: &Sandbox, role: &str) -> Child {
    let dir = shlex::try_quote(sandbox.root.to_str().unwrap()).unwrap();
    sandbox.spawn(&format!("supervise --role {role} {dir}"))
}

fn wait_for(sandbox: &Sandbox, file: &str) {
    wait_until(file, || sandbox.path(file).exists());
}

/// Also checks that nothing of the job is left.
#[track_caller]
fn end(sandbox: &Sandbox, supervisor: Child) -> Value {
    Ran::from(supervisor).exits(0);
    assert_eq!(sandbox.processes(), [""; 0]);
    assert_eq!(std::fs::read_dir(sandbox.path("scratch")).into_iter().flatten().count(), 0);
    sandbox.json("exit.json")["end"].clone()
}

#[test]
fn a_tool_gets_a_closed_input_and_a_plain_temporary_folder() {
    let sandbox = job(r#"cat; echo "$TMPDIR"; touch "$TMPDIR/x"; realpath "$TMPDIR" >&2; exit 3"#, json!({}));
    assert_eq!(end(&sandbox, supervise(&sandbox, "local")), json!({"exited": 3}));
    let log = sandbox.read("work/step.log");
    let [plain, real] = log.lines().collect::<Vec<_>>()[..] else { panic!("{log}") };
    assert!(plain.chars().all(|c| c.is_ascii_alphanumeric() || "/-".contains(c)), "{plain}");
    assert!(real.starts_with(sandbox.path("scratch").to_str().unwrap()), "{real}");
    assert!(std::fs::symlink_metadata(plain).is_err());
}

#[test]
fn a_finished_tool_leaves_no_children() {
    let sandbox = job(STUBBORN_CHILDREN, json!({}));
    assert_eq!(end(&sandbox, supervise(&sandbox, "local")), json!({"exited": 0}));
}

#[test]
fn a_killed_supervisors_processes_are_found() {
    let sandbox = job(&format!("{STUBBORN_CHILDREN} touch ../ready; wait"), json!({}));
    let mut supervisor = supervise(&sandbox, "node");
    wait_for(&sandbox, "ready");
    supervisor.kill().and_then(|()| supervisor.wait()).unwrap();
    assert!(end(&sandbox, supervise(&sandbox, "sweeper"))["lost"].is_string());
}

#[test]
fn a_hung_tool_times_out() {
    let script = "trap 'exit 0' TERM; sleep 1000 & wait";
    let sandbox = job(script, json!({"timeout": {"secs": 0, "nanos": 200_000_000}}));
    assert_eq!(end(&sandbox, supervise(&sandbox, "local")), "timed_out");
}

/// Its half-written outputs would be cached as a result.
#[test]
fn exit_0_on_being_stopped_is_no_success() {
    let script = "trap 'exit 0' TERM; touch ../ready; sleep 1000 & wait";
    let signalled = job(script, json!({}));
    let supervisor = supervise(&signalled, "local");
    wait_for(&signalled, "ready");
    signal(&supervisor, Signal::TERM);
    assert_eq!(end(&signalled, supervisor), json!({"lost": "it was stopped by SIGTERM"}));

    let cancelled = job(script, json!({}));
    let supervisor = supervise(&cancelled, "local");
    wait_for(&cancelled, "ready");
    cancelled.write("cancelled", "");
    assert_eq!(end(&cancelled, supervisor), "cancelled");
}

#[test]
fn a_job_that_was_given_up_never_starts() {
    for role in ["local", "node"] {
        let sandbox = job("touch ../ran", json!({}));
        sandbox.write("cancelled", "");
        assert_eq!(end(&sandbox, supervise(&sandbox, role)), "cancelled");
        assert!(!sandbox.path("ran").exists());
    }
}

#[test]
fn a_crash_and_a_missing_program_are_told_apart() {
    let crash = job("ulimit -c 0; kill -SEGV $$", json!({}));
    assert_eq!(end(&crash, supervise(&crash, "local")), json!({"signalled": 11}));
    let missing = job("", json!({"command": ["no-such-tool"]}));
    assert!(
        end(&missing, supervise(&missing, "local"))["refused"].as_str().unwrap().contains("no-such-tool")
    );
}

#[test]
fn peak_memory_is_that_of_the_whole_tree() {
    // Each `dd` fills its buffer, and then blocks on a pipe until the supervisor has had a look.
    let hog = "dd if=/dev/zero bs=40M count=1 status=none | (head -c 1 >/dev/null; sleep 3)";
    let sandbox = job(&format!("{hog} & {hog} & wait"), json!({}));
    end(&sandbox, supervise(&sandbox, "local"));
    let peak = sandbox.json("exit.json")["peak_memory"].as_u64().unwrap();
    assert!((80 << 20..160 << 20).contains(&peak), "{peak}");
}

/// A scheduler requeues the job of a node that it cannot reach, where the job may still run.
#[test]
fn a_second_start_ends_the_first_and_has_a_clean_folder() {
    let script = r#"
        if [ -e ../first ]; then kill -0 "$(cat ../first)" 2>/dev/null && exit 9; ls; cat input; exit; fi
        echo spoilt | tee input litter; echo $$ > ../first; exec sleep 1000"#;
    let sandbox = job(script, json!({}));
    let first = supervise(&sandbox, "node");
    wait_for(&sandbox, "first");
    let second = supervise(&sandbox, "node");
    Ran::from(first).exits(0);
    assert_eq!(end(&sandbox, second), json!({"exited": 0}));
    assert_eq!(sandbox.read("work/step.log"), "input\nstep.log\nas staged");

    sandbox.write("work/step.log", "finished work");
    end(&sandbox, supervise(&sandbox, "node"));
    assert_eq!(sandbox.read("work/step.log"), "finished work");
}
