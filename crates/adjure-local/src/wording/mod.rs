//! Turns questions and descriptions into statements.
//!
//! The entailment model reads `Is this spam?` as false of almost any text, and `This text is
//! spam.` as it is meant.

mod claim;
mod degree;
mod inversion;
pub(crate) mod lexicon;
mod phrase;
mod prompt;
pub(crate) mod words;

pub(crate) use claim::{Claim, claims};
pub(crate) use degree::{Degree, amount};
pub(crate) use phrase::{alternatives, distinct, is_clause, stated, stated_of};
pub(crate) use prompt::Prompt;
