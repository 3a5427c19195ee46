use serde_json::Value;

use crate::support::BINARY;
use crate::support::toy::Toy;

/// Python's parser is the judge of what is well formed.
fn junit(toy: &Toy, query: &str) -> String {
    let script = format!(
        "import xml.etree.ElementTree as x; root = x.parse('out/junit.xml').getroot(); print({query})"
    );
    let ran = crate::support::Ran(toy.command("python3").args(["-c", &script]).output().unwrap());
    ran.exits(0).stdout().trim().to_owned()
}

#[test]
fn seeds_that_missed_before_a_pass_are_reruns_of_a_green_case() {
    let toy = Toy::passing(&[3]);
    toy.run("build --seeds 1..3 --jobs 1 --junit out/junit.xml").exits(0);
    assert_eq!(junit(&toy, "root.get('tests'), root.get('failures'), root.get('errors')"), "1 0 0");
    assert_eq!(
        junit(&toy, "[e.tag for e in root.find('.//testcase')]"),
        "['flakyFailure', 'flakyFailure', 'system-out']"
    );
}

#[test]
fn a_failure_is_a_red_case_and_its_text_stays_text() {
    let toy = Toy::passing(&[]);
    toy.on("synth", r"printf 'ERROR: <b>&]]> | *x* \033[31m\n'; exit 1");
    toy.run("build --junit out/junit.xml --summary out/summary.md").exits(1).never_says("\u{1b}");
    assert!(junit(&toy, "root.find('.//failure').text").contains("<b>&]]> | *x*"));
    let summary = toy.read("out/summary.md");
    assert!(
        !summary.contains("<b>") && !summary.contains(" *x* ") && summary.contains("| 1 | default | error |"),
        "{summary}"
    );
}

#[test]
fn a_refused_build_still_writes_json_and_junit() {
    let toy = Toy::passing(&[]);
    let document = toy.run("build dmeo --json --junit out/junit.xml").exits(2).json();
    assert_eq!(document["error"]["help"], "did you mean `demo`?");
    assert_eq!(junit(&toy, "root.get('errors')"), "1");
    assert_eq!(toy.run("build --seeds x --json").exits(2).json()["exit"], 2);
    toy.run("build --junit /dev/null/junit.xml").exits(2);
    assert_eq!(toy.events(), [""; 0]);
}

#[test]
fn events_are_a_stream_of_json_lines() {
    let toy = Toy::passing(&[1]);
    let stream = toy.run("build --seeds 1 --events -").exits(0).stdout();
    let events = stream
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["event"].as_str().unwrap().to_owned());
    let expected = "run_started build_started trial_started step_started step_ended step_started step_ended \
                    trial_ended step_started step_ended build_ended run_ended";
    assert_eq!(events.collect::<Vec<_>>().join(" "), expected);
}

#[test]
fn a_pipe_gets_plain_lines_and_a_terminal_live_ones() {
    let mut toy = Toy::passing(&[1, 2]);
    toy.env("TERM", "xterm");
    toy.on_seed(
        2,
        "echo 'placed -0.250'; until grep -aq 'route.*-0.250 ns' \"$TOY/../screen\"; do sleep 0.05; done",
    );
    toy.run("build --seeds 1").exits(0).says("implement started").never_says("\u{1b}");
    toy.shell(&format!("script -qefc \"'{BINARY}' build --seeds 2 --budget 2m\" screen"))
        .exits(0)
        .says("\u{1b}[")
        .never_says("implement started");
}

#[test]
fn a_closed_pipe_does_not_end_the_build() {
    let toy = Toy::passing(&[2]);
    toy.shell(&format!("'{BINARY}' build --seeds 1,2 2>&1 | true")).exits(0);
    assert_eq!(toy.latest_seed(), 2);
}
