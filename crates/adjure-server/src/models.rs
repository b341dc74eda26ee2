//! The model names that the public protocols accept.

use std::sync::Arc;

use adjure::text::{quoted, suggestion};
use adjure::{Decider, Kind, Model, ModelError, Question, Reply, Request};
use adjure_wire::{Fault, FaultKind};

use crate::App;

const LOCAL: &str = "local";

/// The names that stock clients send unless told otherwise.
const STOCK_ALIASES: [&str; 4] = ["jev-latest", "jev-preview", "gpt-6-luna", "nimble"];

/// The starts of those names with a version pinned.
const PINNED_ALIASES: [&str; 3] = ["jev-", "gpt-6-luna-", "nimble:"];

pub(crate) struct Models {
    local: Arc<dyn Model>,
    /// What the aliases stand for.
    default: Arc<dyn Model>,
    aliases: Vec<String>,
}

/// What answers a request on the public protocols.
pub(crate) enum Answerer<'a> {
    Model(&'a dyn Model),
    Decision(&'a Decider),
}

impl Models {
    pub(crate) fn new(
        local: Arc<dyn Model>,
        default: Option<Arc<dyn Model>>,
        aliases: Vec<String>,
    ) -> Self {
        let stock = STOCK_ALIASES.map(String::from);
        Self {
            default: default.unwrap_or_else(|| local.clone()),
            aliases: stock.into_iter().chain(aliases).collect(),
            local,
        }
    }

    /// Readies the default model for any kind of question.
    pub(crate) async fn warm(&self) -> Result<(), adjure::Error> {
        let options = Kind::Choice([("a".into(), None), ("b".into(), None)].into());
        let questions = [
            ("noul".into(), Question::noul("Is it so?")),
            ("choice".into(), Question::new("Which?", options)),
        ];
        let warmed = self.default.warm(&questions.into()).await;
        warmed.map_err(|error| adjure::Error::of_model(self.default.name(), error))
    }

    fn is_default(&self, name: &str) -> bool {
        name == self.default.name()
            || self.aliases.iter().any(|alias| alias == name)
            || PINNED_ALIASES.iter().any(|start| name.starts_with(start))
    }
}

impl App {
    /// What answers to `name`. A caller can pick only among what the server was started with, so
    /// no request makes it fetch a checkpoint or call another host.
    pub(crate) fn answerer(&self, name: Option<&str>) -> Result<Answerer<'_>, Fault> {
        let models = &self.0.models;
        let name = name.unwrap_or(models.default.name());
        if name == LOCAL {
            Ok(Answerer::Model(&*models.local))
        } else if let Some(decider) = self.decider(name) {
            Ok(Answerer::Decision(decider))
        } else if models.is_default(name) {
            Ok(Answerer::Model(&*models.default))
        } else {
            let advice = suggestion(name, self.model_list().iter().map(|(name, _)| name));
            let message = format!("no model {} is served; {advice}", quoted(name));
            Err(Fault::new(FaultKind::UnknownModel, message))
        }
    }

    /// Each name that is listed, with a description.
    pub(crate) fn model_list(&self) -> Vec<(&str, String)> {
        let models = &self.0.models;
        let default = models.default.name();
        let decisions = self.deciders().map(|decider| {
            let name = decider.decision().name();
            (
                name,
                format!("The model of the decision `{name}`, with what it has learned."),
            )
        });
        let aliases =
            (models.aliases.iter()).map(|alias| (&**alias, format!("An alias of `{default}`.")));
        let all = std::iter::once((LOCAL, "Adjure's built-in model.".to_owned()))
            .chain(decisions)
            .chain([(default, "The model that the aliases stand for.".into())])
            .chain(aliases);
        let mut list: Vec<(&str, String)> = Vec::new();
        for (name, description) in all {
            if list.iter().all(|(listed, _)| *listed != name) {
                list.push((name, description));
            }
        }
        list
    }
}

impl Answerer<'_> {
    pub(crate) async fn ask(&self, request: &Request) -> Result<Reply, ModelError> {
        match self {
            Self::Model(model) => adjure::ask(*model, request).await,
            Self::Decision(decider) => adjure::ask(&*decider.public_model(), request).await,
        }
    }
}
