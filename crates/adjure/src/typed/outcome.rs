//! The three ways in which a typed decision comes out.

use std::fmt;

use adjure_core::{Record, Review};

use super::{Typed, TypedDecider};
use crate::Error;

/// How a decision came out. Only [`Act`](Self::Act) holds a value.
#[must_use = "a decision may need a review or may have failed; match on it"]
#[derive(Debug)]
pub enum Outcome<T: Typed, A = ()> {
    /// The gate or a person let the answer through.
    Act(Decided<T, A>),
    /// A person has to look first.
    Review(Pending<T, A>),
    /// There is nothing to act on: the gate failed it, or its review was rejected or expired.
    Fail(Failed),
}

impl<T: Typed, A> Outcome<T, A> {
    /// The record, whatever the outcome.
    pub fn record(&self) -> &Record {
        match self {
            Self::Act(decided) => &decided.record,
            Self::Review(pending) => &pending.record,
            Self::Fail(failed) => &failed.record,
        }
    }

    /// The decision if it may be acted on, for callers that treat a review as a failure.
    pub fn act(self) -> Result<Decided<T, A>, Failed> {
        let record = match self {
            Self::Act(decided) => return Ok(decided),
            Self::Review(pending) => pending.record,
            Self::Fail(failed) => failed.record,
        };
        Err(Failed { record })
    }
}

/// A decision that may be acted on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decided<T: Typed, A = ()> {
    /// The model's answer, or the reviewer's after an edit.
    pub value: T,
    /// What the rules make of it.
    pub action: A,
    /// The distributions and confidences, field by field.
    pub evidence: T::Evidence,
    /// What was proposed, what was done, by whom and why.
    pub record: Box<Record>,
}

/// A decision that awaits a person.
pub struct Pending<T: Typed, A = ()> {
    pub(super) decider: TypedDecider<T, A>,
    pub(super) record: Box<Record>,
}

impl<T: Typed, A> Pending<T, A> {
    /// The record. Its `id` finds the review again, and its `reasons` say why there is one.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// What the model said, to show to a reviewer. The gate stopped it, so do not act on it.
    /// There is none if the model left a question unanswered.
    pub fn ungated(&self) -> Option<(T, T::Evidence)> {
        self.decider.read(&self.record)
    }

    /// Waits until the review ends, wherever it is answered. The outcome is then never
    /// [`Review`](Outcome::Review). Dropping the future leaves the review open.
    #[cfg(feature = "ledger")]
    pub async fn wait(self) -> Result<Outcome<T, A>, Error> {
        self.decider.wait(self.record.id, None).await
    }

    /// Lets the model's answer stand, in the name of `reviewer`.
    pub async fn approve(&self, reviewer: &str) -> Result<Outcome<T, A>, Error> {
        self.resolve(Review::approve(), reviewer).await
    }

    /// Turns the model's answer down, in the name of `reviewer`.
    pub async fn reject(&self, reviewer: &str) -> Result<Outcome<T, A>, Error> {
        self.resolve(Review::reject(), reviewer).await
    }

    /// Puts `value` in the place of the model's answer, and runs the rules on it.
    pub async fn edit(&self, value: &T, reviewer: &str) -> Result<Outcome<T, A>, Error> {
        let values = self.decider.values(value);
        self.resolve(Review::edit(values), reviewer).await
    }

    /// Ends the review, in the ledger if there is one.
    pub async fn resolve(&self, review: Review, reviewer: &str) -> Result<Outcome<T, A>, Error> {
        let untyped = self.decider.untyped();
        #[cfg(feature = "ledger")]
        if let Some(ledger) = untyped.ledger() {
            let record = ledger.resolve(self.record.id, review, reviewer).await?;
            return self.decider.outcome(record).await;
        }
        let (mut record, now) = (Record::clone(&self.record), jiff::Timestamp::now());
        record.expire(untyped.decision(), now);
        record.resolve(untyped.decision(), review, reviewer, now)?;
        self.decider.outcome(record).await
    }
}

impl<T: Typed, A> fmt::Debug for Pending<T, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pending").field(&self.record).finish()
    }
}

/// A decision with nothing to act on.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the decision is {}: {}", record.status, record.reasons.join("; "))]
#[non_exhaustive]
pub struct Failed {
    /// The record. Its `status` and `reasons` say why.
    pub record: Box<Record>,
}
