//! The one pipeline that the library, the CLI and the server all run.

mod asker;
mod assess;
mod store;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use adjure_core::{Decision, Definition, Model, ModelSpec, Record};
use jiff::Timestamp;
use serde_json::Value;

use crate::Error;
use crate::learn::Learning;
use asker::Asker;
pub use assess::Assessment;

/// A head needs one short vector, so it takes this many to fill a batch and have the next ready.
const HEADS_AT_ONCE: usize = 512;

/// A decision with its models and its ledger. It is cheap to clone and to share between tasks.
#[derive(Clone)]
pub struct Decider {
    decision: Arc<Decision>,
    first: Asker,
    second: Option<Asker>,
    pub(crate) learning: Arc<Learning>,
    #[cfg(feature = "ledger")]
    ledger: Option<adjure_ledger::Ledger>,
}

impl Decider {
    /// Loads a decision file, with the models that it names and the `.learned` file beside it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with(path, None)
    }

    /// Loads a decision file, with `model` in place of its own if one is given.
    pub fn load_with(path: impl AsRef<Path>, model: Option<ModelSpec>) -> Result<Self, Error> {
        let mut decision = crate::load(&path)?;
        if let Some(model) = model {
            decision = Decision::new(Definition {
                model,
                ..decision.definition().clone()
            })?;
        }
        Ok(Self::new(decision)?.with_learned(path.as_ref().with_extension("learned")))
    }

    /// Runs `decision` on the models that it names.
    pub fn new(decision: impl Into<Arc<Decision>>) -> Result<Self, Error> {
        let decision = decision.into();
        let Definition { model, handoff, .. } = decision.definition();
        let model = crate::model(model)?;
        let handoff = handoff
            .as_ref()
            .map(|handoff| crate::model(&handoff.model))
            .transpose()?;
        let decider = Self::on(decision, model);
        Ok(handoff.into_iter().fold(decider, Self::with_handoff_model))
    }

    /// Runs `decision` on `model` alone, whatever models it names.
    pub fn on(decision: impl Into<Arc<Decision>>, model: Arc<dyn Model>) -> Self {
        let decision = decision.into();
        Self {
            first: Asker::new(&decision, model),
            second: None,
            learning: Arc::default(),
            #[cfg(feature = "ledger")]
            ledger: None,
            decision,
        }
    }

    /// Replaces the model that is asked first.
    pub fn with_model(mut self, model: Arc<dyn Model>) -> Self {
        self.first = Asker::new(&self.decision, model);
        self.learning = self.learning.afresh();
        self
    }

    /// Sets the hand-off model. It gets the text only for the causes in `handoff.on`.
    pub fn with_handoff_model(mut self, model: Arc<dyn Model>) -> Self {
        self.second = Some(Asker::new(&self.decision, model));
        self
    }

    /// The decision.
    pub fn decision(&self) -> &Arc<Decision> {
        &self.decision
    }

    /// The model that is asked first.
    pub fn model(&self) -> &Arc<dyn Model> {
        &self.first.model
    }

    /// How many decisions at once keep the model busy.
    pub fn concurrency(&self) -> usize {
        match self.learning.has_heads_alone() {
            true => HEADS_AT_ONCE,
            false => self.model().abilities().concurrency,
        }
    }

    /// Fetches and loads what the first model needs for this decision, ahead of the first input.
    pub async fn warm(&self) -> Result<(), Error> {
        // A damaged `.learned` file is reported now, not by the first decision.
        self.learned().await?;
        let model = self.public_model();
        let routes = self
            .decision
            .definition()
            .routes
            .keys()
            .map(|route| Some(route.as_str()));
        for route in routes.chain([None]) {
            let warmed = model.warm(self.decision.asked(route)).await;
            warmed.map_err(|error| self.first.blame(error))?;
        }
        Ok(())
    }

    /// Makes one decision. With a ledger, the record is durable before it is returned.
    ///
    /// # Errors
    ///
    /// When the input is blank, a model fails, or the record cannot be stored. There is then no
    /// record and nothing to act on.
    pub async fn decide(&self, input: impl Into<Value>) -> Result<Record, Error> {
        let record = self.record(self.assess(input).await?);
        self.store(record, None).await
    }

    /// Makes one decision per `key`. If the ledger already has the key, that record comes back
    /// as it now stands, and no model is asked.
    ///
    /// # Errors
    ///
    /// As [`decide`](Self::decide), and when there is no ledger or the key was used for another input.
    pub async fn decide_once(&self, input: impl Into<Value>, key: &str) -> Result<Record, Error> {
        let input = self.decision.prepare(input.into())?;
        let kept = input.kept.clone();
        let record = match self.stored(key).await? {
            Some(record) => record,
            None => {
                self.store(self.record(self.assess_prepared(input).await?), Some(key))
                    .await?
            }
        };
        if record.input == kept {
            Ok(record)
        } else {
            Err(Error::KeyReused)
        }
    }

    /// Applies the gate to an assessment. The record is not stored.
    pub fn record(&self, assessment: Assessment) -> Record {
        let Assessment {
            input,
            proposal,
            provenance,
            ..
        } = assessment;
        self.decision
            .record(input.kept, proposal, provenance, Timestamp::now())
    }

    /// The model, its endpoint, and exactly what it would first be asked about `input`.
    pub fn show_request(&self, input: impl Into<Value>) -> Result<Value, Error> {
        self.first
            .show(&self.decision, self.decision.prepare(input.into())?.state)
    }
}

impl fmt::Debug for Decider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decider")
            .field("decision", &self.decision.name())
            .field("model", &self.model().name())
            .finish_non_exhaustive()
    }
}
