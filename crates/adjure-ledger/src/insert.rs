//! Storing new records. Those that arrive during one commit share the next.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use adjure_core::{Decision, Record};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::sync::{mpsc, oneshot};
use uuid::Uuid;

use crate::database::{Database, Transaction};
use crate::definitions::Stored;
use crate::figures::Changes;
use crate::row::{self, COLUMNS, Row};
use crate::sql::{Arg, Sql};
use crate::{Error, Ledger, Result, outbox};

/// The most records in one commit.
const MAX_BATCH: usize = 1024;
/// `serde_json` reads 127 levels, and the record is one of them.
const MAX_DEPTH: usize = 120;

/// The outcome of [`Ledger::insert`].
#[derive(Clone, Debug, PartialEq)]
pub struct Inserted {
    /// The record given or, for a repeat, the first one as it now stands.
    pub record: Record,
    /// Whether the record was stored by this call.
    pub fresh: bool,
}

pub(crate) struct Job {
    record: Record,
    row: Row,
    key: Option<String>,
    definition: Stored,
    reply: oneshot::Sender<Result<Inserted>>,
}

/// A key of any length and content, as the ledger holds it.
pub(crate) fn hashed_key(decision: &str, key: &str) -> String {
    let digest = Sha256::new()
        .chain_update((decision.len() as u64).to_le_bytes())
        .chain_update(decision)
        .chain_update(key)
        .finalize();
    let mut half = [0; 16];
    half.copy_from_slice(&digest[..16]);
    format!("{:032x}", u128::from_be_bytes(half))
}

fn deeper_than(value: &Value, levels: usize) -> bool {
    let inner = |value| deeper_than(value, levels - 1);
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(inner),
        Value::Object(fields) => levels == 0 || fields.values().any(inner),
        _ => false,
    }
}

impl Ledger {
    /// Stores a record of `decision`, which is durable on return. Concurrent calls share a commit.
    ///
    /// A `key` is unique among the records of the decision's name. A repeated key or id stores
    /// nothing and gives the first record back.
    pub async fn insert(
        &self,
        decision: &Decision,
        record: Record,
        key: Option<&str>,
    ) -> Result<Inserted> {
        if record.version != decision.version() {
            let why = "the record was made under another version of the decision";
            return Err(Error::Invalid(why.into()));
        }
        if deeper_than(&record.input, MAX_DEPTH) {
            let why = format!("the input is nested more than {MAX_DEPTH} levels deep");
            return Err(Error::Invalid(why));
        }
        let (reply, outcome) = oneshot::channel();
        let job = Job {
            row: Row::new(&record, self.database.dialect())?,
            key: key.map(|key| hashed_key(&record.decision, key)),
            definition: self.definitions.of(decision)?,
            record,
            reply,
        };
        let stopped =
            || (self.database.place).unavailable("the runtime that opened it has stopped");
        self.inserts.send(job).await.map_err(|_| stopped())?;
        let mut inserted = outcome.await.map_err(|_| stopped())??;
        if !inserted.fresh {
            inserted.record = self.current(inserted.record).await?;
        }
        Ok(inserted)
    }
}

/// Starts the task that commits batches. It ends with the last clone of the ledger.
pub(crate) fn spawn_writer(database: Arc<Database>) -> mpsc::Sender<Job> {
    let (sender, mut queue) = mpsc::channel::<Job>(MAX_BATCH);
    tokio::spawn(async move {
        let mut jobs = Vec::new();
        while queue.recv_many(&mut jobs, MAX_BATCH).await > 0 {
            let mut outcome = async {
                let transaction = database.write().await?;
                // More may have come during the wait for the turn.
                let more = std::iter::from_fn(|| queue.try_recv().ok());
                jobs.extend(more.take(MAX_BATCH - jobs.len()));
                commit(transaction, &mut jobs).await
            }
            .await;
            for (index, job) in jobs.drain(..).enumerate() {
                let inserted = match &mut outcome {
                    Ok(earlier) => Ok(Inserted {
                        fresh: earlier[index].is_none(),
                        record: earlier[index].take().unwrap_or(job.record),
                    }),
                    Err(error) => Err(error.clone()),
                };
                // The caller may have gone.
                let _ = job.reply.send(inserted);
            }
        }
    });
    sender
}

/// Stores a batch, and gives for each job the earlier record that it repeats, if any.
async fn commit(mut transaction: Transaction<'_>, jobs: &mut [Job]) -> Result<Vec<Option<Record>>> {
    let mut versions = HashSet::new();
    for job in &*jobs {
        if versions.insert(&job.record.version) {
            transaction.run(job.definition.save()).await?;
        }
    }
    let natural = |job: &Job| job.record.created_at.as_microsecond();
    let rows = jobs.iter().map(|job| job.columns(natural(job))).collect();
    let mut stored = insert_rows(&mut transaction, rows).await?;

    let (mut earlier, mut words, mut messages) = (Vec::new(), BTreeMap::new(), Vec::new());
    let mut changes = Changes::default();
    for job in jobs {
        let mut position = natural(job);
        let mut first = None;
        while !stored.remove(&job.record.id) {
            first = job.repeats(&mut transaction).await?;
            if first.is_some() {
                break;
            }
            position = free_position(&mut transaction, position).await?;
            stored.extend(insert_rows(&mut transaction, vec![job.columns(position)]).await?);
        }
        if first.is_none() {
            words.insert(position, std::mem::take(&mut job.row.words));
            messages.extend(outbox::message(&job.definition.decision, &job.record));
            changes.add(&job.record);
        }
        earlier.push(first);
    }
    transaction.run_all(outbox::add(messages)).await?;
    transaction.run_all(changes.statements()).await?;
    transaction
        .run(row::index(words, transaction.database.dialect())?)
        .await?;
    transaction.commit().await?;
    Ok(earlier)
}

/// Gives the ids of the rows that went in: those whose position, id and key were all free.
async fn insert_rows(
    transaction: &mut Transaction<'_>,
    rows: Vec<Vec<Arg>>,
) -> Result<HashSet<Uuid>> {
    let head = format!("INSERT INTO adjure_records (position, id, unique_key, {COLUMNS})");
    let mut stored = HashSet::new();
    for sql in Sql::inserts(&head, rows, "ON CONFLICT DO NOTHING RETURNING id") {
        let ids: Vec<(String,)> = transaction.rows(sql).await?;
        stored.extend(ids.iter().flat_map(|(id,)| Uuid::try_parse(id)));
    }
    Ok(stored)
}

/// A position just after `taken` and the others of its millisecond.
async fn free_position(transaction: &mut Transaction<'_>, taken: i64) -> Result<i64> {
    let sql = Sql::new("SELECT position FROM adjure_records WHERE position < ?")
        .push("ORDER BY position DESC LIMIT 1")
        .bind(taken + 1000);
    let last: Option<(i64,)> = transaction.row(sql).await?;
    Ok(last.map_or(taken, |(last,)| last) + 1)
}

impl Job {
    fn columns(&self, position: i64) -> Vec<Arg> {
        let identity = [
            position.into(),
            self.record.id.into(),
            self.key.as_deref().into(),
        ];
        identity
            .into_iter()
            .chain(self.row.columns.iter().cloned())
            .collect()
    }

    async fn repeats(&self, transaction: &mut Transaction<'_>) -> Result<Option<Record>> {
        let sql = Sql::new("SELECT body FROM adjure_records WHERE id = ?")
            .bind(self.record.id)
            .maybe("OR unique_key = ?", self.key.as_ref());
        let found: Option<(String,)> = transaction.row(sql).await?;
        found
            .map(|(body,)| transaction.database.decode(&body))
            .transpose()
    }
}
