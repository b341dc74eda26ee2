//! The zero-shot method: what each kind of question asks the models, and what it makes of the
//! numbers. Nothing here runs a model.

mod choice;
mod noul;
mod score;

use adjure_core::text::quoted;
use adjure_core::{
    AnswerError, Distribution, Kind, MAX_OUTCOMES, ModelError, Question, QuestionError, Questions,
    is_blank,
};
use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::wording::{Prompt, words};
use crate::{Result, render};

/// Goes up when the features of a text would change, which makes learned heads stale.
pub(crate) const VERSION: u32 = 1;

/// No token of ordinary text is longer on average, so more bytes than this are refused unread.
const BYTES_PER_TOKEN: usize = 8;

pub(crate) type Plans = IndexMap<String, Plan>;

/// How one question will be answered.
pub(crate) enum Plan {
    Noul(noul::Noul),
    Choice(choice::Choice),
    Score(score::Score),
}

/// What the models said for one question.
#[derive(Clone, Default)]
pub(crate) struct Evidence {
    /// The text's cosine with each of the plan's passages.
    pub cosines: Vec<f64>,
    /// For each window of the text, the entailment logit of each of the plan's statements.
    pub logits: Vec<Vec<f64>>,
}

impl Evidence {
    /// Each statement's logit in the window that supports it best.
    fn strongest(&self) -> Vec<f64> {
        let count = self.logits.first().map_or(0, Vec::len);
        let strongest = |i| largest(self.logits.iter().map(|window: &Vec<f64>| window[i]));
        (0..count).map(strongest).collect()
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

impl Plan {
    fn new(id: &str, question: &Question) -> Result<Self, String> {
        let prompt = Prompt::read(question.instructions.as_ref());
        match (&question.kind, question.kind.outcome_count()) {
            (Kind::Text, _) => {
                Err("the built-in model cannot write text; hand it off to a language model".into())
            }
            (_, 0) => Err(QuestionError::Shape("at least one option or level").to_string()),
            (_, count) if count > MAX_OUTCOMES => Err(QuestionError::TooMany(count).to_string()),
            (Kind::Noul { yes, no }, _) => {
                let noul = noul::Noul::new(id, &prompt, yes.as_ref(), no.as_ref());
                Ok(Self::Noul(noul))
            }
            (Kind::Choice(options), _) => Ok(Self::Choice(choice::Choice::new(&prompt, options))),
            (Kind::Score(levels), _) => match levels.iter().position(is_blank) {
                Some(level) => Err(QuestionError::BlankLevel(level).to_string()),
                None => Ok(Self::Score(score::Score::new(&prompt, levels))),
            },
        }
    }

    /// The texts that the sentence encoder compares with the input.
    pub fn passages(&self) -> &[String] {
        match self {
            Self::Choice(choice) => choice.passages(),
            _ => &[],
        }
    }

    /// The statements that the entailment model checks, given the passages' cosines.
    pub fn statements(&self, cosines: &[f64]) -> Vec<String> {
        match self {
            Self::Noul(noul) => noul.statements(),
            Self::Choice(choice) => choice.statements(cosines),
            Self::Score(score) => score.statements(),
        }
    }

    pub fn fewest_statements(&self) -> usize {
        match self {
            Self::Choice(choice) => choice.fewest_statements(),
            _ => self.statements(&[]).len(),
        }
    }

    /// The answer, and the numbers that a learned head may use.
    pub fn conclude(&self, evidence: &Evidence) -> Result<(Distribution, Vec<f32>), AnswerError> {
        let logits = match self {
            Self::Noul(noul) => vec![0.0, noul.log_odds(evidence)],
            Self::Choice(choice) => choice.logits(evidence),
            Self::Score(score) => score.logits(evidence),
        };
        let distribution = Distribution::from_logits(&logits)?;
        let features = match self {
            Self::Choice(_) => (distribution.as_slice().iter())
                .map(|p| p.max(1e-9).ln())
                .collect(),
            _ => evidence.strongest(),
        };
        let features = features.into_iter().map(|x| x as f32).collect();
        Ok((distribution, features))
    }

    pub fn all_words(&self) -> String {
        match self {
            Self::Choice(choice) => choice.passages().join(" "),
            _ => self.statements(&[]).join(" "),
        }
    }

    pub fn show(&self) -> Value {
        match self {
            Self::Noul(noul) => noul.show(),
            Self::Choice(choice) => choice.show(),
            Self::Score(score) => json!({"statements": score.statements()}),
        }
    }
}

/// One text for each outcome of `question`, in outcome order, as the sentence encoder is given it.
pub fn passages(question: &Question) -> Vec<String> {
    let passage = |key: &str, description: Option<&Value>| match description {
        Some(description) => format!("{}: {}", words::of_name(key), render(description)),
        None => words::of_name(key),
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
