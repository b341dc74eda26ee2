//! The engine's side of the benchmarks in `benchmarks/peers/`.
//!
//! `engine_worker KIND PRECISION FOLDER` loads a model, then answers each line of its input,
//! a JSON list of sequences. Every step prints a line with the time that it took.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use adjure_engine::{Classifier, MarkerModel, Precision, SentenceEncoder, Sequence};
use serde::Deserialize;
use serde_json::json;

const USAGE: &str = "usage: engine_worker classifier|sentences|markers int8|f32 FOLDER";

#[derive(Deserialize)]
struct Item {
    ids: Vec<u32>,
    second_segment: Option<usize>,
    #[serde(default)]
    markers: Vec<usize>,
    #[serde(default)]
    kind: usize,
}

impl Item {
    fn sequence(self) -> Sequence {
        let Self {
            ids,
            second_segment,
            markers,
            kind,
        } = self;
        Sequence {
            second_segment: second_segment.unwrap_or(ids.len()),
            ids,
            markers,
            kind,
        }
    }
}

fn serve(
    started: Instant,
    run: impl Fn(&[Sequence]) -> Result<Vec<Vec<f32>>, adjure_engine::Error>,
) -> Result<(), Box<dyn Error>> {
    println!("{}", json!({"seconds": started.elapsed().as_secs_f64()}));
    for line in std::io::stdin().lines() {
        let batch: Vec<Item> = serde_json::from_str(&line?)?;
        let batch: Vec<_> = batch.into_iter().map(Item::sequence).collect();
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
        return Err(USAGE.into());
    };
    let precision = match precision.as_str() {
        "int8" => Precision::Int8,
        "f32" => Precision::F32,
        _ => return Err(USAGE.into()),
    };
    let (folder, started) = (Path::new(folder), Instant::now());
    match kind.as_str() {
        "classifier" => {
            let model = Classifier::load(folder, precision)?;
            serve(started, |batch| model.logits(batch))
        }
        "sentences" => {
            let model = SentenceEncoder::load(folder, precision)?;
            serve(started, |batch| model.vectors(batch))
        }
        "markers" => {
            let model = MarkerModel::load(folder, precision)?;
            serve(started, |batch| model.logits(batch))
        }
        _ => Err(USAGE.into()),
    }
}
