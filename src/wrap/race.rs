//! What is to be raced, in no tool's terms.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::places::Places;
use crate::base::Result;
use crate::flow::{Flow, Options};
use crate::plan::CommandFacts;

/// The reader of one tool's line fills this in.
pub struct Race {
    /// What the design is called, unless the user says.
    pub name: String,
    pub places: Places,
    /// The tool's arguments for a trial, with `SEED` where the seed goes.
    pub line: Vec<String>,
    /// The seed that the user's own line has.
    pub own_seed: Option<u64>,
    /// What the line tells of the board, unless the user says.
    pub board: Option<String>,
    pub part: Option<String>,
    /// The places of the inputs that may name pins and clocks.
    pub constraints: Vec<String>,
    /// The places of old results to remove before the race, besides the outputs.
    pub leftovers: Vec<String>,
    /// Files and folders that the step keeps under a name of its own, each with its place.
    pub renamed: Vec<(String, String)>,
    pub facts: CommandFacts,
    /// What the step's templates see as `board.vars.call`, besides what every race has.
    pub variables: Json,
    /// Loads the flow, whose first step is the race and whose second stands for what the command does afterwards.
    pub flow: Box<dyn Fn() -> Result<Flow> + Send + Sync>,
}

/// What a reader makes of a call.
pub enum Reading {
    Race(Box<Race>),
    /// The call routes nothing, so no image can come of it.
    PassThrough,
    /// The call may route, but cannot be raced, for this reason.
    Untimed(String),
}

impl Race {
    pub fn new(name: &str, places: Places, flow: impl Fn() -> Result<Flow> + Send + Sync + 'static) -> Self {
        Self {
            name: name.to_owned(),
            places,
            line: Vec::new(),
            own_seed: None,
            board: None,
            part: None,
            constraints: Vec::new(),
            leftovers: Vec::new(),
            renamed: Vec::new(),
            facts: CommandFacts::default(),
            variables: serde_json::json!({}),
            flow: Box::new(flow),
        }
    }
}

pub fn built_in_flow(name: &str) -> Result<Flow> {
    Flow::from_overlay(&BTreeMap::new(), name)
}

/// The flow of templates/sweep/NAME.toml, with the further files `included`. No action can name it, so it has
/// no flow.toml there.
pub fn own_flow(name: &str, included: &[&str]) -> Result<Flow> {
    let own = [format!("sweep/{name}.toml"), "sweep/common.toml".to_owned()];
    let files: Vec<&str> = own.iter().map(String::as_str).chain(included.iter().copied()).collect();
    let name = format!("sweep-{name}");
    let text = format!("include = {}", toml::Value::from(files));
    let mut flow = Flow::from_overlay(&BTreeMap::from([(format!("{name}/flow.toml"), text)]), &name)?;
    // The user's line is the user's own, whatever it holds.
    flow.spec.forbidden_options.clear();
    let raced = flow.spec.steps[0].name.clone();
    flow.spec.steps[1].needs = vec![raced];
    Ok(flow)
}

/// Gives a flow those strategies and choices of `base` that change only the tool's own line.
pub fn adopt_strategies(flow: &mut Flow, base: &mut Flow) {
    let groups = flow.spec.steps[0].option_groups();
    let fits = |options: &Options| !options.is_empty() && options.keys().all(|group| groups.contains(group));
    base.spec.strategies.retain(|strategy| fits(&strategy.options));
    base.spec.choices.retain(|choice| fits(&choice.options));
    flow.spec.strategies = std::mem::take(&mut base.spec.strategies);
    flow.spec.choices = std::mem::take(&mut base.spec.choices);
}
