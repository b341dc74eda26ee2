//! The terms of the search index. They are cut here, so that both databases find the same records.

use adjure_core::Record;
use serde_json::Value;

use crate::place::Dialect;

/// Longer words are told apart by this many letters.
const MAX_LETTERS: usize = 32;
/// PostgreSQL takes a megabyte of distinct terms for one record, with its own overhead.
const MAX_BYTES: usize = 400_000;
/// A word of a query also finds itself with these endings. A search by prefix would find more,
/// but SQLite reads every match of a prefix before it gives the first.
const ENDINGS: [&str; 6] = ["ing", "ed", "es", "s", "e", ""];
/// A query's further words are ignored.
const MAX_QUERY_TERMS: usize = 64;

/// Whether `letter` is of a script that puts no space between words: Thai, Lao, Myanmar, Khmer,
/// kana or Han.
fn is_unspaced(letter: char) -> bool {
    matches!(
        u32::from(letter),
        0xe00..=0xeff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x3040..=0x9fff | 0x20000..=0x3ffff
    )
}

/// Adds the words of `text` in lower case. An unspaced script gives its letters and their pairs.
fn cut(text: &str, terms: &mut Vec<String>) {
    let fold = |letters: &[char]| -> String {
        let lower = letters.iter().flat_map(|letter| letter.to_lowercase());
        lower.take(MAX_LETTERS).collect()
    };
    let mut letters = Vec::new();
    for word in text.split(|c: char| !c.is_alphanumeric()) {
        letters.clear();
        letters.extend(word.chars());
        for run in letters.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)) {
            if is_unspaced(run[0]) {
                terms.extend(run.chunks(1).chain(run.windows(2)).map(fold));
            } else {
                terms.push(fold(run));
            }
        }
    }
}

fn cut_value(value: &Value, terms: &mut Vec<String>) {
    match value {
        Value::String(text) => cut(text, terms),
        Value::Number(number) => cut(&number.to_string(), terms),
        Value::Array(items) => items.iter().for_each(|item| cut_value(item, terms)),
        Value::Object(fields) => fields.values().for_each(|field| cut_value(field, terms)),
        Value::Null | Value::Bool(_) => {}
    }
}

/// The columns that a filter can ask for. In SQLite they are terms too, which narrow a query
/// down; the columns themselves have the last word.
pub(crate) struct Facets<'a> {
    pub decision: Option<&'a str>,
    pub status: Option<&'a str>,
    pub open: Option<bool>,
    pub queued: Option<&'a str>,
    pub proposed: Option<&'a str>,
}

impl Facets<'_> {
    fn terms(&self) -> impl Iterator<Item = String> {
        let open = self.open.map(|open| if open { "1" } else { "0" });
        let values = [self.decision, self.status, open, self.queued, self.proposed];
        values
            .into_iter()
            .zip("dsoqp".chars())
            .filter_map(|(value, kind)| {
                let letters = value?.chars().filter(|c| c.is_alphanumeric()).take(100);
                // SQLite takes `§` for a letter, and `cut` does not.
                Some(['§', kind].into_iter().chain(letters).collect())
            })
    }
}

/// What a record is indexed under: its input, its reviewer and the note.
pub(crate) fn words(record: &Record, facets: &Facets<'_>, dialect: Dialect) -> String {
    let mut terms = Vec::new();
    cut_value(&record.input, &mut terms);
    if let Some(resolution) = &record.resolution {
        for text in resolution.reviewer.iter().chain(&resolution.note) {
            cut(text, &mut terms);
        }
    }
    let (mut seen, mut bytes) = (std::collections::HashSet::new(), 0);
    let distinct = terms.iter().filter(|term| seen.insert(term.as_str()));
    let mut words: Vec<&str> = (distinct.map(String::as_str))
        .take_while(|term| {
            bytes += term.len() + 1;
            bytes <= MAX_BYTES
        })
        .collect();
    let facets: Vec<String> = facets.terms().collect();
    if dialect == Dialect::Sqlite {
        words.extend(facets.iter().map(String::as_str));
    }
    words.join(" ")
}

fn forms(word: &str) -> Vec<String> {
    let stem = |ending| word.strip_suffix(ending).filter(|stem| stem.len() >= 4);
    match ENDINGS.into_iter().find_map(stem) {
        Some(stem) if word.bytes().all(|byte| byte.is_ascii_lowercase()) => {
            ENDINGS.map(|ending| format!("{stem}{ending}")).into()
        }
        _ => vec![word.into()],
    }
}

/// The query for the records that have every word of `search`, if the index has a part to play.
pub(crate) fn query(search: Option<&str>, facets: &Facets<'_>, dialect: Dialect) -> Option<String> {
    let mut words = Vec::new();
    let search = search.filter(|search| !search.trim().is_empty());
    cut(search.unwrap_or_default(), &mut words);
    words.truncate(MAX_QUERY_TERMS);
    if search.is_some() && words.is_empty() {
        // Punctuation alone is in no record's words.
        words.push("§".into());
    }
    let (quote, or, and) = match dialect {
        Dialect::Sqlite => ('"', " OR ", " AND "),
        Dialect::Postgres => ('\'', " | ", " & "),
    };
    let any_form = |word: &String| {
        let quoted = forms(word)
            .into_iter()
            .map(|form| format!("{quote}{form}{quote}"));
        format!("({})", quoted.collect::<Vec<_>>().join(or))
    };
    let mut terms: Vec<String> = words.iter().map(any_form).collect();
    if dialect == Dialect::Sqlite {
        terms.extend(facets.terms().map(|facet| format!("\"{facet}\"")));
    }
    (!terms.is_empty()).then(|| terms.join(and))
}
