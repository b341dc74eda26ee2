//! Escalation, priority and review cases from a published triage example.

use adjure_core::{Answer, Decision, escalate, gate};
use serde_json::{Value, json};

use crate::{answers, cases, decide, decision, p, spread};

const CASES: &str = include_str!("../vectors/priority.json");

fn triage() -> Decision {
    decision(
        r#"
        questions.urgency = { type = "score", criteria = ["a", "b", "c", "d"], escalate_at = 0.3 }
        questions.impact = { type = "score", criteria = ["a", "b", "c"], escalate_at = 0.3 }
        rules = [
            { when = "urgency + impact >= 4", action = "P1" },
            { when = "urgency + impact == 3", action = "P2" },
            { when = "urgency + impact == 2", action = "P3" },
            { action = "P4" },
        ]"#,
    )
}

fn by_level(probabilities: &Value, levels: u64) -> Vec<f64> {
    (0..levels)
        .map(|i| probabilities[i.to_string()].as_f64().unwrap_or(0.0))
        .collect()
}

#[test]
fn escalation() {
    for (id, input, expect) in cases(CASES, "escalate") {
        let level = input["level"].as_u64().unwrap() as usize;
        let probabilities = by_level(&input["probabilities"], input["levels"].as_u64().unwrap());
        let raised = escalate(
            level,
            &probabilities,
            p(input["threshold"].as_f64().unwrap()),
        );
        assert_eq!(
            raised.map_or(level, |(level, _)| level),
            expect["level"],
            "{id}"
        );
    }
}

#[test]
fn priorities() {
    for (id, input, expect) in cases(CASES, "priority") {
        let action = triage().action_for(&"text".into(), input.as_object().unwrap());
        assert_eq!(action.unwrap(), expect["priority"], "{id}");
    }
}

#[test]
fn review_looks_only_at_the_named_fields() {
    for (id, input, expect) in cases(CASES, "review") {
        let bar = input["threshold"].as_f64().map(p);
        let given = ["urgency", "impact"]
            .into_iter()
            .filter_map(|name| Some((name, input["confidence"][name].as_f64()?)));
        let low = given
            .clone()
            .filter(|(_, confidence)| gate::check(Some(*confidence), bar, false).is_some());
        let lowest = gate::lowest_confidence(given.map(|(_, confidence)| Some(confidence)));
        let review = gate::check(lowest.map(f64::from), bar, false).is_some();
        assert_eq!(
            json!({"review": review, "fields": low.map(|(name, _)| name).collect::<Vec<_>>()}),
            expect,
            "{id}"
        );
    }
}

#[test]
fn assessments() {
    for (id, input, expect) in cases(CASES, "assess") {
        let answer = |name: &str, levels| match &input[name]["probabilities"] {
            Value::Null => Answer::Value(input[name]["level"].clone()),
            given => spread(&by_level(given, levels)),
        };
        let record = decide(
            &triage(),
            &answers([
                ("urgency", answer("urgency", 4)),
                ("impact", answer("impact", 3)),
            ]),
        );
        if expect["checked"] == false {
            assert_eq!(
                record.reasons[0],
                "urgency: escalation could not run, because the model gave no distribution"
            );
            continue;
        }
        assert_eq!(
            json!(record.values),
            json!({"urgency": expect["urgency"], "impact": expect["impact"]}),
            "{id}"
        );
        assert_eq!(record.proposed.unwrap(), expect["priority"], "{id}");
        let told = record
            .reasons
            .iter()
            .find_map(|r| r.strip_prefix("without escalation the action would be "));
        let differs = expect["priority_without_escalation"]
            .as_str()
            .filter(|other| *other != expect["priority"]);
        assert_eq!(told, differs, "{id}");
    }
}
