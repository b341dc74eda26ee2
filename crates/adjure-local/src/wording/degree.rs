//! What a rubric measures, as in `How urgent is this ticket?`, and words for how much.

use super::lexicon::*;
use super::words::{bare_words, of_name, sentence, sentences};

/// Nouns for qualities, each with its adjective.
const QUALITIES: &str = "urgency urgent,priority urgent,soon urgent,quickly urgent,\
    severity severe,toxicity toxic,risk risky,danger dangerous,harm harmful,anger angry,\
    frustration frustrated,satisfaction satisfied,happiness happy,quality good,\
    sentiment positive,positivity positive,importance important,complexity complex,\
    difficulty difficult,formality formal,politeness polite,clarity clear,relevance relevant,\
    criticality critical,hostility hostile,enthusiasm enthusiastic";

/// Words for an amount, from the least up.
const AMOUNTS: [&str; 9] = [
    "none|not at all",
    "very low|lowest|minimal|trivial|negligible",
    "low|minor|slight|slightly|mild|a little",
    "medium|mid|moderate|moderately|normal|somewhat",
    "high|major|very",
    "very high",
    "urgent|severe",
    "critical|highest|extreme|extremely",
    "emergency|blocker",
];

/// The rank of a text that says only how much, such as `low` or `3`.
pub(crate) fn amount(text: &str) -> Option<i64> {
    let words = bare_words(&of_name(text)).join(" ");
    let rank = (AMOUNTS.iter()).position(|names| names.split('|').any(|name| name == words));
    rank.map(|rank| rank as i64).or(text.trim().parse().ok())
}

/// The thing that a rubric is about, and the quality that it measures.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Degree {
    /// A subject with its verb, such as `the bug is`.
    pub subject: Option<String>,
    pub quality: Option<String>,
}

impl Degree {
    pub fn read(instructions: &str) -> Self {
        let found = sentences(instructions).into_iter().find_map(|sentence| {
            let words = bare_words(&of_name(&sentence));
            Self::after_how(&words).or_else(|| Self::of_noun(&words))
        });
        found.unwrap_or_default()
    }

    /// `How ready is this lead to buy`, or `how ready this lead is`.
    fn after_how(words: &[String]) -> Option<Self> {
        let words = &words[words.iter().position(|word| word == "how")? + 1..];
        let verb = words.iter().position(|word| BE.contains(&**word))?;
        let opens = |word: &String| DETERMINERS.contains(&**word) || PRONOUNS.contains(&**word);
        let (quality, subject, mut rest) = match words[..verb].iter().position(opens) {
            Some(at) => (&words[..at], &words[at..verb], &words[verb + 1..]),
            None => {
                let rest = &words[verb + 1..];
                let ends = |w: &String| ["to", "with", "about", "on", "from"].contains(&&**w);
                let end = rest.iter().position(ends).unwrap_or(rest.len());
                (&words[..verb], &rest[..end], &rest[end..])
            }
        };
        if rest.first().is_none_or(|word| word != "to") {
            rest = &[];
        }
        let counts = |word: &String| ["many", "much", "soon", "quickly"].contains(&&**word);
        if quality.is_empty() || subject.is_empty() || quality.iter().any(counts) {
            return None;
        }
        let subject = match subject.join(" ") {
            _ if subject.len() > 4 => "this text is".into(),
            only if only == "it" || only == "this" => "this text is".into(),
            named => format!("{named} {}", words[verb]),
        };
        // `negative or positive` names both ends, and `likely that` goes on to a clause.
        let one_way = quality.len() == 1 && !words.iter().any(|word| word == "that");
        Some(Self {
            subject: Some(subject),
            quality: one_way.then(|| [quality, rest].concat().join(" ")),
        })
    }

    /// `Rate the toxicity of the comment`, or just `toxicity`.
    fn of_noun(words: &[String]) -> Option<Self> {
        let pairs = || QUALITIES.split(',').filter_map(|pair| pair.split_once(' '));
        let (_, quality) = (words.iter()).find_map(|w| pairs().find(|(noun, _)| noun == w))?;
        let felt = "angry frustrated satisfied happy enthusiastic".contains(quality);
        Some(Self {
            subject: felt.then(|| "the writer is".into()),
            quality: Some(quality.into()),
        })
    }

    /// The statement that the subject has the quality, with `adverb` before it.
    pub fn statement(&self, adverb: &str) -> Option<String> {
        let subject = self.subject.as_deref().unwrap_or("this text is");
        let words = [subject, adverb, self.quality.as_deref()?];
        let words: Vec<_> = words.into_iter().filter(|w| !w.is_empty()).collect();
        Some(sentence(&words.join(" ")))
    }

    /// Whether the levels run from much of the quality down to little, as P1 to P4 do.
    pub fn falls(&self, first: &str, last: &str) -> bool {
        let leaning = |level: &str| {
            let words = bare_words(level);
            let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
            let quality = self.quality.as_deref().unwrap_or_default();
            if has(&["no", "not", "none", "low", "lowest", "minor", "slightly"]) {
                -1
            } else {
                i8::from(has(&[
                    "high",
                    "highest",
                    "critical",
                    "immediately",
                    quality,
                ]))
            }
        };
        match (amount(first), amount(last)) {
            (Some(first), Some(last)) => first > last,
            _ => leaning(first) > 0 && leaning(last) <= 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_measured_quality_is_found() {
        for (instructions, statement) in [
            ("How severe is the bug?", Some("The bug is severe.")),
            (
                "How ready is this lead to buy?",
                Some("This lead is ready to buy."),
            ),
            (
                "Be fair. Rate how rude the reply is.",
                Some("The reply is rude."),
            ),
            (
                "How soon does it need an answer?",
                Some("This text is urgent."),
            ),
            (
                "Rate the toxicity of the comment.",
                Some("This text is toxic."),
            ),
            ("customer_frustration", Some("The writer is frustrated.")),
            ("How cold or warm is the greeting?", None),
            ("How many stars is it worth?", None),
        ] {
            let found = Degree::read(instructions).statement("");
            assert_eq!(found.as_deref(), statement, "{instructions}");
        }
    }
}
