//! Running counts of the open reviews, so that a long queue opens as fast as a short one.

use std::collections::BTreeMap;

use adjure_core::Record;
use serde::Serialize;

use crate::sql::Sql;
use crate::{Ledger, Result, row};

/// How many open reviews a decision has with one proposed action.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct QueueCount {
    /// The decision's name.
    pub decision: String,
    /// The action, as [`Filter::proposed`](crate::Filter::proposed) takes it. There is none for
    /// blind reviews and those with no proposal.
    pub proposed: Option<String>,
    /// The number of open reviews.
    pub open: u64,
}

/// What one transaction adds to the counts, by decision and proposed action.
#[derive(Default)]
pub(crate) struct QueueChanges(BTreeMap<(String, String), i64>);

impl QueueChanges {
    pub fn count(&mut self, record: &Record, sign: i64) {
        if record.is_open() {
            let proposed = row::proposed(record).unwrap_or_default();
            let key = (record.decision.clone(), proposed.into());
            *self.0.entry(key).or_default() += sign;
        }
    }

    pub fn statements(self) -> Vec<Sql> {
        let shrinks = self.0.values().any(|change| *change < 0);
        let rows = (self.0.iter()).map(|((decision, proposed), change)| {
            vec![decision.into(), proposed.into(), (*change).into()]
        });
        let mut statements = Sql::inserts(
            "INSERT INTO adjure_queue (decision, proposed, waiting)",
            rows.collect(),
            "ON CONFLICT (decision, proposed)
             DO UPDATE SET waiting = adjure_queue.waiting + excluded.waiting",
        );
        statements.extend(shrinks.then(|| Sql::new("DELETE FROM adjure_queue WHERE waiting = 0")));
        statements
    }
}

impl Ledger {
    /// The open reviews by decision and proposed action, in the order of both.
    pub async fn queue_counts(&self) -> Result<Vec<QueueCount>> {
        self.sweep().await?;
        let sql = Sql::new("SELECT decision, NULLIF(proposed, ''), waiting FROM adjure_queue");
        let mut rows: Vec<(String, Option<String>, i64)> = self.database.rows(sql).await?;
        rows.sort();
        let count = |(decision, proposed, open)| QueueCount {
            decision,
            proposed,
            open: open as u64,
        };
        Ok(rows.into_iter().map(count).collect())
    }
}
