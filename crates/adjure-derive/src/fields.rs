//! The code for named fields, which a struct and a route have alike.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Field, Result};

use crate::attributes::{Attributes, check_keys};

const KEYS: &[&str] = &[
    "rename",
    "gate",
    "min_confidence",
    "min_confidence_for",
    "threshold",
    "escalate_at",
    "yes",
    "no",
];

/// Pieces of code. They find `instance`, `names` and `source` in scope.
#[derive(Default)]
pub struct Code {
    /// Pairs of a key and its schema.
    pub schemas: TokenStream,
    /// The fields, read from `instance`.
    pub from_instance: TokenStream,
    /// The fields of a pattern that binds them for `to_instance`.
    pub pattern: TokenStream,
    /// Pairs of a key and its instance.
    pub to_instance: TokenStream,
    /// The declarations of the evidence's fields.
    pub evidence_fields: TokenStream,
    /// Their values.
    pub evidence: TokenStream,
}

pub fn code<'a>(fields: impl IntoIterator<Item = &'a Field>) -> Result<Code> {
    let (mut code, mut keys) = (Code::default(), Vec::new());
    for (index, field) in fields.into_iter().enumerate() {
        let Some(name) = &field.ident else {
            let message = "a question needs a name; use named fields, as in `{ urgent: bool }`";
            return Err(Error::new_spanned(field, message));
        };
        let attributes = Attributes::read(&field.attrs, KEYS)?;
        if let Some(given) = &attributes.name
            && !given
                .value()
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '_')
        {
            let message = "rules use this name, so keep to letters, digits and `_`";
            return Err(Error::new_spanned(given, message));
        }
        let (ty, visibility, key) = (&field.ty, &field.vis, attributes.key(name));
        let answerable = quote_spanned!(ty.span()=> <#ty as ::adjure::typed::Answerable>);
        let (description, settings) = (attributes.description(), settings(field, &attributes)?);
        let (bound, doc) = (
            format_ident!("__field{index}"),
            format!("The evidence for `{key}`."),
        );
        code.schemas.extend(quote! {
            (#key, __derive::field(#answerable::schema(), #description, [#(#settings),*])),
        });
        code.from_instance
            .extend(quote!(#name: #answerable::from_instance(instance.get(#key)?)?,));
        code.pattern.extend(quote!(#name: #bound,));
        code.to_instance
            .extend(quote!((#key, #answerable::to_instance(#bound)),));
        code.evidence_fields
            .extend(quote!(#[doc = #doc] #visibility #name: #answerable::Evidence,));
        code.evidence
            .extend(quote!(#name: #answerable::evidence(&names[#key], source),));
        keys.push((key, name.span()));
    }
    check_keys(keys.iter().map(|(key, span)| (key.as_str(), *span)))?;
    Ok(code)
}

/// One call per setting, to a function whose bound admits only the types that take it.
fn settings(field: &Field, attributes: &Attributes) -> Result<Vec<TokenStream>> {
    let has_bar =
        attributes.number("min_confidence").is_some() || !attributes.outcome_bars.is_empty();
    if attributes.gate == Some(false) && has_bar {
        let message = "with `gate = false` this field's bar would never apply; remove one of them";
        return Err(Error::new_spanned(&field.ident, message));
    }
    let ty = &field.ty;
    let mut calls = Vec::new();
    calls.extend(
        attributes
            .gate
            .map(|gate| quote!(__derive::gate::<#ty>(#gate))),
    );
    for (key, number) in &attributes.numbers {
        calls.push(quote!(__derive::#key::<#ty>(#number)));
    }
    if !attributes.outcome_bars.is_empty() {
        let bars = attributes
            .outcome_bars
            .iter()
            .map(|(outcome, bar)| quote!((#outcome, #bar)));
        calls.push(quote!(__derive::min_confidence_for::<#ty>(&[#(#bars),*])));
    }
    if !attributes.sides.is_empty() {
        let sides = attributes.sides.iter().map(|(side, words)| {
            let side = side == "yes";
            quote!((#side, #words))
        });
        calls.push(quote!(__derive::sides::<#ty>(&[#(#sides),*])));
    }
    Ok(calls)
}
