//! The schemas, the completions, the man page and docs/manifests.md agree with the program.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::Value;

use crate::support::{Sandbox, provided, repository};

const VALIDATE: &str = "
import json, sys, tomllib, jsonschema
schema = json.load(open(sys.argv[1]))
jsonschema.Draft7Validator.check_schema(schema)
for path in sys.argv[2:]:
    jsonschema.validate(tomllib.load(open(path, 'rb')), schema)
";

/// The manual's TOML examples, each of which starts with a comment that names its file.
fn with_manual() -> Sandbox {
    let sandbox = Sandbox::new();
    for block in manual().split("```toml\n# ").skip(1) {
        let (file, text) = block.split("```").next().unwrap().split_once('\n').unwrap();
        sandbox.write(file, text);
    }
    sandbox
}

fn manual() -> String {
    std::fs::read_to_string(repository("docs/manifests.md")).unwrap()
}

#[test]
fn the_manual_s_examples_load() {
    let sandbox = with_manual();
    sandbox.run("list actions").exits(0).says("soc").says("soc-large");
    sandbox.run("list boards").exits(0).says("Lab board");
}

#[test]
#[ignore = "needs the Python packages"]
fn the_schemas_take_every_example_and_refuse_a_wrong_key() {
    let sandbox = with_manual();
    sandbox
        .write("validate.py", VALIDATE)
        .copy(&repository("actions"), "actions")
        .copy(&repository("boards"), "boards");
    let python = provided("BITSWEEP_VENV").join("bin/python");
    for (name, files, wrong) in [
        ("action", "actions/*/action.toml", "boards.x.sweep.sedes = 1"),
        ("board", "boards/*.toml", "flash.sedes = 1"),
        ("settings", "bitsweep.toml", "tools.x.sedes = 1"),
    ] {
        sandbox.write("schema.json", sandbox.run(&format!("schema {name}")).exits(0).stdout());
        let validate =
            |files| sandbox.shell(&format!("'{}' validate.py schema.json {files}", python.display()));
        validate(files).exits(0);
        sandbox.write("wrong.toml", wrong);
        validate("wrong.toml").exits(1).says("'sedes' was unexpected");
    }
}

fn keys_of_schema(schema: &Value, found: &mut BTreeSet<String>) {
    found.extend(schema["properties"].as_object().into_iter().flat_map(|table| table.keys().cloned()));
    let children = schema.as_object().into_iter().flat_map(|table| table.values());
    children.chain(schema.as_array().into_iter().flatten()).for_each(|child| keys_of_schema(child, found));
}

fn keys_of_example(example: &Value, found: &mut BTreeSet<String>) {
    for (key, value) in example.as_object().into_iter().flatten() {
        found.insert(key.clone());
        keys_of_example(value, found);
    }
    example.as_array().into_iter().flatten().for_each(|item| keys_of_example(item, found));
}

/// A key counts where an example sets it or the text quotes it as code, in the section on its own file.
#[test]
fn the_manual_shows_every_key() {
    let quoted = Regex::new(r"`\[*([\w.]+)\]*(?: = [^`\n]*)?`|\{ (\w+) = ").unwrap();
    let (manual, mut count) = (manual(), 0);
    let mut sections = manual.split("\n## ");
    let introduction = sections.next().unwrap();
    for (name, heading) in [("action", "action.toml"), ("board", "Boards"), ("settings", "bitsweep.toml")] {
        let section = sections.clone().find(|section| section.starts_with(heading)).unwrap();
        let (mut keys, mut shown) = (BTreeSet::new(), BTreeSet::new());
        keys_of_schema(&Sandbox::new().run(&format!("schema {name} --json")).exits(0).json(), &mut keys);
        for block in section.split("```toml\n").skip(1) {
            keys_of_example(&toml::from_str(block.split("```").next().unwrap()).unwrap(), &mut shown);
        }
        for code in quoted.captures_iter(introduction).chain(quoted.captures_iter(section)) {
            shown.extend(code.extract::<1>().1[0].split('.').map(str::to_owned));
        }
        let missing: Vec<_> = keys.difference(&shown).collect();
        assert!(missing.is_empty(), "the section `{heading}` does not show {missing:?}");
        let rows = section.split("\n\n").filter(|part| part.starts_with("| Key |")).flat_map(str::lines);
        for name in rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2)) {
            let is_known = |part: &str| keys.contains(part) || part == part.to_uppercase();
            assert!(name.split('.').all(is_known), "the section `{heading}` lists `{name}`, which is no key");
        }
        count += keys.len();
    }
    assert!(count > 80, "{count}");
}

#[test]
fn bash_completes_a_command() {
    let sandbox = Sandbox::new();
    sandbox.write("completions", sandbox.run("completions bash").exits(0).stdout());
    let complete = "set +u; source completions; COMP_WORDS=(bitsweep list bo); COMP_CWORD=2
        _bitsweep bitsweep bo list; echo ${COMPREPLY[*]}";
    assert_eq!(sandbox.shell(complete).exits(0).stdout(), "boards\n");
}

#[test]
#[ignore = "needs groff"]
fn groff_reads_the_man_pages() {
    let sandbox = Sandbox::new();
    sandbox.write("page", sandbox.run("man").exits(0).stdout()).run("man --out man1").exits(0);
    sandbox
        .shell("groff -man -Tascii -P-cbou page")
        .exits(0)
        .says("bitsweep-list(1)")
        .never_says("supervise");
    sandbox.shell("groff -man -Tascii -P-cbou man1/bitsweep-man.1").exits(0).says("--out");
}
