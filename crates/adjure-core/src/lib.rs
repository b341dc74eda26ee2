//! The logic of Adjure, with no I/O: from questions and answers to a record.
//!
//! A [`Definition`] is a decision as written. [`Decision::new`] checks it. Then, for each input:
//!
//! 1. [`Decision::prepare`] picks out what the model reads.
//! 2. A [`Model`] answers [`Decision::asked`].
//! 3. [`Decision::propose`] takes values from the answers and runs the rules.
//! 4. [`Decision::record`] applies the gate and gives the [`Record`].
//! 5. [`Record::resolve`] or [`Record::expire`] ends a review.
//!
//! The functions in [`gate`] also work on answers obtained elsewhere.

mod answer;
mod decision;
mod definition;
mod distribution;
mod error;
mod field;
mod file;
pub mod gate;
mod given;
mod input;
mod instructions;
pub mod json;
mod mask;
mod model;
mod model_spec;
mod probability;
mod proposal;
mod question;
mod reader;
mod reading;
mod record;
mod review;
mod rules;
mod schema;
pub mod text;
mod timeout;

pub use answer::{Answer, AnswerError, Answers, Estimate};
pub use decision::{Certification, Decision, Provenance, ROUTE};
pub use definition::{
    ConfidenceSource, Definition, GateDef, HandoffCause, HandoffDef, InputDef, MaskDef, OnTimeout,
    OnUncertain, QuestionDef, QuestionType, ReviewDef, RouteDef, RoutingDef, RuleDef,
};
pub use distribution::{Distribution, escalate, level, verdict};
pub use error::DefinitionError;
pub use field::Field;
pub use file::Format;
pub use given::ValueError;
pub use input::{Input, InputError, is_blank};
pub use model::{Abilities, Model, ModelError, Reply, Request, Usage};
pub use model_spec::ModelSpec;
pub use probability::{Bar, Confidence, OutOfRange, Probability};
pub use proposal::{Proposal, RoutePick};
pub use question::{Content, Kind, MAX_OUTCOMES, Question, QuestionError, Questions};
pub use reader::Reader;
pub use reading::Reading;
pub use record::{
    Bars, DecidedBy, Handoff, Policy, Queued, Record, Resolution, ReviewReason, Status, Values,
    Verdict,
};
pub use review::{Review, ReviewError};
pub use rules::RuleError;
pub use schema::Schema;
pub use timeout::Timeout;
