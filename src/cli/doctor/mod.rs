//! `bitsweep doctor`

mod flows;
mod machine;

use serde::Serialize;

use super::Context;
use crate::base::{Error, Exit, Result};
use crate::flow::Flow;
use crate::workspace::{Target, Workspace, private_tools};

/// Check tools, licence settings, disk, memory and Slurm, and say how to mend each problem
///
/// Exits 5 when the machine has a problem, or a flow has one that is named here or that the
/// workspace's default actions use. Without either, one ready flow is enough.
#[derive(clap::Args)]
pub struct Args {
    /// Only these flows
    #[arg(value_name = "FLOW")]
    flows: Vec<String>,
    /// First put the YoWASP builds of Yosys and nextpnr in a folder of your own; needs no root
    #[arg(long)]
    install: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Ok,
    /// Some builds may need it.
    Note,
    Problem,
}

#[derive(Serialize)]
struct Check {
    name: String,
    state: State,
    detail: String,
    fix: Option<String>,
}

impl Check {
    fn ok(name: &str, detail: impl Into<String>) -> Self {
        Self { name: name.into(), state: State::Ok, detail: detail.into(), fix: None }
    }

    fn unless(self, fine: bool, state: State, fix: impl Into<String>) -> Self {
        if fine { self } else { Self { state, fix: Some(fix.into()), ..self } }
    }

    fn failed(name: &str, state: State, error: Error) -> Self {
        Self { name: name.into(), state, detail: error.message, fix: error.help }
    }
}

#[derive(Serialize)]
struct Section {
    name: String,
    ready: bool,
    /// Whether its problems count for the exit code.
    needed: bool,
    checks: Vec<Check>,
}

impl Section {
    fn new(name: &str, needed: bool, checks: Vec<Check>) -> Self {
        Self {
            name: name.into(),
            ready: checks.iter().all(|check| check.state != State::Problem),
            needed,
            checks,
        }
    }

    fn text(&self) -> String {
        let heading = format!("{}: {}", self.name, if self.ready { "ready" } else { "not ready" });
        if !self.ready && !self.needed {
            let problems = self.checks.iter().filter(|check| check.state == State::Problem);
            let names: Vec<_> = problems.map(|check| check.name.as_str()).collect();
            return format!("{heading} ({}); see `bitsweep doctor {}`\n", names.join(", "), self.name);
        }
        let width = self.checks.iter().map(|check| check.name.len()).max().unwrap_or(0);
        let line = |Check { name, state, detail, fix }: &Check| {
            let state = match state {
                State::Ok => "ok",
                State::Note => "note",
                State::Problem => "PROBLEM",
            };
            let detail = fix.as_ref().map_or(detail.clone(), |fix| format!("{detail}\nfix: {fix}"));
            let detail = detail.replace('\n', &format!("\n{}", " ".repeat(width + 13)));
            format!("  {state:7}  {name:width$}  {detail}\n")
        };
        format!("{heading}\n{}", self.checks.iter().map(line).collect::<String>())
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let workspace = Workspace::find_or_bare()?;
    let names = if args.flows.is_empty() { Flow::names(&workspace) } else { args.flows.clone() };
    let flows = names.iter().map(|name| Flow::load(&workspace, name)).collect::<Result<Vec<_>>>()?;
    if args.install {
        install(&flows, context)?;
    }

    let in_use = flows_in_use(&workspace);
    let mut sections = Vec::new();
    for flow in &flows {
        let targets: Vec<_> =
            in_use.iter().filter(|(name, _)| *name == flow.name).map(|(_, target)| target).collect();
        let needed = !args.flows.is_empty() || !targets.is_empty();
        sections.push(Section::new(&flow.name, needed, flows::checks(&workspace, flow, &targets)?));
    }
    let machine = Section::new("machine", true, machine::checks(&workspace));
    let ready = machine.ready
        && sections.iter().all(|section| section.ready || !section.needed)
        && sections.iter().any(|section| section.ready);

    context.print(&serde_json::json!({"ready": ready, "machine": machine, "flows": sections}), || {
        let mut ordered: Vec<_> = std::iter::once(&machine).chain(&sections).collect();
        ordered.sort_by_key(|section| !section.needed && !section.ready);
        let mut text: String = ordered.into_iter().map(Section::text).collect();
        if args.flows.is_empty() && sections.iter().all(|section| !section.ready) {
            text += "No flow is ready. `bitsweep doctor --install` gets the open tools, with no root.\n";
        }
        text
    });
    Ok(if ready { Exit::Done } else { Exit::Site })
}

fn install(flows: &[Flow], context: &Context) -> Result<()> {
    let programs = flows.iter().flat_map(Flow::programs);
    let wanted: Vec<_> = programs.filter(|program| private_tools::can_install(program)).collect();
    if wanted.is_empty() {
        return Err(Error::bad_input(
            "--install has nothing for that flow: its tools come from their vendor",
        ));
    }
    private_tools::install(&wanted, |text| context.note(text))
}

/// The flow of each default action. An action that does not load is for `bitsweep check` to report.
fn flows_in_use(workspace: &Workspace) -> Vec<(String, Target)> {
    let names = workspace.action_names(&[]).unwrap_or_default();
    let targets = names.into_iter().flat_map(|name| workspace.targets(&[name], &[]).unwrap_or_default());
    targets.filter_map(|target| Some((Flow::for_target(workspace, &target).ok()?.name, target))).collect()
}
