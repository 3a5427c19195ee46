//! Which files a list of paths and globs names, and in what order.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::Sandbox;
use crate::{HEAD, MANIFEST, sources, with_action};

fn with_files(list: &str, files: &[&str]) -> Sandbox {
    let sandbox = Sandbox::named("w [1] {x} é");
    sandbox.write(MANIFEST, format!("{HEAD}sources = {list}"));
    for file in files {
        sandbox.write(format!("actions/{file}"), "");
    }
    sandbox
}

#[test]
fn order_is_kept_globs_are_sorted_and_a_file_comes_once() {
    let files = ["a/z.v", "a/b.v", "a/a.v", "a/sub/c.v", "lib/x/y/d.v", "lib/e.v"];
    let sandbox = with_files("['z.v', './*.v', '../lib/**/*.v']", &files);
    assert_eq!(sources(&sandbox, "a"), ["a/z.v", "a/a.v", "a/b.v", "lib/e.v", "lib/x/y/d.v"]);
}

#[test]
fn brackets_in_a_real_name_are_not_a_glob() {
    let files = ["a/mem[0].v", "a/mem0.v", "a/ip [old]/x.v", "a/p.sv", "a/q.vhd"];
    let sandbox = with_files("['mem[0].v', 'ip [old]/*.v', '*.{sv,vhd}']", &files);
    assert_eq!(sources(&sandbox, "a"), ["a/mem[0].v", "a/ip [old]/x.v", "a/p.sv", "a/q.vhd"]);
}

#[test]
fn hidden_files_lock_files_and_link_loops_are_passed_over() {
    let sandbox = with_files("['**/*.v', '.gen/*.v']", &["a/t.v", "a/._t.v", "a/.git/x.v", "a/.gen/g.v"]);
    symlink("nobody@host.1", sandbox.path("actions/a/.#t.v")).unwrap();
    symlink(".", sandbox.path("actions/a/again")).unwrap();
    assert_eq!(sources(&sandbox, "a"), ["a/t.v", "a/.gen/g.v"]);
}

#[test]
fn a_broken_link_that_matches_is_not_silently_left_out() {
    let sandbox = with_files("['*.v']", &["a/t.v"]);
    symlink("gone.v", sandbox.path("actions/a/core.v")).unwrap();
    sandbox.run("list sources a").exits(2).says("core.v");
}

#[test]
fn a_linked_action_finds_the_neighbours_of_its_real_folder() {
    let sandbox = Sandbox::new();
    sandbox
        .write("vendor/a/action.toml", format!("{HEAD}sources = ['../lib/*.v']"))
        .write("vendor/lib/x.v", "");
    symlink("../vendor/a", sandbox.path("actions/a")).unwrap();
    assert_eq!(sources(&sandbox, "a"), [sandbox.path("vendor/lib/x.v").to_str().unwrap()]);
}

#[test]
fn language_library_and_standard_are_per_file() {
    let sandbox = with_action(
        "sources = ['rtl/*', { path = 'rtl/top.v', language = 'SystemVerilog' },
                    { path = 'P.VHD', library = 'util', standard = 93 }]",
    );
    sandbox.write("actions/a/P.VHD", "");
    let listed = sandbox.run("list sources a --json").exits(0).json();
    let facts = listed["sources"].as_array().unwrap().iter();
    let facts: Vec<_> =
        facts.map(|file| json!([file["language"], file["library"], file["standard"]])).collect();
    assert_eq!(facts, [json!(["systemverilog", null, null]), json!(["vhdl", "util", "1993"])]);
}
