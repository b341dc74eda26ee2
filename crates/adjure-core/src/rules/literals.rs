//! The literals of a condition, checked against what they are compared with.

use cel::common::ast::{Expr, LiteralValue};

use super::types::Type;
use crate::text::{quoted, suggestion};

/// Refuses a literal that a value of this type can never equal.
pub(super) fn literal_fits(this: &Type<'_>, literal: &Expr) -> Result<(), String> {
    match (this, text(literal), number(literal)) {
        (Type::Pick(field), Some(word), _) if !field.outcomes().iter().any(|key| key == word) => {
            Err(format!(
                "{} is not {this}; {}",
                quoted(word),
                suggestion(word, field.outcomes())
            ))
        }
        (Type::Level(field), Some(word), _) => Err(match field.outcome(word) {
            Ok(index) => format!("{this} is its index; write {index} for {}", quoted(word)),
            Err(_) => format!(
                "{this} is its index, from 0 to {}, and never a text",
                field.outcomes().len() - 1
            ),
        }),
        (Type::Level(field), _, Some(n))
            if n.fract() != 0.0 || n < 0.0 || n >= field.outcomes().len() as f64 =>
        {
            let (name, top) = (field.name(), field.outcomes().len() - 1);
            Err(format!(
                "{n} is not {this}; levels count from 0 to {top}, and their mean is `score.{name}`"
            ))
        }
        (Type::Unit, _, Some(n)) if !(0.0..=1.0).contains(&n) => {
            Err(format!("it compares {this} with {n}"))
        }
        (Type::List(item), ..) => match literal {
            Expr::List(list) => list
                .elements
                .iter()
                .try_for_each(|element| literal_fits(item, &element.expr)),
            _ => Ok(()),
        },
        _ => Ok(()),
    }
}

pub(super) fn text(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}

fn number(expression: &Expr) -> Option<f64> {
    match expression {
        Expr::Literal(LiteralValue::Int(n)) => Some(*n.inner() as f64),
        Expr::Literal(LiteralValue::Double(n)) => Some(*n.inner()),
        _ => None,
    }
}
