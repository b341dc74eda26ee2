//! Ending reviews, by a person or by their deadline, and waiting for that.

use std::collections::BTreeMap;
use std::time::Duration;

use adjure_core::{Decision, Record, Review, ReviewError, Status};
use jiff::Timestamp;
use tokio::time::{Instant, timeout};
use uuid::Uuid;

use crate::database::Transaction;
use crate::figures::Changes;
use crate::row::{self, COLUMNS, Row};
use crate::sql::Sql;
use crate::{Error, ErrorKind, Ledger, Result, outbox};

/// How often a waiter looks for what other processes have done.
const POLL: Duration = Duration::from_millis(250);
const OVERDUE: &str = "SELECT position, body FROM adjure_records WHERE deadline <= ?
    ORDER BY deadline LIMIT 256";

/// Reviews that end in one transaction.
struct Endings<'a> {
    transaction: Transaction<'a>,
    changes: Changes,
    words: BTreeMap<i64, String>,
    ids: Vec<Uuid>,
}

impl<'a> Endings<'a> {
    async fn begin(ledger: &'a Ledger) -> Result<Self> {
        Ok(Self {
            transaction: ledger.database.write().await?,
            changes: Changes::default(),
            words: BTreeMap::new(),
            ids: Vec::new(),
        })
    }

    async fn replace(
        &mut self,
        position: i64,
        decision: &Decision,
        before: &Record,
        after: &Record,
    ) -> Result<()> {
        let Row { columns, words } = Row::new(after, self.transaction.database.dialect())?;
        let update = Sql::new(format!("UPDATE adjure_records SET ({COLUMNS}) ="))
            .list(columns)
            .push("WHERE position = ?");
        self.transaction.run(update.bind(position)).await?;
        let message = outbox::message(decision, after);
        self.transaction
            .run_all(outbox::add(Vec::from_iter(message)))
            .await?;
        self.changes.remove(before);
        self.changes.add(after);
        self.words.insert(position, words);
        self.ids.push(after.id);
        Ok(())
    }

    async fn commit(mut self, ledger: &Ledger) -> Result<u64> {
        if self.ids.is_empty() {
            return Ok(0);
        }
        let positions = self.words.keys().copied();
        let mut statements = vec![
            Sql::new("DELETE FROM adjure_search WHERE rowid IN").list(positions),
            Sql::new("DELETE FROM adjure_claims WHERE record IN").list(self.ids.iter().copied()),
        ];
        statements.extend(self.changes.statements());
        statements.push(row::index(self.words, ledger.database.dialect())?);
        self.transaction.run_all(statements).await?;
        self.transaction.commit().await?;
        for id in &self.ids {
            // There may be no waiter.
            let _ = ledger.resolved.send(*id);
        }
        Ok(self.ids.len() as u64)
    }
}

fn conflict(record: Record) -> Error {
    Error::Conflict {
        status: record.status,
        reviewer: record.resolution.and_then(|resolution| resolution.reviewer),
    }
}

impl Ledger {
    /// Ends a review with a person's answer, under the definition that it was opened with.
    ///
    /// Of any number of attempts, one succeeds and the others get [`Error::Conflict`]. So does an
    /// answer that comes after the deadline.
    pub async fn resolve(&self, id: Uuid, review: Review, reviewer: &str) -> Result<Record> {
        if reviewer.trim().is_empty() {
            return Err(Error::Invalid("the reviewer's name is empty".into()));
        }
        let mut endings = Endings::begin(self).await?;
        let sql = Sql::new("SELECT position, body FROM adjure_records WHERE id = ?").bind(id);
        let found: Option<(i64, String)> = endings.transaction.row(sql).await?;
        let (position, body) = found.ok_or_else(|| Error::NotFound(id.to_string()))?;
        let before: Record = self.database.decode(&body)?;
        let decision = self.definition(&before.version).await?;
        let (mut after, now) = (before.clone(), Timestamp::now());
        let late = after.expire(&decision, now);
        if !late {
            match after.resolve(&decision, review, reviewer, now) {
                Ok(()) => {}
                Err(ReviewError::Closed(_)) => return Err(conflict(before)),
                Err(refusal) => return Err(Error::Review(refusal)),
            }
        }
        endings
            .replace(position, &decision, &before, &after)
            .await?;
        endings.commit(self).await?;
        // The review is stored, and the next wrong audit weighs this one again.
        let _ = self.weigh_audits(&decision, &after).await;
        if late {
            Err(conflict(after))
        } else {
            Ok(after)
        }
    }

    /// Applies `on_timeout` to every review that is past its deadline, and counts them. Reads do
    /// this too; a server also calls it, so that timeouts fire while nobody reads.
    pub async fn sweep(&self) -> Result<u64> {
        let mut expired = 0;
        loop {
            let now = Timestamp::now();
            let any = Sql::new("SELECT deadline FROM adjure_records WHERE deadline <= ? LIMIT 1");
            if self.database.row::<()>(any.bind(now)).await?.is_none() {
                return Ok(expired);
            }
            let mut endings = Endings::begin(self).await?;
            let overdue = Sql::new(OVERDUE).bind(now);
            let overdue: Vec<(i64, String)> = endings.transaction.rows(overdue).await?;
            for (position, body) in overdue {
                let before: Record = self.database.decode(&body)?;
                let decision = self.definition(&before.version).await?;
                let mut after = before.clone();
                after.expire(&decision, now);
                endings
                    .replace(position, &decision, &before, &after)
                    .await?;
            }
            expired += endings.commit(self).await?;
        }
    }

    /// `record`, just read, after its timeout if that is due.
    pub(crate) async fn current(&self, record: Record) -> Result<Record> {
        if !record.is_open() || record.deadline.is_none_or(|time| Timestamp::now() < time) {
            return Ok(record);
        }
        self.sweep().await?;
        self.stored(record.id).await
    }

    /// Gives the record once it is no longer pending, or as it stands after `limit`.
    ///
    /// It sees reviews from any process or replica. Once the record has been read, the wait rides
    /// out an outage of the database.
    pub async fn wait(&self, id: Uuid, limit: Option<Duration>) -> Result<Record> {
        let end = limit.and_then(|limit| Instant::now().checked_add(limit));
        let mut resolved = self.resolved.subscribe();
        let mut seen = Ok(self.get(id).await?);
        loop {
            let left = end.map_or(POLL, |end| end.saturating_duration_since(Instant::now()));
            let undecided = match &seen {
                Ok(record) => record.status == Status::Pending,
                Err(error) => Error::kind(error) == ErrorKind::Unavailable,
            };
            if !undecided || left.is_zero() || self.database.is_closed() {
                return seen;
            }
            let news = async { while resolved.recv().await.is_ok_and(|other| other != id) {} };
            // With or without news, it is time to look again.
            let _ = timeout(left.min(POLL), news).await;
            seen = self.get(id).await;
        }
    }
}
