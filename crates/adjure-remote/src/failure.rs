//! Why an attempt failed, whether another may succeed, and what the user is told.

use std::time::Duration;

use adjure_core::{AnswerError, Content, ModelError};
use adjure_wire::Complaint;
use serde_json::Value;

use crate::target::Target;

/// The most of a server's own words that an error repeats.
const MAX_WORDS_CHARS: usize = 300;
/// A run of this many characters in common counts as a quotation of the input.
const QUOTE_CHARS: usize = 16;

pub(crate) enum Failure {
    /// The connection failed or timed out.
    Broken(String),
    /// The server said no.
    Status(Refusal),
    /// Asking again will not help.
    Final(ModelError),
}

pub(crate) struct Refusal {
    pub status: u16,
    pub complaint: Complaint,
    pub retry_after: Option<Duration>,
    /// OpenAI's `x-should-retry`, which overrides the status.
    pub should_retry: Option<bool>,
}

impl Failure {
    /// A failure that a server reported in the body of a success.
    pub fn status(status: u16, complaint: Complaint) -> Self {
        Self::Status(Refusal {
            status,
            complaint,
            retry_after: None,
            should_retry: None,
        })
    }

    pub fn may_pass(&self) -> bool {
        match self {
            Self::Broken(_) => true,
            Self::Status(refusal) => refusal.should_retry.unwrap_or(refusal.is_outage()),
            Self::Final(_) => false,
        }
    }

    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Status(refusal) => refusal.retry_after,
            _ => None,
        }
    }

    pub fn into_error(self, target: &Target, state: &Content) -> ModelError {
        match self {
            Self::Broken(message) => ModelError::Unavailable(message),
            Self::Status(refusal) => refusal.to_error(target, state),
            Self::Final(ModelError::BadAnswer {
                question,
                problem: AnswerError::UnknownOutcome(outcome),
            }) => {
                // The only words in such an error that are the server's own.
                let shown = Some(target.redact(&outcome)).filter(|words| !quotes(words, state));
                AnswerError::UnknownOutcome(shown.unwrap_or("***".into())).of(&question)
            }
            Self::Final(error) => error,
        }
    }
}

impl Refusal {
    /// llama.cpp's 501 means that the model cannot decide at all.
    fn is_outage(&self) -> bool {
        matches!(self.status, 408 | 409 | 429 | 500 | 502..) && !self.complaint.is_out_of_credit()
    }

    /// Whether the server refused the request for its `field`.
    pub fn is_about(&self, field: &str) -> bool {
        let words = self.complaint.message.as_deref();
        self.status == 400 && words.is_some_and(|words| words.contains(field))
    }

    /// The server's words on one line, with no key. Words that quote the input are dropped.
    pub fn words(&self, target: &Target, state: &Content) -> Option<String> {
        let words = target.redact(self.complaint.message.as_deref()?);
        let words: String = words.chars().take(MAX_WORDS_CHARS).collect();
        let line = words.replace(char::is_control, " ").trim().to_owned();
        (!line.is_empty() && !quotes(&words, state)).then_some(line)
    }

    fn to_error(&self, target: &Target, state: &Content) -> ModelError {
        let Self {
            status, complaint, ..
        } = self;
        let answered = format!("`{}` answered {status}", target.endpoint);
        let said = match self.words(target, state) {
            Some(words) => format!("{answered}: {}", words.trim_end_matches('.')),
            None => answered.clone(),
        };
        let setup = |said: &str, advice: &str| ModelError::Setup(format!("{said}; {advice}"));
        match status {
            300..=399 => setup(
                &answered,
                "redirects are not followed, so give the final URL",
            ),
            // A server may show part of the key that it refused, so its words are left out.
            401 | 403 => setup(&answered, &target.key_advice),
            _ if *status == 402 || complaint.is_out_of_credit() => {
                setup(&answered, "the account has no credit left")
            }
            _ if matches!(status, 404 | 405 | 501) || complaint.is_unknown_model() => {
                setup(&said, "check the model's name and base URL")
            }
            429 | 529 => ModelError::Overloaded {
                message: format!("{said}; try later, or lower `ADJURE_MODEL_CONCURRENCY`"),
                retry_after: self.retry_after,
            },
            _ if self.is_outage() => ModelError::Unavailable(said),
            _ if *status == 413 || complaint.is_too_long() => {
                ModelError::TooLong(format!("{said}; shorten the input or the questions"))
            }
            200 => ModelError::Malformed(said),
            _ => ModelError::Rejected(said),
        }
    }
}

/// Whether `words` repeat any text of `state`, or a run of it.
fn quotes(words: &str, state: &Content) -> bool {
    match state {
        Value::String(text) => {
            let starts: Vec<usize> = words.char_indices().map(|(at, _)| at).collect();
            let mut runs = starts.windows(QUOTE_CHARS + 1);
            // A word or two in common is chance.
            (text.len() >= 8 && words.contains(text.as_str()))
                || runs.any(|run| text.contains(&words[run[0]..run[QUOTE_CHARS]]))
        }
        Value::Array(items) => items.iter().any(|item| quotes(words, item)),
        Value::Object(fields) => fields.values().any(|field| quotes(words, field)),
        _ => false,
    }
}
