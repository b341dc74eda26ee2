//! The engine's side of `benchmarks/peers.py`.
//!
//! `engine_worker classifier|sentences int8|f32 FOLDER` loads a model, then answers each
//! line of its input, a JSON list of token id lists. Every step prints a line with its time.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use adjure_engine::{Classifier, Precision, SentenceEncoder, Sequence};
use serde_json::json;

type Outputs = Result<Vec<Vec<f32>>, adjure_engine::Error>;

fn serve(started: Instant, run: impl Fn(&[Sequence]) -> Outputs) -> Result<(), Box<dyn Error>> {
    println!("{}", json!({"seconds": started.elapsed().as_secs_f64()}));
    for line in std::io::stdin().lines() {
        let batch: Vec<Vec<u32>> = serde_json::from_str(&line?)?;
        let batch: Vec<_> = batch.into_iter().map(Sequence::single).collect();
        let started = Instant::now();
        let outputs = run(&batch)?;
        let seconds = started.elapsed().as_secs_f64();
        println!("{}", json!({"seconds": seconds, "outputs": outputs}));
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [kind, precision, folder] = &arguments[..] else {
        return Err("usage: engine_worker classifier|sentences int8|f32 FOLDER".into());
    };
    let precision = if precision == "f32" {
        Precision::F32
    } else {
        Precision::Int8
    };
    let (folder, started) = (Path::new(folder), Instant::now());
    if kind == "classifier" {
        let model = Classifier::load(folder, precision)?;
        serve(started, |batch| model.logits(batch))
    } else {
        let model = SentenceEncoder::load(folder, precision)?;
        serve(started, |batch| model.vectors(batch))
    }
}
