//! Handlebars copies the current scope for each partial, and a few variables list many thousands of files.
//! So scripts run in a scope without those, and reach them through `@root`, which is never copied.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value as Json;

const LONG_LISTS: [&str; 3] = ["sources", "headers", "files"];
const SHORT_COPY: &str = "_without_long_lists";

static EXPRESSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\{\{.*?\}\}").expect("a valid pattern"));
/// A string, or a whole path with the `=` after it if it names an argument.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"\\]|\\.)*"|'[^']*'|[a-zA-Z0-9_@./-]+=?"#).expect("a valid pattern")
});

pub fn from_root(template: &str) -> Cow<'_, str> {
    let token = |token: &Captures| {
        let is_long = LONG_LISTS.contains(&token[0].split('.').next().unwrap_or_default());
        format!("{}{}", if is_long { "@root." } else { "" }, &token[0])
    };
    EXPRESSION
        .replace_all(template, |expression: &Captures| TOKEN.replace_all(&expression[0], token).into_owned())
}

/// The name and the text of a template that calls `name` in the short scope.
pub fn caller(name: &str) -> (String, String) {
    (format!("call {name}"), format!("{{{{> {name} {SHORT_COPY}}}}}"))
}

pub fn add_short_copy(variables: &mut Json) {
    let all = variables.as_object().into_iter().flatten();
    let short = all.filter(|(name, _)| *name != SHORT_COPY && !LONG_LISTS.contains(&name.as_str()));
    variables[SHORT_COPY] = Json::Object(short.map(|(name, value)| (name.clone(), value.clone())).collect());
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_variables_themselves_are_rewritten() {
        let template = r#"sources {{#each (where files "name" "sources")}}{{> vivado/sources.tcl files=headers.[0]}}{{x.files}}"#;
        let expected = r#"sources {{#each (where @root.files "name" "sources")}}{{> vivado/sources.tcl files=@root.headers.[0]}}{{x.files}}"#;
        assert_eq!(super::from_root(template), expected);
    }
}
