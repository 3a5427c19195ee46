//! Finds one tool and its version.

use serde::{Deserialize, Serialize};

use super::environment::ToolSetup;
use super::transcript::{MARK, ToolAnswer, Transcript};
use crate::base::{Digest, Error, Result, shell};
use crate::flow::Flow;
use crate::flow::quote::sh;

/// A bash function, for use in a subshell. Its arguments are a program, and 1 if an upgrade is known to
/// replace the program's file. It prints that file's inode, size and times. For any other script it prints
/// nothing, since a script may start something else each time. So may a link to a program of another name.
pub const IDENTIFY: &str = r#"bitsweep_identify() {
    hash -- "$1" || return
    set -- "${BASH_CMDS[$1]-$1}" "$2"
    if [[ -L $1 ]]; then
        bitsweep_real=$(readlink -f -- "$1")
        [[ ${bitsweep_real##*/} = "${1##*/}"* ]] || return
    fi
    LC_ALL=C read -rn4 bitsweep_magic <"$1"
    [[ $2 = 1 || $bitsweep_magic = $'\177ELF' ]] && TZ=UTC exec stat -L -c '%i %s %y %z' -- "$1"
} 2>/dev/null
"#;

/// The `build` of an optional tool that is absent.
const NOT_FOUND: &str = "not found";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    pub program: String,
    pub version: Option<String>,
    /// The tool's own account of its build, or else a checksum.
    pub build: String,
}

impl Tool {
    pub fn is_found(&self) -> bool {
        self.build != NOT_FOUND
    }

    /// Fails if a required tool is missing, does not start, or has a version that the settings refuse.
    pub fn read(setup: &ToolSetup, name: &str, transcript: &Transcript) -> Result<Self> {
        let (answer, setup_output) = (transcript.answers.get(name), &transcript.setup_output);
        let spec = &setup.flow.spec.tools[name];
        let Some(ToolAnswer { program, output, succeeded }) = answer else {
            if spec.optional {
                return Ok(Self {
                    program: spec.programs[0].clone(),
                    version: None,
                    build: NOT_FOUND.into(),
                });
            }
            let set_up = format!("if it needs setting up, give [tools.{name}] a `setup` in bitsweep.toml");
            let help = match &spec.install {
                Some(install) if install.contains("setup") => install.clone(),
                Some(install) => format!("{install}\n{set_up}"),
                None => set_up,
            };
            let programs = setup.programs(name).join(" or ");
            if programs.is_empty() {
                let choices = spec.programs.join(" or ");
                return Err(Error::bad_input(format!("`program` under [tools.{name}] must be {choices}")));
            }
            return Err(Error::site(format!(
                "{programs} was not found on PATH{}",
                shell::tail(setup_output)
            ))
            .help(help));
        };
        if let Some(lacking) = transcript.lacking.get(name) {
            let flow = &setup.flow.name;
            return Err(Error::site(format!(
                "{lacking} was not found on PATH, and the {flow} flow needs it"
            ))
            .help(format!("install it, or add it to PATH in the `setup` of [tools.{name}]")));
        }
        let (version, build) =
            match spec.version_pattern.as_ref().and_then(|pattern| pattern.captures(output)) {
                Some(groups) => {
                    (groups.get(1).map(|group| group.as_str().to_owned()), groups[0].trim().to_owned())
                }
                None if *succeeded => (None, format!("checksum {}", Digest::of(output.trim()).short())),
                None => return Err(Error::site(format!("{program} does not start{}", shell::tail(output)))),
            };
        if let Some(range) =
            setup.workspace.settings.tools.get(name).and_then(|settings| settings.version.as_ref())
            && !version.as_ref().is_some_and(|version| range.accepts(version))
        {
            let found =
                version.map_or("does not state its version".into(), |found| format!("is version {found}"));
            return Err(Error::site(format!("{program} {found}, but bitsweep.toml asks for {range}"))
                .help(format!("change `setup` or `version` under [tools.{name}]")));
        }
        Ok(Self { program: (*program).to_owned(), version, build })
    }
}

/// What a job recognises a tool by.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolIdentity {
    /// What `IDENTIFY` printed.
    pub file: String,
    /// A part of what the tool says of its version.
    pub text: String,
}

impl ToolIdentity {
    pub fn read(name: &str, tool: &Tool, transcript: &Transcript) -> Self {
        let output = transcript.answers.get(name).map_or("", |answer| answer.output.trim());
        let said = if output.contains(&tool.build) { &tool.build } else { output };
        // Other bytes may not have come through unchanged.
        let text = said.chars().take_while(|c| c.is_ascii() && !c.is_control()).collect();
        Self { file: transcript.files.get(name).copied().unwrap_or_default().to_owned(), text }
    }
}

/// Bash text that finds a tool's program and asks for its version.
pub fn ask_tool(setup: &ToolSetup, name: &str) -> String {
    let spec = &setup.flow.spec.tools[name];
    let ask_for = |program: String| {
        format!("type -P {program} >/dev/null || printf '\\n{MARK}lacks {name} %s\\n' {program}\n")
    };
    let others: String = spec.also_needs.iter().map(|program| ask_for(sh(program))).collect();
    IDENTIFY.to_owned() + &others + &ask_programs(setup.flow, name, &setup.programs(name))
}

/// Like `ask_tool`, for the first of `programs` that is found. `IDENTIFY` must come before.
pub fn ask_programs(flow: &Flow, name: &str, programs: &[String]) -> String {
    let tool = &flow.spec.tools[name];
    let words = |words: &[String]| words.iter().map(|word| sh(word)).collect::<Vec<_>>().join(" ");
    let ask = match tool.version_args.is_empty() {
        true => r#"cksum <"$(type -P "$program")""#.to_owned(),
        false => format!(r#""$program" {}"#, words(&tool.version_args)),
    };
    let replaced = programs.iter().filter(|program| flow.is_replaced_on_upgrade(program));
    let replaced: String = replaced.map(|program| format!("{}) echo 1;; ", sh(program))).collect();
    // The file is noted first, so that a program that is replaced meanwhile is asked again by each job.
    let asking = format!(
        "printf '\\n{MARK}file {name} \\n'\n\
             for program in {}; do\n    type -P \"$program\" >/dev/null || continue\n    \
             printf '{MARK}file {name} %s\\n' \"$(bitsweep_identify \"$program\" \"$(case $program in {replaced}esac)\")\"\n    \
             printf '\\n{MARK}tool {name} %s\\n' \"$program\"\n    {ask}\n    \
             printf '\\n{MARK}status {name} %s\\n' $?\n    break\ndone\n",
        words(programs)
    );
    match &tool.root_variable {
        Some(root) => format!("(\nPATH=${{{root}:+${root}/bin:}}$PATH\n{asking})\n"),
        None => asking,
    }
}
