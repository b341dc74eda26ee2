//! Turns questions and descriptions into statements.
//!
//! The entailment model reads `Is this spam?` as false of almost any text, and `This text is
//! spam.` as it is meant.

mod claim;
mod inversion;
pub(crate) mod lexicon;
mod phrase;
mod prompt;
pub(crate) mod words;

pub(crate) use claim::{Claim, claims};
pub(crate) use phrase::{alternatives, stated};
pub(crate) use prompt::Prompt;
