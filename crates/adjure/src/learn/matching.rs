//! Finds the learned question that an asked one stands for, and translates between the two.

use std::sync::Arc;

use adjure_core::text::{plain, yes_or_no};
use adjure_core::{Answer, Distribution, Kind, Question, Questions};
use adjure_learn::Recipe;
use serde_json::Value;

use super::active::{Active, Unit};

pub(super) type Found<'a> = (&'a Unit, &'a Recipe);

/// The learned question behind one that the pipeline asks, alone or ahead of its route.
pub(super) fn own<'a>(active: &'a Active, asked: &Arc<Questions>, id: &str) -> Option<Found<'a>> {
    let same = |(unit, _): &Found| unit.id == id && Arc::ptr_eq(&unit.among, asked);
    let equal = |(unit, _): &Found| {
        (unit.id == id || unit.name() == id) && Some(unit.question()) == asked.get(id)
    };
    (active.recipes().find(same)).or_else(|| active.recipes().find(equal))
}

/// The learned question that a client's stands for, if that is beyond doubt.
pub(super) fn public<'a>(active: &'a Active, asked: &Questions, id: &str) -> Option<Found<'a>> {
    let question = asked.get(id)?;
    let alike = |(unit, _): &Found| same_outcomes(&unit.question().kind, &question.kind);
    let candidates: Vec<Found> = active.recipes().filter(alike).collect();
    let only = |test: &dyn Fn(&Unit) -> bool| {
        let mut passing = candidates.iter().filter(|(unit, _)| test(unit));
        passing.next().filter(|_| passing.next().is_none()).copied()
    };
    let rivals = || {
        asked
            .values()
            .filter(|q| same_outcomes(&q.kind, &question.kind))
    };
    let by_keys = || only(&|_| keys_speak(&question.kind) && rivals().count() == 1);
    (by_keys().or_else(|| only(&|unit| unit.question() == question)))
        .or_else(|| only(&|unit| unit.id == id || unit.name() == id))
        .or_else(|| only(&|unit| same_wording(unit, question)))
}

/// An answer to `from`, with its probabilities in the order of `to`.
pub(super) fn reorder(answer: Answer, from: &Kind, to: &Kind) -> Answer {
    let (Kind::Choice(from), Kind::Choice(to), Some(shares)) = (from, to, answer.distribution())
    else {
        return answer;
    };
    if from.keys().eq(to.keys()) {
        return answer;
    }
    let share = |key: &String| shares.as_slice().get(from.get_index_of(key)?).copied();
    let shares = to.keys().filter_map(share).collect();
    Distribution::new(shares).map_or(Answer::Refused, Answer::from)
}

fn same_outcomes(a: &Kind, b: &Kind) -> bool {
    match (a, b) {
        (Kind::Choice(a), Kind::Choice(b)) => {
            a.len() == b.len() && a.keys().all(|key| b.contains_key(key))
        }
        _ => a.name() == b.name() && a.outcome_count() == b.outcome_count(),
    }
}

/// Whether the keys say what is asked. `A`, `2` and `yes` would suit any question.
fn keys_speak(kind: &Kind) -> bool {
    let speaks = |key: &String| {
        key.chars().filter(|c| c.is_alphabetic()).count() > 1 && yes_or_no(key).is_none()
    };
    matches!(kind, Kind::Choice(options) if options.keys().any(speaks))
}

/// Whether `asked` has the question's own words, however a client has wrapped them.
fn same_wording(unit: &Unit, asked: &Question) -> bool {
    let words = |value: &Value| -> String {
        let text = plain(value).to_lowercase();
        text.chars().filter(|c| c.is_alphanumeric()).collect()
    };
    let parts: Vec<String> = match &asked.instructions {
        Some(Value::Object(parts)) => parts.values().map(words).collect(),
        // The other protocol carries the same parts as `Label: text` lines.
        Some(whole) => (plain(whole).lines())
            .filter_map(|line| Some(words(&line.split_once(": ")?.1.into())))
            .chain([words(whole)])
            .collect(),
        None => Vec::new(),
    };
    let has = |own: &Value| parts.contains(&words(own));
    match (unit.option, &unit.question().instructions) {
        (Some(_), own) => own.as_ref().and_then(|o| o.get("option")).is_some_and(has),
        _ if matches!(asked.kind, Kind::Score(_)) && asked.kind == unit.question().kind => true,
        _ => unit.field.def().instructions.as_ref().is_some_and(has),
    }
}
