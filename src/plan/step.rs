//! One step of one trial: its scripts and its key.

use std::collections::BTreeMap;

use serde_json::json;

use super::design::Design;
use super::finish;
use super::planned_step::{PlannedStep, Work};
use super::refinements::Refining;
use super::trial::Trial;
use super::variations::Variations;
use crate::base::{Digest, Result, units};
use crate::flow::{Collect, Options, StepRules, StepSpec, Variables, qualified};
use crate::reports::CONSOLE_LOG;

/// Part of every key: raise it when the same scripts and inputs would no longer give the same result.
pub const KEY_VERSION: u32 = 2;

/// A step's results, by their path in its folder.
pub type Outputs = BTreeMap<String, Digest>;

/// The outputs of a finished step, which another step finds in `../folder`. They may come from any cache entry.
#[derive(Clone, Debug)]
pub struct StepInput {
    pub folder: String,
    pub outputs: Outputs,
}

/// A planned step, rendered for one trial.
#[derive(Clone, Debug)]
pub struct Step {
    pub name: String,
    /// Covers all that can change the step's result. Steps with equal keys run once.
    pub key: Digest,
    /// Name and text. The first is the one that runs.
    pub scripts: Vec<(String, String)>,
    pub cores: u32,
    pub memory: Option<u64>,
    pub licence: Option<String>,
    pub rules: StepRules,
    /// The folder of each `StepInput`.
    pub input_folders: Vec<String>,
}

impl Step {
    /// Covers what the templates decided.
    pub(super) fn script_digest(&self) -> Digest {
        script_digest(&self.scripts, self.cores, &self.rules)
    }

    /// Adds other steps' outputs to what the step reads, and so to its key.
    pub(super) fn with_inputs(mut self, inputs: &[StepInput]) -> Self {
        for StepInput { folder, outputs } in inputs {
            // The console's log holds times, and no later step reads a log.
            let files: Vec<_> = outputs.iter().filter(|(path, _)| *path != CONSOLE_LOG).collect();
            self.key = Digest::of_value(&(self.key, folder, files));
            self.input_folders.push(folder.clone());
        }
        self
    }
}

/// The name that a script has in its step's folder.
pub fn script_name(template: &str) -> &str {
    template.rsplit('/').next().unwrap_or(template)
}

/// Renders a step that reads no other step's outputs yet. `variables` are those that all steps share, and
/// `fixed_inputs` is the step's `hash_fixed_inputs`.
pub fn render(
    design: &Design,
    variations: &Variations,
    variables: &Variables,
    planned: &PlannedStep,
    fixed_inputs: Digest,
    trial: &Trial,
    refining: Option<&Refining>,
) -> Result<Step> {
    let (scripts, cores, rules) = match &planned.work {
        Work::Flow { index, patched } => {
            let spec = &design.flow.spec.steps[*index];
            let kernel = planned.kernel.map(|kernel| &variables.get("kernels")[kernel]);
            let variables = variables.clone().with("patched", json!(patched)).with("kernel", json!(kernel));
            let (variables, cores) =
                add_step_variables(design, variations, spec, trial, refining, variables)?;
            let own = refining.map(|refining| &refining.refinement.spec).filter(|own| own.step == spec.name);
            let scripts = own.and_then(|own| own.scripts.as_ref()).unwrap_or(&spec.scripts);
            let (scripts, rules) = render_templates(design, spec, scripts, &variables)?;
            (scripts, cores, rules)
        }
        Work::Finish { script, outputs, .. } => {
            let collect = Collect { outputs: outputs.clone(), ..Collect::default() };
            let rules = StepRules { winner_only: true, collect, ..StepRules::default() };
            (vec![(finish::SCRIPT.into(), script.clone())], 1, rules)
        }
    };
    rules.check()?;
    let spec = planned.spec(design);
    let names =
        [Some(spec.map_or(&planned.name, |spec| &spec.name)), spec.and_then(|spec| spec.memory_of.as_ref())];
    let boards_memory = names.into_iter().find_map(|name| design.target.board.memory.get(name?).copied());
    let flows_memory = spec.and_then(|spec| units::parse_size(spec.memory.as_ref()?).ok());
    Ok(Step {
        name: planned.name.clone(),
        key: Digest::of_value(&(
            KEY_VERSION,
            &planned.name,
            script_digest(&scripts, cores, &rules),
            fixed_inputs,
        )),
        scripts,
        cores,
        memory: boards_memory.or(flows_memory),
        licence: spec.and_then(|spec| spec.licence.clone()),
        rules,
        input_folders: Vec::new(),
    })
}

fn script_digest(scripts: &[(String, String)], cores: u32, rules: &StepRules) -> Digest {
    Digest::of_value(&(scripts, cores, rules))
}

/// Adds `step`, `trial`, `refinement`, `hooks`, `options` and `cores`. Also returns the cores.
fn add_step_variables(
    design: &Design,
    variations: &Variations,
    spec: &StepSpec,
    trial: &Trial,
    refining: Option<&Refining>,
    variables: Variables,
) -> Result<(Variables, u32)> {
    let renderer = &design.flow.renderer;
    let strategy = &variations.strategies[variations.find_strategy(&trial.strategy)?];
    let refined = refining.map(|refining| refining.over(strategy));
    let strategy = refined.as_ref().unwrap_or(strategy);
    let hook = |name| design.inputs.staging.hooks.get(name).map(|hook| hook.path.as_str());
    let variables = variables
        .with("step", json!(spec.name))
        .with("trial", variations.trial_variable(spec, trial, strategy))
        .with("refinement", json!(refining.map(|refining| &refining.variable)))
        .with("hooks", spec.hooks.iter().map(|name| (name, hook(name))).collect())
        // The templates of `cores` and `default_options` see only what the user and the strategy give.
        .with("options", json!(variations.options(spec, strategy, &Options::new())));
    let cores = spec.cores.as_ref().map_or(Ok(1), |cores| renderer.count(cores, &variables))?;
    let cores = u32::try_from(cores).unwrap_or(u32::MAX).max(1);
    let variables = variables.with("cores", json!(cores));
    let defaults = (spec.default_options.iter())
        .map(|(group, arguments)| Ok((group.clone(), renderer.fields(arguments, &variables)?)))
        .collect::<Result<Options>>()?;
    Ok((variables.with("options", json!(variations.options(spec, strategy, &defaults))), cores))
}

/// Renders the step's scripts, and the globs that name its results.
fn render_templates(
    design: &Design,
    spec: &StepSpec,
    scripts: &[String],
    variables: &Variables,
) -> Result<(Vec<(String, String)>, StepRules)> {
    let (flow, renderer) = (&design.flow, &design.flow.renderer);
    let mut collect = Collect {
        outputs: renderer.fields(&spec.outputs, variables)?,
        optional: renderer.fields(&spec.optional_outputs, variables)?,
        reports: renderer.fields(&spec.reports, variables)?,
        optional_reports: renderer.fields(&spec.optional_reports, variables)?,
        checks: renderer.fields(&spec.checks, variables)?,
        clues: renderer.fields(&spec.clues, variables)?,
    };
    collect.optional.extend(design.artifact_globs());
    let script = |name: &String| {
        Ok((script_name(name).to_owned(), renderer.script(&qualified(&flow.name, name), variables)?))
    };
    let scripts = scripts.iter().map(script).collect::<Result<_>>()?;
    let rules = StepRules {
        signoff: spec.signoff,
        winner_only: spec.winner_only,
        exit_on_miss: spec.exit_on_miss,
        collect,
        logs: renderer.fields(&spec.logs, variables)?,
    };
    Ok((scripts, rules))
}
