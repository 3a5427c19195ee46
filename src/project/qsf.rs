//! Quartus's project file, and the settings file of each revision.

use std::path::{Path, PathBuf};

use super::paths::{self, Visited};
use super::{Project, tcl};
use crate::base::paths::extension;
use crate::base::{Error, Location, Result, files};

/// A `set_global_assignment`, a `set_parameter` or a `source`.
#[derive(Default)]
pub struct Assignment<'a> {
    pub name: String,
    pub value: &'a str,
    pub library: Option<&'a str>,
    pub version: Option<&'a str>,
    pub is_scoped: bool,
}

impl<'a> Assignment<'a> {
    pub fn of(words: &'a [String]) -> Self {
        let mut assignment = Self::default();
        let mut words = words.iter().skip(1).map(String::as_str);
        while let Some(word) = words.next() {
            match word {
                "-name" => assignment.name = words.next().unwrap_or_default().to_owned(),
                "-library" => assignment.library = words.next(),
                "-hdl_version" => assignment.version = words.next(),
                "-to" => assignment.is_scoped = words.next().is_some(),
                "-entity" | "-section_id" | "-comment" | "-tag" => drop(words.next()),
                "-disable" | "-remove" => return Self::default(),
                _ => assignment.value = word,
            }
        }
        assignment
    }
}

/// A script's commands, the first time that it is asked for.
pub fn commands(visited: &mut Visited, path: &Path, depth: usize) -> Result<Vec<tcl::TclCommand>> {
    tcl::commands(&visited.read(path, depth)?.unwrap_or_default()).map_err(|line| {
        let at = Location { file: path.to_owned(), line, column: 1 };
        Error::bad_input("a quote, brace or bracket is never closed").at(&at)
    })
}

/// The current revision is the first.
fn revisions(qpf: &Path) -> Result<Vec<String>> {
    let text = paths::read_text(qpf)?;
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    let named = pairs.filter(|(key, _)| key.trim().eq_ignore_ascii_case("PROJECT_REVISION"));
    Ok(named.map(|(_, value)| value.trim().trim_matches('"').to_owned()).collect())
}

/// The project's name and its revision's settings file. A settings file need not have a project file.
fn name_and_settings(path: &Path) -> Result<(String, PathBuf)> {
    let (dir, stem) = (paths::folder(path), paths::stem(path));
    if extension(path) == "qsf" {
        let lists_it = |file: &PathBuf| revisions(file).is_ok_and(|all| all.contains(&stem));
        let qpf = files::entries(dir).into_iter().filter(|file| extension(file) == "qpf").find(lists_it);
        return Ok((qpf.map_or(stem, |qpf| paths::stem(&qpf)), path.to_owned()));
    }
    let settings = format!("{}.qsf", revisions(path)?.first().unwrap_or(&stem));
    let missing = || Error::bad_input(format!("{} needs {settings} beside it", path.display()));
    Ok((stem, paths::find(dir, &settings).ok_or_else(missing)?))
}

pub(super) fn project(path: &Path) -> Result<Project> {
    let (name, settings) = name_and_settings(path)?;
    let revision = Some(paths::stem(&settings));
    let mut project =
        Project { file: path.to_owned(), name, top: revision.clone(), revision, ..Project::default() };
    read(&mut project, &mut Visited::default(), &settings, 0)?;
    Ok(project)
}

fn read(project: &mut Project, visited: &mut Visited, script: &Path, depth: usize) -> Result<()> {
    project.constraints.push(script.to_owned());
    for words in commands(visited, script, depth)?.into_iter().filter_map(|command| command.words) {
        let Assignment { name, value, .. } = Assignment::of(&words);
        let name = match words[0].as_str() {
            "set_global_assignment" => name.to_uppercase(),
            "source" => "SOURCE_TCL_SCRIPT_FILE".to_owned(),
            _ => continue,
        };
        match name.as_str() {
            "DEVICE" => {
                project.part = Some(value.to_owned()).filter(|part| !part.eq_ignore_ascii_case("auto"))
            }
            "TOP_LEVEL_ENTITY" => project.top = Some(value.to_owned()),
            "SEED" => project.seed = value.parse().ok().filter(|seed| (1..=i32::MAX as u64).contains(seed)),
            "NUM_PARALLEL_PROCESSORS" => {
                project.threads = value.parse().ok().filter(|count| (1..=64).contains(count))
            }
            "POST_FLOW_SCRIPT_FILE" | "POST_MODULE_SCRIPT_FILE" => project.has_late_script = true,
            "PROJECT_OUTPUT_DIRECTORY" => {
                let dir = paths::find(project.dir(), value).filter(|dir| !project.dir().starts_with(dir));
                project.output_dirs.extend(dir);
            }
            "VERILOG_FILE" | "SYSTEMVERILOG_FILE" | "VHDL_FILE" => {
                project.sources.extend(paths::find(project.dir(), value))
            }
            "IP_SEARCH_PATHS" => {
                let dirs = value.split([';', ',']).map(|dir| dir.trim_end_matches(['*', '/']));
                let dirs: Vec<_> = dirs.filter_map(|dir| paths::find(project.dir(), dir)).collect();
                project.libraries.extend(dirs);
            }
            "SOURCE_TCL_SCRIPT_FILE" => {
                if let Some(inner) = paths::find(project.dir(), value).filter(|inner| inner.is_file()) {
                    read(project, visited, &inner, depth + 1)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}
