//! What conditions can say, and what is refused when they load.

use adjure_core::{Answer, Record, Status};
use serde_json::{Value, json};

use crate::{decide_on, decision, refusal, spread, triage_answers, yes};

fn file(when: &str) -> String {
    format!(
        r#"input.keep = ["plan", "seats", "vip", "tags", "meta", "customer.tier"]
        questions.intent = {{ type = "choice", criteria = ["praise", "complaint", "question"] }}
        questions.urgency = {{ type = "score", criteria = ["a", "b", "c"], level_names = ["low", "medium", "high"] }}
        questions.leaving.type = "noul"
        questions.topics = {{ type = "multi", criteria = ["billing", "sign-in"] }}
        questions."owner.team" = {{ type = "choice", criteria = ["ops", "web"] }}
        rules = [{{ when = '''{when}''', action = "match" }}, {{ action = "default" }}]"#
    )
}

fn run(when: &str, input: Value, urgency: Answer) -> Record {
    let mut answers = triage_answers(&[1.0], 0.25);
    let more = [
        ("urgency", urgency),
        ("topics.billing", yes(0.9)),
        ("topics.sign-in", yes(0.2)),
        ("owner.team", spread(&[0.1, 0.9])),
    ];
    answers.extend(more.map(|(id, answer)| (id.to_owned(), answer)));
    decide_on(&decision(&file(when)), input, &answers)
}

fn holds(when: &str, input: Value) -> bool {
    let record = run(when, input, spread(&[0.1, 0.2, 0.7]));
    record
        .action
        .unwrap_or_else(|| panic!("{when}: {:?}", record.reasons))
        == "match"
}

#[test]
fn conditions_see_values_probabilities_and_scores() {
    for when in [
        r#"intent == "complaint" && intent in ["praise", "complaint"] && !leaving"#,
        "urgency == 2 && score.urgency > 1.5 && score.urgency < 2 && urgency * 2 - 1 == 3",
        r#"p.leaving == 0.25 && confidence.leaving == 0.5 && p.intent.praise < p.intent["complaint"]"#,
        r#"p.urgency.high == 0.7 && p.urgency[2] == 0.7 && p.urgency["2"] == p.urgency[urgency]"#,
        r#""billing" in topics && size(topics) == 1 && topics.exists(t, t == "billing") && p.topics["sign-in"] == 0.2"#,
        r#"owner.team == "web" && p.owner.team.web == 0.9 && (leaving ? 0 : urgency) == 2"#,
        r#"input.text.contains("lift") && input.text.matches("(?i)^the") && !has(input.plan)"#,
    ] {
        assert!(holds(when, "The lift is stuck.".into()), "{when}");
        assert!(
            !holds(&format!("!({when})"), "The lift is stuck.".into()),
            "{when}"
        );
    }
}

#[test]
fn a_table_s_cells_mean_what_json_values_do() {
    let when = r#"input.seats == 5 && input.seats > 4.5 && input.vip && input.plan == "7""#;
    assert!(holds(
        when,
        json!({"text": "x", "seats": 5, "vip": true, "plan": 7})
    ));
    assert!(holds(
        when,
        json!({"text": "x", "seats": " 5", "vip": "TRUE", "plan": "7 "})
    ));
    assert!(holds(
        r#""a" in input.tags"#,
        json!({"text": "x", "tags": ["a"]})
    ));
    assert!(!holds(
        "has(input.seats) && input.seats > 1",
        json!({"text": "x", "seats": ""})
    ));
}

#[test]
fn a_dotted_field_is_seen_however_it_is_sent() {
    let nested = json!({"text": "x", "Customer": {"Tier": "gold", "iban": "DE89"}});
    let flat = json!({"text": "x", "customer.tier": "gold"});
    for when in [
        r#"has(input.customer) && input.customer.tier == "gold""#,
        r#"has(input.customer.tier) && input["customer.tier"] == "gold""#,
        "has(input.customer)",
    ] {
        assert!(
            holds(when, nested.clone()) && holds(when, flat.clone()),
            "{when}"
        );
        assert!(!holds(when, json!({"text": "x"})), "{when}");
        assert!(
            !holds(when, json!({"text": "x", "customer": {"tier": ""}})),
            "{when}"
        );
    }
    assert_eq!(run("leaving", nested, spread(&[1.0, 0.0, 0.0])).input, flat);
}

#[test]
fn parts_of_a_kept_object_take_the_rule_s_type() {
    let input = || json!({"text": "x", "tags": [], "meta": {"id": 4711, "Seats": "12", "note": "", "all": []}});
    for when in [
        r#"input.meta.id == "4711" && input.meta.seats > 5"#,
        r#"!has(input.meta.note) && !has(input.meta.other) && !has(input.plan.name)"#,
        r#"!("a" in input.meta.all) && !("a" in input.tags)"#,
    ] {
        assert!(holds(when, input()), "{when}");
    }
}

#[test]
fn long_ids_that_differ_are_never_equal() {
    let ids = |a: Value, b: Value| json!({"text": "x", "meta": {"a": a, "b": b}});
    let near = || ids(json!(u64::MAX - 1), json!(u64::MAX));
    for when in [
        "input.meta.a != input.meta.b && string(input.meta.a) != string(input.meta.b)",
        "input.meta.a < input.meta.b && input.meta.a > 5",
        "input.meta.a != 18446744073709551615u && input.meta.b == 18446744073709551615u",
    ] {
        assert!(holds(when, near()), "{when}");
    }
    let longer = || {
        ids(
            json!("9400111899223197428490"),
            json!("9400111899223197428491"),
        )
    };
    assert!(holds("input.meta.a != input.meta.b", longer()));
    let ordered = run(
        "input.meta.a < input.meta.b",
        longer(),
        spread(&[1.0, 0.0, 0.0]),
    );
    assert_eq!(ordered.status, Status::Failed);
}

fn cause_of_failure(when: &str, input: Value) -> String {
    let record = run(when, input, spread(&[1.0, 0.0, 0.0]));
    assert_eq!(record.status, Status::Failed, "{when}");
    record.reasons.concat()
}

#[test]
fn items_of_a_list_take_the_rule_s_type() {
    let tags = |tags: Value| json!({"text": "x", "plan": "7 ", "tags": tags});
    for list in [json!([7, 42]), json!(["7", "42"]), json!("[7, 42]")] {
        for when in [
            "42 in input.tags && input.tags[0] < 10",
            r#""42" in input.tags"#,
            "input.plan in input.tags",
            "size(input.tags) == 2",
            "input.tags.filter(n, n > 10).size() == 1",
        ] {
            assert!(holds(when, tags(list.clone())), "{when}: {list}");
        }
    }
    for empty in [json!([]), json!(""), json!(null)] {
        assert!(!holds("42 in input.tags", tags(empty)));
    }
    assert!(cause_of_failure(r#"input.tags == "a""#, tags(json!(["a"]))).contains("is a list"));
    let orders = json!([{"id": 1}, {"state": "Open"}]);
    let open = r#"input.tags.exists(o, has(o.state) && o.state == "open")"#;
    assert!(cause_of_failure(open, tags(orders)).contains("`input.tags[].state` is `Open`"));
    assert!(holds(open, tags(json!([{"id": 1}, {"state": "open"}]))));
    assert!(cause_of_failure("42 in input.tags", tags(json!("7 42"))).contains("not a list"));
}

#[test]
fn fields_compared_with_each_other_agree_in_any_format() {
    let both = |a: Value, b: Value| json!({"text": "x", "plan": a, "seats": b});
    let same = "input.plan == input.seats";
    for (a, b) in [
        (json!(5), json!("5")),
        (json!(5), json!(5.0)),
        (json!("a "), json!("a")),
    ] {
        assert!(holds(same, both(a, b)));
    }
    assert!(!holds(same, both(json!(5), json!("50"))));
    for (a, b) in [("12.5", "12.50"), ("007", "7"), ("Pro", "pro")] {
        assert!(cause_of_failure(same, both(a.into(), b.into())).contains("spell them alike"));
    }
    let amounts = || both("12.5".into(), "12.50".into());
    assert!(holds(
        "double(input.plan) == double(input.seats)",
        amounts()
    ));
    assert!(holds(
        "input.plan == input.seats && input.seats > 1",
        amounts()
    ));
    assert!(holds(
        "(leaving ? input.plan : input.seats) > 1",
        both(json!(1), json!(2))
    ));
}

#[test]
fn null_and_an_empty_cell_are_alike() {
    for empty in [json!(null), json!("")] {
        let input = || json!({"text": "x", "meta": empty});
        assert!(holds("input.meta == null", input()));
        assert!(holds(r#"input.meta == """#, input()));
        assert!(!holds(
            "has(input.meta.seats) && input.meta.seats > 1",
            input()
        ));
        assert!(cause_of_failure("input.meta != 1", input()).contains("nothing for `meta`"));
    }
}

#[test]
fn a_rule_that_cannot_be_evaluated_fails_the_decision() {
    let sure = || spread(&[0.0, 0.0, 1.0]);
    for (when, input, urgency, cause) in [
        (
            "input.seats > 1",
            json!({"text": "x", "seats": "many"}),
            sure(),
            "`input.seats` is `many`",
        ),
        (
            "input.seats == 1",
            json!({"text": "x", "seats": ""}),
            sure(),
            "nothing for `seats`",
        ),
        (
            r#"input.plan == "gold""#,
            json!("x"),
            sure(),
            "nothing for `plan`",
        ),
        (
            "p.urgency.high > 0.5",
            json!("x"),
            Answer::Value(1.into()),
            "nothing for `urgency`",
        ),
        ("1 / (urgency - 2) == 1", json!("x"), sure(), "zero"),
    ] {
        let record = run(when, input, urgency);
        assert_eq!(
            (record.status, &record.action),
            (Status::Failed, &None),
            "{when}"
        );
        assert!(
            record.reasons.iter().any(|reason| reason.contains(cause)),
            "{:?}",
            record.reasons
        );
    }
}

#[test]
fn slips_are_refused_at_their_line() {
    for (when, message) in [
        (
            r#"intent == "complant""#,
            "`complant` is not an option of `intent`; did you mean `complaint`?",
        ),
        (
            r#"intent in ["praise", "complant"]"#,
            "did you mean `complaint`?",
        ),
        (
            r#"(leaving ? intent : "praise") == "complant""#,
            "did you mean `complaint`?",
        ),
        (
            r#"topics.exists(t, t != "biling")"#,
            "did you mean `billing`?",
        ),
        (r#""biling" in topics"#, "did you mean `billing`?"),
        (r#"topics == ["biling"]"#, "did you mean `billing`?"),
        (r#"urgency == "high""#, "write 2 for `high`"),
        ("urgency >= 3", "levels count from 0 to 2"),
        ("urgancy >= 1", "did you mean `urgency`?"),
        ("p.intent.prase > 0.5", "did you mean `praise`?"),
        ("p.leaving > 80", "a number from 0 to 1 with 80"),
        ("p.intent > 0.5", "all the probabilities of `intent`"),
        ("score.leaving > 0.5", "`score.leaving` is unknown"),
        (r#"leaving == "true""#, "compares true or false with a text"),
        ("urgency", "where true or false is needed"),
        ("urgency + 0.5 > 1.0", "do not go together"),
        (r#"input.region == "eu""#, "list the field in `input.keep`"),
        (
            r#"input.text.lower() == "x""#,
            "there is no function `lower`",
        ),
        (r#"input.text.matches("(")"#, "the pattern is not valid"),
        (
            "input.plan == 9400111899223197428490",
            "put an id in quotes",
        ),
        ("urgency >= 1 and leaving", "not valid CEL"),
    ] {
        let error = refusal(&file(when));
        assert!(
            error.starts_with("line 7: rule 1: ") && error.contains(message),
            "{when}: {error}"
        );
    }
}

#[test]
fn deep_conditions_never_overflow_the_stack() {
    for deep in [
        "(".repeat(2000) + "leaving" + &")".repeat(2000),
        "1+".repeat(2000) + "1 > 0",
        "[".repeat(4000),
        "p".to_owned() + &".a".repeat(2000),
    ] {
        assert!(refusal(&file(&deep)).starts_with("line 7"));
    }
    assert!(holds(&("urgency+".repeat(28) + "1 > 0"), "x".into()));
    assert!(holds(&("leaving || ".repeat(300) + "true"), "x".into()));
}
