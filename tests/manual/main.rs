//! The manual's commands, files and links work as shown.

#[path = "../support/mod.rs"]
mod support;

#[path = "../support/amd.rs"]
mod amd;
mod commands;
mod flow_reference;
#[path = "../support/intel.rs"]
mod intel;
mod manifests;

use std::path::{Path, PathBuf};

use regex::Regex;
use support::{BINARY, Sandbox, repository};

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain([repository("README.md")])
        .collect()
}

/// Each fenced block's language and text.
fn blocks(page: &Path) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(page).unwrap();
    let fence = Regex::new(r"(?ms)^```(\w*)\n(.*?)^```").unwrap();
    fence.captures_iter(&text).map(|block| (block[1].to_owned(), block[2].to_owned())).collect()
}

/// The file that a block names in a comment on its first line.
fn named_file(block: &str) -> Option<&str> {
    let name = block.lines().next()?.strip_prefix("# ")?;
    (!name.contains(' ') && (name.ends_with(".toml") || name.ends_with(".hbs"))).then_some(name)
}

fn with_examples() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.tools(Path::new(BINARY).parent().unwrap());
    sandbox
        .copy(&repository("actions/blinky"), "actions/blinky")
        .copy(&repository("actions/pll"), "actions/pll");
    sandbox
}

/// This reaches the commands in running text, too.
#[test]
fn every_command_and_flag_that_is_shown_exists() {
    let sandbox = Sandbox::new();
    let shown = Regex::new(r"(?m)(?:^|[`$] ?|sudo )bitsweep ([a-z]+)([^`#|\n]*)").unwrap();
    let inline = Regex::new(r"`[^`\n]+`").unwrap();
    let mut helps = std::collections::HashMap::new();
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let code = blocks(&page)
            .into_iter()
            .map(|(_, text)| text)
            .chain(inline.find_iter(&text).map(|span| span.as_str().to_owned()));
        for found in shown.captures_iter(&code.collect::<Vec<_>>().join("\n")) {
            let name = found[1].to_owned();
            let help = helps
                .entry(name.clone())
                .or_insert_with(|| sandbox.run(&format!("{name} --help")).exits(0).stdout());
            let own_words = found[2].split([' ', '=']).take_while(|word| *word != "--");
            for flag in own_words.filter(|word| word.starts_with("--")) {
                assert!(help.contains(flag), "{}: `bitsweep {name}` has no {flag}", page.display());
            }
        }
    }
    let listed = sandbox.run("--help").stdout();
    let reference = std::fs::read_to_string(repository("docs/commands.md")).unwrap();
    for command in Regex::new(r"(?m)^  ([a-z]+)  ").unwrap().captures_iter(&listed) {
        assert!(
            &command[1] == "help" || reference.contains(&format!("`{}`", &command[1])),
            "{}",
            &command[1]
        );
    }
}

#[test]
fn every_link_leads_somewhere() {
    let code = Regex::new(r"(?s)```.*?```|`[^`\n]*`").unwrap();
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let prose = code.replace_all(&text, "").into_owned();
        for found in link.captures_iter(&prose) {
            let target =
                if found[1].is_empty() { page.clone() } else { page.parent().unwrap().join(&found[1]) };
            assert!(target.exists(), "{}: {}", page.display(), &found[0]);
            if let Some(anchor) = found.get(2) {
                let slug = |line: &str| {
                    line.trim_start_matches(['#', ' '])
                        .to_lowercase()
                        .replace(' ', "-")
                        .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
                };
                let target = std::fs::read_to_string(target).unwrap();
                assert!(
                    target.lines().any(|line| line.starts_with('#') && slug(line) == anchor.as_str()),
                    "{}: {}",
                    page.display(),
                    &found[0]
                );
            }
        }
    }
}
