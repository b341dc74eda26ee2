//! Puts the words of a yes/no question in the order of a statement.
//!
//! The hard part is to find where the subject ends. There is no parser, only word classes. A verb
//! put a word too early or late costs little, as the model is tolerant of word order.

use super::lexicon::*;
use super::words::bare;

/// `Does the user want a refund` becomes `the user wants a refund`.
pub(super) fn uninverted(question: &str) -> Option<String> {
    let mut words: Vec<String> = question.split_whitespace().map(Into::into).collect();
    let opening = bare(words.first()?);
    // `Isn't it late?` asks whether it is late.
    let auxiliary = match opening.as_str() {
        "can't" => "can",
        "won't" => "will",
        other => other.trim_suffix("n't"),
    };
    if !is_auxiliary(auxiliary) || words.len() < 2 {
        return None;
    }
    words.remove(0);
    let mut plain: Vec<String> = words.iter().map(|word| bare(word)).collect();
    // As in `is urgent` or `has attachment`, which name no subject.
    let first = plain[0].as_str();
    let unsaid = !DETERMINERS.contains(first) && !PRONOUNS.contains(first) && !is_head(first);
    let describes = is_adjective(first) || is_past(first) || PREPOSITIONS.contains(first);
    let lone_noun = BE.contains(auxiliary) && matches!(first, "a" | "an") && plain.len() == 2;
    if plain.len() == 1 || lone_noun || (unsaid && (describes || VERBS.contains(first))) {
        words.insert(0, "this".into());
        plain.insert(0, "this".into());
    }

    let end = if PRONOUNS.contains(&*plain[0]) {
        pronoun_end(&plain)
    } else if BE.contains(auxiliary) {
        complement_start(&plain)
    } else if HAVE.contains(auxiliary) {
        participle_start(&plain)
    } else {
        verb_start(&plain)
    };
    let mut rest = words.split_off(end.min(words.len() - 1));
    let subject = match (&plain[..words.len()], &plain[words.len()..]) {
        ([only], [next, ..]) if only == "it" && is_adjective(next) && rest.len() > 2 => "it".into(),
        ([only], _) if only == "it" || only == "this" || only == "that" => "this text".into(),
        _ => words.join(" "),
    };
    let negated = rest.iter().take(2).any(|word| word == "not");
    match auxiliary {
        "do" if !negated => {}
        "does" if !negated => conjugate(&mut rest, present),
        "did" if !negated => conjugate(&mut rest, past),
        _ => rest.insert(0, auxiliary.into()),
    }
    let clause = format!("{subject} {}", rest.join(" "));
    Some(affirmative(&clause))
}

/// `anyone in the room` is one subject.
fn pronoun_end(words: &[String]) -> usize {
    let takes_phrase = words[0].len() > 5
        && words.len() > 4
        && ["in", "on", "of"].contains(&&*words[1])
        && DETERMINERS.contains(&*words[2]);
    if takes_phrase { 4 } else { 1 }
}

fn is_demonstrative(word: &str) -> bool {
    ["this", "that", "these", "those"].contains(&word)
}

/// The places where a subject could end: not straight after a word that needs a noun.
fn ends(words: &[String]) -> impl Iterator<Item = usize> + Clone + '_ {
    (1..words.len()).filter(|&i| {
        let before = words[i - 1].as_str();
        let needs_noun = DETERMINERS.contains(before)
            || PREPOSITIONS.contains(before)
            || before.ends_with("'s")
            || ["and", "or"].contains(&before);
        !needs_noun || (i == 1 && is_demonstrative(before))
    })
}

/// Where the complement of `is` starts.
fn complement_start(words: &[String]) -> usize {
    let word = |i: usize| words.get(i).map_or("", String::as_str);
    let describes = |i: usize| {
        let w = word(i);
        // In `this billing question urgent`, `billing` belongs to the subject.
        let modifies_head = is_head(word(i + 1)) && i + 2 < words.len() && !is_head(word(i - 1));
        ARTICLES.contains(w)
            || ["about", "something", "someone", "one", "part"].contains(&w)
            || is_adverb(w)
            || ((is_adjective(w) || is_gerund(w) || is_past(w)) && !modifies_head)
    };
    // `in this message` and `of the reply` go on with the subject.
    let starts_phrase = |i: usize| {
        let goes_on = word(i) == "of" || (i + 3 < words.len() && DETERMINERS.contains(word(i + 1)));
        PREPOSITIONS.contains(word(i)) && !(goes_on && (i + 3..words.len()).any(describes))
    };
    let clear = ends(words).find(|&i| describes(i) || starts_phrase(i));
    let after_head = ends(words).find(|&i| is_head(word(i - 1)) && !is_head(word(i)));
    match (clear, after_head) {
        // In `this message hate speech or abusive`, the complement starts with a noun.
        (Some(clear), Some(head)) if head < clear && words[head..clear].iter().any(joins) => head,
        (Some(clear), _) => clear,
        (None, Some(head)) => head,
        (None, None) if is_demonstrative(word(0)) => 1,
        (None, None) => ends(words).next().unwrap_or(1),
    }
}

fn joins(word: &String) -> bool {
    word == "or" || word == "and"
}

/// Where the participle after `has` starts.
fn participle_start(words: &[String]) -> usize {
    let found = ends(words).find(|&i| is_past(&words[i]) || is_adverb(&words[i]));
    found.unwrap_or_else(|| complement_start(words))
}

/// Where the verb after `does` or `should` starts.
fn verb_start(words: &[String]) -> usize {
    let word = |i: usize| words.get(i).map_or("", String::as_str);
    // In `the support request mention`, `support` and `request` are nouns.
    let acts = |i: usize| {
        let next = word(i + 1);
        let verb_follows = VERBS.contains(next) && !(next == "like" || next == "hate");
        let head_follows = (is_head(next) || GROUPS.contains(next)) && is_verb(word(i + 2));
        let compound = TEXTS.contains(word(i)) && is_verb(next) && !WRITERS.contains(word(i - 1));
        VERBS.contains(word(i))
            || is_adverb(word(i))
            || (NOUN_VERBS.contains(word(i)) && !verb_follows && !head_follows && !compound)
    };
    let known = ends(words).find(|&i| acts(i));
    let before_object = ends(words).find(|&i| {
        let starts_object = DETERMINERS.contains(word(i + 1)) || word(i + 1) == "to";
        starts_object && !PREPOSITIONS.contains(word(i))
    });
    let after_head = || ends(words).find(|&i| is_head(word(i - 1)) && !is_head(word(i)));
    let guess = || ends(words).find(|&i| i > 1 || words.len() == 2);
    let found = known.into_iter().chain(before_object).min();
    found.or_else(after_head).or_else(guess).unwrap_or(1)
}

/// Inflects the first verb, and the verbs joined to it by `or`, `and` or a comma.
fn conjugate(words: &mut [String], form: fn(&str) -> String) {
    let plain: Vec<String> = words.iter().map(|word| bare(word)).collect();
    let first = plain.iter().position(|word| !is_adverb(word)).unwrap_or(0);
    let mut under_to = false;
    for i in first..words.len() {
        let listed = i > first && (joins(&plain[i - 1]) || words[i - 1].ends_with(','));
        let takes_object = plain.get(i + 1).is_some_and(|next| {
            DETERMINERS.contains(&**next) || ["to", "for"].contains(&next.as_str())
        });
        let verb = (VERBS.contains(&*plain[i]) && plain[i] != "hate")
            || (NOUN_VERBS.contains(&*plain[i]) && takes_object);
        if i == first || (listed && verb && !under_to) {
            words[i] = words[i].replacen(&plain[i], &form(&plain[i]), 1);
        }
        under_to |= plain[i] == "to";
    }
}

/// Swaps the words that only questions use, such as `anyone`.
pub(super) fn affirmative(clause: &str) -> String {
    let words = clause.split(' ').filter_map(|word| match word {
        "any" => Some("some"),
        "anyone" => Some("someone"),
        "anybody" => Some("somebody"),
        "anything" => Some("something"),
        "ever" => None,
        other => Some(other),
    });
    words.collect::<Vec<_>>().join(" ")
}
