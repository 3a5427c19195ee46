//! The flags that replace an action's sweep settings.

use std::num::NonZeroUsize;
use std::time::Duration;

use crate::base::units;
use crate::workspace::{Goal, Seeds, SweepSettings};

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub struct SweepFlags {
    /// Seeds to try, in order, such as `7`, `2,3,63` or `1..16`
    #[arg(long, visible_alias = "seed")]
    seeds: Option<Seeds>,
    /// Strategies to try; `bitsweep list strategies` names them
    #[arg(long, visible_alias = "strategy", value_name = "NAMES", value_delimiter = ',')]
    strategies: Option<Vec<String>>,
    /// `first` stops at a pass, `best` tries all and keeps the best, and `fmax` seeks the highest clock
    #[arg(long)]
    goal: Option<Goal>,
    /// End the sweep after this long, such as 6h
    #[arg(long, value_name = "TIME", value_parser = units::parse_duration)]
    budget: Option<Duration>,
    /// Stop a step that has run this long, and try the next seed
    #[arg(long, value_name = "TIME", value_parser = units::parse_duration)]
    timeout: Option<Duration>,
    /// The most trials to try when no seeds are given
    #[arg(long, value_name = "N")]
    max_trials: Option<NonZeroUsize>,
    /// Drop trials that have no hope; the default unless seeds are given
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    early_stop: Option<bool>,
    /// Continue near misses from their checkpoints; the default unless seeds are given
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    refine: Option<bool>,
    /// Let the search add options that move or merge registers
    #[arg(long)]
    move_registers: bool,
}

impl SweepFlags {
    /// The flags, and the action's own settings where no flag is given.
    pub fn over(&self, action: SweepSettings) -> SweepSettings {
        SweepSettings {
            seeds: self.seeds.clone().or(action.seeds),
            strategies: self.strategies.clone().or(action.strategies),
            goal: self.goal.or(action.goal),
            budget: self.budget.or(action.budget),
            timeout: self.timeout.or(action.timeout),
            max_trials: self.max_trials.map(NonZeroUsize::get).or(action.max_trials),
            early_stop: self.early_stop.or(action.early_stop),
            refine: self.refine.or(action.refine),
            incremental: action.incremental,
            move_registers: self.move_registers.then_some(true).or(action.move_registers),
        }
    }
}
