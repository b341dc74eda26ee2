//! CSV and TSV, with whichever separator the header uses.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::io::{self, Read};

use adjure::text::plain;
use csv::{ByteRecord, ReaderBuilder};
use serde_json::Value;

use super::formula::unguarded;
use super::header::{self, HEAD_ROWS, Header};
use super::{NOT_UTF8, Place, Sink, Source, unreadable};
use crate::error::{Error, Result};

const SEPARATORS: [u8; 4] = *b",;\t|";

/// For a table of one column, in which a comma is part of the text.
const NO_SEPARATOR: u8 = 0xff;

const HEAD_BYTES: u64 = 256 << 10;

/// A quote that is never closed would otherwise pull the rest of the file into memory.
const MAX_ROW_BYTES: usize = 16 << 20;

pub fn read(source: &Source, mut text: impl Read, sink: Sink<'_>) -> Result<()> {
    let mut start = Vec::new();
    (text.by_ref().take(HEAD_BYTES).read_to_end(&mut start)).map_err(unreadable)?;
    let (separator, header_row, columns) = layout(source, &start)?;
    if columns.iter().any(|name| name.contains('\u{fffd}')) {
        return Err(Error::bad_input(NOT_UTF8).at("the header"));
    }
    let header = Header::new(source, columns)?;
    let is_decided = header.is_decided();
    let mut records = Records::new(start.as_slice().chain(text), separator);
    while let Some((place, record)) = records.next()? {
        if place.number() <= header_row {
            continue;
        }
        let cells = record.iter().map(String::from_utf8_lossy);
        let mut cells: Vec<Value> = match is_decided {
            true => cells.map(|cell| unguarded(&cell).into()).collect(),
            false => cells.map(Value::from).collect(),
        };
        let overflow = header.overflow(&cells);
        if overflow.is_some() {
            // The row fails, and its last column keeps what was left over.
            let rest = cells.split_off(header.len() - 1);
            let rest: Vec<_> = rest.iter().map(plain).collect();
            cells.push(rest.join(&char::from(separator).to_string()).into());
        }
        if let Some(mut entry) = header.entry(place, cells) {
            let is_garbled = record.iter().any(|cell| str::from_utf8(cell).is_err());
            entry.fault = is_garbled.then(|| NOT_UTF8.into()).or(overflow);
            // Spreadsheets write semicolons where the comma is taken for decimals.
            entry.continental = separator == b';';
            sink(entry)?;
        }
    }
    Ok(())
}

/// The separator, and the header's row number and names.
fn layout(source: &Source, start: &[u8]) -> Result<(u8, u64, Vec<String>)> {
    let heads = SEPARATORS.map(|separator| {
        let mut records = Records::new(start, separator);
        let rows = std::iter::from_fn(|| records.next().ok()?).map(|(place, record)| {
            let cells = record
                .iter()
                .map(|cell| String::from_utf8_lossy(cell).into());
            (place.number(), cells.collect())
        });
        (
            separator,
            rows.take(HEAD_ROWS).collect::<Vec<(u64, Vec<String>)>>(),
        )
    });
    let found = heads.iter().filter_map(|(separator, head)| {
        let (number, columns) = &head[header::locate(source, head)?];
        let separator = if columns.len() > 1 {
            *separator
        } else {
            NO_SEPARATOR
        };
        Some((separator, *number, columns.clone()))
    });
    let best = found.min_by_key(|(_, number, columns)| (*number, Reverse(columns.len())));
    best.ok_or_else(|| {
        let split = heads.iter().flat_map(|(_, head)| {
            let touches =
                |(at, row): &(u64, Vec<String>), above| *at == above + 1 && header::filled(row) > 0;
            let rows = head.iter().zip(1..).take(5);
            rows.map(move |((number, row), next)| {
                (
                    number,
                    row,
                    head.get(next).is_some_and(|next| !touches(next, *number)),
                )
            })
        });
        let likeliest = split.min_by_key(|(number, row, set_apart)| {
            let filled = header::filled(row);
            // A header's names are short, where a title or a text reads as a sentence.
            let wordy = row.iter().any(|cell| cell.split_whitespace().count() > 3);
            (filled == 0, wordy, *set_apart, **number, Reverse(filled))
        });
        header::missing(source, likeliest.map_or(&[], |(_, row, _)| row))
    })
}

/// The `csv` crate's records, checked against the bytes that they came from: that reader never
/// fails, so a stray quote would join rows in silence.
struct Records<R> {
    reader: csv::Reader<Kept<R>>,
    separator: u8,
    /// Lines and rows passed so far.
    line: u64,
    row: u64,
    after_return: bool,
    /// Lines that a stray quote had joined.
    parted: VecDeque<(Place, ByteRecord)>,
}

impl<R: Read> Records<R> {
    fn new(text: R, separator: u8) -> Self {
        let kept = Kept {
            inner: text,
            bytes: VecDeque::new(),
        };
        let mut builder = ReaderBuilder::new();
        builder
            .has_headers(false)
            .flexible(true)
            .delimiter(separator);
        Self {
            reader: builder.from_reader(kept),
            separator,
            line: 0,
            row: 0,
            after_return: false,
            parted: VecDeque::new(),
        }
    }

    fn next(&mut self) -> Result<Option<(Place, ByteRecord)>> {
        if let Some(parted) = self.parted.pop_front() {
            return Ok(Some(parted));
        }
        let (mut record, from) = (ByteRecord::new(), self.reader.position().byte());
        let next = Place::Row(self.row + 1, self.line + 1);
        let read = self.reader.read_byte_record(&mut record);
        if !read.map_err(|error| unreadable(error).at(next))? {
            return Ok(None);
        }
        let length = (self.reader.position().byte() - from) as usize;
        let raw: Vec<u8> = self.reader.get_mut().bytes.drain(..length).collect();
        let gap = raw.iter().take_while(|byte| is_break(byte)).count();
        // The reader stops between the two bytes of a CRLF.
        let rest_of_break = usize::from(self.after_return && raw.first() == Some(&b'\n'));
        self.after_return = raw.last() == Some(&b'\r');
        let empty_rows = breaks(&raw[rest_of_break..gap]);
        let end = raw
            .iter()
            .rposition(|byte| !is_break(byte))
            .map_or(gap, |i| i + 1);
        let body = &raw[gap..end];
        self.row += empty_rows + 1;
        self.line += empty_rows + 1;
        let place = Place::Row(self.row, self.line);
        self.line += breaks(body);
        if !body.contains(&b'"') {
            return Ok(Some((place, record)));
        }
        // Most programs write TSV without quoting, so there a quote can be part of the text. Two
        // such quotes may even look like a pair, around lines that are each as wide as a row.
        let lines = body.split(is_break).filter(|line| !line.is_empty());
        let is_row = |line: &[u8]| line.split(|byte| *byte == b'\t').count() == record.len();
        let are_rows = self.separator == b'\t'
            && record.len() > 1
            && breaks(body) > 0
            && lines.clone().all(is_row);
        if let Some(cells) = self.checked(body, &record).filter(|_| !are_rows) {
            return Ok(Some((place, cells)));
        }
        if self.separator == b'\t' && lines.clone().all(|line| line.contains(&b'\t')) {
            let first_line = self.line - breaks(body);
            for (i, line) in (0..).zip(lines) {
                self.row = place.number() + i;
                let cells = line.split(|byte| *byte == b'\t').collect();
                self.parted
                    .push_back((Place::Row(self.row, first_line + i), cells));
            }
            return self.next();
        }
        let cause = "a quote opens a cell and does not close it; close it, double any quote inside, and put no space before it";
        Err(Error::bad_input(cause).at(place))
    }

    /// The cells that `body` spells, or none if its quotes leave that in doubt.
    fn checked(&self, body: &[u8], record: &ByteRecord) -> Option<ByteRecord> {
        if is_spelled(record, body, self.separator) {
            return Some(record.clone());
        }
        // People type a space between a separator and a quote, or begin a text with a quotation.
        let whole = |cell: &&[u8]| cell.iter().filter(|byte| **byte == b'"').count() % 2 == 0;
        let mut quoted = false;
        let cells = body.split(|byte| {
            quoted ^= *byte == b'"';
            *byte == self.separator && !quoted
        });
        let mut typed = ByteRecord::new();
        for cell in cells {
            let inner = (cell.trim_ascii().strip_circumfix(b"\"", b"\""))
                .and_then(|inner| str::from_utf8(inner).ok())
                .filter(|inner| !inner.replace("\"\"", "").contains('"'));
            match inner {
                Some(inner) => typed.push_field(inner.replace("\"\"", "\"").as_bytes()),
                None if whole(&cell) && !cell.iter().any(is_break) => typed.push_field(cell),
                None => return None,
            }
        }
        Some(typed)
    }
}

/// Whether `body` is exactly `record`'s cells, each bare or properly quoted.
fn is_spelled(record: &ByteRecord, mut body: &[u8], separator: u8) -> bool {
    record.iter().all(|cell| {
        let mut spelled = cell.to_vec();
        if body.starts_with(b"\"") {
            let parts: Vec<&[u8]> = cell.split(|byte| *byte == b'"').collect();
            spelled = [b"\"", &parts.join(&b"\"\""[..])[..], b"\""].concat();
        } else if cell.trim_ascii_start().starts_with(b"\"") {
            return false;
        }
        let Some(rest) = body.strip_prefix(&spelled[..]) else {
            return false;
        };
        body = rest.trim_prefix(&[separator]);
        true
    })
}

fn is_break(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// The line breaks in `bytes`, of whichever kind they are.
fn breaks(bytes: &[u8]) -> u64 {
    let count = |wanted: u8| bytes.iter().filter(|byte| **byte == wanted).count() as u64;
    count(b'\n').max(count(b'\r'))
}

/// A reader that keeps what it has handed on, until that is drained.
struct Kept<R> {
    inner: R,
    bytes: VecDeque<u8>,
}

impl<R: Read> Read for Kept<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes.len() > MAX_ROW_BYTES {
            let limit = MAX_ROW_BYTES >> 20;
            return Err(io::Error::other(format!(
                "the row is over {limit} MiB; look for a quote that is not closed"
            )));
        }
        let length = self.inner.read(buffer)?;
        self.bytes.extend(&buffer[..length]);
        Ok(length)
    }
}
