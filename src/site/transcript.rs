//! A probe is bash text that prints marked lines. This file runs one and reads those lines.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use super::environment::SETUP_FAILED;
use crate::base::{Error, IoContext, Result, shell};
use crate::flow::quote::sh;

/// Starts each line that is meant for bitsweep.
pub const MARK: &str = "@bitsweep ";
/// Vendor tools on a cold network disk, and YoWASP's first start, take minutes.
const LONGEST_PROBE: Duration = Duration::from_secs(900);

/// What the probe printed about one tool.
#[derive(Default)]
pub struct ToolAnswer<'a> {
    pub program: &'a str,
    pub output: String,
    pub succeeded: bool,
}

/// The output of a probe, or of a job's checks, taken apart.
pub struct Transcript<'a> {
    pub answers: BTreeMap<&'a str, ToolAnswer<'a>>,
    /// The variables that are set.
    pub values: BTreeMap<&'a str, &'a str>,
    /// The kind and the hash of each declared variable, by `set-up/name`.
    pub declared: BTreeMap<&'a str, &'a str>,
    /// What `IDENTIFY` printed, for each tool that was looked for.
    pub files: BTreeMap<&'a str, &'a str>,
    /// For each tool, the first program of its `also_needs` that is not there.
    pub lacking: BTreeMap<&'a str, &'a str>,
    /// What the set-up printed.
    pub setup_output: String,
}

impl<'a> Transcript<'a> {
    pub fn parse(output: &'a str) -> Result<Self> {
        let mut answers: BTreeMap<&str, ToolAnswer> = BTreeMap::new();
        let (mut values, mut declared, mut files) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        let mut lacking = BTreeMap::new();
        let (mut current, mut ended, mut setup_output) = (None, false, String::new());
        for line in output.lines() {
            if line.starts_with(SETUP_FAILED) {
                let message = line.trim_start_matches("bitsweep: ");
                return Err(Error::site(format!("{message}{}", shell::tail(&setup_output))));
            }
            match line.strip_prefix(MARK).map(|rest| rest.splitn(3, ' ').collect::<Vec<_>>()).as_deref() {
                Some(&["tool", name, program]) => {
                    answers.insert(name, ToolAnswer { program, ..ToolAnswer::default() });
                    current = Some(name);
                }
                Some(&["status", name, status]) => {
                    answers.entry(name).or_default().succeeded = status == "0";
                    current = None;
                }
                Some(&["variable", name, value]) if !value.is_empty() => {
                    values.entry(name).or_insert(value);
                }
                Some(&["declared", name, answer]) => drop(declared.insert(name, answer)),
                Some(&["file", name, file]) => drop(files.insert(name, file)),
                Some(&["lacks", name, program]) => drop(lacking.entry(name).or_insert(program)),
                Some(words) => ended |= words == ["end"],
                None => {
                    let text =
                        current.and_then(|name| answers.get_mut(name)).map(|answer| &mut answer.output);
                    let _ = writeln!(text.unwrap_or(&mut setup_output), "{line}");
                }
            }
        }
        if !ended {
            return Err(Error::site(format!(
                "the check of the tools' versions did not end{}",
                shell::tail(output)
            )));
        }
        Ok(Self { answers, values, declared, files, lacking, setup_output })
    }

    pub fn has_asked(&self, tool: &str) -> bool {
        self.files.contains_key(tool)
    }
}

pub fn ask_variable(name: &str) -> String {
    format!("printf '\\n{MARK}variable %s %s\\n' {0} \"$(printenv {0})\"\n", sh(name))
}

/// A tool can take seconds to start, so all are asked at once. Their answers are printed in turn.
pub fn ask_side_by_side(questions: impl Iterator<Item = String>) -> String {
    let (mut asking, mut printing) = (String::new(), String::new());
    for (index, question) in questions.filter(|question| !question.is_empty()).enumerate() {
        // A mark ends the answer, since a tool may leave a server behind that holds the pipe open.
        let (name, end) = (format!("bitsweep_ask_{index}"), format!("'{MARK}answered'"));
        let _ = writeln!(asking, "{name}() {{\n{question}}}");
        let _ = writeln!(asking, "exec {{{name}}}< <({name} 2>&1; echo; echo {end}); {name}_id=$!");
        let _ = writeln!(
            printing,
            r#"while IFS= read -ru "${name}" line && [[ $line != {end} ]]; do printf '%s\n' "$line"; done"#
        );
        // An asker that nobody waited for would outlast the probe. Bash before 4.4 cannot wait for one.
        let _ = writeln!(printing, r#"wait "${name}_id" 2>/dev/null || :"#);
    }
    asking + &printing
}

pub fn ask_end() -> String {
    format!("echo; echo '{MARK}end'\n")
}

/// Runs a probe on this machine, and returns its output.
pub fn ask_here(script: &str) -> Result<String> {
    // Some tools leave a log wherever they start.
    let dir = tempfile::tempdir().or_site("create a folder in", &std::env::temp_dir())?;
    Ok(shell::run(script, dir.path(), Some(LONGEST_PROBE), None)?.output)
}
