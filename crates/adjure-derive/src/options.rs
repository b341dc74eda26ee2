//! `#[derive(Choice)]` and `#[derive(Rubric)]`.

use quote::{ToTokens, quote};
use syn::{Data, DeriveInput, Error, Fields};

use crate::Expansion;
use crate::attributes::{Attributes, check_keys, refuse_generics};

/// The most options or levels that a question may have.
pub const MAX_OUTCOMES: usize = 255;

pub fn choice(input: &DeriveInput) -> Expansion {
    expand(input, false)
}

pub fn rubric(input: &DeriveInput) -> Expansion {
    expand(input, true)
}

fn expand(input: &DeriveInput, is_rubric: bool) -> Expansion {
    let name = &input.ident;
    let (what, parts) = if is_rubric {
        ("rubric", "levels")
    } else {
        ("choice", "options")
    };
    let Data::Enum(data) = &input.data else {
        let message =
            format!("a {what} is an enum of its {parts}; for a struct, derive `Decision`");
        return Err(Error::new_spanned(name, message));
    };
    refuse_generics(input)?;
    if !(2..=MAX_OUTCOMES).contains(&data.variants.len()) {
        let message = format!("a {what} needs from 2 to {MAX_OUTCOMES} {parts}");
        return Err(Error::new_spanned(name, message));
    }
    let (mut variants, mut keys, mut descriptions) = (Vec::new(), Vec::new(), Vec::new());
    let mut last_number = None;
    for variant in &data.variants {
        if !matches!(variant.fields, Fields::Unit) {
            let message = format!(
                "the {parts} of a {what} hold no data; for routes with questions, derive `Decision`"
            );
            return Err(Error::new_spanned(&variant.fields, message));
        }
        let attributes = Attributes::read(&variant.attrs, &["rename"])?;
        if is_rubric && attributes.doc.is_none() {
            let message = "a model knows a level only by its description; add a `///` comment";
            return Err(Error::new_spanned(&variant.ident, message));
        }
        if let Some((_, number)) = variant.discriminant.as_ref().filter(|_| is_rubric) {
            let number = number.to_token_stream().to_string().replace(' ', "");
            let number = number.parse::<i128>().ok();
            if number.is_some() && number < last_number {
                let message = "levels count in the order written; put the lowest first";
                return Err(Error::new_spanned(variant, message));
            }
            last_number = number;
        }
        variants.push(&variant.ident);
        keys.push(attributes.key(&variant.ident));
        descriptions.push(attributes.description());
    }
    check_keys(
        keys.iter()
            .zip(&variants)
            .map(|(key, v)| (key.as_str(), v.span())),
    )?;

    let description = Attributes::read(&input.attrs, &[])?.description();
    let (title, indexes) = (name.to_string(), 0..variants.len());
    let (marker, instances): (_, Vec<_>) = match is_rubric {
        true => (
            quote!(Rubric),
            indexes.clone().map(|i| quote!(#i)).collect(),
        ),
        false => (
            quote!(Choice),
            keys.iter().map(|key| quote!(#key)).collect(),
        ),
    };
    Ok(quote! {
        const _: () = {
            use ::adjure::typed::{self as __typed, derive as __derive};

            impl __typed::#marker for #name {}

            impl __typed::Enumerated for #name {
                fn all() -> ::std::vec::Vec<Self> {
                    ::std::vec![#(Self::#variants),*]
                }

                fn index(&self) -> usize {
                    match self { #(Self::#variants => #indexes,)* }
                }
            }

            impl __derive::OneQuestion for #name {
                type Outcome = Self;
            }

            impl __typed::Answerable for #name {
                type Evidence = __typed::Evidence<Self>;

                fn schema() -> __derive::Value {
                    __derive::options(#title, #description, #is_rubric, &[#((#keys, #descriptions)),*])
                }

                fn from_instance(instance: &__derive::Value) -> ::core::option::Option<Self> {
                    __derive::option_from(instance)
                }

                fn to_instance(&self) -> __derive::Value {
                    match self { #(Self::#variants => __derive::Value::from(#instances),)* }
                }

                fn evidence(names: &__derive::Value, source: &__derive::Source<'_>) -> __typed::Evidence<Self> {
                    source.evidence(names)
                }
            }
        };
    })
}
