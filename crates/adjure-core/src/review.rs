//! How a review ends: by a person's verdict, or by its deadline.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::text::{listed, quoted, suggestion};
use crate::{
    DecidedBy, Decision, OnTimeout, Queued, ROUTE, Record, Resolution, RuleError, Status,
    ValueError, Values, Verdict,
};

/// A reviewer's answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Review {
    /// `approve`, `reject` or `edit`.
    pub verdict: Verdict,
    /// For an edit, the values to change. With routes, `route` may be among them.
    #[serde(default)]
    pub values: Option<Values>,
    /// A remark for the record.
    #[serde(default)]
    pub note: Option<String>,
}

/// Why a review was not accepted. The record is left as it was.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ReviewError {
    /// The review is over, or there never was one.
    #[error("the record is already {0} and has no open review")]
    Closed(Status),
    /// The decision names its reviewers, and this is not one.
    #[error("{} may not review this decision; its reviewers are {}", quoted(.reviewer), listed(.assigned))]
    NotAssigned {
        /// Who tried.
        reviewer: String,
        /// Who may.
        assigned: Vec<String>,
    },
    /// The verdict does not suit the review or its values.
    #[error("{0}")]
    Verdict(&'static str),
    /// A value for something that is not a question of the route.
    #[error("there is no question {} here; {advice}", quoted(.name))]
    UnknownQuestion {
        /// The name given.
        name: String,
        /// What would do.
        advice: String,
    },
    /// Questions that neither the model nor the reviewer answered.
    #[error("a value is needed for {}", listed(.0))]
    Unanswered(Vec<String>),
    /// A value that its question cannot take.
    #[error(transparent)]
    Value(#[from] ValueError),
    /// The rules could not be run on the values.
    #[error(transparent)]
    Rule(#[from] RuleError),
}

impl Review {
    /// Lets the proposal stand.
    pub fn approve() -> Self {
        let (values, note) = (None, None);
        Self {
            verdict: Verdict::Approve,
            values,
            note,
        }
    }

    /// Turns the proposal down.
    pub fn reject() -> Self {
        Self {
            verdict: Verdict::Reject,
            ..Self::approve()
        }
    }

    /// Corrects some values, and has the rules run again.
    pub fn edit(values: Values) -> Self {
        Self {
            verdict: Verdict::Edit,
            values: Some(values),
            note: None,
        }
    }

    /// Adds a remark.
    pub fn with_note(self, note: impl Into<String>) -> Self {
        Self {
            note: Some(note.into()),
            ..self
        }
    }
}

impl Record {
    /// Ends the open review with a person's answer. `decision` must be the record's `version`.
    ///
    /// An audit's answer is recorded and leaves the action as it was.
    pub fn resolve(
        &mut self,
        decision: &Decision,
        review: Review,
        reviewer: &str,
        now: Timestamp,
    ) -> Result<(), ReviewError> {
        if !self.is_open() {
            return Err(ReviewError::Closed(self.status));
        }
        let assigned = &decision.definition().review.reviewers;
        if !assigned.is_empty() && !assigned.iter().any(|name| name == reviewer) {
            let (reviewer, assigned) = (reviewer.into(), assigned.clone());
            return Err(ReviewError::NotAssigned { reviewer, assigned });
        }
        let refuse = |why| Err(ReviewError::Verdict(why));
        let (values, action) = match (review.verdict, review.values.filter(|v| !v.is_empty())) {
            (Verdict::Timeout, _) => return refuse("a verdict is `approve`, `reject` or `edit`"),
            (Verdict::Edit, None) => return refuse("an edit needs at least one value"),
            (Verdict::Edit, Some(edits)) => {
                let known = if self.is_blind() {
                    Values::new()
                } else {
                    self.final_values()
                };
                let values = decision.complete(&edits, &known)?;
                let action = decision.action_for(&self.input, &values)?;
                (Some(values), Some(action))
            }
            (_, Some(_)) => return refuse("only the verdict `edit` takes values"),
            (Verdict::Reject, None) => (None, None),
            (Verdict::Approve, None) if self.is_blind() => {
                return refuse(
                    "this review is blind, so there is nothing to approve; give the values with `edit`",
                );
            }
            (Verdict::Approve, None) if self.proposed.is_none() => {
                return refuse(
                    "the model proposed nothing to approve; give the values with `edit`",
                );
            }
            (Verdict::Approve, None) => (None, self.proposed.clone()),
        };
        if self.queued != Some(Queued::Audit) {
            self.status = if action.is_some() {
                Status::Decided
            } else {
                Status::Rejected
            };
            self.action = action.clone();
            self.decided_by = Some(DecidedBy::Human);
        }
        self.resolution = Some(Resolution {
            reviewer: Some(reviewer.into()),
            resolved_at: now,
            verdict: review.verdict,
            note: review.note.filter(|note| !note.trim().is_empty()),
            values,
            action,
        });
        Ok(())
    }

    /// Applies `on_timeout` if the review is past its deadline, and says whether it did.
    ///
    /// An unfamiliar input is never approved by default: it expires.
    pub fn expire(&mut self, decision: &Decision, now: Timestamp) -> bool {
        if !self.is_open() || self.deadline.is_none_or(|deadline| now < deadline) {
            return false;
        }
        let trusted =
            self.proposed.is_some() && self.review != Some(crate::ReviewReason::Unfamiliar);
        let (status, decided_by) = match decision.definition().review.on_timeout {
            OnTimeout::Approve if trusted => (Status::Decided, DecidedBy::TimeoutDefault),
            OnTimeout::Reject => (Status::Rejected, DecidedBy::TimeoutDefault),
            _ => (Status::Expired, DecidedBy::Timeout),
        };
        (self.status, self.decided_by) = (status, Some(decided_by));
        self.action = self.proposed.clone().filter(|_| status == Status::Decided);
        self.resolution = Some(Resolution {
            reviewer: None,
            resolved_at: now,
            verdict: Verdict::Timeout,
            note: None,
            values: None,
            action: self.action.clone(),
        });
        true
    }
}

impl Decision {
    /// Checks the values that a person gave and fills the gaps from `known`, so that every
    /// question, and with routes the `route`, has a value in the record's form.
    pub fn complete(&self, given: &Values, known: &Values) -> Result<Values, ReviewError> {
        let (mut values, mut unanswered) = (Values::new(), Vec::new());
        let value_of = |field: &crate::Field| match given.get(field.name()) {
            Some(value) => field.parse_value(value).map(Some),
            None => Ok(known.get(field.name()).cloned()),
        };
        if let Some(field) = self.route_field() {
            let route =
                value_of(field)?.ok_or_else(|| ReviewError::Unanswered(vec![ROUTE.into()]))?;
            values.insert(ROUTE.into(), route);
        }
        for field in self.fields_of(self.route_in(&values)) {
            match value_of(field)? {
                Some(value) => drop(values.insert(field.name().into(), value)),
                None => unanswered.push(field.name().to_owned()),
            }
        }
        if let Some(name) = given.keys().find(|name| !values.contains_key(*name)) {
            let advice = suggestion(name, values.keys().chain(&unanswered));
            return Err(ReviewError::UnknownQuestion {
                name: name.clone(),
                advice,
            });
        }
        if unanswered.is_empty() {
            Ok(values)
        } else {
            Err(ReviewError::Unanswered(unanswered))
        }
    }
}
