//! The statistics of Adjure, with no models and no storage.
//!
//! Learning a decision takes four steps:
//!
//! 1. [`RowKey`] gives each labelled text its role: to train or to certify.
//! 2. A [`Lesson`] per question fits a [`Recipe`] on the training rows.
//! 3. A [`Plan`] fixes the order of thresholds, from validation within the training rows.
//! 4. [`Plan::certify`] tests them on the certifying rows, each [scored](Scorer) as in use.
//!
//! Afterwards [`Familiarity`] and [`Drift`] watch the inputs, and [`Evidence`] weighs the audits.

mod blend;
mod familiarity;
mod head;
mod lesson;
pub mod metrics;
mod packed;
mod proof;
mod recipe;
mod simd;

pub use familiarity::{Drift, Familiarity};
pub use head::{Features, Vocabulary};
pub use lesson::{Figures, Lesson, Taught};
pub use proof::{
    Bounds, Case, Evidence, Outlook, Plan, RISK, RowKey, Scorer, Tally, certifying_share, risk_of,
};
pub use recipe::{Method, Opinion, Recipe};
