//! Writing rows as CSV, TSV, xlsx or JSON.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use adjure::text::{plain, quoted};
use rust_xlsxwriter::XlsxError;
use serde_json::{Map, Value};

use super::formula::guarded;
use super::workbook::Sheet;
use super::{Destination, extension, is_stdin};
use crate::error::{Error, Result};
use crate::terminal::{json_line, safe};

/// A format that rows are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Tsv,
    Xlsx,
    JsonLines,
    /// One list.
    Json,
}

impl Format {
    /// The format that a file's name stands for. With no extension it is CSV.
    pub fn of(path: &Path) -> Result<Self> {
        match &*extension(path) {
            "csv" | "" => Ok(Self::Csv),
            "tsv" => Ok(Self::Tsv),
            "xlsx" => Ok(Self::Xlsx),
            "jsonl" | "ndjson" => Ok(Self::JsonLines),
            "json" => Ok(Self::Json),
            other => Err(Error::bad_input(format!(
                "cannot write {} files; end the name with `.csv`, `.tsv`, `.xlsx`, `.jsonl` or `.json`",
                quoted(other)
            ))),
        }
    }

    /// Whether it has fixed columns of plain cells.
    pub fn is_table(self) -> bool {
        matches!(self, Self::Csv | Self::Tsv | Self::Xlsx)
    }
}

/// Writes rows to standard output, or to a file that takes its name only when it is whole.
pub struct Writer {
    out: Out,
    sheet: Option<Sheet>,
    format: Format,
    columns: Vec<String>,
    rows: u64,
}

enum Out {
    Stdout(BufWriter<io::Stdout>),
    File(PathBuf, BufWriter<Destination>),
}

impl Out {
    fn bytes(&mut self) -> &mut (dyn Write + Send) {
        match self {
            Self::Stdout(out) => out,
            Self::File(_, out) => out,
        }
    }

    fn fault(&self, error: io::Error) -> Error {
        match self {
            Self::Stdout(_) => Error::stdout(error),
            Self::File(path, _) => Error::write(path, error),
        }
    }

    fn sheet_fault(&self, error: XlsxError) -> Error {
        self.fault(match error {
            XlsxError::IoError(error) => error,
            XlsxError::MaxStringLengthExceeded | XlsxError::RowColumnLimitError => io::Error::other(
                "a sheet holds 1,048,576 rows and 32,767 characters a cell; write a `.csv` file",
            ),
            other => io::Error::other(other.to_string()),
        })
    }
}

impl Writer {
    /// Starts a table with these columns. JSON rows keep their own keys.
    pub fn create(path: Option<&Path>, format: Format, columns: Vec<String>) -> Result<Self> {
        let out = match path.filter(|path| !is_stdin(path) && *path != "/dev/stdout") {
            None => Out::Stdout(BufWriter::new(io::stdout())),
            Some(path) => {
                let file = Destination::create(path).map_err(|error| Error::write(path, error))?;
                Out::File(path.into(), BufWriter::new(file))
            }
        };
        let sheet = (format == Format::Xlsx).then(|| Sheet::new(&columns));
        let mut writer = Self {
            sheet: sheet.transpose().map_err(|error| out.sheet_fault(error))?,
            out,
            format,
            columns,
            rows: 0,
        };
        let header = match format {
            Format::JsonLines | Format::Xlsx => Vec::new(),
            Format::Json => b"[\n".into(),
            Format::Csv | Format::Tsv => writer.line(writer.columns.iter().map(Into::into))?,
        };
        writer.put(&header)?;
        Ok(writer)
    }

    pub fn row(&mut self, row: &Map<String, Value>) -> Result<()> {
        let cells = (self.columns.iter()).map(|name| row.get(name).unwrap_or(&Value::Null));
        if let Some(sheet) = &mut self.sheet {
            return sheet
                .row(cells)
                .map_err(|error| self.out.sheet_fault(error));
        }
        let line = match self.format {
            Format::Json if self.rows > 0 => format!(",{}", json_line(row)?).into(),
            Format::Json | Format::JsonLines => json_line(row)?.into(),
            _ => self.line(cells.map(|cell| match cell {
                Value::Null => "".into(),
                value => plain(value),
            }))?,
        };
        self.rows += 1;
        self.put(&line)
    }

    /// The first of `row`'s keys that a table has no column for.
    pub fn unplaced<'a>(&self, row: &'a Map<String, Value>) -> Option<&'a String> {
        let placed = self.columns.iter().filter(|name| row.contains_key(*name));
        (self.format.is_table() && placed.count() < row.len())
            .then(|| row.keys().find(|key| !self.columns.contains(key)))?
    }

    pub fn flush(&mut self) -> Result<()> {
        (self.out.bytes().flush()).map_err(|error| self.out.fault(error))
    }

    pub fn finish(mut self) -> Result<()> {
        if let Some(sheet) = &mut self.sheet {
            (sheet.save(self.out.bytes())).map_err(|error| self.out.sheet_fault(error))?;
        } else if self.format == Format::Json {
            self.put(b"]\n")?;
        }
        self.flush()?;
        match &mut self.out {
            Out::Stdout(_) => Ok(()),
            Out::File(path, file) => {
                (file.get_mut().finish()).map_err(|error| Error::write(path, error))
            }
        }
    }

    fn line<'a>(&self, cells: impl Iterator<Item = Cow<'a, str>>) -> Result<Vec<u8>> {
        let mut builder = csv::WriterBuilder::new();
        builder.buffer_capacity(512);
        if self.format == Format::Tsv {
            builder.delimiter(b'\t');
        }
        let mut line = builder.from_writer(Vec::new());
        // A pipe may well end in a terminal, by way of `head` or `tee`.
        let shown = cells.map(guarded).map(|cell| match self.out {
            Out::Stdout(_) => safe(&cell),
            Out::File(..) => cell.into(),
        });
        line.write_record(shown).map_err(Error::failed)?;
        line.into_inner().map_err(Error::failed)
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        (self.out.bytes().write_all(bytes)).map_err(|error| self.out.fault(error))
    }
}
