use std::process::Child;

use rustix::process::Signal;

use crate::support::toy::Toy;
use crate::support::{Ran, signal, wait_until};

const BUILD: &str = "build --seeds 1..3 --jobs 1";

/// Seed 1 has missed, and seed 2, which will pass, waits at the gate "go".
fn under_way() -> (Toy, Child) {
    let toy = Toy::passing(&[2]);
    toy.on_seed(
        2,
        &format!(
            "echo 'placed -0.250'; echo waiting >> \"$TOY/events\"; {}; echo 'nearly there'",
            Toy::gate("go")
        ),
    );
    let build = toy.spawn(BUILD);
    toy.wait_for("waiting");
    (toy, build)
}

fn kill(mut build: Child, with: Signal) {
    signal(&build, with);
    build.wait().unwrap();
}

#[test]
fn a_job_that_outlives_its_controller_is_adopted() {
    for death in [Signal::KILL, Signal::HUP] {
        let (toy, build) = under_way();
        kill(build, death);
        toy.run("status").exits(0).says("abandoned");
        let again = toy.spawn(&format!("{BUILD} --events events.jsonl"));
        wait_until("it is adopted", || {
            toy.shell("grep -q '\"adopted\":true' events.jsonl").0.status.success()
        });
        toy.open("go");
        Ran::from(again).exits(0).says("adopted");
        assert_eq!((toy.latest_seed(), toy.count("start implement"), toy.count("start synth")), (2, 2, 1));
    }
}

#[test]
fn a_job_that_finished_with_nobody_watching_is_collected() {
    let (toy, build) = under_way();
    kill(build, Signal::KILL);
    toy.open("go");
    wait_until("the job has ended", || toy.processes().is_empty());
    toy.run("cancel").exits(0).says("nothing is running");
    toy.run(BUILD).exits(0);
    assert_eq!(toy.count("start implement"), 2);
    assert_eq!(toy.files(".bitsweep/jobs"), [""; 0]);
}

#[test]
fn a_fault_of_the_site_that_an_orphan_met_stops_the_next_build_only_if_it_comes_again() {
    for fault in ["echo checkpoint > /dev/full", "no-such-tool"] {
        for (times, exit) in [(1, 0), (2, 5)] {
            let toy = Toy::passing(&[1]);
            let waits = format!("echo waiting >> \"$TOY/events\"; {}", Toy::gate("go"));
            toy.on_seed(1, &Toy::first(times, &format!("{waits}; {fault}")));
            let build = toy.spawn(BUILD);
            toy.wait_for("waiting");
            kill(build, Signal::KILL);
            toy.open("go");
            wait_until("the job has ended", || toy.processes().is_empty());
            toy.run(BUILD).exits(exit);
            assert_eq!(toy.count("start implement"), 2, "{fault}");
        }
    }
}

#[test]
fn a_job_on_inputs_that_have_changed_is_stopped() {
    let (toy, build) = under_way();
    kill(build, Signal::KILL);
    toy.append("actions/demo/demo.v", "// edited\n");
    toy.run("build --seeds 1").exits(3);
    assert_eq!(toy.processes(), [""; 0]);
}

#[test]
fn an_interrupted_build_goes_on_where_it_was() {
    let (toy, build) = under_way();
    signal(&build, Signal::INT);
    Ran::from(build).exits(130).says("run the same command again").never_says("best trial");
    toy.open("go");
    toy.run(BUILD).exits(0);
    assert_eq!((toy.count("start synth"), toy.count("start implement 1")), (1, 1));
}

#[test]
fn status_and_logs_follow_a_run_from_another_terminal() {
    let (toy, build) = under_way();
    wait_until("the estimate shows", || toy.run("status").exits(0).stdout().contains("-0.250 ns"));
    let status = toy.run("status --json").exits(0).json();
    assert_eq!(status["runs"][0]["state"], "running");
    assert_eq!(status["runs"][0]["builds"][0]["trials"][1]["stage"], "route");
    toy.run("logs demo --seed 2").exits(0).says("placed -0.250").never_says("nearly there");
    let follower = toy.spawn("logs --follow");
    toy.open("go");
    let followed = Ran::from(follower).exits(0).says("nearly there");
    assert_eq!(followed.stdout().matches("placed").count(), 1);
    Ran::from(build).exits(0);
    toy.run("status").exits(0).says("timing met by seed 2");
    toy.run("logs 1999").exits(2).says("unknown run");
}

#[test]
fn an_action_stands_for_its_newest_run() {
    let toy = Toy::passing(&[1]);
    toy.copy(&toy.path("actions/demo"), "actions/other");
    toy.run("status demo").exits(2).says("no run has built demo");
    let run = toy.run("build demo --seeds 1 --json").exits(0).json()["run"].clone();
    toy.run("build other --seeds 2").exits(3).says("next: the same command with `--more 4`");
    assert_eq!(toy.run("status demo --json").exits(0).json()["runs"][0]["run"], run);
    assert_eq!(toy.run("report demo --json").exits(0).json()["run"], run);
    toy.run("compare demo other/toy").exits(0).says("-1.100 ns");
    toy.run("compare dmeo other").exits(2).says("an action, or the id");
    toy.run("status dmeo").exits(2).says("did you mean `demo`");
    toy.run("build demo toy").exits(2).says("--board toy");
}

#[test]
fn cancel_stops_a_live_run() {
    let (toy, build) = under_way();
    toy.run("cancel").exits(0).says("cancelled run");
    Ran::from(build).exits(130);
    assert_eq!(toy.processes(), [""; 0]);
}

#[test]
fn cancel_stops_the_jobs_of_a_dead_run() {
    let (toy, build) = under_way();
    kill(build, Signal::KILL);
    toy.run("cancel").exits(0).says("cancelled 1 abandoned job");
    wait_until("the supervisor has gone", || toy.processes().is_empty());
}

#[test]
fn clean_spares_a_live_run() {
    let (toy, build) = under_way();
    toy.run("clean --all").exits(0);
    toy.open("go");
    Ran::from(build).exits(0);
    assert_eq!(toy.latest_seed(), 2);
}
