//! The zero-shot method: what each kind of question asks the models, and what it makes of the
//! numbers. Nothing here runs a model.

mod choice;
mod constants;
mod disguise;
mod noul;
mod score;

use adjure_core::text::quoted;
use adjure_core::{
    AnswerError, Distribution, Kind, MAX_OUTCOMES, ModelError, Question, QuestionError, Questions,
    is_blank,
};
use indexmap::IndexMap;
use serde_json::Value;

use crate::wording::Prompt;
use crate::{Result, render};
pub(crate) use choice::Choice;
pub use constants::Constants;

/// Goes up when the features of a text would change, which makes learned heads stale.
pub(crate) const VERSION: u32 = 1;

/// No token of ordinary text is longer on average, so more bytes than this are refused unread.
const BYTES_PER_TOKEN: usize = 8;

pub(crate) type Plans = IndexMap<String, Plan>;

/// A text that says nothing. What a statement scores on it is the statement's own bias.
pub(crate) const EMPTY_TEXT: &str = "N/A";
/// The usual logit on the empty text.
const USUAL_BASELINE: f64 = -8.0;

/// How one question will be answered.
pub(crate) struct Plan {
    method: Method,
    /// For each outcome, the place of its logit among the method's.
    places: Vec<usize>,
    /// The question's own words, for telling their language.
    pub words: String,
}

enum Method {
    Noul(noul::Noul),
    Choice(Choice),
    Score(score::Score),
}

/// What the models said for one question.
#[derive(Clone, Default)]
pub(crate) struct Evidence {
    /// The text's cosine with each of the plan's passages.
    pub cosines: Vec<f64>,
    /// For each window of the text, the entailment logit of each of the plan's statements.
    pub logits: Vec<Vec<f64>>,
    /// Each statement's logit on [`EMPTY_TEXT`].
    pub baselines: Vec<f64>,
}

impl Evidence {
    /// Each statement's logit in the window that supports it best.
    fn strongest(&self) -> Vec<f64> {
        let count = self.logits.first().map_or(0, Vec::len);
        let strongest = |i| largest(self.logits.iter().map(|window: &Vec<f64>| window[i]));
        (0..count).map(strongest).collect()
    }

    /// One logit for each of some `alternatives`, whose statements are listed in turn: the best
    /// among its own, once each has lost some of its bias.
    fn best_of<'a>(
        &self,
        logits: &[f64],
        alternatives: impl Iterator<Item = &'a Vec<String>>,
        debias: f64,
    ) -> Vec<f64> {
        let debiased = |(logit, base): (&f64, &f64)| logit - debias * (base - USUAL_BASELINE);
        let mut logits = logits.iter().zip(&self.baselines).map(debiased);
        let best = |statements: &Vec<String>| largest(logits.by_ref().take(statements.len()));
        alternatives.map(best).collect()
    }
}

fn largest(numbers: impl IntoIterator<Item = f64>) -> f64 {
    numbers.into_iter().fold(f64::NEG_INFINITY, f64::max)
}

pub(crate) fn plans(questions: &Questions, max_tokens: usize) -> Result<Plans> {
    let bytes = serde_json::to_string(questions).map_or(0, |json| json.len());
    check_bytes(bytes, max_tokens)?;
    let plan = |(id, question): (&String, &Question)| {
        let refused = |why| ModelError::Rejected(format!("question {}: {why}", quoted(id)));
        Ok((id.clone(), Plan::new(id, question).map_err(refused)?))
    };
    questions.iter().map(plan).collect()
}

/// Why the answer to `question` does not depend on the text, if it does not.
pub(crate) fn unusable(id: &str, question: &Question) -> Option<&'static str> {
    match Plan::new(id, question).ok()?.method {
        Method::Noul(noul) => noul.statements().is_empty().then_some(noul::NO_STATEMENT),
        Method::Score(score) => score.statements().is_empty().then_some(score::NO_STATEMENT),
        Method::Choice(_) => None,
    }
}

impl Plan {
    fn new(id: &str, question: &Question) -> Result<Self, String> {
        let mut prompt = Prompt::read(question.instructions.as_ref());
        if question.instructions.is_none() && id != "response" {
            prompt.field = Some(id.into());
        }
        let count = question.kind.outcome_count();
        let mut places = (0..count).collect();
        let mut described: Vec<&Value> = Vec::new();
        let method = match &question.kind {
            Kind::Text => {
                return Err(
                    "the built-in model cannot write text; hand it off to a language \
                            model"
                        .into(),
                );
            }
            _ if count == 0 => {
                return Err(QuestionError::Shape("at least one option or level").to_string());
            }
            _ if count > MAX_OUTCOMES => return Err(QuestionError::TooMany(count).to_string()),
            Kind::Noul { yes, no } => {
                described.extend(yes.iter().chain(no));
                Method::Noul(noul::Noul::new(&prompt, yes.as_ref(), no.as_ref()))
            }
            Kind::Choice(options) => {
                described.extend(options.values().flatten());
                let disguised = disguise::see_through(&prompt, options);
                let method;
                (method, places) =
                    disguised.unwrap_or_else(|| (Method::Choice(Choice::new(options)), places));
                method
            }
            Kind::Score(levels) => {
                if let Some(level) = levels.iter().position(is_blank) {
                    return Err(QuestionError::BlankLevel(level).to_string());
                }
                described.extend(levels);
                Method::Score(score::Score::new(&prompt, levels))
            }
        };
        let described = described.into_iter().take(8).map(render);
        let words: Vec<_> = prompt.question.into_iter().chain(described).collect();
        Ok(Self {
            method,
            places,
            words: words.join(" "),
        })
    }

    /// The texts that the sentence encoder compares with the input.
    pub fn passages(&self) -> &[String] {
        match &self.method {
            Method::Choice(choice) => choice.passages(),
            _ => &[],
        }
    }

    /// The statements that the entailment model checks, given the passages' cosines.
    pub fn statements(&self, cosines: &[f64]) -> Vec<String> {
        match &self.method {
            Method::Noul(noul) => noul.statements(),
            Method::Choice(choice) => choice.statements(cosines),
            Method::Score(score) => score.statements(),
        }
    }

    pub fn fewest_statements(&self) -> usize {
        match &self.method {
            Method::Choice(choice) => choice.shortlist_length(),
            _ => self.statements(&[]).len(),
        }
    }

    pub fn distribution(
        &self,
        evidence: &Evidence,
        constants: &Constants,
    ) -> Result<Distribution, AnswerError> {
        let logits = match &self.method {
            Method::Noul(noul) => noul.logits(evidence, constants),
            Method::Choice(choice) => choice.logits(evidence, constants),
            Method::Score(score) => score.logits(evidence, constants),
        };
        let logits: Vec<f64> = self.places.iter().map(|place| logits[*place]).collect();
        Distribution::from_logits(&logits)
    }

    /// The answer, and the numbers that a learned head may use.
    pub fn conclude(&self, evidence: &Evidence) -> Result<(Distribution, Vec<f32>), AnswerError> {
        let distribution = self.distribution(evidence, &Constants::FITTED)?;
        let features = match self.method {
            Method::Choice(_) => (distribution.as_slice().iter())
                .map(|p| p.max(1e-9).ln())
                .collect(),
            _ => evidence.strongest(),
        };
        let features = features.into_iter().map(|x| x as f32).collect();
        Ok((distribution, features))
    }

    pub fn show(&self) -> Value {
        match &self.method {
            Method::Noul(noul) => noul.show(),
            Method::Choice(choice) => choice.show(),
            Method::Score(score) => score.show(),
        }
    }
}

/// One text for each outcome of `question`, in outcome order, as the sentence encoder is given it.
pub fn passages(question: &Question) -> Vec<String> {
    let passage = |key: &str, description: Option<&Value>| {
        choice::passage(key, description.map(render).as_deref())
    };
    match &question.kind {
        Kind::Noul { yes, no } => vec![passage("no", no.as_ref()), passage("yes", yes.as_ref())],
        Kind::Choice(options) => (options.iter())
            .map(|(key, description)| passage(key, description.as_ref()))
            .collect(),
        Kind::Score(levels) => levels.iter().map(render).collect(),
        Kind::Text => Vec::new(),
    }
}

/// About how many tokens the entailment model will read, known before any text is tokenized.
pub(crate) fn rough_tokens(text: &str, plans: &Plans) -> usize {
    let statements: usize = plans.values().map(Plan::fewest_statements).sum();
    statements * (text.len() / 4 + 16)
}

pub(crate) fn check_bytes(bytes: usize, max_tokens: usize) -> Result<()> {
    check_tokens(bytes / BYTES_PER_TOKEN, max_tokens)
}

pub(crate) fn check_tokens(tokens: usize, max_tokens: usize) -> Result<()> {
    if tokens <= max_tokens {
        return Ok(());
    }
    Err(ModelError::TooLong(format!(
        "the input and questions need more than the limit of {max_tokens} tokens, as the input is \
         read once for each statement checked; shorten it or ask fewer questions"
    )))
}
