//! Learning through the pipeline, with a toy model whose strengths are known.

mod certificates;
mod file;
mod heads;
#[cfg(feature = "ledger")]
mod reviews;
mod toy;

use std::path::PathBuf;
use std::sync::Arc;

use adjure::learn::{Label, Report};
use adjure::text::plain;
use adjure::{Decider, Decision, Format, Status};
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use tempfile::TempDir;

use self::toy::{TREE, Toy};

const TREES: [&str; 3] = ["ash", "birch", "cedar"];
const FILLERS: [&str; 8] = ["old", "tall", "wet", "bare", "near", "far", "thin", "dark"];

fn label(input: impl Into<Value>, values: Value) -> Label {
    let (input, values) = (input.into(), values.as_object().unwrap().clone());
    Label { input, values }
}

/// Texts that name their tree with a chance of `named`, and whose hint is right with a chance of
/// `hinted`.
fn trees(seed: u64, rows: usize, named: f64, hinted: f64) -> Vec<Label> {
    let mut random = Random::seed_from_u64(seed);
    let row = |n: usize| {
        let tree = random.random_range(0..3);
        let word = if random.random_bool(named) {
            TREES[tree]
        } else {
            "tree"
        };
        let [a, b, c] = [(); 3].map(|()| FILLERS[random.random_range(0..8)]);
        let hint = (tree + usize::from(!random.random_bool(hinted))) % 3;
        let text = format!("{a} {b} {c} {word} {seed}-{n} #{hint}");
        label(text, json!({"tree": TREES[tree]}))
    };
    (0..rows).map(row).collect()
}

/// Texts that a head gets right, and the model often wrong.
fn named_trees(seed: u64, rows: usize) -> Vec<Label> {
    trees(seed, rows, 1.0, 0.6)
}

fn decider(source: &str, model: Arc<Toy>) -> Decider {
    Decider::on(
        Decision::parse(source, Format::Toml, "tree").unwrap(),
        model,
    )
}

async fn learn(decider: &Decider, labels: Vec<Label>) -> Report {
    decider.learn(labels, |_| {}).await.unwrap()
}

/// How many of `labels` are decided with no review.
async fn automated(decider: &Decider, labels: &[Label]) -> usize {
    let mut count = 0;
    for label in labels {
        let record = decider.decide(label.input.clone()).await.unwrap();
        count += usize::from(record.status == Status::Decided);
    }
    count
}

/// A folder, and the place in it for a `.learned` file.
fn place() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("tree.learned");
    (folder, path)
}

#[track_caller]
fn says(text: Option<impl AsRef<str>>, words: &str) {
    let text = text.as_ref().map_or("nothing", AsRef::as_ref);
    assert!(text.contains(words), "no `{words}` in: {text}");
}
