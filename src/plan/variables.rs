//! What templates know about a design. docs/templates.md lists the variables.

use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::clocks::PlannedClock;
use crate::base::{Error, Result, paths};
use crate::flow::{Flow, InputGroup, Variables, unsupported};
use crate::inputs::stamps::{self, Stamps};
use crate::inputs::{Input, InputDetails, Inputs, PlacedSources, safe_name};
use crate::site::Toolchain;
use crate::workspace::{Flash, Located, Source, Target, Value};

pub fn of_design(
    flow: &Flow,
    Target { action, board }: &Target,
    Inputs { staging, stamps, .. }: &Inputs,
    InputDetails { sources, kernels, mut settings, project, netlist, .. }: InputDetails,
    clocks: &[PlannedClock],
) -> Result<Variables> {
    for (name, path) in &settings.files {
        let staged = staging.inputs.iter().find(|input| input.path == *path).map(Input::staged);
        settings.values.insert(name.clone(), staged.into());
    }
    let mut variables = json!({
        "action": safe_name(action.name.as_bytes()).replace('+', "_"),
        "kind": action.kind,
        "top": action.top,
        "project": project,
        "netlist": netlist,
        "flow": flow.name,
        "board": board,
        "flash": flash(board.flash.as_ref()),
        "include_dirs": staging.include_dirs,
        "action_dir": staging.action_dir,
        "parameters": values(&action.parameters, stamps)?,
        "defines": defines(&action.defines, stamps)?,
        "clocks": clocks,
        "clock_analysis": crate::netlist::ANALYSIS_VERSION,
        "tools": Toolchain::assumed(flow).tools,
        "settings": settings.values,
        "customised": action.hooks.keys().chain(&flow.customised).collect::<Vec<_>>(),
    });
    for (name, inputs) in [
        ("constraints", &staging.listed[&InputGroup::Constraints]),
        ("host_sources", &staging.listed[&InputGroup::HostSources]),
        ("files", &staging.listed[&InputGroup::Files]),
        ("data", &staging.listed[&InputGroup::Data]),
        ("headers", &staging.headers),
    ] {
        variables[name] = inputs.iter().map(|&input| file(&staging.inputs[input])).collect();
    }
    let describe = |(source, &input): (&Source, &usize)| {
        let mut entry = file(&staging.inputs[input]);
        entry["language"] = unsupported::language(source).into();
        entry["library"] = source.library.clone().into();
        entry["standard"] = source.standard.clone().into();
        entry
    };
    variables["sources"] = sources.iter().zip(&staging.listed[&InputGroup::Sources]).map(describe).collect();
    let describe_kernel = |((name, sources), placed): (&(String, Vec<Source>), &PlacedSources)| {
        let mut merged = action.defines.clone();
        merged.extend(action.kernels.get(name).into_iter().flat_map(|kernel| kernel.defines.clone()));
        Ok(json!({
            "name": name,
            "sources": sources.iter().zip(&placed.sources).map(describe).collect::<Json>(),
            "headers": placed.headers.iter().map(|&input| file(&staging.inputs[input])).collect::<Json>(),
            "defines": defines(&merged, stamps)?,
        }))
    };
    variables["kernels"] =
        kernels.iter().zip(&staging.kernels).map(describe_kernel).collect::<Result<_>>()?;
    Ok(variables.into())
}

/// What follows from the board's flash. Eight SPI lines are two chips of four, each with a file of its own.
fn flash(flash: Option<&Flash>) -> Json {
    let has_width =
        |width: &u8| flash.is_some_and(|flash| flash.interface.eq_ignore_ascii_case(&format!("SPIx{width}")));
    let spi_width = [1, 2, 4, 8].into_iter().find(has_width);
    let is_pair = spi_width == Some(8);
    json!({"spi_width": spi_width, "is_pair": is_pair, "is_single": flash.is_some() && !is_pair})
}

fn file(input: &Input) -> Json {
    let path = Path::new(&input.name);
    json!({
        "path": input.staged(),
        "name": path.file_name().unwrap_or_default().to_string_lossy(),
        "stem": path.file_stem().unwrap_or_default().to_string_lossy(),
        "extension": paths::extension(path),
    })
}

fn defines(table: &IndexMap<String, Located<Value>>, stamps: &Stamps) -> Result<Vec<Json>> {
    Ok(values(table, stamps)?.into_iter().filter(|define| define["value"] != false).collect())
}

fn values(table: &IndexMap<String, Located<Value>>, stamps: &Stamps) -> Result<Vec<Json>> {
    let describe = |(name, given): (&String, &Located<Value>)| {
        let value = match &given.value {
            Value::Raw(text) | Value::String(text) if text.contains('\0') => {
                return Err(Error::bad_input(format!("`{name}` holds a NUL character")).at(&given.at));
            }
            Value::Raw(text) if text.contains(['\n', '\r']) => {
                return Err(
                    Error::bad_input(format!("the raw value of `{name}` must be one line")).at(&given.at)
                );
            }
            Value::Raw(text) => json!(text),
            Value::Stamp(stamp) => json!(stamps::value(stamps, *stamp).map_err(|error| error.at(&given.at))?),
            plain => json!(plain),
        };
        Ok(json!({"name": name, "type": unsupported::type_name(given), "value": value}))
    };
    table.iter().map(describe).collect()
}
