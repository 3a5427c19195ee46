use crate::support::toy::Toy;
use crate::{SOURCE, slack_ps};

/// Builds a new revision whose slack is `sum`, and returns the run's id.
fn run_with(toy: &Toy, sum: &str, seeds: &str) -> String {
    toy.append(SOURCE, "// edited\n");
    toy.on("implement", &slack_ps(sum));
    let document = toy.run(&format!("build --json --goal best --seeds {seeds}")).json();
    document["run"].as_str().unwrap().to_owned()
}

/// Whether new settings are better is often argued from one lucky seed.
#[test]
fn two_runs_are_compared_as_distributions() {
    let toy = Toy::passing(&[]);
    let before = run_with(&toy, "luck - 500", "1..8");
    let lucky = run_with(&toy, "luck - 500 + (seed == 2) * 300", "1..8");
    let better = run_with(&toy, "luck - 100", "1..8");
    toy.run(&format!("compare {before} {lucky}")).exits(0).says("within seed noise").never_says("flatters");
    toy.run(&format!("compare {better} {before}/demo")).exits(0).says("worse by more than seed noise");

    let noise = &toy.run(&format!("compare --json {before} {better}")).exits(0).json()["seed_noise"];
    assert_eq!(noise["finding"], "better");
    let [low, high] = [0, 1].map(|end| noise["interval_ns"][end].as_f64().unwrap());
    assert!(0.2 < low && low < 0.4 && (low + high - 0.8).abs() < 1e-9, "{noise}");

    let single = run_with(&toy, "luck", "1");
    toy.run(&format!("compare {before} {single}")).exits(0).says("Too few trials");
    toy.run(&format!("compare {before} {single}/other")).exits(2).says(&format!("{single}/demo/toy"));
}
