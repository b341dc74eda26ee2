//! Finding a table's header and its columns, however they are spelled.

use std::sync::Arc;

use adjure::is_blank;
use adjure::text::{listed, plain, quoted};
use serde_json::Value;

use super::{Entry, Place, Source};
use crate::error::{Error, Result};

/// How many rows are searched for the header.
pub const HEAD_ROWS: usize = 30;

/// A name without the differences that people do not notice: case, and how words are joined.
pub fn folded(name: &str) -> String {
    let words =
        name.split(|c: char| c.is_whitespace() || matches!(c, '_' | '-' | '\u{feff}' | '\u{200b}'));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    words.join(" ").to_lowercase()
}

/// The column called `name`: the one spelled just so, or else the one spelled nearly so.
pub fn find(columns: &[String], name: &str) -> Result<Option<usize>, String> {
    let matching = |alike: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..columns.len()).filter(|i| alike(&columns[*i])).collect()
    };
    let mut found = matching(&|column| column == name);
    if found.is_empty() {
        let name = folded(name);
        found = matching(&|column| folded(column) == name);
    }
    match found[..] {
        [a, b, ..] => Err(format!(
            "columns {} and {} are both called {}; rename one",
            a + 1,
            b + 1,
            quoted(name)
        )),
        _ => Ok(found.first().copied()),
    }
}

/// Whether `columns` has all that the model reads.
pub fn has_text(source: &Source, columns: &[String]) -> bool {
    (source.text.iter()).all(|name| find(columns, name) != Ok(None))
}

/// The index of the header among a table's first rows, each given with its row number.
pub fn locate(source: &Source, head: &[(u64, Vec<String>)]) -> Option<usize> {
    let index = head.iter().position(|(_, row)| has_text(source, row))?;
    let (number, header) = &head[index];
    // A title is narrower than the table or set apart from it. Under a row as wide as itself,
    // this is a row of data in which some cell happens to say `text`.
    let above = head[..index].iter().rev().zip((0..*number).rev());
    let mut touching = above.take_while(|((at, row), expected)| at == expected && filled(row) > 0);
    let is_data = touching.any(|((_, row), _)| filled(row) >= filled(header).max(2));
    (!is_data).then_some(index)
}

pub fn filled(row: &[String]) -> usize {
    row.iter().filter(|cell| !cell.trim().is_empty()).count()
}

/// The error for a table in which no row names the text columns. `columns` is the likeliest header.
pub fn missing(source: &Source, columns: &[String]) -> Error {
    let named = columns.iter().map(|c| c.trim()).filter(|c| !c.is_empty());
    let absent = source
        .text
        .iter()
        .find(|name| find(columns, name) == Ok(None));
    let advice = match columns.iter().any(|c| c.contains(['\0', '\u{fffd}'])) {
        true => "if this is a text file, name its encoding with `--encoding`",
        false => "name the column to read with `--column`",
    };
    Error::bad_input(match absent {
        _ if filled(columns) == 0 => "it is empty".into(),
        Some(name) => format!(
            "there is no column {}; the columns are {}; {advice}",
            quoted(name),
            listed(named)
        ),
        None => "it is unclear which row is the header; put an empty row above it".into(),
    })
}

/// A table's header.
pub struct Header(Arc<[String]>);

impl Header {
    pub fn new(source: &Source, mut columns: Vec<String>) -> Result<Self> {
        while columns.last().is_some_and(|name| name.trim().is_empty()) {
            columns.pop();
        }
        for name in source.text.iter().chain(&source.required) {
            if find(&columns, name).map_err(Error::bad_input)?.is_none() {
                return Err(Error::bad_input(format!(
                    "there is no column {}, which the decision names under `input`; the columns are {}",
                    quoted(name),
                    listed(&columns)
                )));
            }
        }
        Ok(Self(columns.into()))
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        find(&self.0, name).ok().flatten()
    }

    /// A row under this header. There is none for an empty row, or for the header said again.
    pub fn entry(&self, place: Place, mut cells: Vec<Value>) -> Option<Entry> {
        let used = cells.iter().rposition(|cell| !is_blank(cell))? + 1;
        let width = self.0.len();
        let repeats = |(cell, name): (&Value, &String)| {
            plain(cell).trim_start_matches('\u{feff}') == name.as_str()
        };
        if width > 1 && used == width && cells.iter().zip(&*self.0).all(repeats) {
            return None;
        }
        let fault = (used > width).then(|| {
            format!("it has {used} cells and the header has {width}; put quotes around a text that holds the separator, or name every column")
        });
        cells.resize(width, "".into());
        Some(Entry {
            place,
            columns: self.0.clone(),
            cells,
            fault,
            continental: false,
        })
    }
}
