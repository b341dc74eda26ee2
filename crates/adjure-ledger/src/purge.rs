//! Deleting records so that no copy of their text stays in the database's files.

use adjure_core::Record;
use jiff::Timestamp;
use uuid::Uuid;

use crate::figures::Changes;
use crate::place::Dialect;
use crate::sql::Sql;
use crate::{Error, Ledger, Result, outbox};

/// Records go in transactions of this many, so that other writers get their turns.
const CHUNK: usize = 512;

/// Which records to delete, open reviews included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Purge {
    /// Those made before this time.
    Before(Timestamp),
    /// Those with these ids. An id that is not in the ledger is skipped.
    Ids(Vec<Uuid>),
}

impl Ledger {
    /// Deletes records, with their keys, labels and undelivered webhooks, and counts them.
    ///
    /// It then rewrites the database, as deleted text stays in free space and logs until then.
    /// That needs room for a second copy, and writers wait for it.
    pub async fn purge(&self, which: Purge) -> Result<u64> {
        let mut purged = 0;
        match which {
            Purge::Before(time) => loop {
                let oldest = format!(
                    "position IN (SELECT position FROM adjure_records WHERE position < ?
                     ORDER BY position LIMIT {CHUNK})"
                );
                match self.delete(|sql| sql.push(&oldest).bind(time)).await? {
                    0 => break,
                    count => purged += count,
                }
            },
            Purge::Ids(ids) => {
                for ids in ids.chunks(CHUNK) {
                    purged += self
                        .delete(|sql| sql.push("id IN").list(ids.to_vec()))
                        .await?;
                }
            }
        }
        self.rewrite().await.map_err(|error| {
            let cause = match error {
                Error::Unavailable { cause, .. } | Error::Unusable { cause, .. } => cause,
                _ => "the disk has no room for a second copy".into(),
            };
            let what = "the records are deleted, but their text may remain until a purge finishes";
            self.database.place.unavailable(format!("{what}: {cause}"))
        })?;
        Ok(purged)
    }

    async fn delete(&self, condition: impl FnOnce(Sql) -> Sql) -> Result<u64> {
        let mut transaction = self.database.write().await?;
        let sql = condition(Sql::new("DELETE FROM adjure_records WHERE"));
        let rows: Vec<(i64, String)> = transaction
            .rows(sql.push("RETURNING position, body"))
            .await?;
        if rows.is_empty() {
            return Ok(0);
        }
        let (mut changes, mut ids) = (Changes::default(), Vec::new());
        for (_, body) in &rows {
            let record: Record = self.database.decode(body)?;
            changes.remove(&record);
            ids.push(record.id);
        }
        let positions = rows.iter().map(|(position, _)| *position);
        let mut statements = changes.statements();
        statements.extend([
            Sql::new("DELETE FROM adjure_search WHERE rowid IN").list(positions),
            Sql::new("DELETE FROM adjure_figures WHERE total = 0"),
            outbox::forget(ids),
        ]);
        transaction.run_all(statements).await?;
        transaction.commit().await?;
        Ok(rows.len() as u64)
    }

    async fn rewrite(&self) -> Result<()> {
        let database = &self.database;
        let statements: &[&str] = match database.dialect() {
            // The index only marks deleted entries until its segments are merged.
            Dialect::Sqlite => &[
                "INSERT INTO adjure_search (adjure_search) VALUES ('optimize')",
                "VACUUM",
            ],
            // The planner's statistics hold samples of the columns.
            Dialect::Postgres => &[
                "VACUUM (FULL, ANALYZE) adjure_records, adjure_search, adjure_queue, adjure_outbox",
            ],
        };
        for statement in statements {
            database.maintain::<()>(statement).await?;
        }
        if database.dialect() == Dialect::Sqlite {
            let blocked = database
                .maintain::<(i64,)>("PRAGMA wal_checkpoint(TRUNCATE)")
                .await?;
            if blocked != [(0,)] {
                return Err(database
                    .place
                    .unavailable("another program keeps reading it"));
            }
        }
        Ok(())
    }
}
