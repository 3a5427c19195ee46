use crate::support::toy::Toy;
use crate::{slack_ps, trials};

#[test]
fn a_far_miss_ends_the_search_early_and_says_why() {
    let toy = Toy::passing(&[]);
    toy.on("implement", &slack_ps("luck - 9000"));
    let document = toy.run("build --json --max-trials 200").exits(3).json();
    assert_eq!(document["builds"][0]["stop_reason"], "hopeless");
    assert!(trials(&document).len() < 30);
    toy.run("status").says("Seeds will not close this");
}

#[test]
fn a_near_miss_is_not_hopeless_and_gets_a_likely_cost() {
    let toy = Toy::passing(&[]);
    toy.on("implement", &slack_ps("luck - 420"));
    let ran =
        toy.run("build --max-trials 16").exits(3).says("0 of 16 trials met timing (pass rate 0% to 19%");
    ran.says("An even chance of closing takes about").never_says("will not close");
}

/// Seed 10 looks hopeless after placement, and would take for ever to route. Seed 12 passes.
fn with_estimates(estimate: &str) -> Toy {
    let toy = Toy::passing(&[]);
    toy.on("implement", &slack_ps(estimate))
        .on_seed(10, "slack=-3.000")
        // With a poor estimate, the seed that passes could be dropped before it ends.
        .on_seed(12, "slack=0.010")
        .on("implement", "echo placed $slack");
    toy.on("implement", &slack_ps("luck - 450 + seed % 3 * 10"));
    toy.on_seed(10, &Toy::gate("routed")).on_seed(12, "slack=0.010");
    toy
}

fn finishes_seed_10(toy: &Toy, arguments: &str) {
    let build = toy.spawn(arguments);
    toy.wait_for("start implement 10");
    crate::support::wait_until("the estimate is read", || toy.run("status").text().contains("-3.000"));
    toy.open("routed");
    assert_eq!(trials(&crate::support::Ran::from(build).exits(0).json())[9]["state"], "finished");
}

#[test]
fn a_trial_is_dropped_on_an_estimate_that_has_proved_itself() {
    let document = with_estimates("luck - 450").run("build --json --jobs 1").exits(0).json();
    assert_eq!(trials(&document)[9]["state"], "dropped");
}

#[test]
fn a_trial_that_is_dropped_on_a_positive_estimate_says_what_it_would_route_to() {
    let toy = Toy::passing(&[]);
    toy.on("implement", &slack_ps("luck + 2550")).on_seed(10, "slack=0.188").on_seed(12, "slack=3.010");
    toy.on("implement", "echo placed $slack").on("implement", &slack_ps("luck - 450"));
    toy.on_seed(10, &Toy::gate("routed")).on_seed(12, "slack=0.010");
    toy.run("build --jobs 1").exits(0).says("likely to route to -2.812 ns (placement estimated +0.188 ns)");
}

#[test]
fn an_estimate_that_foretells_nothing_drops_nothing() {
    finishes_seed_10(&with_estimates("-50 - luck"), "build --json --jobs 1");
}

#[test]
fn listed_seeds_are_dropped_only_when_the_user_allows_it() {
    finishes_seed_10(&with_estimates("luck - 450"), "build --json --jobs 1 --seeds 1..12");
    let allowed = with_estimates("luck - 450");
    allowed.append(crate::MANIFEST, "[sweep]\nearly_stop = true\n");
    let document = allowed.run("build --json --jobs 1 --seeds 1..12").exits(0).json();
    assert_eq!(trials(&document)[9]["state"], "dropped");
}

/// A router can loop for hours and keep logging, so silence is no test.
#[test]
#[ignore = "slow: waits for time limits"]
fn a_router_that_logs_without_converging_gives_way_to_the_next_seed() {
    let toy = Toy::passing(&[2]);
    toy.on_seed(
        1,
        "echo remaining 40; while [ -d \"$TOY\" ]; do echo remaining $((41 + RANDOM % 9)); sleep 0.05; done",
    );
    toy.run("build --jobs 1").exits(0).says("no longer converges");
    assert_eq!(toy.latest_seed(), 2);
    assert_eq!(toy.processes(), [""; 0]);
}
