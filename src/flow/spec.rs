//! The types that flow.toml is read into. docs/flows.md gives the meaning of each key.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::choice::ChoiceSpec;
use super::lazy_regex::LazyRegex;
use super::progress::ProgressPattern;
use super::refinement::RefinementSpec;
use super::signatures::FailureSignature;
use crate::workspace::VersionRange;

/// The strategy that adds nothing to the tool's own options.
pub const STOCK_STRATEGY: &str = "default";

/// Arguments by option group.
pub type Options = BTreeMap<String, Vec<String>>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spec {
    pub variables: Option<u32>,
    pub description: String,
    pub include: Vec<String>,
    pub kinds: Vec<String>,
    pub languages: Vec<String>,
    pub netlists: Vec<String>,
    pub projects: Vec<String>,
    pub parameter_types: Vec<String>,
    pub define_types: Vec<String>,
    pub constraints: Vec<String>,
    pub needs_top: Option<bool>,
    pub takes_clocks: Option<bool>,
    pub required_reports: Vec<String>,
    pub not_checked: Vec<String>,
    pub has_shell: bool,
    pub max_trials: Option<usize>,
    pub rank_by_fmax: bool,
    pub pins: Vec<PinSpec>,
    pub constraint_clocks: Option<ConstraintPattern>,
    pub constraint_presets: Option<ConstraintPattern>,
    pub tools: IndexMap<String, ToolSpec>,
    pub programs: Vec<ProgramSpec>,
    pub settings: IndexMap<String, SettingSpec>,
    pub externals: IndexMap<String, ExternalSpec>,
    pub seeds: SeedSpec,
    pub steps: Vec<StepSpec>,
    pub images: Vec<ImageSpec>,
    pub strategies: Vec<StrategySpec>,
    pub choices: Vec<ChoiceSpec>,
    pub refinements: Vec<RefinementSpec>,
    pub forbidden_options: Vec<ForbiddenOption>,
    pub failures: Vec<FailureSignature>,
    pub warnings: Vec<WarningSpec>,
    pub progress: Vec<ProgressPattern>,
    pub slack_pattern: Option<String>,
    pub end_pattern: Option<String>,
}

impl Spec {
    pub fn takes_kernels(&self) -> bool {
        self.steps.iter().any(|step| !step.per_kernel.is_empty())
    }

    pub fn patterns(&self) -> impl Iterator<Item = &LazyRegex> {
        (self.pins.iter().filter_map(|pins| pins.pattern.as_ref()))
            .chain(self.constraint_clocks.iter().chain(&self.constraint_presets).map(|entry| &entry.pattern))
            .chain(self.tools.values().filter_map(|tool| tool.version_pattern.as_ref()))
            .chain(self.programs.iter().filter_map(|program| program.own_files.as_ref()))
            .chain(self.choices.iter().filter_map(|choice| choice.hint.as_ref()))
            .chain(self.forbidden_options.iter().map(|option| &option.pattern))
            .chain(self.failures.iter().map(|signature| &signature.pattern))
            .chain(self.failures.iter().filter_map(|signature| signature.except.as_ref()))
            .chain(self.warnings.iter().map(|warning| &warning.pattern))
            .chain(self.progress.iter().map(|progress| &progress.pattern))
    }
}

/// A number, or a template that renders to one.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "a whole number or a template")]
pub enum Count {
    Fixed(u64),
    Template(String),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PinSpec {
    pub extension: String,
    pub pattern: Option<LazyRegex>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConstraintPattern {
    pub pattern: LazyRegex,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolSpec {
    pub programs: Vec<String>,
    pub version_args: Vec<String>,
    pub version_pattern: Option<LazyRegex>,
    pub install: Option<String>,
    pub setup_from: Option<String>,
    pub root_variable: Option<String>,
    pub optional: bool,
    pub made_for: Option<VersionRange>,
    pub also_needs: Vec<String>,
    pub always: bool,
}

impl ToolSpec {
    /// A warning, if the flow was not made for this version of the tool.
    pub fn doubt(&self, version: Option<&str>) -> Option<String> {
        let (range, version) = (self.made_for.as_ref()?, version?);
        let program = self.programs.first()?;
        (!range.accepts(version))
            .then(|| format!("this flow was made for {program} {range}, and may fail with {version}"))
    }
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProgramSpec {
    pub names: Vec<String>,
    pub replaced_on_upgrade: bool,
    pub dependency_option: Option<String>,
    pub own_files: Option<LazyRegex>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SettingType {
    #[default]
    String,
    Integer,
    Float,
    Boolean,
    List,
    File,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SettingSpec {
    #[serde(rename = "type")]
    pub kind: SettingType,
    pub default: Json,
    pub required: bool,
    pub choices: Vec<Json>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub help: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hashed {
    Content,
    #[default]
    Value,
    Nothing,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExternalSpec {
    pub when: Option<String>,
    pub hash: Hashed,
    pub path: Option<String>,
    pub within: Vec<String>,
    pub exclude: Vec<String>,
    pub required: Option<bool>,
    pub help: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SeedSpec {
    pub min: Option<u64>,
    pub max: Option<Count>,
    pub rounds: Option<u64>,
    pub table: Vec<Map<String, Json>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InputGroup {
    Sources,
    HostSources,
    Data,
    Files,
    Constraints,
}

/// A step as flow.toml declares it, whether or not the step applies to a given design.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StepSpec {
    pub name: String,
    pub when: Option<String>,
    pub tools: Vec<String>,
    pub scripts: Vec<String>,
    pub inputs: Vec<InputGroup>,
    pub needs: Vec<String>,
    pub externals: Option<Vec<String>>,
    pub per_seed: bool,
    /// The step runs once for each kernel that has a source in one of these languages.
    pub per_kernel: Vec<String>,
    pub options: Option<Vec<String>>,
    pub default_options: Options,
    pub hooks: Vec<String>,
    pub changing_hooks: Option<Vec<String>>,
    pub outputs: Vec<String>,
    pub optional_outputs: Vec<String>,
    pub reports: Vec<String>,
    pub optional_reports: Vec<String>,
    pub checks: Vec<String>,
    pub clues: Vec<String>,
    pub signoff: bool,
    pub winner_only: bool,
    pub exit_on_miss: bool,
    pub cores: Option<Count>,
    pub memory: Option<String>,
    pub memory_of: Option<String>,
    pub licence: Option<String>,
    pub logs: Vec<String>,
    pub dependency_files: Vec<String>,
    pub patch: Option<Patch>,
}

impl StepSpec {
    /// A step that does not list its externals reads them all.
    pub fn reads_external(&self, name: &String) -> bool {
        self.externals.as_ref().is_none_or(|names| names.contains(name))
    }

    /// Templates for the hooks that can change the design or the image after sign-off.
    pub fn changing_hooks(&self) -> Vec<String> {
        let by_default = |hook: &&String| {
            self.winner_only || self.signoff && hook.strip_prefix("after_") == Some(&self.name)
        };
        self.changing_hooks.clone().unwrap_or_else(|| self.hooks.iter().filter(by_default).cloned().collect())
    }

    /// The places in the template variable `kernels` of those that this step compiles.
    pub fn kernels_among(&self, kernels: &Json) -> Vec<usize> {
        let is_taken =
            |source: &Json| self.per_kernel.iter().any(|language| source["language"] == **language);
        let compiles =
            |kernel: &Json| kernel["sources"].as_array().is_some_and(|all| all.iter().any(is_taken));
        let all = kernels.as_array().into_iter().flatten().enumerate();
        all.filter(|(_, kernel)| compiles(kernel)).map(|(place, _)| place).collect()
    }

    pub fn option_groups(&self) -> &[String] {
        self.options.as_deref().unwrap_or(std::slice::from_ref(&self.name))
    }
}

/// An earlier step's output that an action's finish steps may alter before this step reads it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Patch {
    pub step: String,
    pub file: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ImageSpec {
    pub when: Option<String>,
    pub step: String,
    pub path: String,
    pub name: String,
    pub role: String,
    #[serde(default)]
    pub optional: bool,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct StrategySpec {
    pub name: String,
    pub when: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_when: Option<String>,
    pub description: String,
    pub options: Options,
    pub vars: Map<String, Json>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub moves_registers: bool,
    /// Of a combination: the indices of its choices, among those that apply.
    #[serde(skip)]
    pub choices: Vec<usize>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ForbiddenOption {
    pub pattern: LazyRegex,
    pub reason: String,
    pub options: Option<Vec<String>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WarningSpec {
    pub pattern: LazyRegex,
}
