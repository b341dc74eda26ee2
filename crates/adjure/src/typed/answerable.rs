//! The types that can be asked. The derive macros implement these traits.

use std::fmt::Debug;

use adjure_core::Probability;
use serde_json::{Value, json};

use super::Evidence;
use super::evidence::Source;

/// A type that a model can fill in, and so a possible field of a decision.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be asked of a model",
    label = "no question has this type",
    note = "use `bool`, `Probability`, `String`, an enum that derives `Choice` or `Rubric`, an `Option` or a `Vec` of a choice, or a struct that derives `Decision`",
    note = "for a count or an amount, derive `Rubric` on an enum of ranges"
)]
pub trait Answerable: Sized {
    /// The distributions and confidences behind a value.
    type Evidence: Clone + Debug;

    /// The type's JSON Schema.
    fn schema() -> Value;

    /// Reads an instance of the schema.
    fn from_instance(instance: &Value) -> Option<Self>;

    /// Writes an instance of the schema.
    fn to_instance(&self) -> Value;

    /// Finds the evidence for the questions in `names`, which has the shape of an instance.
    #[doc(hidden)]
    fn evidence(names: &Value, source: &Source<'_>) -> Self::Evidence;
}

/// A whole decision: anything [`Answerable`], or an enum of routes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a decision",
    note = "add `#[derive(adjure::Decision)]` to it"
)]
pub trait Typed: Sized {
    /// The distributions and confidences behind a value.
    type Evidence: Clone + Debug;

    /// The decision's JSON Schema, as [`Schema::new`](crate::Schema::new) reads it.
    fn json_schema() -> Value;

    /// Reads an instance of one route's schema.
    fn from_route(route: Option<&str>, instance: &Value) -> Option<Self>;

    /// The value's route, and its instance of that route's schema.
    fn to_route(&self) -> (Option<&'static str>, Value);

    /// Finds the evidence for one route's questions.
    #[doc(hidden)]
    fn route_evidence(
        route: Option<&str>,
        names: &Value,
        source: &Source<'_>,
    ) -> Option<Self::Evidence>;
}

impl<T: Answerable> Typed for T {
    type Evidence = T::Evidence;

    fn json_schema() -> Value {
        T::schema()
    }

    fn from_route(_: Option<&str>, instance: &Value) -> Option<Self> {
        T::from_instance(instance)
    }

    fn to_route(&self) -> (Option<&'static str>, Value) {
        (None, self.to_instance())
    }

    fn route_evidence(_: Option<&str>, names: &Value, source: &Source<'_>) -> Option<T::Evidence> {
        Some(T::evidence(names, source))
    }
}

/// The outcomes of one question.
pub trait Enumerated: Answerable {
    /// Every outcome, in the order of a distribution.
    fn all() -> Vec<Self>;

    /// This outcome's place in [`all`](Self::all).
    fn index(&self) -> usize;
}

/// An enum of options to pick from.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a choice",
    label = "an `Option` or a `Vec` must hold a choice",
    note = "put an enum that derives `Choice` inside, or drop the `Option` or `Vec`"
)]
pub trait Choice: Enumerated {}

/// An enum of ordered levels.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a rubric",
    label = "`escalate_at` needs ordered levels",
    note = "derive `Rubric` for the field's type, or remove `escalate_at`"
)]
pub trait Rubric: Enumerated {}

/// Implements [`Answerable`] for a type that is one question with outcomes of type `$outcome`.
macro_rules! one_question {
    (impl$(<$c:ident>)? for $type:ty, $outcome:ty, $schema:expr, $from:expr, $to:expr) => {
        impl$(<$c: Choice>)? Answerable for $type {
            type Evidence = Evidence<$outcome>;

            fn schema() -> Value {
                $schema
            }

            fn from_instance(instance: &Value) -> Option<Self> {
                ($from as fn(&Value) -> Option<Self>)(instance)
            }

            fn to_instance(&self) -> Value {
                ($to as fn(&Self) -> Value)(self)
            }

            fn evidence(names: &Value, source: &Source<'_>) -> Evidence<$outcome> {
                source.evidence(names)
            }
        }

        impl$(<$c: Choice>)? super::derive::OneQuestion for $type {
            type Outcome = $outcome;
        }
    };
}

one_question!(impl for bool, bool,
    json!({"type": "boolean"}),
    |yes| yes.as_bool(),
    |yes| json!(yes));

one_question!(impl for Probability, bool,
    json!({"type": "number", "minimum": 0, "maximum": 1}),
    |p| Probability::new(p.as_f64()?).ok(),
    |p| json!(p));

one_question!(impl for String, String,
    json!({"type": "string"}),
    |text| text.as_str().map(String::from),
    |text| json!(text));

one_question!(impl<C> for Option<C>, Option<C>,
    json!({"anyOf": [C::schema(), {"type": "null"}]}),
    |pick| if pick.is_null() { Some(None) } else { C::from_instance(pick).map(Some) },
    |pick| pick.as_ref().map_or(Value::Null, C::to_instance));

one_question!(impl<C> for Vec<C>, C,
    json!({"type": "array", "items": C::schema()}),
    |picks| picks.as_array()?.iter().map(C::from_instance).collect(),
    |picks| picks.iter().map(C::to_instance).collect());

impl Enumerated for bool {
    fn all() -> Vec<Self> {
        vec![false, true]
    }

    fn index(&self) -> usize {
        usize::from(*self)
    }
}

impl<C: Choice> Enumerated for Option<C> {
    fn all() -> Vec<Self> {
        C::all().into_iter().map(Some).chain([None]).collect()
    }

    fn index(&self) -> usize {
        self.as_ref().map_or_else(|| C::all().len(), C::index)
    }
}
