//! A whole run: prepares every design, plans each build, and hands them to the engine.

use super::build::{Build, BuildId, Builds};
use super::engine::{Engine, Services};
use super::explaining::explain_build;
use super::feed::Feed;
use super::interrupts::{self, Interrupts};
use super::order::allowed_strategies;
use super::other_runs::OtherRuns;
use super::pool::Pool;
use super::request::Request;
use super::tools::ToolFinder;
use super::workers::Workers;
use crate::base::{Exit, Result};
use crate::images::{Known, Latest};
use crate::journal::{Event, Journal, Observer, Outcome, RunState, StopReason};
use crate::plan::{Design, Plan, PrepareOptions};
use crate::workspace::{Target, Workspace};

/// Bad input in any target is an error, before any tool starts. Other faults end only their own build.
/// The builds of a `feed` join those of the targets as they come.
pub fn run(
    workspace: &Workspace,
    targets: Vec<Target>,
    mut feed: Option<&mut dyn Feed>,
    request: &Request,
    observers: Vec<&mut dyn Observer>,
) -> Result<RunState> {
    let mut interrupts = Interrupts::install()?;
    let (executor, capacity) = (request.executor(&workspace.settings), request.capacity(&workspace.settings));
    let mut pool = Pool::new(&workspace.settings, interrupts.waker());
    pool.executor(executor)?;
    let (results, warning) = request.results(workspace, interrupts.waker())?;
    let mut journal = Journal::begin(workspace, &executor.to_string(), capacity.slots, observers)?;
    interrupts.heed(&journal.folder);
    warning.into_iter().for_each(|warning| journal.note(None, format!("warning: {warning}")));

    let mut designs = Vec::new();
    for target in targets {
        let (action, board) = (target.action.name.clone(), target.board.id.clone());
        let deadline = target.action.sweep.budget.and_then(|budget| journal.start.checked_add(budget));
        let design = interrupts.ending_children(deadline, "the inputs were being prepared", |must_stop| {
            let options = PrepareOptions { must_stop: must_stop.clone(), ..request.prepare.clone() };
            Design::of_target(workspace, target, &options)
        });
        designs.push((action, board, deadline, design));
    }
    let is_refused =
        designs.iter().any(|(.., design)| design.as_ref().is_err_and(|error| error.exit == Exit::BadInput));

    let (mut builds, mut tool_finder) = (Builds::new(), ToolFinder::new(executor, &interrupts));
    for (action, board, deadline, design) in designs {
        let mut latest = Latest::new(workspace, &action, &board);
        if let (Ok(design), true) = (&design, is_refused) {
            let _ = latest.reconcile(workspace, Known::Design(design));
            continue;
        }
        let id = BuildId(journal.state.builds.len());
        journal.emit(Event::BuildStarted { build: id.0, action, board });
        if design.is_err() && interrupts.count() == 0 {
            let _ = latest.reconcile(workspace, Known::Nothing);
        }
        let build = design.and_then(|design| {
            design.warnings.iter().for_each(|warning| journal.note(id.0, format!("warning: {warning}")));
            // A stale `latest` goes first, since finding the tools may fail, or wait in a queue.
            latest.reconcile(workspace, Known::Design(&design))?;
            let tools = tool_finder.find(&design, &mut pool, &mut journal, deadline)?;
            let plan = Plan::new(design, tools)?;
            let strategies = allowed_strategies(&plan)?;
            latest.reconcile(workspace, Known::Plan(&plan))?;
            let mut build = Build::new(id, workspace, plan, strategies, latest, request, deadline);
            build.want_own_seed(build.plan.design.inputs.own_seed);
            Ok(build)
        });
        match build {
            Ok(build) => _ = builds.insert(id, build),
            Err(error) => {
                let error = if interrupts.count() > 0 { interrupts::interrupted() } else { error };
                let outcome = Outcome::without_image(error.exit, StopReason::of(&error), Some(error));
                journal.emit(Event::BuildEnded { build: id.0, outcome: Box::new(outcome) });
            }
        }
    }

    std::thread::scope(|scope| {
        let workers = Workers::start(scope, capacity.slots, &interrupts.waker())?;
        let run = Services {
            workspace,
            other_runs: OtherRuns::new(workspace, &journal.folder.id, results.cache.clone()),
            noted: Default::default(),
            journal,
            results: &results,
            pool,
            workers,
            capacity,
            executor,
            jobs_started: 0,
        };
        let mut engine = Engine { run, builds };
        let started = feed.as_mut().map_or(Ok(()), |feed| feed.start(interrupts.waker()));
        let mut feed = feed.filter(|_| started.is_ok());
        engine.run(&interrupts, request, feed.as_deref_mut());
        let Services { mut journal, other_runs, .. } = engine.run;
        drop(other_runs);
        if let Err(error) = feed.map_or(started, |feed| feed.finish(&mut journal)) {
            journal.emit(Event::RunFailed { error });
        }
        for build in engine.builds.values() {
            explain_build(workspace, build, &results.cache, &mut journal, &interrupts);
        }
        results.evict_private_entries();
        results.remote.iter().for_each(|remote| remote.finish(&mut journal, &interrupts));
        journal.emit(Event::RunEnded { exit: journal.state.exit().code() });
        Ok(journal.state)
    })
}
