//! The search on invented designs, whose truth is known.

use super::noise::NoiseFinding;
use super::simulation::{
    SeedResult, SimulatedBuild, TrialSource, build, combination, new_search, normal, observation, slack,
    stock_race, strategy,
};
use super::*;
use crate::base::Digest;
use crate::flow::ChoiceSpec;
use crate::plan::StrategyInfo;

/// Slack is normal with a deviation of 1 ns. One stock seed in twenty passes, unless `level` is changed.
#[derive(Clone)]
struct InventedDesign {
    revision: u64,
    level: f64,
    /// Name, advantage, seconds of a seed, seconds of its own synthesis.
    strategies: Vec<(&'static str, f64, f64, Option<f64>)>,
    /// Between the estimate and the result.
    correlation: f64,
}

impl InventedDesign {
    fn with(strategies: &[(&'static str, f64, f64, Option<f64>)]) -> Self {
        let strategies = [&[("default", 0.0, 10.0, Some(20.0))], strategies].concat();
        Self { revision: 0, level: -1.645, strategies, correlation: 0.0 }
    }

    fn placers(advantages: [f64; 3]) -> Self {
        Self::with(&[0, 1, 2].map(|index| (["a", "b", "c"][index], advantages[index], 10.0, None)))
    }

    fn revisions(&self, count: u64) -> impl Iterator<Item = Self> {
        (0..count).map(|revision| Self { revision, ..self.clone() })
    }

    /// Builds each revision in turn, keeping the history.
    fn builds(&self, count: u64) -> Vec<SimulatedBuild> {
        let mut history = History::default();
        let next = |design: Self| {
            let built = build(&design, &history, 2, Goal::First, 400);
            built.search.add_to(&mut history, Digest::of_value(&design.revision));
            built
        };
        self.revisions(count).map(next).collect()
    }

    fn speedup(&self) -> f64 {
        let builds = self.builds(150);
        assert!(builds.iter().all(|built| built.closed));
        let race: f64 = self.revisions(150).map(|design| stock_race(&design, 2)).sum();
        race / builds.iter().map(|built| built.seconds).sum::<f64>()
    }

    fn alone(&self, goal: Goal, max_trials: usize) -> SimulatedBuild {
        build(self, &History::default(), 2, goal, max_trials)
    }
}

impl TrialSource for InventedDesign {
    fn strategies(&self) -> Vec<(StrategyInfo, f64)> {
        let describe = |(index, (name, .., own)): (usize, &(&str, f64, f64, Option<f64>))| {
            let synthesis = if index > 0 && own.is_some() { name } else { "" };
            (strategy(name, synthesis, name), own.or(self.strategies[0].3).unwrap())
        };
        self.strategies.iter().enumerate().map(describe).collect()
    }

    fn outcome(&self, trial: &Trial) -> SeedResult {
        let (_, advantage, seconds, _) = *self.strategies.iter().find(|one| one.0 == trial.strategy).unwrap();
        let [placed, routed] = [0, 1].map(|part| normal((self.revision, trial, part)));
        let luck = self.correlation * placed + (1.0 - self.correlation.powi(2)).sqrt() * routed;
        let mean = self.level + advantage;
        SeedResult { estimate: mean + placed + 0.7, slack: mean + luck, placing: 0.4 * seconds, seconds }
    }
}

fn trial(strategy: &str, seed: u64) -> Trial {
    Trial::new(seed, strategy)
}

fn share(builds: &[SimulatedBuild], holds: impl Fn(&Observation) -> bool) -> f64 {
    let seen = || builds.iter().flat_map(|built| &built.seen);
    seen().filter(|seen| holds(seen)).count() as f64 / seen().count() as f64
}

#[test]
fn finds_the_good_strategy_wherever_the_flow_lists_it() {
    for advantages in [[1.5, 0.0, -1.0], [-1.0, 0.0, 1.5]] {
        let speedup = InventedDesign::placers(advantages).speedup();
        assert!(speedup > 2.2, "{advantages:?}: {speedup}");
    }
}

#[test]
fn loses_little_where_every_strategy_hurts() {
    let speedup = InventedDesign::placers([-1.0, -2.0, -4.0]).speedup();
    assert!(speedup > 0.85, "{speedup}");
}

#[test]
fn learns_from_slack_when_no_trial_passes() {
    let design = InventedDesign { level: -6.0, ..InventedDesign::placers([0.0, 0.0, 2.5]) };
    let builds: Vec<SimulatedBuild> =
        design.revisions(20).map(|design| design.alone(Goal::First, 40)).collect();
    assert!(share(&builds, |seen| seen.trial.strategy == "c") > 0.6);
}

#[test]
fn prefers_the_quicker_of_two_equal_strategies() {
    let builds = InventedDesign::with(&[("slow", 0.5, 60.0, None), ("quick", 0.5, 10.0, None)]).builds(60);
    assert!(share(&builds, |seen| seen.trial.strategy == "slow") < 0.1);
}

#[test]
fn a_second_synthesis_takes_an_idle_core_and_otherwise_must_pay_for_itself() {
    let design = InventedDesign::with(&[("placer", 0.0, 10.0, None), ("netlist", 0.0, 10.0, Some(5000.0))]);
    let mut search = new_search(&design, &History::default(), 2, Goal::First);
    search.started(&trial("default", 1));
    assert!(search.candidates(&[trial("default", 1)]).contains(&trial("netlist", 1)));

    let mut slow = design.clone();
    slow.strategies[0].3 = Some(5000.0);
    let builds: Vec<SimulatedBuild> =
        slow.revisions(20).map(|design| build(&design, &History::default(), 1, Goal::First, 8)).collect();
    assert_eq!(share(&builds, |seen| seen.trial.strategy == "netlist"), 0.0);
}

#[test]
fn a_choice_that_loses_takes_its_group_with_it() {
    let next_strategy = |group: &str| {
        let choice = |(name, group): (&str, &str)| format!("name = '{name}'\ngroup = '{group}'\nspread = 9");
        let choices: Vec<ChoiceSpec> =
            [("a", "one"), ("b", group)].map(|one| toml::from_str(&choice(one)).unwrap()).into();
        let [a, b] = [0, 1].map(|index| combination(&choices[index].name, vec![index], &choices));
        let strategies = vec![strategy("default", "", ""), a, b];
        let space = SearchSpace { strategies, choices, refinements: vec![], shared_steps: 1, last_seed: 9 };
        let mut search = Search::new(space, &History::default(), 1, Goal::First);
        for (name, slack) in [("default", -2.0), ("a", -6.0)] {
            let result = SeedResult { estimate: slack, slack, placing: 0.5, seconds: 1.0 };
            search.observe(observation(trial(name, 1), result, 0.1, false));
        }
        search.candidates(&[]).remove(0).strategy
    };
    assert_eq!([next_strategy("one"), next_strategy("other")], ["default", "b"]);
}

#[test]
fn opens_with_the_stock_flow_and_later_with_the_last_winner() {
    let design = InventedDesign::placers([0.0, 0.0, 1.5]);
    let mut history = History::default();
    assert_eq!(new_search(&design, &history, 2, Goal::First).candidates(&[])[0], trial("default", 1));
    let first = design.alone(Goal::First, 400);
    first.search.add_to(&mut history, Digest::of("inputs"));
    let stored = serde_json::to_string(&history).unwrap();
    let again = build(&design, &serde_json::from_str(&stored).unwrap(), 1, Goal::First, 400);
    assert_eq!(again.seen.len(), 1);
    assert_eq!(again.seen[0].trial, first.seen.last().unwrap().trial);

    again.search.add_to(&mut history, Digest::of("inputs"));
    assert_eq!(serde_json::to_string(&history).unwrap(), stored, "a repeated result counted twice");
}

#[test]
fn a_strategy_that_stops_working_is_abandoned() {
    let mut history = History::default();
    for design in InventedDesign::placers([2.0, 0.0, 0.0]).revisions(24) {
        let built = build(&design, &history, 2, Goal::First, 400);
        built.search.add_to(&mut history, Digest::of_value(&design.revision));
    }
    for design in InventedDesign::placers([-4.0, 0.0, 0.0]).revisions(20) {
        let built = build(&design, &history, 2, Goal::First, 400);
        assert!(built.closed);
        assert!(built.seen.iter().filter(|seen| seen.trial.strategy == "a").count() < 40);
    }
}

/// A fixed cut-off after placement throws winners away on designs where placement says little.
#[test]
fn drops_trials_only_where_the_estimate_has_proved_itself() {
    let blind = InventedDesign::placers([0.0; 3]);
    assert!(share(&blind.builds(60), |seen| seen.dropped) < 0.01);

    let telling = InventedDesign { correlation: 0.9, ..blind };
    let builds = telling.builds(60);
    assert!(share(&builds, |seen| seen.dropped) > 0.4);
    let lost = |(design, built): (InventedDesign, &SimulatedBuild)| {
        built.seen.iter().filter(|seen| seen.dropped && design.outcome(&seen.trial).slack >= 0.0).count()
    };
    assert!(telling.revisions(60).zip(&builds).map(lost).sum::<usize>() <= 6);
}

#[test]
fn a_stalled_trial_is_not_credited_with_its_fine_estimate() {
    let design = InventedDesign::placers([0.0; 3]);
    let mut search = design.alone(Goal::First, 4).search;
    let before = search.outlook();
    let stalled = SeedResult { estimate: 50.0, ..design.outcome(&trial("c", 99)) };
    search.observe(observation(trial("c", 99), stalled, 1.0, true));
    assert_eq!(search.outlook().trials, before.trials);
    assert_ne!(search.candidates(&[])[0].strategy, "c");
}

#[test]
fn gives_up_on_a_far_miss_but_never_on_a_rare_pass() {
    for design in (InventedDesign { level: -15.0, ..InventedDesign::placers([0.5, 0.0, -1.0]) }).revisions(30)
    {
        let built = design.alone(Goal::First, 400);
        assert!(built.search.outlook().hopeless && built.seen.len() <= 20, "{}", built.seen.len());
    }
    // One seed in a thousand passes.
    for design in (InventedDesign { level: -3.1, ..InventedDesign::placers([0.0; 3]) }).revisions(200) {
        assert!(!design.alone(Goal::First, 40).search.outlook().hopeless, "{}", design.revision);
    }
}

#[test]
fn tries_every_strategy_before_giving_up() {
    let design = InventedDesign::with(&[("a", 0.0, 10.0, None), ("netlist", 20.0, 10.0, Some(9000.0))]);
    let design = InventedDesign { level: -20.0, ..design };
    assert!(build(&design, &History::default(), 1, Goal::First, 30).closed);
}

#[test]
fn a_strategy_whose_tool_fails_is_retired() {
    let design = InventedDesign::with(&[("netlist", 0.0, 10.0, Some(20.0))]);
    let mut search = new_search(&design, &History::default(), 2, Goal::First);
    let failed = observation(trial("netlist", 1), design.outcome(&trial("netlist", 1)), 1.0, false);
    search.observe(Observation { slack: None, fmax_mhz: None, passed: false, broken: true, ..failed });
    assert_eq!(search.candidates(&[]), [trial("default", 1)]);
}

#[test]
fn the_highest_clock_is_sought_past_the_first_pass_and_however_far_the_target() {
    for level in [3.0, -30.0] {
        let design = InventedDesign { level, correlation: 0.9, ..InventedDesign::placers([0.0, 0.0, 2.0]) };
        let builds: Vec<SimulatedBuild> =
            design.revisions(10).map(|design| design.alone(Goal::Fmax, 40)).collect();
        assert!(builds.iter().all(|built| built.seen.len() == 40));
        assert!(builds.iter().all(|built| built.search.model.best_slack > Some(slack(level + 2.0))));
        assert!(share(&builds, |seen| seen.trial.strategy == "c") > 0.5);
    }
}

#[test]
fn the_same_observations_give_the_same_choices() {
    let design = InventedDesign { level: -4.0, correlation: 0.9, ..InventedDesign::placers([1.0, 0.0, 0.5]) };
    let built = design.alone(Goal::First, 30);
    let mut resumed = new_search(&design, &History::default(), 2, Goal::First);
    built.seen.iter().chain(&built.seen).for_each(|seen| resumed.observe(seen.clone()));
    assert_eq!(resumed.candidates(&[]), built.search.candidates(&[]));
    assert_eq!(resumed.outlook(), built.search.outlook());
}

#[test]
fn the_likely_cost_is_near_the_truth() {
    // One seed in 44 passes, so 30 trials give an even chance.
    let design = InventedDesign { level: -2.0, ..InventedDesign::with(&[]) };
    let outlooks = design.revisions(100).map(|design| design.alone(Goal::First, 20).search.outlook());
    let mut trials: Vec<usize> = outlooks.filter_map(|outlook| Some(outlook.likely_cost?.trials)).collect();
    trials.sort_unstable();
    assert!((15..60).contains(&trials[trials.len() / 2]), "{trials:?}");
}

#[test]
fn advice_names_the_paths_that_fail_in_every_trial() {
    let design = InventedDesign { level: -50.0, ..InventedDesign::with(&[]) };
    let mut search = new_search(&design, &History::default(), 2, Goal::First);
    for seed in 1..=12 {
        assert!(!search.outlook().hopeless);
        let outcome =
            SeedResult { slack: -50.0 - seed as f64 / 10.0, ..design.outcome(&trial("default", seed)) };
        let failing_paths = vec![format!("a -> b{seed}"), "alu -> \x1b[2Jacc".to_owned()];
        search.observe(Observation {
            failing_paths,
            ..observation(trial("default", seed), outcome, 1.0, false)
        });
    }
    assert_eq!(
        search.outlook().to_string(),
        "0 of 12 trials met timing (pass rate 0% to 24%, at 95% confidence); the best slack is -50.100 ns.\n\
         Seeds will not close this: the miss is far larger than the spread between seeds.\n\
         These paths fail in every trial:\n  alu -> \u{fffd}[2Jacc"
    );
}

/// New settings are often praised for what was one lucky seed.
#[test]
fn seed_noise_is_rarely_taken_for_a_change_and_a_real_change_is_found() {
    let run = |name: u64, shift: f64| -> Vec<Slack> {
        (0..10).map(|seed| slack(normal((name, seed)) + shift)).collect()
    };
    let found = |shift: f64, finding: NoiseFinding| {
        let pairs = (0..400).map(|pair| SeedNoise::between(&run(pair, 0.0), &run(pair + 1000, shift)));
        pairs.filter(|noise| noise.finding == finding).count()
    };
    assert!((368..=392).contains(&found(0.0, NoiseFinding::WithinNoise)));
    assert!(found(2.0, NoiseFinding::Better) > 380);
    assert!(found(-2.0, NoiseFinding::Worse) > 380);
    assert_eq!(SeedNoise::between(&run(0, 0.0)[..2], &run(1, 9.0)).finding, NoiseFinding::TooFewTrials);
    assert_eq!(SeedNoise::between(&[slack(1.0); 3], &[slack(1.0); 3]).finding, NoiseFinding::WithinNoise);
}
