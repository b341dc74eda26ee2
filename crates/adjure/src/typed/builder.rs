//! Gives a typed decision its model, gate and ledger.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use adjure_core::{
    Decision, Definition, DefinitionError, HandoffDef, Model, ModelSpec, OnTimeout, OnUncertain,
    Probability, Schema,
};

use super::decider::Shared;
use super::rules::ActionOf;
use super::{Typed, TypedDecider};
use crate::{Decider, Error};

/// Sets up a [`TypedDecider`]. Each method stands for a key of the decision file, and any
/// mistake is reported by [`build`](Self::build).
#[must_use = "call `build` to get the decider"]
pub struct Builder<T: Typed, A = ()> {
    pub(super) parts: Parts,
    pub(super) action_of: ActionOf<T, A>,
}

/// All that does not depend on the type of the action.
pub(super) struct Parts {
    /// The type's schema and the definition so far, or the first mistake.
    pub draft: Result<(Schema, Definition), DefinitionError>,
    model: Option<Arc<dyn Model>>,
    handoff_model: Option<Arc<dyn Model>>,
    learned: Option<PathBuf>,
    #[cfg(feature = "ledger")]
    ledger: Option<crate::Ledger>,
}

impl<T: Typed> Builder<T> {
    pub(super) fn new() -> Self {
        let draft = Schema::new(&T::json_schema()).map(|schema| {
            let mut definition = schema.definition().clone();
            if definition.name.is_empty() {
                definition.name = "decision".into();
            }
            (schema, definition)
        });
        let parts = Parts {
            draft,
            model: None,
            handoff_model: None,
            learned: None,
            #[cfg(feature = "ledger")]
            ledger: None,
        };
        Self {
            parts,
            action_of: Box::new(|_, _, _| Some(())),
        }
    }
}

impl<T: Typed, A> Builder<T, A> {
    /// The decision's name in records. The default is the type's name in snake case.
    pub fn name(self, name: impl Into<String>) -> Self {
        self.configure(|definition| definition.name = name.into())
    }

    /// Background that goes with every question.
    pub fn instructions(self, instructions: impl Into<String>) -> Self {
        self.configure(|definition| definition.instructions = Some(instructions.into().into()))
    }

    /// The model, such as `system-one:nimble`. The default is `local`.
    pub fn model(self, model: impl Into<ModelSpec>) -> Self {
        self.configure(|definition| definition.model = model.into())
    }

    /// The language model for what the first model cannot fill, and for unsure routes.
    pub fn handoff(self, model: impl Into<ModelSpec>) -> Self {
        self.configure(|definition| match &mut definition.handoff {
            Some(handoff) => handoff.model = model.into(),
            none => *none = Some(HandoffDef::new(model)),
        })
    }

    /// The bar for every gated question that has none of its own.
    pub fn min_confidence(self, bar: f64) -> Self {
        self.number(&["gate", "min_confidence"], bar, |d| {
            &mut d.gate.min_confidence
        })
    }

    /// The least probability that the picked route must have.
    pub fn min_route_probability(self, least: f64) -> Self {
        self.number(&["routing", "min_probability"], least, |d| {
            &mut d.routing.min_probability
        })
    }

    /// Acts only where a certificate proves the error rate to be under `bound`.
    pub fn max_error(self, bound: f64) -> Self {
        self.number(&["gate", "max_error"], bound, |d| &mut d.gate.max_error)
    }

    /// What happens to an answer that the gate stops. The default is a review.
    pub fn on_uncertain(self, then: OnUncertain) -> Self {
        self.configure(|definition| definition.gate.on_uncertain = then)
    }

    /// Sends every decision to a person.
    pub fn require_approval(self) -> Self {
        self.configure(|definition| definition.gate.require_approval = true)
    }

    /// How long a review stays open, and what happens then.
    pub fn review_timeout(self, timeout: Duration, then: OnTimeout) -> Self {
        self.attempt(|_, definition| {
            definition.review.timeout = Some(format!("{}ms", timeout.as_millis()).parse()?);
            definition.review.on_timeout = then;
            Ok(())
        })
    }

    /// Hides passwords, tokens and keys in the input before it is sent or stored.
    pub fn mask_secrets(self) -> Self {
        self.configure(|definition| definition.input.mask.secrets = true)
    }

    /// Sets any other key of the decision file. The questions' names, types and outcomes must
    /// stay as the type gave them.
    pub fn configure(self, change: impl FnOnce(&mut Definition)) -> Self {
        self.attempt(|_, definition| {
            change(definition);
            Ok(())
        })
    }

    /// Asks `model` in the place of the named one, as in a test.
    pub fn with_model(mut self, model: Arc<dyn Model>) -> Self {
        self.parts.model = Some(model);
        self
    }

    /// Hands off to `model` in the place of the named one.
    pub fn with_handoff_model(mut self, model: Arc<dyn Model>) -> Self {
        self.parts.handoff_model = Some(model);
        self
    }

    /// Answers with the `.learned` file at `path`, which `adjure learn` writes beside the
    /// [decision file](Self::to_toml). It may come or change while the decider runs.
    pub fn with_learned(mut self, path: impl Into<PathBuf>) -> Self {
        self.parts.learned = Some(path.into());
        self
    }

    /// Stores every record in `ledger`, where the CLI and the review pages find its reviews.
    #[cfg(feature = "ledger")]
    pub fn with_ledger(mut self, ledger: crate::Ledger) -> Self {
        self.parts.ledger = Some(ledger);
        self
    }

    /// The decision file, for `adjure eval`, `learn` and `serve`. It needs no model.
    pub fn to_toml(&self) -> Result<String, Error> {
        let (_, definition) = self.parts.draft.clone()?;
        Ok(Decision::new(definition)?.definition().to_toml()?)
    }

    /// Checks the decision and finds its models. Nothing is loaded or contacted yet.
    pub fn build(self) -> Result<TypedDecider<T, A>, Error> {
        let Self { parts, action_of } = self;
        let (schema, definition) = parts.draft?;
        let decision = Arc::new(Decision::new(definition)?);
        let Definition { model, handoff, .. } = decision.definition();
        let model = parts.model.map_or_else(|| crate::model(model), Ok)?;
        let named = || handoff.as_ref().map(|handoff| crate::model(&handoff.model));
        let handoff = parts.handoff_model.map(Ok).or_else(named).transpose()?;
        let decider = Decider::on(decision, model);
        let decider = handoff
            .into_iter()
            .fold(decider, Decider::with_handoff_model);
        let decider = parts
            .learned
            .into_iter()
            .fold(decider, Decider::with_learned);
        #[cfg(feature = "ledger")]
        let decider = parts.ledger.into_iter().fold(decider, Decider::with_ledger);
        Ok(TypedDecider(Arc::new(Shared {
            decider,
            schema,
            action_of,
        })))
    }

    fn number(
        self,
        path: &[&str],
        number: f64,
        place: fn(&mut Definition) -> &mut Option<Probability>,
    ) -> Self {
        self.attempt(|_, definition| {
            let number =
                Probability::new(number).map_err(|error| DefinitionError::new(path, error))?;
            *place(definition) = Some(number);
            Ok(())
        })
    }

    pub(super) fn attempt(
        mut self,
        change: impl FnOnce(&Schema, &mut Definition) -> Result<(), DefinitionError>,
    ) -> Self {
        self.parts.draft = self.parts.draft.and_then(|(schema, mut definition)| {
            change(&schema, &mut definition)?;
            Ok((schema, definition))
        });
        self
    }
}

impl<T: Typed, A> fmt::Debug for Builder<T, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let draft = self.parts.draft.as_ref().map(|(_, definition)| definition);
        f.debug_tuple("Builder").field(&draft).finish()
    }
}
