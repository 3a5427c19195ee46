//! A strategy as the search knows it.

use indexmap::IndexSet;

use super::space::SearchSpace;
use super::statistics::Moments;
use crate::base::Digest;
use crate::flow::STOCK_STRATEGY;
use crate::plan::StrategyInfo;

/// One strategy, and how it has done in this build.
#[derive(Clone, Debug)]
pub struct StrategyStats {
    pub name: String,
    /// Empty unless it is a combination.
    pub choices: Vec<usize>,
    /// How many times longer than usual its seeds are expected to take.
    pub cost: f64,
    /// Strategies with the same number share their synthesis.
    pub netlist: usize,
    pub implementation: Digest,
    /// The strategy changes a step that seeds share, so it cannot use stock's synthesis.
    pub own_netlist: bool,
    /// The strategy changes only steps after the first that sees the seed, so a seed places as it does for stock.
    pub stock_placer: bool,
    /// The index of another strategy that has turned out to do the same.
    pub same_as: Option<usize>,
    pub next_seed: u64,
    pub started: usize,
    pub scores: Moments,
    /// Trials that ended with no score.
    pub unscored: usize,
    pub broken: usize,
    pub seed_seconds: Moments,
}

/// What is known of the netlist that some strategies share.
#[derive(Clone, Debug, Default)]
pub struct NetlistStats {
    pub is_started: bool,
    pub is_scored: bool,
    /// Its synthesis has failed.
    pub is_broken: bool,
    pub made: Option<Digest>,
    pub seconds: Moments,
}

impl StrategyStats {
    pub fn all(space: &SearchSpace) -> Vec<Self> {
        let mut netlists = IndexSet::new();
        let untried = |strategy: &StrategyInfo| {
            let is_stock = strategy.name == STOCK_STRATEGY;
            Self {
                name: strategy.name.clone(),
                choices: strategy.choices.clone(),
                cost: strategy.choices.iter().map(|&choice| space.choices[choice].cost).product(),
                netlist: netlists.insert_full(strategy.synthesis).0,
                implementation: strategy.implementation,
                own_netlist: !is_stock && strategy.first_step < space.shared_steps,
                stock_placer: is_stock || strategy.first_step > space.shared_steps,
                same_as: None,
                next_seed: 1,
                started: 0,
                scores: Moments::default(),
                unscored: 0,
                broken: 0,
                seed_seconds: Moments::default(),
            }
        };
        space.strategies.iter().map(untried).collect()
    }

    pub fn is_combination(&self) -> bool {
        !self.choices.is_empty()
    }

    /// Whether `choices` tell all that the strategy adds to the stock flow.
    fn has_only_choices(&self) -> bool {
        self.is_combination() || self.name == STOCK_STRATEGY
    }
}

/// The netlist `repeat` has come out the same as `original`. Marks the strategies that are therefore needless.
///
/// Where one only adds choices to the other, those find nothing to work on in this design, so every
/// combination with them is taken to repeat the one without them.
pub fn merge_netlists(strategies: &mut [StrategyStats], repeat: usize, original: usize) {
    let find = |strategies: &[StrategyStats], is_it: &dyn Fn(&StrategyStats) -> bool| {
        strategies.iter().position(|other| other.same_as.is_none() && is_it(other))
    };
    let mut idle_choices = Vec::new();
    for index in 0..strategies.len() {
        let stats = &strategies[index];
        if stats.netlist != repeat {
            continue;
        }
        let twin = find(strategies, &|other| {
            other.netlist == original && other.implementation == stats.implementation
        });
        if let Some(twin) = twin.map(|twin| &strategies[twin])
            && stats.has_only_choices()
            && twin.has_only_choices()
        {
            for (more, fewer) in [(&stats.choices, &twin.choices), (&twin.choices, &stats.choices)] {
                if fewer.iter().all(|choice| more.contains(choice)) {
                    idle_choices.extend(more.iter().copied().filter(|choice| !fewer.contains(choice)));
                }
            }
        }
        strategies[index].same_as = strategies[index].same_as.or(twin);
    }
    for stats in strategies.iter_mut().filter(|stats| stats.netlist == repeat) {
        stats.netlist = original;
    }
    for index in 0..strategies.len() {
        let stats = &strategies[index];
        let rest: Vec<usize> =
            stats.choices.iter().copied().filter(|choice| !idle_choices.contains(choice)).collect();
        if stats.same_as.is_none() && stats.started == 0 && rest != stats.choices {
            strategies[index].same_as =
                find(strategies, &|other| other.has_only_choices() && other.choices == rest);
        }
    }
}
