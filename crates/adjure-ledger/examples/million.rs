//! Fills a ledger from concurrent callers, then times what the review pages and an export ask.
//!
//! ```sh
//! cargo run --release -p adjure-ledger --example million -- PATH_OR_URL [RECORDS]
//! ```
//!
//! A ledger that already has that many records is only read.

use std::sync::Arc;
use std::time::{Duration, Instant};

use adjure_core::{Answer, Decision, Format, Provenance, Record, Review, Status};
use adjure_ledger::{Figures, Filter, Ledger, Page, short_id};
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

/// About one record in twenty awaits review.
fn record(decision: &Decision, number: u64, time: Timestamp) -> Result<Record> {
    let mut random = SmallRng::seed_from_u64(number);
    let input = text(number, &mut random);
    let mut answers = adjure_core::Answers::new();
    for field in decision.fields() {
        let doubt = 0.5 * random.random::<f64>().powi(40) + 0.01 * random.random::<f64>();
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

async fn time<T>(
    name: &str,
    work: impl AsyncFn() -> std::result::Result<T, adjure_ledger::Error>,
) -> Result<()> {
    let mut times: Vec<Duration> = Vec::new();
    for _ in 0..9 {
        let started = Instant::now();
        work().await?;
        times.push(started.elapsed());
    }
    times.sort();
    println!(
        "{name:44} median {:>8.1?}  slowest {:>8.1?}",
        times[4], times[8]
    );
    Ok(())
}

async fn read(ledger: &Ledger) -> Result<()> {
    let page = async |name: &str, change: &dyn Fn(&mut Filter)| {
        let mut filter = Filter::default();
        change(&mut filter);
        time(name, async || ledger.list(&filter, Page::first(50)).await).await
    };
    let some = |word: &str| Some(word.to_owned());
    let long_ago = Timestamp::now() - SignedDuration::from_hours(300 * 24);
    page("queue", &|f| *f = Filter::queue()).await?;
    page("queue, rare decision and action", &|f| {
        *f = Filter::queue();
        (f.decision, f.proposed) = (some("abuse"), some("P1"));
    })
    .await?;
    page("history", &|_| {}).await?;
    page("history, 300 days back", &|f| f.until = Some(long_ago)).await?;
    page("history, rare decision and status", &|f| {
        (f.decision, f.status) = (some("abuse"), Some(Status::Rejected))
    })
    .await?;
    for words in [
        "777777",
        "the",
        "refund",
        "please account order",
        "ticket",
        "ticket 4242",
        "absent",
    ] {
        page(&format!("search `{words}`"), &|f| f.search = some(words)).await?;
    }
    page("search `please`, rare status", &|f| {
        (f.search, f.status) = (some("please"), Some(Status::Rejected))
    })
    .await?;
    time("overview", async || ledger.overview(None).await).await?;
    time("figures by day", async || ledger.daily(None, None).await).await?;
    time("queue counts", async || ledger.queue_counts().await).await?;
    time("next review", async || {
        ledger.next(&Filter::queue(), "reviewer-2", None).await
    })
    .await?;
    time("record by key", async || ledger.by_key("triage", "1").await).await?;
    for record in ledger.list(&Filter::queue(), Page::first(1)).await?.records {
        time("record by short id", async || {
            ledger.find(&short_id(record.id)).await
        })
        .await?;
    }
    Ok(())
}

async fn export(ledger: &Ledger, total: u64) -> Result<()> {
    let (started, mut records, mut count) = (Instant::now(), ledger.export(Filter::default()), 0);
    while let Some(record) = records.try_next().await? {
        serde_json::to_writer(std::io::sink(), &record)?;
        count += 1;
        if count == total / 100 || count == total {
            let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
            let memory = status
                .lines()
                .find_map(|line| line.strip_prefix("VmRSS:"))
                .unwrap_or("unknown");
            println!(
                "exported {count} in {:.1?}, memory {}",
                started.elapsed(),
                memory.trim()
            );
        }
    }
    Ok(())
}

#[tokio::main]
async fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let ledger = Ledger::open(&args.next().ok_or("give a path or a URL")?).await?;
    let total = args.next().map_or(Ok(1_000_000), |count| count.parse())?;
    let mut stored = Figures::sum(&ledger.overview(None).await?).total;
    // The rates that count come last, when the ledger is at its largest.
    for (percent, callers) in [
        (93.8, 1024),
        (96.8, 256),
        (98.8, 64),
        (99.8, 16),
        (100.0, 1),
    ] {
        let end = (total as f64 * percent / 100.0) as u64;
        if stored < end {
            fill(&ledger, stored..end, total, callers).await?;
            stored = end;
            if end == total {
                review_some(&ledger, total as usize / 200).await?;
            }
        }
    }
    read(&ledger).await?;
    export(&ledger, total).await?;
    Ok(ledger.close().await?)
}
