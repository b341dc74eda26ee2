//! A file's rows as a decision's inputs.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use adjure::text::{folded, listed, number_with, plain, quoted};
use adjure::{Decision, is_blank};
use serde_json::{Map, Value, json};
use tokio::sync::mpsc;

use super::header::{SHIFTED, find};
use super::{ADDED, Entry, NOT_UTF8, Place, Source, is_rereadable};
use crate::args::{Decimal, TableArgs};
use crate::digest::digest;
use crate::error::{Error, Result};

const MEND: &str =
    ". That was in the file that this one came from; mend the row and empty its `adjure_error`";

/// One row of a file.
#[derive(Debug)]
pub struct Row {
    pub place: Place,
    /// What the decision takes from the row, under the decision's own names, or why it cannot.
    pub input: Result<Value, String>,
    /// The file's own column names, and a cell for each.
    pub columns: Arc<[String]>,
    pub cells: Vec<Value>,
    /// What the model reads, on one line, for people.
    pub excerpt: String,
    has_id: bool,
}

/// What a first pass over a file found.
pub struct Survey {
    pub rows: u64,
    /// Every column, in the order first seen.
    pub columns: Vec<String>,
}

/// The rows of a file, read on a thread of their own a little ahead of their use.
pub struct Rows {
    source: Source,
    /// The decision's text fields, each with the columns that fill it.
    text: Vec<(String, Vec<String>)>,
    /// The kept fields that a rule speaks of.
    ruled: Vec<String>,
    id: Option<String>,
    entries: Option<mpsc::Receiver<Result<Option<Entry>>>>,
}

impl Rows {
    pub fn open(path: &Path, decision: &Decision, args: &TableArgs) -> Result<Self> {
        let definition = decision.definition();
        let input = &definition.input;
        let fields = match &input.text[..] {
            [] => vec!["text".to_owned()],
            named => named.to_vec(),
        };
        let text: Vec<(String, Vec<String>)> = match (&fields[..], &args.column[..]) {
            ([only], [_, ..]) => vec![(only.clone(), args.column.clone())],
            (_, given)
                if given.iter().all(|column| fields.contains(column))
                    && [0, fields.len()].contains(&given.len()) =>
            {
                fields
                    .iter()
                    .map(|field| (field.clone(), vec![field.clone()]))
                    .collect()
            }
            (_, given) if given.len() == fields.len() => {
                let columns = given.iter().map(|column| vec![column.clone()]);
                fields.iter().cloned().zip(columns).collect()
            }
            _ => {
                return Err(Error::bad_input(format!(
                    "the decision reads {}; give one `--column` for each, in that order",
                    listed(&fields)
                )));
            }
        };
        let ruled = input.keep.iter().filter(|name| decision.rules_read(name));
        let ruled: Vec<String> = ruled.cloned().collect();
        Ok(Self {
            source: Source {
                path: path.into(),
                args: args.clone(),
                text: text
                    .iter()
                    .flat_map(|(_, columns)| columns.clone())
                    .collect(),
                required: ruled.clone(),
                kept: input.keep.iter().chain(&input.id).cloned().collect(),
            },
            ruled,
            text,
            id: input.id.clone(),
            entries: None,
        })
    }

    /// Refuses a table that lacks the decision's `input.id`.
    pub fn with_ids(mut self) -> Self {
        self.source.required.extend(self.id.clone());
        self
    }

    /// The file's name, for messages.
    pub fn name(&self) -> String {
        self.source.name()
    }

    /// The columns that the model reads.
    pub fn text_columns(&self) -> &[String] {
        &self.source.text
    }

    /// Reads the file through once, so that a fault in its form shows before any work is done.
    /// A pipe cannot be read twice, and gives nothing.
    pub fn survey(&self) -> Result<Option<Survey>> {
        if !is_rereadable(&self.source.path) {
            return Ok(None);
        }
        let (mut rows, mut columns) = (0, Vec::new());
        let (mut known, mut last) = (HashSet::new(), Arc::default());
        self.source.read(&mut |entry| {
            rows += 1;
            if !Arc::ptr_eq(&last, &entry.columns) {
                let names = distinct(&entry.columns).into_iter();
                columns.extend(names.filter(|name| known.insert(name.clone())));
                last = entry.columns;
            }
            Ok(())
        })?;
        Ok(Some(Survey { rows, columns }))
    }

    /// The next row. An error is a fault of the whole file.
    pub async fn next(&mut self) -> Result<Option<Row>> {
        let entries = self.entries.get_or_insert_with(|| {
            let (source, (sender, receiver)) = (self.source.clone(), mpsc::channel(256));
            std::thread::spawn(move || {
                let send = |item| sender.blocking_send(item).map_err(Error::failed);
                let end = source.read(&mut |entry| send(Ok(Some(entry))));
                send(end.map(|()| None))
            });
            receiver
        });
        // The end is said aloud, so that a reader that died is not taken for the end of the file.
        let lost = || Err(Error::bad_input("it is damaged").at(self.source.name()));
        let entry = entries.recv().await.unwrap_or_else(lost)?;
        Ok(entry.map(|entry| self.row(entry)))
    }

    fn row(&self, entry: Entry) -> Row {
        let read = self
            .source
            .text
            .iter()
            .filter_map(|name| cell(&entry, name).ok()?);
        let words: Vec<String> = read
            .map(|cell| plain(cell).chars().take(400).collect())
            .collect();
        let fault = entry.fault.clone().or_else(|| earlier_fault(&entry));
        let input = fault.map_or_else(|| self.input(&entry), Err);
        let id = self.id.as_ref().zip(input.as_ref().ok());
        Row {
            place: entry.place,
            excerpt: words.join(" · "),
            has_id: id.is_some_and(|(id, input)| !is_blank(&input[id])),
            input,
            columns: entry.columns,
            cells: entry.cells,
        }
    }

    fn input(&self, entry: &Entry) -> Result<Value, String> {
        let needed = |name: &String| match cell(entry, name)? {
            Some(cell) => Ok(tidy(cell)),
            None => Err(format!("it has no {}", quoted(name))),
        };
        let mut input = Map::new();
        for (field, columns) in &self.text {
            let value = match &columns[..] {
                [only] => needed(only)?,
                several => (several.iter())
                    .map(|name| Ok((name.clone(), needed(name)?)))
                    .collect::<Result<Map<_, _>, String>>()?
                    .into(),
            };
            input.insert(field.clone(), value);
        }
        if input.values().all(is_blank) {
            let columns = listed(&self.source.text);
            return Err(format!("there is nothing to judge in {columns}"));
        }
        for name in &self.source.kept {
            if let Some(cell) = cell(entry, name)? {
                self.refuse_flattened(entry, name, cell)?;
                let number = self.number(entry, name, cell)?;
                input
                    .entry(name.as_str())
                    .or_insert(number.unwrap_or(tidy(cell)));
            }
        }
        Ok(input.into())
    }

    /// A flattened export may have an empty `customer` beside `customer.plan`, and a rule would
    /// take the customer to be absent.
    fn refuse_flattened(&self, entry: &Entry, name: &String, cell: &Value) -> Result<(), String> {
        if !is_blank(cell) || !self.ruled.contains(name) {
            return Ok(());
        }
        let prefix = format!("{}.", folded(name));
        let is_lost = |(column, cell): &(&String, &Value)| {
            folded(column).starts_with(&prefix)
                && !is_blank(cell)
                && !self.source.kept.contains(column)
        };
        match entry.columns.iter().zip(&entry.cells).find(is_lost) {
            None => Ok(()),
            Some((column, _)) => Err(format!(
                "{} is empty and {} is not; name that column in `input.keep`",
                quoted(name),
                quoted(column)
            )),
        }
    }

    /// The number in a cell for rules, if it reads one way with decimal points and another with
    /// decimal commas. Rules take `1.250` to have a point, and refuse `1,250`.
    fn number(&self, entry: &Entry, name: &String, cell: &Value) -> Result<Option<Value>, String> {
        let word = cell
            .as_str()
            .filter(|_| self.ruled.contains(name))
            .unwrap_or_default();
        let both = number_with(word, '.').zip(number_with(word, ','));
        let Some((point, comma)) = both.filter(|(point, comma)| point != comma) else {
            return Ok(None);
        };
        match self.source.args.decimal {
            Some(Decimal::Point) if word.contains(',') => Ok(Some(point.into())),
            Some(Decimal::Comma) => Ok(Some(comma.into())),
            None if entry.continental || word.contains(',') => Err(format!(
                "column {}: {} could be {point} or {comma}; add `--decimal point` or `--decimal comma`",
                quoted(name),
                quoted(word)
            )),
            _ => Ok(None),
        }
    }
}

impl Row {
    /// What makes this the same row in a later run: the decision's version, the input, and the
    /// row's id or, if it has none, all its own cells.
    pub fn key(&self, decision: &Decision) -> String {
        let words = |(name, cell): (&String, &Value)| match cell {
            Value::Null => (folded(name), String::new()),
            cell => (folded(name), plain(&tidy(cell)).into_owned()),
        };
        // To a rule, an empty field is not the same as a missing one.
        let input = (self.input.iter().filter_map(Value::as_object).flatten())
            .filter(|(name, cell)| !is_blank(cell) || decision.rules_read(name));
        let own = (self.columns.iter().zip(&self.cells)).filter(|(name, cell)| {
            !self.has_id && !name.starts_with(ADDED) && !name.trim().is_empty() && !is_blank(cell)
        });
        let mut parts: Vec<_> = input.chain(own).map(words).collect();
        parts.sort_unstable();
        format!("row:{}", digest(&json!([decision.version(), parts])))
    }

    /// What the model reads, whole and with its secrets masked, for what may be passed on.
    pub fn text(&self, decision: &Decision) -> String {
        let input = self.input.clone().ok();
        let read = input.and_then(|input| decision.prepare(input).ok());
        match read.map(|input| input.state) {
            Some(Value::Object(fields)) => {
                fields.values().map(plain).collect::<Vec<_>>().join(" · ")
            }
            Some(other) => plain(&other).into(),
            None => String::new(),
        }
    }

    /// The row's cells by name, for writing out again.
    pub fn into_map(self) -> Map<String, Value> {
        distinct(&self.columns)
            .into_iter()
            .zip(self.cells)
            .collect()
    }

    pub(super) fn cell(&self, name: &str) -> Result<Option<&Value>, String> {
        Ok(find(&self.columns, name)?.map(|index| &self.cells[index]))
    }
}

fn cell<'a>(entry: &'a Entry, name: &str) -> Result<Option<&'a Value>, String> {
    Ok(find(&entry.columns, name)?.map(|index| &entry.cells[index]))
}

/// A row that was damaged when `decide` read it looks sound in that run's output, and is not.
fn earlier_fault(entry: &Entry) -> Option<String> {
    let last = entry
        .columns
        .iter()
        .rposition(|name| name.strip_prefix(ADDED) == Some("error"))?;
    let error = entry.cells[last].as_str()?;
    let first = error.trim_end_matches(MEND);
    (first == NOT_UTF8 || first.ends_with(SHIFTED)).then(|| format!("{first}{MEND}"))
}

/// A cell without the stray spaces and line endings that come from how it was saved.
fn tidy(cell: &Value) -> Value {
    match cell {
        Value::String(text) => text.trim().replace("\r\n", "\n").replace('\r', "\n").into(),
        other => other.clone(),
    }
}

/// Column names, with a number after each one that repeats an earlier one.
fn distinct(columns: &[String]) -> Vec<String> {
    let mut seen = HashSet::new();
    let name = |(index, name): (usize, &String)| match seen.insert(name.clone()) {
        true => name.clone(),
        false => format!("{name} ({})", index + 1),
    };
    columns.iter().enumerate().map(name).collect()
}
