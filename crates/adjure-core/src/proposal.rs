//! From a model's answers to a proposed action, before the gate.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::{apart, plain};
use crate::{Answers, Confidence, Decision, Field, ModelError, Reading, RuleError, Values};

/// The route that a model picked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RoutePick {
    /// The route taken.
    pub choice: String,
    /// Each route's probability. If a hand-off model gave none, they are the first model's.
    pub probabilities: IndexMap<String, f64>,
    /// The confidence of the pick, if the model that made it gave a distribution.
    pub confidence: Option<Confidence>,
}

/// What a model's answers come to.
#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    /// The route, if the decision has routes and the model picked one.
    pub route: Option<RoutePick>,
    /// A reading for each of the route's questions, or only for `route` if none was picked.
    pub readings: IndexMap<String, Reading>,
    /// The proposed action. There is none if a value is missing.
    pub action: Result<Option<Value>, RuleError>,
    /// Escalations, and the rule that matched.
    pub reasons: Vec<String>,
}

impl Decision {
    /// The route that `answers` pick. There is none if the decision has no routes, or if the
    /// model would not say.
    pub fn pick_route(&self, answers: &Answers) -> Result<Option<RoutePick>, ModelError> {
        let Some(field) = self.route_field() else {
            return Ok(None);
        };
        let reading = field.read(answers)?;
        let probabilities = reading.probabilities.iter().flatten().copied();
        Ok(reading.value.as_ref().map(|choice| RoutePick {
            choice: plain(choice).into(),
            probabilities: field
                .outcomes()
                .iter()
                .cloned()
                .zip(probabilities)
                .collect(),
            confidence: field.confidence(&reading, self.definition().gate.confidence),
        }))
    }

    /// Takes the values from `answers` and runs the rules. `input` is what the record keeps.
    ///
    /// With routes, `answers` hold the answer to `route` and those to the picked route's questions.
    pub fn propose(&self, input: &Value, answers: &Answers) -> Result<Proposal, ModelError> {
        let route = self.pick_route(answers)?;
        let name = route.as_ref().map(|route| route.choice.as_str());
        let fields: Vec<&Field> = match self.route_field() {
            Some(unanswered) if route.is_none() => vec![unanswered],
            _ => self.fields_of(name).collect(),
        };
        let mut readings = IndexMap::new();
        let mut reasons = Vec::new();
        for field in fields {
            let reading = field.read(answers)?;
            reasons.extend(escalation_reason(field, &reading));
            readings.insert(field.name().to_owned(), reading);
        }
        let complete = readings.values().all(|reading| reading.value.is_some());
        let action = complete
            .then(|| self.act(input, name, &readings, &mut reasons))
            .transpose();
        if let Ok(Some(action)) = &action {
            reasons.extend(self.unescalated_reason(input, name, &readings, action));
        }
        Ok(Proposal {
            route,
            readings,
            action,
            reasons,
        })
    }

    /// The action that a person's values lead to, each counting as certain. They must be
    /// [complete](Self::complete).
    pub fn action_for(&self, input: &Value, values: &Values) -> Result<Value, RuleError> {
        let route = self.route_in(values);
        let certain = |field: &Field| {
            Some((
                field.name().into(),
                field.certain(values.get(field.name())?.clone()),
            ))
        };
        let readings = self.fields_of(route).filter_map(certain).collect();
        self.act(input, route, &readings, &mut Vec::new())
    }

    fn act(
        &self,
        input: &Value,
        route: Option<&str>,
        readings: &IndexMap<String, Reading>,
        reasons: &mut Vec<String>,
    ) -> Result<Value, RuleError> {
        if let Some(rule) = self.rules().first_match(self, input, route, readings)? {
            reasons.push(rule.reason.clone());
            return Ok(rule.action.clone());
        }
        let mut values = readings
            .iter()
            .map(|(name, r)| (name.clone(), r.value.clone().unwrap_or_default()));
        Ok(match readings.len() {
            0 => route.into(),
            1 => values.next().map(|(_, only)| only).unwrap_or_default(),
            _ => Value::Object(values.collect()),
        })
    }

    fn unescalated_reason(
        &self,
        input: &Value,
        route: Option<&str>,
        readings: &IndexMap<String, Reading>,
        action: &Value,
    ) -> Option<String> {
        readings
            .values()
            .find_map(|reading| reading.escalated_from)?;
        let mut readings = readings.clone();
        for reading in readings.values_mut() {
            if let Some((level, _)) = reading.escalated_from {
                reading.value = Some(level.into());
            }
        }
        let other = &self
            .rules()
            .first_match(self, input, route, &readings)
            .ok()??
            .action;
        (other != action)
            .then(|| format!("without escalation the action would be {}", plain(other)))
    }
}

fn escalation_reason(field: &Field, reading: &Reading) -> Option<String> {
    let (name, at) = (field.name(), field.def().escalate_at?);
    let to = field.show(reading.value.as_ref()?);
    if reading.probabilities.is_none() {
        return Some(format!(
            "{name}: escalation could not run, because the model gave no distribution"
        ));
    }
    let (from, tail) = reading.escalated_from?;
    let (tail, at) = apart(tail, at.get());
    Some(format!(
        "{name} {} -> {to}: P({to} or above) {tail} >= {at}",
        field.label(from)
    ))
}
