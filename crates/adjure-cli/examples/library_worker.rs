//! The library's side of `benchmarks/peers/wide.py`.
//!
//! `library_worker FILE TEXTS CALLERS` decides a JSON list of texts, that many at once, with a
//! ledger in the current folder. It prints the seconds taken once the models were loaded.

use std::error::Error;
use std::time::Instant;

use adjure::{Decider, Ledger};
use futures_util::{StreamExt, stream};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [file, texts, callers] = &arguments[..] else {
        return Err("usage: library_worker FILE TEXTS CALLERS".into());
    };
    let texts: Vec<String> = serde_json::from_slice(&std::fs::read(texts)?)?;
    let decider = Decider::load(file)?.with_ledger(Ledger::open("adjure.db").await?);
    decider.warm().await?;
    let started = Instant::now();
    let decisions = stream::iter(texts).map(|text| decider.decide(text));
    let mut decisions = decisions.buffer_unordered(callers.parse()?);
    while let Some(record) = decisions.next().await {
        record?;
    }
    println!("{}", started.elapsed().as_secs_f64());
    Ok(())
}
