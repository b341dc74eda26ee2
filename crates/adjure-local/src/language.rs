//! Tells a text that an English model cannot read from one that it can.
//!
//! General language detectors take slang, names and stack traces for foreign text. This asks only
//! whether a text is English, and each word adds evidence for or against.

use crate::Result;
use crate::tokens::Tokens;
use crate::wording::lexicon::{Class, class};

/// Common English words and chat spellings that are not also common in another language.
static ENGLISH: Class = class!(
    "the and that this with you your my it its what how why when where who which have has had are \
     were be been not can cannot could would should does did please thanks thank there they them \
     she his our from about at but if or get got just like need want know out up some any all new \
     now today tomorrow yes of for play find add book show give tell make go going good love i'm \
     it's don't can't i'll that's im dont cant u ur lol pls plz ok okay gonna wanna wat dun \
     rt haha yeah omg thx"
);

/// Common short words of the larger languages in Latin script that are not English words.
static FOREIGN: Class = class!(
    "el la los las un una unos que qué de del por para con es está estoy mi mis su muy pero como \
     cómo cuando tengo quiero puedo gracias hola favor se y al lo le les des du une est et je tu \
     il elle nous vous ne pas mon mes ce cette qui dans sur avec sont suis être très merci bonjour \
     j'ai c'est n'est au aux der das den dem ein eine einen und ist nicht ich sie wir mein meine \
     mit für auf von zu bitte danke wie kann habe wurde sind werden kein keine oder aber \
     sehr mir gli di che non è sono ho mio mia della nel questo grazie ciao vorrei os um uma não \
     eu meu minha você em foi quero muito obrigado olá het een ik niet mijn van en voor zijn dit \
     maar wil kan naar geen och att jag inte är det på för ett og jeg ikke er til af av har som \
     nie się jest na że czy mój moje jak dla proszę jsem není pro ei ja että ole minun bir ve bu \
     için değil çok ile și nu în cu pentru este az egy nem hogy és yang dan tidak saya ini untuk \
     dengan bisa ada dari ang ng mga ako ko sa hindi tôi không của là và hai nahi mera mujhe kya"
);

/// The evidence that makes a stretch of words foreign.
const ENOUGH: f64 = 3.0;
/// A text is judged in stretches of this many words, and by at most so many stretches.
const STRETCH: usize = 30;
const MOST_STRETCHES: usize = 32;

/// Why an English model cannot read the `what`, if it cannot. `vocabulary` is an English one.
pub(crate) fn foreign(what: &str, text: &str, vocabulary: &Tokens) -> Result<Option<String>> {
    let foreign = is_other_script(text) || is_other_language(text, vocabulary)?;
    Ok(foreign.then(|| {
        format!("the {what} does not look like English, which is all that this model reads")
    }))
}

/// Whether over a quarter of the writing is in a script other than Latin.
fn is_other_script(text: &str) -> bool {
    let (mut latin, mut other) = (0, 0);
    for letter in text.chars().filter(|c| c.is_alphabetic()) {
        match u32::from(letter) {
            ..0x370 | 0x1e00..0x1f00 | 0x2100..0x2500 | 0xff21..0xff5b | 0x1d400..0x1f200 => {
                latin += 1;
            }
            // One such character says as much as a few letters.
            0x3040.. => other += 2,
            _ => other += 1,
        }
    }
    // A stray character, as in a unit or an emoticon, is not a language.
    other * 3 > latin && (other > 2 || latin == 0)
}

fn is_other_language(text: &str, vocabulary: &Tokens) -> Result<bool> {
    let words: Vec<&str> = text.split_whitespace().filter_map(prose).collect();
    let stretches = words.chunks(STRETCH);
    let step = stretches.len().div_ceil(MOST_STRETCHES).max(1);
    let (mut read, mut foreign) = (0, 0);
    for stretch in stretches.step_by(step) {
        let mut total = 0.0;
        for (i, word) in stretch.iter().enumerate() {
            total += evidence(word, i == 0, vocabulary)?;
        }
        read += stretch.len();
        // Two or three words cannot add up to much, so all of them must point the same way.
        if total >= ENOUGH.min(0.5 + 0.85 * stretch.len() as f64) {
            foreign += stretch.len();
        }
    }
    Ok(foreign * 3 > read)
}

/// The word without its punctuation, unless it is a handle, a link, a number or an identifier.
fn prose(token: &str) -> Option<&str> {
    let word = token.trim_matches(|c: char| !c.is_alphanumeric() && !"@#/_".contains(c));
    let letters = word.chars().all(|c| c.is_alphabetic() || "'’".contains(c));
    let camel = word.chars().skip(1).any(char::is_uppercase) && word.contains(char::is_lowercase);
    (letters && !camel && !word.is_empty()).then_some(word)
}

fn is_vowel(letter: char) -> bool {
    "aeiouy".contains(letter) || !letter.is_ascii_alphabetic()
}

/// Roughly the log of how much likelier the word is in a foreign text than in an English one.
fn evidence(word: &str, is_first: bool, vocabulary: &Tokens) -> Result<f64> {
    let lower = word.to_lowercase().replace('’', "'");
    if ENGLISH.contains(&*lower) {
        return Ok(-3.0);
    }
    let weight = if FOREIGN.contains(&*lower) {
        2.0
    } else if lower.len() < 3 {
        0.0
    } else {
        let accented = if lower.is_ascii() { 0.0 } else { 1.5 };
        match vocabulary.encode(&lower.replace('\'', ""))?.len() {
            1 if lower.len() > 3 && lower.is_ascii() => -1.0,
            1 => accented,
            2 => accented + 0.6,
            _ if lower.split(is_vowel).any(|run| run.len() >= 5) => 2.0,
            _ => accented + 1.25,
        }
    };
    // Names and titles are foreign in any text.
    let is_name = !is_first && word.starts_with(char::is_uppercase) && word.to_uppercase() != word;
    Ok(if is_name { weight / 3.0 } else { weight })
}
