//! One request to a server, from its body to the body of its reply.

use adjure_core::text::quoted;
use adjure_core::{Answer, AnswerError, Kind, Reply, Request};
use serde_json::Value;

use crate::node::Node;
use crate::printed::Printed;
use crate::{Fault, FaultKind, Protocol, decisions, system_one};

/// What a server accepts. A question has at most [`adjure_core::MAX_OUTCOMES`] options or levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most questions in a request.
    pub max_questions: usize,
    /// How deep objects and lists may nest, up to the JSON parser's own 127.
    pub max_depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_questions: 1024,
            max_depth: 64,
        }
    }
}

impl Limits {
    /// Reads a body as JSON that is nested no deeper than the limit.
    pub fn parse(&self, body: &[u8]) -> Result<Value, Fault> {
        let invalid = |message: String| Fault::new(FaultKind::Invalid, message);
        let too_deep = || {
            let limit = self.max_depth;
            invalid(format!(
                "the body is nested more than {limit} deep; flatten it"
            ))
        };
        let body: Value =
            serde_json::from_slice(body.trim_prefix("\u{feff}".as_bytes())).map_err(|error| {
                match error.to_string() {
                    cause if cause.starts_with("recursion limit") => too_deep(),
                    cause => invalid(format!("the body is not JSON: {cause}")),
                }
            })?;
        if depth(&body) > self.max_depth {
            return Err(too_deep());
        }
        Ok(body)
    }
}

/// A request as a server received it.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The model asked for, if the caller named one.
    pub model: Option<String>,
    /// What to ask it.
    pub request: Request,
    echo: Echo,
}

/// What a reply must repeat from its request, for each question in order.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Echo {
    /// A rubric's levels as they were sent, and nothing for other questions.
    SystemOne(Vec<Vec<Value>>),
    Decisions(Vec<decisions::Labels>),
}

impl Call {
    /// Reads and checks a JSON body.
    pub fn read(protocol: Protocol, body: &[u8], limits: &Limits) -> Result<Self, Fault> {
        let body = limits.parse(body)?;
        let body = Node::root(&body);
        if !body.value.is_object() {
            return Err(body.expected("an object"));
        }
        let model = body.get("model").optional_text()?.map(String::from);
        let (request, echo) = match protocol {
            Protocol::SystemOne => system_one::read_request(&body, limits)?,
            Protocol::Decisions => decisions::read_request(&body, limits)?,
        };
        Ok(Self {
            model,
            request,
            echo,
        })
    }

    /// The body that answers this call with `reply`.
    ///
    /// System One has no refusal that its clients understand, so there one is a [`Fault`].
    pub fn write(&self, reply: &Reply) -> Result<Vec<u8>, Fault> {
        let answers = self.request.questions.iter().map(|(id, question)| {
            let answer = reply.answers.get(id).ok_or(AnswerError::Missing);
            let answer = answer.and_then(|answer| answer.fits(&question.kind).map(|()| answer));
            let answer = answer.map_err(|error| error.of(id))?;
            Ok(Answered {
                id,
                kind: &question.kind,
                printed: print(id, &question.kind, answer)?,
            })
        });
        let answers = answers.collect::<Result<Vec<_>, Fault>>()?;
        match &self.echo {
            Echo::SystemOne(legends) => system_one::write_reply(reply, answers, legends),
            Echo::Decisions(labels) => Ok(decisions::write_reply(reply, answers, labels)),
        }
    }
}

/// One question with its answer, or with the reason why the model gave none.
pub(crate) struct Answered<'a> {
    pub id: &'a str,
    pub kind: &'a Kind,
    pub printed: Result<Printed, String>,
}

fn print(id: &str, kind: &Kind, answer: &Answer) -> Result<Result<Printed, String>, Fault> {
    Ok(match answer {
        Answer::Estimate(estimate) => Ok(Printed::new(kind, estimate)),
        Answer::Refused => Err(format!("the model declined to answer {}", quoted(id))),
        Answer::Unreadable(reason) => Err(reason.clone()),
        Answer::Value(_) => {
            let message = "this model gives no probabilities; name a decision model";
            return Err(Fault::new(FaultKind::Invalid, message));
        }
    })
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
