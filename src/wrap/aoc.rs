//! Reads a call of aoc.

use std::path::Path;

use serde_json::json;

use super::places::Places;
use super::race::{Race, Reading, adopt_strategies, built_in_flow, own_flow};
use super::wish::{file_name, stem};
use super::{SEED, includes};
use crate::base::{Result, paths};
use crate::flow::Flow;

/// With one of these, aoc stops before Quartus, or never starts it.
const PLACING_NOTHING: [&str; 14] = [
    "version",
    "V",
    "help",
    "h",
    "list-boards",
    "list-board-packages",
    "list-deps",
    "c",
    "rtl",
    "march",
    "simulate",
    "simulation",
    "emulator",
    "legacy-emulator",
];
/// Their value may also be the next word.
const WITH_VALUE: [&str; 10] =
    ["o", "I", "D", "L", "l", "seed", "board", "board-package", "bsp-flow", "parallel"];
/// Their value may follow with nothing between. `-l` is left out, since so many other options start like it.
const GLUED: [&str; 3] = ["I", "D", "L"];
const SOURCES: [&str; 3] = ["cl", "aoco", "aocr"];
/// What the aoc flow calls its work folder, and so where it looks for reports.
const WORK_FOLDER: &str = "bin/design";

/// An option by its name without dashes, or else a word that is no option, with an empty name.
struct Argument {
    name: String,
    value: String,
    /// The word that ends with the value.
    word: usize,
}

fn parse(words: &[String]) -> Vec<Argument> {
    let (mut arguments, mut word) = (Vec::new(), 0);
    while let Some(text) = words.get(word) {
        let bare = text.trim_start_matches('-');
        let (name, value) = match GLUED.iter().find(|name| bare.starts_with(**name) && bare != **name) {
            _ if bare == text => ("", bare),
            Some(name) => (*name, &bare[name.len()..]),
            None if WITH_VALUE.contains(&bare) && word + 1 < words.len() => {
                word += 1;
                (bare, words[word].as_str())
            }
            None => bare.split_once('=').unwrap_or((bare, "")),
        };
        arguments.push(Argument { name: name.to_owned(), value: value.to_owned(), word });
        word += 1;
    }
    arguments
}

pub fn read(program: &str, words: &[String], folder: &Path) -> Result<Reading> {
    let arguments = parse(words);
    let find = |name: &str| arguments.iter().rfind(|argument| argument.name == name);
    let is_source = |argument: &&Argument| {
        argument.name.is_empty() && SOURCES.contains(&paths::extension(argument.value.as_ref()).as_str())
    };
    let sources: Vec<&Argument> = arguments.iter().filter(is_source).collect();
    let stops_early =
        find("o").is_some_and(|output| SOURCES.contains(&paths::extension(output.value.as_ref()).as_str()));
    if sources.is_empty() || stops_early || PLACING_NOTHING.iter().any(|name| find(name).is_some()) {
        return Ok(Reading::PassThrough);
    }
    let mut line = words.to_vec();
    let mut set = |argument: &Argument, value: &str| {
        let word = &mut line[argument.word];
        word.replace_range(word.len() - argument.value.len().., value);
    };

    let mut places = Places::new(folder.to_owned());
    let named = find("o").map_or(file_name(&sources[0].value), |output| &output.value);
    let image = places.place(named)?;
    if let Some(output) = find("o") {
        set(output, &image.word);
    }
    let has_ending = find("o").is_none() || image.place.ends_with(".aocx");
    let work = image
        .place
        .rsplit_once('.')
        .filter(|_| has_ending)
        .map_or(&*image.place, |(work, _)| work)
        .to_owned();
    let image = format!("{work}.aocx");
    places.outputs.insert(image.clone());
    for source in &sources {
        set(source, &places.input(&source.value)?.word);
    }
    find_other_inputs(&arguments, &mut places)?;

    let program = program.to_owned();
    let mut race = Race::new(stem(&image), places, move || flow(&program));
    let goes_on =
        find("incremental").is_some() || sources.iter().any(|source| !source.value.ends_with(".cl"));
    if goes_on {
        race.places.unknown_inputs = Some(format!("aoc may go on from what {work} holds"));
        race.places.changed_folders.extend(race.places.path(&work).is_dir().then(|| work.clone()));
    } else if is_work_folder(&race.places.path(&work)) {
        race.leftovers.push(work.clone());
    }
    race.leftovers.extend(["aoco", "aocr"].map(|ending| format!("{work}.{ending}")));
    race.own_seed = find("seed").and_then(|seed| seed.value.parse().ok());
    arguments.iter().filter(|argument| argument.name == "seed").for_each(|seed| set(seed, SEED));
    let seed_option = format!("-seed={SEED}");
    line.extend(find("seed").is_none().then(|| seed_option.clone()));
    race.line = line;
    race.board = find("board").and_then(|board| board.value.rsplit(':').next()).map(str::to_owned);
    race.variables = json!({
        "cores": find("parallel").and_then(|count| count.value.parse::<u32>().ok()),
        "work_in_copy": race.places.in_copy(&work),
        "work": race.places.collected(&work),
        "image": race.places.collected(&image),
        "seed_option": [seed_option],
    });
    race.renamed = vec![(format!("{WORK_FOLDER}.aocx"), image), (WORK_FOLDER.to_owned(), work)];
    Ok(Reading::Race(Box::new(race)))
}

/// Only a folder that aoc made is removed, in case the output is named like a folder of the user's.
fn is_work_folder(dir: &Path) -> bool {
    let own_log = format!("{}.log", dir.file_name().unwrap_or_default().display());
    !dir.is_symlink() && [&own_log, "quartus_sh_compile.log"].iter().any(|name| dir.join(name).is_file())
}

fn find_other_inputs(arguments: &[Argument], places: &mut Places) -> Result<()> {
    let mut include_dirs = Vec::new();
    for Argument { name, value, .. } in arguments {
        match name.as_str() {
            "I" => include_dirs.push(value.clone()),
            "L" | "l" | "board-package" => {
                places.unknown_inputs = Some(format!("`-{name}` leads to further files"))
            }
            "o" | "D" | "seed" | "board" | "bsp-flow" | "parallel" => {}
            "" if SOURCES.contains(&paths::extension(value.as_ref()).as_str()) => {}
            "" => places.suspect(value.trim_start_matches('@')),
            _ if name.ends_with(".aoclib") => {
                places.unknown_inputs = Some(format!("`-{name}` names a library"))
            }
            _ => places.suspect(value),
        }
    }
    includes::add(&include_dirs, places)
}

/// The aoc flow knows the tool, and which of its reports and logs count.
fn flow(program: &str) -> Result<Flow> {
    let mut flow = own_flow("aoc", &["intel/kernel.toml", "intel/kernel_quartus.toml", "intel/fitter.toml"])?;
    let mut base = built_in_flow("aoc")?;
    adopt_strategies(&mut flow, &mut base);
    flow.spec.tools = base.spec.tools;
    flow.spec.tools["aoc"].programs = vec![program.to_owned()];
    let compile = base.spec.steps.into_iter().find(|step| step.signoff).expect("the aoc flow signs off");
    let step = &mut flow.spec.steps[0];
    (step.reports, step.optional_reports, step.clues, step.logs) =
        (compile.reports, compile.optional_reports, compile.clues, compile.logs);
    (step.memory, step.licence) = (compile.memory, compile.licence);
    Ok(flow)
}
