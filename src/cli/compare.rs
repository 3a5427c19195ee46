//! `bitsweep compare`

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Context, builds};
use crate::base::{Error, Exit, Result};
use crate::images::Store;
use crate::reports::Build;
use crate::reports::compare::{Threshold, compare};
use crate::sweep::{BuildRecord, RunFolder};
use crate::timing::Verdict;
use crate::views;
use crate::workspace::Workspace;

/// Put two builds, runs or vendor folders side by side
///
/// Shows Fmax, slack and each resource with its change, the large changes first, and breaks them
/// down by clock and by kernel or module where the reports do.
#[derive(clap::Args)]
pub struct Args {
    /// The baseline: a report, a build folder, or the id of an image or a run
    a: PathBuf,
    /// The build to hold against it
    b: PathBuf,
    /// Exit 1 when a figure moves further than this, such as fmax=-5%, lut=+10% or wns=-0.1ns (repeatable)
    #[arg(long, value_name = "FIGURE=CHANGE", value_delimiter = ',')]
    fail_on: Vec<Threshold>,
    /// Print Markdown, for a pull request or a CI summary
    #[arg(long)]
    markdown: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (a, b) = (choose(&args.a, context)?, choose(&args.b, context)?);
    let comparison = compare(&a, &b);
    let checked: Result<Vec<_>> =
        args.fail_on.iter().map(|threshold| threshold.exceeded(&comparison)).collect();
    let exceeded: Vec<String> = checked?.into_iter().flatten().collect();
    let side = |build: &Build| {
        json!({
            "path": build.path.to_string_lossy(),
            "tool": build.tool,
            "tool_version": build.tool_version,
            "part": build.part,
            "verdict": build.assessment.timing.verdict,
        })
    };
    let mut document = json!(comparison);
    (document["a"], document["b"], document["exceeded"]) = (side(&a), side(&b), json!(exceeded));
    context.print(&document, || views::compare::render([&a, &b], &comparison, &exceeded, args.markdown));
    Ok(if exceeded.is_empty() { Exit::Done } else { Exit::Failed })
}

/// The build that a name stands for. Of a sweep's many, that is the one that would be shipped.
fn choose(name: &Path, context: &Context) -> Result<Build> {
    let mut builds = builds_named(name)?;
    let all = builds.len();
    let reasons = builds.first().map(|build| build.assessment.timing.reasons.join("; ")).unwrap_or_default();
    builds.retain(Build::has_figures);
    let merit = |build: &Build| {
        let timing = &build.assessment.timing;
        (timing.verdict == Verdict::Met, build.fmax_mhz.map(|mhz| (mhz * 1000.0) as i64), timing.wns)
    };
    let best = builds.into_iter().max_by_key(merit).ok_or_else(|| {
        Error::bad_input(format!(
            "{} gives no Fmax, slack or resources to compare: {reasons}",
            name.display()
        ))
    })?;
    if all > 1 {
        let note =
            format!("{} holds {all} builds; comparing the best, {}", name.display(), best.path.display());
        context.note(views::timing::clean(&note));
    }
    Ok(best)
}

/// A name that is no path may be an image's id, or a run's.
fn builds_named(name: &Path) -> Result<Vec<Build>> {
    let judge = |path: &Path| builds::judge(&[path.to_owned()], &|_| {});
    let Some((workspace, id)) = Workspace::find().ok().zip(name.to_str()).filter(|_| !name.exists()) else {
        return judge(name);
    };
    if let Ok(stored) = Store::new(workspace.images_dir()).by_id(id) {
        return judge(&stored.dir);
    }
    let (id, wanted) = id.split_once('/').unwrap_or((id, ""));
    let Ok(folder) = RunFolder::find(&workspace, Some(id)) else { return judge(name) };
    let run = folder.read()?;
    let label = |build: &BuildRecord| PathBuf::from_iter([&build.action, &build.board]);
    let chosen: Vec<_> = run.builds.iter().filter(|build| label(build).starts_with(wanted)).collect();
    let [build] = chosen[..] else {
        let names: Vec<_> =
            run.builds.iter().map(|build| format!("{id}/{}", label(build).display())).collect();
        let error = Error::bad_input(format!("{} does not name one build of the run", name.display()));
        return Err(error.help(format!("name one of {}", names.join(", "))));
    };
    let outcome = build.outcome.as_ref();
    if let Some(manifest) = outcome.and_then(|outcome| Some(workspace.root.join(outcome.manifest.as_ref()?)))
        && manifest.exists()
    {
        return judge(&manifest);
    }
    // A run with no image has only its journal, with the figures of the trial that came nearest.
    let mut nearest = Build { path: Path::new(&run.id).join(label(build)), ..Build::default() };
    if let Some((outcome, timing)) = outcome.and_then(|outcome| Some((outcome, outcome.timing.clone()?))) {
        nearest.fmax_mhz = timing.fmax_mhz;
        (nearest.assessment.timing, nearest.assessment.resources) = (timing, outcome.resources.clone());
    }
    Ok(vec![nearest])
}
