//! Schemas give the questions, values and hand-offs that Pydantic AI gives.

use std::sync::{Arc, Mutex};

use adjure::testing::{Script, ScriptedModel};
use adjure::{
    Abilities, Answer, ConfidenceSource, Decider, Decision, HandoffCause, Kind, Model, ModelError,
    Probability, Record, Reply, Request, Schema,
};
use serde_json::{Value, json};

/// The cases where Adjure differs on purpose. Everywhere, a record also counts levels from 0 and
/// holds the probabilities of a yes/no.
const EXCEPTIONS: &[(&str, &str)] = &[
    (
        "output/refused-string",
        "a free string is a `text` question",
    ),
    (
        "output/refused-string-with-default",
        "a free string is a `text` question",
    ),
    (
        "output/rubric-over-limit",
        "a provider's limits are checked by its back end",
    ),
    (
        "output/inferred-over-limit-is-choice",
        "a question never changes its type to suit a back end",
    ),
];

/// Answers from a case, and keeps the questions that it was asked.
struct Recorded {
    input: Value,
    asked: Mutex<Vec<Value>>,
}

#[async_trait::async_trait]
impl Model for Recorded {
    fn name(&self) -> &str {
        "m1"
    }

    fn endpoint(&self) -> &str {
        "local"
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            asks_ahead: true,
            ..Abilities::default()
        }
    }

    async fn ask(&self, request: &Request) -> Result<Reply, ModelError> {
        let mut asked = self.asked.lock().unwrap();
        asked.push(json!(request.questions));
        if self.input["http_statuses"][asked.len() - 1] == 503 {
            return Err(ModelError::Unavailable("503".into()));
        }
        let answers = request.questions.iter().filter_map(|(id, question)| {
            let given = self.input["answers"].get(id.trim_end_matches('_'))?;
            let keyed = given["probabilities"].as_object().into_iter().flatten();
            let keyed = keyed.map(|(key, p)| (key.as_str(), p.as_f64().unwrap()));
            let (kind, confidence) = (&question.kind, given["confidence"].as_f64());
            let answer = match kind {
                Kind::Noul { .. } => Answer::noul(given["noul"].as_f64().unwrap(), None),
                Kind::Score(_) => Answer::score(kind, given["score"].as_f64(), keyed, confidence),
                _ => Answer::choice(kind, given["choice"].as_str(), keyed, confidence),
            };
            Some((id.clone(), answer.unwrap()))
        });
        Ok(Reply {
            answers: answers.collect(),
            ..Reply::default()
        })
    }
}

/// A case's output types and settings, as one schema.
fn schema_of(input: &Value) -> Value {
    let one = |output: &Value| {
        let mut schema = output["schema"].clone();
        if schema["properties"]
            .get("response")
            .is_some_and(|only| only["type"] == "null")
        {
            return json!({"type": "null"});
        }
        schema["description"] = output["description"].clone();
        if let Some(threshold) = input["settings"].get("decision_boolean_threshold") {
            for field in schema["properties"].as_object_mut().unwrap().values_mut() {
                field["x-adjure"] = json!({"threshold": threshold});
            }
        }
        schema
    };
    match input["routes"].as_array() {
        Some(routes) => json!({"anyOf": routes.iter().map(one).collect::<Value>()}),
        None => one(input),
    }
}

fn decision_of(input: &Value) -> Result<(Schema, Decision), adjure::DefinitionError> {
    let schema = Schema::new(&schema_of(input))?;
    let mut definition = schema.definition().clone();
    definition.name = "case".into();
    definition.instructions = input.get("instructions").cloned();
    definition.gate.confidence = ConfidenceSource::Reported;
    let least = input["settings"]["decision_route_threshold"].as_f64();
    definition.routing.min_probability = least.map(Probability::saturating);
    Ok((schema, Decision::new(definition)?))
}

/// The questions as text, so that the order of keys counts wherever a model would see it.
fn in_order(questions: &Value) -> Vec<String> {
    let line = |(id, question): (&String, &Value)| {
        // The back ends that require instructions supply these words themselves.
        let stock = json!("Which of these applies?");
        let instructions = question.get("instructions").unwrap_or(&stock);
        // Rules keep the name `p` for themselves, so a field of that name is asked as `p_`.
        let id = if id == "p" { "p_" } else { id };
        format!(
            "{id} {} {} {instructions}",
            question["type"], question["criteria"]
        )
    };
    questions.as_object().unwrap().iter().map(line).collect()
}

fn check_result(id: &str, case: &Value, schema: &Schema, record: &Record) {
    let (input, expect) = (&case["input"], &case["expect"]);
    let instance = schema.instance(&record.final_values()).unwrap();
    let value = if input["wrapped"] == true {
        &instance["response"]
    } else {
        &instance
    };
    assert_eq!(*value, expect["value"], "{id}");
    let details = &expect["details"];
    for (name, confidence) in details["confidence"].as_object().unwrap() {
        assert_eq!(record.confidence[name].get(), *confidence, "{id}");
    }
    for (name, probabilities) in details["probabilities"].as_object().unwrap() {
        let expected: Vec<_> = probabilities
            .as_object()
            .unwrap()
            .values()
            .cloned()
            .collect();
        assert_eq!(
            expected,
            record.probabilities[name]
                .values()
                .copied()
                .collect::<Vec<_>>(),
            "{id}"
        );
    }
    let route = json!(record.route);
    assert_eq!(route["choice"], details["route"]["choice"], "{id}");
    assert_eq!(
        route["probabilities"], details["route"]["probabilities"],
        "{id}"
    );
    assert_eq!(record.handoff, None, "{id}");
}

#[tokio::test]
async fn recorded_cases_hold() {
    let file: Value = serde_json::from_str(include_str!("../vectors/schemas.json")).unwrap();
    let mut checked = 0;
    for case in file["cases"].as_array().unwrap() {
        let (id, input, expect) = (
            case["id"].as_str().unwrap(),
            &case["input"],
            &case["expect"],
        );
        if let Some((_, why)) = EXCEPTIONS.iter().find(|(exception, _)| *exception == id) {
            assert!(
                decision_of(input).is_ok(),
                "{id} is accepted, because {why}"
            );
            continue;
        }
        checked += 1;
        if expect["error"] == "UserError" {
            assert!(decision_of(input).is_err(), "{id} must be refused");
            continue;
        }
        let (schema, decision) = decision_of(input).unwrap_or_else(|error| panic!("{id}: {error}"));
        let first = Arc::new(Recorded {
            input: input.clone(),
            asked: Mutex::default(),
        });
        let script = Script::new()
            .value("route", "Reply")
            .value("text", "Hello.");
        let second = Arc::new(ScriptedModel::new(script));
        let decider = Decider::on(decision, first.clone()).with_handoff_model(second.clone());
        let result = decider.decide(input["state"].clone()).await;

        let asked: Vec<_> = first.asked.lock().unwrap().iter().map(in_order).collect();
        let requests = expect["requests"].as_array().unwrap().iter();
        assert_eq!(
            asked,
            requests
                .map(|r| in_order(&r["questions"]))
                .collect::<Vec<_>>(),
            "{id}"
        );
        let cause = match expect["error"].as_str() {
            Some("UnfillableRoute") => HandoffCause::Unfillable,
            Some("UnsureRoute") => HandoffCause::UnsureRoute,
            Some(_) => {
                assert!(result.is_err() && second.requests().is_empty(), "{id}");
                continue;
            }
            None => {
                check_result(id, case, &schema, &result.unwrap());
                continue;
            }
        };
        let handoff = result.unwrap().handoff.unwrap();
        let route = handoff.from_route.unwrap();
        assert_eq!(handoff.cause, cause, "{id}");
        assert_eq!(route.choice, expect["route"], "{id}");
        assert_eq!(
            route.probabilities[&route.choice], expect["probability"],
            "{id}"
        );
    }
    assert_eq!(checked, 34);
}
