//! Which records, in which order, and from where.

use std::str::FromStr;

use adjure_core::text::quoted;
use adjure_core::{Queued, Record, Status};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::place::Dialect;
use crate::search::{self, Facets};
use crate::sql::Sql;

/// The records that meet every condition given. The default is all of them, newest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// The decision's name.
    pub decision: Option<String>,
    /// Where the decision stands.
    pub status: Option<Status>,
    /// Whether a person has yet to answer a review or an audit.
    pub open: Option<bool>,
    /// Why a person was asked.
    pub queued: Option<Queued>,
    /// The proposed action: a string by itself, anything else as compact JSON. It never matches a
    /// blind review.
    pub proposed: Option<String>,
    /// Made at this time or later.
    pub since: Option<Timestamp>,
    /// Made before this time.
    pub until: Option<Timestamp>,
    /// Words that are all in the input, the note or the reviewer's name, in any case and with
    /// any common English ending.
    pub search: Option<String>,
    /// The order.
    pub oldest_first: bool,
}

impl Filter {
    /// The open reviews and audits, oldest first.
    pub fn queue() -> Self {
        Self {
            open: Some(true),
            oldest_first: true,
            ..Self::default()
        }
    }

    /// Selects `columns` of the first `limit` records past `after`. `more` adds conditions.
    pub(crate) fn select(
        &self,
        dialect: Dialect,
        columns: &str,
        page: Page,
        more: impl FnOnce(Sql) -> Sql,
    ) -> Sql {
        let facets = Facets {
            decision: self.decision.as_deref(),
            status: self.status.map(Status::as_str),
            open: self.open,
            queued: self.queued.map(Queued::as_str),
            proposed: self.proposed.as_deref(),
        };
        let (tables, position) = match (
            search::query(self.search.as_deref(), &facets, dialect),
            dialect,
        ) {
            (None, _) => (
                Sql::new(format!("SELECT {columns} FROM adjure_records WHERE 1 = 1")),
                "position",
            ),
            // `CROSS JOIN` makes SQLite walk the index, which is in order, and stop at the limit.
            (Some(query), Dialect::Sqlite) => (
                Sql::new(format!(
                    "SELECT {columns} FROM adjure_search CROSS JOIN adjure_records"
                ))
                .push("ON position = adjure_search.rowid WHERE adjure_search MATCH ?")
                .bind(&query),
                "adjure_search.rowid",
            ),
            (Some(query), Dialect::Postgres) => (
                Sql::new(format!(
                    "SELECT {columns} FROM adjure_search JOIN adjure_records"
                ))
                .push("ON position = rowid WHERE lexemes @@ CAST(? AS TSQUERY)")
                .bind(&query),
                "position",
            ),
        };
        let mut first = self.since.map_or(i64::MIN, Timestamp::as_microsecond);
        let mut last = self
            .until
            .map_or(i64::MAX, |time| time.as_microsecond() - 1);
        match page.after {
            Some(Cursor(after)) if self.oldest_first => first = first.max(after.saturating_add(1)),
            Some(Cursor(after)) => last = last.min(after.saturating_sub(1)),
            None => {}
        }
        let sql = tables
            .push(&format!("AND {position} BETWEEN ? AND ?"))
            .bind(first)
            .bind(last)
            .maybe("AND decision = ?", facets.decision)
            .maybe("AND status = ?", facets.status)
            .maybe("AND queued = ?", facets.queued)
            .maybe("AND proposed = ?", facets.proposed)
            // Written out, as a partial index does not serve a bound value.
            .push(match self.open {
                Some(true) => "AND is_open = 1",
                Some(false) => "AND is_open = 0",
                None => "",
            });
        let order = if self.oldest_first { "ASC" } else { "DESC" };
        more(sql).push(&format!("ORDER BY {position} {order} LIMIT {}", page.limit))
    }
}

/// Which part of a listing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Page {
    /// The [`Listing::next`] of the page before.
    pub after: Option<Cursor>,
    /// The most records to give, from 1 to [`Page::MAX_LIMIT`].
    pub limit: usize,
}

impl Page {
    /// A larger limit is taken as this.
    pub const MAX_LIMIT: usize = 1000;

    /// The first `limit` records.
    pub fn first(limit: usize) -> Self {
        Self { after: None, limit }
    }
}

/// One page of records.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// The records, in the filter's order.
    pub records: Vec<Record>,
    /// Where the next page starts, if there is one.
    pub next: Option<Cursor>,
}

/// A place in the ledger's order. It stays valid while records come and go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Cursor(pub(crate) i64);

impl std::fmt::Display for Cursor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.parse().map(Self).map_err(|_| {
            let advice = "use the `next` of the page before";
            Error::Invalid(format!("{} is not a cursor; {advice}", quoted(text)))
        })
    }
}

impl TryFrom<String> for Cursor {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Cursor> for String {
    fn from(cursor: Cursor) -> Self {
        cursor.to_string()
    }
}
