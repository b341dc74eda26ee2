//! Makes a statement of a description, which may be a sentence or only part of one.

use adjure_core::{Content, is_blank};
use serde_json::Value;

use super::lexicon::*;
use super::prompt::content;
use super::words::{after, bare_words, sentence, uncapitalised, unstopped};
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
pub(crate) fn is_clause(text: &str) -> bool {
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
    stated_of(None, description)
}

/// The same, where an adjective describes `subject`, such as `the bug is`.
pub(crate) fn stated_of(subject: Option<&str>, description: &str) -> String {
    let description = condition(unstopped(description));
    let lowered = uncapitalised(description);
    let words = bare_words(description);
    let word = |i: usize| words.get(i).map_or("", String::as_str);
    let start = words.iter().take_while(|word| is_adverb(word)).count();
    let (first, next) = (word(start), word(start + 1));
    let label = description
        .split([':', ',', '('])
        .next()
        .unwrap_or_default();
    let ends_label = bare_words(label).len() <= start + 1;
    // `Slightly rude` describes the text, while `Lost luggage` is what it is about.
    let stands_alone = ends_label || PREPOSITIONS.contains(next) || ["or", "and"].contains(&next);
    let describes = ((is_adjective(first) || is_past(first)) && stands_alone)
        || (start > 0 && !is_verb(first) && stem_of_present(first).is_none())
        || (subject.is_some() && ends_label && !first.contains(char::is_numeric));
    let takes_object = DETERMINERS.contains(next) || ["for", "about", "to"].contains(&next);
    let does = stem_of_present(first)
        .is_some_and(|stem| !next.is_empty() && (VERBS.contains(&*stem) || takes_object));
    let commands = (VERBS.contains(first) && first != "hate" && first != "love")
        || (NOUN_VERBS.contains(first) && ARTICLES.contains(next));
    sentence(&if is_clause(description) {
        lowered
    } else if is_auxiliary(first) || does || first == "needs" {
        format!("this text {lowered}")
    } else if describes {
        format!("{} {lowered}", subject.unwrap_or("this text is"))
    } else if commands {
        format!("the user wants to {lowered}")
    } else {
        format!("this text is about {lowered}")
    })
}

/// The part of a description that a text can meet, without the words that introduce it.
fn condition(description: &str) -> &str {
    let short = |lead: &str, most: usize| lead.split(' ').count() <= most;
    let mut text = description.trim_start();
    // `2 - Rude` and `Bug: Something broke`.
    if let Some((label, rest)) = [": ", " - ", " = "].iter().find_map(|s| text.split_once(s))
        && ((short(label, 3) && is_clause(rest)) || (short(label, 2) && is_number(label)))
    {
        text = rest;
    }
    // `High urgency means that it cannot wait` is true of any text.
    for definition in [" means that ", " means ", " refers to "] {
        if let Some((term, rest)) = text.split_once(definition)
            && short(term, 3)
        {
            return rest;
        }
    }
    let advice = after(
        text,
        &["use", "choose", "pick", "select", "applies", "used"],
    );
    let advice = advice.map(|rest| after(rest, &["this option", "this", "it"]).unwrap_or(rest));
    let rest = after(advice.unwrap_or(text), &["if", "for"]);
    let rest = rest.or_else(|| after(advice?, &["when"]));
    rest.filter(|rest| !rest.is_empty()).unwrap_or(text)
}

fn is_number(label: &str) -> bool {
    let label = after(label, &["level"]).unwrap_or(label);
    label.trim_start_matches('P').parse::<f32>().is_ok()
}

/// Drops a long run of words that every text starts or ends with, as it would drown the rest.
pub(crate) fn distinct(texts: Vec<String>) -> Vec<String> {
    const LONG: usize = 8;
    let mut texts: Vec<Vec<&str>> = texts.iter().map(|t| t.split(' ').collect()).collect();
    for _end in 0..2 {
        let same = |i: &usize| {
            texts
                .iter()
                .all(|t| t.len() > i + 1 && t[*i] == texts[0][*i])
        };
        let longest = texts.get(1).map_or(0, Vec::len);
        let shared = (0..longest).take_while(same).count();
        for text in &mut texts {
            text.drain(..if shared >= LONG { shared } else { 0 });
            text.reverse();
        }
    }
    texts.iter().map(|words| words.join(" ")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descriptions_become_statements() {
        for (description, statement) in [
            ("The sender is pleased.", "The sender is pleased."),
            ("Something broke", "Something broke."),
            ("Lost luggage", "This text is about lost luggage."),
            ("PIN problems", "This text is about PIN problems."),
            (
                "How long delivery takes",
                "This text is about how long delivery takes.",
            ),
            ("Mildly annoyed", "This text is mildly annoyed."),
            ("Contains a link", "This text contains a link."),
            ("Book a room", "The user wants to book a room."),
            ("Bug: The app crashes.", "The app crashes."),
            ("2 - Rude", "This text is rude."),
            ("Low means that it can wait.", "It can wait."),
            ("Use this when the user is lost.", "The user is lost."),
        ] {
            assert_eq!(stated(description), statement);
        }
    }
}
