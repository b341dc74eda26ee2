//! What goes into learning, and what it says of itself.

use std::path::PathBuf;

use adjure_core::Values;
use adjure_learn::{Figures, Method, Tally};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::learn::Certificate;

/// An input with the values that a person gave it.
///
/// Labels that are passed to [`Decider::learn`](crate::Decider::learn) may certify, so they must be
/// a random sample of the inputs that the decision will see.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    /// The input, as it would be decided.
    pub input: Value,
    /// A value for some or all of the questions, and with routes the `route`.
    pub values: Values,
}

/// How far learning is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// What it is doing, in a word or three.
    pub step: &'static str,
    /// How much of that step is done.
    pub done: usize,
    /// How much there is.
    pub total: usize,
}

/// What learning chose, gained and proved.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    /// The decision's name.
    pub decision: String,
    /// The id of the `.learned` file. The same labels and history give the same id.
    pub learned: String,
    /// Where that file is, if the decider keeps one.
    pub path: Option<PathBuf>,
    /// What became of the labels.
    pub rows: RowCounts,
    /// One entry for each question that a model is asked.
    pub questions: Vec<QuestionReport>,
    /// The certificate, if `max_error` is set and was proven.
    pub certificate: Option<Certificate>,
    /// Whether the earlier heads and certificate stay, because this run proved less and its labels
    /// do not contradict them.
    pub kept: bool,
    /// Why there is none, if `max_error` is set.
    pub uncertified: Option<String>,
    /// About how many more fairly drawn labels a certificate needs, if more would help.
    pub labels_needed: Option<usize>,
    /// For each action, its true cases and how many were acted on as something else: among the
    /// certifying rows, or with no certificate in validation, as if `max_error` were not set.
    pub misses: Vec<Miss>,
    /// What else could be done.
    pub next_steps: Vec<String>,
}

/// What became of the labels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct RowCounts {
    /// Labels that were passed in.
    pub given: usize,
    /// Labels from the ledger's reviews.
    pub reviewed: usize,
    /// Reviews that no longer suit the decision's questions or input.
    pub outdated: usize,
    /// Repeats of a text, which count once.
    pub copies: usize,
    /// The rows that remain.
    pub distinct: usize,
    /// Those that may certify.
    pub fair: usize,
    /// Reviews that may not, because others around them were left unanswered.
    pub picked: usize,
    /// Fairly drawn rows that were rejected or skipped, and so count as mistakes.
    pub unanswered: usize,
    /// Rows that the model cannot read.
    pub unreadable: usize,
    /// Rows that were trained on.
    pub training: usize,
    /// Rows that the certificate rests on. With no certificate, they train too.
    pub certifying: usize,
}

/// What was learned for one question.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct QuestionReport {
    /// Its name, after its route and before its option if it has those.
    pub name: String,
    /// How many training rows label it.
    pub labels: usize,
    /// What its answers now come from.
    pub method: Method,
    /// The share of inputs on which the model is still asked.
    pub asks_model: f64,
    /// The model alone, on a sample of the training rows.
    pub before: Figures,
    /// What was learned, cross-validated on the training rows.
    pub after: Figures,
}

/// How often one action's true cases are acted on as something else.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Miss {
    /// The action, as `max_miss` names it.
    pub action: String,
    /// Its true cases, and those that were missed.
    pub cases: Tally,
    /// Its `max_miss`.
    pub bound: Option<f64>,
}
