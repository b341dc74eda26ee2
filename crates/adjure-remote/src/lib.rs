//! Adjure's HTTP back ends: `system-one`, `typesafe`, `openai-decisions` and `openai-chat`.
//!
//! [`connect`] gives the [`Model`] that a name stands for. Its requests are bounded in time, size
//! and number, failures that may pass are retried, and every answer is checked.

mod back_end;
mod chat;
mod failure;
mod settings;
mod target;
mod transport;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use adjure_core::{Abilities, Answer, Model, ModelError, ModelSpec, Reply, Request};
use adjure_wire::{Complaint, decisions, parse_reply, system_one};
use async_trait::async_trait;
use futures_util::future::try_join_all;
use serde_json::Value;

use back_end::BackEnd;
use failure::Failure;
pub use settings::Settings;
use target::Target;
use transport::Transport;
pub use transport::{retry_after, root_cause};

/// The remote model that `spec` names, set up from the environment. Nothing is contacted.
///
/// # Errors
///
/// [`ModelError::Setup`] for an unknown name, a missing or bad base URL, or a bad setting. A
/// missing key is reported by the first request, before anything is sent.
pub fn connect(spec: &ModelSpec) -> Result<Arc<dyn Model>, ModelError> {
    Ok(Arc::new(Remote::new(spec, Settings::from_env()?)?))
}

/// A model behind an HTTP server. Its requests share one pool of connections.
pub struct Remote {
    name: String,
    back_end: BackEnd,
    /// The model's name on its server.
    model: String,
    transport: Transport,
    /// Cleared once a chat model has refused `temperature`, as reasoning models do.
    takes_temperature: AtomicBool,
}

impl Remote {
    /// As [`connect`], with settings of the caller's.
    pub fn new(spec: &ModelSpec, settings: Settings) -> Result<Self, ModelError> {
        Self::with_variables(spec, settings, environment)
    }

    /// As [`new`](Self::new), with `variable` in place of the environment, such as a secret store.
    pub fn with_variables(
        spec: &ModelSpec,
        settings: Settings,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, ModelError> {
        let variable = |name: &str| {
            let value = variable(name)?.trim().to_owned();
            (!value.is_empty()).then_some(value)
        };
        let (back_end, model) = BackEnd::named(&spec.name, &variable)?;
        let target = Target::new(back_end, spec, &variable)?;
        Ok(Self {
            name: format!("{}:{model}", back_end.prefix()),
            back_end,
            model,
            transport: Transport::new(target, settings),
            takes_temperature: (back_end == BackEnd::Chat).into(),
        })
    }

    fn write(&self, request: &Request) -> Vec<u8> {
        let model = &self.model;
        match self.back_end {
            BackEnd::SystemOne | BackEnd::TypeSafe => {
                system_one::write_request(model, request, self.transport.target.dialect)
            }
            BackEnd::Decisions => decisions::write_request(model, request),
            BackEnd::Chat => {
                let greedy = self.takes_temperature.load(Ordering::Relaxed);
                chat::write_request(model, request, greedy)
            }
        }
    }

    fn read(&self, body: &[u8], request: &Request) -> Result<Reply, ModelError> {
        let questions = &request.questions;
        match self.back_end {
            BackEnd::SystemOne | BackEnd::TypeSafe => system_one::read_reply(body, questions),
            BackEnd::Decisions => decisions::read_reply(body, questions),
            BackEnd::Chat => chat::read_reply(body, request),
        }
    }

    /// `request` as requests that each fit the provider's cap on questions.
    fn split(&self, request: &Request) -> Vec<Request> {
        let questions: Vec<_> = request.questions.iter().collect();
        let parts = questions.chunks(self.back_end.max_questions()).map(|part| {
            let part = part
                .iter()
                .map(|(id, question)| ((*id).clone(), (*question).clone()));
            Request {
                state: request.state.clone(),
                questions: Arc::new(part.collect()),
            }
        });
        parts.collect()
    }

    async fn ask_once(&self, request: &Request) -> Result<Reply, ModelError> {
        let read = |body: &[u8]| {
            self.read(body, request).map_err(|error| {
                let complaint = Complaint::read(body);
                match (complaint.status, &complaint.message) {
                    (Some(status), _) => Failure::status(status, complaint),
                    (None, Some(_)) => Failure::status(200, complaint),
                    (None, None) => Failure::Final(error),
                }
            })
        };
        let greedy = self.takes_temperature.load(Ordering::Relaxed);
        let mut result = self.transport.post(self.write(request), read).await;
        if greedy
            && let Err(Failure::Status(refusal)) = &result
            && refusal.is_about("temperature")
        {
            self.takes_temperature.store(false, Ordering::Relaxed);
            result = self.transport.post(self.write(request), read).await;
        }
        let target = &self.transport.target;
        match result {
            Err(Failure::Status(refusal)) if refusal.complaint.is_unreadable() => {
                let reason = refusal.words(target, &request.state);
                let answer =
                    Answer::Unreadable(reason.unwrap_or("the model cannot read it".into()));
                let ids = request.questions.keys();
                Ok(Reply {
                    answers: ids.map(|id| (id.clone(), answer.clone())).collect(),
                    ..Reply::default()
                })
            }
            Err(failure) => Err(failure.into_error(target, &request.state)),
            Ok(reply) => Ok(Reply {
                model: target.redact(&reply.model),
                ..reply
            }),
        }
    }
}

#[async_trait]
impl Model for Remote {
    fn name(&self) -> &str {
        &self.name
    }

    fn endpoint(&self) -> &str {
        &self.transport.target.endpoint
    }

    fn abilities(&self) -> Abilities {
        let is_chat = self.back_end == BackEnd::Chat;
        Abilities {
            writes_text: is_chat,
            // A language model would write a text for every route, and only one is used.
            asks_ahead: !is_chat,
            max_questions: self.back_end.max_questions(),
            concurrency: self.transport.concurrency(),
        }
    }

    async fn ask(&self, request: &Request) -> Result<Reply, ModelError> {
        self.back_end.check(&request.questions)?;
        if request.questions.len() <= self.back_end.max_questions() {
            return self.ask_once(request).await;
        }
        let parts = self.split(request);
        let mut whole = Reply::default();
        for part in try_join_all(parts.iter().map(|part| self.ask_once(part))).await? {
            whole.model = part.model;
            whole.answers.extend(part.answers);
            let usage = &mut whole.usage;
            usage.input_tokens = usage.input_tokens.saturating_add(part.usage.input_tokens);
            usage.output_tokens = usage.output_tokens.saturating_add(part.usage.output_tokens);
        }
        Ok(whole)
    }

    /// The body that is sent, or a list of bodies when the questions need several requests.
    fn show(&self, request: &Request) -> Result<Value, ModelError> {
        self.back_end.check(&request.questions)?;
        let parts = self.split(request);
        let bodies = parts.iter().map(|part| parse_reply(&self.write(part)));
        let mut bodies = bodies.collect::<Result<Vec<Value>, _>>()?;
        Ok(match bodies.len() {
            1 => bodies.remove(0),
            _ => bodies.into(),
        })
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote")
            .field("name", &self.name)
            .field("endpoint", &self.endpoint())
            .finish_non_exhaustive()
    }
}

fn environment(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// Looks up a variable that is set and not blank.
type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;
