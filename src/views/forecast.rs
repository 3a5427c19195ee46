//! What `build --dry-run` found.

use std::fmt::Write;

use super::trials;
use crate::base::text::printable_lines;
use crate::base::units;
use crate::sweep::Forecast;

const MOST_CHANGES: usize = 20;
const MOST_TRIALS: usize = 8;

pub fn text(forecast: &Forecast) -> String {
    let mut text = format!("{} on {}: ", forecast.action, forecast.board);
    match forecast.changed.as_deref() {
        None => text += "not built here before\n",
        Some([]) => text += "no input has changed\n",
        Some(changed) => {
            text += "changed since the last build:\n";
            changed.iter().take(MOST_CHANGES).for_each(|name| _ = writeln!(text, "  {name}"));
            if changed.len() > MOST_CHANGES {
                let _ = writeln!(text, "  and {} more", changed.len() - MOST_CHANGES);
            }
        }
    }
    if forecast.cached_trials > 0 {
        let winner = forecast.winner.as_ref().map(|trial| format!("; {trial} wins")).unwrap_or_default();
        let _ = writeln!(text, "{} cached{winner}", units::count(forecast.cached_trials, "trial"));
    }
    text += if forecast.would_run.is_empty() { "nothing would run\n" } else { "would run, starting with:\n" };
    for next in forecast.would_run.iter().take(MOST_TRIALS) {
        let _ = writeln!(text, "  {}", trials::doing(&next.trial, &next.steps.join(", ")));
    }
    printable_lines(&text)
}
