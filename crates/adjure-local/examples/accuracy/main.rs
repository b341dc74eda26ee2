//! Measures the built-in model's zero-shot answers against labels.
//!
//! ```sh
//! cargo run --release -p adjure-local --example accuracy -- DATA/*/ --split test
//! cargo run --release -p adjure-local --example accuracy -- benchmarks/probes/*.toml
//! cargo run --release -p adjure-local --example accuracy -- DATA/*/ --rows 400 --fit
//! ```

mod figures;
mod fit;
mod tasks;

use std::path::PathBuf;

use adjure_core::{Distribution, Model};
use adjure_local::{LocalModel, Precision};
use clap::Parser;

use crate::figures::{judge, mean, pick, print_header, report};
use crate::tasks::{Task, read};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
struct Args {
    /// Folders with `question.json` and `SPLIT.csv` (columns `text` and `label`), or probe files
    #[arg(required = true)]
    tasks: Vec<PathBuf>,
    #[arg(long, default_value = "train")]
    split: String,
    /// The most rows of each task
    #[arg(long, default_value_t = usize::MAX)]
    rows: usize,
    #[arg(long, default_value = "local")]
    model: String,
    /// Compare int8 with f32, and not with the labels
    #[arg(long)]
    against_f32: bool,
    /// Fit the constants on the training rows, and check the fit on each task left out of it
    #[arg(long, conflicts_with_all = ["split", "against_f32"])]
    fit: bool,
    /// Print each wrong answer
    #[arg(long)]
    mistakes: bool,
}

#[tokio::main]
async fn main() -> Result<()> {
    let args = Args::parse();
    let model = LocalModel::named(&args.model)?.with_precision(Precision::Int8);
    if args.against_f32 {
        return against_f32(&args, &model).await;
    }
    if args.fit {
        return fit::run(&args, &model).await;
    }
    print_header();
    for path in &args.tasks {
        let (mut all, tasks) = (Vec::new(), read(path, &args)?);
        for task in &tasks {
            all.extend(judge(task, &answer(&model, task).await?, args.mistakes));
        }
        report(&tasks::name(path), &tasks[0].question.kind, &all);
    }
    Ok(())
}

async fn answer(model: &LocalModel, task: &Task) -> Result<Vec<Option<Distribution>>> {
    task.ask(model, async |request| {
        let reply = model.ask(&request).await?;
        Ok(reply.answers[0].distribution().cloned())
    })
    .await
}

async fn against_f32(args: &Args, int8: &LocalModel) -> Result<()> {
    let f32 = int8.clone().with_precision(Precision::F32);
    let (mut same, mut errors) = (Vec::new(), Vec::new());
    for path in &args.tasks {
        for task in read(path, args)? {
            let (ours, exact) = (answer(int8, &task).await?, answer(&f32, &task).await?);
            for (a, b) in ours.iter().flatten().zip(exact.iter().flatten()) {
                same.push(pick(&task.question.kind, a).0 == pick(&task.question.kind, b).0);
                let gaps = a.as_slice().iter().zip(b.as_slice());
                errors.push(gaps.map(|(a, b)| (a - b).abs()).fold(0.0, f64::max));
            }
        }
    }
    println!(
        "{} rows: {:.1}% of picks unchanged; the largest probability error of a row is {:.4} on average",
        same.len(),
        100.0 * mean(same.iter().copied()),
        mean(errors.into_iter()),
    );
    Ok(())
}
