//! What may happen to a controller, short of the random kills.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::support::toy::Toy;
use crate::support::{BINARY, Ran, wait_until};

/// A dropped SSH connection hangs up on the whole process group, and a CI runner then waits for
/// everything that holds the job's pipes.
#[test]
fn a_hang_up_spares_the_jobs_and_frees_the_pipes() {
    let toy = Toy::passing(&[1]);
    toy.on_seed(1, &Toy::gate("route"));
    let mut command = toy.command("bash");
    // Wrappers hand down further copies of their pipes.
    command.args(["-c", r#"exec "$0" "$@" 3>&1 63>&2"#, BINARY]);
    command.args(["build", "--seeds", "1"]).process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
    let build = command.spawn().unwrap();
    toy.wait_for("start implement 1");
    kill_process_group(Pid::from_child(&build), Signal::HUP).unwrap();
    let reader = std::thread::spawn(|| Ran::from(build));
    wait_until("the pipes are closed", || reader.is_finished());
    toy.open("route");
    toy.wait_for("end implement 1");

    toy.run("build --seeds 1").exits(0);
    assert_eq!(toy.count("start implement 1"), 1);
}

#[test]
fn an_upgrade_during_a_sweep_does_not_reach_it() {
    let toy = Toy::passing(&[2]);
    toy.on_seed(1, &Toy::gate("upgraded"));
    // Not copied by this process, whose other threads could fork while the file is open for writing.
    toy.command("cp").args([BINARY, "installed"]).status().unwrap();
    let mut command = toy.command(toy.path("installed"));
    let build = command.args(["build", "--seeds", "1..2", "--jobs", "1"]).stderr(Stdio::piped());
    let build = build.stdout(Stdio::piped()).spawn().unwrap();
    toy.wait_for("start implement 1");
    fs::remove_file(toy.path("installed")).unwrap();
    toy.write_program("installed", "#!/bin/sh\nexit 99\n");
    toy.open("upgraded");

    Ran::from(build).exits(0);
    assert_eq!(toy.latest_seed(), 2);
}

#[test]
fn finished_jobs_leave_no_thread_descriptor_or_zombie() {
    let toy = Toy::passing(&[40]);
    toy.on_seed(2, &Toy::gate("early")).on_seed(40, &Toy::gate("late"));
    let build = toy.spawn("build --seeds 1..40 --jobs 1");
    let held = |what: &str| fs::read_dir(format!("/proc/{}/{what}", build.id())).unwrap().count();
    toy.wait_for("start implement 2");
    let (threads, descriptors) = (held("task"), held("fd"));
    toy.open("early");
    toy.wait_for("start implement 40");

    // The second job's own thread and files may not have been there yet.
    wait_until("no more is held than before", || {
        held("task") <= threads + 1 && held("fd") <= descriptors + 2
    });
    let statuses = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .flat_map(|entry| fs::read_to_string(entry.path().join("stat")));
    assert_eq!(statuses.filter(|status| status.contains(&format!(") Z {} ", build.id()))).count(), 0);
    toy.open("late");
    Ran::from(build).exits(0);
}
