//! Finds a design's tools, externals and declared variables, where the jobs will run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::declared::{self, DeclaredValues};
use super::environment::after_setup;
use super::needs::SiteNeeds;
use super::tool::{Tool, ToolIdentity, ask_tool};
use super::transcript::{Transcript, ask_end, ask_here, ask_side_by_side, ask_variable};
use crate::base::{Digest, Error, Result};
use crate::flow::{Flow, Hashed};

/// What a probe found. It serialises with no path and no variable's value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Toolchain {
    pub tools: BTreeMap<String, Tool>,
    pub externals: BTreeMap<String, Digest>,
    /// The file or folder of each external that is hashed by content.
    #[serde(skip)]
    pub folders: BTreeMap<String, PathBuf>,
    #[serde(skip)]
    pub variables: DeclaredValues,
    #[serde(skip)]
    pub identities: BTreeMap<String, ToolIdentity>,
}

impl Toolchain {
    /// For rendering without the tools: each tool's first program, of unknown version.
    pub fn assumed(flow: &Flow) -> Self {
        let assumed =
            |program: &String| Tool { program: program.clone(), version: None, build: String::new() };
        let tools = flow.spec.tools.iter().map(|(name, tool)| (name.clone(), assumed(&tool.programs[0])));
        Self { tools: tools.collect(), ..Self::default() }
    }

    /// Warnings about versions that the flow was not made for.
    pub fn doubts(&self, flow: &Flow) -> impl Iterator<Item = String> {
        self.tools.iter().filter_map(|(name, tool)| flow.spec.tools.get(name)?.doubt(tool.version.as_deref()))
    }

    /// `output` is what `probe_script` printed on both streams.
    pub fn parse(needs: &SiteNeeds, output: &str) -> Result<Self> {
        let transcript = Transcript::parse(output)?;
        let mut toolchain = Self::default();
        for name in needs.tool_names() {
            let tool = Tool::read(&needs.setup(), name, &transcript)?;
            toolchain.identities.insert(name.clone(), ToolIdentity::read(name, &tool, &transcript));
            toolchain.tools.insert(name.clone(), tool);
        }
        toolchain.variables = DeclaredValues::read(needs, &transcript)?;
        toolchain.read_variables(needs, &transcript.values)?;
        Ok(toolchain)
    }

    fn read_variables(&mut self, needs: &SiteNeeds, values: &BTreeMap<&str, &str>) -> Result<()> {
        let unset = |name: &str, needed_by: String, help: Option<&String>| {
            let how = "export it, or set it in the tool's `setup` or `env` in bitsweep.toml";
            Error::site(format!("{needed_by} needs the environment variable {name}, which is not set"))
                .help(help.map_or(how.to_owned(), |help| format!("{help}\n{how}")))
        };
        for name in needs.externals.keys() {
            let spec = &needs.flow.spec.externals[name];
            let Some(value) = needs.external_value(name, values) else {
                if spec.required.unwrap_or(true) {
                    return Err(unset(name, format!("the {} flow", needs.flow.name), spec.help.as_ref()));
                }
                continue;
            };
            self.externals.extend(needs.hash_external(name, value)?.map(|digest| (name.clone(), digest)));
            if matches!(spec.hash, Hashed::Content) {
                self.folders.insert(name.clone(), value.into());
            }
        }
        match needs.board_variables.iter().find(|name| self.variables.unset.contains(*name)) {
            Some(name) => Err(unset(name, format!("the board {}", needs.board), None)),
            None => Ok(()),
        }
    }
}

/// The externals and the declared variables as this host has them now.
pub struct EnvironmentHere {
    pub externals: BTreeMap<String, Result<Digest>>,
    pub variables: DeclaredValues,
}

impl EnvironmentHere {
    /// Runs the tools' set-up, but starts no tool.
    pub fn find(needs: &SiteNeeds) -> Result<Self> {
        let output = ask_here(&script_asking(needs, |_| String::new()))?;
        let transcript = Transcript::parse(&output)?;
        let hash = |name: &String| match needs.external_value(name, &transcript.values) {
            Some(value) => needs.hash_external(name, value).transpose(),
            None => Some(Err(Error::site("it is not set here"))),
        };
        let externals = needs.externals.keys().filter_map(|name| Some((name.clone(), hash(name)?))).collect();
        Ok(Self { externals, variables: DeclaredValues::read(needs, &transcript)? })
    }
}

/// Bash text, whose output is for `Toolchain::parse`.
pub fn probe_script(needs: &SiteNeeds) -> String {
    script_asking(needs, |name| ask_tool(&needs.setup(), name))
}

fn script_asking(needs: &SiteNeeds, ask_tool: impl Fn(&str) -> String) -> String {
    // Set-up can be slow, so steps that share theirs share a subshell.
    let mut by_setup: IndexMap<String, Vec<&[String]>> = IndexMap::new();
    for tools in needs.tool_lists() {
        by_setup.entry(needs.setup().script(tools)).or_default().push(tools);
    }
    let mut script = String::from("set --\n");
    let mut asked = BTreeSet::new();
    for (setup, lists) in by_setup {
        let _ = write!(
            script,
            "(\n{setup}{}{}",
            after_setup(),
            declared::ask(needs, &needs.setup().id(lists[0]), lists[0])
        );
        let names = lists.into_iter().flatten().filter(|name| asked.insert(*name));
        script += &ask_side_by_side(names.map(|name| ask_tool(name)));
        script.extend(needs.externals.keys().map(|name| ask_variable(name)));
        script += ") </dev/null 2>&1\n";
    }
    script + &ask_end()
}
