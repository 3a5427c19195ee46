//! What to do after a build with no image. The likeliest cure comes first.

use crate::flow::STOCK_STRATEGY;
use crate::flow::quote::sh;
use crate::journal::{BuildState, ClockPlace, Outcome, StopReason, TrialState};
use crate::timing::{FailureKind, Miss, MissSize, Origin, Verdict};

const LEAST_MORE: usize = 4;
const MOST_MORE: usize = 100;
/// When the spread of the trials promises a pass within so many more, that outweighs the size of the miss.
const FEW_TRIALS: usize = 20;

/// Spells out no build command, since one without the user's own flags, such as `--margin`, would ask for less.
pub fn next_step(build: &BuildState, outcome: &Outcome) -> String {
    let advice = match (outcome.stop_reason, outcome.verdict, &outcome.timing) {
        (StopReason::Unconstrained, ..) => constrain(outcome),
        (_, Verdict::Incomplete, Some(_)) if outcome.stop_reason != StopReason::Budget => {
            "read the log to see why the timing reports are not whole".to_owned()
        }
        (_, Verdict::Failed, Some(timing)) if !timing.seed_can_help() => {
            "mend or waive what failed, since further trials would fail alike".to_owned()
        }
        _ => after_a_miss(build, outcome),
    };
    format!("next: {}", advice.replace('\n', "\n      "))
}

/// Names only the way to declare a clock that this build has.
fn constrain(outcome: &Outcome) -> String {
    let mut clocks = outcome.timing.iter().flat_map(|timing| &timing.clocks);
    let lacking = clocks.find(|clock| clock.origin == Some(Origin::Default)).map(|clock| clock.name.as_str());
    let name = lacking.unwrap_or("NAME");
    let how = match outcome.clock_place {
        ClockPlace::Action => {
            format!("put `{} = \"N MHz\"` under [clocks] in action.toml", toml_key(name))
        }
        ClockPlace::Flag => format!("give `--clock {}=NMHz`", sh(name)),
        ClockPlace::OwnFiles => return "add or correct the constraint in your build's own files".to_owned(),
    };
    match lacking {
        Some(_) => format!("{how}, where N is the clock's real rate"),
        None => format!("add or correct the constraint, and build again\nto declare a clock, {how}"),
    }
}

fn toml_key(name: &str) -> String {
    let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_bare { name.to_owned() } else { toml::Value::from(name).to_string() }
}

fn after_a_miss(build: &BuildState, outcome: &Outcome) -> String {
    let outlook = outcome.outlook.as_ref();
    let likely = outlook.and_then(|outlook| outlook.likely_cost.as_ref()).map(|cost| cost.trials);
    let go_on = if outcome.stop_reason == StopReason::Budget {
        "the same command goes on from the trials that finished, and a larger `--budget` gives it longer"
            .to_owned()
    } else {
        let more = likely.unwrap_or(build.trials.len()).clamp(LEAST_MORE, MOST_MORE);
        format!("the same command with `--more {more}` runs more trials")
    };
    let timing = outcome.timing.as_ref();
    let Some(change) = change(build, timing.and_then(|timing| timing.failure_kind)) else { return go_on };
    let size =
        timing.and_then(Miss::of).map(Miss::size).filter(|_| likely.is_none_or(|trials| trials > FEW_TRIALS));
    let is_unlikely = outcome.stop_reason == StopReason::Hopeless
        || outlook.is_some_and(|outlook| outlook.doubts_seeds())
        || likely.is_some_and(|trials| trials > MOST_MORE);
    let is_all_stock = build.trials.iter().all(|record| record.trial.method() == STOCK_STRATEGY);
    let otherwise = if size == Some(MissSize::Medium)
        && is_all_stock
        && outcome.stop_reason != StopReason::Hopeless
    {
        "try other strategies, which can gain more than seeds; with no seeds listed, the search tries them"
    } else if is_unlikely || size == Some(MissSize::Large) {
        return format!("{change}\nor, against the odds, {go_on}");
    } else {
        &go_on
    };
    format!("{otherwise}\nor {change}")
}

/// What would cure the failure, whatever the seed.
fn change(build: &BuildState, kind: Option<FailureKind>) -> Option<String> {
    let any_ended = |state| build.trials.iter().any(|record| record.result.state == state);
    let crowded = "make the design smaller or less congested, or use a larger part";
    let cure = match kind {
        None if any_ended(TrialState::Unroutable) => return Some(crowded.to_owned()),
        None if any_ended(TrialState::TimedOut) => return Some("give a longer `--timeout`".to_owned()),
        None | Some(FailureKind::PulseWidth | FailureKind::Rule) => return None,
        Some(FailureKind::Unrouted) => return Some(crowded.to_owned()),
        Some(FailureKind::Other) => return Some("read the log to see what failed".to_owned()),
        Some(FailureKind::Margin) => return Some("shorten the worst paths, or ask for less".to_owned()),
        Some(FailureKind::Setup | FailureKind::LogicDepth | FailureKind::RoutingDelay) => {
            "shorten the failing paths, or lower the clock"
        }
        Some(FailureKind::BoardClock) => {
            "shorten the failing paths, or leave the board's own logic more room"
        }
        Some(FailureKind::ClockCrossing) => "synchronise the paths between the clocks, and constrain them",
        Some(FailureKind::Hold | FailureKind::Skew) => {
            "check the clocks and constraints of the failing paths"
        }
    };
    Some(format!("{cure}\n`bitsweep explain {}` shows where they are in your source", sh(&build.action)))
}
