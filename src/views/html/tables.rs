//! The report's tables.

use indexmap::IndexMap;

use super::classes::class_of_trial;
use super::markup::{Html, table};
use super::trend::TrendPoint;
use crate::base::units::{count, show_seconds};
use crate::journal::{BuildState, TrialHistory, TrialState};
use crate::timing::{Judgement, Resources, Verdict};
use crate::views::words::grouped;
use crate::views::{clocks, trials};

const MOST_RECURRING: usize = 12;
const MOST_PATHS: usize = 10;
/// A longer table starts folded.
const MOST_OPEN_ROWS: usize = 20;

fn maybe(value: Option<impl std::fmt::Display>) -> Html {
    value.map(Html::text).unwrap_or_default()
}

fn slack(ns: Option<f64>) -> Html {
    maybe(ns.map(trials::slack))
}

fn mhz(value: Option<f64>) -> Html {
    maybe(value.map(|mhz| format!("{mhz:.2} MHz")))
}

fn name(text: &str) -> Html {
    Html::text(text).inside("code")
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}

fn folded(rows: usize, noun: &str, table: Html) -> Html {
    if rows <= MOST_OPEN_ROWS {
        return table;
    }
    (Html::text(count(rows, noun)).inside("summary") + table).inside("details")
}

pub fn strategies(build: &BuildState) -> Html {
    let mut groups: IndexMap<&str, Vec<&TrialHistory>> = IndexMap::new();
    build.trials.iter().for_each(|trial| groups.entry(&trial.trial.strategy).or_default().push(trial));
    let has_no_verdict = |state| !matches!(state, TrialState::Finished | TrialState::Dropped);
    let unless_none = |trials: usize| maybe((trials > 0).then_some(trials));
    let row = |(strategy, group): (&str, Vec<&TrialHistory>)| {
        let slacks: Vec<f64> = group.iter().filter_map(|trial| trial.deciding_slack()).collect();
        let in_state = |state| group.iter().filter(move |trial| trial.result.state == state);
        let seconds = median(in_state(TrialState::Finished).map(|trial| trial.result.seconds).collect());
        [
            Html::text(strategy),
            Html::text(group.len()),
            Html::text(group.iter().filter(|trial| trial.result.verdict == Some(Verdict::Met)).count()),
            unless_none(in_state(TrialState::Dropped).count()),
            unless_none(group.iter().filter(|trial| has_no_verdict(trial.result.state)).count()),
            slack(slacks.iter().copied().reduce(f64::max)),
            slack(median(slacks)),
            maybe(seconds.map(show_seconds)),
        ]
    };
    let headings = [
        "Strategy",
        ">Trials",
        ">Met",
        ">Dropped",
        ">No verdict",
        ">Best slack",
        ">Median slack",
        ">Median time",
    ];
    table(headings, groups.into_iter().map(row))
}

/// How often each clock or path that `names` lists is among the failures, commonest first.
pub fn recurring(build: &BuildState, heading: &str, names: impl Fn(&TrialHistory) -> &[String]) -> Html {
    let mut failures: IndexMap<&str, usize> = IndexMap::new();
    for trial in &build.trials {
        for failing in names(trial).iter().collect::<indexmap::IndexSet<_>>() {
            *failures.entry(failing).or_default() += 1;
        }
    }
    failures.sort_by(|_, one, _, other| other.cmp(one));
    let judged = build.trials.iter().filter(|trial| trial.result.verdict.is_some()).count();
    let row = |(failing, times): (&&str, &usize)| [name(failing), Html::text(format!("{times} of {judged}"))];
    table([heading, ">Trials in which it fails"], failures.iter().take(MOST_RECURRING).map(row))
}

pub fn clocks(timing: &Judgement) -> Html {
    let rows = timing.clocks.iter().map(|clock| {
        [
            name(&clock.name),
            mhz(clock.target_mhz),
            maybe(clocks::origin(clock)),
            mhz(clock.fmax_mhz),
            maybe(clock.slack_ns),
            maybe(clock.check.as_ref()),
        ]
    });
    folded(
        timing.clocks.len(),
        "clock",
        table(["Clock", ">Target", "From", ">Fmax", ">Worst slack", "Check"], rows),
    )
}

pub fn paths(timing: &Judgement) -> Html {
    let rows = timing.paths.iter().take(MOST_PATHS);
    let rows = rows.map(|path| [name(&path.from), name(&path.to), name(&path.clock), Html::text(path.slack)]);
    table(["From", "To", "Clock", ">Slack"], rows)
}

pub fn resources(resources: &Resources) -> Html {
    let rows = resources.iter().map(|(resource, usage)| {
        let share = usage.percent().map(|percent| {
            Html::default().within("progress", &[("max", &100), ("value", &percent.round())])
                + Html::text(format!("{percent:.1}%")).styled("span", "share")
        });
        [
            Html::text(resource),
            Html::text(grouped(usage.used)),
            maybe(usage.available.map(grouped)),
            share.unwrap_or_default(),
        ]
    });
    table(["Resource", ">Used", ">Available", ">Share"], rows)
}

pub fn past_builds(builds: &[TrendPoint]) -> Html {
    if builds.len() < 2 {
        return Html::default();
    }
    let rows = builds.iter().rev().map(|past| {
        [
            Html::text(past.when()),
            Html::text(&past.result).styled("span", &format!("key {}", past.class)),
            slack(past.slack_ns),
            maybe(past.fmax.as_ref()),
            Html::text(past.trials),
            Html::text(show_seconds(past.seconds)),
        ]
    });
    folded(
        builds.len(),
        "build",
        table(["Started", "Result", ">Best slack", ">Fmax", ">Trials", ">Time"], rows),
    )
}

pub fn all_trials(build: &BuildState) -> Html {
    let rows = build.trials.iter().map(|trial| {
        let result = &trial.result;
        [
            Html::text(trial.trial.seed),
            Html::text(trial.trial.method()),
            Html::text(trials::result(trial)).styled("span", &format!("key {}", class_of_trial(trial))),
            slack(trial.deciding_slack()),
            maybe(trials::fmax(trial)),
            if result.cached { Html::text("cached") } else { Html::text(show_seconds(result.seconds)) },
            maybe(result.message.as_ref().and_then(|message| message.lines().next())),
        ]
    });
    folded(
        build.trials.len(),
        "trial",
        table([">Seed", "Strategy", "Result", ">Slack", ">Fmax", ">Time", "Note"], rows),
    )
}
