//! `bitsweep check` takes every TOML block of every page.

use std::path::Path;

use regex::Regex;
use toml::Table;

use crate::support::Sandbox;
use crate::{blocks, named_file, pages, with_examples};

/// What an excerpt of an action leaves unsaid.
const REST_OF_AN_ACTION: &str = "top = 'top'\nboard = 'icestick'\nsources = ['top.v']\n";

#[test]
fn every_toml_block_passes_check() {
    let schema = Sandbox::new().run("schema settings --json").exits(0).json();
    let mut checked = 0;
    for page in pages() {
        let (sandbox, blocks) = (with_examples(), blocks(&page));
        let mut flow: Option<&Path> = None;
        // A page may show a flow before its scripts.
        for (_, text) in &blocks {
            named_file(text).map(|name| sandbox.write(name, text));
        }
        for (_, text) in blocks.iter().filter(|(language, _)| language == "toml") {
            println!("{}:\n{text}", page.display());
            let keys: Table = text.parse().unwrap();
            let name = named_file(text).map(Path::new);
            if keys.contains_key("variables") {
                check_flow(&sandbox, flow.insert(name.unwrap().parent().unwrap()));
            } else if name == Some(Path::new("flow.toml")) {
                // An excerpt adds to the whole flow that the same page has shown before.
                check_flow(
                    sandbox.append(&format!("{}/flow.toml", flow.unwrap().display()), text),
                    flow.unwrap(),
                );
            } else if let Some(board) = name.filter(|name| name.starts_with("boards")) {
                let board = board.file_stem().unwrap().display();
                sandbox.run(&format!("check blinky --board {board}")).exits(0);
            } else if keys.keys().all(|key| schema["properties"].get(key).is_some()) {
                sandbox.write("bitsweep.toml", text).run("check blinky").exits(0).never_says("warning");
            } else {
                check_action(&sandbox, name.unwrap_or(Path::new("actions/shown/action.toml")), keys);
            }
            checked += 1;
        }
    }
    let fences =
        pages().into_iter().map(|page| std::fs::read_to_string(page).unwrap().matches("```toml").count());
    assert_eq!(checked, fences.sum::<usize>());
}

/// Makes up each script of the flow's own folder that the page does not show.
fn check_flow(sandbox: &Sandbox, folder: &Path) {
    let script = Regex::new(r#""(\w+\.sh)""#).unwrap();
    for found in script.captures_iter(&sandbox.read(folder.join("flow.toml"))) {
        let template = folder.join(format!("{}.hbs", &found[1]));
        if !sandbox.path(&template).exists() {
            sandbox.write(template, "\n");
        }
    }
    let flow = folder.file_name().unwrap().display();
    sandbox.write("boards/for-flow.toml", format!("extends = 'icestick'\nflows = ['{flow}']\n"));
    sandbox.run("check blinky --board for-flow").exits(0);
}

/// Makes up each file that the action names.
fn check_action(sandbox: &Sandbox, manifest: &Path, mut keys: Table) {
    if !keys.contains_key("sources") && !keys.contains_key("extends") {
        keys.extend(REST_OF_AN_ACTION.parse::<Table>().unwrap());
    }
    let (dir, text) = (manifest.parent().unwrap(), keys.to_string());
    let file = Regex::new(r#""([\w*][\w*/]*\.[a-z]+|\w+/\*\*)""#).unwrap();
    for found in file.captures_iter(&text) {
        sandbox.write(dir.join(found[1].replace('*', "x")), "\n");
    }
    sandbox
        .write(dir.join("include/x.vh"), "\n")
        .write(dir.join("Makefile"), "firmware.hex: fw/x.c\n\techo 00 > $@\n");
    sandbox.write(manifest, text).commit();
    sandbox.run(&format!("check {}", dir.file_name().unwrap().display())).exits(0);
}
