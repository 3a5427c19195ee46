//! The lines that make a build miss timing, and the paths through them.

use super::markup::{Html, table};
use crate::explain::{BlamedLine, Explanation, PathGroup};
use crate::views::explain::{self, MOST_GROUPS};

pub fn body(explanation: &Explanation) -> Html {
    let Explanation { trials, sources, paths, advice, notes, .. } = explanation;
    let lines: Html = explain::worth_showing(sources).map(|blamed| line(blamed, *trials)).collect();
    let rows = paths.iter().take(MOST_GROUPS).map(|group| row(group, *trials));
    let advice: Html = advice.iter().map(|advice| Html::text(advice).inside("li")).collect();
    let advice = if advice.is_empty() {
        advice
    } else {
        Html::text("What is likely to help").inside("h4") + advice.inside("ul")
    };
    let notes = notes.iter().map(|note| Html::text(format!("Note: {note}.")).styled("p", "facts")).collect();
    let more = explain::groups_not_shown(explanation);
    let more = (more > 0).then(|| Html::text(format!("And {more} more.")).styled("p", "facts"));
    let paths = table(["Path", "Fails", ">Slack", ">Logic", ">Routing"], rows) + more.unwrap_or_default();
    lines + paths + advice + notes
}

fn line(blamed: &BlamedLine, trials: usize) -> Html {
    let lines = explain::excerpt_lines(blamed, true).into_iter().map(|(line, code)| {
        Html::text(format!("{line:>5} | {code}\n")).inside(if line == blamed.source.line {
            "mark"
        } else {
            "span"
        })
    });
    let lines: Html = lines.collect();
    let excerpt = if lines.is_empty() { lines } else { lines.inside("pre") };
    (Html::text(explain::heading(blamed, trials)).inside("figcaption") + excerpt).inside("figure")
}

fn row(group: &PathGroup, trials: usize) -> [Html; 5] {
    let path = &group.path;
    let within = path.within.as_ref().map(|part| format!("in {part}"));
    let check = format!("{}{}", path.check, explain::clocks(path));
    let facts =
        [Some(check), within, explain::through(group), explain::busy_nets(group)].into_iter().flatten();
    let facts = facts.map(|fact| Html::text(fact).styled("p", "facts")).collect();
    let delay = |ns: Option<f64>| ns.map(|ns| Html::text(format!("{ns:.2} ns"))).unwrap_or_default();
    [
        Html::text(format!("{} → {}", path.from, path.to)).inside("code") + facts,
        Html::text(explain::how_often(group, trials)),
        Html::text(path.slack),
        delay(path.logic_ns),
        delay(path.routing_ns),
    ]
}
