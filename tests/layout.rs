//! Rules on the source tree that the compiler does not enforce.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

/// The path and the text of each Rust file below a folder of the repository.
fn sources(folder: &str) -> impl Iterator<Item = (String, String)> {
    let entries = walkdir::WalkDir::new(Path::new(ROOT).join(folder)).sort_by_file_name().into_iter();
    let paths = entries.map(|entry| entry.unwrap().path().strip_prefix(ROOT).unwrap().display().to_string());
    paths.filter(|path| path.ends_with(".rs")).map(|path| (path.clone(), read(&path)))
}

fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// The first name of each path that starts at the crate's root, in a module `depth` levels below that root.
fn named_at_the_root(code: &str, depth: usize) -> BTreeSet<&str> {
    let start = Regex::new(&format!(r"(?m)//.*|\b(?:crate::|(?:super::){{{depth}}})")).unwrap();
    // An inline module of tests is one level deeper, so there only `crate::` is known to be the root.
    let tests = code.find("\nmod tests {").unwrap_or(code.len());
    let is_root = |found: &regex::Match| {
        found.as_str() == "crate::" || found.as_str().starts_with("super") && found.start() < tests
    };
    start.find_iter(code).filter(is_root).flat_map(|found| first_names(&code[found.end()..])).collect()
}

/// `a` of `a::b`, and `a` and `d` of `{a::{b, c}, d}`.
fn first_names(paths: &str) -> Vec<&str> {
    let name = |at: usize| paths[at..].trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next();
    if !paths.starts_with('{') {
        return name(0).into_iter().collect();
    }
    let (mut names, mut depth) = (Vec::new(), 0);
    for (at, character) in paths.char_indices() {
        match character {
            '{' => depth += 1,
            '}' => depth -= 1,
            _ => {}
        }
        match (character, depth) {
            (_, 0) => break,
            ('{' | ',', 1) => names.extend(name(at + 1)),
            _ => {}
        }
    }
    names
}

#[test]
fn every_form_of_import_is_seen() {
    let code = "use crate::{a::{x, y},\n b};\nuse super::super::c::Z; use super::near;\n\
        fn f() { crate::d::g() } // crate::remark\nmod tests { use super::super::sibling; use crate::e; }";
    assert_eq!(named_at_the_root(code, 2), ["a", "b", "c", "d", "e"].into());
}

#[test]
fn no_folder_imports_one_that_main_lists_after_it() {
    let order = captures(r"(?m)^mod (\w+);", &read("src/main.rs"));
    assert!(order.len() > 1);
    let mut upward = Vec::new();
    for (place, folder) in order.iter().enumerate() {
        for (path, code) in sources(&format!("src/{folder}")) {
            let named = named_at_the_root(&code, path.trim_end_matches("/mod.rs").matches('/').count());
            let later = order[place + 1..].iter().filter(|later| named.contains(later.as_str()));
            upward.extend(later.map(|later| format!("{path} imports {later}")));
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn the_build_script_watches_exactly_the_folders_that_are_compiled_in() {
    let code: String = sources("src").map(|(_, code)| code).collect();
    let embedded = BTreeSet::from_iter(captures(r#"include_dir!\("\$CARGO_MANIFEST_DIR/([^"]+)"#, &code));
    assert_eq!(BTreeSet::from_iter(captures(r#""([\w/]+)""#, &read("build.rs"))), embedded);
}

/// Where there is no corpus, scripts/test leaves its tests out by that word.
#[test]
fn a_test_that_needs_the_corpus_has_that_word_in_its_name() {
    for (path, code) in sources("src").chain(sources("tests")) {
        for name in captures(r#"#\[ignore = "needs the corpus.*\s+fn (\w+)"#, &code) {
            assert!(path.contains("corpus") || name.contains("corpus"), "{name} in {path}");
        }
    }
}
