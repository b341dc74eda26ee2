//! Learning through the pipeline, with a toy model whose strengths are known.

mod certificates;
mod file;
mod heads;
#[cfg(feature = "ledger")]
mod reviews;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use adjure::learn::{Label, Report};
use adjure::text::plain;
use adjure::{
    Content, Decider, Decision, Distribution, Format, Model, ModelError, Question, Reader, Reply,
    Request, Status,
};
use async_trait::async_trait;
use indexmap::IndexMap;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use tempfile::TempDir;

const TREES: [&str; 3] = ["ash", "birch", "cedar"];
const FILLERS: [&str; 8] = ["old", "tall", "wet", "bare", "near", "far", "thin", "dark"];

const TREE: &str = r#"
[questions.tree]
type = "choice"
instructions = "Which tree is it?"
criteria = { ash = "ash", birch = "birch", cedar = "cedar" }

[gate]
max_error = 0.05
audit = 0
"#;

/// Reads texts like `old ash 17 #2`. Its vectors count the letters before the `#`, and its own
/// answer is, with far too much confidence, the outcome after it.
struct Toy {
    name: &'static str,
    /// What its server calls it. With none, it runs here and has vectors.
    served_as: Option<&'static str>,
    asked: AtomicUsize,
}

impl Toy {
    fn new(name: &'static str, served_as: Option<&'static str>) -> Arc<Self> {
        let asked = AtomicUsize::new(0);
        Arc::new(Self {
            name,
            served_as,
            asked,
        })
    }

    fn local() -> Arc<Self> {
        Self::new("toy", None)
    }

    fn remote() -> Arc<Self> {
        Self::new("toy", Some("toy-1"))
    }

    /// How many requests it has had since the last call.
    fn asked(&self) -> usize {
        self.asked.swap(0, Relaxed)
    }
}

#[async_trait]
impl Model for Toy {
    fn name(&self) -> &str {
        self.name
    }

    fn endpoint(&self) -> &str {
        "local"
    }

    fn reader(&self) -> Option<&dyn Reader> {
        self.served_as.is_none().then_some(self)
    }

    async fn ask(&self, request: &Request) -> Result<Reply, ModelError> {
        self.asked.fetch_add(1, Relaxed);
        let text = plain(&request.state);
        let hint: usize = text.split_once('#').map_or(0, |(_, n)| n.parse().unwrap());
        let answers = request.questions.iter().map(|(id, question)| {
            let mut logits = vec![0.0; question.kind.outcome_count()];
            logits[hint % question.kind.outcome_count()] = 8.0;
            (
                id.clone(),
                Distribution::from_logits(&logits).unwrap().into(),
            )
        });
        Ok(Reply {
            model: self.served_as.unwrap_or(self.name).into(),
            answers: answers.collect(),
            ..Reply::default()
        })
    }
}

#[async_trait]
impl Reader for Toy {
    async fn identity(&self) -> Result<String, ModelError> {
        Ok(self.name.into())
    }

    fn text(&self, state: &Content) -> String {
        plain(state).split('#').next().unwrap().into()
    }

    fn passages(&self, question: &Question) -> Vec<String> {
        question.kind.outcomes()
    }

    async fn unreadable(&self, state: &Content) -> Result<Option<String>, ModelError> {
        Ok((!plain(state).is_ascii()).then(|| "it is not English".into()))
    }

    async fn vector(&self, state: &Content) -> Result<Vec<f32>, ModelError> {
        let mut vector = [0.01_f32; 26];
        for letter in self.text(state).bytes().filter(u8::is_ascii_lowercase) {
            vector[usize::from(letter - b'a')] += 1.0;
        }
        let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt();
        Ok(vector.iter().map(|x| x / length).collect())
    }

    async fn vectors(&self, states: &[Content]) -> Result<Vec<Vec<f32>>, ModelError> {
        futures_util::future::try_join_all(states.iter().map(|state| self.vector(state))).await
    }

    async fn ask_with_logits(
        &self,
        request: &Request,
    ) -> Result<(Reply, IndexMap<String, Vec<f32>>), ModelError> {
        Ok((self.ask(request).await?, IndexMap::new()))
    }
}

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
