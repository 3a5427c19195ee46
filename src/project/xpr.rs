//! A Vivado project file.

use std::path::{Path, PathBuf};

use super::xml::{self, Element};
use super::{Project, paths};
use crate::base::Result;

/// The steps that a trial runs itself: Vivado's name, and our hooks before and after.
const STEPS: [(&str, &str, Option<&str>); 4] = [
    ("place_design", "before_place", Some("after_place")),
    ("phys_opt_design", "before_phys_opt", Some("after_phys_opt")),
    ("route_design", "before_route", Some("after_route")),
    // A script that follows it would look for the image in the folder of Vivado's own run.
    ("write_bitstream", "before_bitstream", None),
];
/// The steps whose scripts run in the project itself.
const EARLY_STEPS: [&str; 3] = ["synth_design", "init_design", "opt_design"];

pub struct Xpr {
    path: PathBuf,
    root: Element,
}

impl Xpr {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), root: xml::parse(&paths::read_text(path)?, path, "Project")? })
    }

    pub fn options(&self, name: &str) -> Vec<&str> {
        self.root.values("Configuration/Option", name)
    }

    /// The current run of synthesis, and that of implementation.
    pub fn runs(&self) -> Vec<&Element> {
        self.root.all("Runs/Run").into_iter().filter(|run| run.get("State") == "current").collect()
    }

    fn of_runs(&self, name: &str) -> Option<&str> {
        self.runs().into_iter().map(|run| run.get(name)).rfind(|value| !value.is_empty())
    }

    pub fn part(&self) -> Option<&str> {
        self.of_runs("Part").or(self.options("Part").pop())
    }

    pub fn file_sets(&self) -> Vec<&Element> {
        self.root.all("FileSets/FileSet")
    }

    pub fn is_active(&self, set: &Element) -> bool {
        let sources = self.of_runs("SrcSet").unwrap_or("sources_1");
        [sources, self.of_runs("ConstrsSet").unwrap_or("constrs_1")].contains(&set.get("Name"))
    }

    /// A path of the project with its variables replaced, from the project's folder.
    pub fn expand(&self, written: &str) -> String {
        let name = paths::stem(&self.path);
        (written.replace('\\', "/"))
            .replace("$PPRDIR/", "")
            .replace("$PPRDIR", ".")
            .replace("$PSRCDIR", &format!("{name}.srcs"))
            .replace("$PGENDIR", &format!("{name}.gen"))
    }

    pub fn find(&self, written: &str) -> Option<PathBuf> {
        paths::find(paths::folder(&self.path), &self.expand(written))
    }

    pub(super) fn project(&self) -> Project {
        let libraries = ["IPRepoPath", "BoardPartRepoPaths"].into_iter().flat_map(|name| self.options(name));
        let mut project = Project {
            file: self.path.clone(),
            name: paths::stem(&self.path),
            part: self.part().map(str::to_owned),
            libraries: libraries.filter_map(|written| self.find(written)).collect(),
            ..Project::default()
        };
        for set in self.file_sets().into_iter().filter(|set| self.is_active(set)) {
            if set.get("Type") == "DesignSrcs" {
                project.top = set.value("Config/Option", "TopModule").map(str::to_owned);
                let enabled = set.all("File").into_iter().filter(|file| !is_disabled(file));
                project.sources.extend(enabled.filter_map(|file| self.find(file.get("Path"))));
            } else {
                let for_top =
                    set.all("File").into_iter().filter(|file| !is_disabled(file) && scope(file).is_empty());
                project.constraints.extend(for_top.filter_map(|file| self.find(file.get("Path"))));
            }
        }
        for step in self.runs().into_iter().flat_map(|run| run.all("Strategy/Step")) {
            self.add_hooks(step, &mut project);
        }
        project
    }

    fn add_hooks(&self, step: &Element, project: &mut Project) {
        let id = step.get("Id");
        let known = STEPS.iter().find(|(name, ..)| *name == id);
        let hooks = [
            ("PreStepTclHook", known.map(|step| step.1)),
            ("PostStepTclHook", known.and_then(|step| step.2)),
        ];
        for (attribute, hook) in hooks.into_iter().filter(|_| !EARLY_STEPS.contains(&id)) {
            let written = step.get(attribute);
            match hook.zip(self.find(written)) {
                _ if written.is_empty() => {}
                Some(found) => project.hooks.push(found),
                None => project.warnings.push(format!(
                    "the project's script {} at {id} is not run{}",
                    self.expand(written),
                    if hook.is_some() { ": it does not exist" } else { "" }
                )),
            }
        }
    }
}

pub fn is_disabled(file: &Element) -> bool {
    ["UserDisabled", "AutoDisabled"].iter().any(|name| file.value("FileInfo/Attr", name) == Some("1"))
}

/// The properties that tie a constraint file to a part of the design, with their values.
pub fn scope(file: &Element) -> Vec<(&'static str, Vec<&str>)> {
    let properties = [("SCOPED_TO_REF", "ScopedToRef"), ("SCOPED_TO_CELLS", "ScopedToCell")];
    let values =
        properties.into_iter().map(|(property, name)| (property, file.values("FileInfo/Attr", name)));
    values.filter(|(_, values)| !values.is_empty()).collect()
}
