//! A decision as written: the keys of the decision file, not yet checked against each other.

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use crate::text::words;
use crate::{Bar, Content, ModelSpec, Probability, Timeout};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares a table of the file: unknown keys are refused, and defaults are not written out.
macro_rules! table {
    ($(#[$meta:meta])* pub struct $name:ident {
        $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields, expecting = "a table")]
        pub struct $name {
            $($(#[$field_meta])* #[serde(skip_serializing_if = "is_default")] pub $field: $type,)+
        }
    };
}

table! {
    /// A decision file's contents. [`Decision::new`](crate::Decision::new) checks it.
    pub struct Definition {
        /// The decision's name in records and URLs.
        pub name: String,
        /// The model that is asked.
        pub model: ModelSpec,
        /// Background that goes with every question.
        pub instructions: Option<Content>,
        /// Which fields of a row or object are used.
        pub input: InputDef,
        /// The questions, by name.
        pub questions: IndexMap<String, QuestionDef>,
        /// When an answer is acted on.
        pub gate: GateDef,
        /// How reviews end.
        pub review: ReviewDef,
        /// When a route is unsure.
        pub routing: RoutingDef,
        /// The routes, by name. Only the picked route's questions count.
        pub routes: IndexMap<String, RouteDef>,
        /// The second model, and when it gets the text.
        pub handoff: Option<HandoffDef>,
        /// The first rule that matches gives the proposed action.
        pub rules: Vec<RuleDef>,
    }
}

table! {
    /// Which fields of a row or JSON object are used. The others are neither sent nor stored.
    pub struct InputDef {
        /// What the model reads. The default is `text`.
        #[serde(deserialize_with = "one_or_many")]
        pub text: Vec<String>,
        /// What rules may also see.
        #[serde(deserialize_with = "one_or_many")]
        pub keep: Vec<String>,
        /// The row's own id.
        pub id: Option<String>,
        /// What is hidden from the model and the record.
        pub mask: MaskDef,
    }
}

table! {
    /// What is replaced by `***` before an input is sent or stored.
    pub struct MaskDef {
        /// Passwords, tokens and keys, found by their names and their forms.
        pub secrets: bool,
        /// Environment variables whose values are masked wherever they stand.
        #[serde(deserialize_with = "one_or_many")]
        pub env: Vec<String>,
        /// Regular expressions. Their groups are masked, or with none the whole match.
        #[serde(deserialize_with = "one_or_many")]
        pub patterns: Vec<String>,
    }
}

words! {
    /// The five types of question.
    pub enum QuestionType {
        /// Yes or no.
        Noul = "noul",
        /// Pick one.
        Choice = "choice",
        /// A level of an ordered rubric.
        Score = "score",
        /// Pick any.
        Multi = "multi",
        /// Free text, from a language model or a person.
        Text = "text",
    }
}

table! {
    /// A System One question, with Adjure's keys.
    pub struct QuestionDef {
        /// The type. It is required.
        #[serde(rename = "type")]
        pub kind: Option<QuestionType>,
        /// What is asked. The default is the question's name.
        pub instructions: Option<Content>,
        /// The options, the levels, or the two sides of a yes/no.
        pub criteria: Value,
        /// A name for each level of a rubric.
        pub level_names: Vec<String>,
        /// Raises a level to the highest one whose upper tail has this probability.
        pub escalate_at: Option<Probability>,
        /// A yes from this probability up. The default is 0.5.
        pub threshold: Option<Probability>,
        /// Makes a yes/no's value its probability times this number, in place of a verdict.
        pub scale: Option<f64>,
        /// With `false`, the confidence of this answer never causes a review.
        pub gate: Option<bool>,
        /// This question's own bar.
        pub min_confidence: Option<Bar>,
        /// A bar for single outcomes.
        pub min_confidence_for: IndexMap<String, Bar>,
    }
}

impl QuestionDef {
    /// A question with no settings of its own. Null stands for no instructions or no criteria.
    pub fn new(kind: QuestionType, instructions: impl Into<Content>, criteria: Value) -> Self {
        Self {
            kind: Some(kind),
            instructions: Some(instructions.into()).filter(|words| !words.is_null()),
            criteria,
            ..Self::default()
        }
    }
}

words! {
    /// What happens to an answer that the gate stops.
    #[derive(Default)]
    pub enum OnUncertain {
        /// A person is asked.
        #[default]
        Review = "review",
        /// The decision fails.
        Fail = "fail",
    }
}

words! {
    /// Which number is compared with a bar.
    #[derive(Default)]
    pub enum ConfidenceSource {
        /// One formula for every back end.
        #[default]
        Computed = "computed",
        /// The back end's own number.
        Reported = "reported",
    }
}

table! {
    /// When an answer is acted on.
    pub struct GateDef {
        /// The bar for every gated question that has none of its own.
        pub min_confidence: Option<Bar>,
        /// What happens under a bar.
        pub on_uncertain: OnUncertain,
        /// Sends every decision to a person.
        pub require_approval: bool,
        /// Which confidence is used.
        pub confidence: ConfidenceSource,
        /// Acts only where a certificate proves the error rate to be under this.
        pub max_error: Option<Probability>,
        /// Per action, the share of its true cases that may be acted on as something else.
        pub max_miss: IndexMap<String, Probability>,
        /// The share of automatic decisions that a person checks afterwards.
        pub audit: Option<Probability>,
    }
}

impl GateDef {
    /// The share that is audited: `audit`, or 2% when `max_error` is set.
    pub fn audit_share(&self) -> f64 {
        let default = if self.max_error.is_some() { 0.02 } else { 0.0 };
        self.audit.map_or(default, Probability::get)
    }
}

words! {
    /// How a review ends when nobody answers in time.
    #[derive(Default)]
    pub enum OnTimeout {
        /// The record expires with no action.
        #[default]
        Fail = "fail",
        /// The proposal is acted on.
        Approve = "approve",
        /// The proposal is rejected.
        Reject = "reject",
    }
}

table! {
    /// How reviews are run.
    pub struct ReviewDef {
        /// How long a review stays open. The default is for ever.
        pub timeout: Option<Timeout>,
        /// What happens then.
        pub on_timeout: OnTimeout,
        /// Who may resolve a review. Empty means anyone.
        #[serde(deserialize_with = "one_or_many")]
        pub reviewers: Vec<String>,
        /// The URL that is told when a review opens or resolves.
        pub webhook: Option<String>,
    }
}

table! {
    /// One rule.
    pub struct RuleDef {
        /// The route that it belongs to, in a decision with routes.
        pub route: Option<String>,
        /// A CEL condition. A rule with none is the default.
        pub when: Option<String>,
        /// A string or a table.
        pub action: Value,
    }
}

table! {
    /// When a route is unsure.
    pub struct RoutingDef {
        /// The least probability that the picked route must have.
        pub min_probability: Option<Probability>,
    }
}

table! {
    /// One route.
    pub struct RouteDef {
        /// When it applies.
        pub description: Option<String>,
        /// The names of its questions.
        #[serde(deserialize_with = "one_or_many")]
        pub questions: Vec<String>,
    }
}

words! {
    /// Why text went to the hand-off model.
    pub enum HandoffCause {
        /// The first model cannot fill the questions.
        Unfillable = "unfillable",
        /// The picked route's probability is under `routing.min_probability`.
        UnsureRoute = "unsure_route",
        /// The gate stopped the first model's answer.
        Uncertain = "uncertain",
        /// The first model is down.
        Outage = "outage",
    }
}

/// The second model, and when it gets the text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct HandoffDef {
    /// The model.
    pub model: ModelSpec,
    /// The only causes for which it gets the text.
    #[serde(default = "HandoffDef::default_causes")]
    pub on: Vec<HandoffCause>,
}

impl HandoffDef {
    /// A hand-off for the default causes: `unfillable` and `unsure_route`.
    pub fn new(model: impl Into<ModelSpec>) -> Self {
        let (model, on) = (model.into(), Self::default_causes());
        Self { model, on }
    }

    /// The causes that apply when `on` is not given.
    pub fn default_causes() -> Vec<HandoffCause> {
        vec![HandoffCause::Unfillable, HandoffCause::UnsureRoute]
    }
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(one) => Ok(vec![one]),
        many => Vec::deserialize(many).map_err(de::Error::custom),
    }
}
