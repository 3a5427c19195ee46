//! Handlebars, made strict: no missing variable and no unquoted text gets into a script.

mod helpers;
pub mod quote;
mod variables;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use handlebars::{Handlebars, RenderError, RenderErrorReason, Template};
use regex::Regex;

use super::library::{LibraryFile, Overlay, TemplateFolder, qualified};
use super::spec::Count;
use crate::base::{Error, Location, Result};
pub use variables::Variables;

/// Handlebars' escape function cannot fail, so unsafe text is put between two of these and found afterwards.
const UNSAFE_MARK: char = '\0';
const DEEPEST_PARTIAL: usize = 16;

static PARTIAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)(\{\{~?#?>\s*)([\w./-]+)").expect("a valid pattern"));

pub struct Renderer {
    registry: Handlebars<'static>,
    /// Where each template that is not built in starts.
    places: BTreeMap<String, Location>,
}

impl Renderer {
    pub fn new() -> Self {
        let mut registry = Handlebars::new();
        registry.set_strict_mode(true);
        registry.register_escape_fn(|text| match quote::is_plain(text) {
            true => text.to_owned(),
            false => format!("{UNSAFE_MARK}{text}{UNSAFE_MARK}"),
        });
        helpers::register(&mut registry);
        Self { registry, places: BTreeMap::new() }
    }

    /// The partials that a text calls, as written.
    pub fn partials(text: &str) -> impl Iterator<Item = &str> {
        PARTIAL.captures_iter(text).filter_map(|groups| Some(groups.get(2)?.as_str()))
    }

    /// Compiles a template and its partials, and adds their files to `read`.
    pub fn load(
        &mut self,
        overlay: &dyn Overlay,
        name: &str,
        read: &mut BTreeMap<String, LibraryFile>,
    ) -> Result<()> {
        self.load_nested(overlay, name, read, 0)
    }

    fn load_nested(
        &mut self,
        overlay: &dyn Overlay,
        name: &str,
        read: &mut BTreeMap<String, LibraryFile>,
        depth: usize,
    ) -> Result<()> {
        if self.registry.has_template(name) {
            return Ok(());
        }
        if depth > DEEPEST_PARTIAL {
            return Err(Error::bad_input(format!(
                "the partial `{name}` includes itself, or nests deeper than the limit of {DEEPEST_PARTIAL}"
            )));
        }
        let file_name = format!("{name}.hbs");
        let missing = || Error::bad_input(format!("templates/{file_name} does not exist"));
        let file = LibraryFile::read(overlay, &file_name)?.ok_or_else(missing)?;
        let place = file.location(&file_name, 1, 1);
        let folder = name.split('/').next().unwrap_or_default();
        let mut partials = Vec::new();
        let text = PARTIAL.replace_all(&file.text, |groups: &regex::Captures| {
            if file.text.contains(&format!("*inline \"{}\"", &groups[2])) {
                return groups[0].to_owned();
            }
            let partial = qualified(folder, &groups[2]);
            let call = format!("{}{partial}", &groups[1]);
            partials.push(partial);
            call
        });
        for partial in partials {
            self.load_nested(overlay, &partial, read, depth + 1).map_err(|error| error.at(&place))?;
        }
        let template = Template::compile_with_name(&*text, name.to_owned()).map_err(|cause| {
            let (line, column) = cause.pos().unwrap_or((1, 1));
            Error::bad_input(cause.reason().to_string()).at(&file.location(&file_name, line, column))
        })?;
        self.registry.register_template(name, template);
        if !file.is_built_in {
            self.places.insert(name.to_owned(), place);
        }
        read.insert(file_name, file);
        Ok(())
    }

    pub fn script(&self, name: &str, variables: &Variables) -> Result<String> {
        let text = self.registry.render_with_context(name, variables.context()).map_err(|cause| {
            let name = cause.template_name.as_deref().unwrap_or(name);
            let (line, column) = (cause.line_no.unwrap_or(1), cause.column_no.unwrap_or(1));
            let place = self.places.get(name).map(|place| Location { line, column, ..place.clone() });
            explain(&cause, &format!("templates/{name}.hbs, line {line}")).at(place.as_ref())
        })?;
        match text.split(UNSAFE_MARK).nth(1) {
            None => Ok(text),
            Some(unquoted) => {
                Err(Error::bad_input(format!("templates/{name}.hbs prints {unquoted:?} unquoted"))
                    .help("pass the value through the language's helper, such as {{sh x}} or {{tcl x}}")
                    .at(self.places.get(name)))
            }
        }
    }

    /// A templated string of flow.toml, which no interpreter reads and so needs no quoting.
    pub fn field(&self, template: &str, variables: &Variables) -> Result<String> {
        if !template.contains("{{") {
            return Ok(template.to_owned());
        }
        let text = self.registry.render_template_with_context(template, variables.context());
        let text = text.map_err(|cause| explain(&cause, &format!("flow.toml's `{template}`")))?;
        // Line ends come from partials, whose files end with one.
        Ok(text.replace([UNSAFE_MARK, '\n'], ""))
    }

    pub fn fields(&self, templates: &[String], variables: &Variables) -> Result<Vec<String>> {
        let rendered = templates.iter().map(|template| self.field(template, variables));
        rendered.filter(|text| !text.as_ref().is_ok_and(String::is_empty)).collect()
    }

    pub fn count(&self, count: &Count, variables: &Variables) -> Result<u64> {
        match count {
            Count::Fixed(number) => Ok(*number),
            Count::Template(template) => {
                let text = self.field(template, variables)?;
                let wrong =
                    |_| Error::bad_input(format!("flow.toml's `{template}` gives `{text}`, not a number"));
                text.trim().parse().map_err(wrong)
            }
        }
    }

    /// A condition may be a template instead, so that several entries can share one through a partial.
    pub fn holds(&self, condition: Option<&str>, variables: &Variables) -> Result<bool> {
        let template = match condition {
            None => return Ok(true),
            Some(template) if template.starts_with("{{") => template.to_owned(),
            Some(condition) => format!("{{{{#if {condition}}}}}yes{{{{/if}}}}"),
        };
        Ok(!self.field(&template, variables)?.trim().is_empty())
    }
}

/// Renders one template under `templates/` that belongs to no step. `name` has no `.hbs`.
pub fn render_template(workspace_root: &Path, name: &str, variables: serde_json::Value) -> Result<String> {
    let mut renderer = Renderer::new();
    renderer.load(&TemplateFolder::of_workspace(workspace_root), name, &mut BTreeMap::new())?;
    renderer.script(name, &variables.into())
}

fn explain(cause: &RenderError, place: &str) -> Error {
    Error::bad_input(match cause.reason() {
        RenderErrorReason::Other(refusal) if !refusal.starts_with('`') => refusal.clone(),
        RenderErrorReason::MissingVariable(Some(name)) if name.ends_with("trial.seed") => {
            format!("{place}: `trial.seed` is defined only in a step with `per_seed = true`")
        }
        RenderErrorReason::MissingVariable(Some(name)) => format!("{place}: there is no variable `{name}`"),
        reason => format!("{place}: {reason}"),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn helpers_give_what_the_manual_says() {
        let variables = Variables::from(json!({
            "files": [{"path": "a b", "kind": "x"}, {"path": "c", "kind": "y"}],
            "on": {"type": "boolean", "value": true},
            "wide": {"type": "integer", "value": -5_000_000_000_i64},
            "raw": {"type": "raw", "value": "8'hff"},
        }));
        for (template, expected) in [
            (r#"{{tcl_list (pluck (where files "kind" "x" "z") "path")}}"#, r#"[list "a b"]"#),
            (r#"{{sh (list "x" (pluck files "path"))}}"#, "x 'a b' c"),
            ("{{verilog on}} {{vhdl on}} {{c on}}", "1 true 1"),
            ("{{verilog wide}} {{verilog raw}}", "64'shfffffffed5fa0e00 8'hff"),
            (r#"{{version_at_least "0.23" "0.8"}} {{version_at_least "20" "20.3"}}"#, "true false"),
            (r#"{{default absent null 3}} {{not absent}} {{has_flag (list "-a=1") "-a"}}"#, "3 true true"),
            (
                "{{div 6 3}} {{fixed (div 1000 75) 3}} {{hex 255 4}} {{join (range 3) \",\"}}",
                "2 13.333 00ff 0,1,2",
            ),
        ] {
            assert_eq!(Renderer::new().field(template, &variables).as_deref(), Ok(expected));
        }
        for template in ["{{absent}}", "{{sh absent}}", "{{tcl null}}", "{{div 1 0}}", "{{range 1000000}}"] {
            assert!(Renderer::new().field(template, &variables).is_err(), "{template}");
        }
    }
}
