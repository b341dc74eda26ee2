//! Finding a table's header and its columns, however they are spelled.

use std::sync::Arc;

use adjure::is_blank;
use adjure::text::{folded, listed, places_of, plain, quoted};
use serde_json::Value;

use super::{ADDED, Entry, Place, Source};
use crate::error::{Error, Result};

/// How many rows are searched for the header.
pub const HEAD_ROWS: usize = 30;

/// The advice for a row with more cells than its header.
pub const SHIFTED: &str = "put quotes around a text that holds the separator, or name every column";

/// The column called `name`: the one spelled just so, or else the one spelled nearly so.
pub fn find(columns: &[String], name: &str) -> Result<Option<usize>, String> {
    let found = places_of(name, columns);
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
    // A title is narrower than the table or set apart from it. Under a row as wide as itself,
    // a row is data in which some cell happens to say `text`.
    let may_be_header = |index: &usize| {
        let (number, row) = &head[*index];
        let above = head[..*index].iter().rev().zip((0..*number).rev());
        let mut touching = above.take_while(|((at, row), next)| at == next && filled(row) > 0);
        has_text(source, row)
            && !touching.any(|((_, above), _)| filled(above) >= filled(row).max(2))
    };
    let mut candidates = (0..head.len()).filter(may_be_header);
    let first = candidates.next()?;
    let (number, header) = &head[first];
    // With an empty row under it, it may be a title that names the column.
    let has_rows =
        (head.get(first + 1)).is_some_and(|(at, row)| *at == number + 1 && filled(row) > 0);
    let has_rival = candidates.any(|other| head[other].1 != *header && filled(&head[other].1) > 1);
    (has_rows || !has_rival).then_some(first)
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
        false => "name the column to read with `--column`, or add a header if there is none",
    };
    Error::bad_input(match absent {
        _ if filled(columns) == 0 => "it is empty".into(),
        Some(name) => format!(
            "there is no column {}; the columns are {}; {advice}",
            quoted(name),
            listed(named)
        ),
        None => "it is unclear which row is the header; remove the rows above it".into(),
    })
}

/// A table's header.
pub struct Header {
    names: Arc<[String]>,
    /// Its cells, with the empty ones at its end.
    width: usize,
}

impl Header {
    pub fn new(source: &Source, mut columns: Vec<String>) -> Result<Self> {
        let width = columns.len();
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
        let names = columns.into();
        Ok(Self { names, width })
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        find(&self.names, name).ok().flatten()
    }

    /// Whether `decide` wrote the table.
    pub fn is_decided(&self) -> bool {
        self.position(&format!("{ADDED}status")).is_some()
    }

    /// Why a row's cells may have shifted, if it has more than the header.
    pub fn overflow(&self, cells: &[Value]) -> Option<String> {
        let (found, named) = (cells.len(), self.names.len());
        // A cell that begins with a space is the rest of a sentence.
        let runs_on = |cell: &Value| !is_blank(cell) && plain(cell).starts_with(' ');
        let shifted = match cells.iter().skip(named).find(|cell| !is_blank(cell)) {
            Some(beyond) => found > self.width || runs_on(beyond),
            None => found > self.width && cells.iter().skip(1).any(runs_on),
        };
        shifted.then(|| format!("it has {found} cells and the header has {named}; {SHIFTED}"))
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// A row under this header. There is none for an empty row, or for the header said again.
    pub fn entry(&self, place: Place, mut cells: Vec<Value>) -> Option<Entry> {
        let used = cells.iter().rposition(|cell| !is_blank(cell))? + 1;
        let named = self.names.len();
        let repeats = |(cell, name): (&Value, &String)| folded(&plain(cell)) == folded(name);
        if named > 1 && used == named && cells.iter().zip(&*self.names).all(repeats) {
            return None;
        }
        cells.resize(used.max(named), "".into());
        // Notes beside the table are the user's too.
        let unnamed = (named + 1..=used).map(|number| format!("column {number}"));
        Some(Entry {
            place,
            columns: match used > named {
                true => self.names.iter().cloned().chain(unnamed).collect(),
                false => self.names.clone(),
            },
            cells,
            fault: None,
            continental: false,
        })
    }
}
