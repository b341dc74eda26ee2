//! Choices that are really a yes/no or a rubric, and are better answered as one.

use adjure_core::Content;
use indexmap::IndexMap;

use super::Method;
use super::noul::{self, Noul};
use super::score::Score;
use crate::wording::{Prompt, amount, words};

type Options = IndexMap<String, Option<Content>>;

/// The method for such a choice, and the place of each option among its logits.
pub(super) fn see_through(prompt: &Prompt, options: &Options) -> Option<(Method, Vec<usize>)> {
    yes_no(prompt, options).or_else(|| rubric(prompt, options))
}

/// `yes` and `no`, perhaps with `maybe`. Two descriptions make it an ordinary choice.
fn yes_no(prompt: &Prompt, options: &Options) -> Option<(Method, Vec<usize>)> {
    let place = |key: &String| match words::of_name(key).to_lowercase().as_str() {
        "no" | "false" => Some(noul::NO),
        "yes" | "true" => Some(noul::YES),
        "maybe" | "unsure" | "not sure" | "unclear" | "unknown" | "none" => Some(noul::UNSURE),
        _ => None,
    };
    let places: Vec<usize> = options.keys().map(place).collect::<Option<_>>()?;
    let side = |side| Some(options[places.iter().position(|place| *place == side)?].as_ref());
    let (yes, no) = (side(noul::YES)?, side(noul::NO)?);
    (yes.is_none() || no.is_none()).then(|| (Method::Noul(Noul::new(prompt, yes, no)), places))
}

/// `low`, `medium` and `high` in any order, or numbers with no descriptions.
fn rubric(prompt: &Prompt, options: &Options) -> Option<(Method, Vec<usize>)> {
    let rank = |(key, description): (&String, &Option<Content>)| {
        amount(key).filter(|_| description.is_none() || !key.contains(char::is_numeric))
    };
    let ranks: Vec<i64> = options.iter().map(rank).collect::<Option<_>>()?;
    let place = |rank: &i64| ranks.iter().filter(|other| *other < rank).count();
    let places: Vec<usize> = ranks.iter().map(place).collect();
    let level = |level| {
        let (key, description) = options.get_index(places.iter().position(|p| *p == level)?)?;
        Some(description.clone().unwrap_or_else(|| key.as_str().into()))
    };
    let levels: Vec<Content> = (0..places.len()).map(level).collect::<Option<_>>()?;
    Some((Method::Score(Score::new(prompt, &levels)), places))
}
