//! The flags that ask for a run's results in files, and the writing of those files.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use crate::base::{Error, Exit, IoContext, Result, files};
use crate::journal::RunState;
use crate::views::run_json::EventStream;
use crate::views::{junit, run_markdown};

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct OutputFlags {
    /// Write JUnit XML, with a case for each build
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Append a Markdown summary
    #[arg(long, value_name = "FILE", visible_alias = "markdown")]
    summary: Option<PathBuf>,
    /// Write each event as a line of JSON; - is standard output
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
}

pub struct OutputFiles<'a> {
    pub events: Option<EventStream>,
    junit: Option<(File, &'a Path)>,
    summary: Option<(File, &'a Path)>,
}

impl OutputFlags {
    pub fn streams_to_stdout(&self) -> bool {
        self.events.as_deref() == Some(Path::new("-"))
    }

    /// Called first, so that a wrong path is found before the hours of work, and no old report is left.
    pub fn open(&self) -> Result<OutputFiles<'_>> {
        let junit =
            self.junit.as_deref().map(|path| open_junit(path).map(|file| (file, path))).transpose()?;
        let summary =
            self.summary.as_deref().map(|path| open(path, true).map(|file| (file, path))).transpose()?;
        let events = match &self.events {
            Some(_) if self.streams_to_stdout() => Some(EventStream(Box::new(std::io::stdout()))),
            Some(path) => Some(EventStream(Box::new(open(path, false)?))),
            None => None,
        };
        Ok(OutputFiles { events, junit, summary })
    }
}

impl OutputFiles<'_> {
    /// Returns the errors of writing.
    pub fn write(self, result: &Result<RunState>) -> Vec<Error> {
        if let Some((file, _)) = &self.junit {
            // This fails only for a pipe, which has been given nothing yet.
            let _ = file.set_len(0);
        }
        let xml = self.junit.map(|file| (file, result.as_ref().map_or_else(junit::refusal, junit::run)));
        let markdown = self
            .summary
            .map(|file| (file, Ok(result.as_ref().map_or_else(run_markdown::refusal, run_markdown::run))));
        let write = |((mut file, path), content): ((File, &Path), Result<String>)| {
            file.write_all(content?.as_bytes()).or_site("write", path)
        };
        xml.into_iter().chain(markdown).map(write).filter_map(Result::err).collect()
    }
}

/// A killed run cannot write its report, so a regular file holds one for that case until the run ends.
fn open_junit(path: &Path) -> Result<File> {
    let mut file = open(path, false)?;
    if file.metadata().is_ok_and(|facts| facts.is_file()) {
        let killed = Error::new(Exit::Interrupted, "bitsweep was killed before the run ended");
        file.write_all(junit::refusal(&killed)?.as_bytes())
            .and_then(|()| file.rewind())
            .or_site("write", path)?;
    }
    Ok(file)
}

fn open(path: &Path, append: bool) -> Result<File> {
    let _ = files::create_parent(path);
    let file = File::options().create(true).write(true).append(append).truncate(!append).open(path);
    file.map_err(|cause| Error::bad_input(format!("cannot write {}: {cause}", path.display())))
}
