//! Finds the builds in a folder, whoever laid it out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::assess::{Build, assess};
use super::report::Kind;
use super::signoff::{self, Found};
use super::{Watch, read};
use crate::base::{Error, IoContext, Result};
use crate::timing::Expectations;

const DEEPEST: usize = 32;
/// The tools' databases and caches, which are large and can hold copies of old reports.
const SKIPPED_FOLDERS: [&str; 5] = ["db", "incremental_db", "qdb", "tmp-clearbox", "ip_user_files"];
/// Vivado's copies of earlier logs, and aoc's half-built objects.
const SKIPPED_NAME_PARTS: [&str; 3] = [".backup.", ".aoco", ".aocr"];
/// A folder whose name has only these words is a part of a build, and no build of its own.
const PART_WORDS: [&str; 41] = [
    "bitstream",
    "build",
    "design",
    "files",
    "final",
    "fit",
    "impl",
    "implement",
    "implementation",
    "json",
    "lib",
    "log",
    "logs",
    "opt",
    "out",
    "output",
    "outputs",
    "phys",
    "physopt",
    "place",
    "placed",
    "pnr",
    "post",
    "postplace",
    "postroute",
    "postsynth",
    "pre",
    "report",
    "reports",
    "resources",
    "results",
    "route",
    "routed",
    "rpt",
    "rpts",
    "signoff",
    "sta",
    "syn",
    "synth",
    "synthesis",
    "timing",
];

/// One verdict for each build in a folder. Paths in the result start with `path`.
pub fn judge_folder(path: &Path, expectations: &Expectations) -> Result<Vec<Build>> {
    let found = scan(path, &Watch::new(expectations)?)?;
    let mut builds = Vec::new();
    for (root, mut files) in group(found) {
        let root: PathBuf = path.join(root).components().collect();
        for file in &mut files {
            file.path = path.join(&file.path);
        }
        signoff::choose(&mut files);
        builds
            .extend(split(&root, files).into_iter().map(|(name, files)| assess(&name, files, expectations)));
    }
    Ok(builds)
}

/// Judges files that the user named. None is left out, since each was asked for, and they are one
/// build unless several of them are sign-off reports.
pub fn judge_named(paths: &[PathBuf], expectations: &Expectations) -> Result<Vec<Build>> {
    let watch = Watch::new(expectations)?;
    let load = |path: &PathBuf| match read(path, &watch) {
        Ok(report) => Ok(Found::new(path, report)),
        Err(error) => Found::load(Path::new(""), path, &watch, false)
            .filter(|file| file.is_afu_list() && file.report.damage.is_none())
            .ok_or(error),
    };
    let files = paths.iter().map(load).collect::<Result<Vec<_>>>()?;
    let builds = split(paths.first().map_or(Path::new(""), |path| path), files);
    Ok(builds.into_iter().map(|(name, files)| assess(&name, files, expectations)).collect())
}

fn scan(root: &Path, watch: &Watch) -> Result<Vec<Found>> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let skipped = if entry.file_type().is_dir() {
            name.starts_with('.') || name.ends_with(".cache") || SKIPPED_FOLDERS.contains(&&*name)
        } else {
            SKIPPED_NAME_PARTS.iter().any(|part| name.contains(part))
        };
        entry.depth() == 0 || !skipped
    };
    let mut found = Vec::new();
    let mut seen = BTreeSet::new();
    let mut starts = vec![root.to_owned()];
    // Linked folders are walked last, so that a link such as `latest` does not show a build twice.
    while let Some(start) = starts.pop() {
        if seen.contains(&start.canonicalize().reading(&start)?) {
            continue;
        }
        let mut walk = WalkDir::new(&start).sort_by_file_name().into_iter().filter_entry(is_wanted);
        while let Some(entry) = walk.next() {
            // A folder that cannot be listed may hide the one report that fails.
            let entry = entry
                .map_err(|cause| Error::bad_input(format!("cannot search {}: {cause}", root.display())))?;
            let path = entry.path().strip_prefix(root).unwrap_or(entry.path());
            if path.components().count() > DEEPEST {
                let message =
                    format!("{} is nested deeper than the limit of {DEEPEST} folders", root.display());
                return Err(Error::bad_input(message));
            }
            if !entry.path().is_dir() {
                let modified = entry.path().metadata().and_then(|metadata| metadata.modified()).ok();
                found.extend(Found::load(root, path, watch, false).map(|file| Found { modified, ..file }));
            } else if entry.depth() > 0 && entry.path_is_symlink() {
                // A link to a folder above would bring in every build beside this one.
                let target = entry.path().canonicalize().reading(entry.path())?;
                if !root.canonicalize().reading(root)?.starts_with(target) {
                    starts.push(entry.path().to_owned());
                }
            } else if !seen.insert(entry.path().canonicalize().reading(entry.path())?) {
                walk.skip_current_dir();
            }
        }
    }
    Ok(found)
}

/// The folder of the build that a file belongs to, going by names alone.
fn home(file: &Path) -> PathBuf {
    let is_part = |dir: &Path| {
        let name = dir.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.split(['_', '-']).all(|word| PART_WORDS.contains(&word))
    };
    file.ancestors().skip(1).find(|dir| !is_part(dir)).unwrap_or(Path::new("")).to_owned()
}

/// `synth_1` and `fifo_0_synth_1` in a Vivado project, which serve every implementation run.
fn is_synthesis_run(dir: &Path) -> bool {
    let name = dir.file_name().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with("synth_")
}

fn marks_a_build(file: &Found) -> bool {
    use Kind::*;
    matches!(
        file.report.kind,
        TimingSummary
            | RouteStatus
            | StaSummary
            | StaReport
            | FailingClocks
            | FailingPaths
            | FitSummary
            | AclReport
            | Aocx
            | NextpnrReport
            | NextpnrLog
    )
}

fn marks_an_aoc_folder(file: &Found) -> bool {
    file.report.kind == Kind::AclReport || file.name() == "quartus_sh_compile.log"
}

fn group(found: Vec<Found>) -> BTreeMap<PathBuf, Vec<Found>> {
    let aoc_folders: BTreeSet<PathBuf> =
        found.iter().filter(|file| marks_an_aoc_folder(file)).map(|file| home(&file.path)).collect();
    let homes: BTreeSet<PathBuf> = found.iter().map(|file| home(&file.path)).collect();
    let mut groups: BTreeMap<PathBuf, Vec<Found>> = BTreeMap::new();
    for file in found {
        let own = home(&file.path);
        // aoc leaves `x.aocx` beside its work folder `x`.
        let work_folders = ["", "prj", "fpga.prj"].map(|ending| file.path.with_extension(ending));
        let beside =
            work_folders.into_iter().find(|dir| file.report.kind == Kind::Aocx && homes.contains(dir));
        let around = own.ancestors().find(|dir| aoc_folders.contains(*dir)).map(Path::to_owned);
        groups.entry(beside.or(around).unwrap_or(own)).or_default().push(file);
    }

    let has_reports =
        |(dir, files): &(&PathBuf, &Vec<Found>)| !is_synthesis_run(dir) && files.iter().any(marks_a_build);
    let reported: Vec<PathBuf> = groups.iter().filter(has_reports).map(|(dir, _)| dir.clone()).collect();
    // A run that died before it wrote a report is a build too, and must not vanish among good ones.
    let died = |dir: &Path, files: &[Found]| {
        let tried =
            |file: &Found| file.report.implements || file.report.outcome.is_some_and(|end| end.is_failure());
        files.iter().any(tried)
            && !reported.iter().any(|build| build.starts_with(dir) || dir.starts_with(build))
    };
    let (mut builds, rest): (BTreeMap<_, _>, BTreeMap<_, _>) =
        groups.into_iter().partition(|(dir, files)| reported.contains(dir) || died(dir, files));
    if builds.is_empty() {
        return BTreeMap::from([(PathBuf::new(), rest.into_values().flatten().collect())]);
    }
    let alone = builds.len() == 1;
    for (dir, mut files) in rest {
        // Its log and its counts serve a run that died early. Its slack is only an estimate.
        for file in files.iter_mut().filter(|file| marks_a_build(file) || file.is(Kind::TimingPaths)) {
            file.left_out = Some("from an earlier step");
        }
        let owner = dir.ancestors().find(|dir| builds.contains_key(*dir)).map(Path::to_owned);
        let served = if is_synthesis_run(&dir) { dir.parent().unwrap_or(&dir) } else { &dir };
        for (root, build) in &mut builds {
            if owner.as_ref().map_or(alone || root.starts_with(served), |owner| owner == root) {
                build.extend(files.iter().cloned());
            }
        }
    }
    builds
}

/// Tells apart builds that share a folder, such as Quartus revisions or one report for each seed.
fn split(root: &Path, files: Vec<Found>) -> Vec<(PathBuf, Vec<Found>)> {
    let is_one_compile = files.iter().any(|file| marks_an_aoc_folder(file) || file.is_afu_list());
    let has_json = files.iter().any(|file| file.is(Kind::NextpnrReport));
    let many_images = files.iter().filter(|file| file.is(Kind::Aocx)).count() > 1;
    let many_fits = files.iter().filter(|file| file.is(Kind::FitSummary)).count() > 1;
    let lead_name = |file: &Found| {
        let name = file.path.file_name()?.to_string_lossy();
        match file.report.kind {
            _ if file.left_out.is_some() => None,
            Kind::StaSummary | Kind::StaReport => Some(
                file.path.with_file_name(name.rsplit_once(".sta.").map_or(&*name, |(revision, _)| revision)),
            ),
            // A revision that was fitted and never timed is a build too.
            Kind::FitSummary if many_fits => Some(file.path.with_file_name(name.rsplit_once(".fit.")?.0)),
            Kind::TimingSummary | Kind::NextpnrReport => Some(file.path.clone()),
            Kind::NextpnrLog if !has_json => Some(file.path.clone()),
            Kind::Aocx if many_images => Some(file.path.clone()),
            _ => None,
        }
    };
    let leads: BTreeSet<PathBuf> = files.iter().filter_map(lead_name).collect();
    if is_one_compile || leads.len() < 2 {
        return vec![(root.to_owned(), files)];
    }
    let shared = |a: &Path, b: &Path| {
        let (a, b) = (a.as_os_str().as_encoded_bytes(), b.as_os_str().as_encoded_bytes());
        a.iter().zip(b).take_while(|(a, b)| a == b).count()
    };
    // A file that is no lead goes with the lead whose name is most like its own, or with all that tie.
    let belongs = |file: &Found, lead: &PathBuf| match lead_name(file) {
        Some(own) => own == *lead,
        None => leads.iter().all(|other| shared(&file.path, other) <= shared(&file.path, lead)),
    };
    leads
        .iter()
        .map(|lead| (lead.clone(), files.iter().filter(|file| belongs(file, lead)).cloned().collect()))
        .collect()
}
