//! Where a command's results, notes and errors go.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{ErrorKind, IsTerminal, Write};

use console::Term;
use serde::Serialize;

use crate::base::text::printable_lines;
use crate::base::{Error, Exit, Result, scratch};
use crate::views::{diagnostic, screen};

const JSON_SCHEMA: u32 = 1;

/// Writes never panic: a closed pipe or terminal must not end a build.
pub struct Context {
    pub json: bool,
    has_lost_a_result: Cell<bool>,
}

impl Context {
    pub fn new(json: bool) -> Self {
        Self { json, has_lost_a_result: Cell::new(false) }
    }

    /// Reports that a result could not be written, which `exit` then counts.
    pub fn lose_result(&self, error: &Error) {
        self.note(diagnostic::render(error));
        self.has_lost_a_result.set(true);
    }

    /// Success becomes a fault of the site if a result was lost, since a script would go on to read it.
    pub fn exit(&self, exit: Exit) -> Exit {
        if exit == Exit::Done && self.has_lost_a_result.get() { Exit::Site } else { exit }
    }

    /// The command's one result: `document` with `--json`, and `text` without.
    pub fn print(&self, document: &impl Serialize, text: impl FnOnce() -> String) {
        self.print_verbatim(document, || screen::fitted(&text(), &Term::stdout()));
    }

    /// For a script, a page or a list of paths, whose lines stay whole on a terminal too.
    pub fn print_verbatim(&self, document: &impl Serialize, text: impl FnOnce() -> String) {
        #[derive(Serialize)]
        struct Versioned<'a, T> {
            schema: u32,
            #[serde(flatten)]
            document: &'a T,
        }
        let output = if self.json {
            serde_json::to_string_pretty(&Versioned { schema: JSON_SCHEMA, document }).unwrap_or_else(
                |cause| {
                    serde_json::json!({"schema": JSON_SCHEMA, "error": {"message": cause.to_string()}})
                        .to_string()
                },
            )
        } else {
            text()
        };
        if !output.is_empty()
            && let Err(cause) = writeln!(std::io::stdout(), "{}", output.trim_end_matches('\n'))
            // A reader that has gone, such as `head` or a closed terminal, wants no more.
            && cause.kind() != ErrorKind::BrokenPipe
            && !std::io::stdout().is_terminal()
        {
            self.lose_result(&Error::site(format!("cannot write to standard output: {cause}")));
        }
    }

    /// Progress and warnings, on standard error.
    pub fn note(&self, text: impl Display) {
        self.note_verbatim(screen::fitted(&printable_lines(&text.to_string()), &Term::stderr()));
    }

    /// For a command line, which stays whole on a terminal too.
    pub fn note_verbatim(&self, text: impl Display) {
        let _ = writeln!(std::io::stderr(), "{}", printable_lines(&text.to_string()));
    }

    /// On a terminal, the answer is typed on the line of the question.
    pub fn ask(&self, question: &str) -> String {
        let end = if std::io::stdin().is_terminal() && std::io::stderr().is_terminal() { ' ' } else { '\n' };
        let _ =
            write!(std::io::stderr(), "{}{end}", screen::fitted(&printable_lines(question), &Term::stderr()));
        let mut answer = String::new();
        // Input that cannot be read is no answer.
        let _ = std::io::stdin().read_line(&mut answer);
        answer.trim().to_lowercase()
    }

    pub fn warn(&self, text: impl Display) {
        self.note(format!("warning: {text}"));
    }

    /// For a command that unpacks or writes an archive: an interrupt removes its temporary folders.
    pub fn tidy_up_on_interrupt(&self) -> Result<()> {
        let context = Self::new(self.json);
        scratch::remove_on_interrupt(move |error| _ = context.fail(error))
    }

    pub fn fail(&self, error: &Error) -> Exit {
        self.note(diagnostic::render(error));
        self.print_error_document(error);
        error.exit
    }

    pub fn print_error_document(&self, error: &Error) {
        let document = serde_json::json!({"exit": error.exit.code(), "error": diagnostic::json(error)});
        self.print(&document, String::new);
    }
}
