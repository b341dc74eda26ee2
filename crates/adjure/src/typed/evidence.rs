//! What a record says about one question, in the caller's types.

use std::fmt;
use std::marker::PhantomData;

use adjure_core::{Confidence, Decision, Record, Values};
use serde_json::Value;

use super::Enumerated;

/// The distribution and confidence behind one answer whose outcomes are of type `O`.
///
/// A language model gives no numbers, so each may be absent. A value that a reviewer gave counts
/// as certain; the model's own numbers stay in the record.
pub struct Evidence<O> {
    probabilities: Option<Vec<f64>>,
    confidence: Option<Confidence>,
    score: Option<f64>,
    outcomes: PhantomData<fn() -> O>,
}

impl<O> Evidence<O> {
    /// How concentrated the distribution is, as the gate saw it. It is not the chance of being right.
    pub fn confidence(&self) -> Option<f64> {
        self.confidence.map(f64::from)
    }

    /// A rubric's mean level, counted from 0.
    pub fn score(&self) -> Option<f64> {
        self.score
    }
}

impl<O: Enumerated> Evidence<O> {
    /// The probability of `outcome`. For a `Vec` field, that it is among the picks.
    pub fn probability(&self, outcome: O) -> Option<f64> {
        self.probabilities.as_ref()?.get(outcome.index()).copied()
    }

    /// Every outcome with its probability, in declared order.
    pub fn distribution(&self) -> Option<Vec<(O, f64)>> {
        let probabilities = self.probabilities.as_ref()?.iter().copied();
        Some(O::all().into_iter().zip(probabilities).collect())
    }
}

impl<O: super::Rubric> Evidence<O> {
    /// The probability of `level` or a higher one.
    pub fn at_least(&self, level: O) -> Option<f64> {
        Some(
            self.probabilities
                .as_ref()?
                .iter()
                .skip(level.index())
                .sum(),
        )
    }
}

impl<O> Clone for Evidence<O> {
    fn clone(&self) -> Self {
        let probabilities = self.probabilities.clone();
        Self {
            probabilities,
            ..*self
        }
    }
}

impl<O> fmt::Debug for Evidence<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evidence")
            .field("probabilities", &self.probabilities)
            .field("confidence", &self.confidence())
            .field("score", &self.score)
            .finish()
    }
}

/// Where evidence is read from.
#[derive(Debug)]
pub struct Source<'a> {
    pub(super) decision: &'a Decision,
    pub(super) record: &'a Record,
    /// A reviewer's values, if they are the ones in force.
    pub(super) edited: Option<&'a Values>,
}

impl Source<'_> {
    /// The evidence for the question called `name`.
    pub fn evidence<O>(&self, name: &Value) -> Evidence<O> {
        let name = name.as_str().unwrap_or_default();
        let field = self.decision.field(name);
        let (probabilities, confidence, score) =
            match field.zip(self.edited.and_then(|values| values.get(name))) {
                Some((field, value)) => {
                    let certain = field.certain(value.clone());
                    (certain.probabilities, certain.confidence, certain.score)
                }
                None => (
                    (field.zip(self.record.probabilities.get(name))).and_then(|(field, by_key)| {
                        field
                            .outcomes()
                            .iter()
                            .map(|key| by_key.get(key).copied())
                            .collect()
                    }),
                    self.record.confidence.get(name).copied(),
                    self.record.scores.get(name).copied(),
                ),
            };
        Evidence {
            probabilities,
            confidence,
            score,
            outcomes: PhantomData,
        }
    }
}
