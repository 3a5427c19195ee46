//! A run as one HTML file, with no script and nothing to fetch.

mod charts;
mod classes;
mod explanation;
mod markup;
mod tables;
mod trend;

use super::summary;
use crate::base::units::{count, show_seconds};
use crate::journal::past::EndedBuild;
use crate::journal::{BuildState, Outcome, RunState};
use classes::{class_of, class_of_build};
use markup::{Html, section};
use trend::{TrendPoint, when};

const HEAD: &str = r#"<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
"#;

/// `trends` holds, for each build of the run, the builds of the same action and board, oldest first.
pub fn report(run: &RunState, trends: &[Vec<EndedBuild>]) -> String {
    let title = Html::text(format!("bitsweep run {}", run.id));
    let time = format!("{}{}", show_seconds(run.seconds), if run.ended { "" } else { " so far" });
    let facts = format!("{} · {time} · {} ({})", when(run.started), count(run.slots, "slot"), run.executor);
    let builds: Html = run.builds.iter().zip(trends).map(|(one, trend)| build(run, one, trend)).collect();
    let style = Html::fixed(include_str!("style.css")).inside("style");
    let head = Html::fixed(HEAD) + title.clone().inside("title") + style;
    let body = title.inside("h1") + Html::text(facts).styled("p", "facts") + builds;
    let page = (head.inside("head") + body.inside("main").inside("body")).within("html", &[("lang", &"en")]);
    format!("<!doctype html>\n{page}\n")
}

/// Text that keeps its layout, also within Markdown.
pub fn preformatted(text: &str) -> String {
    Html::text(text).inside("pre").to_string()
}

fn build(run: &RunState, build: &BuildState, past: &[EndedBuild]) -> Html {
    let trend = &past.iter().filter_map(TrendPoint::of).collect::<Vec<_>>();
    let outcome = build.outcome.as_ref();
    let mut failures = tables::recurring(build, "Clock", |trial| &trial.result.failing_clocks);
    if build.explanation.is_none() {
        failures = failures + tables::recurring(build, "Path", |trial| &trial.result.failing_paths);
    }
    let parts = [
        headline(build, outcome),
        section(
            "why",
            "Why timing fails",
            build.explanation.as_ref().map(explanation::body).unwrap_or_default(),
        ),
        section("slack", "Slack against the target", charts::slack(build) + tables::strategies(build)),
        section("timeline", "Slots over time", charts::timeline(build, run.seconds)),
        section("failures", "Failing clocks and paths", failures),
        outcome.map(|outcome| best_trial(build, outcome)).unwrap_or_default(),
        section("trend", "Past builds", charts::trend(trend) + tables::past_builds(trend)),
        section("trials", "Trials", tables::all_trials(build)),
    ];
    parts.into_iter().collect::<Html>().inside("article")
}

fn headline(build: &BuildState, outcome: Option<&Outcome>) -> Html {
    let title = match outcome {
        Some(outcome) => format!("{}: {}", build.name(), summary::result(outcome)),
        None => format!("{}: not finished", build.name()),
    };
    let mut lines = Html::default();
    if let Some(outcome) = outcome {
        let reasons = outcome.timing.iter().flat_map(|timing| &timing.reasons).cloned();
        let images = outcome.images.iter().map(|image| format!("Image: {}", image.display()));
        let all = outcome.error.iter().map(ToString::to_string).chain(reasons).chain(images);
        let figures = [summary::figures(build, outcome), vec![summary::effort(build)]].concat().join(" · ");
        lines = [figures].into_iter().chain(all).map(|line| Html::text(line).inside("p")).collect();
    }
    let advice = summary::outlook(build).iter().map(|outlook| Html::text(outlook).inside("p")).collect();
    (Html::text(title).inside("h2") + lines + advice)
        .styled("header", outcome.map_or(class_of(None), class_of_build))
}

fn best_trial(build: &BuildState, outcome: &Outcome) -> Html {
    let (Some(timing), Some(best)) = (&outcome.timing, build.best()) else {
        return Html::default();
    };
    let which = if outcome.winner.is_some() { "the winner" } else { "the nearest trial" };
    let title = format!("Timing of {which}: seed {}, {}", best.trial.seed, best.trial.method());
    let mut body = tables::clocks(timing) + tables::paths(timing);
    if !timing.not_checked.is_empty() {
        body = body
            + Html::text(format!("Not checked: {}.", timing.not_checked.join("; "))).styled("p", "facts");
    }
    section("timing", &title, body) + section("resources", "Resources", tables::resources(&outcome.resources))
}
