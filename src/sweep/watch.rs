//! Follows a running step's logs.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use globset::{GlobBuilder, GlobSetBuilder};

use super::attempt::Attempt;
use super::search::RouterWatch;
use crate::flow::Flow;
use crate::timing::Slack;

const LONGEST_LINE: u64 = 16 * 1024;
/// A tool that floods its log must not starve the loop.
const MOST_BYTES_A_TICK: u64 = 8 << 20;
const DEEPEST_LOG: usize = 6;
const SEARCH_EVERY: Duration = Duration::from_secs(1);

pub struct Watch {
    offsets: BTreeMap<PathBuf, u64>,
    searched: Option<Instant>,
    pub since: Instant,
    router: RouterWatch,
    pub stage: String,
    pub slack: Option<Slack>,
}

#[derive(Default)]
pub struct News {
    pub changed: bool,
    pub placed: Option<Slack>,
    pub stalled: bool,
}

impl Watch {
    pub fn new(step: &str) -> Self {
        let (offsets, router) = (BTreeMap::new(), RouterWatch::default());
        Self { offsets, searched: None, since: Instant::now(), router, stage: step.to_owned(), slack: None }
    }

    pub fn read(&mut self, attempt: &Attempt, flow: &Flow) -> News {
        if self.searched.is_none_or(|last| last.elapsed() >= SEARCH_EVERY) {
            self.searched = Some(Instant::now());
            for log in logs_of(attempt) {
                self.offsets.entry(log).or_default();
            }
        }
        let before = (self.stage.clone(), self.slack);
        let seconds = self.since.elapsed().as_secs_f64();
        let mut news = News::default();
        for (log, offset) in &mut self.offsets {
            let _ = read_new_lines(log, offset, |line| {
                let Some(progress) = flow.progress(line) else { return };
                if let Some(stage) = progress.stage {
                    self.stage = stage;
                }
                self.slack = progress.slack.or(self.slack);
                news.placed = progress.slack.filter(|_| progress.placed).or(news.placed);
                if let Some(remaining) = progress.remaining {
                    news.stalled = self.router.stalled(remaining, seconds);
                }
            });
        }
        news.changed = before != (self.stage.clone(), self.slack);
        news
    }
}

/// The console, then the further logs that the flow names.
pub fn logs_of(attempt: &Attempt) -> Vec<PathBuf> {
    let mut logs = vec![attempt.job.log.clone()];
    let mut globs = GlobSetBuilder::new();
    for glob in attempt.logs.iter().filter_map(|glob| GlobBuilder::new(glob).literal_separator(true).build().ok()) {
        globs.add(glob);
    }
    if let Some(globs) = globs.build().ok().filter(|globs| !globs.is_empty()) {
        let dir = &attempt.job.work_dir;
        let found = walkdir::WalkDir::new(dir).max_depth(DEEPEST_LOG).into_iter().flatten().map(|entry| entry.into_path());
        logs.extend(found.filter(|path| *path != attempt.job.log && path.strip_prefix(dir).is_ok_and(|inner| globs.is_match(inner))));
    }
    logs
}

fn read_new_lines(path: &Path, offset: &mut u64, mut each: impl FnMut(&str)) -> std::io::Result<()> {
    let mut file = File::open(path)?;
    if file.metadata()?.len() < *offset {
        *offset = 0;
    }
    file.seek(SeekFrom::Start(*offset))?;
    let mut reader = BufReader::new(file.take(MOST_BYTES_A_TICK));
    let mut line = Vec::new();
    loop {
        line.clear();
        let length = reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? as u64;
        if !line.ends_with(b"\n") && length < LONGEST_LINE {
            return Ok(());
        }
        *offset += length;
        each(String::from_utf8_lossy(&line).trim_end());
    }
}
