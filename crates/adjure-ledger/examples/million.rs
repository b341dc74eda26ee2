//! Fills a new ledger from concurrent callers, and times that. `benchmarks/ledger/read.py` then
//! times the pages and an export.
//!
//! ```sh
//! cargo run --release -p adjure-ledger --example million -- PATH_OR_URL [RECORDS]
//! ```

use std::sync::Arc;
use std::time::Instant;

use adjure_core::{Answer, Decision, Format, Provenance, Record, Review};
use adjure_ledger::{Filter, Ledger};
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const DECISION: &str = r#"
gate.min_confidence = 0.5
rules = [
    { when = "urgent && leaving", action = "P1" },
    { when = "urgent || leaving", action = "P2" },
    { action = "P3" },
]
questions.urgent = { type = "noul", instructions = "Is it urgent?" }
questions.leaving = { type = "noul", instructions = "Is the sender about to cancel?" }
questions.upset = { type = "noul", instructions = "Is the sender upset?" }
"#;

/// How many callers fill the ledger up to each share. Most are timed when it is at its largest.
const STAGES: [(u64, usize); 5] = [(939, 1024), (969, 256), (989, 64), (999, 16), (1000, 1)];

const COMMON: [&str; 12] = [
    "the", "my", "please", "account", "order", "card", "payment", "help", "refund", "late",
    "login", "invoice",
];

/// Thirty words from a vocabulary of 50,000, with the skew of real text, and a ticket number.
fn text(number: u64, random: &mut SmallRng) -> Value {
    let words = (0..30).map(|_| {
        let rank = 50_000_f64.powf(random.random()) as usize - 1;
        let made_up = || format!("{:x}", (rank as u32).wrapping_mul(2_654_435_761));
        COMMON.get(rank).map_or_else(made_up, |word| (*word).into())
    });
    format!("ticket {number}: {}", words.collect::<Vec<_>>().join(" ")).into()
}

/// About one record in three awaits review.
fn record(decision: &Decision, number: u64, time: Timestamp) -> Result<Record> {
    let mut random = SmallRng::seed_from_u64(number);
    let input = text(number, &mut random);
    let mut answers = adjure_core::Answers::new();
    for field in decision.fields() {
        let doubt = 0.5 * random.random::<f64>().powi(5) + 0.01 * random.random::<f64>();
        let yes = if random.random_bool(0.2) {
            1.0 - doubt
        } else {
            doubt
        };
        answers.insert(field.name().into(), Answer::noul(yes, None)?);
    }
    let proposal = decision.propose(&input, &answers)?;
    let (model, endpoint) = ("local".into(), "local".into());
    Ok(decision.record(
        input,
        proposal,
        Provenance {
            model,
            endpoint,
            ..Provenance::default()
        },
        time,
    ))
}

/// Stores some of a year's `total` records, each only when the one before is durable.
async fn caller(
    ledger: Ledger,
    decisions: Arc<[Decision]>,
    numbers: impl Iterator<Item = u64>,
    total: u64,
) -> Result<()> {
    let year = SignedDuration::from_hours(365 * 24);
    for number in numbers {
        // The third decision is rare, which is the hard case for a filter.
        let decision = &decisions[usize::from(number % 3 == 0) + usize::from(number % 3000 == 0)];
        let time = Timestamp::now() - year.mul_f64(1.0 - number as f64 / total as f64);
        let key = number.to_string();
        ledger
            .insert(decision, record(decision, number, time)?, Some(&key))
            .await?;
    }
    Ok(())
}

async fn fill(
    ledger: &Ledger,
    numbers: std::ops::Range<u64>,
    total: u64,
    callers: usize,
) -> Result<()> {
    let (started, count) = (Instant::now(), numbers.end - numbers.start);
    let decisions =
        ["triage", "billing", "abuse"].map(|name| Decision::parse(DECISION, Format::Toml, name));
    let decisions: Arc<[Decision]> = decisions
        .into_iter()
        .collect::<std::result::Result<_, _>>()?;
    let share = |n| (numbers.start + n as u64..numbers.end).step_by(callers);
    let tasks = (0..callers)
        .map(|n| tokio::spawn(caller(ledger.clone(), decisions.clone(), share(n), total)));
    try_join_all(tasks)
        .await?
        .into_iter()
        .collect::<Result<()>>()?;
    let rate = count as f64 / started.elapsed().as_secs_f64();
    println!("{count} inserts with keys, {callers} callers: {rate:.0} a second");
    Ok(())
}

async fn review_some(ledger: &Ledger, count: usize) -> Result<()> {
    let started = Instant::now();
    let queue: Vec<Record> = ledger
        .export(Filter::queue())
        .take(count)
        .try_collect()
        .await?;
    let count = queue.len();
    let reviews = stream::iter(queue).enumerate().map(|(n, record)| {
        let review = if n % 10 == 0 {
            Review::reject()
        } else {
            Review::approve()
        };
        ledger.resolve(record.id, review, "reviewer-1")
    });
    reviews
        .buffer_unordered(8)
        .try_for_each(async |_| Ok(()))
        .await?;
    println!(
        "{count} reviews: {:.0} a second",
        count as f64 / started.elapsed().as_secs_f64()
    );
    Ok(())
}

#[tokio::main]
async fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let ledger = Ledger::open(&args.next().ok_or("give a path or a URL")?).await?;
    let total = args.next().map_or(Ok(1_000_000), |count| count.parse())?;
    if !ledger.decisions().await?.is_empty() {
        return Err("the ledger has records; name a new one".into());
    }
    let mut stored = 0;
    for (thousandths, callers) in STAGES {
        let end = total * thousandths / 1000;
        fill(&ledger, stored..end, total, callers).await?;
        stored = end;
    }
    review_some(&ledger, total as usize / 500).await?;
    Ok(ledger.close().await?)
}
