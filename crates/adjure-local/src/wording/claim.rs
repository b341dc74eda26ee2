//! Finds what the instructions of a yes/no question claim about the text.

use super::inversion::{affirmative, uninverted};
use super::lexicon::*;
use super::phrase::{is_clause, stated};
use super::words::{after, bare, bare_words, of_name, sentence, sentences, unstopped};

/// A statement, and the answer that it stands for when it holds.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Claim {
    pub statement: String,
    pub means: bool,
}

impl Claim {
    /// The claim that `statement` makes, put positively.
    ///
    /// The model is poor at confirming an absence, and in a long text an absence would have to
    /// hold in every window. So it is asked about the presence, and the answer is turned round.
    pub fn new(statement: &str, means: bool) -> Self {
        let positive = positive(unstopped(statement));
        Self {
            statement: sentence(positive.as_deref().unwrap_or(statement)),
            means: means == positive.is_none(),
        }
    }
}

fn positive(statement: &str) -> Option<String> {
    const NEGATIONS: [(&str, &str); 12] = [
        (" is free of ", " contains "),
        (" is free from ", " contains "),
        (" contains no ", " contains "),
        (" has no ", " has "),
        (" is no ", " is some "),
        (" are no ", " are some "),
        (" is not ", " is "),
        (" isn't ", " is "),
        (" are not ", " are "),
        (" was not ", " was "),
        (" does not contain ", " contains "),
        (" does not mention ", " mentions "),
    ];
    let mut found = NEGATIONS.iter();
    let (before, with, rest) = found.find_map(|(negation, with)| {
        let (before, rest) = statement.split_once(negation)?;
        Some((before, with, rest))
    })?;
    // Only the main verb's negation, over the whole rest of the sentence, can be turned round.
    let subject = bare_words(before);
    let later_verb =
        |word: &String| is_auxiliary(word) || word == "that" || stem_of_present(word).is_some();
    let more = |word: &String| ["and", "but", "yet", "longer", "only"].contains(&word.as_str());
    let simple = subject.len() <= 4
        && !subject
            .iter()
            .any(|w| later_verb(w) || w.starts_with("some"))
        && !bare_words(rest).iter().any(more)
        && !rest.contains([';', '.', ':']);
    simple.then(|| format!("{before}{with}{}", affirmative(rest)))
}

/// The claims in `instructions`. There are none if they ask nothing that a yes or no answers.
pub(crate) fn claims(instructions: &str) -> Vec<Claim> {
    let sentences = sentences(instructions);
    let rules = sentences.iter().filter_map(|s| rule(s));
    let mut found: Vec<Claim> = sentences
        .iter()
        .filter_map(|s| question(s))
        .take(1)
        .collect();
    found.extend(rules);
    let asks = sentences.iter().any(|s| s.ends_with('?'));
    if found.is_empty() && (!asks || sentences.len() == 1) {
        found.extend(sentences.iter().find_map(|s| assertion(s)));
    }
    found
}

/// A sentence that asks something, directly or in so many words.
fn question(text: &str) -> Option<Claim> {
    let asks = text.ends_with('?');
    let text = unstopped(text).trim_end_matches(" or not");
    let text = text
        .trim_end_matches(" (yes/no)")
        .trim_end_matches(", yes or no");
    if let Some(clause) = after(text, &["do you think that", "do you think"])
        .or_else(|| after(text, &["would you say that", "would you say"]))
        .or_else(|| after(text, &["is it true that", "is it the case that"]))
        .or_else(|| after(text, &["is it likely that", "how likely is it that"]))
        .or_else(|| embedded(text))
    {
        return Some(Claim::new(&clause_of(clause), true));
    }
    // The question may follow a lead-in, as in `Given the above, is it spam?`.
    let starts = text.match_indices([',', ':']).map(|(i, _)| i + 1);
    let starts = std::iter::once(0).chain(starts.filter(|_| asks).take(4));
    let mut parts = starts.map(|i| text[i..].trim_start());
    let clause = parts.find_map(|part| {
        let command = after(part, &["do not", "don't"]).is_some();
        (uninverted(part).filter(|_| !command)).or_else(|| degree(part))
    })?;
    Some(Claim::new(&clause, true))
}

/// The clause after `whether`, `check if` or `the probability that`.
fn embedded(text: &str) -> Option<&str> {
    let lower = text.to_ascii_lowercase();
    let checks = "determine decide check say tell indicate assess evaluate judge identify detect \
                  see state verify classify";
    let opening = bare_words(text).into_iter().find(|word| word != "please")?;
    let checking = checks.split(' ').any(|verb| verb == opening);
    let markers = [
        "whether or not ",
        "whether ",
        "probability that ",
        "likelihood that ",
    ];
    let markers = (markers.into_iter())
        .chain(["chance that ", "confidence that "])
        .chain(checking.then_some(" if "));
    let mut found = markers.filter_map(|marker| Some((lower.find(marker)?, marker.len())));
    let (at, length) = found
        .next()
        .filter(|_| !is_auxiliary(&opening) || opening == "can")?;
    let inside_a_statement = !checking && is_clause(&text[..at]) && !WH.contains(&*opening);
    (!inside_a_statement || opening == "you" || opening == "your").then(|| &text[at + length..])
}

/// `How urgent is it` becomes `it is urgent`, as clients ask for a probability that way.
fn degree(text: &str) -> Option<String> {
    let (quality, rest) = after(text, &["how"])?.split_once(' ')?;
    let (verb, subject) = rest.split_once(' ')?;
    if !BE.contains(verb) || ["many", "much", "long", "old"].contains(&quality) {
        return None;
    }
    Some(match subject.split_once(" to ") {
        Some((subject, action)) => format!("{subject} {verb} {quality} to {action}"),
        None => clause_of(&format!("{subject} {verb} {quality}")),
    })
}

/// A sentence such as `Answer yes if it names a price` or `False when it is a greeting`.
fn rule(text: &str) -> Option<Claim> {
    let verbs = [
        "answer", "return", "say", "reply", "respond", "output", "set to",
    ];
    let text = after(unstopped(text), &verbs).unwrap_or(unstopped(text));
    let (word, rest) = after(text, &["with"]).unwrap_or(text).split_once(' ')?;
    let means = match bare(word).as_str() {
        "yes" | "true" | "flag" => true,
        "no" | "false" => false,
        _ => return None,
    };
    let rest = after(rest, &["it", "this", "only"]).unwrap_or(rest);
    let clause = after(rest, &["if and only if", "if", "when", "means"])?;
    let ends = [
        ", otherwise",
        "; ",
        ", else",
        ", false",
        ", no ",
        " and false",
        " and no ",
    ];
    let end = ends.iter().filter_map(|end| clause.find(end)).min();
    let clause = &clause[..end.unwrap_or(clause.len())];
    Some(Claim::new(&clause_of(clause), means))
}

/// A statement, a field's name or a short phrase such as `contains a link`.
fn assertion(text: &str) -> Option<Claim> {
    let text = of_name(unstopped(text));
    if let Some(thing) = after(&text, &["detect", "flag", "check for", "look for", "any"]) {
        let statement = match after(thing, &["messages that", "texts that", "anything that"]) {
            Some(action) => uninverted(&format!("does this {action}"))?,
            None => format!("this text contains {}", affirmative(thing)),
        };
        return Some(Claim::new(&statement, true));
    }
    let words = bare_words(&text);
    let first = words.first()?.as_str();
    let commands = "classify rate score label analyse analyze review assess evaluate judge \
                    determine decide check answer act use return respond sort pick select list please";
    let command = VERBS.contains(first) && first != "hate"
        || (words.len() > 1 && commands.split(' ').any(|verb| verb == first));
    if WH.contains(first) || command || ["you", "your", "don't", "do"].contains(&first) {
        return None;
    }
    let statement = match uninverted(&text) {
        Some(clause) => clause,
        None if is_clause(&text) || words.len() <= 6 || stem_of_present(first).is_some() => {
            clause_of(&text)
        }
        None => return None,
    };
    Some(Claim::new(&statement, true))
}

/// Completes a clause, and names the text where it only says `it` or `this`.
fn clause_of(text: &str) -> String {
    let verb_first = |rest: &&str| {
        let verb = bare(rest.split(' ').next().unwrap_or_default());
        is_auxiliary(&verb) || stem_of_present(&verb).is_some_and(|_| !is_head(&verb))
    };
    match after(text, &["it", "this"]).filter(verb_first) {
        Some(rest) => affirmative(&format!("this text {rest}")),
        None => stated(&affirmative(text)),
    }
}
