//! Numbers that a JSON parser would round.

use adjure_core::json::with_long_numbers_quoted;

fn read(json: &str) -> String {
    String::from_utf8(with_long_numbers_quoted(json.as_bytes()).into()).unwrap()
}

#[test]
fn whole_numbers_past_64_bits_become_texts() {
    assert_eq!(
        read(r#"{"a\\": 18446744073709551616, "b": [-9223372036854775809, 7]}"#),
        r#"{"a\\": "18446744073709551616", "b": ["-9223372036854775809", 7]}"#
    );
}

#[test]
fn all_else_is_left_as_it_was() {
    for json in [
        "[18446744073709551615, -9223372036854775808]",
        "[0.123456789012345678901234, 123456789012345678901234.5, 1e+123456789012345678901]",
        r#"["é \" 123456789012345678901234", true, false]"#,
        r#"[0123456789012345678901234, "123456789012345678901234"#,
    ] {
        assert_eq!(read(json), json);
    }
}
