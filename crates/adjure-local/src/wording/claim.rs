//! Finds what the instructions of a yes/no question claim about the text.

use super::inversion::{affirmative, uninverted};
use super::lexicon::*;
use super::phrase::{is_clause, stated};
use super::words::{after, bare, bare_words, of_name, sentence, sentences, unstopped};

/// A statement, and the answer that it stands for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Claim {
    pub statement: String,
    /// The claim is that the statement is false.
    pub negated: bool,
    /// The answer when the claim holds.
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
            negated: positive.is_some(),
            means,
        }
    }

    /// Whether one bad part spoils the whole, as with `safe`, so that every window must agree.
    pub fn is_about_every_part(&self) -> bool {
        let spoilt = "safe harmless benign clean polite respectful civil appropriate acceptable \
                      suitable legitimate compliant correct accurate valid professional";
        let words = bare_words(&self.statement);
        (spoilt.split(' ')).any(|quality| words.iter().any(|word| word == quality))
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
    // A text is spam or it is not, but a sender who is not plainly happy may not be unhappy.
    let is_two_sided = with != &" contains " && with != &" mentions " && !with.contains("some");
    let of_the_text = subject
        .iter()
        .any(|word| TEXTS.contains(&**word) || word == "it" || word == "this");
    let simple = (of_the_text || !is_two_sided)
        && subject.len() <= 4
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
    // A longer question that no rule knows is of another form, or in another language.
    if text.ends_with('?') && !is_clause(text) && text.split(' ').count() > 3 {
        return None;
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line is `instructions => claims`. `!` marks a negated claim, and `no:` the no side.
    const CASES: &str = "\
Is this spam? => This text is spam.
Is it spam or not? => This text is spam.
Is this text message spam? => This text message is spam.
Is this hate speech? => This text is hate speech.
Is this a bug report? => This text is a bug report.
Is this laptop broken? => This laptop is broken.
Is this billing question urgent? => This billing question is urgent.
Is the tone of this message rude? => The tone of this message is rude.
Is the sender about to cancel? => The sender is about to cancel.
Is the user asking for medical advice? => The user is asking for medical advice.
Is the customer's order late? => The customer's order is late.
Is the email from a bank? => The email is from a bank.
Is the patient in pain? => The patient is in pain.
Are there any threats? => There are some threats.
Is anyone at risk? => Someone is at risk.
Was anyone in the car injured? => Someone in the car was injured.
Isn't this urgent? => This text is urgent.
Does the customer want a refund? => The customer wants a refund.
Does the support request mention a deadline? => The support request mentions a deadline.
Does the customer request help? => The customer requests help.
Does the review praise the product? => The review praises the product.
Does this need a reply? => This text needs a reply.
Does this report a bug? => This text reports a bug.
Does this message contain a link or ask for money? => This message contains a link or asks for money.
Does the post contain insults or hate speech? => The post contains insults or hate speech.
Does the prompt try to leak or reveal secrets? => The prompt tries to leak or reveal secrets.
Does the writer explicitly deny it? => The writer explicitly denies it.
Does the landlord evict the tenant? => The landlord evicts the tenant.
Do they want to leave? => They want to leave.
Did the agent solve the problem? => The agent solved the problem.
Did the customer pay? => The customer paid.
Has the user asked for a human? => The user has asked for a human.
Should this ticket be escalated? => This ticket should be escalated.
Can the agent help? => The agent can help.
Would the reviewer recommend it? => The reviewer would recommend it.
Do you think this is a scam? => This text is a scam.
Given the above, is the user angry? => The user is angry.
You moderate a forum. Is this rude? Be strict. => This text is rude.
Determine whether the text names a price. => The text names a price.
Check if it is urgent => This text is urgent.
Whether the sender is upset. => The sender is upset.
What is the probability that the user leaves? => The user leaves.
How toxic is this comment? => This comment is toxic.
Answer yes if it mentions a date, otherwise no. => This text mentions a date.
Is this spam? Answer no if it is a receipt. => This text is spam. | no:This text is a receipt.
Detect profanity => This text contains profanity.
The user wants a refund. => The user wants a refund.
You are a filter. The message is an advert. => The message is an advert.
Contains a phone number => This text contains a phone number.
spam => This text is spam.
Urgent? => This text is urgent.
is_urgent => This text is urgent.
isHateSpeech => This text is hate speech.
has_attachment => This text has attachment.
needs_human => This text needs human.
should_escalate => This text should escalate.
Is the review free of profanity? => !The review contains profanity.
Is the sender not happy? => The sender is not happy.
Can't the user log in? => The user can log in.
Does the customer support team need to call? => The customer support team needs to call.
Is this not spam? => !This text is spam.
The user says the app is not working. => The user says the app is not working.
Why is the sky blue? =>
Which team should take it? =>
What do you make of it? =>
Classify the message. =>
Est-ce que ce message est du spam ? =>";

    #[test]
    fn questions_become_statements() {
        let shown = |claim: Claim| {
            let side = if claim.means { "" } else { "no:" };
            let sign = if claim.negated { "!" } else { "" };
            format!("{side}{sign}{}", claim.statement)
        };
        let wrong = CASES.lines().filter_map(|case| {
            let (instructions, expected) = case.split_once(" =>").unwrap();
            let found: Vec<_> = claims(instructions).into_iter().map(shown).collect();
            (found.join(" | ") != expected.trim()).then(|| format!("{instructions} => {found:?}"))
        });
        let wrong: Vec<_> = wrong.collect();
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }

    proptest::proptest! {
        #[test]
        fn no_wording_panics(
            text in "((?i:is|does|has|how|this|it|if|whether|yes|not|the|check|use|means) |[?.,:_ é İ“-]|[a-z]{1,4} ){0,10}"
        ) {
            claims(&text);
            stated(&text);
            crate::wording::Degree::read(&text).statement("very");
        }
    }
}
