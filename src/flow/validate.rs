//! Checks that the parts of a flow.toml fit together.

use super::choice::{ChoiceSpec, JOINER};
use super::refinement::{PARENT_FOLDER, RefinementSpec};
use super::spec::{Options, STOCK_STRATEGY, Spec, StepSpec, StrategySpec};
use crate::base::{Error, Result, paths, suggest, units};
use crate::reports::ReportKind;
use crate::timing::Check;
use crate::workspace::document::{Node, forms};

/// Raised when a template written for the old variables would no longer mean the same.
const VARIABLES_VERSION: u32 = 1;
/// Names that a job's folder or a rendered folder already uses.
const RESERVED_STEPS: [&str; 6] = ["src", "images", "all", "clean", "gate", "Makefile"];

fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::bad_input(fault())) }
}

fn known<'a>(what: &str, name: &str, valid: impl Iterator<Item = &'a String> + Clone) -> Result<()> {
    if valid.clone().any(|valid| valid == name) { Ok(()) } else { Err(suggest::unknown(what, name, valid)) }
}

/// `tree` is what `spec` was read from, and gives the place of a wrong step, image or strategy.
pub fn check(spec: &Spec, tree: &Node) -> Result<()> {
    let place = |list: &str, index: usize| Some(&tree.get(list)?.item(index)?.at);
    require(spec.variables == Some(VARIABLES_VERSION), || match spec.variables {
        Some(version) => format!(
            "this flow is written for version {version} of the template variables, \
             and this bitsweep has version {VARIABLES_VERSION}"
        ),
        None => {
            format!("a flow must state its template variables' version: `variables = {VARIABLES_VERSION}`")
        }
    })?;
    require(!spec.kinds.is_empty(), || "a flow must list the `kinds` of action that it takes".into())?;
    if let Some(kind) = spec.required_reports.iter().find(|kind| !ReportKind::NAMES.contains(&kind.as_str()))
    {
        return Err(suggest::unknown("kind of report", kind, ReportKind::NAMES));
    }
    for (name, tool) in &spec.tools {
        require(paths::is_word(name) && !tool.programs.is_empty(), || {
            format!("tool `{name}` needs a plain name and `programs`")
        })?;
    }
    for name in spec.externals.keys().chain(spec.tools.values().flat_map(|tool| &tool.root_variable)) {
        require(forms::is_identifier(name), || format!("`{name}` cannot name an environment variable"))?;
    }
    for (index, step) in spec.steps.iter().enumerate() {
        check_step(spec, step, &spec.steps[..index]).map_err(|error| error.at(place("steps", index)))?;
    }
    require(!spec.images.is_empty(), || "a flow must list its [[images]]".into())?;
    for (index, image) in spec.images.iter().enumerate() {
        known("step", &image.step, spec.steps.iter().map(|step| &step.name))
            .map_err(|error| error.at(place("images", index)))?;
    }
    for (index, strategy) in spec.strategies.iter().enumerate() {
        check_strategy(spec, strategy).map_err(|error| error.at(place("strategies", index)))?;
    }
    for (index, choice) in spec.choices.iter().enumerate() {
        check_choice(spec, choice, &spec.choices[..index])
            .map_err(|error| error.at(place("choices", index)))?;
    }
    for (index, refinement) in spec.refinements.iter().enumerate() {
        check_refinement(spec, refinement).map_err(|error| error.at(place("refinements", index)))?;
    }
    Ok(())
}

fn check_choice(spec: &Spec, choice: &ChoiceSpec, earlier: &[ChoiceSpec]) -> Result<()> {
    let ChoiceSpec { name, gain, spread, cost, hint, hinted_gain, .. } = choice;
    require(paths::is_word(name) && name != STOCK_STRATEGY && !name.contains(JOINER), || {
        format!("`{name}` cannot name a choice")
    })?;
    require(earlier.iter().all(|other| other.name != *name), || format!("two choices are called `{name}`"))?;
    for need in &choice.needs {
        known("earlier choice", need, earlier.iter().map(|other| &other.name))?;
    }
    let is_percentage = |figure: &f64| (-100.0..=100.0).contains(figure);
    require([gain, spread].into_iter().chain(hinted_gain).all(is_percentage) && *spread > 0.0, || {
        format!(
            "the gains of choice `{name}` must lie between -100 and 100, and its `spread` between 0 and 100"
        )
    })?;
    require((0.1..=10.0).contains(cost), || {
        format!("the `cost` of choice `{name}` must lie between 0.1 and 10")
    })?;
    require(hint.is_some() == hinted_gain.is_some(), || {
        format!("`hint` and `hinted_gain` go together, in choice `{name}`")
    })?;
    check_option_groups(spec, &choice.options)
}

fn check_refinement(spec: &Spec, refinement: &RefinementSpec) -> Result<()> {
    let RefinementSpec { name, step, from, .. } = refinement;
    require(paths::is_word(name), || format!("`{name}` cannot name a refinement"))?;
    require(spec.steps.iter().all(|step| step.name != PARENT_FOLDER), || {
        format!("`{PARENT_FOLDER}` cannot name a step in a flow that has refinements")
    })?;
    let of_every_trial = || spec.steps.iter().filter(|step| !step.winner_only);
    known("`per_seed` step", step, of_every_trial().filter(|step| step.per_seed).map(|step| &step.name))?;
    if let Some(from) = from {
        let not_earlier = of_every_trial().skip_while(|other| other.name != *step);
        known("step to start from", from, not_earlier.map(|step| &step.name))?;
    }
    require(refinement.scripts.as_ref().is_none_or(|scripts| !scripts.is_empty()), || {
        format!("refinement `{name}` has no `scripts`")
    })?;
    if refinement.is_incremental() {
        require(from.is_some() && refinement.within_ns.is_none(), || {
            format!("refinement `{name}` has `last_image`, so it needs `from` and takes no `within_ns`")
        })?;
    } else {
        require(refinement.within_ns.is_some_and(|ns| ns > 0.0 && ns.is_finite()), || {
            format!("refinement `{name}` needs a `within_ns` above 0: the largest miss for which it is tried")
        })?;
    }
    require(refinement.repeat > 0, || format!("the `repeat` of refinement `{name}` must be at least 1"))?;
    if let Some(unknown) = refinement.checks.iter().find(|check| matches!(check, Check::Other(_))) {
        let checks = ["setup", "hold", "recovery", "removal", "pulse_width", "skew"];
        return Err(suggest::unknown("check", &unknown.to_string(), checks));
    }
    check_option_groups(spec, &refinement.options)
}

fn check_option_groups(spec: &Spec, options: &Options) -> Result<()> {
    let groups = || spec.steps.iter().flat_map(StepSpec::option_groups);
    options.keys().try_for_each(|group| known("option group", group, groups()))
}

fn check_strategy(spec: &Spec, strategy: &StrategySpec) -> Result<()> {
    require(paths::is_word(&strategy.name) && strategy.name != STOCK_STRATEGY, || {
        format!("`{}` cannot name a strategy", strategy.name)
    })?;
    check_option_groups(spec, &strategy.options)
}

fn check_step(spec: &Spec, step: &StepSpec, earlier: &[StepSpec]) -> Result<()> {
    let name = &step.name;
    require(
        paths::is_word(name)
            && !RESERVED_STEPS.contains(&name.as_str())
            && name.strip_prefix("finish").is_none_or(|number| number.parse::<usize>().is_err()),
        || format!("`{name}` cannot name a step"),
    )?;
    require(!step.scripts.is_empty(), || format!("step `{name}` has no `scripts`"))?;
    require(!(step.signoff && step.winner_only), || {
        format!("step `{name}` cannot sign off, since `winner_only` steps run after the gate")
    })?;
    require(step.winner_only || !earlier.iter().any(|step| step.winner_only), || {
        format!("step `{name}` must come before the `winner_only` steps")
    })?;
    require(step.patch.is_none() || step.winner_only, || format!("`patch` needs `winner_only` in `{name}`"))?;
    require(step.per_kernel.is_empty() || !(step.per_seed || step.signoff || step.winner_only), || {
        format!("step `{name}` has `per_kernel`, and so must come before the sweep")
    })?;
    for language in &step.per_kernel {
        known("language", language, spec.languages.iter())?;
    }
    for tool in &step.tools {
        known("tool", tool, spec.tools.keys())?;
    }
    for external in step.externals.iter().flatten() {
        known("external", external, spec.externals.keys())?;
    }
    for need in step.needs.iter().chain(step.patch.iter().map(|patch| &patch.step)) {
        known("earlier step", need, earlier.iter().map(|step| &step.name))?;
    }
    if let Some(other) = &step.memory_of {
        known("step", other, spec.steps.iter().map(|step| &step.name))?;
    }
    for hook in step.changing_hooks.iter().flatten().filter(|hook| !hook.contains("{{")) {
        known("hook", hook, step.hooks.iter())?;
    }
    for group in step.default_options.keys() {
        known("option group", group, step.option_groups().iter())?;
    }
    step.memory.as_deref().map(units::parse_size).transpose().map(drop).map_err(Error::bad_input)
}

/// Compiles every regular expression, which a build would otherwise do only on first use.
pub fn check_patterns(spec: &Spec) -> Result<()> {
    let Spec { slack_pattern, end_pattern, .. } = spec;
    if slack_pattern.is_some() != end_pattern.is_some() {
        return Err(Error::bad_input("`slack_pattern` and `end_pattern` go together").help(
            "`end_pattern` matches the last line of a whole report, so that one cut short cannot pass",
        ));
    }
    let mut faults = (spec.patterns().filter_map(|pattern| pattern.compile().err().cloned())).chain(
        slack_pattern.iter().chain(end_pattern).filter_map(|pattern| regex::Regex::new(pattern).err()),
    );
    faults.next().map_or(Ok(()), |cause| Err(Error::bad_input(cause.to_string())))
}
