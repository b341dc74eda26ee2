//! Verdicts, levels and confidence, and values as people type them.

use adjure_core::{Answer, Distribution, Probability, level, verdict};
use serde_json::json;

use crate::{TRIAGE, cases, decision, number, p};

const CASES: &str = include_str!("../vectors/answers.json");

#[test]
fn verdicts_match_pydantic_ai() {
    for (id, input, expect) in cases(CASES, "verdict") {
        let got = match Answer::noul(number(&input["probability"]).unwrap(), None) {
            Ok(answer) => {
                let (value, confidence) = verdict(
                    answer.distribution().unwrap().yes(),
                    p(input["threshold"].as_f64().unwrap()),
                );
                json!({"value": value, "confidence": confidence})
            }
            Err(_) => json!({"error": "UnexpectedModelBehavior"}),
        };
        assert_eq!(got, expect, "{id}");
    }
}

#[test]
fn levels_match_pydantic_ai() {
    for (id, input, expect) in cases(CASES, "level") {
        let index = level(
            input["score"].as_f64().unwrap(),
            input["levels"].as_u64().unwrap() as usize,
        );
        assert_eq!(
            index as i64 + input["lowest"].as_i64().unwrap(),
            expect["level"],
            "{id}"
        );
    }
}

#[test]
fn a_split_rubric_does_not_look_sure() {
    let split = Distribution::new(vec![0.82, 0.0, 0.0, 0.18]).unwrap();
    assert_eq!(level(split.mean(), 4), 1);
    assert_eq!(split.ordinal(1), Probability::ZERO);
}

#[test]
fn the_formulas_give_the_protocols_figures() {
    let example = Distribution::new(vec![0.04837, 0.69448, 0.25601, 0.00113]).unwrap();
    assert_eq!(
        format!("{:.4} {:.4}", example.peak(), example.ordinal(1)),
        "0.5926 0.6934"
    );
}

#[test]
fn values_are_read_as_people_type_them() {
    let triage = decision(&format!(
        "{TRIAGE}\n[questions.tags]\ntype = 'multi'\ncriteria = ['a_b', 'c', 'd, e']
        [questions.mood]\ntype = 'score'\ncriteria = ['Calm', 'Very angry']
        [questions.sign]\ntype = 'choice'\ncriteria = ['-1', '1']
        [questions.agreed]\ntype = 'choice'\ncriteria = ['yes', 'no']"
    ));
    let parse = |question, given| {
        triage
            .field(question)
            .unwrap()
            .parse_value(&given)
            .map_err(|e| e.to_string())
    };
    for (question, given, value) in [
        ("leaving", json!(" Yes "), json!(true)),
        ("leaving", json!(0), json!(false)),
        ("urgency", json!("HIGH"), json!(2)),
        ("urgency", json!("3.0"), json!(3)),
        ("intent", json!("Complaint "), json!("complaint")),
        ("tags", json!("c; A b"), json!(["a_b", "c"])),
        ("tags", json!("d, e"), json!(["d, e"])),
        ("tags", json!(""), json!([])),
        ("tags", json!("['c', 'a-b']"), json!(["a_b", "c"])),
        ("leaving", json!("WAHR"), json!(true)),
        ("mood", json!("very angry"), json!(1)),
        ("sign", json!("-1.0"), json!("-1")),
        ("sign", json!(" 1"), json!("1")),
        ("agreed", json!(true), json!("yes")),
    ] {
        assert_eq!(parse(question, given), Ok(value));
    }
    assert_eq!(
        parse("intent", json!("complant")).unwrap_err(),
        "`complant` is not a value of `intent`; did you mean `complaint`?"
    );
    assert!(
        parse("urgency", json!(4))
            .unwrap_err()
            .contains("from 0 to 3")
    );
}

#[test]
fn a_number_that_is_both_a_name_and_an_index_is_ambiguous_only_as_text() {
    let stars = decision(
        "questions.q = { type = 'score', criteria = ['a', 'b', 'c'], level_names = ['1', '2', '3'] }",
    );
    let parse = |given| stars.field("q").unwrap().parse_value(&given);
    assert!(
        parse(json!("2"))
            .unwrap_err()
            .to_string()
            .contains("could mean")
    );
    assert_eq!(parse(json!(2)), Ok(json!(2)));
}
