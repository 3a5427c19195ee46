//! A design with its tools: all that is needed to render, lay out and check any step of any trial.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::json;

use super::clocks::PlannedClock;
use super::design::Design;
use super::images::{self, Deliverables, ImageFile, PlannedImage};
use super::key_parts::{self, KeyParts};
use super::layout::{self, Layout};
use super::planned_step::{self, PlannedStep};
use super::refinements::{self, Refinement, Refining};
use super::step::{self, KEY_VERSION, Outputs, Step, StepInput};
use super::strategies::{StrategyInfo, StrategyList};
use super::trial::Trial;
use super::variations::Variations;
use super::{finish, messages, warnings};
use crate::base::{Digest, Error, Location, Result, suggest};
use crate::flow::{ChoiceSpec, STOCK_STRATEGY, StepSpec, Variables, unsupported};
use crate::site::{self, OutsideInputs, OutsideView, StepSite, Toolchain, job_checks};
use crate::timing::{Expectations, Judgement, Origin};

const DEFAULT_MAX_TRIALS: usize = 16;

/// A plan is shared between threads, and no call changes what a later one renders.
pub struct Plan {
    pub design: Design,
    pub tools: Toolchain,
    /// Covers all that can change any trial's result.
    pub key: Digest,
    /// The same without the winner's own steps, whose inputs change nothing that is known of a trial.
    pub race_key: Digest,
    pub outside: OutsideView,
    pub(super) deliverables: Deliverables,
    steps: Vec<PlannedStep>,
    /// Each step's `hash_fixed_inputs`.
    fixed_inputs: Vec<Digest>,
    variations: Variations,
    refinements: Vec<Refinement>,
    /// The design's variables, with `tools` as they were found and with `steps`.
    variables: Variables,
    /// What the flow does not analyse, and what the user's scripts can change after sign-off.
    not_checked: Vec<String>,
    general_key_parts: KeyParts,
    /// By step and strategy. A step whose templates do not see the seed is the same in all such trials.
    seedless_steps: Vec<Vec<OnceLock<Result<Step>>>>,
    strategies: OnceLock<Vec<StrategyInfo>>,
    searched_strategies: OnceLock<Vec<StrategyInfo>>,
}

impl Plan {
    pub fn new(design: Design, tools: Toolchain) -> Result<Self> {
        let plan = Self::of_flow(design, tools)?;
        for name in plan.design.target.action.sweep.strategies.iter().flatten() {
            plan.variations.find_strategy(name)?;
        }
        let (action, flow) = (&plan.design.target.action, &plan.design.flow);
        let can_be_incremental = flow.spec.refinements.iter().any(|spec| spec.is_incremental());
        if action.sweep.incremental == Some(true) && !can_be_incremental {
            let message = format!("the {} flow cannot start from an earlier image's checkpoint", flow.name);
            return Err(Error::bad_input(message)
                .help("remove `incremental` from [sweep]")
                .at(&action.start()));
        }
        Ok(plan)
    }

    /// Like `new`, whichever strategies the sweep asks for. One trial is rendered, so that what a template
    /// refuses is refused before any work.
    pub(super) fn of_flow(design: Design, tools: Toolchain) -> Result<Self> {
        let flow = &design.flow;
        let mut known_tools = Toolchain::assumed(flow).tools;
        known_tools.extend(tools.tools.clone());
        let variables = design.variables.clone().with("tools", json!(known_tools));

        let mut steps = planned_step::of_flow(&design, &variables)?;
        let specs: Vec<&StepSpec> = steps.iter().filter_map(|step| step.spec(&design)).collect();
        unsupported::check_steps(flow, &design.target.action, &specs)?;
        if !specs.iter().any(|spec| spec.signoff) {
            return Err(Error::bad_input(format!("no step of the {} flow has `signoff = true`", flow.name)));
        }
        let applies = |name: &String| specs.iter().any(|spec| spec.name == *name);
        let applying = flow.spec.steps.iter().map(|spec| (&spec.name, applies(&spec.name))).collect();
        let variables = variables.with("steps", applying);
        let changing_hooks: Vec<String> = specs.iter().flat_map(|spec| spec.changing_hooks()).collect();
        let changing_hooks = flow.renderer.fields(&changing_hooks, &variables)?;
        let mut not_checked = flow.renderer.fields(&flow.spec.not_checked, &variables)?;
        let mut images = PlannedImage::all(&design, &steps, &variables)?;
        finish::add_steps(&design, &mut steps, &mut images);
        not_checked.extend(images::changes_after_signoff(&design, &steps, &images, &changing_hooks));
        let variations = Variations::new(&design, &variables)?;
        let refinements = refinements::of_flow(&design, &steps, &variables)?;

        let fixed_inputs: Vec<Digest> =
            steps.iter().map(|step| step.hash_fixed_inputs(&design, &tools)).collect();
        let stock_trial = variations.first_trial(STOCK_STRATEGY);
        let stock_steps = (steps.iter().zip(&fixed_inputs))
            .map(|(step, inputs)| {
                step::render(&design, &variations, &variables, step, *inputs, &stock_trial, None)
            })
            .collect::<Result<Vec<_>>>()?;
        let general_key_parts = key_parts::general(&design, &tools, &variations, &stock_steps);
        let raced = stock_steps.iter().filter(|step| !step.rules.winner_only).map(|step| step.key);
        let of_other_trials = (&variations.strategies, &variations.user_options, &flow.files);
        let race_key = Digest::of_value(&(Vec::from_iter(raced), of_other_trials));
        let by_strategy = |stock: Step| {
            let others = variations.strategies[1..].iter().map(|_| OnceLock::new());
            [OnceLock::from(Ok(stock))].into_iter().chain(others).collect()
        };
        Ok(Self {
            key: Digest::of_value(&(KEY_VERSION, &general_key_parts, &fixed_inputs)),
            race_key,
            outside: OutsideView::new(design.site.workspace.clone()),
            not_checked,
            deliverables: Deliverables::new(&design, &steps, images),
            seedless_steps: stock_steps.into_iter().map(by_strategy).collect(),
            strategies: OnceLock::new(),
            searched_strategies: OnceLock::new(),
            design,
            tools,
            steps,
            fixed_inputs,
            variations,
            refinements,
            variables,
            general_key_parts,
        })
    }

    pub fn key_parts(&self) -> KeyParts {
        key_parts::of_inputs(&self.design).chain(self.general_key_parts.clone()).collect()
    }

    /// The steps that apply, in order, with the winner's own last.
    pub fn steps(&self) -> &[PlannedStep] {
        &self.steps
    }

    /// Renders the step at `index` for a trial. `inputs` are what the step reads of other steps' outputs.
    pub fn step(&self, index: usize, trial: &Trial, inputs: &[StepInput]) -> Result<Step> {
        let render = || self.render(index, trial, None);
        let step = match self.steps[index].spec(&self.design) {
            Some(spec) if !spec.per_seed => {
                let strategy = self.variations.find_strategy(&trial.strategy)?;
                self.seedless_steps[index][strategy].get_or_init(render).clone()
            }
            _ => render(),
        };
        Ok(step?.with_inputs(inputs))
    }

    /// Like `step`, for the step that a refinement changes or one that follows it.
    pub fn refined_step(
        &self,
        index: usize,
        trial: &Trial,
        refining: &Refining,
        inputs: &[StepInput],
    ) -> Result<Step> {
        let refining = Some(refining).filter(|_| !self.steps[index].winner_only);
        Ok(self.render(index, trial, refining)?.with_inputs(inputs))
    }

    fn render(&self, index: usize, trial: &Trial, refining: Option<&Refining>) -> Result<Step> {
        let (planned, fixed_inputs) = (&self.steps[index], self.fixed_inputs[index]);
        step::render(&self.design, &self.variations, &self.variables, planned, fixed_inputs, trial, refining)
    }

    /// Those that apply to this design, the most promising first.
    pub fn refinements(&self) -> &[Refinement] {
        &self.refinements
    }

    pub fn refinement(&self, name: &str) -> Result<&Refinement> {
        let names = self.refinements.iter().map(|known| &known.spec.name);
        let found = self.refinements.iter().find(|known| known.spec.name == name);
        found.ok_or_else(|| suggest::unknown("refinement", name, names))
    }

    /// The refinement that starts from the last passing image, if the action asks for one.
    pub fn incremental(&self) -> Option<&Refinement> {
        let is_asked_for = self.design.target.action.sweep.incremental == Some(true);
        self.refinements.iter().find(|known| is_asked_for && known.spec.is_incremental())
    }

    /// Whether the trial, or an ancestor of it, starts from the last passing image.
    pub fn is_incremental(&self, trial: &Trial) -> bool {
        let first = trial.descent.first().and_then(|name| self.refinement(name).ok());
        first.is_some_and(|first| first.spec.is_incremental())
    }

    /// What the step at `index` needs of its own trial. `earlier` has an entry for each step before that one.
    pub fn inputs_within_trial(&self, index: usize, earlier: &[Outputs]) -> Vec<StepInput> {
        let input = |&need: &usize| StepInput {
            folder: self.steps[need].name.clone(),
            outputs: earlier[need].clone(),
        };
        self.steps[index].needs.iter().map(input).collect()
    }

    /// The stock strategy first, then the most promising. One that changes nothing for this design is left out,
    /// and so are combinations of choices and those whose `skip_when` holds, unless the sweep asks for them.
    pub fn strategies(&self) -> Vec<StrategyInfo> {
        self.strategies.get_or_init(|| self.strategy_list().named()).clone()
    }

    /// Those, and then each further combination of choices that the search may try.
    pub fn searched_strategies(&self) -> &[StrategyInfo] {
        self.searched_strategies.get_or_init(|| self.strategy_list().with_combinations(self.strategies()))
    }

    pub fn strategy(&self, name: &str) -> Option<StrategyInfo> {
        let named = self.strategies().into_iter().find(|known| known.name == name);
        named.or_else(|| self.searched_strategies().iter().find(|known| known.name == name).cloned())
    }

    /// Those that apply to this design.
    pub fn choices(&self) -> &[ChoiceSpec] {
        &self.variations.choices
    }

    /// How many steps come before the first that sees the seed.
    pub fn shared_steps(&self) -> usize {
        self.steps.iter().position(|step| step.per_seed).unwrap_or(0)
    }

    fn strategy_list(&self) -> StrategyList<'_> {
        let key = |index: usize, strategy: &str| {
            self.step(index, &self.variations.first_trial(strategy), &[]).ok().map(|step| step.key)
        };
        StrategyList {
            known: &self.variations,
            sweep: &self.design.target.action.sweep,
            steps: self.steps.iter().map(|step| step.spec(&self.design)).collect(),
            shared_steps: self.shared_steps(),
            key: Box::new(key),
        }
    }

    /// The seeds that the flow takes with these tools.
    pub fn seed_range(&self) -> RangeInclusive<u64> {
        self.variations.seeds.clone()
    }

    pub fn check_trial(&self, trial: &Trial) -> Result<()> {
        self.variations.find_strategy(&trial.strategy)?;
        trial.descent.iter().try_for_each(|name| self.refinement(name).map(drop))?;
        let seeds = self.seed_range();
        if seeds.contains(&trial.seed) {
            return Ok(());
        }
        Err(Error::bad_input(format!(
            "seed {} is out of range: with these tools, the {} flow takes seeds {} to {}",
            trial.seed,
            self.design.flow.name,
            seeds.start(),
            seeds.end()
        )))
    }

    pub fn expectations(&self) -> Expectations {
        let (design, spec) = (&self.design, &self.design.flow.spec);
        let mut clocks: Vec<_> = design.clocks.merged.iter().map(PlannedClock::declared).collect();
        // The action that `sweep` makes up has its clocks from the command line.
        if !design.target.action.command.is_empty() {
            let own = clocks.iter_mut().filter(|clock| clock.origin == Some(Origin::Action));
            own.for_each(|clock| clock.origin = Some(Origin::Flag));
        }
        Expectations {
            clocks,
            board_clocks: design.clocks.of_board.iter().map(PlannedClock::declared).collect(),
            policy: design.target.action.policy.clone(),
            required_reports: spec.required_reports.clone(),
            slack_pattern: spec.slack_pattern.clone(),
            end_pattern: spec.end_pattern.clone(),
            has_shell: spec.has_shell,
            not_checked: [&self.not_checked[..], &design.command.not_checked].concat(),
            other_clocks: design.command.other_clocks,
            has_folders: design.command.has_folders,
        }
    }

    /// The flow's own limit, for a sweep that is given no seeds.
    pub fn max_trials(&self) -> usize {
        self.design.flow.spec.max_trials.unwrap_or(DEFAULT_MAX_TRIALS)
    }

    pub fn ranks_by_fmax(&self) -> bool {
        self.design.flow.spec.rank_by_fmax
    }

    /// The files of a winner that go into its deposit. `outputs` has an entry for each step.
    pub fn images(&self, timing: &Judgement, outputs: &[Outputs]) -> Result<Vec<ImageFile>> {
        let paths: Vec<Vec<&str>> =
            outputs.iter().map(|files| files.keys().map(String::as_str).collect()).collect();
        self.deliverables.choose(timing, &paths)
    }

    pub fn lay_out(&self, step: &Step, root: &Path) -> Result<Layout> {
        layout::lay_out(&self.design, &self.steps, step, root)
    }

    /// An adopted job may be of a step that this plan lacks. Such a step has no tools and no externals here.
    fn site_of(&self, step: &str) -> StepSite<'_> {
        let planned = self.steps.iter().find(|planned| planned.name == step);
        let spec = planned.and_then(|planned| planned.spec(&self.design));
        StepSite { needs: &self.design.site, toolchain: &self.tools, spec }
    }

    pub fn add_job_checks(&self, step: &str, work_dir: &Path) -> Result<()> {
        job_checks::write(&self.site_of(step), work_dir)
    }

    pub fn judge_job_checks(&self, step: &str, work_dir: &Path, succeeded: bool) -> Result<()> {
        job_checks::judge(&self.site_of(step), work_dir, succeeded)
    }

    pub fn changed_external(&self, step: &str) -> Result<Option<String>> {
        self.site_of(step).changed_external()
    }

    pub fn outside_inputs(&self, step: &str, job_dir: &Path, work_dir: &Path) -> Result<OutsideInputs> {
        site::outside_inputs(&self.site_of(step), &self.outside, job_dir, work_dir)
    }

    pub fn to_user_paths(&self, text: &str) -> String {
        messages::to_user_paths(&self.design, text)
    }

    pub fn locate(&self, message: &str) -> Option<Location> {
        messages::locate(&self.design, message)
    }

    pub fn warnings_in(&self, step: &str, logs: &[PathBuf]) -> Vec<String> {
        warnings::warnings_in(&self.design, step, logs)
    }
}
