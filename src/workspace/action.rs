//! action.toml: what to build. The doc comments of the keys are the text of the JSON Schema.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::document::{Located, ParsedFiles, forms};
use super::{FreeTable, Pattern, Seeds, Source, SourceSet, Value, source};
use crate::base::Location;
use crate::timing::{Frequency, Policy};

/// The tool's own arguments, by step.
pub type StepOptions = IndexMap<String, Located<Vec<String>>>;

/// What to build, with its sources beside it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Action {
    #[serde(skip_deserializing)]
    #[schemars(skip)]
    pub name: String,
    /// Absolute.
    #[serde(skip)]
    pub dir: PathBuf,
    /// The action's own file, then those that it extends.
    #[serde(skip)]
    pub action_files: ParsedFiles,
    /// What `bitsweep sweep` was given, for an action that has no file.
    #[serde(skip)]
    pub command: Vec<String>,
    /// One line for `bitsweep list`.
    pub description: Option<String>,
    /// What the sources are.
    pub kind: Kind,
    /// One of the board's flows. By default, its first that takes this kind.
    pub flow: Option<Located<String>>,
    /// The top module, entity or function.
    pub top: Option<Located<String>>,
    /// The board to build for when `--board` is not given, or a list of them.
    pub board: Option<Located<String>>,
    /// Every board, if `board` was written as a list. `board` is then the first.
    #[serde(skip_deserializing)]
    #[schemars(skip)]
    pub boards: Vec<Located<String>>,
    /// In place of `board`: the FPGA, whose name gives the flow and the device.
    pub part: Option<Located<String>>,
    /// Files or globs to compile, in order.
    pub sources: Vec<SourceSet>,
    /// A host program's files that hold no kernel. They are linked with the winner, so an edit builds no hardware.
    pub host_sources: Vec<Pattern>,
    /// Functions or modules that are compiled each by itself, and then linked. `top` with `sources` is one too.
    #[schemars(with = "BTreeMap<String, Kernel>")]
    pub kernels: IndexMap<String, Located<Kernel>>,
    /// In place of `sources`: a Yosys .json or .il, or a Vivado .dcp or .edf.
    pub netlist: Option<Pattern>,
    /// In place of `sources`: a Quartus .qpf or .qsf, or a Vivado .xpr, which the tool reads from a private copy.
    pub project: Option<Pattern>,
    /// Folders in which to look for included headers.
    pub include_dirs: Vec<Pattern>,
    /// Files that the design reads, found under this path and under their bare name.
    pub data: Vec<Pattern>,
    /// Files that are staged and hashed, but not compiled.
    pub files: Vec<Pattern>,
    /// Pin and timing constraints. A pin file here replaces the board's.
    pub constraints: Vec<Pattern>,
    /// Globs of further outputs to keep beside the image.
    pub artifacts: Vec<Located<String>>,
    /// Environment variables whose values are inputs. Only their hashes are stored.
    #[serde(deserialize_with = "forms::variable_names")]
    pub env: Vec<String>,
    /// Parameters or generics of the top level.
    #[schemars(with = "BTreeMap<String, Value>")]
    pub parameters: IndexMap<String, Located<Value>>,
    /// Preprocessor macros. A string arrives in quotes, a raw value bare.
    #[schemars(with = "BTreeMap<String, Value>")]
    pub defines: IndexMap<String, Located<Value>>,
    /// Port or net, with its frequency or period: "75 MHz", "13.3 ns".
    #[serde(deserialize_with = "forms::parsed_map")]
    #[schemars(with = "BTreeMap<String, forms::TextOrNumber>")]
    pub clocks: IndexMap<String, Located<Frequency>>,
    /// Commands that run before staging, when their inputs or text changed.
    pub generate: Vec<Script>,
    /// Commands that run on the winning trial alone.
    pub finish: Vec<Script>,
    /// The tool's own arguments, by flow and step.
    #[schemars(with = "BTreeMap<String, BTreeMap<String, Vec<String>>>")]
    pub options: IndexMap<String, Located<StepOptions>>,
    /// Scripts to run around a step: `before_STEP` or `after_STEP`.
    #[schemars(with = "BTreeMap<String, String>")]
    pub hooks: IndexMap<String, Pattern>,
    /// Named sets of tool arguments, by step, that the search may try.
    #[schemars(with = "BTreeMap<String, BTreeMap<String, Vec<String>>>")]
    pub strategies: IndexMap<String, Located<StepOptions>>,
    /// The settings that each flow declares, by flow.
    #[schemars(with = "BTreeMap<String, BTreeMap<String, serde_json::Value>>")]
    pub settings: IndexMap<String, Located<FreeTable>>,
    /// What an image must satisfy beyond non-negative slack.
    pub policy: Policy,
    /// How to search for a passing trial. Every key but `incremental` is also a flag.
    pub sweep: SweepSettings,
}

impl Action {
    /// The start of the action file, for an error that is about no one key.
    pub fn start(&self) -> Location {
        let file = self.action_files.first().map(|file| file.path.clone());
        Location { file: file.unwrap_or_default(), line: 1, column: 1 }
    }

    /// The `board`, or the `part` that stands for one.
    pub fn named_board(&self) -> Option<&Located<String>> {
        self.board.as_ref().or(self.part.as_ref())
    }

    /// The `project` or the `netlist`, with its key.
    pub fn premade(&self) -> Option<(&'static str, &Pattern)> {
        let project = self.project.as_ref().map(|project| ("project", project));
        project.or(self.netlist.as_ref().map(|netlist| ("netlist", netlist)))
    }

    /// Expands `sources` now, with those of each kernel, so call this after the generators have run.
    pub fn source_files(&self) -> crate::base::Result<Vec<Source>> {
        let of_kernels = self.kernels.values().flat_map(|kernel| &kernel.sources);
        source::expand(self.sources.iter().chain(of_kernels))
    }

    /// Each kernel's name and sources, with `top` as the first.
    pub fn kernel_files(&self) -> crate::base::Result<Vec<(String, Vec<Source>)>> {
        let top = self.top.iter().map(|top| (&top.value, &self.sources));
        let all = top.chain(self.kernels.iter().map(|(name, kernel)| (name, &kernel.sources)));
        all.map(|(name, sets)| Ok((name.clone(), source::expand(sets)?))).collect()
    }

    /// The action's own defines, and then those of each kernel.
    pub fn every_define(&self) -> impl Iterator<Item = (&String, &Located<Value>)> {
        self.defines.iter().chain(self.kernels.values().flat_map(|kernel| &kernel.defines))
    }
}

/// One part of a design that a flow compiles by itself.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Kernel {
    /// Files or globs to compile, in order.
    pub sources: Vec<SourceSet>,
    /// Preprocessor macros, over those of the action.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Value>")]
    pub defines: IndexMap<String, Located<Value>>,
}

/// A warning for each parameter such as `WIDTH = "12"`, which HDL takes for two characters and not for twelve.
pub fn quoted_numbers(action: &Action) -> Vec<String> {
    // Digits with a leading zero, such as "0110", are taken to be meant as text.
    let is_number = |text: &str| text.parse::<i64>().is_ok_and(|number| number.to_string() == text);
    let warning = |(name, value): (&String, &Located<Value>)| match &value.value {
        Value::String(text) if is_number(text) => {
            Some(format!("the parameter {name} is the string \"{text}\"; for a number, leave out the quotes"))
        }
        _ => None,
    };
    action.parameters.iter().filter_map(warning).collect()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Rtl,
    Hls,
    Opencl,
    Sycl,
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(match self {
            Self::Rtl => "rtl",
            Self::Hls => "hls",
            Self::Opencl => "opencl",
            Self::Sycl => "sycl",
        })
    }
}

/// A shell command with the files that it reads and writes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Script {
    /// The command, for bash.
    pub run: Located<String>,
    /// Files or globs that it reads.
    #[serde(default)]
    pub inputs: Vec<Pattern>,
    /// Files that it writes.
    #[serde(default)]
    pub outputs: Vec<Pattern>,
}

impl Script {
    /// The folder of the action file that holds the command.
    pub fn dir(&self) -> &Path {
        self.run.at.file.parent().unwrap_or(Path::new("."))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SweepSettings {
    /// "1..16" (inclusive), "2,3,63", [2, 3, 63] or 7; tried in this order.
    pub seeds: Option<Seeds>,
    /// The strategies to try.
    pub strategies: Option<Vec<String>>,
    /// When to stop.
    pub goal: Option<Goal>,
    /// The wall time for the whole sweep: "90s", "6h".
    #[serde(deserialize_with = "forms::duration")]
    #[schemars(with = "Option<forms::TextOrNumber>")]
    pub budget: Option<Duration>,
    /// The wall time for one step.
    #[serde(deserialize_with = "forms::duration")]
    #[schemars(with = "Option<forms::TextOrNumber>")]
    pub timeout: Option<Duration>,
    /// How many trials to run when no seeds are given.
    #[serde(deserialize_with = "forms::positive")]
    pub max_trials: Option<usize>,
    /// Whether to drop trials that are unlikely to pass.
    pub early_stop: Option<bool>,
    /// Whether to continue near misses from their checkpoints. The default unless seeds are listed.
    pub refine: Option<bool>,
    /// Whether the first trial starts from the last passing image's checkpoint.
    pub incremental: Option<bool>,
    /// Whether the search may add options that move or merge registers.
    pub move_registers: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    /// Stop at the first trial that passes.
    #[default]
    First,
    /// Try all, and keep the best that passes.
    Best,
    /// Look for the highest clock frequency.
    Fmax,
}

impl std::str::FromStr for Goal {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "first" => Ok(Self::First),
            "best" => Ok(Self::Best),
            "fmax" => Ok(Self::Fmax),
            _ => Err(format!("unknown goal `{text}`; expected first, best or fmax")),
        }
    }
}
