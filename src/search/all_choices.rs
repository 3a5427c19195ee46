//! The search among every combination of the iCE40 flow's choices, on invented designs that they help or do not.
//!
//! A recording has too few strategies to show what the search wastes on one new netlist after another.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::simulation::{SeedResult, TrialSource, build, combination, is_for_placement, normal, strategy};
use super::statistics::Moments;
use super::{History, Observation};
use crate::flow::{ChoiceSpec, Flow, STOCK_STRATEGY, combinations};
use crate::plan::{StrategyInfo, Trial};
use crate::workspace::Goal;

const PERIOD_NS: f64 = 10.0;
/// How far above its mean one seed in twenty lies, in deviations.
const ONE_IN_TWENTY: f64 = 1.645;
const SECONDS_OF_A_SEED: f64 = 1.0;
/// How many seeds each of two slots runs, on average, until one of them passes.
const ROUNDS_BY_HAND: f64 = 10.26;

/// A standard normal value that mostly follows the first of two such values.
fn blend(main: f64, other: f64) -> f64 {
    0.9 * main + 0.436 * other
}

/// All gains, luck and noise are in per cent of the period.
struct DesignWithChoices<'a> {
    number: u64,
    choices: &'a [ChoiceSpec],
    strategies: &'a IndexMap<String, StrategyInfo>,
    /// The share of its declared gain that a choice for synthesis gives. At 0, such choices can only hurt.
    response: f64,
}

impl DesignWithChoices<'_> {
    fn luck(&self, of: impl serde::Serialize) -> f64 {
        normal((self.number, of))
    }

    fn gain(&self, choice: &ChoiceSpec) -> f64 {
        let group = choice.group.as_ref().unwrap_or(&choice.name);
        let own = choice.spread * blend(self.luck(("group", group)), self.luck(&choice.name));
        match self.response {
            _ if is_for_placement(choice) => choice.gain * 0.7 + own * 0.7,
            0.0 => -own.abs() / 2.0,
            response => response * choice.gain + own * 0.7,
        }
    }
}

impl TrialSource for DesignWithChoices<'_> {
    fn strategies(&self) -> Vec<(StrategyInfo, f64)> {
        let stock = 1.5 * (0.4 * self.luck("synthesis")).exp();
        let seconds = |one: &StrategyInfo| if one.first_step == 0 { 1.5 * stock } else { stock };
        self.strategies.values().map(|one| (one.clone(), seconds(one))).collect()
    }

    fn choices(&self) -> Vec<ChoiceSpec> {
        self.choices.to_vec()
    }

    fn outcome(&self, trial: &Trial) -> SeedResult {
        let one = &self.strategies[&trial.strategy];
        let noise = 3.0 * (0.3 * self.luck("noise")).exp();
        let netlist = if one.first_step == 0 { 0.7 * noise * self.luck(one.synthesis) } else { 0.0 };
        let mean: f64 = one.choices.iter().map(|&index| self.gain(&self.choices[index])).sum();
        let [placed, routed] = [0, 1].map(|part| self.luck((trial, part)));
        let ns = |seed: f64| {
            PERIOD_NS * (1.0 - (-(mean + netlist + noise * (seed - ONE_IN_TWENTY)) / 100.0).exp())
        };
        let (estimate, slack) = (ns(placed), ns(blend(placed, routed)));
        let cost: f64 = one.choices.iter().map(|&index| self.choices[index].cost).product();
        let seconds = cost * SECONDS_OF_A_SEED;
        SeedResult { estimate, slack, placing: 0.7 * seconds, seconds }
    }

    fn in_detail(&self, plain: Observation) -> Observation {
        Observation { fmax_mhz: plain.slack.map(|slack| 1000.0 / (PERIOD_NS - slack.ns())), ..plain }
    }
}

/// How many times sooner than stock seeds the search has a pass.
fn speedup(response: f64) -> f64 {
    let mut choices = Flow::from_overlay(&BTreeMap::new(), "ice40").unwrap().spec.choices;
    choices.retain(|choice| !choice.moves_registers);
    let combined =
        combinations(&choices).unwrap().into_iter().map(|one| combination(&one.name, one.choices, &choices));
    let strategies = [strategy(STOCK_STRATEGY, "", "")].into_iter().chain(combined);
    let strategies = strategies.map(|one| (one.name.clone(), one)).collect();
    let time_against_stock = |number| {
        let design = DesignWithChoices { number, choices: &choices, strategies: &strategies, response };
        let by_hand = design.strategies()[0].1 + ROUNDS_BY_HAND * SECONDS_OF_A_SEED;
        build(&design, &History::default(), 2, Goal::First, 200).seconds / by_hand
    };
    1.0 / (0..100).map(time_against_stock).collect::<Moments>().mean
}

#[test]
fn keeps_up_with_stock_seeds_where_no_netlist_is_better() {
    let speedup = speedup(0.0);
    assert!(speedup > 0.9, "{speedup}");
}

#[test]
fn finds_a_better_netlist_where_the_gains_are_small() {
    let speedup = speedup(0.2);
    assert!(speedup > 2.0, "{speedup}");
}
