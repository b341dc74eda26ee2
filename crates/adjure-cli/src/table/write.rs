//! Writing rows as CSV, TSV or JSON.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use adjure::text::{plain, quoted};
use serde_json::{Map, Value};

use super::{extension, is_stdin};
use crate::error::{Error, Result};
use crate::terminal::{json_line, safe};

/// A format that rows are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Tsv,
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
            "jsonl" | "ndjson" => Ok(Self::JsonLines),
            "json" => Ok(Self::Json),
            other => Err(Error::bad_input(format!(
                "cannot write {} files; end the name with `.csv`, `.tsv`, `.jsonl` or `.json`",
                quoted(other)
            ))),
        }
    }
}

/// Writes rows to standard output, or to a file that takes its name only when it is whole.
pub struct Writer {
    out: BufWriter<Box<dyn Write>>,
    /// The file as the user named it.
    path: Option<PathBuf>,
    /// The file being written, and the one that it will replace.
    partial: Option<(File, PathBuf, PathBuf)>,
    format: Format,
    columns: Vec<String>,
    rows: u64,
    on_terminal: bool,
}

impl Writer {
    /// Starts a table with these columns. JSON rows keep their own keys.
    pub fn create(path: Option<&Path>, format: Format, columns: Vec<String>) -> Result<Self> {
        let path = path.filter(|path| !is_stdin(path) && *path != "/dev/stdout");
        let mut partial = None;
        let out: Box<dyn Write> = match path {
            None => Box::new(io::stdout()),
            Some(path) => {
                Box::new(open(path, &mut partial).map_err(|error| Error::write(path, error))?)
            }
        };
        let mut writer = Self {
            out: BufWriter::new(out),
            on_terminal: path.is_none() && io::stdout().is_terminal(),
            path: path.map(Into::into),
            partial,
            format,
            columns,
            rows: 0,
        };
        let header = match format {
            Format::JsonLines => Vec::new(),
            Format::Json => b"[\n".into(),
            _ => writer.line(writer.columns.iter().map(|name| inert(name.into())))?,
        };
        writer.put(&header)?;
        Ok(writer)
    }

    pub fn row(&mut self, row: &Map<String, Value>) -> Result<()> {
        let line = match self.format {
            Format::Json if self.rows > 0 => format!(",{}", json_line(row)?).into(),
            Format::Json | Format::JsonLines => json_line(row)?.into(),
            _ => self.line(self.columns.iter().map(|name| match row.get(name) {
                None | Some(Value::Null) => "".into(),
                Some(value) => inert(plain(value)),
            }))?,
        };
        self.rows += 1;
        self.put(&line)
    }

    /// The first of `row`'s keys that a table has no column for.
    pub fn unplaced<'a>(&self, row: &'a Map<String, Value>) -> Option<&'a String> {
        let is_table = matches!(self.format, Format::Csv | Format::Tsv);
        let placed = self.columns.iter().filter(|name| row.contains_key(*name));
        (is_table && placed.count() < row.len())
            .then(|| row.keys().find(|key| !self.columns.contains(key)))?
    }

    pub fn flush(&mut self) -> Result<()> {
        self.out.flush().map_err(|error| self.fault(error))
    }

    pub fn finish(mut self) -> Result<()> {
        if self.format == Format::Json {
            self.put(b"]\n")?;
        }
        self.flush()?;
        if let Some((file, partial, target)) = &self.partial {
            let moved = file.sync_all().and_then(|()| fs::rename(partial, target));
            moved.map_err(|error| self.fault(error))?;
        }
        self.partial = None;
        Ok(())
    }

    fn line<'a>(&self, cells: impl Iterator<Item = Cow<'a, str>>) -> Result<Vec<u8>> {
        let mut builder = csv::WriterBuilder::new();
        builder.buffer_capacity(512);
        builder.delimiter(if self.format == Format::Tsv {
            b'\t'
        } else {
            b','
        });
        let mut line = builder.from_writer(Vec::new());
        let shown = cells.map(|cell| {
            if self.on_terminal {
                safe(&cell)
            } else {
                cell.into()
            }
        });
        line.write_record(shown).map_err(Error::failed)?;
        line.into_inner().map_err(Error::failed)
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.out.write_all(bytes).map_err(|error| self.fault(error))
    }

    fn fault(&self, error: io::Error) -> Error {
        match &self.path {
            Some(path) => Error::write(path, error),
            None => Error::stdout(error),
        }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if let Some((_, partial, _)) = &self.partial {
            // It is named as partial, so one that cannot be removed misleads nobody.
            let _ = fs::remove_file(partial);
        }
    }
}

/// Refuses to write to a file that the command also reads, by whatever name or link.
pub fn refuse_overwrite<'a>(
    output: &Path,
    sources: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let real = |path: &Path| {
        let path = if is_stdin(path) {
            Path::new("/dev/stdin")
        } else {
            path
        };
        path.canonicalize().ok().filter(|path| path.is_file())
    };
    match real(output) {
        Some(target)
            if sources
                .into_iter()
                .any(|source| real(source).as_ref() == Some(&target)) =>
        {
            Err(Error::bad_input(format!(
                "writing `{}` would replace a file that this command reads; name another",
                output.display()
            )))
        }
        _ => Ok(()),
    }
}

fn open(path: &Path, partial: &mut Option<(File, PathBuf, PathBuf)>) -> io::Result<File> {
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|file| !file.is_file()) {
        return File::create(path);
    }
    let target = path.canonicalize().unwrap_or(path.into());
    let beside = target.with_added_extension("partial");
    let file = File::create(&beside)?;
    if let Some(existing) = existing {
        file.set_permissions(existing.permissions())?;
    }
    *partial = Some((file.try_clone()?, beside, target));
    Ok(file)
}

/// A cell that a spreadsheet will not run: one that begins like a formula gets an apostrophe.
fn inert(cell: Cow<'_, str>) -> Cow<'_, str> {
    let begins_formula = cell.starts_with(['\t', '\r'])
        || (cell.trim_start()).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let is_number = cell.trim().parse::<f64>().is_ok_and(f64::is_finite);
    match begins_formula && !is_number {
        true => format!("'{cell}").into(),
        false => cell,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_stay_text_and_numbers_stay_numbers() {
        for formula in ["=1+1", " =A1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", "-inf"] {
            assert_eq!(inert(formula.into()), format!("'{formula}"));
        }
        for plain in ["-2.5", "+44", "a=b", ""] {
            assert_eq!(inert(plain.into()), plain);
        }
    }
}
