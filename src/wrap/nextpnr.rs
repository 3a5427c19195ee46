//! Reads a call of nextpnr, for any architecture.

use std::fs;
use std::path::Path;

use regex::Regex;
use serde_json::{Value as Json, json};

use super::SEED;
use super::nextpnr_line::{HOOKS, INPUTS, Line, OUTPUTS, SETTINGS};
use super::places::{NOWHERE, OWN_PREFIX, Places};
use super::race::{Race, Reading, adopt_strategies, built_in_flow, own_flow};
use super::wish::{Wish, file_name, stem};
use crate::base::Result;
use crate::flow::Flow;
use crate::netlist::{self, Syntax};
use crate::timing::Frequency;
use crate::workspace::Part;

const PLACING_NOTHING: [&str; 5] = ["help", "version", "test", "list-uarch", "pack-only"];
/// With one of these, a design may be routed in a way that cannot be raced or judged.
const UNTIMED: [&str; 3] = ["no-place", "gui", "run"];
/// A line of a hook that reads no file. LiteX states its clocks like this.
const PLAIN_HOOK_LINE: &str = r#"^\s*(ctx\.addClock\(\s*["'][^"'\\]*["']\s*,[0-9.eE+*/ ]+\))?\s*(#.*)?$"#;
/// As in `--hx1k` and `--um5g-85k`. Group 1 matches for an iCE40.
const DEVICE_FLAG: &str = r"^(?:(lp|hx|up|u)[0-9]+k?|(?:um-|um5g-)?[0-9]+k)$";

/// The families whose clocks can be traced.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    Ice40,
    Ecp5,
    Gowin,
}

impl Family {
    const ALL: [Self; 3] = [Self::Ice40, Self::Ecp5, Self::Gowin];

    /// As in the name of its nextpnr, and of its flow if it has one.
    fn name(self) -> &'static str {
        ["ice40", "ecp5", "gowin"][self as usize]
    }

    /// The option that names the file with its clocks, which is also that file's syntax.
    fn clock_option(self) -> &'static str {
        ["pcf", "lpf", "sdc"][self as usize]
    }
}

pub fn read(program: &str, words: &[String], folder: &Path, wish: &Wish) -> Result<Reading> {
    let mut line = Line::parse(words);
    let is_script = |name: &str, value: &Option<String>| {
        name.is_empty() && value.iter().any(|word| word.ends_with(".py"))
    };
    if PLACING_NOTHING.iter().any(|name| line.has(name)) {
        return Ok(Reading::PassThrough);
    } else if let Some(name) = UNTIMED.iter().find(|name| line.has(name)) {
        return Ok(Reading::Untimed(format!("it has `--{name}`")));
    } else if line.options.iter().any(|option| is_script(&option.name, &option.value)) {
        return Ok(Reading::Untimed("it runs a script in place of the usual flow".into()));
    } else if line.has("no-route") {
        return Ok(Reading::PassThrough);
    }
    let Some(design) = line.value("json").or(line.value("netlist")).map(str::to_owned) else {
        return Ok(Reading::PassThrough);
    };
    if line.has("randomize-seed") {
        line = line.without_random_seed();
    }
    let (family, part) = device(program, &line);
    let program = program.to_owned();
    let mut race = Race::new(stem(&design), Places::new(folder.to_owned()), move || flow(&program, family));
    race.part = part;
    race.own_seed = line.value("seed").and_then(|seed| seed.parse().ok());
    let frequency = line.value("freq").and_then(|mhz| mhz.parse::<f64>().ok());
    race.facts.other_clocks = frequency.filter(|mhz| mhz.is_normal() && *mhz > 0.0).map(Frequency::from_mhz);

    place_files(&mut line, &mut race)?;
    let clock_tree = trace(family, &folder.join(&design), &mut race);
    let supplies_clocks = clock_tree.is_some() && (wish.board.is_some() || !wish.clocks.is_empty());
    let supplied =
        family.filter(|_| supplies_clocks).map(|family| supply_clocks(family, &mut line, &mut race.places));
    let declared = declare_clocks(family, &wish.clocks, &mut line, &race.places)?;
    let log =
        line.has("quiet").then(|| evidence("log", "nextpnr.log", &mut line, &race.places)).transpose()?;
    let has_own_report = line.has("report");
    let report = evidence("report", "report.json", &mut line, &race.places)?;
    // The template adds the option, since some forks of nextpnr lack it.
    let added_report = (!has_own_report).then(|| line.words.split_off(line.words.len() - 2));
    // Every delay, for `explain`. The other families' versions of nextpnr have not been tried with it.
    let wants_sdf = matches!(family, Some(Family::Ice40 | Family::Ecp5)) && !line.has("sdf");
    let sdf = format!("{OWN_PREFIX}sdf");
    let added_sdf = wants_sdf.then(|| json!({"word": sdf, "collected": race.places.collected(&sdf)}));
    match line.options.iter().position(|option| option.name == "seed") {
        Some(index) => line.set(index, SEED),
        None => line.add("seed", Some(SEED)),
    }
    race.variables = json!({
        "cores": line.value("threads").and_then(|count| count.parse::<u32>().ok()).unwrap_or(1),
        "clock_tree": clock_tree,
        "has_freq": race.facts.other_clocks.is_some(),
        "supplied": supplied.transpose()?,
        "declared": declared,
        "log": log,
        "report": report,
        "added_report": added_report,
        "added_sdf": added_sdf,
        "seed_option": ["--seed", SEED],
    });
    race.line = line.words;
    Ok(Reading::Race(Box::new(race)))
}

fn flow(program: &str, family: Option<Family>) -> Result<Flow> {
    let mut flow = own_flow("nextpnr", &["common/nextpnr.toml"])?;
    flow.spec.tools[0].programs = vec![program.to_owned()];
    // The placer's options are the same for every architecture, and those for ECP5 are the more cautious.
    let with_flow = family.filter(|family| *family != Family::Gowin);
    let mut base = built_in_flow(with_flow.unwrap_or(Family::Ecp5).name())?;
    adopt_strategies(&mut flow, &mut base);
    flow.spec.max_trials = base.spec.max_trials;
    if with_flow.is_some() {
        (flow.spec.pins, flow.spec.constraint_clocks) = (base.spec.pins, base.spec.constraint_clocks);
    }
    Ok(flow)
}

/// The family and the part, as far as the program's name and its options tell them.
fn device(program: &str, line: &Line) -> (Option<Family>, Option<String>) {
    let flag = Regex::new(DEVICE_FLAG).expect("a fixed pattern");
    if let Some(found) = line.options.iter().find_map(|option| flag.captures(&option.name)) {
        let part =
            Part::of_nextpnr(&found[0], line.value("package").unwrap_or_default(), line.value("speed"));
        let family = if found.get(1).is_some() { Family::Ice40 } else { Family::Ecp5 };
        return (
            Some(family),
            Some(part.map_or_else(|| format!("{}-{}", family.name(), &found[0]), |part| part.name)),
        );
    }
    let family = Family::ALL.into_iter().find(|family| file_name(program).contains(family.name()));
    let family = family.or(line.value("device").filter(|part| part.starts_with("GW")).map(|_| Family::Gowin));
    (family, line.value("device").map(str::to_owned))
}

fn place_files(line: &mut Line, race: &mut Race) -> Result<()> {
    let places = &mut race.places;
    for index in 0..line.options.len() {
        let (name, value) = (line.options[index].name.as_str(), &line.options[index].value);
        let Some(value) = value.as_deref().filter(|value| *value != NOWHERE && !SETTINGS.contains(&name))
        else {
            continue;
        };
        let placed = match name {
            _ if OUTPUTS.contains(&name) => places.output(value)?,
            _ if INPUTS.contains(&name) || HOOKS.contains(&name) => places.input(value)?,
            _ => {
                places.suspect(value);
                continue;
            }
        };
        if HOOKS.contains(&name) && !is_plain_hook(&places.path(&placed.place)) {
            places.unknown_inputs.get_or_insert_with(|| format!("the script `{value}` may read any file"));
        }
        if ["pcf", "lpf"].contains(&name) && places.inputs.contains_key(&placed.place) {
            race.constraints.push(placed.place);
        }
        line.set(index, &placed.word);
    }
    if ["pre-pack", "pre-place", "pre-route"].iter().any(|name| line.has(name))
        && places.unknown_inputs.is_some()
    {
        race.facts.not_checked.push("what a hook before routing does to the clocks' sources".into());
    }
    if line.has("post-route") && places.unknown_inputs.is_some() {
        race.facts.not_checked.push("whatever the hook `--post-route` changes after sign-off".into());
    }
    Ok(())
}

fn is_plain_hook(path: &Path) -> bool {
    let plain = Regex::new(PLAIN_HOOK_LINE).expect("a fixed pattern");
    fs::read_to_string(path).is_ok_and(|text| text.lines().all(|line| plain.is_match(line)))
}

/// The text of clocks.json. Where there is none, the verdict says so.
fn trace(family: Option<Family>, design: &Path, race: &mut Race) -> Option<String> {
    let why = match family.map(|_| {
        fs::read(design)
            .map_err(|cause| format!("cannot be read: {cause}"))
            .and_then(|json| netlist::trace(&json))
    }) {
        Some(Ok(tree)) => return Some(netlist::stored::write(tree)),
        Some(Err(why)) => format!("since the netlist {why}"),
        None => "which are traced only for iCE40, ECP5 and Gowin".to_owned(),
    };
    race.facts.not_checked.push(format!("the sources of the clocks, such as PLLs, {why}"));
    None
}

/// The file in the copy that an option names last. If the line names none, it gets one of bitsweep's own.
fn file_for(option: &str, line: &mut Line, places: &Places) -> Result<String> {
    let own = format!("{OWN_PREFIX}{option}");
    let Some(index) = line.options.iter().rposition(|given| given.name == option) else {
        line.add(option, Some(&own));
        return Ok(own);
    };
    match line.options[index].value.as_deref() {
        None | Some(NOWHERE) => {
            line.set(index, &own);
            Ok(own)
        }
        Some(word) => Ok(places.place(word)?.place),
    }
}

/// Where the log or the report is written and collected, and what the gate calls it.
fn evidence(option: &str, name: &str, line: &mut Line, places: &Places) -> Result<Json> {
    let place = file_for(option, line, places)?;
    Ok(json!({"in_copy": places.in_copy(&place), "collected": places.collected(&place), "name": name}))
}

/// Names the pin file that gets the board's clocks, and the rates that nextpnr would lose, before its own lines.
fn supply_clocks(family: Family, line: &mut Line, places: &mut Places) -> Result<Json> {
    let option = family.clock_option();
    let first = match line.value(option).filter(|word| *word != NOWHERE) {
        Some(word) => places.place(word)?.place,
        None => pin_file(option, line, places)?,
    };
    let design = places.place(line.value("json").unwrap_or_default())?.place;
    Ok(json!({"syntax": option, "netlist": places.in_copy(&design), "to": places.in_copy(&first)}))
}

fn pin_file(option: &str, line: &mut Line, places: &Places) -> Result<String> {
    // With no pin file at all, nextpnr chooses the pins. With one, it must be told that it still may.
    let allowance = format!("{option}-allow-unconstrained");
    if option != "sdc" && !line.has(option) && !line.has(&allowance) {
        line.add(&allowance, None);
    }
    file_for(option, line, places)
}

/// The lines for `--clock`, and the file that they are added to: whichever nextpnr reads last, so that they hold.
fn declare_clocks(
    family: Option<Family>,
    clocks: &[(String, Frequency)],
    line: &mut Line,
    places: &Places,
) -> Result<Json> {
    if clocks.is_empty() {
        return Ok(Json::Null);
    }
    let of_line = ["lpf", "xdc", "pdc"].into_iter().find(|option| line.has(option));
    let syntax = if line.has("pre-pack") {
        "py"
    } else {
        family.map(Family::clock_option).or(of_line).unwrap_or("sdc")
    };
    let place = match syntax {
        "py" => {
            let own = format!("{OWN_PREFIX}clocks.py");
            line.add("pre-pack", Some(&own));
            own
        }
        "pcf" | "lpf" => pin_file(syntax, line, places)?,
        _ => file_for(syntax, line, places)?,
    };
    let constraint = |(name, rate): &(String, Frequency)| match syntax {
        "py" => format!("ctx.addClock(\"{name}\", {})", rate.mhz()),
        "pcf" => Syntax::Pcf.constraint(name, rate.mhz()),
        "lpf" => Syntax::Lpf.constraint(name, rate.mhz()),
        _ => Syntax::Sdc.constraint(name, rate.mhz()),
    };
    Ok(json!({"to": places.in_copy(&place), "lines": Vec::from_iter(clocks.iter().map(constraint))}))
}
