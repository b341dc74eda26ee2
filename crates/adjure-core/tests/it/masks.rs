//! Secrets reach neither the model nor the record.

use adjure_core::Decision;
use serde_json::{Value, json};

use crate::{decision, refusal};

fn masking(input: &str) -> Decision {
    decision(&format!(
        "[input]\n{input}\n[questions.retry]\ntype = 'noul'"
    ))
}

/// Also checks that the record's input can be decided again.
fn masked(decision: &Decision, input: impl Into<Value>) -> Value {
    let prepared = decision.prepare(input.into()).unwrap();
    assert_eq!(decision.prepare(prepared.kept.clone()).unwrap(), prepared);
    prepared.state
}

#[test]
fn secrets_are_found_by_name_and_by_form() {
    let decision = masking("mask.secrets = true");
    for (text, expected) in [
        (
            "postgres://app:s3@c/ret@db:5432/x refused",
            "postgres://app:***@db:5432/x refused",
        ),
        ("redis://:s3cret@cache", "redis://:***@cache"),
        (
            "host=db password=s3cret user=app",
            "host=db password=*** user=app",
        ),
        ("DB_PASSWORD: s3cret", "DB_PASSWORD: ***"),
        (
            "{'api_key': 's3 cret', 'n': 1}",
            "{'api_key': '***', 'n': 1}",
        ),
        (
            r#"{"clientSecret":"s3\"cret"}"#,
            r#"{"clientSecret":"***"}"#,
        ),
        (
            r#"body="{\"token\": \"s3 cret\"}""#,
            r#"body="{\"token\": \"***\"}""#,
        ),
        ("password=b's3cret'", "password=b'***'"),
        ("PWD={s3 cret};UID=app", "PWD={***};UID=app"),
        (
            "dump --password s3cret failed",
            "dump --password *** failed",
        ),
        (
            "Command '['dump', '--password', 's3cret']' failed",
            "Command '['dump', '--password', '***']' failed",
        ),
        ("mysql -u app -ps3cret shop", "mysql -u app -p*** shop"),
        ("[('password', 's3cret')]", "[('password', '***')]"),
        ("app:s3cret@tcp(db:3306)/x", "app:***@tcp(db:3306)/x"),
        ("sqlplus -s app/s3cret@db", "sqlplus -s app/***@db"),
        (
            "jdbc:oracle:thin:app/s3cret@db",
            "jdbc:oracle:thin:app/***@db",
        ),
        ("curl -u app:s3cret failed", "curl -u app:*** failed"),
        (
            "CREATE USER app PASSWORD 's3cret'",
            "CREATE USER app PASSWORD '***'",
        ),
        (
            "Authorization: Basic czNjcmV0\n401",
            "Authorization: ***\n401",
        ),
        (
            "{'Authorization': 'Bearer s3cret'}",
            "{'Authorization': '***'}",
        ),
        ("GET /b?sv=1&sig=s3cret&sp=r", "GET /b?sv=1&sig=***&sp=r"),
        ("<Password>s3cret</Password>", "<Password>***</Password>"),
        ("bad key sk-0000000000000000000000.", "bad key ***."),
        ("for eyJ0000000000.0000.0000 expired", "for *** expired"),
        ("got -----BEGIN PRIVATE KEY-----\ns3\ncret", "got ***"),
    ] {
        assert_eq!(masked(&decision, text), expected);
    }
}

#[test]
fn what_explains_an_error_is_left_alone() {
    let decision = masking("mask.secrets = true");
    for text in [
        "password authentication failed for user \"app\"",
        "KeyError: 'customer_id' at https://example.com:8443/a?page=2",
        "(ExpiredToken) the security token has expired",
        "max_tokens=4096 exceeded in task-0000000000000000000000",
    ] {
        assert_eq!(masked(&decision, text), text);
    }
}

#[test]
fn every_field_that_is_read_or_kept_is_masked_but_the_id() {
    let decision = masking("keep = 'url'\nid = 'token'\nmask.secrets = true");
    let row =
        json!({"log": ["pwd=a"], "config": {"password": 1234}, "url": "x://a:b@c", "token": "t-1"});
    let expected = json!({"log": ["pwd=***"], "config": {"password": "***"}, "url": "x://a:***@c", "token": "t-1"});
    assert_eq!(decision.prepare(row).unwrap().kept, expected);
}

#[test]
fn variables_and_patterns_are_masked_even_where_they_overlap() {
    // Cargo sets this variable for every test.
    let decision = masking(
        r"mask = { env = ['CARGO_PKG_NAME', 'ADJURE_UNSET'], patterns = ['core-\d+', 'card (\d+)'] }",
    );
    assert_eq!(
        masked(&decision, "adjure-core-77 on card 4242"),
        "*** on card ***"
    );
    assert!(!format!("{decision:?}").contains("adjure-core"));
    let error = refusal("input.mask.patterns = '('\n[questions.retry]\ntype = 'noul'");
    assert_eq!(
        error,
        "line 1: `input.mask.patterns`: `(` is not a regular expression: unclosed group"
    );
}

#[test]
fn a_dotted_name_does_not_lift_a_secret_out_of_its_mask() {
    let source =
        "input = { keep = ['cookie.value'], mask.secrets = true }\nquestions.late.type = 'noul'";
    let row = json!({"text": "Late.", "cookie": {"value": "crumbs"}});
    let kept = crate::decision(source).prepare(row).unwrap().kept;
    assert_eq!(kept["text"], "Late.");
    assert!(!kept.to_string().contains("crumbs"), "{kept}");
}
