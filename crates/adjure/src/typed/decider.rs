//! The pipeline, with records turned into the caller's types.

use std::fmt;
use std::sync::Arc;

use adjure_core::{Decision, Queued, ROUTE, Record, Schema, Status, Values};
use futures_util::{Stream, StreamExt, stream};
use serde_json::Value;

use super::evidence::Source;
use super::rules::ActionOf;
use super::{Builder, Decided, Failed, Outcome, Pending, Typed};
use crate::{Decider, Error};

/// A [`Decider`] that gives back a `T`, and from its rules an action `A`. It is cheap to clone
/// and to share between tasks.
pub struct TypedDecider<T: Typed, A = ()>(pub(super) Arc<Shared<T, A>>);

pub(super) struct Shared<T: Typed, A> {
    pub decider: Decider,
    pub schema: Schema,
    pub action_of: ActionOf<T, A>,
}

impl<T: Typed> TypedDecider<T> {
    /// Starts a decider for any [`Typed`], such as a bare `bool` or choice. A type that derives
    /// `Decision` has `decider()` for short.
    pub fn builder() -> Builder<T> {
        Builder::new()
    }
}

impl<T: Typed, A> TypedDecider<T, A> {
    /// Makes one decision. With a ledger, the record is durable before it is returned.
    ///
    /// # Errors
    ///
    /// When the input is blank, a model fails, or the record cannot be stored.
    pub async fn decide(&self, input: impl Into<Value>) -> Result<Outcome<T, A>, Error> {
        self.outcome(self.untyped().decide(input).await?).await
    }

    /// Makes one decision per `key`. If the ledger already has the key, that decision comes back
    /// as it now stands, so a job that is run again picks up its review.
    pub async fn decide_once(
        &self,
        input: impl Into<Value>,
        key: &str,
    ) -> Result<Outcome<T, A>, Error> {
        self.outcome(self.untyped().decide_once(input, key).await?)
            .await
    }

    /// Decides many inputs, as many at once as keep the model busy, and gives the outcomes in
    /// input order.
    pub fn decide_all(
        &self,
        inputs: impl IntoIterator<Item: Into<Value>>,
    ) -> impl Stream<Item = Result<Outcome<T, A>, Error>> {
        let decisions = stream::iter(inputs).map(|input| self.decide(input));
        decisions.buffered(self.untyped().concurrency().max(1))
    }

    /// Waits for the review of the record `id`, which another process may have opened. After
    /// `patience`, the outcome is still [`Review`](Outcome::Review); zero gives it as it stands.
    #[cfg(feature = "ledger")]
    pub async fn wait(
        &self,
        id: adjure_ledger::Uuid,
        patience: Option<std::time::Duration>,
    ) -> Result<Outcome<T, A>, Error> {
        let ledger = self.untyped().ledger().ok_or(Error::NoLedger)?;
        self.outcome(ledger.wait(id, patience).await?).await
    }

    /// What a record comes to, in this decider's types.
    ///
    /// # Errors
    ///
    /// When the record is another decision's, or its questions or action have since changed.
    pub async fn outcome(&self, record: Record) -> Result<Outcome<T, A>, Error> {
        let foreign = |record: &Record| Error::ForeignRecord {
            id: record.id.to_string(),
            decision: self.decision().name().into(),
        };
        if !self.understands(&record).await? {
            return Err(foreign(&record));
        }
        let record = Box::new(record);
        Ok(match record.status {
            Status::Decided => {
                let (value, evidence) = self.read(&record).ok_or_else(|| foreign(&record))?;
                let action = (self.0.action_of)(&value, &evidence, &record)
                    .ok_or_else(|| foreign(&record))?;
                Outcome::Act(Decided {
                    value,
                    action,
                    evidence,
                    record,
                })
            }
            Status::Pending => Outcome::Review(Pending {
                decider: self.clone(),
                record,
            }),
            Status::Rejected | Status::Expired | Status::Failed => Outcome::Fail(Failed { record }),
        })
    }

    /// The checked decision, for [`Definition::to_toml`](crate::Definition::to_toml) and
    /// [`Decision::to_schema`].
    pub fn decision(&self) -> &Arc<Decision> {
        self.untyped().decision()
    }

    /// The pipeline underneath.
    pub fn untyped(&self) -> &Decider {
        &self.0.decider
    }

    /// Whether the record's values mean here what they meant when it was made. A review often
    /// outlives a change of wording or bars, but a level's index must not change its name.
    async fn understands(&self, record: &Record) -> Result<bool, Error> {
        let is_current = record.version == self.decision().version();
        #[cfg(feature = "ledger")]
        if !is_current && let Some(ledger) = self.untyped().ledger() {
            let (then, now) = (ledger.definition(&record.version).await?, self.decision());
            let alike = |old: &adjure_core::Field| {
                now.field(old.name()).is_none_or(|new| {
                    let form = |f: &adjure_core::Field| (f.question_type(), f.def().scale);
                    form(old) == form(new)
                        && new.def().level_names.starts_with(&old.def().level_names)
                })
            };
            let has_rules = |decision: &Decision| !decision.definition().rules.is_empty();
            return Ok(then.name() == now.name()
                && has_rules(&then) == has_rules(now)
                && then.fields().all(alike));
        }
        Ok(is_current)
    }

    /// The value in force and its evidence.
    pub(super) fn read(&self, record: &Record) -> Option<(T, T::Evidence)> {
        // An audit checks an action that was already taken, and changes nothing about it.
        let resolution = record
            .resolution
            .as_ref()
            .filter(|_| record.queued != Some(Queued::Audit));
        let edited = resolution.and_then(|resolution| resolution.values.as_ref());
        let values = edited.cloned().unwrap_or_else(|| {
            let route = record
                .route
                .iter()
                .map(|route| (ROUTE.into(), route.choice.as_str().into()));
            route.chain(record.values.clone()).collect()
        });
        let (decision, schema) = (&**self.decision(), &self.0.schema);
        let route = decision.route_in(&values);
        let source = Source {
            decision,
            record,
            edited,
        };
        let evidence = T::route_evidence(route, &schema.names(route)?, &source)?;
        Some((T::from_route(route, &schema.instance(&values)?)?, evidence))
    }

    /// A value in the record's form.
    pub(super) fn values(&self, value: &T) -> Values {
        let (route, instance) = value.to_route();
        self.0.schema.values(route, &instance).unwrap_or_default()
    }
}

impl<T: Typed, A> Clone for TypedDecider<T, A> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Typed, A> fmt::Debug for TypedDecider<T, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TypedDecider").field(self.untyped()).finish()
    }
}
