//! Makes a statement of a description, which may be a sentence or only part of one.

use adjure_core::{Content, is_blank};
use serde_json::Value;

use super::lexicon::*;
use super::prompt::content;
use super::words::{bare_words, sentence, uncapitalised, unstopped};
use crate::render;

/// The items of a description that is a list, any of which is enough, or else its whole text.
pub(crate) fn alternatives(description: &Content) -> Vec<String> {
    let parsed = description.as_str().map(content);
    match parsed.as_ref().unwrap_or(description) {
        Value::Array(items) => (items.iter().filter(|item| !is_blank(item)))
            .map(render)
            .collect(),
        other => vec![render(other)],
    }
}

/// Whether the words have a subject and a verb of their own.
pub(super) fn is_clause(text: &str) -> bool {
    let words = bare_words(text.split([':', ';', '(', ',']).next().unwrap_or_default());
    let Some(first) = words.first().map(String::as_str) else {
        return false;
    };
    if WH.contains(first) || VERBS.contains(first) || ["whether", "if"].contains(&first) {
        return false;
    }
    let has_subject = DETERMINERS.contains(first) || PRONOUNS.contains(first) || is_head(first);
    for (i, word) in words.iter().enumerate().skip(1).take(8) {
        let (word, before) = (word.as_str(), words[i - 1].as_str());
        if WH.contains(word) || ["that", "to"].contains(&word) {
            break;
        }
        let after_noun = !DETERMINERS.contains(before) || i == 1 && before == "this";
        let after_subject = PRONOUNS.contains(before) || is_head(before);
        let inflected = stem_of_present(word)
            .is_some_and(|stem| VERBS.contains(&*stem) || (has_subject && after_noun))
            || (after_subject && (word.ends_with('s') || is_past(word) || VERBS.contains(word)));
        if is_auxiliary(word) || word.ends_with("n't") || word == "cannot" || inflected {
            return true;
        }
    }
    false
}

/// A statement that holds of a text that fits `description`.
pub(crate) fn stated(description: &str) -> String {
    let words = bare_words(description);
    let lowered = uncapitalised(unstopped(description));
    let first = words.iter().find(|word| !is_adverb(word));
    let first = first.map_or("", String::as_str);
    sentence(&if is_clause(description) {
        lowered
    } else if is_auxiliary(first) || (stem_of_present(first).is_some() && words.len() > 1) {
        format!("this text {lowered}")
    } else if is_adjective(first) || is_past(first) {
        format!("this text is {lowered}")
    } else {
        format!("this text is about {lowered}")
    })
}
