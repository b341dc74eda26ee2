//! From a question's answer to its value and confidence.

use serde_json::Value;

use crate::{
    Answer, AnswerError, Answers, Confidence, Field, Kind, ModelError, QuestionType, escalate,
    level, verdict,
};

/// What one question's answer comes to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    /// The verdict, pick, level, picks or text. There is none if the model did not answer.
    pub value: Option<Value>,
    /// One probability per outcome. For a `multi`, each option's probability of yes.
    pub probabilities: Option<Vec<f64>>,
    /// A rubric's mean.
    pub score: Option<f64>,
    /// The level before escalation, if it was raised, and the probability that raised it.
    pub escalated_from: Option<(usize, f64)>,
    /// The confidence by Adjure's formula.
    pub confidence: Option<Confidence>,
    /// The back end's own number.
    pub reported_confidence: Option<Confidence>,
    /// Why the model could not read the input.
    pub unreadable: Option<String>,
}

impl Field {
    /// Takes this question's value from a model's answers.
    pub fn read(&self, answers: &Answers) -> Result<Reading, ModelError> {
        let read_one = |id: &str, kind: &Kind| {
            let answer = answers.get(id).ok_or_else(|| AnswerError::Missing.of(id))?;
            answer.fits(kind).map_err(|error| error.of(id))?;
            Ok(self.read_answer(answer, kind))
        };
        if self.question_type() != QuestionType::Multi {
            return read_one(self.name(), self.kind());
        }
        let yes_no = Kind::Noul {
            yes: None,
            no: None,
        };
        let ids = self.asked_ids();
        let options: Vec<Reading> = ids
            .iter()
            .map(|id| read_one(id, &yes_no))
            .collect::<Result<_, ModelError>>()?;
        let verdicts: Option<Vec<bool>> = options
            .iter()
            .map(|o| o.value.as_ref()?.as_bool())
            .collect();
        let picks = |verdicts: Vec<bool>| {
            (0..verdicts.len())
                .filter(|i| verdicts[*i])
                .map(|i| self.value(i))
                .collect()
        };
        Ok(Reading {
            value: verdicts.map(picks),
            probabilities: options
                .iter()
                .map(|o| Some(o.probabilities.as_ref()?[1]))
                .collect(),
            // `None` sorts first, so one option without a confidence leaves the whole without.
            confidence: options.iter().map(|o| o.confidence).min().flatten(),
            reported_confidence: options
                .iter()
                .map(|o| o.reported_confidence)
                .min()
                .flatten(),
            unreadable: options.iter().find_map(|o| o.unreadable.clone()),
            ..Reading::default()
        })
    }

    fn read_answer(&self, answer: &Answer, kind: &Kind) -> Reading {
        let mut reading = Reading::default();
        match answer {
            Answer::Refused => {}
            Answer::Unreadable(why) => reading.unreadable = Some(why.clone()),
            Answer::Value(Value::Bool(yes)) if self.def().scale.is_some() => {
                reading.value = Some(self.value(usize::from(*yes)));
            }
            Answer::Value(value) => {
                reading.value = Some(value.clone()).filter(|v| !crate::is_blank(v))
            }
            Answer::Estimate(estimate) => {
                let distribution = &estimate.distribution;
                let (value, confidence) = match kind {
                    Kind::Noul { .. } => {
                        let (yes, confidence) = verdict(distribution.yes(), self.threshold());
                        let scaled = self
                            .def()
                            .scale
                            .map(|scale| distribution.yes().get() * scale);
                        (scaled.map_or(yes.into(), Value::from), confidence)
                    }
                    Kind::Score(levels) => {
                        let taken = level(distribution.mean(), levels.len());
                        let at = self.def().escalate_at;
                        let raised = at.and_then(|at| escalate(taken, distribution.as_slice(), at));
                        reading.score = Some(distribution.mean());
                        reading.escalated_from = raised.map(|(_, tail)| (taken, tail));
                        (
                            raised.map_or(taken, |(level, _)| level).into(),
                            distribution.ordinal(taken),
                        )
                    }
                    _ => (self.value(estimate.pick), distribution.peak()),
                };
                reading.value = Some(value);
                reading.confidence = Some(confidence);
                reading.probabilities = Some(distribution.as_slice().to_vec());
                reading.reported_confidence = estimate.reported_confidence;
            }
        }
        reading
    }

    /// The reading of a value that a person gave, which counts as certain.
    pub fn certain(&self, value: Value) -> Reading {
        let picks = self.picks(&value);
        let mut probabilities: Vec<f64> = (0..self.outcomes().len())
            .map(|i| f64::from(picks.contains(&i)))
            .collect();
        if let (Some(scale), Some(number)) = (self.def().scale, value.as_f64()) {
            probabilities = vec![1.0 - number / scale, number / scale];
        }
        Reading {
            score: value
                .as_f64()
                .filter(|_| self.question_type() == QuestionType::Score),
            value: Some(value),
            probabilities: Some(probabilities),
            confidence: Some(Confidence::ONE),
            reported_confidence: Some(Confidence::ONE),
            ..Reading::default()
        }
    }

    /// The confidence that is compared with a bar. The protocols report none for a yes/no, so
    /// its own is used whatever the source.
    pub(crate) fn confidence(
        &self,
        reading: &Reading,
        source: crate::ConfidenceSource,
    ) -> Option<Confidence> {
        match (source, self.question_type()) {
            (crate::ConfidenceSource::Reported, QuestionType::Choice | QuestionType::Score) => {
                reading.reported_confidence
            }
            _ => reading.confidence,
        }
    }
}
