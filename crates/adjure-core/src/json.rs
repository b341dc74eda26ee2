//! JSON that users send, made ready to read without loss.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

/// The fewest digits of a whole number that 64 bits cannot hold.
const LONG: usize = 19;

/// A string or a number. A string need not end, which keeps broken JSON to one pass.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s-u)"(?:[^"\\]|\\.)*"?|[-0-9][-+.0-9eE]*"#).expect("the pattern is valid")
});

/// Puts quotes around each whole number that 64 bits cannot hold.
///
/// Such a number is an id, such as a parcel's or a SIM card's, and a parser would round it.
pub fn with_long_numbers_quoted(json: &[u8]) -> Cow<'_, [u8]> {
    let mut runs = json.split(|byte| !byte.is_ascii_digit());
    if runs.all(|digits| digits.len() < LONG) {
        return json.into();
    }
    TOKEN.replace_all(json, |found: &Captures<'_>| match &found[0] {
        token if is_long(token) => [b"\"", token, b"\""].concat(),
        token => token.into(),
    })
}

fn is_long(token: &[u8]) -> bool {
    let digits = token.trim_prefix(b"-");
    let fits = |number: &str| number.parse::<u64>().is_ok() || number.parse::<i64>().is_ok();
    matches!(digits, [b'1'..=b'9', rest @ ..] if rest.iter().all(u8::is_ascii_digit))
        && !str::from_utf8(token).is_ok_and(fits)
}
