use serde_json::{Value, json};

use crate::each;
use crate::support::toy::Toy;

/// The most `implement` jobs that ran at once. The order of events.jsonl tells, however short the jobs were.
fn most_at_once(toy: &Toy) -> usize {
    let (mut running, mut most) = (0, 0);
    for line in toy.read("events.jsonl").lines().filter(|line| line.contains(".implement\"")) {
        match serde_json::from_str::<Value>(line).unwrap()["event"].as_str().unwrap() {
            "step_started" => running += 1,
            "step_ended" => running -= 1,
            _ => {}
        }
        most = most.max(running);
    }
    most
}

/// Shell that waits until the build's events.jsonl holds this text.
fn logged(text: &str) -> String {
    format!("until grep -q '{text}' \"$TOY/../events.jsonl\"; do [ -d \"$TOY\" ]; sleep 0.02; done")
}

#[test]
fn a_busy_licence_keeps_the_seed_and_uses_up_no_retries() {
    let toy = Toy::passing(&[1, 2]);
    toy.write("bitsweep.toml", "[limits]\nretries = 0\nlicence_retry = '10ms'\n");
    toy.on_seed(1, &Toy::first(4, "echo 'licence busy'; exit 1"));
    toy.run("build --seeds 1,2 --jobs 1").exits(0).says("no licence is free");
    assert_eq!(
        (toy.latest_seed(), toy.count("start implement 1"), toy.count("start implement 2")),
        (1, 5, 0)
    );
}

#[test]
#[ignore = "slow: waits for time limits"]
fn waiting_for_a_licence_is_not_charged_to_the_timeout() {
    let toy = Toy::passing(&[1]);
    toy.write("bitsweep.toml", "[limits]\nlicence_retry = '4s'\n");
    toy.on_seed(1, &Toy::first(1, "echo 'licence busy'; exit 1"));
    toy.run("build --seeds 1 --timeout 3.9s").exits(0).says("trying again in 4.0s");
}

#[test]
fn a_missing_licence_stops_the_sweep_and_names_the_feature() {
    for step in ["implement", "pack"] {
        let toy = Toy::passing(&[1]);
        toy.on(step, "echo 'no licence for cmac_usplus'; exit 1");
        toy.run("build --seeds 1..9 --jobs 1").exits(5).says("cmac_usplus");
        assert_eq!((toy.count("start implement"), toy.files("Images")), (1, vec![]));
    }
}

#[test]
fn a_job_that_is_killed_twice_loses_its_leftovers_and_runs_again_alone() {
    let toy = Toy::passing(&[2]);
    toy.on_seed(1, &logged("starts only when"));
    toy.on_seed(2, &Toy::first(2, "sleep 600 & kill -9 $$"));
    toy.run("build --seeds 1,2 --jobs 2 --events events.jsonl").exits(0).says("memory");
    let events = toy.events();
    let place = |event: &str| events.iter().rposition(|line| line == event).unwrap();
    assert!(place("end implement 1") < place("start implement 2"), "{events:?}");
    assert_eq!(toy.processes(), [""; 0]);
}

#[test]
fn a_job_that_is_killed_once_does_not_wait_for_a_long_neighbour() {
    let toy = Toy::passing(&[2]);
    toy.on_seed(1, "sleep 600").on_seed(2, &Toy::first(1, "kill -9 $$"));
    toy.run("build --seeds 1,2 --jobs 2 --budget 2m").exits(0).says("SIGKILL").never_says("starts only when");
}

#[test]
fn a_retry_keeps_its_place_in_the_queue() {
    let toy = Toy::passing(&[2, 3]);
    toy.write("bitsweep.toml", "[limits]\nmemory = '3000G'\n");
    toy.replace("templates/toy/flow.toml", "licence = \"toy\"", "memory = '1000G'");
    // Seed 2 then needs the room of two, which it gets when seed 3 crashes.
    let out_of_memory = format!("{}\necho 'out of memory'; exit 1", Toy::after("start implement 3"));
    toy.on_seed(1, "sleep 600").on_seed(2, &Toy::first(1, &out_of_memory));
    toy.on_seed(3, &Toy::first(1, &format!("{}\nkill -SEGV $$", logged("retrying"))));
    toy.run("build --seeds 1..3 --jobs 3 --budget 2m --events events.jsonl").exits(0).says("crashed");
    assert_eq!((toy.latest_seed(), toy.count("start implement 3")), (2, 1));
}

#[test]
fn a_crash_is_retried_and_then_keeps_its_dump() {
    let toy = Toy::passing(&[1]);
    toy.on("synth", &Toy::first(1, "kill -SEGV $$"));
    toy.run("build --seeds 1").exits(0).says("crashed");

    let toy = Toy::passing(&[1]);
    toy.on("synth", "echo stack > hs_err_pid1.log; kill -SEGV $$");
    toy.run("build --seeds 1..9").exits(1).says("crashed (SIGSEGV) (3 attempts)").says("folder is kept");
    assert_eq!(toy.count("start synth"), 3);
    assert!(toy.files(".bitsweep/runs").iter().any(|file| file.ends_with("hs_err_pid1.log")));
}

#[test]
fn one_seed_that_always_crashes_costs_only_that_seed() {
    let toy = Toy::passing(&[2]);
    toy.on_seed(1, "kill -ABRT $$");
    toy.run("build --seeds 1,2 --jobs 1").exits(0);

    let toy = Toy::passing(&[]);
    toy.on("implement", "kill -ABRT $$");
    toy.run("build --seeds 1..50 --jobs 1").exits(1);
    assert_eq!(toy.count("start implement"), 9);
}

#[test]
#[ignore = "slow: waits for time limits"]
fn an_unroutable_or_endless_trial_gives_way_to_the_next_seed() {
    let toy = Toy::passing(&[3]);
    toy.on_seed(1, "echo 'cannot route'; exit 1").on_seed(2, "sleep 600");
    let document = toy.run("build --seeds 1..3 --jobs 1 --timeout 4s --json").exits(0).json();
    assert_eq!(each(&document, "state"), json!(["unroutable", "timed_out", "finished"]));
}

#[test]
fn a_full_disk_stops_the_build_and_says_so() {
    let toy = Toy::passing(&[2]);
    toy.on_seed(1, "echo checkpoint > /dev/full");
    toy.run("build --seeds 1,2 --jobs 1").exits(5).says("disk is full");
    assert_eq!(toy.count("start implement"), 1);

    let toy = Toy::passing(&[1]);
    toy.write("bitsweep.toml", "[limits]\nmin_free_disk = '100000T'\n");
    toy.run("build").exits(5).says("disk is full");
    assert_eq!(toy.events(), [""; 0]);
}

#[test]
fn jobs_are_admitted_by_licences() {
    for seats in [1, 2] {
        let toy = Toy::passing(&[3]);
        toy.write("bitsweep.toml", format!("[licences]\ntoy = {seats}\n"));
        toy.on_seed(1, &Toy::after(&format!("start implement {seats}")));
        toy.run("build --seeds 1..3 --jobs 3 --events events.jsonl").exits(0);
        assert_eq!(most_at_once(&toy), seats);
    }
}

/// The end of synthesis races with the opening of further trials, hence several sweeps.
#[test]
fn listed_seeds_get_the_licence_in_their_order() {
    for _ in 0..6 {
        let toy = Toy::passing(&[1, 2]);
        toy.write("bitsweep.toml", "[licences]\ntoy = 1\n").run("build --seeds 1,2 --jobs 2").exits(0);
        assert_eq!((toy.latest_seed(), toy.count("start implement")), (1, 1));
    }
}

#[test]
fn jobs_are_admitted_by_memory_and_one_that_is_too_large_runs_alone() {
    let toy = Toy::passing(&[]);
    toy.write("bitsweep.toml", "[limits]\nmemory = '300M'\n");
    toy.replace("templates/toy/flow.toml", "licence = \"toy\"", "memory = '64G'");
    toy.run("build --seeds 1..3 --jobs 3 --events events.jsonl").exits(3).says("runs alone");
    assert_eq!((toy.count("end implement"), most_at_once(&toy)), (3, 1));
}

#[test]
fn a_measured_peak_replaces_the_estimate() {
    let toy = Toy::passing(&[3]);
    toy.replace("templates/toy/flow.toml", "licence = \"toy\"", "memory = '100T'");
    toy.on_seed(1, "sleep 1.5").on_seed(2, &Toy::after("start implement 3"));
    toy.run("build --seeds 1").exits(3).says("runs alone");
    toy.run("build --seeds 2,3 --jobs 2 --budget 2m").exits(0).never_says("runs alone");
}

#[test]
fn a_new_estimate_outranks_an_old_peak() {
    let toy = Toy::passing(&[]);
    toy.on_seed(1, "sleep 0.2").run("build --seeds 1").exits(3).never_says("runs alone");
    toy.append("boards/toy.toml", "[memory]\nimplement = '100T'\n");
    toy.run("build --seeds 2").exits(3).says("runs alone");
}

#[test]
fn a_fault_of_the_machine_is_not_blamed_on_the_design() {
    for line in [
        "ERROR: cannot open netlist.txt: Stale file handle",
        "cat: write error: Input/output error",
        "mkdir: cannot create directory: Read-only file system",
        "OSError: [Errno 24] Too many open files",
        "synth.sh: fork: retry: Resource temporarily unavailable",
    ] {
        let toy = Toy::passing(&[1]);
        toy.on("synth", &format!("echo '{line}'; exit 1")).write("bitsweep.toml", "limits.retries = 1");
        toy.run("build --seeds 1").exits(5).says(line).says("2 attempts");
    }
    let toy = Toy::passing(&[1]);
    toy.on("synth", "echo 'cannot save preferences: Read-only file system'; echo 'ERROR: syntax'; exit 1");
    toy.run("build --seeds 1").exits(1);
}
