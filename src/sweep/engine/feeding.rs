//! Takes in the builds of a feed.

use super::services::Services;
use super::winner;
use crate::base::{Error, Result};
use crate::images::Latest;
use crate::journal::{Event, Outcome, StopReason};
use crate::sweep::build::{Build, BuildId, BuildPhase, Builds};
use crate::sweep::feed::{FedBuild, Feed, News};
use crate::sweep::order::allowed_strategies;
use crate::sweep::request::Request;

/// Says whether a build has joined.
pub fn hear(run: &mut Services, builds: &mut Builds, feed: &mut dyn Feed, request: &Request) -> bool {
    let before = builds.len();
    while let Some(news) = feed.next(&mut run.journal) {
        match news {
            News::Build(fed) => {
                let id = BuildId(run.journal.state.builds.len());
                match admit(run, id, *fed, request) {
                    Ok(build) => _ = builds.insert(id, build),
                    Err(error) => {
                        let outcome = Outcome::without_image(error.exit, StopReason::of(&error), Some(error));
                        run.journal.emit(Event::BuildEnded { build: id.0, outcome: Box::new(outcome) });
                    }
                }
            }
            News::Unwanted(place) => {
                let is_open = |build: &&mut Build| {
                    !matches!(build.phase, BuildPhase::Depositing(_) | BuildPhase::Ended)
                };
                if let Some(build) = builds.get_mut(&BuildId(place)).filter(is_open) {
                    build.fail(Error::failed("the call was stopped before any trial had passed"));
                    winner::end_without_image(run, build);
                }
            }
        }
    }
    builds.len() > before
}

fn admit(run: &mut Services, id: BuildId, fed: FedBuild, request: &Request) -> Result<Build> {
    let latest = Latest::new(run.workspace, &fed.action, &fed.board);
    run.journal.emit(Event::BuildStarted { build: id.0, action: fed.action, board: fed.board });
    fed.notes.into_iter().for_each(|note| run.journal.note(id.0, note));
    let (plan, first_seed, recipient) = fed.plan?;
    let strategies = allowed_strategies(&plan)?;
    let budget = plan.design.target.action.sweep.budget;
    let deadline = budget.and_then(|budget| run.journal.start.checked_add(budget));
    let mut build = Build::new(id, run.workspace, plan, strategies, latest, request, deadline);
    build.recipient = Some(recipient);
    build.want_own_seed(first_seed);
    Ok(build)
}
