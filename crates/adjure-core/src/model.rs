//! The interface between a decision and whatever answers its questions.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::text::quoted;
use crate::{AnswerError, Answers, Content, Questions};

/// Anything that answers questions about a text.
#[async_trait]
pub trait Model: Send + Sync {
    /// The model as a user names it, such as `local` or `system-one:nimble`.
    fn name(&self) -> &str;

    /// Where the text goes: a URL with no secret in it, or `local`.
    fn endpoint(&self) -> &str;

    /// What the model can take on.
    fn abilities(&self) -> Abilities {
        Abilities::default()
    }

    /// Answers every question of `request`. Dropping the future abandons the work.
    async fn ask(&self, request: &Request) -> Result<Reply, ModelError>;

    /// Loads whatever `questions` will need, so that the first answer is as quick as the rest.
    /// It sends nothing to a remote model.
    async fn warm(&self, _questions: &Questions) -> Result<(), ModelError> {
        Ok(())
    }

    /// Why the model's answer to this question would say nothing, whatever the text.
    fn unusable(&self, _id: &str, _question: &crate::Question) -> Option<String> {
        None
    }

    /// What heads need of the model, if it runs in this process.
    fn reader(&self) -> Option<&dyn crate::Reader> {
        None
    }

    /// Exactly what [`ask`](Self::ask) would put to the model, without asking it.
    fn show(&self, request: &Request) -> Result<Value, ModelError> {
        Ok(json!(request))
    }
}

/// What a model can take on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abilities {
    /// It can fill a `text` question.
    pub writes_text: bool,
    /// A further question costs less than a further request, so every route's questions are
    /// asked along with the route.
    pub asks_ahead: bool,
    /// The most questions that it answers in one go. It splits a larger request itself.
    pub max_questions: usize,
    /// How many requests at once keep it busy.
    pub concurrency: usize,
}

impl Default for Abilities {
    fn default() -> Self {
        Self {
            writes_text: false,
            asks_ahead: false,
            max_questions: usize::MAX,
            concurrency: 8,
        }
    }
}

/// One input and the questions about it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Request {
    /// What is judged: a text, a JSON object or a JSON array.
    pub state: Content,
    /// Shared, since a decision asks the same questions of every input.
    pub questions: Arc<Questions>,
}

/// A model's answers to one request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    /// The model that really answered, as its server reported it.
    pub model: String,
    /// One answer per question.
    pub answers: Answers,
    /// What the request cost.
    pub usage: Usage,
}

/// Token counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Tokens read.
    pub input_tokens: u64,
    /// Tokens written.
    pub output_tokens: u64,
}

/// Why a model gave no answers. No message holds a key or the input text.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The model is misnamed, not installed, or does not accept the credentials.
    #[error("{0}")]
    Setup(String),
    /// The model cannot take this input or these questions. Asking again will not help.
    #[error("{0}")]
    Rejected(String),
    /// The input and questions are more than the model's stated limit.
    #[error("{0}")]
    TooLong(String),
    /// The model has too much to do.
    #[error("{message}")]
    Overloaded {
        /// Who said so.
        message: String,
        /// When to try again.
        retry_after: Option<Duration>,
    },
    /// The model could not be reached, took too long or failed.
    #[error("{0}")]
    Unavailable(String),
    /// The reply is not in the protocol's form.
    #[error("{0}")]
    Malformed(String),
    /// An answer contradicts itself or its question.
    #[error("the model's answer to {} cannot be used: {problem}", quoted(.question))]
    BadAnswer {
        /// The question's id.
        question: String,
        /// What is wrong with the answer.
        problem: AnswerError,
    },
}

impl ModelError {
    /// Whether the same request may work later. Only these errors count as an outage.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Overloaded { .. } | Self::Unavailable(_))
    }

    /// Whether the fault lies with this input or these questions.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Rejected(_) | Self::TooLong(_))
    }
}

impl AnswerError {
    /// Names the question that this answer was for.
    pub fn of(self, question: &str) -> ModelError {
        ModelError::BadAnswer {
            question: question.into(),
            problem: self,
        }
    }
}
