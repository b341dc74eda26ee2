//! The messages for misuse. Those that rest on trait bounds are doctests of `adjure::typed`.

use syn::{DeriveInput, parse_quote};

use crate::attributes::Attributes;
use crate::{Expansion, decision, options};

#[track_caller]
fn refuses(expand: fn(&DeriveInput) -> Expansion, cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        let error = expand(&syn::parse_str(source).unwrap()).expect_err(source);
        assert!(
            error.to_string().contains(expected),
            "{source}\ngave: {error}"
        );
    }
}

#[test]
fn a_misused_decision_says_what_to_do() {
    refuses(
        decision::expand,
        &[
            ("struct D;", "a decision needs a question"),
            ("union D { a: bool }", "a decision needs a question"),
            ("struct D(bool);", "use named fields"),
            ("struct D<T> { a: T }", "cannot be generic"),
            ("struct D<'a> { a: &'a str }", "use owned, concrete types"),
            (
                "#[adjure(threshold = 0.5)] struct D { a: bool }",
                "use `name`, `min_confidence`",
            ),
            (
                "struct D { #[adjure(treshold = 0.5)] a: bool }",
                "`treshold` does not apply here; use `rename`",
            ),
            (
                "struct D { #[adjure(threshold = 80)] a: bool }",
                "a number from 0 to 1",
            ),
            (
                "struct D { #[adjure(threshold = -0.5)] a: bool }",
                "a number from 0 to 1",
            ),
            (
                "struct D { #[adjure(threshold = \"0.5\")] a: bool }",
                "a number from 0 to 1",
            ),
            (
                "struct D { #[adjure(min_confidence_for(true = 2))] a: bool }",
                "a number from 0 to 1",
            ),
            (
                "struct D { #[adjure(gate = true, gate = false)] a: bool }",
                "`gate` is given twice",
            ),
            (
                "struct D { #[adjure(gate = false, min_confidence = 0.5)] a: bool }",
                "would never apply",
            ),
            (
                "struct D { #[adjure(rename = \"a.b\")] a: bool }",
                "letters, digits and `_`",
            ),
            (
                "struct D { a: bool, #[adjure(rename = \"a\")] b: bool }",
                "the key `a` is blank or taken",
            ),
            (
                "struct D { #[doc = include_str!(\"q\")] a: bool }",
                "write it out",
            ),
            ("enum D { A(X) }", "needs from 2 to 255"),
            ("enum D { A, B }", "derive `Choice`"),
            ("enum D { A(X), B }", "says when it applies"),
            ("enum D { A(X, Y), B(X) }", "a route holds one type"),
        ],
    );
}

#[test]
fn misused_options_say_what_to_do() {
    refuses(
        options::choice,
        &[
            ("struct C { a: bool }", "for a struct, derive `Decision`"),
            ("enum C { A }", "a choice needs from 2 to 255 options"),
            ("enum C { A, B(u8) }", "hold no data"),
            (
                "enum C { HttpError, HTTPError }",
                "the key `http_error` is blank or taken",
            ),
            (
                "#[adjure(name = \"c\")] enum C { A, B }",
                "`name` does not apply here; remove it",
            ),
        ],
    );
    refuses(
        options::rubric,
        &[
            ("enum R { /** Calm. */ Low, High }", "add a `///` comment"),
            (
                "enum R { /** Now. */ High = 2, /** Later. */ Low = 1 }",
                "put the lowest first",
            ),
        ],
    );
}

#[test]
fn wording_ignores_line_breaks_and_stops_at_a_heading() {
    let input: DeriveInput = parse_quote! {
        /// Is it
        ///   spam?
        ///
        /// Adverts count.
        ///
        /// # Examples
        /// Not this.
        struct D;
    };
    let doc = Attributes::read(&input.attrs, &[]).unwrap().doc;
    assert_eq!(doc.as_deref(), Some("Is it spam?\n\nAdverts count."));
}
