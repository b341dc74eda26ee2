//! Places for ledgers, and records to put in them.

use adjure_core::{Answer, Decision, Format, Provenance, Record, Review};
use adjure_ledger::{Filter, Ledger, Uuid};
use futures_util::TryStreamExt;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};
use tempfile::TempDir;

/// A probability of spam that is acted on as `drop`.
pub const SURE: f64 = 0.99;
/// One that proposes `drop` and awaits review.
pub const UNSURE: f64 = 0.57;
/// One that proposes `keep` and awaits review.
pub const UNSURE_NO: f64 = 0.43;

pub fn new_file() -> (TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let place = folder.path().join("adjure.db").display().to_string();
    (folder, place)
}

pub async fn new_database() -> String {
    let server = std::env::var("ADJURE_TEST_POSTGRES").expect("a URL with no database");
    let name = format!("test_{}", Uuid::now_v7().simple());
    execute(
        &format!("{server}/postgres"),
        &format!("CREATE DATABASE {name}"),
    )
    .await;
    format!("{server}/{name}")
}

/// Runs a statement as another program would.
pub async fn execute(place: &str, statement: &str) {
    sqlx::any::install_default_drivers();
    let url = match place.contains("://") {
        true => place.to_owned(),
        false => format!("sqlite://{place}?mode=rwc"),
    };
    let mut connection = AnyConnection::connect(&url).await.unwrap();
    connection.execute(AssertSqlSafe(statement)).await.unwrap();
    connection.close().await.unwrap();
}

pub async fn open(place: &str) -> Ledger {
    Ledger::open(place).await.unwrap()
}

pub fn parse(name: &str, source: &str) -> Decision {
    Decision::parse(source, Format::Toml, name).unwrap()
}

/// A spam filter called `name`, with `review` as its `[review]` table.
pub fn named(name: &str, review: &str) -> Decision {
    let source = format!(
        "questions.spam = {{ type = 'noul', instructions = 'Is this spam?' }}
         gate.min_confidence = 0.5
         rules = [{{ when = 'spam', action = 'drop' }}, {{ action = 'keep' }}]
         [review]\n{review}"
    );
    parse(name, &source)
}

pub fn mail() -> Decision {
    named("mail", "")
}

pub fn hours_ago(hours: i64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(hours)
}

pub fn record_at(
    decision: &Decision,
    input: impl Into<Value>,
    spam: f64,
    time: Timestamp,
) -> Record {
    let (input, answer) = (input.into(), Answer::noul(spam, None).unwrap());
    let proposal = decision
        .propose(&input, &[("spam".into(), answer)].into())
        .unwrap();
    decision.record(input, proposal, Provenance::default(), time)
}

pub fn record(decision: &Decision, input: impl Into<Value>, spam: f64) -> Record {
    record_at(decision, input, spam, Timestamp::now())
}

/// An automatic `drop` that is drawn for an audit.
pub fn audited(decision: &Decision, learned: &str) -> Record {
    let mut record = record(decision, "audited", SURE);
    record.learned = Some(learned.into());
    record.queue_audit();
    record
}

pub async fn put(ledger: &Ledger, decision: &Decision, record: Record) -> Record {
    ledger.insert(decision, record, None).await.unwrap().record
}

pub async fn add(ledger: &Ledger, decision: &Decision, input: &str, spam: f64) -> Record {
    put(ledger, decision, record(decision, input, spam)).await
}

pub fn edit(spam: impl Into<Value>) -> Review {
    Review::edit(json!({"spam": spam.into()}).as_object().unwrap().clone())
}

pub async fn all(ledger: &Ledger, filter: Filter) -> Vec<Record> {
    ledger.export(filter).try_collect().await.unwrap()
}

/// The inputs of the records that `filter` picks.
pub async fn inputs(ledger: &Ledger, filter: Filter) -> Vec<Value> {
    let records = all(ledger, filter).await.into_iter();
    records.map(|record| record.input).collect()
}

pub fn search(words: &str) -> Filter {
    Filter {
        search: Some(words.into()),
        ..Filter::default()
    }
}
