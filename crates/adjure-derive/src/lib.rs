//! The derive macros of Adjure's typed decisions. Use them through the `adjure` crate.
//!
//! Each macro only describes its type as a JSON Schema and converts it to and from an instance.
//! Which question a type picks, and how it is worded, is up to `adjure-core`.

mod attributes;
mod decision;
mod fields;
mod options;
#[cfg(test)]
mod tests;

use proc_macro::TokenStream;
use syn::{DeriveInput, Error, Result};

/// Makes a struct a decision, or an enum of structs a set of routes.
///
/// Field types pick the questions and doc comments are their wording. The type gains a
/// `decider()` function, and a companion named `<Type>Evidence` that holds the distributions.
///
/// | On | `#[adjure(...)]` takes |
/// | --- | --- |
/// | The type | `name = "triage"`, `min_confidence = 0.3` |
/// | A route | `rename = "sort"` |
/// | A field | `rename = "kind"`, `gate = false`, `min_confidence = 0.6`, `min_confidence_for(true = 0.8)`, `threshold = 0.7`, `escalate_at = 0.3`, `yes = "..."`, `no = "..."` |
#[proc_macro_derive(Decision, attributes(adjure))]
pub fn decision(input: TokenStream) -> TokenStream {
    run(input, decision::expand)
}

/// Makes an enum the options of a pick. Each variant's doc comment describes it, and its key is
/// its name in snake case, or `#[adjure(rename = "...")]`.
#[proc_macro_derive(Choice, attributes(adjure))]
pub fn choice(input: TokenStream) -> TokenStream {
    run(input, options::choice)
}

/// Makes an enum the levels of a rubric, lowest first. Each variant needs a doc comment.
#[proc_macro_derive(Rubric, attributes(adjure))]
pub fn rubric(input: TokenStream) -> TokenStream {
    run(input, options::rubric)
}

type Expansion = Result<proc_macro2::TokenStream>;

fn run(input: TokenStream, expand: fn(&DeriveInput) -> Expansion) -> TokenStream {
    let expansion = syn::parse(input).and_then(|input| expand(&input));
    expansion.unwrap_or_else(Error::into_compile_error).into()
}
