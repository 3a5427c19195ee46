//! Each page's commands, run in order.

use std::cell::RefCell;
use std::path::Path;

use regex::Regex;

use crate::support::{BINARY, Sandbox, provided, repository};
use crate::{amd, blocks, intel, named_file, pages, with_examples};

thread_local! {
    /// The pages that the running test has followed.
    static FOLLOWED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Writes each block that names its file, and runs each `sh` block, after making these changes to it.
fn follow(sandbox: &Sandbox, page: &str, changes: &[(&str, &str)]) {
    FOLLOWED.with_borrow_mut(|followed| followed.push(page.to_owned()));
    let blocks = blocks(&repository(page));
    for (shown, _) in changes {
        assert!(blocks.iter().any(|(_, text)| text.contains(shown)), "{page} no longer shows `{shown}`");
    }
    for (language, text) in blocks {
        if let Some(name) = named_file(&text) {
            sandbox.write(name, &text);
        } else if language == "sh" {
            sandbox.shell(&changes.iter().fold(text, |text, (shown, run)| text.replace(shown, run))).exits(0);
        }
    }
}

/// Runs only a page's `bitsweep` lines, where the others need a network or a card.
fn follow_bitsweep(sandbox: &Sandbox, page: &str, added: impl Fn(&str) -> &'static str) {
    FOLLOWED.with_borrow_mut(|followed| followed.push(page.to_owned()));
    let commands = commands_of(&repository(page));
    assert!(!commands.is_empty(), "{page}");
    for command in commands {
        sandbox.run(&format!("{command} {}", added(&command))).exits(0);
    }
}

/// The arguments of each `bitsweep` line of the `sh` blocks.
fn commands_of(page: &Path) -> Vec<String> {
    let arguments = |line: &str| Some(line.strip_prefix("bitsweep ")?.split(" #").next()?.to_owned());
    let scripts = blocks(page).into_iter().filter(|(language, _)| language == "sh");
    scripts.flat_map(|(_, text)| text.lines().filter_map(arguments).collect::<Vec<_>>()).collect()
}

/// Makes a test of each function below, which fails unless the function follows exactly these pages.
macro_rules! walk_throughs {
    ($($(#[$attribute:meta])* $name:ident: $pages:expr,)*) => {
        const LISTED: &[&[&str]] = &[$(&$pages),*];

        mod walk_throughs {$(
            #[test]
            $(#[$attribute])*
            fn $name() {
                super::$name();
                assert_eq!(super::FOLLOWED.take(), $pages);
            }
        )*}
    };
}

walk_throughs! {
    the_readme_leads_to_an_image: ["README.md"],
    #[ignore = "slow: several builds with the real tools"]
    the_page_for_engineers_works: ["docs/building.md"],
    #[ignore = "slow: several builds with the real tools"]
    a_board_and_a_tool_can_be_added_as_the_guide_shows: ["docs/extending.md"],
    #[ignore = "slow: several builds with the real tools"]
    the_page_for_build_farms_works_with_its_pipelines_commands: ["docs/ci.md"],
    #[ignore = "needs ssh-keygen"]
    the_page_for_release_managers_works: ["docs/releases.md"],
    the_pages_on_timing_and_search_work: ["docs/timing.md", "docs/search.md"],
    #[ignore = "needs g++ and iverilog"]
    the_walk_through_for_the_oc_ad9h7_and_the_page_on_flashing_work_on_stand_ins: ["docs/oc-ad9h7.md", "docs/flash.md"],
    the_walk_through_for_the_d5005_works_on_stand_ins: ["docs/d5005.md"],
    #[ignore = "needs the Python packages"]
    the_pages_on_importing_and_clusters_work_up_to_the_first_job: ["docs/import.md", "docs/clusters.md"],
}

#[test]
fn every_page_with_commands_has_a_walk_through() {
    let listed: Vec<_> = LISTED.concat().into_iter().map(repository).collect();
    for page in pages().iter().filter(|page| !commands_of(page).is_empty()) {
        assert!(listed.contains(page), "no test follows {}", page.display());
    }
}

fn the_readme_leads_to_an_image() {
    let sandbox = with_examples();
    follow(&sandbox, "README.md", &[]);
    assert!(sandbox.files("my-design/Images").iter().any(|file| file.ends_with(".bin")));
}

fn the_page_for_engineers_works() {
    let sandbox = with_examples();
    follow(&sandbox, "docs/building.md", &[]);
    assert!(sandbox.path("trial/images/blinky.bin").is_file() && sandbox.path("sweep.html").is_file());
}

fn a_board_and_a_tool_can_be_added_as_the_guide_shows() {
    let sandbox = with_examples();
    follow(&sandbox, "docs/extending.md", &[]);
    assert!(
        sandbox.read("Images/blinky/bench-plain/latest/reports/route/slack.txt").starts_with("clk slack ")
    );
    sandbox.replace("boards/bench.toml", "16 MHz", "900 MHz");
    sandbox.run("build blinky --board bench-plain --seeds 1").exits(3);
}

fn the_page_for_build_farms_works_with_its_pipelines_commands() {
    let mut sandbox = with_examples();
    follow(&sandbox, "docs/ci.md", &[]);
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

/// The blinker stands for `memcopy`, which takes many seeds to close.
fn the_page_for_release_managers_works() {
    let mut sandbox = with_examples();
    let home = sandbox.path("../home");
    sandbox.env("HOME", home).copy(&repository("actions/blinky"), "actions/memcopy").commit();
    sandbox.append("actions/memcopy/blinky.v", "// wider\n");
    let prepare = "git config user.name test; git config user.email test@example.com
        mkdir -p ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519";
    sandbox.shell(prepare).exits(0);
    let stray = "cp Images/memcopy/icestick/latest/memcopy.bin final2.bit; bitsweep inspect";
    follow(
        &sandbox,
        "docs/releases.md",
        &[("bitsweep inspect", stray), ("/vault/releases", "memcopy-v1.4.tar.gz")],
    );
    assert!(sandbox.path("v1.4/release.json").is_file());
}

fn the_pages_on_timing_and_search_work() {
    let sandbox = with_examples();
    sandbox.run("build blinky --seeds 1").exits(0);
    let reports = sandbox.path("Images/blinky/icestick/latest/reports/");
    for folder in ["build", "old", "new"] {
        sandbox.copy(&reports, folder);
    }
    sandbox.copy(&repository("tests/fixtures/reports/vivado/vivado.log"), "vivado.log");
    follow(&sandbox, "docs/timing.md", &[("build/vivado.log", "vivado.log")]);
    follow(&sandbox, "docs/search.md", &[]);
    assert!(sandbox.read("report.html").contains("timing met"));
}

fn the_walk_through_for_the_oc_ad9h7_and_the_page_on_flashing_work_on_stand_ins() {
    let sandbox = amd::sandbox();
    amd::plug_in(&sandbox, "0006", "0x0666");
    sandbox.shell("rm -r actions").exits(0);
    let confirmed = |command: &str| if command.starts_with("flash") { "--yes" } else { "" };
    follow_bitsweep(&sandbox, "docs/oc-ad9h7.md", confirmed);
    let latest = "Images/cycle_counter/oc-ad9h7/latest";
    let copies = format!("for end in _primary.bin _secondary.bin .bit; do cp {latest}/*$end x$end; done");
    sandbox.shell(&copies).exits(0);
    follow_bitsweep(&sandbox, "docs/flash.md", confirmed);
    assert_eq!(amd::calls(&sandbox, "oc-flash-script").len(), 2);
}

/// `aocl` has no stand-in.
fn the_walk_through_for_the_d5005_works_on_stand_ins() {
    let mut sandbox = intel::equip(Sandbox::new());
    sandbox.env("STAND_IN_SEEDS", "63 met * setup");
    follow_bitsweep(
        &sandbox,
        "docs/d5005.md",
        |command| if command.starts_with("flash") { "--dry-run" } else { "" },
    );
    assert!(sandbox.path("Images/vector_add/d5005/latest/vector_add.aocx").is_file());
}

/// tests/import builds SERV, and tests/clusters has the clusters.
fn the_pages_on_importing_and_clusters_work_up_to_the_first_job() {
    let mut sandbox = Sandbox::new();
    let cache = sandbox.path(".cache");
    sandbox.env("XDG_CACHE_HOME", cache).tools(Path::new(BINARY).parent().unwrap());
    sandbox.copy(&provided("BITSWEEP_SERV"), "../serv");
    for page in ["docs/import.md", "docs/clusters.md"] {
        follow(&sandbox, page, &[("bitsweep build", "bitsweep build --dry-run")]);
    }
    sandbox.run("check").exits(0).says("on go-board");
}
