//! A model whose strengths are known, and a decision for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use adjure::text::plain;
use adjure::{Content, Distribution, Model, ModelError, Question, Reader, Reply, Request};
use async_trait::async_trait;
use indexmap::IndexMap;

pub const TREE: &str = r#"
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
pub struct Toy {
    name: &'static str,
    /// What its server calls it. With none, it runs here and has vectors.
    served_as: Option<&'static str>,
    asked: AtomicUsize,
}

impl Toy {
    pub fn new(name: &'static str, served_as: Option<&'static str>) -> Arc<Self> {
        let asked = AtomicUsize::new(0);
        Arc::new(Self {
            name,
            served_as,
            asked,
        })
    }

    pub fn local() -> Arc<Self> {
        Self::new("toy", None)
    }

    pub fn remote() -> Arc<Self> {
        Self::new("toy", Some("toy-1"))
    }

    /// How many requests it has had since the last call.
    pub fn asked(&self) -> usize {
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
