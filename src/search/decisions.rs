//! The search's decisions. Each compares the time to a pass that one course or another is expected to take.

use super::model::{FIRST_THRESHOLD, Model};
use super::statistics::Moments;
use super::strategy::StrategyStats;
use crate::plan::Trial;
use crate::timing::Slack;

/// Strategies are ranked as if the target lay at most this many deviations above the best of them.
/// Further out, the normal curve is a poor guide and would hide every difference in cost.
const FURTHEST_THRESHOLD: f64 = 2.5;
/// Added to a strategy's mean, in deviations of that mean, since a trial also teaches about its strategy.
const OPTIMISM: f64 = 0.5;
/// Real slack is skewed, and may never reach what the normal curve promises. So each trial that a strategy has
/// had adds this many to those that it is expected to need.
const DOUBT_PER_TRIAL: f64 = 0.5;
/// There is always another combination to hope for. So each netlist that has been tried adds this many syntheses to
/// what a new combination is expected to need. A search for the highest clock has no such doubt, since a seed beats the
/// best so far by little, and a netlist may beat it by much.
const DOUBT_PER_NETLIST: f64 = 2.0;
/// A slot is better left free than filled with a trial this many times slower to close than the best.
const MOST_TIMES_SLOWER: f64 = 12.0;
/// What a synthesis is taken to cost, in seeds, until one has been timed.
const SETUP_IN_SEEDS: f64 = 1.0;

/// Among combinations, stock seeds get one trial in so many, unless their mean misses by this many deviations.
const STOCK_EVERY: usize = 6;
const STOCKS_REACH: f64 = 3.0;

/// The third trial and every eighth after it run to their end, to keep the estimate under test.
const AUDIT_EVERY: usize = 8;
const FIRST_AUDIT: usize = 2;

const HOPELESS_TRIALS: usize = 12;
/// How far below the target, in widened deviations, a strategy's mean and the best trial lie.
const HOPELESS_MEAN: f64 = 4.5;
const HOPELESS_BEST: f64 = 2.0;
/// Of a combination that has not run, of which there are too many to try them all.
const HOPELESS_CHANCE: f64 = 0.001;

pub(super) fn candidates(model: &Model, running: &[Trial]) -> Vec<Trial> {
    let fresh = running.iter().filter(|trial| !trial.is_refined());
    let running: Vec<&StrategyStats> =
        fresh.filter_map(|trial| Some(&model.strategies[model.index_of(trial)?])).collect();
    let top = model.usable_strategies().map(|(index, _)| model.guesses[index].mean).fold(f64::MIN, f64::max);
    let threshold = if model.samples.is_empty() {
        FIRST_THRESHOLD
    } else {
        model.threshold().min(top + FURTHEST_THRESHOLD * model.noise)
    };
    // When nothing tried so far comes near, only a strategy that is still unknown can help.
    let needs_untried = all_tried_miss_far(model);
    let mut ranked: Vec<(bool, f64, &StrategyStats)> = model
        .usable_strategies()
        .map(|(index, stats)| {
            let is_alike = |other: &&&StrategyStats| {
                other.name == stats.name || stats.is_combination() && other.netlist == stats.netlist
            };
            let time = time_to_pass(model, index, threshold, running.iter().filter(is_alike).count());
            let is_unknown = needs_untried && stats.started == 0 && !stats.is_combination();
            (is_unknown || index == 0 && is_stocks_turn(model), time, stats)
        })
        .collect();
    ranked.sort_by(|one, other| other.0.cmp(&one.0).then(one.1.total_cmp(&other.1)));

    // The best strategy may be waiting for its own synthesis, so the best one with none always stays.
    let fallback = ranked.iter().position(|(.., stats)| !stats.own_netlist);
    let limit = ranked.iter().map(|(_, time, _)| time * MOST_TIMES_SLOWER).fold(f64::MAX, f64::min);
    let synthesising =
        running.iter().filter(|stats| stats.own_netlist && !model.netlists[stats.netlist].is_scored).count();
    let worth_a_slot = |rank: usize, goes_first: bool, time: f64, stats: &StrategyStats| {
        let too_many_syntheses = stats.own_netlist
            && !stats.is_combination()
            && !model.netlists[stats.netlist].is_started
            && synthesising >= model.slots.div_ceil(2);
        Some(rank) == fallback
            || ((goes_first || time <= limit) && !(too_many_syntheses && fallback.is_some()))
    };
    let mut trials: Vec<Trial> = (ranked.iter().enumerate())
        .filter(|(rank, (goes_first, time, stats))| worth_a_slot(*rank, *goes_first, *time, stats))
        .map(|(_, (.., stats))| Trial::new(model.next_seed(stats), &stats.name))
        .collect();
    if let Some(first_trial) = model.first_trial.as_ref().filter(|trial| !model.started.contains_key(trial)) {
        trials.retain(|trial| trial.strategy != first_trial.strategy);
        trials.insert(0, first_trial.clone());
    }
    trials
}

/// The model may be wrong about a design, and the user would have tried these seeds by hand.
fn is_stocks_turn(model: &Model) -> bool {
    let StrategyStats { started, scores, .. } = &model.strategies[0];
    let reach = STOCKS_REACH * model.noise * (1.0 + 1.0 / scores.count).sqrt();
    model.has_choices()
        && (started + 1) * STOCK_EVERY <= model.started.len() + 1
        && model.threshold() - scores.mean < reach
}

/// The seconds in which fresh trials of the best strategy are expected to give a pass.
pub(super) fn time_afresh(model: &Model) -> f64 {
    let times = model.usable_strategies().map(|(index, _)| time_to_pass(model, index, model.threshold(), 1));
    times.fold(f64::MAX, f64::min)
}

pub(super) fn should_drop(model: &Model, trial: &Trial, estimate: Slack) -> bool {
    let audited = model.started.get(trial).is_none_or(|order| order % AUDIT_EVERY == FIRST_AUDIT);
    // The last winner always runs to its end, and a search for the best has no threshold before its first
    // result.
    let unjudged =
        model.best_score.is_none() && (model.by_fmax() || model.first_trial.as_ref() == Some(trial));
    !audited && !unjudged && model.is_poor(estimate)
}

pub(super) fn hopeless(model: &Model) -> bool {
    model.passes == 0
        && !model.by_fmax()
        && model.samples.len() >= HOPELESS_TRIALS
        && model.usable_strategies().all(|(index, stats)| {
            let is_tried = stats.scores.count > 0.0 || stats.unscored > 0;
            is_tried
                || stats.is_combination() && model.chance(index, model.threshold(), 0.0) < HOPELESS_CHANCE
        })
        && all_tried_miss_far(model)
}

fn all_tried_miss_far(model: &Model) -> bool {
    let tried = || model.strategies.iter().map(|stats| &stats.scores).filter(|scores| scores.count > 0.0);
    let freedom = model.usual_noise.freedom + tried().map(|scores| scores.count - 1.0).sum::<f64>();
    let Some(best) = model.best_score.filter(|_| freedom >= 3.0) else { return false };
    let widening = 1.0 + 2.0 / freedom.sqrt();
    let misses_far = |scores: &Moments| {
        let own = scores.variance().map_or(0.0, f64::sqrt);
        let deviation = widening * model.noise.max(own) * (1.0 + 1.0 / scores.count).sqrt();
        model.threshold() - scores.mean > HOPELESS_MEAN * deviation
    };
    model.threshold() - best > HOPELESS_BEST * widening * model.noise && tried().all(misses_far)
}

/// What must still be spent on synthesis before a strategy's first seed.
fn setup_cost(model: &Model, stats: &StrategyStats) -> f64 {
    let netlist = &model.netlists[stats.netlist];
    if model.shared_steps == 0 || netlist.is_started {
        return 0.0;
    }
    let timed = std::iter::once(netlist).chain(&model.netlists).find(|netlist| netlist.seconds.count > 0.0);
    timed.map_or(SETUP_IN_SEEDS * model.seed_cost(stats), |netlist| netlist.seconds.mean)
}

/// Trials under way will teach what another would, so they reduce the strategy's `OPTIMISM`.
fn time_to_pass(model: &Model, index: usize, threshold: f64, running: usize) -> f64 {
    let stats = &model.strategies[index];
    let optimism = OPTIMISM * (1.0 - running as f64).max(-1.0);
    let seeds = 1.0 / model.chance(index, threshold, optimism) + DOUBT_PER_TRIAL * stats.scores.count;
    let doubt = if stats.is_combination() && !model.by_fmax() {
        DOUBT_PER_NETLIST * model.netlists_tried.saturating_sub(1) as f64
    } else {
        0.0
    };
    (1.0 + doubt) * setup_cost(model, stats) + seeds * model.seed_cost(stats)
}
