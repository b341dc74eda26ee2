//! Files of rows, in and out.
//!
//! Each format's reader turns a file into `Entry` values. [`Rows`] picks a decision's input
//! out of them, and `labels` adds the answers that people gave.

mod delimited;
mod destination;
mod formula;
mod header;
mod json;
mod labels;
mod levels;
mod rows;
mod sheet;
mod workbook;
mod write;

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::Value;

pub use destination::{Destination, refuse_overwrite};
pub use labels::{Labelled, labels};
pub use rows::{Row, Rows, Survey};
pub use write::{Format, Writer};

use crate::args::TableArgs;
use crate::error::{Error, Result};

/// Where a row is in its file, as the program that saved it counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A spreadsheet's row, and the line on which it starts.
    Row(u64, u64),
    Line(u64),
    Item(u64),
}

impl Place {
    pub fn number(self) -> u64 {
        let (Self::Row(n, _) | Self::Line(n) | Self::Item(n)) = self;
        n
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Row(row, line) if row == line => write!(f, "row {row}"),
            Self::Row(row, line) => write!(f, "row {row} (line {line})"),
            Self::Line(line) => write!(f, "line {line}"),
            Self::Item(item) => write!(f, "item {item}"),
        }
    }
}

/// One row as the file has it.
#[derive(Debug)]
struct Entry {
    place: Place,
    /// A table's header, or a JSON object's keys.
    columns: Arc<[String]>,
    /// One cell per column.
    cells: Vec<Value>,
    /// Why the row cannot be trusted.
    fault: Option<String>,
    /// Whether the file is of a kind whose numbers may have decimal commas.
    continental: bool,
}

/// Takes each row as it is read. An error stops the reader.
type Sink<'a> = &'a mut dyn FnMut(Entry) -> Result<()>;

/// A file, and the columns by which its header is known.
#[derive(Clone)]
struct Source {
    path: PathBuf,
    args: TableArgs,
    /// The columns that the model reads.
    text: Vec<String>,
    /// Other columns that a table must have.
    required: Vec<String>,
    /// Columns that go into the record if a row has them.
    kept: Vec<String>,
}

/// The start of the names of the columns that `decide` adds.
const ADDED: &str = "adjure_";

const NOT_UTF8: &str = "it is not UTF-8; save the file as UTF-8, or name its encoding, as in `--encoding windows-1252`";

impl Source {
    fn name(&self) -> String {
        match is_stdin(&self.path) {
            true => "standard input".into(),
            false => format!("`{}`", self.path.display()),
        }
    }

    fn read(&self, sink: Sink<'_>) -> Result<()> {
        self.read_format(sink)
            .map_err(|error| error.at(self.name()))
    }

    fn read_format(&self, sink: Sink<'_>) -> Result<()> {
        let extension = extension(&self.path);
        if matches!(&*extension, "xlsx" | "xlsm" | "xlsb" | "xls" | "ods") {
            return sheet::read(self, sink);
        }
        let bytes: Box<dyn Read> = match is_stdin(&self.path) {
            true => Box::new(io::stdin()),
            false => Box::new(File::open(&self.path).map_err(unreadable)?),
        };
        let mut text = BufReader::new(
            DecodeReaderBytesBuilder::new()
                .encoding(self.args.encoding.filter(|e| *e != encoding_rs::UTF_8))
                .bom_override(true)
                .utf8_passthru(true)
                .strip_bom(true)
                .build(bytes),
        );
        let start = text.fill_buf().map_err(unreadable)?.trim_ascii_start();
        match &*extension {
            "csv" | "tsv" => delimited::read(self, text, sink),
            "json" | "jsonl" | "ndjson" => json::read(self, text, sink),
            // A pipe has no name to go by.
            _ if matches!(start.first(), Some(b'{' | b'[')) => json::read(self, text, sink),
            _ => delimited::read(self, text, sink),
        }
    }
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether `path` is anything but a pipe or a device.
pub fn is_rereadable(path: &Path) -> bool {
    !is_stdin(path) && !path.metadata().is_ok_and(|file| !file.is_file())
}

/// Whether `path` is named as a file of rows, and is one or is a single word.
pub fn is_table(path: &Path) -> bool {
    let known = [
        "csv", "tsv", "txt", "json", "jsonl", "ndjson", "xlsx", "xls", "ods",
    ];
    let is_word = !path.to_string_lossy().contains([' ', '\n', ':']);
    known.contains(&&*extension(path)) && (is_word || path.is_file())
}

fn extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}

fn unreadable(error: impl Display) -> Error {
    Error::bad_input(format!("cannot read it: {error}"))
}
