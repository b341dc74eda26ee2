//! The action that a row's labels give, and whether a trial came to it.

use adjure::{Decision, Field, QuestionType};
use serde_json::Value;

use super::Trial;
use crate::error::{Error, Result};
use crate::table::Labelled;

/// What should have been done with a row.
#[derive(Clone, Debug)]
pub struct Truth {
    pub action: Value,
    /// Whether the trial proposed it.
    pub met: bool,
}

impl Truth {
    /// There is none if the action depends on a question that the row has no label for.
    pub fn of(decision: &Decision, row: &Labelled, trial: &Trial) -> Result<Option<Self>> {
        let route = decision.route_in(&row.values);
        if route.is_none() && decision.route_field().is_some() {
            return Ok(None);
        }
        let mut rules = decision.definition().rules.iter();
        let has_rules = rules.any(|rule| rule.route.as_deref() == route);
        let counts = |field: &&Field| {
            decision.depends_on(route, field)
                && (has_rules || field.question_type() != QuestionType::Text)
        };
        let needed: Vec<&Field> = decision.fields_of(route).filter(counts).collect();
        if needed
            .iter()
            .any(|field| !row.values.contains_key(field.name()))
        {
            return Ok(None);
        }
        let fault = |error: String| Error::bad_input(error).at(row.place);
        let input = decision
            .prepare(row.input.clone())
            .map_err(|e| fault(e.to_string()))?;
        let action = decision
            .action_for(&input.kept, &row.values)
            .map_err(|e| fault(e.to_string()))?;
        // Without rules the action is the values, of which a text or a scaled number is never equal.
        let met = match has_rules {
            false => {
                trial.proposed.is_some()
                    && decision.route_in(&trial.values) == route
                    && needed
                        .iter()
                        .all(|field| is_right(field, row, trial) == Some(true))
            }
            true => trial.proposed.as_ref() == Some(&action),
        };
        Ok(Some(Self { action, met }))
    }
}

/// Whether the trial's value for `field` is the row's label, if the row has one.
pub fn is_right(field: &Field, row: &Labelled, trial: &Trial) -> Option<bool> {
    let label = row.values.get(field.name())?;
    let value = trial.values.get(field.name());
    Some(value.is_some_and(|value| field.picks(value) == field.picks(label)))
}
