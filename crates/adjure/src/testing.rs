//! A model that follows a script, for testing a program's gate, rules and reviews offline.
//!
//! ```
//! use std::sync::Arc;
//!
//! use adjure::testing::{Script, ScriptedModel};
//! use adjure::{Decision, Outcome};
//!
//! #[derive(Decision)]
//! #[adjure(min_confidence = 0.8)]
//! struct Guard {
//!     /// Does the request ask for a secret?
//!     harmful: bool,
//! }
//!
//! let model = ScriptedModel::new(Script::certain(&Guard { harmful: false }))
//!     .when("password", Script::new().yes("harmful", 0.6));
//! let guard = Guard::decider().with_model(Arc::new(model)).build()?;
//! assert!(matches!(guard.decide_blocking("Good morning")?, Outcome::Act(_)));
//! assert!(matches!(guard.decide_blocking("Your password?")?, Outcome::Review(_)));
//! # Ok::<(), adjure::Error>(())
//! ```

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use adjure_core::text::{plain, quoted, suggestion};
use adjure_core::{
    Abilities, Answer, AnswerError, Kind, Model, ModelError, QuestionType, Reply, Request, Schema,
};
use async_trait::async_trait;
use serde_json::Value;

use crate::Typed;

/// The answers to one input, by question name. An option of a `multi` is `question.option`,
/// and the route is `route`.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Script {
    lines: HashMap<String, Line>,
    failure: Option<ModelError>,
}

#[derive(Clone, Debug)]
enum Line {
    Probabilities(Vec<f64>),
    /// All the probability on the outcome with this key.
    Certain(String),
    Given(Answer),
}

impl Script {
    /// A script with no answers yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers every question so that the decision gives `value`, with full confidence.
    pub fn certain<T: Typed>(value: &T) -> Self {
        let schema = match Schema::new(&T::json_schema()) {
            Ok(schema) => schema,
            Err(error) => return Self::failing(ModelError::Setup(error.to_string())),
        };
        let (route, instance) = value.to_route();
        let mut script = Self::new();
        for (name, value) in schema.values(route, &instance).unwrap_or_default() {
            let question = schema.definition().questions.get(&name);
            script = match (question.map(|q| (q.kind, q)), &value) {
                (Some((Some(QuestionType::Text), _)), _) => script.value(&name, value),
                (Some((Some(QuestionType::Noul), _)), Value::Number(p)) => {
                    script.yes(&name, p.as_f64().unwrap_or_default())
                }
                (Some((_, question)), Value::Array(picks)) => {
                    let options = question.criteria.as_object().into_iter().flatten();
                    options.fold(script, |script, (option, _)| {
                        let picked = picks.iter().any(|pick| pick == option);
                        script.pick(&format!("{name}.{option}"), picked)
                    })
                }
                _ => script.pick(&name, plain(&value)),
            };
        }
        script
    }

    /// Fails the request, as a model that is down or overloaded would.
    pub fn failing(error: ModelError) -> Self {
        Self {
            failure: Some(error),
            ..Self::default()
        }
    }

    /// Answers a yes/no with this probability of yes.
    pub fn yes(self, question: &str, probability: f64) -> Self {
        self.distribution(question, [1.0 - probability, probability])
    }

    /// Answers with one probability per option or level, in declared order.
    pub fn distribution(self, question: &str, probabilities: impl Into<Vec<f64>>) -> Self {
        self.line(question, Line::Probabilities(probabilities.into()))
    }

    /// Puts all the probability on one outcome: an option's key, a level's index or a verdict.
    pub fn pick(self, question: &str, outcome: impl ToString) -> Self {
        self.line(question, Line::Certain(outcome.to_string()))
    }

    /// Answers as a language model does, with a value and no distribution. It may be a text.
    pub fn value(self, question: &str, value: impl Into<Value>) -> Self {
        self.line(question, Line::Given(Answer::Value(value.into())))
    }

    /// Declines to answer.
    pub fn refuse(self, question: &str) -> Self {
        self.line(question, Line::Given(Answer::Refused))
    }

    fn line(mut self, question: &str, line: Line) -> Self {
        self.lines.insert(question.into(), line);
        self
    }

    fn answer(&self, id: &str, kind: &Kind) -> Result<Answer, ModelError> {
        let keys = kind.outcomes();
        let probabilities = match self.lines.get(id) {
            None => {
                let message = format!("the script has no answer to {}; add one", quoted(id));
                return Err(ModelError::Setup(message));
            }
            Some(Line::Given(answer)) => return Ok(answer.clone()),
            Some(Line::Certain(key)) if !keys.contains(key) => {
                let (advice, key, id) = (suggestion(key, &keys), quoted(key), quoted(id));
                return Err(ModelError::Setup(format!(
                    "the script picks {key} for {id}; {advice}"
                )));
            }
            Some(Line::Certain(key)) => keys.iter().map(|other| f64::from(other == key)).collect(),
            Some(Line::Probabilities(given)) => given.clone(),
        };
        let keyed = keys
            .iter()
            .map(String::as_str)
            .zip(probabilities.iter().copied());
        let answer = match kind {
            _ if probabilities.len() != keys.len() => Err(AnswerError::WrongKind(kind.name())),
            Kind::Noul { .. } => Answer::noul(probabilities[1], None),
            Kind::Score(_) => Answer::score(kind, None, keyed, None),
            _ => Answer::choice(kind, None, keyed, None),
        };
        answer.map_err(|error| error.of(id))
    }
}

/// A model that answers from [`Script`]s and keeps the requests that it got.
///
/// It counts as a language model, which can fill text, if a script has a bare [value](Script::value).
#[derive(Debug)]
pub struct ScriptedModel {
    otherwise: Script,
    cases: Vec<(String, Script)>,
    requests: Mutex<Vec<Request>>,
}

impl ScriptedModel {
    /// A model that follows `script` for every input.
    pub fn new(script: Script) -> Self {
        Self {
            otherwise: script,
            cases: Vec::new(),
            requests: Mutex::default(),
        }
    }

    /// Follows `script` for an input that contains `text`. The first match wins.
    #[must_use]
    pub fn when(mut self, text: impl Into<String>, script: Script) -> Self {
        self.cases.push((text.into(), script));
        self
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.log().clone()
    }

    fn log(&self) -> MutexGuard<'_, Vec<Request>> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Model for ScriptedModel {
    fn name(&self) -> &str {
        "scripted"
    }

    fn endpoint(&self) -> &str {
        "local"
    }

    fn abilities(&self) -> Abilities {
        let scripts = self
            .cases
            .iter()
            .map(|(_, script)| script)
            .chain([&self.otherwise]);
        let mut lines = scripts.flat_map(|script| script.lines.values());
        let writes_text = lines.any(|line| matches!(line, Line::Given(Answer::Value(_))));
        Abilities {
            writes_text,
            ..Abilities::default()
        }
    }

    async fn ask(&self, request: &Request) -> Result<Reply, ModelError> {
        self.log().push(request.clone());
        let input = plain(&request.state);
        let case = self.cases.iter().find(|(text, _)| input.contains(text));
        let script = case.map_or(&self.otherwise, |(_, script)| script);
        if let Some(failure) = &script.failure {
            return Err(failure.clone());
        }
        let answers =
            (request.questions.iter()).map(|(id, q)| Ok((id.clone(), script.answer(id, &q.kind)?)));
        Ok(Reply {
            answers: answers.collect::<Result<_, ModelError>>()?,
            ..Reply::default()
        })
    }
}
