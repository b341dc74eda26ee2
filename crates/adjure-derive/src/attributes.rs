//! Reads doc comments and `#[adjure(...)]`.

use std::collections::HashSet;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{
    Attribute, DeriveInput, Error, Expr, Ident, Lit, LitBool, LitStr, Meta, Pat, Result, Token,
};

/// What stands on one type, variant or field.
#[derive(Default)]
pub struct Attributes {
    pub doc: Option<String>,
    /// From `name` or `rename`.
    pub name: Option<LitStr>,
    pub gate: Option<bool>,
    /// `min_confidence`, `threshold` and `escalate_at`.
    pub numbers: Vec<(Ident, f64)>,
    /// `yes` and `no`.
    pub sides: Vec<(Ident, LitStr)>,
    pub outcome_bars: Vec<(TokenStream, f64)>,
}

impl Attributes {
    pub fn read(attributes: &[Attribute], allowed: &[&str]) -> Result<Self> {
        let (mut found, mut seen) = (Self::default(), HashSet::new());
        found.doc = doc(attributes)?;
        for attribute in attributes.iter().filter(|a| a.path().is_ident("adjure")) {
            attribute.parse_nested_meta(|meta| {
                let key = meta.path.require_ident()?.clone();
                let word = key.to_string();
                if !allowed.contains(&word.as_str()) {
                    return Err(meta.error(match allowed {
                        [] => format!("`{word}` does not apply here; remove it"),
                        _ => format!(
                            "`{word}` does not apply here; use `{}`",
                            allowed.join("`, `")
                        ),
                    }));
                }
                if !seen.insert(word.clone()) {
                    return Err(meta.error(format!("`{word}` is given twice; remove one")));
                }
                match word.as_str() {
                    "name" | "rename" => found.name = Some(meta.value()?.parse()?),
                    "gate" => found.gate = Some(meta.value()?.parse::<LitBool>()?.value),
                    "yes" | "no" => found.sides.push((key, meta.value()?.parse()?)),
                    "min_confidence_for" => {
                        let bars;
                        syn::parenthesized!(bars in meta.input);
                        found
                            .outcome_bars
                            .extend(bars.parse_terminated(outcome_bar, Token![,])?);
                    }
                    _ => found.numbers.push((key, probability(meta.value()?)?)),
                }
                Ok(())
            })?;
        }
        Ok(found)
    }

    /// The given name, or else `ident` in snake case.
    pub fn key(&self, ident: &Ident) -> String {
        self.name
            .as_ref()
            .map_or_else(|| snake_case(ident), LitStr::value)
    }

    /// The doc comment, as an `Option<&str>` expression.
    pub fn description(&self) -> TokenStream {
        match &self.doc {
            Some(doc) => quote!(::core::option::Option::Some(#doc)),
            None => quote!(::core::option::Option::None),
        }
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        let found = self.numbers.iter().find(|(name, _)| name == key);
        found.map(|(_, number)| *number)
    }
}

fn outcome_bar(input: ParseStream<'_>) -> Result<(TokenStream, f64)> {
    // As an expression, `true = 0.8` would be read as one assignment.
    let outcome = Pat::parse_single(input)?.into_token_stream();
    input.parse::<Token![=]>()?;
    Ok((outcome, probability(input)?))
}

fn probability(input: ParseStream<'_>) -> Result<f64> {
    let span = input.span();
    let number = match input.parse() {
        Ok(Lit::Float(number)) => number.base10_parse().ok(),
        Ok(Lit::Int(number)) => number.base10_parse().ok(),
        _ => None,
    };
    (number.filter(|number| (0.0..=1.0).contains(number)))
        .ok_or_else(|| Error::new(span, "write a number from 0 to 1, such as 0.8"))
}

/// The doc comment up to its first heading, so that `# Examples` never reaches a model. The
/// lines of a paragraph are joined, since rewrapping a comment must not change the question.
fn doc(attributes: &[Attribute]) -> Result<Option<String>> {
    let mut text = String::new();
    for attribute in attributes.iter().filter(|a| a.path().is_ident("doc")) {
        let Meta::NameValue(pair) = &attribute.meta else {
            continue;
        };
        let Expr::Lit(syn::ExprLit {
            lit: Lit::Str(line),
            ..
        }) = &pair.value
        else {
            let message = "the doc comment is the wording; write it out in `///` lines";
            return Err(Error::new(pair.value.span(), message));
        };
        text += &(line.value() + "\n");
    }
    let lines = text.lines().map(str::trim);
    let lines: Vec<_> = lines.take_while(|line| !line.starts_with("# ")).collect();
    let paragraphs = lines
        .split(|line| line.is_empty())
        .filter(|p| !p.is_empty());
    let paragraphs: Vec<_> = paragraphs.map(|lines| lines.join(" ")).collect();
    Ok((!paragraphs.is_empty()).then(|| paragraphs.join("\n\n")))
}

/// `HTTPError` gives `http_error`, and `P1` gives `p1`.
fn snake_case(ident: &Ident) -> String {
    let letters: Vec<char> = ident.unraw().to_string().chars().collect();
    let mut snake = String::new();
    for (i, letter) in letters.iter().enumerate() {
        let starts_word = i > 0
            && letter.is_uppercase()
            && letters[i - 1] != '_'
            && (!letters[i - 1].is_uppercase()
                || letters.get(i + 1).is_some_and(|c| c.is_lowercase()));
        if starts_word {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
    }
    snake
}

/// Refuses a blank or repeated key.
pub fn check_keys<'a>(keys: impl IntoIterator<Item = (&'a str, Span)>) -> Result<()> {
    let mut seen = HashSet::new();
    match keys
        .into_iter()
        .find(|(key, _)| key.trim().is_empty() || !seen.insert(*key))
    {
        Some((key, span)) => Err(Error::new(
            span,
            format!(
                "the key `{key}` is blank or taken; choose another with `#[adjure(rename = \"...\")]`"
            ),
        )),
        None => Ok(()),
    }
}

/// The questions must be known from the type alone.
pub fn refuse_generics(input: &DeriveInput) -> Result<()> {
    match input.generics.params.first() {
        Some(first) => Err(Error::new_spanned(
            first,
            "a type that is asked cannot be generic or borrow; use owned, concrete types",
        )),
        None => Ok(()),
    }
}
