//! JSON Lines, and JSON: a list of objects, bare or as the one list in an object.

use std::fmt;
use std::io::{BufRead, Read};
use std::sync::Arc;

use adjure::json::{self, with_long_numbers_quoted};
use adjure::text::{listed, quoted};
use serde::de::{self, Deserializer as _, IgnoredAny, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Map, Value};

use super::header::{self, HEAD_ROWS};
use super::{Entry, NOT_UTF8, Place, Sink, Source, extension, unreadable};
use crate::error::{Error, Result};

pub fn read(source: &Source, mut text: impl BufRead, sink: Sink<'_>) -> Result<()> {
    let mut start = Vec::new();
    while start.trim_ascii().is_empty() {
        // A whole list may be on one line, so only the line's start is looked at.
        let read = text.by_ref().take(1 << 20).read_until(b'\n', &mut start);
        if read.map_err(unreadable)? == 0 {
            return Err(header::missing(source, &[]));
        }
    }
    let first = start.trim_ascii();
    let is_list = first.starts_with(b"[");
    let by_line = serde_json::from_slice::<IgnoredAny>(first).is_ok()
        || (matches!(&*extension(&source.path), "jsonl" | "ndjson") && first != b"{");
    let mut objects = Objects {
        source,
        sink,
        columns: Arc::default(),
        held: Some(Vec::new()),
        wrapped: None,
        items: 0,
    };
    let text = start.as_slice().chain(text);
    match (is_list, by_line) {
        (true, _) => objects.list(text)?,
        (_, true) => objects.lines(text)?,
        _ => objects.documents(text)?,
    }
    objects.finish()
}

struct Objects<'a> {
    source: &'a Source,
    sink: Sink<'a>,
    /// The last object's keys, which the next one is likely to share.
    columns: Arc<[String]>,
    /// The first rows wait until one of them has the text, since without it the file is at fault.
    held: Option<Vec<Entry>>,
    /// Where the last wrapper had its rows, by which an empty page is known for one.
    wrapped: Option<Vec<String>>,
    items: u64,
}

impl Objects<'_> {
    fn lines(&mut self, text: impl BufRead) -> Result<()> {
        for (number, line) in (1..).zip(text.split(b'\n')) {
            let (place, line) = (Place::Line(number), line.map_err(unreadable)?);
            let Ok(line) = str::from_utf8(&line) else {
                self.refuse(place, NOT_UTF8.into())?;
                continue;
            };
            if !line.trim().is_empty() {
                self.parse(place, line.trim_start_matches('\u{feff}'), Self::document)?;
            }
        }
        Ok(())
    }

    fn list(&mut self, text: impl Read) -> Result<()> {
        let (mut json, mut stopped) = (Deserializer::from_reader(text), None);
        let read = json.deserialize_seq(Each(|item: Box<RawValue>| {
            let place = self.next_item();
            stopped = self.parse(place, item.get(), Self::row).err();
            stopped.is_none()
        }));
        stopped.map_or_else(|| read.and_then(|()| json.end()).map_err(malformed), Err)
    }

    fn documents(&mut self, text: impl Read) -> Result<()> {
        let values = Deserializer::from_reader(text).into_iter::<Box<RawValue>>();
        for (number, value) in (1..).zip(values) {
            self.parse(
                Place::Item(number),
                value.map_err(malformed)?.get(),
                Self::document,
            )?;
        }
        Ok(())
    }

    fn parse(
        &mut self,
        place: Place,
        json: &str,
        take: fn(&mut Self, Place, Value) -> Result<()>,
    ) -> Result<()> {
        match serde_json::from_slice(&with_long_numbers_quoted(json.as_bytes())) {
            Ok(value) => take(self, place, value),
            Err(error) => {
                let cause = error.to_string().replace(" line 1 ", " ");
                self.refuse(place, format!("it is not JSON: {cause}"))
            }
        }
    }

    /// A value at the top of the file: one row, or an export's wrapper around its rows.
    fn document(&mut self, place: Place, mut value: Value) -> Result<()> {
        let is_row = (value.as_object()).is_some_and(|members| has_text(self.source, members));
        if let (true, Some(keys)) = (is_row, &self.wrapped) {
            return Err(Error::bad_input(format!(
                "this is a row, but an earlier object has no text and holds rows in {}; give that one its text, or remove it",
                quoted(&keys.join("."))
            ))
            .at(place));
        }
        let after_rows = self.held.is_none() && self.wrapped.is_none();
        if is_row || after_rows || !value.is_object() {
            return self.row(place, value);
        }
        let mut lists = lists_of_rows(self.source, &value);
        if lists.len() > 1 {
            let names = listed(lists.iter().map(|keys| keys.join(".")));
            return Err(Error::bad_input(format!(
                "the lists {names} all hold rows; save the ones to decide as one list"
            ))
            .at(place));
        }
        self.wrapped = lists.pop().or(self.wrapped.take());
        let keys = self.wrapped.as_ref();
        match keys.and_then(|keys| {
            keys.iter()
                .try_fold(&mut value, |inner, key| inner.get_mut(key))
        }) {
            Some(Value::Array(rows)) => rows.drain(..).try_for_each(|row| {
                let place = self.next_item();
                self.row(place, row)
            }),
            _ => self.row(place, value),
        }
    }

    fn next_item(&mut self) -> Place {
        self.items += 1;
        Place::Item(self.items)
    }

    fn row(&mut self, place: Place, value: Value) -> Result<()> {
        let mut object = match (value, &self.source.text[..]) {
            (Value::Object(object), _) => object,
            (text @ Value::String(_), [name]) => [(name.clone(), text)].into_iter().collect(),
            _ => return self.refuse(place, "it is not a JSON object".into()),
        };
        object.extend(nested(self.source, &object));
        if !object.keys().eq(self.columns.iter()) {
            self.columns = keys(&object).into();
        }
        self.pass(Entry {
            place,
            columns: self.columns.clone(),
            cells: object.into_values().collect(),
            fault: None,
            continental: false,
        })
    }

    fn refuse(&mut self, place: Place, fault: String) -> Result<()> {
        self.pass(Entry {
            place,
            columns: Arc::default(),
            cells: Vec::new(),
            fault: Some(fault),
            continental: false,
        })
    }

    fn pass(&mut self, entry: Entry) -> Result<()> {
        let Some(held) = &mut self.held else {
            return (self.sink)(entry);
        };
        let found = header::has_text(self.source, &entry.columns);
        held.push(entry);
        match found {
            true => (self.held.take().into_iter().flatten()).try_for_each(&mut *self.sink),
            false if held.len() < HEAD_ROWS => Ok(()),
            false => self.finish(),
        }
    }

    fn finish(&self) -> Result<()> {
        match self.held.iter().flatten().next() {
            None => Ok(()),
            Some(Entry {
                place,
                fault: Some(fault),
                ..
            }) => Err(Error::bad_input(fault).at(place)),
            Some(first) => Err(header::missing(self.source, &first.columns)),
        }
    }
}

fn has_text(source: &Source, object: &Map<String, Value>) -> bool {
    let mut columns = keys(object);
    columns.extend(nested(source, object).into_iter().map(|(name, _)| name));
    header::has_text(source, &columns)
}

/// The values that dotted names, such as `fields.summary`, pick out of an object's objects.
fn nested(source: &Source, object: &Map<String, Value>) -> Vec<(String, Value)> {
    let inside = |name: &String| {
        let value = json::nested(object, name).filter(|_| !object.contains_key(name))?;
        Some((name.clone(), value.clone()))
    };
    let named = source.text.iter().chain(&source.required);
    named.chain(&source.kept).filter_map(inside).collect()
}

/// The keys that lead to each list of rows in a wrapper, however deep.
fn lists_of_rows(source: &Source, wrapper: &Value) -> Vec<Vec<String>> {
    let is_row = |item: &Value| item.as_object().is_some_and(|row| has_text(source, row));
    match wrapper {
        Value::Array(items) if items.iter().any(is_row) => vec![Vec::new()],
        Value::Object(members) => (members.iter())
            .flat_map(|(key, inner)| {
                let inside = lists_of_rows(source, inner).into_iter();
                inside.map(|rest| [vec![key.clone()], rest].concat())
            })
            .collect(),
        _ => Vec::new(),
    }
}

fn keys(object: &Map<String, Value>) -> Vec<String> {
    object.keys().cloned().collect()
}

fn malformed(error: serde_json::Error) -> Error {
    match error.to_string() {
        _ if error.is_io() => unreadable(error),
        cause if cause.starts_with("invalid unicode") => {
            Error::bad_input(NOT_UTF8).at(Place::Line(error.line() as u64))
        }
        cause => Error::bad_input(format!("it is not JSON: {cause}")),
    }
}

/// Hands on a list's items as they are read, for as long as the function says yes.
struct Each<F>(F);

impl<'de, F: FnMut(Box<RawValue>) -> bool> Visitor<'de> for Each<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        while let Some(item) = list.next_element()? {
            if !self.0(item) {
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}
