//! Small operations on words, names and sentences.

/// The words of an identifier such as `needs_reply`, `needsReply` or `owner.team`.
pub fn of_name(name: &str) -> String {
    if name.trim().contains(' ') {
        return name.trim().replace('_', " ");
    }
    let chars: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (i, c) in chars.iter().enumerate() {
        let before = i.checked_sub(1).map(|i| chars[i]);
        let next_is_lower = chars.get(i + 1).is_some_and(|c| c.is_lowercase());
        let starts_word = |b: char| b.is_lowercase() || (b.is_uppercase() && next_is_lower);
        if c.is_uppercase() && before.is_some_and(starts_word) {
            spaced.push(' ');
        }
        let joins = "_.-/".contains(*c) && !before.is_none_or(|b| b.is_numeric() && *c != '_');
        spaced.push(if joins || *c == '_' { ' ' } else { *c });
    }
    let words: Vec<_> = spaced.split_whitespace().collect();
    match words[..] {
        [] => name.into(),
        _ => words.join(" ").to_lowercase(),
    }
}

pub fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    let first = chars.next().into_iter().flat_map(char::to_uppercase);
    first.chain(chars).collect()
}

/// Lowers the first letter, unless the first word is `I` or has other capitals.
pub fn uncapitalised(text: &str) -> String {
    let first = text.split(' ').next().unwrap_or_default();
    if first == "I" || first.chars().skip(1).any(char::is_uppercase) {
        return text.into();
    }
    first.to_lowercase() + &text[first.len()..]
}

/// A word in lower case, without the punctuation around it.
pub fn bare(word: &str) -> String {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    word.to_lowercase().replace('’', "'")
}

pub fn bare_words(text: &str) -> Vec<String> {
    let words = text.split_whitespace().map(bare);
    words.filter(|word| !word.is_empty()).collect()
}

/// The text without its closing punctuation.
pub fn unstopped(text: &str) -> &str {
    text.trim().trim_end_matches(['.', '?', '!', ':', ';', ' '])
}

/// The text with a capital and a full stop.
pub fn sentence(text: &str) -> String {
    format!("{}.", capitalised(unstopped(text)))
}

/// The sentences and lines of a text, each with its closing mark.
pub fn sentences(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    for line in text.lines() {
        let mut words = Vec::new();
        let line = line.trim_start_matches(['-', '*', '#', '•', ' ']);
        for word in line.split_whitespace() {
            words.push(word);
            let short_form = ["e.g.", "i.e.", "vs.", "mr.", "mrs.", "dr.", "u.s."];
            let short_form = short_form.iter().any(|s| bare(word) == bare(s));
            if word.ends_with(['.', '?', '!']) && !short_form {
                found.push(std::mem::take(&mut words).join(" "));
            }
        }
        found.extend((!words.is_empty()).then(|| words.join(" ")));
    }
    found
}

/// What follows the first of `openings` that `text` starts with as whole words, in any case.
pub fn after<'a>(text: &'a str, openings: &[&str]) -> Option<&'a str> {
    openings.iter().find_map(|opening| {
        let (start, rest) = text.split_at_checked(opening.len())?;
        let whole = rest.is_empty() || rest.starts_with([' ', ',', ':']);
        (whole && start.eq_ignore_ascii_case(opening))
            .then(|| rest.trim_start_matches([' ', ',', ':']))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_words() {
        for (name, words) in [
            ("needs_reply", "needs reply"),
            ("DraftReply", "draft reply"),
            ("HTTPError", "http error"),
            ("owner.team", "owner team"),
            ("Sci/Tech", "sci tech"),
            ("IN_PROGRESS", "in progress"),
            ("1.5", "1.5"),
            ("-1", "-1"),
            ("___", "___"),
        ] {
            assert_eq!(of_name(name), words);
        }
    }
}
