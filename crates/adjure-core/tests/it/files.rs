//! Reading decision files, and what is asked and kept because of them.

use std::assert_matches;

use adjure_core::{Decision, Format, InputError};
use serde_json::json;

use crate::{TRIAGE, decision, refusal};

#[test]
fn syntax_and_saving_habits_do_not_change_a_decision() {
    let triage = decision(TRIAGE);
    let windows = format!("\u{feff}# A note.\n{TRIAGE}").replace('\n', "\r\n");
    for (text, format) in [
        (windows, Format::Toml),
        (triage.definition().to_toml().unwrap(), Format::Toml),
        (
            format!("\u{feff}{:#}", json!(triage.definition())),
            Format::Json,
        ),
    ] {
        assert_eq!(
            Decision::parse(&text, format, "test").unwrap().version(),
            triage.version(),
            "{text}"
        );
    }
    assert_ne!(
        decision(&TRIAGE.replace("0.6", "0.7")).version(),
        triage.version()
    );
}

#[test]
fn a_fault_is_named_with_its_line() {
    let options: Vec<_> = (0..256).map(|i| format!("o{i}")).collect();
    let many = format!("type = 'choice'\ncriteria = {options:?}");
    for (body, line, message) in [
        (
            "type = 'bool'",
            2,
            "`questions.q.type`: unknown value `bool`, expected one of `noul`",
        ),
        (
            "instructions = 'Why?'",
            1,
            "`questions.q.type`: it is missing",
        ),
        (
            "type = 'noul'\nmin_confidance = 0.5",
            3,
            "unknown key `min_confidance`",
        ),
        (
            "type = 'noul'\nmin_confidence = nan",
            3,
            "`NaN` is not a number from 0 to 1",
        ),
        (
            "type = 'noul'\nescalate_at = 0.3",
            3,
            "a `noul` question does not take this key",
        ),
        (
            "type = 'noul'\nmin_confidence_for = { maybe = 0.3 }",
            3,
            "use `true` or `false`",
        ),
        (
            "type = 'noul'\ngate = false\nmin_confidence = 0.3",
            3,
            "would never apply",
        ),
        (
            "type = 'choice'\ncriteria = {}",
            3,
            "`questions.q.criteria`: `criteria` must be a table",
        ),
        (
            "type = 'score'\ncriteria = ['Low.', '']",
            3,
            "level 1 has no description",
        ),
        (&many, 3, "256 options or levels and the limit is 255"),
        (
            "type = 'noul'\n[questions.score]\ntype = 'noul'",
            3,
            "rules use the name `score`",
        ),
        (
            "type = 'noul'\n[[rules]]\nwhen = 'q'\naction = 'a'",
            4,
            "no default follows it",
        ),
        (
            "type = 'noul'\n[[rules]]\naction = 'a'\n[[rules]]\naction = 'b'",
            5,
            "can never match",
        ),
        (
            "type = 'noul'\n[review]\ntimeout = '24'",
            4,
            "write it like",
        ),
        (
            "type = 'noul'\n[gate]\nmax_error = 0.1\nmax_miss = { P1 = 0.1 }",
            5,
            "no such action",
        ),
        (
            "type = 'noul'\n[handoff]\nmodel = { name = 'm', api_key = 'k' }",
            4,
            "unknown key `api_key`",
        ),
        ("type = noul", 2, "quoted"),
    ] {
        let error = refusal(&format!("[questions.q]\n{body}"));
        assert!(
            error.starts_with(&format!("line {line}: ")) && error.contains(message),
            "{error}"
        );
    }
}

#[test]
fn json_faults_have_lines_too() {
    for (text, start) in [
        (
            "{\"questions\": {\"q\": {\"type\": \"score\",\n\"criteria\": [\"a\", null]}}}",
            "line 2: `questions.q.criteria`: level 1",
        ),
        (
            "{\"questions\": {},\n\n\"gates\": {}}",
            "line 3: `gates`: unknown key",
        ),
        (
            "{\"questions\": {\"q\": {},\n\"q\": {}}}",
            "line 2: the key `q` appears twice",
        ),
        ("{\n\"name\": \"é\",\n}", "line 3: trailing comma"),
    ] {
        let error = Decision::parse(text, Format::Json, "test")
            .unwrap_err()
            .to_string();
        assert!(error.starts_with(start), "{error}");
    }
}

#[test]
fn questions_are_asked_in_system_one_form() {
    let plain = decision("questions.spam = { type = 'noul', instructions = 'Is this spam?' }");
    assert_eq!(
        json!(plain.asked(None)),
        json!({"spam": {"type": "noul", "instructions": "Is this spam?"}})
    );
    let tags = decision(
        "instructions = 'Be strict.'\nquestions.tags = { type = 'multi', criteria = { bug = 'It broke.' } }",
    );
    let instructions =
        json!({"field": "tags", "background": "Be strict.", "option": "bug: It broke."});
    assert_eq!(
        json!(tags.asked(None)),
        json!({"tags.bug": {"type": "noul", "instructions": instructions}})
    );
}

#[test]
fn only_named_fields_are_read_or_kept() {
    let row =
        json!({"ticket": 7, "subject": "Lift", "body": "Stuck.", "plan": "gold", "label": "P1"});
    let named = decision(&format!(
        "input = {{ text = ['subject', 'body'], keep = 'plan', id = 'ticket' }}\n{TRIAGE}"
    ));
    let input = named.prepare(row).unwrap();
    assert_eq!(input.state, json!({"subject": "Lift", "body": "Stuck."}));
    assert_eq!(
        input.kept,
        json!({"subject": "Lift", "body": "Stuck.", "plan": "gold", "ticket": 7})
    );
    assert_eq!(input.id.as_deref(), Some("7"));
    assert_eq!(named.prepare(input.kept.clone()), Ok(input));
    assert_matches!(
        named.prepare(json!({"subject": "Lift"})),
        Err(InputError::MissingField { .. })
    );
    assert_eq!(
        decision(TRIAGE)
            .prepare(json!({"text": "Stuck.", "label": "P1"}))
            .unwrap()
            .kept,
        "Stuck."
    );
}

#[test]
fn a_field_is_found_however_it_is_spelled() {
    let named = decision(&format!(
        "input = {{ keep = 'price_plan', id = 'ticket' }}\n{TRIAGE}"
    ));
    let clean = json!({"text": "Stuck.", "price_plan": "gold", "ticket": 7});
    let typed = json!({"TICKET": 7, "Text": "Stuck.", "Price plan": "gold", "card": "4111"});
    let camel = json!({"text": "Stuck.", "pricePlan": "gold", "ticket": 7});
    assert_eq!(named.prepare(typed), named.prepare(clean.clone()));
    assert_eq!(named.prepare(camel), named.prepare(clean));
    let exact = named.prepare(json!({"Text": "Old.", "text": "New."}));
    assert_eq!(exact.unwrap().state, "New.");
    let doubled = named.prepare(json!({"Text": "Old.", "TEXT": "New."}));
    assert_eq!(
        doubled.unwrap_err().to_string(),
        "the fields `Text`, `TEXT` could each be `text`; rename one"
    );
}

#[test]
fn nothing_to_judge_is_refused_by_name() {
    for (input, name) in [
        (json!(""), "empty"),
        (json!(" \u{200b}\n"), "blank"),
        (json!(null), "null"),
        (json!({"a": [""]}), "blank"),
    ] {
        assert_eq!(
            decision(TRIAGE).prepare(input),
            Err(InputError::Blank(name))
        );
    }
}

#[test]
fn fields_that_are_not_named_reach_no_model_and_no_record() {
    let named = decision(&format!("input.keep = ['customer.plan']\n{TRIAGE}"));
    let row = json!({"body": "Stuck.", "customer": {"plan": "gold", "town": "Bath"}});
    let input = named.prepare(row.clone()).unwrap();
    assert_eq!(
        input.state,
        json!({"body": "Stuck.", "customer": {"town": "Bath"}})
    );
    assert_eq!(named.prepare(input.kept.clone()), Ok(input));
    for rows in [json!([row]), json!({"data": {"tickets": [row]}})] {
        assert_matches!(named.prepare(rows), Err(InputError::Rows(_)));
    }
    assert_matches!(
        named.prepare(json!([{"role": "user", "content": "Stuck."}])),
        Ok(_)
    );
}
