//! Measures the built-in model's zero-shot answers against labels.
//!
//! ```sh
//! cargo run --release -p adjure-local --example accuracy -- DATA/* --split test
//! cargo run --release -p adjure-local --example accuracy -- benchmarks/probes/*.toml
//! ```

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use adjure_core::{
    Distribution, Kind, Model, Probability, Question, Questions, Request, level, verdict,
};
use adjure_local::{LocalModel, Precision};
use clap::Parser;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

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
    /// Print each wrong answer
    #[arg(long)]
    mistakes: bool,
}

struct Task {
    name: String,
    question: Question,
    /// Each text with its label.
    rows: Vec<(String, String)>,
}

/// One row's outcome. An unreadable text has no pick, and counts as wrong and unsure.
struct Outcome {
    label: usize,
    pick: Option<usize>,
    confident: bool,
}

#[tokio::main]
async fn main() -> Result<()> {
    let args = Args::parse();
    let model = LocalModel::named(&args.model)?.with_precision(Precision::Int8);
    if args.against_f32 {
        return against_f32(&args, &model).await;
    }
    println!(
        "| Task | Rows | Accuracy | Balanced | Mean error | Confident | Confident and wrong | Unreadable | ms a row |"
    );
    println!("{}|", "| --- ".repeat(9));
    for path in &args.tasks {
        let (mut all, mut seconds) = (Vec::new(), 0.0);
        let tasks = read(path, &args)?;
        for task in &tasks {
            let start = Instant::now();
            let answers = answer(&model, task).await?;
            seconds += start.elapsed().as_secs_f64();
            all.extend(judge(task, &answers, args.mistakes)?);
        }
        report(path, &tasks, &all, seconds);
    }
    Ok(())
}

fn read(path: &Path, args: &Args) -> Result<Vec<Task>> {
    if path.is_dir() {
        let question = std::fs::read_to_string(path.join("question.json"))?;
        let file = path.join(format!("{}.csv", args.split));
        let rows = csv::Reader::from_path(file)?.into_deserialize();
        return Ok(vec![Task {
            name: path.display().to_string(),
            question: question_of(&serde_json::from_str(&question)?)?,
            rows: rows.take(args.rows).collect::<csv::Result<_>>()?,
        }]);
    }
    let probes: BTreeMap<String, Value> = toml::from_str(&std::fs::read_to_string(path)?)?;
    let task = |(name, probe): (String, Value)| {
        let texts: BTreeMap<String, Vec<String>> = serde_json::from_value(probe["rows"].clone())?;
        let rows = texts
            .into_iter()
            .flat_map(|(label, texts)| texts.into_iter().map(move |text| (text, label.clone())));
        Ok(Task {
            name,
            question: question_of(&probe["question"])?,
            rows: rows.collect(),
        })
    };
    probes.into_iter().map(task).collect()
}

fn question_of(json: &Value) -> Result<Question> {
    let kind = match json["type"].as_str() {
        Some("choice") => Kind::choice(&json["criteria"]),
        Some("score") => Kind::score(&json["criteria"]),
        _ => Kind::noul(&json["criteria"]),
    };
    Ok(Question::new(json["instructions"].clone(), kind?))
}

async fn answer(model: &LocalModel, task: &Task) -> Result<Vec<Option<Distribution>>> {
    let questions = Arc::new(Questions::from([(
        "response".into(),
        task.question.clone(),
    )]));
    let answers = stream::iter(&task.rows).map(|(text, _)| {
        let request = Request {
            state: text.as_str().into(),
            questions: questions.clone(),
        };
        async move {
            Ok(model.ask(&request).await?.answers[0]
                .distribution()
                .cloned())
        }
    });
    let answers = answers.buffered(model.abilities().concurrency);
    answers.try_collect().await
}

/// The outcome that a decision would take, and whether its confidence is 0.8 or more.
fn pick(kind: &Kind, distribution: &Distribution) -> (usize, bool) {
    let (pick, confidence) = match kind {
        Kind::Noul { .. } => {
            let (yes, confidence) = verdict(distribution.yes(), Probability::HALF);
            (yes.into(), confidence)
        }
        Kind::Score(levels) => {
            let level = level(distribution.mean(), levels.len());
            (level, distribution.ordinal(level))
        }
        _ => (distribution.mode(), distribution.peak()),
    };
    (pick, confidence.get() >= 0.8)
}

fn judge(task: &Task, answers: &[Option<Distribution>], mistakes: bool) -> Result<Vec<Outcome>> {
    let (kind, keys) = (&task.question.kind, task.question.kind.outcomes());
    let outcome = |((text, key), answer): (&(String, String), &Option<Distribution>)| {
        let label = keys.iter().position(|known| known == key);
        let label = label.ok_or_else(|| format!("`{key}` is no outcome of {}", task.name))?;
        let (pick, confident) = answer.as_ref().map(|d| pick(kind, d)).unzip();
        if mistakes && pick != Some(label) {
            let given = pick.zip(answer.as_ref());
            let given = given.map(|(i, d)| format!("{} {:.2}", keys[i], d.as_slice()[i]));
            eprintln!("{}: {text:?} is {key}, not {given:?}", task.name);
        }
        Ok(Outcome {
            label,
            pick,
            confident: confident == Some(true),
        })
    };
    task.rows.iter().zip(answers).map(outcome).collect()
}

fn mean(numbers: impl Iterator<Item = impl Into<f64>>) -> f64 {
    let (sum, count) = numbers.fold((0.0, 0.0), |(sum, n), x| (sum + x.into(), n + 1.0));
    sum / count
}

fn report(path: &Path, tasks: &[Task], all: &[Outcome], seconds: f64) {
    let right = |row: &Outcome| row.pick == Some(row.label);
    let share = |test: &dyn Fn(&Outcome) -> bool| 100.0 * mean(all.iter().map(test));
    let recall = |label| mean(all.iter().filter(|row| row.label == label).map(right));
    let (balanced, error) = match &tasks[0].question.kind {
        Kind::Noul { .. } => (format!("{:.3}", (recall(0) + recall(1)) / 2.0), "".into()),
        Kind::Score(levels) => {
            let error = |row: &Outcome| row.pick.unwrap_or(levels.len() / 2).abs_diff(row.label);
            let error = mean(all.iter().map(|row| error(row) as f64));
            ("".into(), format!("{error:.3}"))
        }
        _ => Default::default(),
    };
    println!(
        "| {} | {} | {:.3} | {balanced} | {error} | {:.1}% | {:.1}% | {:.1}% | {:.0} |",
        path.file_stem().unwrap_or_default().display(),
        all.len(),
        share(&right) / 100.0,
        share(&|row| row.confident),
        share(&|row| row.confident && !right(row)),
        share(&|row| row.pick.is_none()),
        1000.0 * seconds / all.len() as f64,
    );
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
