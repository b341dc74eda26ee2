//! The record: what was proposed, what was done, by whom and why.

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use crate::text::words;
use crate::{Bar, Confidence, HandoffCause, OnUncertain, ROUTE, RoutePick};

/// Values by question name.
pub type Values = Map<String, Value>;

/// One decision about one input. Its JSON form is a public format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// A UUID that sorts by time.
    pub id: Uuid,
    /// The decision's name.
    pub decision: String,
    /// The hash of the decision's definition.
    pub version: String,
    /// When the decision was made.
    pub created_at: Timestamp,
    /// The input, cut down to the fields that the decision names.
    pub input: Value,
    /// Where the decision stands.
    pub status: Status,
    /// The model that gave the values.
    pub model: String,
    /// Where that model ran.
    pub endpoint: String,
    /// The route taken, in a decision with routes.
    pub route: Option<RoutePick>,
    /// Why, and from where, the text went to a second model.
    pub handoff: Option<Handoff>,
    /// The model's values. A reviewer's are in `resolution`.
    pub values: Values,
    /// Per question, each outcome's probability.
    pub probabilities: IndexMap<String, IndexMap<String, f64>>,
    /// Each rubric's mean.
    pub scores: IndexMap<String, f64>,
    /// The confidences that the gate saw.
    pub confidence: IndexMap<String, Confidence>,
    /// The back end's own confidences.
    pub reported_confidence: IndexMap<String, Confidence>,
    /// The action that the model's values lead to. There is none if a value is missing.
    pub proposed: Option<Value>,
    /// What to do. There is none unless the status is `decided`.
    pub action: Option<Value>,
    /// The bar of the gated question that came closest to failing, or failed by most.
    pub min_confidence: Option<Bar>,
    /// Why the gate stopped the proposal.
    pub review: Option<ReviewReason>,
    /// Who or what settled the decision.
    pub decided_by: Option<DecidedBy>,
    /// The gate in force.
    pub policy: Policy,
    /// The story in words.
    pub reasons: Vec<String>,
    /// How the review ended.
    pub resolution: Option<Resolution>,
    /// Why a person is, or was, asked.
    pub queued: Option<Queued>,
    /// When the review times out.
    pub deadline: Option<Timestamp>,
    /// The id of the `.learned` file that was used.
    pub learned: Option<String>,
}

words! {
    /// Where a decision stands.
    pub enum Status {
        /// There is an action.
        Decided = "decided",
        /// A review is open.
        Pending = "pending",
        /// A reviewer, or the timeout's default, turned the proposal down.
        Rejected = "rejected",
        /// Nobody reviewed it in time.
        Expired = "expired",
        /// The gate failed it, or a rule could not be evaluated.
        Failed = "failed",
    }
}

words! {
    /// Why the gate stopped a proposal.
    pub enum ReviewReason {
        /// Every decision needs approval.
        RequireApproval = "require_approval",
        /// The input is unlike what the model can read or was taught.
        Unfamiliar = "unfamiliar",
        /// An answer is missing, or has no confidence to hold against its bar.
        MissingConfidence = "missing_confidence",
        /// A confidence is under its bar.
        BelowThreshold = "below_threshold",
        /// `max_error` is set and no valid certificate covers the answer.
        Uncertified = "uncertified",
    }
}

words! {
    /// Who or what settled a decision.
    pub enum DecidedBy {
        /// The answer passed the gate.
        Model = "model",
        /// The gate or a rule failed it.
        Policy = "policy",
        /// A reviewer.
        Human = "human",
        /// The review timed out and its default applied.
        TimeoutDefault = "timeout_default",
        /// The review timed out with no default.
        Timeout = "timeout",
    }
}

words! {
    /// Why a person sees a record. Only a fair draw of records can certify.
    pub enum Queued {
        /// The gate singled it out.
        Uncertain = "uncertain",
        /// It was acted on, then drawn at random for a blind check.
        Audit = "audit",
        /// It was drawn at random for blind labelling.
        Sample = "sample",
        /// Every decision was being reviewed.
        Everything = "everything",
    }
}

words! {
    /// How a review ended.
    pub enum Verdict {
        /// The proposal stands.
        Approve = "approve",
        /// Nothing is done.
        Reject = "reject",
        /// The reviewer gave values.
        Edit = "edit",
        /// Nobody answered in time.
        Timeout = "timeout",
    }
}

/// The gate that a record was made under.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    /// The gate's bar.
    pub min_confidence: Option<Bar>,
    /// What happens under a bar.
    pub on_uncertain: OnUncertain,
    /// The per-outcome bars of a decision with one question.
    pub branches: Option<IndexMap<String, Bar>>,
    /// The bars of each question that has its own.
    pub bars: IndexMap<String, Bars>,
}

/// One question's own bars.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bars {
    /// The question's bar.
    pub min_confidence: Option<Bar>,
    /// Its outcomes' bars.
    pub min_confidence_for: IndexMap<String, Bar>,
}

/// A hand-off to a second model. The record's `model` and `endpoint` are those of the second.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Handoff {
    /// Why it happened.
    pub cause: HandoffCause,
    /// The model that was asked first.
    pub from_model: String,
    /// Where that model ran.
    pub from_endpoint: String,
    /// The route that it picked.
    pub from_route: Option<RoutePick>,
}

/// How a review ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resolution {
    /// Who resolved it. There is none after a timeout.
    pub reviewer: Option<String>,
    /// When.
    pub resolved_at: Timestamp,
    /// How.
    pub verdict: Verdict,
    /// The reviewer's remark.
    pub note: Option<String>,
    /// After an edit, every question's value, and with routes the `route`.
    pub values: Option<Values>,
    /// The action that the review came to. After an audit it may differ from the record's.
    pub action: Option<Value>,
}

impl Record {
    /// Whether a person has yet to answer: a pending review, or an open audit.
    pub fn is_open(&self) -> bool {
        self.queued.is_some() && self.resolution.is_none()
    }

    /// Whether its reviewer must not see the model's answer.
    pub fn is_blind(&self) -> bool {
        self.is_open() && matches!(self.queued, Some(Queued::Audit | Queued::Sample))
    }

    /// The record as its reviewer may see it: without the model's answer, if the review is blind.
    pub fn for_reviewer(mut self) -> Self {
        if self.is_blind() {
            self.values.clear();
            self.probabilities.clear();
            self.scores.clear();
            self.confidence.clear();
            self.reported_confidence.clear();
            self.reasons.clear();
            (self.route, self.handoff, self.min_confidence) = (None, None, None);
            (self.proposed, self.action) = (None, None);
        }
        self
    }

    /// The values as they stand, a reviewer's or else the model's, and with routes the `route`.
    pub fn final_values(&self) -> Values {
        if let Some(values) = self.resolution.as_ref().and_then(|r| r.values.as_ref()) {
            return values.clone();
        }
        let route = self
            .route
            .iter()
            .map(|route| (ROUTE.into(), route.choice.clone().into()));
        route.chain(self.values.clone()).collect()
    }

    /// The values that a person vouched for. A rejection or a timeout gives none.
    pub fn labels(&self) -> Option<Values> {
        let verdict = self.resolution.as_ref()?.verdict;
        matches!(verdict, Verdict::Approve | Verdict::Edit).then(|| self.final_values())
    }

    /// Draws an automatic decision for a blind check. Its action stands meanwhile.
    pub fn queue_audit(&mut self) {
        if self.decided_by == Some(DecidedBy::Model) {
            self.queued = Some(Queued::Audit);
        }
    }

    /// Turns a new record into a blind labelling task, which never times out.
    pub fn queue_sample(&mut self) {
        self.status = Status::Pending;
        self.review = Some(ReviewReason::RequireApproval);
        self.queued = Some(Queued::Sample);
        (self.action, self.decided_by, self.deadline) = (None, None, None);
    }
}
