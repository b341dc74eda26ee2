//! How one learned question is answered.

use adjure_core::{Answer, AnswerError, Distribution};
use serde::{Deserialize, Serialize};

use crate::Features;
use crate::blend::{Blend, Signals, ordered, softmax};
use crate::head::Head;

/// What a question's answers come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// The model's own answer, unchanged.
    ZeroShot,
    /// The model's answer, with calibrated probabilities.
    Calibrated,
    /// A head alone. The model is never asked.
    Head,
    /// A head, blended with the model's answer unless the head is sure.
    HeadAndModel,
}

impl Method {
    /// Whether it needs the input's [`Features`].
    pub fn has_head(self) -> bool {
        matches!(self, Self::Head | Self::HeadAndModel)
    }
}

/// What the model said, with no labels, to one question about one text.
#[derive(Clone, Debug, PartialEq)]
pub struct Opinion {
    /// Its answer.
    pub answer: Answer,
    /// For a yes/no or a rubric, the entailment logits behind it, if the model shows them.
    pub logits: Vec<f32>,
}

impl Opinion {
    /// The signals of a blend: the head's logits, the answer's logarithm and the model's logits.
    pub(crate) fn signals(&self, head: Option<Vec<f32>>) -> Option<Signals> {
        let shares = self.answer.distribution()?.as_slice();
        // Servers round to zero, and a zero must not be beyond correction.
        let logarithms = shares.iter().map(|p| (p + 1e-5).ln() as f32).collect();
        let logits = self.logits.iter().map(|x| ordered(*x, shares.len()));
        Some(head.into_iter().chain([logarithms]).chain(logits).collect())
    }
}

/// What was learned for one question. The default leaves the model's answer as it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recipe {
    pub(crate) head: Option<Head>,
    pub(crate) blend: Option<Blend>,
    /// From this probability up, the head answers without the model.
    pub(crate) sure_from: Option<f64>,
}

impl Recipe {
    /// What the answers come from.
    pub fn method(&self) -> Method {
        match (&self.head, &self.blend) {
            (None, None) => Method::ZeroShot,
            (None, Some(_)) => Method::Calibrated,
            (Some(_), None) => Method::Head,
            (Some(_), Some(_)) => Method::HeadAndModel,
        }
    }

    /// The answer, if it can be had without the model.
    pub fn answer_alone(&self, features: &Features) -> Option<Answer> {
        let shares = softmax(&self.head.as_ref()?.logits(features));
        let alone = self.blend.is_none() || is_sure(&shares, self.sure_from);
        Some(Distribution::new(shares).ok().filter(|_| alone)?.into())
    }

    /// The answer, given the model's. One with no distribution is passed on as it is.
    pub fn answer(
        &self,
        features: Option<&Features>,
        opinion: Opinion,
    ) -> Result<Answer, AnswerError> {
        let head = self.head.as_ref().zip(features);
        let signals = opinion.signals(head.map(|(head, features)| head.logits(features)));
        match self.blend.as_ref().zip(signals) {
            Some((blend, signals)) => {
                Ok(Distribution::new(softmax(&blend.logits(&signals)))?.into())
            }
            None => Ok(opinion.answer),
        }
    }
}

pub(crate) fn is_sure(shares: &[f64], sure_from: Option<f64>) -> bool {
    sure_from.is_some_and(|from| shares.iter().any(|share| *share >= from))
}
