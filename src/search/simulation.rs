//! A build in virtual time, with the sweep's rules for slots and shared steps, for invented or recorded trials.

use std::collections::HashMap;

use super::{History, Observation, Search, SearchSpace, decisions};
use crate::base::Digest;
use crate::flow::ChoiceSpec;
use crate::plan::{StrategyInfo, Trial};
use crate::timing::Slack;
use crate::workspace::Goal;

/// One seed, in nanoseconds of slack and in seconds.
#[derive(Clone, Copy)]
pub struct SeedResult {
    pub estimate: f64,
    pub slack: f64,
    pub placing: f64,
    pub seconds: f64,
}

pub trait TrialSource {
    /// Each strategy, stock first, with the seconds of its synthesis.
    fn strategies(&self) -> Vec<(StrategyInfo, f64)>;
    fn outcome(&self, trial: &Trial) -> SeedResult;

    fn choices(&self) -> Vec<ChoiceSpec> {
        Vec::new()
    }

    /// The trial's observation, from a plain one.
    fn in_detail(&self, plain: Observation) -> Observation {
        plain
    }
}

/// Who picks the next trial.
#[derive(Clone, Copy, PartialEq)]
pub enum Chooser {
    Search,
    /// The search, with every trial running to its end.
    PatientSearch,
    /// Each of the first so many strategies in turn.
    RoundRobin(usize),
}

/// When a simulated build stops, besides at a pass for `Goal::First`.
#[derive(Clone, Copy)]
pub struct Limits {
    pub trials: usize,
    pub seconds: f64,
}

pub struct SimulatedBuild {
    pub search: Search,
    pub seconds: f64,
    pub closed: bool,
    pub seen: Vec<Observation>,
}

enum SimulatedPhase {
    Synthesis,
    Placing,
    Routing,
}

/// `synthesis` and `implementation` name the strategy's options for the two steps. Stock's are empty.
pub fn strategy(name: &str, synthesis: &str, implementation: &str) -> StrategyInfo {
    StrategyInfo {
        name: name.to_owned(),
        first_step: usize::from(synthesis.is_empty()),
        choices: Vec::new(),
        synthesis: Digest::of(synthesis),
        implementation: Digest::of(implementation),
    }
}

pub fn is_for_placement(choice: &ChoiceSpec) -> bool {
    choice.options.contains_key("implement")
}

/// The strategy that makes the choices at these indices of `all`.
pub fn combination(name: &str, made: Vec<usize>, all: &[ChoiceSpec]) -> StrategyInfo {
    let (later, shared): (Vec<usize>, Vec<usize>) =
        made.iter().partition(|&&index| is_for_placement(&all[index]));
    let [shared, later] =
        [shared, later].map(|set| set.iter().map(|index| format!("{index} ")).collect::<String>());
    StrategyInfo { choices: made, ..strategy(name, &shared, &later) }
}

pub fn new_search(source: &impl TrialSource, history: &History, slots: usize, goal: Goal) -> Search {
    let space = SearchSpace {
        strategies: source.strategies().into_iter().map(|(strategy, _)| strategy).collect(),
        choices: source.choices(),
        refinements: Vec::new(),
        shared_steps: 1,
        last_seed: u64::MAX,
    };
    Search::new(space, history, slots, goal)
}

pub fn slack(ns: f64) -> Slack {
    Slack::from_ns(ns).unwrap()
}

pub fn observation(trial: Trial, outcome: SeedResult, setup: f64, dropped: bool) -> Observation {
    let routed = Some(outcome.slack).filter(|_| !dropped);
    Observation {
        trial,
        slack: routed.map(slack),
        passed: routed.is_some_and(|slack| slack >= 0.0),
        fmax_mhz: routed.map(|slack| 1000.0 / (20.0 - slack)),
        estimate: Some(slack(outcome.estimate)),
        estimate_seconds: Some(outcome.placing),
        dropped,
        step_seconds: vec![setup, if dropped { outcome.placing } else { outcome.seconds }],
        failing_paths: Vec::new(),
        hinted: Vec::new(),
        suited_refinements: Vec::new(),
        broken: false,
    }
}

pub fn build(
    source: &impl TrialSource,
    history: &History,
    slots: usize,
    goal: Goal,
    trials: usize,
) -> SimulatedBuild {
    let search = new_search(source, history, slots, goal);
    simulate(source, search, Chooser::Search, goal, Limits { trials, seconds: f64::MAX })
}

/// Seconds for one synthesis, then stock seeds in every slot until the first pass.
pub fn stock_race(source: &impl TrialSource, slots: usize) -> f64 {
    let search = new_search(source, &History::default(), slots, Goal::First);
    simulate(source, search, Chooser::RoundRobin(1), Goal::First, Limits { trials: 1000, seconds: f64::MAX })
        .seconds
}

pub fn simulate(
    source: &impl TrialSource,
    mut search: Search,
    chooser: Chooser,
    goal: Goal,
    limits: Limits,
) -> SimulatedBuild {
    let strategies = source.strategies();
    let netlists: HashMap<&str, (Digest, f64)> =
        strategies.iter().map(|(one, seconds)| (one.name.as_str(), (one.synthesis, *seconds))).collect();
    let netlist = |trial: &Trial| netlists[trial.strategy.as_str()];
    let mut ready_at: HashMap<Digest, f64> = HashMap::new();
    let mut turns = vec![0; strategies.len()];
    let mut running: Vec<(f64, Trial, SimulatedPhase)> = Vec::new();
    let (mut now, mut seen) = (0.0, Vec::<Observation>::new());
    loop {
        while running.len() < search.model.slots && seen.len() + running.len() < limits.trials {
            let is_free = |trial: &Trial| ready_at.get(&netlist(trial).0).is_none_or(|ready| *ready <= now);
            let trial = match chooser {
                Chooser::RoundRobin(width) => {
                    let next = |index: usize| Trial::new(turns[index] + 1, &strategies[index].0.name);
                    // With no other strategy to turn to, a slot waits for the synthesis.
                    let index =
                        (0..width).min_by_key(|&index| (!is_free(&next(index)), turns[index])).unwrap();
                    let trial = next(index);
                    turns[index] += 1;
                    trial
                }
                _ => {
                    let trials: Vec<Trial> = running.iter().map(|(_, trial, _)| trial.clone()).collect();
                    let Some(trial) = search.candidates(&trials).into_iter().find(is_free) else { break };
                    search.started(&trial);
                    trial
                }
            };
            let (digest, seconds) = netlist(&trial);
            running.push((
                ready_at.entry(digest).or_insert(now + seconds).max(now),
                trial,
                SimulatedPhase::Synthesis,
            ));
        }
        running.sort_by(|one, other| other.0.total_cmp(&one.0));
        let Some((time, trial, phase)) = running.pop().filter(|(time, ..)| *time <= limits.seconds) else {
            break;
        };
        now = time;
        let outcome = source.outcome(&trial);
        match phase {
            SimulatedPhase::Synthesis => {
                running.push((now + outcome.placing, trial, SimulatedPhase::Placing))
            }
            SimulatedPhase::Placing
                if chooser != Chooser::Search || !search.should_drop(&trial, slack(outcome.estimate)) =>
            {
                running.push((now + outcome.seconds - outcome.placing, trial, SimulatedPhase::Routing));
            }
            SimulatedPhase::Placing | SimulatedPhase::Routing => {
                let (setup, is_dropped) = (netlist(&trial).1, matches!(phase, SimulatedPhase::Placing));
                let ended = source.in_detail(observation(trial, outcome, setup, is_dropped));
                if !matches!(chooser, Chooser::RoundRobin(_)) {
                    search.observe(ended.clone());
                }
                let has_closed = goal == Goal::First && ended.passed;
                seen.push(ended);
                if has_closed || decisions::hopeless(&search.model) {
                    break;
                }
            }
        }
    }
    SimulatedBuild { closed: seen.iter().any(|seen| seen.passed), search, seconds: now, seen }
}

/// A standard normal value that depends only on `name`.
pub fn normal(name: impl serde::Serialize) -> f64 {
    let digits = crate::base::Digest::of_value(&name).to_string();
    let uniform =
        |at: usize| (f64::from(u32::from_str_radix(&digits[at..at + 8], 16).unwrap()) + 0.5) / 2_f64.powi(32);
    (-2.0 * uniform(0).ln()).sqrt() * (std::f64::consts::TAU * uniform(8)).cos()
}
