//! What a model says to one question, and the checks on numbers that came from elsewhere.

use indexmap::IndexMap;
use serde_json::Value;

use crate::text::quoted;
use crate::{Confidence, Distribution, Kind, Probability};

/// Answers by question id.
pub type Answers = IndexMap<String, Answer>;

/// A model's answer to one question.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// A distribution over the question's outcomes.
    Estimate(Estimate),
    /// A language model's bare value: a boolean, an option key, a level index or a text.
    Value(Value),
    /// The model declined to answer.
    Refused,
    /// The model cannot read the input or the question, for this reason.
    Unreadable(String),
}

/// A distribution, with what the back end said about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    /// One probability per outcome.
    pub distribution: Distribution,
    /// The likeliest outcome. Where rounding left a tie, the one that the back end named.
    pub pick: usize,
    /// The back end's own confidence, by its own formula.
    pub reported_confidence: Option<Confidence>,
}

/// How an answer contradicts itself or its question.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum AnswerError {
    /// The question got no answer.
    #[error("the answer is missing")]
    Missing,
    /// A probability, confidence or score outside its range.
    #[error("the {what} {value} is out of range")]
    Range {
        /// Which number.
        what: &'static str,
        /// Its value.
        value: f64,
    },
    /// The probabilities are further from summing to 1 than rounding explains.
    #[error("the probabilities sum to {0}, not 1")]
    Sum(f64),
    /// An outcome that was offered has no probability.
    #[error("{} has no probability", quoted(.0))]
    MissingOutcome(String),
    /// An outcome that was not offered, or that is given twice.
    #[error("{} was not offered, or is given twice", quoted(.0))]
    UnknownOutcome(String),
    /// The named option is not the likeliest.
    #[error("it picks {} although {} is likelier", quoted(.picked), quoted(.likeliest))]
    NotLikeliest {
        /// The option named.
        picked: String,
        /// The option with the most probability.
        likeliest: String,
    },
    /// The score is not the distribution's mean.
    #[error("the score is {score} although the probabilities give {mean}")]
    NotTheMean {
        /// The score given.
        score: f64,
        /// The mean of the probabilities given.
        mean: f64,
    },
    /// An answer of another kind than the question.
    #[error("it is not an answer to this `{0}` question")]
    WrongKind(&'static str),
}

impl From<Distribution> for Answer {
    fn from(distribution: Distribution) -> Self {
        Self::Estimate(Estimate {
            pick: distribution.mode(),
            distribution,
            reported_confidence: None,
        })
    }
}

impl Answer {
    /// Checks a back end's probability of yes.
    pub fn noul(yes: f64, confidence: Option<f64>) -> Result<Self, AnswerError> {
        let distribution = Distribution::yes_no(unit("probability", yes)?);
        estimate(distribution.mode(), distribution, confidence)
    }

    /// Checks a back end's answer to a choice. `probabilities` may come in any order.
    pub fn choice<'a>(
        question: &Kind,
        choice: Option<&str>,
        probabilities: impl IntoIterator<Item = (&'a str, f64)>,
        confidence: Option<f64>,
    ) -> Result<Self, AnswerError> {
        let Kind::Choice(options) = question else {
            return Err(AnswerError::WrongKind(question.name()));
        };
        let given = in_order(question, probabilities, |key| options.get_index_of(key))?;
        let distribution = Distribution::new(given.clone())?;
        let mode = distribution.mode();
        let Some(choice) = choice else {
            return estimate(mode, distribution, confidence);
        };
        let unknown = || AnswerError::UnknownOutcome(choice.into());
        let pick = options.get_index_of(choice).ok_or_else(unknown)?;
        if given[mode] - given[pick] > rounding(given[mode]) + rounding(given[pick]) + NOISE {
            return Err(AnswerError::NotLikeliest {
                picked: choice.into(),
                likeliest: question.outcomes().swap_remove(mode),
            });
        }
        estimate(pick, distribution, confidence)
    }

    /// Checks a back end's answer to a rubric. `probabilities` are keyed `"0"` upwards.
    pub fn score<'a>(
        question: &Kind,
        score: Option<f64>,
        probabilities: impl IntoIterator<Item = (&'a str, f64)>,
        confidence: Option<f64>,
    ) -> Result<Self, AnswerError> {
        let Kind::Score(levels) = question else {
            return Err(AnswerError::WrongKind(question.name()));
        };
        let given = in_order(question, probabilities, |key| key.parse().ok())?;
        if let Some(score) = score {
            if !(-NOISE..=levels.len() as f64 - 1.0 + NOISE).contains(&score) {
                let (what, value) = ("score", score);
                return Err(AnswerError::Range { what, value });
            }
            let weighted = |f: fn(f64) -> f64| -> f64 {
                given
                    .iter()
                    .enumerate()
                    .map(|(i, p)| i as f64 * f(*p))
                    .sum()
            };
            let mean = weighted(|p| p);
            if (score - mean).abs() > rounding(score) + weighted(rounding) + NOISE {
                return Err(AnswerError::NotTheMean { score, mean });
            }
        }
        let distribution = Distribution::new(given)?;
        estimate(distribution.mode(), distribution, confidence)
    }

    /// The distribution, if the answer has one.
    pub fn distribution(&self) -> Option<&Distribution> {
        match self {
            Self::Estimate(estimate) => Some(&estimate.distribution),
            _ => None,
        }
    }

    /// Checks that this answers a question of the given kind.
    pub fn fits(&self, question: &Kind) -> Result<(), AnswerError> {
        let count = question.outcome_count();
        let fits = match (self, question) {
            (Self::Refused | Self::Unreadable(_), _) => true,
            (Self::Estimate(e), _) => e.distribution.as_slice().len() == count && e.pick < count,
            (Self::Value(value), Kind::Noul { .. }) => value.is_boolean(),
            (Self::Value(value), Kind::Text) => value.is_string(),
            (Self::Value(value), Kind::Score(_)) => {
                value.as_u64().is_some_and(|i| i < count as u64)
            }
            (Self::Value(value), Kind::Choice(options)) => {
                value.as_str().is_some_and(|key| options.contains_key(key))
            }
        };
        fits.ok_or(AnswerError::WrongKind(question.name()))
    }
}

/// What floating-point arithmetic alone can add to a number.
const NOISE: f64 = 1e-9;

fn unit(what: &'static str, value: f64) -> Result<Probability, AnswerError> {
    if (-NOISE..=1.0 + NOISE).contains(&value) {
        Ok(Probability::saturating(value))
    } else {
        Err(AnswerError::Range { what, value })
    }
}

fn estimate(
    pick: usize,
    distribution: Distribution,
    confidence: Option<f64>,
) -> Result<Answer, AnswerError> {
    Ok(Answer::Estimate(Estimate {
        distribution,
        pick,
        reported_confidence: confidence.map(|c| unit("confidence", c)).transpose()?,
    }))
}

/// How far printing may have moved a number: half its last decimal, counting at least two.
/// A number with many digits may have been an `f32`, so the floor is 1e-6.
fn rounding(value: f64) -> f64 {
    [1e2, 1e3, 1e4, 1e5]
        .into_iter()
        .find(|scale| (value * scale).round() / scale == value)
        .map_or(1e-6, |scale| 0.5 / scale)
}

/// Puts keyed probabilities in the question's order and checks their sum.
fn in_order<'a>(
    question: &Kind,
    probabilities: impl IntoIterator<Item = (&'a str, f64)>,
    position: impl Fn(&str) -> Option<usize>,
) -> Result<Vec<f64>, AnswerError> {
    let mut slots = vec![None; question.outcome_count()];
    for (key, p) in probabilities {
        match position(key).and_then(|i| slots.get_mut(i)) {
            Some(slot @ None) => *slot = Some(unit("probability", p)?.get()),
            _ => return Err(AnswerError::UnknownOutcome(key.into())),
        }
    }
    if let Some(i) = slots.iter().position(Option::is_none) {
        return Err(AnswerError::MissingOutcome(
            question.outcomes().swap_remove(i),
        ));
    }
    let given: Vec<f64> = slots.into_iter().flatten().collect();
    let sum: f64 = given.iter().sum();
    // A zero can only have been rounded down, so it explains a short sum and never a long one.
    let movable = given.iter().filter(|p| sum < 1.0 || **p > 0.0);
    if (sum - 1.0).abs() > movable.map(|p| rounding(*p)).sum::<f64>() + 1e-6 {
        return Err(AnswerError::Sum(sum));
    }
    Ok(given)
}
