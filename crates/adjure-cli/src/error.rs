//! How a command ends: its exit code, and what it says when it cannot go on.

use std::fmt::{self, Display};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::Path;

use adjure::ledger::ErrorKind as LedgerFault;
use adjure::{DefinitionError, ModelError, Status};
use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource};

use crate::terminal::{BAD, paint, safe};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// The command could not finish, or some rows failed.
    Failed = 1,
    BadInput = 2,
    /// The decision awaits review.
    Pending = 3,
    /// The decision was failed, rejected or expired.
    NoAction = 4,
    /// The action is not the one given to `--expect`.
    Unexpected = 5,
}

impl From<Status> for Exit {
    fn from(status: Status) -> Self {
        match status {
            Status::Decided => Self::Done,
            Status::Pending => Self::Pending,
            Status::Failed | Status::Rejected | Status::Expired => Self::NoAction,
        }
    }
}

/// Why a command stops.
#[derive(Debug)]
pub struct Error {
    exit: Exit,
    /// One line with the cause and the fix. It is empty when nobody is left to read it.
    message: String,
    excerpt: Option<Box<Excerpt>>,
}

/// The part of a file that is at fault.
#[derive(Debug)]
struct Excerpt {
    file: String,
    text: String,
    span: Range<usize>,
}

impl Error {
    /// The user's input or usage is at fault.
    pub fn bad_input(message: impl Display) -> Self {
        Self::new(true, message)
    }

    /// The command could not finish.
    pub fn failed(message: impl Display) -> Self {
        Self::new(false, message)
    }

    pub fn new(bad_input: bool, message: impl Display) -> Self {
        Self {
            exit: if bad_input {
                Exit::BadInput
            } else {
                Exit::Failed
            },
            message: message.to_string(),
            excerpt: None,
        }
    }

    /// A file that the user named cannot be read.
    pub fn read(path: &Path, error: impl Display) -> Self {
        Self::bad_input(format!("cannot read `{}`: {error}", path.display()))
    }

    /// A file cannot be written.
    pub fn write(path: &Path, error: impl Display) -> Self {
        Self::failed(format!("cannot write `{}`: {error}", path.display()))
    }

    /// Standard output cannot be written. A closed pipe ends the command without a word.
    pub fn stdout(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::BrokenPipe => Self::failed(""),
            _ => Self::failed(format!("cannot write to standard output: {error}")),
        }
    }

    /// A fault in the decision file at `path`, whose contents are `text`.
    pub fn definition(path: &Path, text: &str, error: &DefinitionError) -> Self {
        let file = path.display().to_string();
        let mut this = Self::bad_input(format!("`{file}`: {error}"));
        this.excerpt = error.span.clone().map(|span| {
            // Spaces stand in for what could drive the terminal, so that the span stays true.
            let blank = |c: char| match crate::terminal::is_unsafe(c) && c != '\r' {
                true => " ".repeat(c.len_utf8()),
                false => c.into(),
            };
            let text: String = text.chars().map(blank).collect();
            let text = text.replace("\r\n", " \n").replace('\r', " ");
            Box::new(Excerpt { file, text, span })
        });
        this
    }

    /// Says where the fault lies, or what was being done.
    pub fn at(mut self, place: impl Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }

    /// Adds what to do next.
    pub fn then(mut self, advice: impl Display) -> Self {
        if !self.message.is_empty() {
            self.message = format!("{}; {advice}", self.message);
        }
        self
    }

    /// Prints the error and gives the exit code.
    pub fn report(self) -> Exit {
        if !self.message.is_empty() {
            note!("{} {}", paint(BAD.bold(), "error:"), safe(&self.message));
        }
        if let Some(lines) = self.excerpt.and_then(|excerpt| excerpt.render()) {
            note!("{lines}");
        }
        self.exit
    }
}

impl Excerpt {
    fn render(self) -> Option<String> {
        let diagnostic = MietteDiagnostic::new("").with_label(LabeledSpan::underline(self.span));
        let report = miette::Report::new(diagnostic)
            .with_source_code(NamedSource::new(safe(&self.file), self.text));
        let mut drawn = String::new();
        GraphicalReportHandler::new_themed(GraphicalTheme::unicode())
            .render_report(&mut drawn, report.as_ref())
            .ok()?;
        // The lines before the frame hold the message, which is already printed.
        let frame = drawn.lines().skip_while(|line| !line.contains('╭'));
        Some(frame.collect::<Vec<_>>().join("\n"))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Self {
        Self::new(error.is_bad_input(), error)
    }
}

impl From<adjure::Error> for Error {
    fn from(error: adjure::Error) -> Self {
        match error {
            adjure::Error::Definition {
                path,
                source_text,
                error,
            } => Self::definition(&path, &source_text, &error),
            adjure::Error::Ledger(error) => error.into(),
            other => Self::new(other.is_bad_input(), other),
        }
    }
}

impl From<adjure::ledger::Error> for Error {
    fn from(error: adjure::ledger::Error) -> Self {
        let ours = [
            LedgerFault::Unavailable,
            LedgerFault::Unusable,
            LedgerFault::Conflict,
        ];
        Self::new(!ours.contains(&error.kind()), error)
    }
}
