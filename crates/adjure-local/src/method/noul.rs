//! A yes/no question: the logit of each claim that it makes, turned into odds.

use adjure_core::Content;
use serde_json::{Value, json};

use super::{Constants, Evidence, USUAL_BASELINE, largest};
use crate::wording::{Claim, Prompt, alternatives, claims, is_clause, stated, words};

/// The places of the outcomes among the logits. A choice may offer `unsure` beside yes and no.
pub(super) const NO: usize = 0;
pub(super) const YES: usize = 1;
pub(super) const UNSURE: usize = 2;

/// The logits of a statement at which the curve from logit to log-odds bends or ends.
const KNOTS: [f64; 5] = [-10.0, -7.0, -2.0, 5.0, 8.0];
/// The baselines that the constants were fitted on lie mostly within this of the usual one.
const BASELINE_SPREAD: f64 = 2.0;

pub(super) const NO_STATEMENT: &str = "no statement could be made of this question, so its answer \
    is always 0.5; ask something that a yes or no answers, or describe the `true` side";

pub(super) struct Noul {
    claims: Vec<Claim>,
}

impl Noul {
    pub fn new(prompt: &Prompt, yes: Option<&Content>, no: Option<&Content>) -> Self {
        let option = prompt.option.as_ref().map(of_option);
        let yes = sides(yes.or(prompt.yes.as_ref()).or(option.as_ref()));
        let no = sides(no.or(prompt.no.as_ref()));
        // A sentence for the yes side is sharper than the question, and replaces it.
        let replaced = option.is_some() || yes.iter().any(|words| is_clause(words));
        let mut wordings = prompt.wordings().filter(|_| !replaced);
        let mut found = wordings.next().map(claims).unwrap_or_default();
        // A description such as `Set by the moderator.` leaves the field's name to say what is asked.
        if found.is_empty() && !prompt.question.as_ref().is_some_and(|q| q.contains('?')) {
            found.extend(wordings.flat_map(claims).take(1));
        }
        for (side, means) in [(yes, true), (no, false)] {
            found.extend(side.iter().map(|words| Claim::new(&stated(words), means)));
        }
        Self { claims: found }
    }

    pub fn statements(&self) -> Vec<String> {
        self.claims
            .iter()
            .map(|claim| claim.statement.clone())
            .collect()
    }

    pub fn logits(&self, evidence: &Evidence, constants: &Constants) -> Vec<f64> {
        let side = |means: bool| {
            let claims = self.claims.iter().enumerate();
            let claims = claims.filter(|(_, claim)| claim.means == means);
            (claims.map(|(i, claim)| log_odds(claim, i, evidence, constants))).reduce(f64::max)
        };
        let yes = match (side(true), side(false)) {
            // The no side lists exceptions, so it counts only when it holds.
            (Some(yes), Some(no)) => yes - no.max(0.0),
            (Some(yes), None) => yes,
            (None, Some(no)) => -no,
            (None, None) => 0.0,
        };
        vec![-yes / 2.0, yes / 2.0, 0.25]
    }

    pub fn show(&self) -> Value {
        if self.claims.is_empty() {
            return json!({"note": NO_STATEMENT});
        }
        let shown = self.claims.iter().map(|claim| {
            let means = claim.means != claim.negated;
            json!({"statement": claim.statement, "means": means})
        });
        json!({"statements": shown.collect::<Vec<_>>()})
    }
}

/// The log-odds that the claim in place `i` holds.
fn log_odds(claim: &Claim, i: usize, evidence: &Evidence, constants: &Constants) -> f64 {
    // The surer the model is of a statement on an empty text, the more it exaggerates on any.
    let lift = (evidence.baselines[i] - USUAL_BASELINE).clamp(-BASELINE_SPREAD, BASELINE_SPREAD);
    let scale = 1.0 + constants.modesty * lift;
    let windows = evidence.logits.iter();
    let windows = windows.map(|logits| scale * curve(logits[i], constants.curve));
    let stated = match claim.is_about_every_part() {
        true => windows.fold(f64::INFINITY, f64::min),
        false => largest(windows),
    };
    if claim.negated { -stated } else { stated }
}

fn curve(logit: f64, heights: [f64; 5]) -> f64 {
    let logit = logit.min(KNOTS[4]);
    let i = KNOTS[1..4].iter().filter(|knot| **knot < logit).count();
    let (x0, y0, x1, y1) = (KNOTS[i], heights[i], KNOTS[i + 1], heights[i + 1]);
    y0 + (y1 - y0) * (logit - x0) / (x1 - x0)
}

/// The separate things that a side's description says, any of which is enough.
fn sides(description: Option<&Content>) -> Vec<String> {
    let parts = description.map(alternatives).unwrap_or_default();
    let sentences = parts.iter().flat_map(|part| words::sentences(part));
    let said = sentences.filter_map(|sentence| {
        let answers = ["yes,", "no,", "true:", "false:", "yes:", "no:"];
        let rest = words::after(&sentence, &answers).unwrap_or(&sentence);
        let empty = [
            "",
            "yes",
            "no",
            "true",
            "false",
            "it is",
            "it is not",
            "it does",
            "it does not",
        ];
        let others = [
            "otherwise",
            "anything else",
            "everything else",
            "all other cases",
        ];
        let plain = words::bare_words(rest).join(" ");
        (!empty.contains(&&*plain) && !others.contains(&&*plain)).then(|| rest.to_owned())
    });
    said.collect()
}

/// The description in `key: description`, or else the key as words.
fn of_option(option: &Content) -> Content {
    match option.as_str().map(|text| (text, text.split_once(": "))) {
        Some((_, Some((_, description)))) => description.into(),
        Some((key, None)) => words::of_name(key).into(),
        None => option.clone(),
    }
}
