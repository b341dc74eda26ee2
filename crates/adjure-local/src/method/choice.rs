//! A choice: options are ranked by cosine, the entailment model checks the first few, and the two
//! scores are added.

use adjure_core::Content;
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::{Constants, Evidence, largest};
use crate::render;
use crate::wording::lexicon::ARTICLES;
use crate::wording::{alternatives, distinct, stated, words};

/// Up to `FEW` options are all checked. Of more, only the nearest `SHORTLIST` are.
const FEW: usize = 6;
const SHORTLIST: usize = 5;

/// The entailment logit that a catch-all is given.
const CATCH_ALL_LOGIT: f64 = -7.5;
/// That nothing else fits is weak evidence, so it earns a catch-all at most these odds.
const CATCH_ALL_ODDS: f64 = 4.0;

pub(crate) struct Choice {
    keys: Vec<String>,
    catch_alls: Vec<bool>,
    /// The options that say something of their own: their places, passages and statements.
    places: Vec<usize>,
    passages: Vec<String>,
    statements: Vec<Vec<String>>,
}

impl Choice {
    pub fn new(options: &IndexMap<String, Option<Content>>) -> Self {
        let (mut places, mut texts, mut catch_alls) = (Vec::new(), Vec::new(), Vec::new());
        for (place, (key, description)) in options.iter().enumerate() {
            let name = words::of_name(key);
            let text = description.as_ref().map_or_else(|| name.clone(), render);
            let says_nothing = is_catch_all(&text);
            catch_alls.push(says_nothing || is_catch_all(&name));
            if !says_nothing {
                places.push(place);
                texts.push(text);
            }
        }
        let (mut passages, mut statements) = (Vec::new(), Vec::new());
        for (place, text) in places.iter().zip(distinct(texts)) {
            let (key, description) = options.get_index(*place).expect("the place of an option");
            passages.push(match description {
                Some(_) => passage(key, Some(&text)),
                None => text.clone(),
            });
            let listed = description.as_ref().map(alternatives);
            let listed = listed.filter(|list| list.len() > 1).unwrap_or(vec![text]);
            let statement = |text: &String| defined(key, text).unwrap_or_else(|| stated(text));
            statements.push(listed.iter().map(statement).collect());
        }
        Self {
            keys: options.keys().cloned().collect(),
            catch_alls,
            places,
            passages,
            statements,
        }
    }

    pub fn passages(&self) -> &[String] {
        &self.passages
    }

    pub fn catch_all(&self) -> Option<usize> {
        self.catch_alls.iter().position(|is| *is)
    }

    pub fn shortlist_length(&self) -> usize {
        match self.passages.len() {
            count @ ..=FEW => count,
            _ => SHORTLIST,
        }
    }

    fn shortlist(&self, cosines: &[f64]) -> Vec<usize> {
        let mut order: Vec<usize> = (0..cosines.len()).collect();
        // A tie goes by key, so that the order of the options changes nothing.
        let key = |i: &usize| &self.keys[self.places[*i]];
        order.sort_by(|a, b| (cosines[*b].total_cmp(&cosines[*a])).then(key(a).cmp(key(b))));
        order.truncate(self.shortlist_length());
        order
    }

    pub fn statements(&self, cosines: &[f64]) -> Vec<String> {
        let shortlist = self.shortlist(cosines).into_iter();
        shortlist.flat_map(|i| self.statements[i].clone()).collect()
    }

    pub fn logits(&self, evidence: &Evidence, constants: &Constants) -> Vec<f64> {
        let shortlist = self.shortlist(&evidence.cosines);
        let checked = shortlist.iter().map(|i| &self.statements[*i]);
        let checked = evidence.best_of(&evidence.strongest(), checked, constants.debias);
        let floor = checked.iter().copied().fold(constants.unchecked, f64::min);
        let mut entailed = vec![floor; self.places.len()];
        (shortlist.iter().zip(checked)).for_each(|(i, logit)| entailed[*i] = logit);

        let weight = constants.cosine * (1.0 - constants.few_options / self.keys.len() as f64);
        let fused = |cosine: f64, logit: f64| weight * cosine + constants.entailment * logit;
        let mut logits = vec![f64::NEG_INFINITY; self.keys.len()];
        for (i, place) in self.places.iter().enumerate() {
            logits[*place] = fused(evidence.cosines[i], entailed[i]);
        }
        let rivals: f64 = logits.iter().map(|logit| logit.exp()).sum();
        let ceiling = if rivals > 0.0 { rivals } else { 1.0 } * CATCH_ALL_ODDS;
        let catch_all = fused(constants.catch_all, CATCH_ALL_LOGIT).min(ceiling.ln());
        for (logit, _) in (logits.iter_mut().zip(&self.catch_alls)).filter(|(_, is)| **is) {
            *logit = largest([*logit, catch_all]);
        }
        logits
    }

    pub fn show(&self) -> Value {
        let mut options = Map::new();
        for (key, catch_all) in self.keys.iter().zip(&self.catch_alls) {
            let marked = catch_all.then(|| ("catch_all".into(), true.into()));
            options.insert(key.clone(), Map::from_iter(marked).into());
        }
        for (i, place) in self.places.iter().enumerate() {
            let option = &mut options[&self.keys[*place]];
            option["passage"] = json!(self.passages[i]);
            option["statements"] = json!(self.statements[i]);
        }
        json!({"options": options, "nearest_checked": self.shortlist_length()})
    }
}

/// An option's words for the sentence encoder. A key that is only a code is left out.
pub(super) fn passage(key: &str, description: Option<&str>) -> String {
    let name = words::of_name(key);
    let filler = [
        "yes", "no", "true", "false", "option", "choice", "class", "label",
    ];
    let is_code = |word: &str| {
        word.chars().count() < 2 || word.contains(char::is_numeric) || filler.contains(&word)
    };
    match description {
        Some(description) if name.split(' ').all(is_code) => description.into(),
        Some(description) => format!("{name}: {description}"),
        None => name,
    }
}

/// `A complaint is a sign of displeasure` holds whatever the text, so it is turned on the text.
fn defined(key: &str, description: &str) -> Option<String> {
    let (term, definition) = description.split_once(" is ")?;
    let mut term = words::bare_words(term);
    term.retain(|word| !ARTICLES.contains(&**word));
    let opening = definition.split(' ').next()?;
    (term.join(" ") == words::of_name(key) && ["a", "an"].contains(&opening))
        .then(|| words::sentence(&format!("this text is {definition}")))
}

/// Whether the words only say that no other option fits.
fn is_catch_all(text: &str) -> bool {
    let whole = "none|other|others|unknown|misc|miscellaneous|n a|n/a|not applicable|no match|\
                 out of scope|oos|unrelated|fallback|neither|otherwise";
    let openings = [
        "none of",
        "neither of",
        "anything else",
        "everything else",
        "something else",
    ];
    let more = [
        "any other",
        "all other",
        "anything not",
        "no other option",
        "nothing else fits",
    ];
    let words = words::bare_words(text).join(" ");
    whole.split('|').any(|name| name == words)
        || words::after(&words, &[openings, more].concat()).is_some()
        || words::after(&words, &["does not fit", "doesn't fit"]).is_some()
}
