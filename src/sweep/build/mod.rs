//! One action on one board: its phase, and what has been tried.

mod results;
mod stopping;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use indexmap::IndexMap;

use super::explaining::Misses;
use super::feed::Recipient;
use super::history::BuildHistory;
use super::order::{Order, allowed_strategies};
use super::progress::TrialProgress;
use super::ranking::{Judged, Ranking};
use super::request::Request;
use super::tally::Tally;
use super::trials::{TrialId, TrialPhase, Trials};
use crate::base::{Digest, Error};
use crate::images::{Checkpoint, Latest};
use crate::journal::StopReason;
use crate::plan::{Plan, StrategyInfo, Trial};
use crate::search::{Search, SearchSpace};
use crate::workspace::{Goal, SweepSettings, Workspace};

/// A build's place in the run's events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BuildId(pub usize);

/// A build passes through these in order, and skips to `Ended` if it has no winner. It goes back to
/// `Racing` if the winner loses its pass, or if it starts over because cached results may be bad.
pub enum BuildPhase {
    /// The loop has yet to take up what earlier runs did, and may be waiting for the remote cache.
    Recalling,
    /// New trials open whenever a slot is free.
    Racing,
    /// There is a reason to stop. The loop cancels the jobs that still run, waits for the results of those
    /// that have ended unless it needs no more, and then takes the best trial.
    Stopping(Stop),
    /// The winner is the only open trial, and runs the steps that are for it alone.
    Finishing(Stop),
    /// A worker thread copies the winner into Images/. An interrupt waits for that.
    Depositing(Stop),
    /// The outcome is in the journal.
    Ended,
}

pub type Builds = IndexMap<BuildId, Build>;

#[derive(Clone)]
pub struct Stop {
    pub reason: StopReason,
    pub error: Option<Error>,
}

pub struct Build {
    pub id: BuildId,
    pub plan: Arc<Plan>,
    pub latest: Arc<Latest>,
    /// Takes the winner in place of Images/.
    pub recipient: Option<Recipient>,
    pub phase: BuildPhase,
    pub trials: Trials,
    pub order: Order,
    pub search: Search,
    pub ranking: Ranking,
    pub misses: Misses,
    pub history: BuildHistory,
    /// Why nothing has run so far, if that is the site's fault.
    pub held_up_by: Option<String>,
    /// Cached results that a failed step read, with the names of the steps that made them.
    pub suspects: IndexMap<Digest, String>,
    /// The steps whose warnings have been shown.
    pub warned_of: HashSet<String>,
    /// What an incremental trial starts from.
    last_image: Option<Arc<Checkpoint>>,
    /// The `signoff_key` of each trial that has a verdict.
    signed_off: HashSet<Digest>,
    tally: Tally,
    /// The order and the search before any trial.
    at_the_start: (Order, Search),
    pub deadline: Option<Instant>,
}

impl Build {
    /// `strategies` are those of `allowed_strategies`.
    pub fn new(
        id: BuildId,
        workspace: &Workspace,
        plan: Plan,
        strategies: Vec<StrategyInfo>,
        latest: Latest,
        request: &Request,
        deadline: Option<Instant>,
    ) -> Self {
        let sweep = &plan.design.target.action.sweep;
        let (goal, history) = (sweep.goal.unwrap_or(Goal::First), BuildHistory::load(workspace, &plan));
        let slots = request.capacity(&workspace.settings).slots;
        let ranked_by = if plan.ranks_by_fmax() && goal == Goal::Best { Goal::Fmax } else { goal };
        let names = strategies.iter().map(|strategy| strategy.name.clone()).collect();
        let last_image = match &request.repeat {
            Some(repeat) => repeat.checkpoint.clone(),
            None => latest.checkpoint(workspace, &plan),
        };
        let order = Order::new(&plan, names, request, last_image.as_ref().map(|image| &image.trial));
        let space = SearchSpace::of(&plan, strategies, order.may_refine());
        let search = Search::new(space, &history.search, slots, ranked_by);
        Self {
            id,
            recipient: None,
            phase: BuildPhase::Recalling,
            trials: Trials::default(),
            at_the_start: (order.clone(), search.clone()),
            order,
            search,
            ranking: Ranking::new(ranked_by, request.allow_slack, latest.trial(&plan)),
            misses: Misses::default(),
            history,
            held_up_by: None,
            suspects: IndexMap::new(),
            warned_of: HashSet::new(),
            last_image: last_image.map(Arc::new),
            signed_off: HashSet::new(),
            tally: Tally::default(),
            deadline,
            latest: Arc::new(latest),
            plan: Arc::new(plan),
        }
    }

    pub fn settings(&self) -> &SweepSettings {
        &self.plan.design.target.action.sweep
    }

    fn goal(&self) -> Goal {
        self.settings().goal.unwrap_or(Goal::First)
    }

    pub fn is_racing(&self) -> bool {
        matches!(self.phase, BuildPhase::Racing)
    }

    pub fn has_picked_a_winner(&self) -> bool {
        matches!(self.phase, BuildPhase::Finishing(_) | BuildPhase::Depositing(_))
    }

    /// Seeds that the user listed are dropped only when the user allows it.
    pub fn may_drop_trials(&self) -> bool {
        self.is_racing() && self.settings().early_stop.unwrap_or(!self.order.is_listed())
    }

    /// Whether this build may take up a trial that an earlier run began.
    pub fn allows(&self, trial: &Trial) -> bool {
        self.order.allows(trial)
            && self.plan.check_trial(trial).is_ok()
            && (self.last_image.is_some() || !self.plan.is_incremental(trial))
    }

    /// The place in the events of the trial that this one continues. An incremental trial continues none.
    pub fn number_of_parent(&self, trial: &Trial) -> Option<usize> {
        let starts_from_an_image = trial.descent.len() == 1 && self.plan.is_incremental(trial);
        self.trials.number_of_parent(trial).filter(|_| !starts_from_an_image)
    }

    /// Of a trial that has no finished step yet.
    pub fn progress_of(&self, trial: Trial) -> TrialProgress {
        let last_image = self.last_image.clone().filter(|_| self.plan.is_incremental(&trial));
        TrialProgress::new(trial, last_image)
    }

    /// Passes over a trial of the search's choice whose steps are all those of another, and says whether it did.
    pub fn skip_if_repeated(&mut self, progress: &TrialProgress) -> bool {
        let is_repeated = !self.order.lists(&progress.trial)
            && progress.signoff_key().is_some_and(|key| self.signed_off.contains(&key));
        if is_repeated {
            self.begin_trial(&progress.trial, TrialPhase::Ended, false);
        }
        is_repeated
    }

    /// The refinements that are worth trying on a trial with this result.
    pub fn suited_refinements(&self, Judged { progress, reports, .. }: &Judged) -> Vec<String> {
        let all = self.plan.refinements().iter().filter(|_| !progress.ended_on_a_miss());
        all.filter(|known| known.spec.suits(&reports.timing)).map(|known| known.spec.name.clone()).collect()
    }

    /// A refinement is an extra. Whatever goes wrong in one, the build goes on without it.
    pub fn can_do_without(&self, trial: &Trial) -> bool {
        trial.is_refined() && !self.order.lists(trial) && !self.has_picked_a_winner()
    }

    pub fn candidates(&self) -> Vec<Trial> {
        let all = self.trials.wanted().cloned().chain(self.order.candidates(&self.search, &self.trials));
        all.filter(|trial| self.plan.check_trial(trial).is_ok()).collect()
    }

    /// Has a trial open before any that the order proposes, unless it has been tried.
    pub fn want(&mut self, seed: u64, strategy: &str) {
        let trial = Trial::new(seed, strategy);
        if !self.trials.has_tried(&trial) {
            let id = self.trials.id(&trial);
            self.trials.set(id, TrialPhase::Wanted);
        }
    }

    /// The seed that the user's own command or project has is tried first, unless seeds are listed.
    pub fn want_own_seed(&mut self, seed: Option<u64>) {
        let first_strategy = allowed_strategies(&self.plan).ok().and_then(|all| all.into_iter().next());
        if let Some((seed, strategy)) = seed.zip(first_strategy).filter(|_| !self.order.is_listed()) {
            self.want(seed, &strategy.name);
        }
    }

    /// Puts an untried trial in `phase`. `must_run` is false if its result is known already.
    pub fn begin_trial(&mut self, trial: &Trial, phase: TrialPhase, must_run: bool) -> TrialId {
        let id = self.trials.id(trial);
        self.trials.set(id, phase);
        self.order.count(trial, &self.trials, must_run);
        self.search.started(trial);
        id
    }

    fn chooses_strategies(&self) -> bool {
        !self.order.is_listed() && self.settings().strategies.is_none()
    }

    /// Tells the search of a trial's netlist. Returns the strategy that makes the trial's own needless.
    pub fn take_netlist(&mut self, trial: &Trial, netlist: Option<Digest>) -> Option<String> {
        self.search.take_netlist(trial, netlist.filter(|_| self.chooses_strategies() && !trial.is_refined())?)
    }

    /// The winner must be judged again, or has lost its pass, so the race is open once more.
    pub fn withdraw_winner(&mut self) {
        self.phase = BuildPhase::Racing;
        self.ranking.withdraw_best();
    }

    /// Forgets every trial. Those that finished are found again in the cache.
    pub fn start_over(&mut self) {
        (self.order, self.search) = self.at_the_start.clone();
        (self.phase, self.tally) = (BuildPhase::Racing, Tally::default());
        self.trials.forget_all();
        self.ranking.clear();
        self.misses = Misses::default();
        self.signed_off.clear();
    }
}
