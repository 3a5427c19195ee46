//! What each strategy is likely to score, as a normal distribution that trials narrow.
//!
//! A strategy's mean score in one build is the sum of four things: the build's level, which is unknown after an
//! edit; lasting advantages on this design, of the strategy or of each choice that it combines; the luck of its
//! netlist; and the luck of its other options. Every edit draws the luck anew, so only the advantages carry
//! over to the next build. All are in deviations of the seed noise, so no constant depends on a device or a clock.

use std::collections::{BTreeSet, HashMap};

use super::statistics::Moments;
use super::strategy::StrategyStats;
use crate::flow::ChoiceSpec;

/// The seed noise as a percentage of the clock, by which a choice's declared gains become deviations.
pub const USUAL_NOISE_PERCENT: f64 = 3.5;
/// The advantage expected of a flow's first strategy over stock; each later one gets a share of the last.
const FIRST_ADVANTAGE: f64 = 0.8;
const RANK_SHARE: f64 = 0.85;
const ADVANTAGE_DEVIATION: f64 = 0.6;
/// Another synthesis moves the result further than other placer options do, for better or worse.
const NETLIST_ADVANTAGE_DEVIATION: f64 = 1.0;
/// Some designs gain from every choice for synthesis, and some from none. This share of each gain goes with the others.
const RESPONSE_DEVIATION: f64 = 0.5;
/// The choices of a group are ways of doing one thing, so they have this share of their variance in common.
const GROUP_SHARE: f64 = 0.8;
/// This also stands for what choices do to each other.
const NETLIST_LUCK: f64 = 0.8;
const OPTION_LUCK: f64 = 0.25;
/// How far an advantage moves from one build to the next, so that old evidence fades.
const DRIFT: f64 = 0.12;
const UNKNOWN_LEVEL: f64 = 100.0;

#[derive(Clone, Debug)]
pub struct Belief {
    /// Those of the choices, and then those of the strategies that are no combination.
    advantages: Unknowns,
    /// For each strategy, the indices of the advantages that it has.
    terms: Vec<Vec<usize>>,
}

/// A strategy's mean score and how uncertain it is, in the units of the scores.
#[derive(Clone, Copy, Debug)]
pub struct Guess {
    pub mean: f64,
    pub variance: f64,
}

/// Jointly normal quantities: the state of a Kalman filter.
#[derive(Clone, Debug, Default)]
struct Unknowns {
    mean: Vec<f64>,
    covariance: Vec<Vec<f64>>,
}

impl Unknowns {
    /// Adds one that is independent of the others, and returns its index.
    fn push(&mut self, mean: f64, deviation: f64) -> usize {
        let index = self.mean.len();
        self.mean.push(mean);
        self.covariance.iter_mut().for_each(|row| row.push(0.0));
        self.covariance.push(vec![0.0; index + 1]);
        self.covariance[index][index] = deviation * deviation;
        index
    }

    /// Adds a cause that moves all of them together, each by its own deviation.
    fn share(&mut self, deviations: &[f64]) {
        for (row, one) in self.covariance.iter_mut().zip(deviations) {
            row.iter_mut().zip(deviations).for_each(|(cell, other)| *cell += one * other);
        }
    }

    fn sum(&self, terms: &[usize]) -> Guess {
        let covariances =
            terms.iter().flat_map(|&row| terms.iter().map(move |&column| self.covariance[row][column]));
        Guess {
            mean: terms.iter().map(|&term| self.mean[term]).sum(),
            variance: covariances.sum::<f64>().max(0.0),
        }
    }

    /// Takes a measurement of the sum of `terms`, which has this variance.
    fn measure(&mut self, terms: &[usize], value: f64, variance: f64) {
        let expected = self.sum(terms);
        let links: Vec<f64> =
            self.covariance.iter().map(|row| terms.iter().map(|&term| row[term]).sum()).collect();
        for ((mean, cells), link) in self.mean.iter_mut().zip(&mut self.covariance).zip(&links) {
            let gain = link / (expected.variance + variance);
            *mean += gain * (value - expected.mean);
            cells.iter_mut().zip(&links).for_each(|(cell, link)| *cell -= gain * link);
        }
    }

    fn truncate(&mut self, size: usize) {
        self.mean.truncate(size);
        self.covariance.truncate(size);
        self.covariance.iter_mut().for_each(|row| row.truncate(size));
    }
}

/// The deviation that accounts for `share` of the variance of a choice's advantage.
fn part_of_spread(choice: &ChoiceSpec, share: f64) -> f64 {
    share.sqrt() * choice.spread / USUAL_NOISE_PERCENT
}

impl Belief {
    /// Before any build. Strategies come in the flow's order: stock, then the most promising.
    pub fn new(strategies: &[StrategyStats], choices: &[ChoiceSpec]) -> Self {
        let mut advantages = Unknowns::default();
        for choice in choices {
            let own = if choice.group.is_some() { 1.0 - GROUP_SHARE } else { 1.0 };
            advantages.push(choice.gain / USUAL_NOISE_PERCENT, part_of_spread(choice, own));
        }
        for group in choices.iter().filter_map(|choice| choice.group.as_ref()).collect::<BTreeSet<_>>() {
            let common = |choice: &ChoiceSpec| {
                part_of_spread(choice, if choice.group.as_ref() == Some(group) { GROUP_SHARE } else { 0.0 })
            };
            advantages.share(&choices.iter().map(common).collect::<Vec<_>>());
        }
        let is_for_placement =
            |index| strategies.iter().any(|one| !one.own_netlist && one.choices.contains(&index));
        let shared: Vec<f64> = (advantages.mean.iter().enumerate())
            .map(|(index, gain)| if is_for_placement(index) { 0.0 } else { RESPONSE_DEVIATION * gain })
            .collect();
        advantages.share(&shared);
        // Beside choices, a strategy of another kind is most likely the user's own, written for this design.
        let best = strategies
            .iter()
            .map(|stats| advantages.sum(&stats.choices).mean)
            .fold(FIRST_ADVANTAGE, f64::max);
        let mut promises = std::iter::successors(Some(best), |last| Some(last * RANK_SHARE));
        let terms = |(index, stats): (usize, &StrategyStats)| {
            if stats.is_combination() {
                return stats.choices.clone();
            }
            let promise = if index == 0 { 0.0 } else { promises.next().unwrap_or_default() };
            let deviation = if stats.own_netlist { NETLIST_ADVANTAGE_DEVIATION } else { ADVANTAGE_DEVIATION };
            vec![advantages.push(promise, deviation.max(promise / 2.0))]
        };
        Self { terms: strategies.iter().enumerate().map(terms).collect(), advantages }
    }

    /// The same belief, with these percentages added to the choices' gains.
    pub fn shifted(&self, percentages: &[f64]) -> Self {
        let mut shifted = self.clone();
        for (mean, percent) in shifted.advantages.mean.iter_mut().zip(percentages) {
            *mean += percent / USUAL_NOISE_PERCENT;
        }
        shifted
    }

    /// Takes in one build's scores by strategy. Returns the belief to start the next build with,
    /// and the guess for each strategy in this one.
    pub fn after(&self, strategies: &[StrategyStats], scores: &[Moments], noise: f64) -> (Self, Vec<Guess>) {
        let origin = scores.iter().find(|score| score.count > 0.0).map_or(0.0, |score| score.mean);
        let mut state = self.advantages.clone();
        let level = state.push(0.0, UNKNOWN_LEVEL);
        // Luck joins the state only once it has been measured, since most combinations never run.
        let (mut netlists_luck, mut options_luck) = (HashMap::new(), HashMap::new());
        for (index, score) in scores.iter().enumerate().filter(|(_, score)| score.count > 0.0) {
            let netlist = *netlists_luck
                .entry(strategies[index].netlist)
                .or_insert_with(|| state.push(0.0, NETLIST_LUCK));
            let options = *options_luck.entry(index).or_insert_with(|| state.push(0.0, OPTION_LUCK));
            let terms = [&self.terms[index][..], &[level, netlist, options]].concat();
            state.measure(&terms, (score.mean - origin) / noise, 1.0 / score.count);
        }
        let guess = |(index, stats): (usize, &StrategyStats)| {
            let luck =
                [(netlists_luck.get(&stats.netlist), NETLIST_LUCK), (options_luck.get(&index), OPTION_LUCK)];
            let measured = luck.iter().filter_map(|(term, _)| term.copied());
            let unmeasured: f64 =
                luck.iter().filter(|(term, _)| term.is_none()).map(|(_, size)| size * size).sum();
            let sum = state
                .sum(&self.terms[index].iter().copied().chain([level]).chain(measured).collect::<Vec<_>>());
            Guess { mean: origin + sum.mean * noise, variance: (sum.variance + unmeasured) * noise * noise }
        };
        let guesses = strategies.iter().enumerate().map(guess).collect();
        state.truncate(level);
        state.covariance.iter_mut().enumerate().for_each(|(index, row)| row[index] += DRIFT * DRIFT);
        (Self { advantages: state, terms: self.terms.clone() }, guesses)
    }

    /// The guesses for a build that has no result yet, as if stock's usual score were known to be 0.
    pub fn before(&self) -> Vec<Guess> {
        let stock = self.terms.first().map_or(0.0, |terms| self.advantages.sum(terms).mean);
        let guess = |terms: &Vec<usize>| {
            let Guess { mean, variance } = self.advantages.sum(terms);
            Guess { mean: mean - stock, variance: variance + NETLIST_LUCK.powi(2) + OPTION_LUCK.powi(2) }
        };
        self.terms.iter().map(guess).collect()
    }
}
