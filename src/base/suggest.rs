//! The nearest valid name for a wrong one.

use super::Error;

const MOST_LISTED: usize = 24;

pub fn nearest<'a>(wrong: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let distance = |name: &str| strsim::damerau_levenshtein(&wrong, &name.to_lowercase());
    let best = valid.into_iter().min_by_key(|name| distance(name))?;
    (distance(best) <= (wrong.len().max(best.len()) / 3).max(2)).then_some(best)
}

/// "unknown board `x`", with the nearest name or else the list.
pub fn unknown<S: AsRef<str>>(what: &str, wrong: &str, valid: impl IntoIterator<Item = S>) -> Error {
    let valid: Vec<S> = valid.into_iter().collect();
    let names: Vec<&str> = valid.iter().map(AsRef::as_ref).collect();
    let error = Error::bad_input(format!("unknown {what} `{wrong}`"));
    match nearest(wrong, names.iter().copied()) {
        Some(name) => error.help(format!("did you mean `{name}`?")),
        None if names.is_empty() => error,
        None if names.len() > MOST_LISTED => {
            error.help(format!("expected one of: {}, ...", names[..MOST_LISTED].join(", ")))
        }
        None => error.help(format!("expected one of: {}", names.join(", "))),
    }
}
