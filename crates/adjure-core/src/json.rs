//! JSON as users send it: with long ids, nested objects and their own spelling of names.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde_json::{Map, Value};

use crate::text::places_of;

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
    let fits = |number: &str| number.parse::<u64>().is_ok() || number.parse::<i64>().is_ok();
    is_whole(token) && !str::from_utf8(token).is_ok_and(fits)
}

/// Whether `token` is a whole number other than zero, as JSON writes one.
pub(crate) fn is_whole(token: &[u8]) -> bool {
    let digits = token.trim_prefix(b"-");
    matches!(digits, [b'1'..=b'9', rest @ ..] if rest.iter().all(u8::is_ascii_digit))
}

/// The object's own spelling of `name`, if it has just one.
fn key_of(object: &Map<String, Value>, name: &str) -> Option<String> {
    if object.contains_key(name) {
        return Some(name.into());
    }
    let keys: Vec<String> = object.keys().cloned().collect();
    match places_of(name, &keys)[..] {
        [only] => keys.into_iter().nth(only),
        _ => None,
    }
}

/// The member called `name`, however the object spells it.
pub(crate) fn member<'a>(object: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    object.get(&key_of(object, name)?)
}

/// The value that a dotted name, such as `fields.summary`, picks out of an object's objects.
pub fn nested<'a>(object: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    let (first, rest) = name.split_once('.')?;
    (rest.split('.')).try_fold(member(object, first)?, |value, key| {
        member(value.as_object()?, key)
    })
}

/// Removes the value that [`nested`] gives.
pub(crate) fn remove_nested(object: &mut Map<String, Value>, name: &str) -> Option<Value> {
    match name.split_once('.') {
        None => object.shift_remove(&key_of(object, name)?),
        Some((first, rest)) => {
            let inner = object.get_mut(&key_of(object, first)?)?;
            remove_nested(inner.as_object_mut()?, rest)
        }
    }
}
