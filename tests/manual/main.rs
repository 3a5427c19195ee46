//! The manual's commands, files and links work as shown.

#[path = "../support/mod.rs"]
mod support;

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

fn with_examples() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.tools(Path::new(BINARY).parent().unwrap());
    sandbox
        .copy(&repository("actions/blinky"), "actions/blinky")
        .copy(&repository("actions/pll"), "actions/pll");
    sandbox
}

/// Writes each block that starts by naming its file, and runs each `sh` block, in order.
fn follow(page: &str) -> Sandbox {
    let sandbox = with_examples();
    let file_name = Regex::new(r"^# (\S+\.(?:toml|hbs))\n").unwrap();
    for (language, text) in blocks(&repository(page)) {
        if let Some(name) = file_name.captures(&text) {
            sandbox.write(&name[1], &text);
        } else if language == "sh" {
            sandbox.shell(&text).exits(0);
        }
    }
    sandbox
}

#[test]
fn the_readme_leads_to_an_image() {
    assert!(follow("README.md").files("my-design/Images").iter().any(|file| file.ends_with(".bin")));
}

#[test]
fn the_page_for_engineers_works() {
    let sandbox = follow("docs/building.md");
    assert!(sandbox.path("trial/images/blinky.bin").is_file() && sandbox.path("sweep.html").is_file());
}

#[test]
fn a_board_and_a_tool_can_be_added_as_the_guide_shows() {
    let sandbox = follow("docs/extending.md");
    assert!(
        sandbox.read("Images/blinky/bench-plain/latest/reports/route/slack.txt").starts_with("clk slack ")
    );
    sandbox.replace("boards/bench.toml", "16 MHz", "900 MHz");
    sandbox.run("build blinky --board bench-plain --seeds 1").exits(3);
}

#[test]
fn the_page_for_build_farms_works_with_its_pipelines_commands() {
    let mut sandbox = follow("docs/ci.md");
    let summary = sandbox.path("step-summary.md");
    sandbox.env("GITHUB_STEP_SUMMARY", &summary).write("bitsweep.toml", "default_actions = ['blinky']\n");
    let command = Regex::new(r"bitsweep build[^'\n]*").unwrap();
    let pipelines: Vec<_> = blocks(&repository("docs/ci.md"))
        .into_iter()
        .filter(|(language, _)| ["yaml", "groovy"].contains(&language.as_str()))
        .collect();
    assert_eq!(pipelines.len(), 3);
    for (language, text) in pipelines {
        assert!(language != "yaml" || yaml_rust2::YamlLoader::load_from_str(&text).is_ok());
        sandbox
            .shell(&format!("rm junit.xml; {}; test -s junit.xml", command.find(&text).unwrap().as_str()))
            .exits(0);
    }
    assert!(sandbox.read(summary).contains("timing met"));
}

/// This reaches the pages whose commands need a card or a vendor's tool, too.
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
            for flag in found[2].split([' ', '=']).filter(|word| word.starts_with("--")) {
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
