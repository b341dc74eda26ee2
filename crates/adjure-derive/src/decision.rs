//! `#[derive(Decision)]`, for a struct of questions and for an enum of routes.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Error, Fields, Ident, Result, Variant};

use crate::Expansion;
use crate::attributes::{Attributes, check_keys, refuse_generics};
use crate::fields::{self, Code};
use crate::options::MAX_OUTCOMES;

/// The companion type's keyword and body, and the type's trait implementation.
struct Parts {
    keyword: TokenStream,
    evidence_body: TokenStream,
    implementation: TokenStream,
}

pub fn expand(input: &DeriveInput) -> Expansion {
    refuse_generics(input)?;
    let (name, visibility) = (&input.ident, &input.vis);
    let attributes = Attributes::read(&input.attrs, &["name", "min_confidence"])?;
    let evidence = format_ident!("{name}Evidence");
    let (title, description, key) = (
        name.to_string(),
        attributes.description(),
        attributes.key(name),
    );
    let bar = attributes.number("min_confidence").into_iter();
    // The arguments that `__derive::decision` takes after the schema's body.
    let header = quote!(#title, #description, #key, ::core::option::Option::None #(.or(::core::option::Option::Some(#bar)))*);
    let Parts {
        keyword,
        evidence_body,
        implementation,
    } = match &input.data {
        Data::Struct(data) if !data.fields.is_empty() => {
            questions(name, &evidence, &header, fields::code(&data.fields)?)
        }
        Data::Enum(data) => routes(name, &evidence, &header, data)?,
        _ => {
            let message =
                "a decision needs a question; make it a struct with a field such as `urgent: bool`";
            return Err(Error::new_spanned(name, message));
        }
    };
    let doc = format!("The distributions and confidences behind a [`{name}`].");
    Ok(quote! {
        #[doc = #doc]
        #[derive(Clone, Debug)]
        #[allow(dead_code, reason = "a program reads only the evidence that it needs")]
        #visibility #keyword #evidence { #evidence_body }

        const _: () = {
            use ::adjure::typed::{self as __typed, derive as __derive};

            #implementation

            impl #name {
                /// Starts a decider that gives this type back.
                #[allow(dead_code, reason = "a nested type is never asked alone")]
                pub fn decider() -> __typed::Builder<Self> {
                    __typed::TypedDecider::builder()
                }
            }
        };
    })
}

fn questions(name: &Ident, evidence_type: &Ident, header: &TokenStream, code: Code) -> Parts {
    let Code {
        schemas,
        from_instance,
        pattern,
        to_instance,
        evidence_fields,
        evidence,
    } = code;
    let implementation = quote! {
        impl __typed::Answerable for #name {
            type Evidence = #evidence_type;

            fn schema() -> __derive::Value {
                __derive::decision(__derive::object([#schemas]), #header)
            }

            fn from_instance(instance: &__derive::Value) -> ::core::option::Option<Self> {
                ::core::option::Option::Some(Self { #from_instance })
            }

            fn to_instance(&self) -> __derive::Value {
                let Self { #pattern } = self;
                __derive::instance([#to_instance])
            }

            fn evidence(names: &__derive::Value, source: &__derive::Source<'_>) -> #evidence_type {
                #evidence_type { #evidence }
            }
        }
    };
    Parts {
        keyword: quote!(struct),
        evidence_body: evidence_fields,
        implementation,
    }
}

fn routes(
    name: &Ident,
    evidence_type: &Ident,
    header: &TokenStream,
    data: &DataEnum,
) -> Result<Parts> {
    if !(2..=MAX_OUTCOMES).contains(&data.variants.len()) {
        let message = format!("an enum is a set of routes, and needs from 2 to {MAX_OUTCOMES}");
        return Err(Error::new_spanned(name, message));
    }
    if data
        .variants
        .iter()
        .all(|variant| variant.fields.is_empty())
    {
        let message = "no route asks anything; for a pick among these, derive `Choice`";
        return Err(Error::new_spanned(name, message));
    }
    let (mut all, mut keys) = (Code::default(), Vec::new());
    for variant in &data.variants {
        let attributes = Attributes::read(&variant.attrs, &["rename"])?;
        let (ident, key) = (&variant.ident, attributes.key(&variant.ident));
        let (description, doc) = (
            attributes.description(),
            format!("The route `{key}` was taken."),
        );
        let Code {
            schemas,
            from_instance,
            pattern,
            to_instance,
            evidence_fields,
            evidence,
        } = route(variant, &attributes)?;
        all.schemas
            .extend(quote!(__derive::route(#schemas, #key, #description),));
        all.from_instance
            .extend(quote!(#key => Self::#ident #from_instance,));
        all.to_instance
            .extend(quote!(Self::#ident #pattern => (#key, #to_instance),));
        all.evidence_fields
            .extend(quote!(#[doc = #doc] #ident #evidence_fields,));
        all.evidence
            .extend(quote!(#key => #evidence_type::#ident #evidence,));
        keys.push((key, ident.span()));
    }
    check_keys(keys.iter().map(|(key, span)| (key.as_str(), *span)))?;
    let Code {
        schemas,
        from_instance,
        to_instance,
        evidence_fields,
        evidence,
        ..
    } = all;
    let implementation = quote! {
        impl __typed::Typed for #name {
            type Evidence = #evidence_type;

            fn json_schema() -> __derive::Value {
                __derive::decision(__derive::union([#schemas]), #header)
            }

            fn from_route(route: ::core::option::Option<&str>, instance: &__derive::Value) -> ::core::option::Option<Self> {
                ::core::option::Option::Some(match route? {
                    #from_instance
                    _ => return ::core::option::Option::None,
                })
            }

            fn to_route(&self) -> (::core::option::Option<&'static str>, __derive::Value) {
                let (route, instance) = match self { #to_instance };
                (::core::option::Option::Some(route), instance)
            }

            fn route_evidence(
                route: ::core::option::Option<&str>,
                names: &__derive::Value,
                source: &__derive::Source<'_>,
            ) -> ::core::option::Option<#evidence_type> {
                ::core::option::Option::Some(match route? {
                    #evidence
                    _ => return ::core::option::Option::None,
                })
            }
        }
    };
    Ok(Parts {
        keyword: quote!(enum),
        evidence_body: evidence_fields,
        implementation,
    })
}

/// One route's code. Each piece is a whole expression, or what follows the variant's name.
fn route(variant: &Variant, attributes: &Attributes) -> Result<Code> {
    if let Fields::Unnamed(fields) = &variant.fields {
        let [only] = fields.unnamed.iter().collect::<Vec<_>>()[..] else {
            let message = "a route holds one type; name the fields, or put them in a struct";
            return Err(Error::new_spanned(fields, message));
        };
        Attributes::read(&only.attrs, &[])?;
        let ty = &only.ty;
        let answerable = quote_spanned!(ty.span()=> <#ty as ::adjure::typed::Answerable>);
        return Ok(Code {
            schemas: quote!(#answerable::schema()),
            from_instance: quote!((#answerable::from_instance(instance)?)),
            pattern: quote!((inner)),
            to_instance: quote!(#answerable::to_instance(inner)),
            evidence_fields: quote!((#answerable::Evidence)),
            evidence: quote!((#answerable::evidence(names, source))),
        });
    }
    if attributes.doc.is_none() {
        let message = "a model picks a route by its description; add a `///` comment that says when it applies";
        return Err(Error::new_spanned(&variant.ident, message));
    }
    let Code {
        schemas,
        from_instance,
        pattern,
        to_instance,
        evidence_fields,
        evidence,
    } = fields::code(&variant.fields)?;
    let braced = |fields| match variant.fields {
        Fields::Unit => TokenStream::new(),
        _ => quote!({ #fields }),
    };
    Ok(Code {
        schemas: quote!(__derive::object([#schemas])),
        from_instance: braced(from_instance),
        pattern: braced(pattern),
        to_instance: quote!(__derive::instance([#to_instance])),
        evidence_fields: braced(evidence_fields),
        evidence: braced(evidence),
    })
}
