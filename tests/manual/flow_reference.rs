//! The tables of the flow reference list exactly what the program reads.

use std::collections::BTreeSet;

use regex::Regex;

use crate::support::repository;

/// Each section of docs/flows.md, with the types whose keys it lists.
const SECTIONS: [(&str, &[&str]); 16] = [
    ("Steps", &["StepSpec"]),
    ("Images", &["ImageSpec"]),
    ("Tools", &["ToolSpec"]),
    ("Programs", &["ProgramSpec"]),
    ("Settings", &["SettingSpec"]),
    ("Externals", &["ExternalSpec"]),
    ("Constraint files", &["PinSpec", "ConstraintPattern"]),
    ("Seeds", &["SeedSpec"]),
    ("Options", &["ForbiddenOption"]),
    ("Strategies", &["StrategySpec"]),
    ("Choices", &["ChoiceSpec"]),
    ("Refinements", &["RefinementSpec"]),
    ("Failures", &["FailureSignature"]),
    ("Warnings", &["WarningSpec"]),
    ("Progress", &["ProgressPattern"]),
    ("A design to try", &["TryDesign"]),
];

fn read(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

fn captures(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// The keys that serde reads into a struct of src/flow.
fn keys_of_type(name: &str) -> BTreeSet<String> {
    let files = ["spec", "choice", "refinement", "signatures", "progress", "try_design"];
    let code = files.map(|file| read(&format!("src/flow/{file}.rs"))).concat();
    let body = code.split_once(&format!("struct {name} {{")).unwrap().1.split_once("\n}").unwrap().0;
    let field = Regex::new(r"(?m)^(?: *#\[serde\((.*)\)\]\n)? *(?:pub )?(\w+):").unwrap();
    let key = |found: regex::Captures| {
        let attribute = found.get(1).map_or("", |attribute| attribute.as_str());
        let renamed = captures(r#"rename = "(\w+)""#, attribute).pop_first();
        (attribute != "skip").then(|| renamed.unwrap_or(found[2].to_owned()))
    };
    field.captures_iter(body).filter_map(key).collect()
}

/// The last part of each name in the first column of the section's tables of keys.
fn keys_of_section(page: &str, heading: &str) -> BTreeSet<String> {
    let section = page.split("\n## ").find(|section| section.lines().next() == Some(heading)).unwrap();
    let rows = section.split("\n\n").filter(|part| part.starts_with("| Key |")).flat_map(str::lines);
    captures(r"(\w+)`", &rows.map(|row| row.split('|').nth(1).unwrap()).collect::<String>())
}

#[test]
fn the_tables_list_every_key_of_a_flow_and_no_other() {
    let page = read("docs/flows.md");
    for (heading, types) in SECTIONS {
        let keys: BTreeSet<_> = types.iter().flat_map(|name| keys_of_type(name)).collect();
        assert_eq!(keys_of_section(&page, heading), keys, "{heading}");
    }
    let mut top_level = keys_of_section(&page, "Top-level keys");
    top_level.extend(captures(r"(?m)(?:^|`)\[\[?([a-z_]+)(?:\.\w+)?\]", &page));
    top_level.extend(captures(r"(?m)^\| `(\w+)\.pattern`", &page));
    assert_eq!(Vec::from_iter(keys_of_type("Spec").difference(&top_level)), [""; 0]);
    assert!(keys_of_section(&page, "Top-level keys").is_subset(&keys_of_type("Spec")));
}

#[test]
fn every_helper_and_every_variable_of_a_design_is_listed() {
    let listed = captures(r"(?m)(?:^\||`,) `(\w+)", &read("docs/templates.md"));
    let helpers = captures(r#"(?m)^    \("(\w+)", "#, &read("src/flow/template/helpers.rs"));
    let variables = captures(r#"(?m)^ {8}\(?"(\w+)"[:,] "#, &read("src/plan/variables.rs"));
    assert!(helpers.len() > 30 && variables.len() > 20);
    // These four are the fields of a file, which the text names.
    let fields = ["path", "name", "stem", "extension"].map(str::to_owned).into();
    assert_eq!(Vec::from_iter(&(&(&helpers | &variables) - &listed) - &fields), [""; 0]);
}
