//! Cases recorded from Airflow's gate. Each place where Adjure departs on purpose is named.

use adjure_core::{Answer, Answers, Decision, Format, GateDef, Review, ReviewReason, Status, gate};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, Value, json};

use crate::{cases, decide, number, p, yes};

const CASES: &str = include_str!("../vectors/gate.json");

#[test]
fn policies() {
    for (id, input, expect) in cases(CASES, "policy") {
        let read = serde_json::from_value::<GateDef>(input).ok();
        let read = read.map(|gate| json!({"min_confidence": gate.min_confidence, "on_uncertain": gate.on_uncertain, "branches": null}));
        assert_eq!(read.as_ref(), expect.get("policy"), "{id}");
    }
}

#[test]
fn bars() {
    for (id, input, expect) in cases(CASES, "threshold") {
        let picked = input["picked"].as_array().unwrap().iter();
        let own = picked.map(|pick| input["overrides"][pick.as_str().unwrap()].as_f64().map(p));
        let expected = match id.as_str() {
            // An outcome's bar works without the gate's.
            "threshold/no-policy-bar" => Some(0.9),
            _ => expect["threshold"].as_f64(),
        };
        assert_eq!(
            gate::bar(input["min_confidence"].as_f64().map(p), own),
            expected.map(p),
            "{id}"
        );
    }
}

#[test]
fn outcomes() {
    for (id, input, expect) in cases(CASES, "gate") {
        let fields = input["details"]["confidence"]
            .as_object()
            .into_iter()
            .flatten();
        let lowest = gate::lowest_confidence(fields.map(|(_, confidence)| number(confidence)));
        let review = gate::check(
            lowest.map(f64::from),
            input["threshold"].as_f64().map(p),
            input["require_approval"] == true,
        );
        let expected = match id.as_str() {
            // An invalid confidence never passes, alone or beside a good one.
            "gate/nan-beside-confident-field" | "gate/above-one-accepted" => {
                json!([null, ReviewReason::MissingConfidence])
            }
            _ => json!([expect["lowest"], expect["review"]]),
        };
        assert_eq!(json!([lowest, review]), expected, "{id}");
    }
}

#[test]
fn review_paragraphs() {
    for (id, input, expect) in cases(CASES, "describe") {
        let (details, field) = (&input["details"], input["field"].as_str().unwrap());
        let probabilities = details["probabilities"][field]
            .as_object()
            .into_iter()
            .flatten();
        let text = gate::describe(
            number(&details["confidence"][field]),
            input["threshold"].as_f64().map(p),
            probabilities.map(|(key, p)| (key.as_str(), p.as_f64().unwrap())),
        );
        let expected = match id.as_str() {
            // A near miss is printed with enough digits to differ.
            "describe/prints-equal-but-below" => "Confidence: 0.699 (minimum 0.700)",
            _ => expect["text"].as_str().unwrap(),
        };
        assert_eq!(text, expected, "{id}");
    }
}

/// The branch operator's arguments as a decision file.
fn branch_decision(input: &Value) -> Option<Decision> {
    let config = &input["config"];
    let mut options: Vec<_> = input["downstream"]
        .as_array()?
        .iter()
        .filter_map(Value::as_str)
        .collect();
    options.sort_unstable();
    let branches = config["branches"].as_object().into_iter().flatten();
    let bars: Map<_, _> = branches
        .filter_map(|(key, branch)| Some((key.clone(), branch.get("min_confidence")?.clone())))
        .collect();
    let mut gate = config.get("decision_policy").cloned().unwrap_or(json!({}));
    gate["confidence"] = "reported".into();
    gate["require_approval"] = (config["require_approval"] == true).into();
    let kind = if config["allow_multiple_branches"] == true {
        "multi"
    } else {
        "choice"
    };
    let file = json!({
        "questions": {"response": {"type": kind, "criteria": options, "min_confidence_for": bars}},
        "gate": gate,
        "review": {
            "timeout": config["approval_timeout"].as_u64().map(|seconds| format!("{seconds}s")),
            "on_timeout": config["on_approval_timeout"].as_str().unwrap_or("fail"),
        },
    });
    Decision::parse(&file.to_string(), Format::Json, "t").ok()
}

fn branch_answers(decision: &Decision, input: &Value) -> Answers {
    let answer = |(id, question): (&String, &adjure_core::Question)| {
        let wire = &input["answers"][id];
        let answer = match (
            input.get("text_model_output"),
            wire["probabilities"].as_object(),
        ) {
            (Some(value), _) => Answer::Value(value.clone()),
            (None, None) => yes(wire["noul"].as_f64().unwrap()),
            (None, Some(given)) => {
                let given = given
                    .iter()
                    .map(|(key, p)| (key.as_str(), p.as_f64().unwrap()));
                Answer::choice(
                    &question.kind,
                    wire["choice"].as_str(),
                    given,
                    wire["confidence"].as_f64(),
                )
                .unwrap()
            }
        };
        (id.clone(), answer)
    };
    decision.asked(None).iter().map(answer).collect()
}

fn assert_same_record(id: &str, ours: Value, theirs: &Value) {
    for key in [
        "proposed",
        "action",
        "confidence",
        "probabilities",
        "min_confidence",
        "review",
        "decided_by",
    ] {
        assert_eq!(ours[key], theirs[key], "{id}: {key}");
    }
    for key in ["min_confidence", "on_uncertain", "branches"] {
        assert_eq!(
            ours["policy"][key], theirs["policy"][key],
            "{id}: policy.{key}"
        );
    }
}

#[test]
fn branches() {
    for (id, input, expect) in cases(CASES, "branch") {
        let decision = branch_decision(&input);
        match id.as_str() {
            // Options and descriptions are one table here, and a reviewer may always edit.
            "branch/unknown-branch" | "branch/modify-not-allowed" => continue,
            "branch/option-bar-needs-policy-bar" => {
                assert!(decision.is_some(), "an outcome's bar works alone");
                continue;
            }
            "branch/single-downstream" | "branch/default-needs-timeout" => {
                assert!(decision.is_none(), "{id}");
                continue;
            }
            _ => {}
        }
        let decision = decision.unwrap();
        let mut record = decide(&decision, &branch_answers(&decision, &input));
        if id == "branch/multi-empty" {
            assert_eq!(
                (record.status, record.action),
                (Status::Decided, Some(json!([]))),
                "no pick is a decision too"
            );
            continue;
        }
        assert_same_record(&id, json!(record), &expect["record"]);
        let Some(event) = input.get("event") else {
            continue;
        };
        let later = Timestamp::UNIX_EPOCH + SignedDuration::from_secs(60);
        if event["timedout"] == true || event["error_type"] == "timeout" {
            assert!(record.expire(&decision, later), "{id}");
        } else {
            let review = match (
                event["chosen_options"][0] == "Approve",
                event["params_input"].get("output"),
            ) {
                (false, _) => Review::reject(),
                (true, None) => Review::approve(),
                (true, Some(edit)) => {
                    Review::edit(Map::from_iter([("response".into(), edit.clone())]))
                }
            };
            let resolved = record.resolve(&decision, review, "reviewer-1", later);
            assert_eq!(
                resolved.is_err(),
                id == "branch/modify-unknown-stays-pending",
                "{id}"
            );
        }
        assert_same_record(&id, json!(record), &expect["after"]["record"]);
    }
}
