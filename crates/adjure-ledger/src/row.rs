//! A record as the tables hold it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use adjure_core::text::plain;
use adjure_core::{Queued, Record};
use serde::Serialize;

use crate::place::Dialect;
use crate::search::{self, Facets};
use crate::sql::{Arg, Sql};
use crate::{Error, Result};

/// The columns that follow from a record.
pub(crate) const COLUMNS: &str =
    "decision, version, learned, queued, status, is_open, is_labelled, proposed, deadline, body";

/// A longer proposal is no category to filter by, and would not fit PostgreSQL's index.
const MAX_PROPOSED_BYTES: usize = 1000;

pub(crate) struct Row {
    /// The values of [`COLUMNS`].
    pub columns: Vec<Arg>,
    /// The entry in the search index.
    pub words: String,
}

impl Row {
    pub fn new(record: &Record, dialect: Dialect) -> Result<Self> {
        let proposed = proposed(record);
        let facets = Facets {
            decision: Some(&record.decision),
            status: Some(record.status.as_str()),
            open: Some(record.is_open()),
            queued: record.queued.map(Queued::as_str),
            proposed: proposed.as_deref(),
        };
        let deadline = record.deadline.filter(|_| record.is_open());
        Ok(Self {
            words: search::words(record, &facets, dialect),
            columns: vec![
                facets.decision.into(),
                (&record.version).into(),
                record.learned.as_deref().into(),
                facets.queued.into(),
                facets.status.into(),
                record.is_open().into(),
                record.labels().is_some().into(),
                facets.proposed.into(),
                // Rounded up, so that a record that the column calls due is due.
                deadline.map(|time| time.as_microsecond() + 1).into(),
                encode(record)?,
            ],
        })
    }
}

/// The proposed action, if the record can be found by it.
pub(crate) fn proposed(record: &Record) -> Option<Cow<'_, str>> {
    (record.proposed.as_ref().map(plain))
        .filter(|action| !record.is_blind() && action.len() <= MAX_PROPOSED_BYTES)
}

/// A value as stored JSON.
pub(crate) fn encode(value: &impl Serialize) -> Result<Arg> {
    match serde_json::to_string(value) {
        Ok(body) => Ok(Arg::Text(Some(body))),
        Err(error) => Err(Error::Invalid(format!("this cannot be stored: {error}"))),
    }
}

/// Adds records' words to the search index.
pub(crate) fn index(entries: BTreeMap<i64, String>, dialect: Dialect) -> Result<Sql> {
    // One statement in order of position, as SQLite starts a new segment of the index otherwise.
    let sql = Sql::new("INSERT INTO adjure_search (rowid, words)")
        .push("SELECT CAST(key AS BIGINT), value FROM")
        .push(match dialect {
            Dialect::Sqlite => "json_each(?)",
            Dialect::Postgres => "json_each_text(CAST(? AS JSON))",
        });
    Ok(sql.bind(encode(&entries)?))
}
