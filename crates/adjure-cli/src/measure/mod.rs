//! Runs a decision over rows without recording anything, for `eval` and `compare`.

pub mod cache;
mod truth;

use std::collections::HashMap;

use adjure::{Decider, Decision, ModelError, ROUTE, Record, ReviewReason, Status, Values};
use adjure_learn::metrics::Interval;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

pub use truth::{Truth, is_right};

use crate::error::{Error, Result};
use crate::terminal::{DIM, paint, row_progress};

/// What a decision made of one row: a record cut down to what is measured.
#[derive(Debug, Default)]
pub struct Trial {
    /// The values, and with routes the `route`.
    pub values: Values,
    pub probabilities: HashMap<String, Vec<f64>>,
    pub confidence: HashMap<String, f64>,
    pub proposed: Option<Value>,
    /// Whether the decision's own gate let it through.
    pub acted: bool,
    /// Why it did not.
    pub review: Option<ReviewReason>,
    /// The highest bar that would let it through, if any would.
    pub passes_up_to: Option<f64>,
    /// Why the row got no answers.
    pub failure: Option<String>,
    /// The `.learned` file that was used.
    pub learned: Option<String>,
}

impl Trial {
    fn of(decision: &Decision, record: Record) -> Self {
        let values = record.final_values();
        let route = record.route.as_ref();
        let route = route.map(|route| (ROUTE.to_owned(), route));
        let of_route = route
            .clone()
            .map(|(name, route)| (name, route.probabilities.clone()));
        let probabilities = record.probabilities.into_iter().chain(of_route);
        let of_route = route.and_then(|(name, route)| Some((name, route.confidence?)));
        let confidence = record.confidence.into_iter().chain(of_route);
        let confidence: HashMap<_, _> = confidence.map(|(name, c)| (name, c.get())).collect();
        // A route with a limit of its own is not held to the gate's bar.
        let own_limit = decision.definition().routing.min_probability.is_some();
        let unsure = record
            .route
            .as_ref()
            .is_some_and(|route| decision.is_unsure(route));
        let gated = (values.keys())
            .filter(|name| decision.field(name).is_some_and(|field| field.is_gated()))
            .filter(|name| !(own_limit && *name == ROUTE));
        let lowest = gated.map(|name| confidence.get(name).copied());
        let lowest = adjure::gate::lowest_confidence(lowest.chain([Some(1.0)]));
        let stopped = record.proposed.is_none()
            || record.review == Some(ReviewReason::Unfamiliar)
            || (unsure && record.handoff.is_none());
        Self {
            probabilities: probabilities
                .filter(|(_, p)| !p.is_empty())
                .map(|(name, p)| (name, p.into_values().collect()))
                .collect(),
            passes_up_to: lowest.filter(|_| !stopped).map(f64::from),
            acted: record.status == Status::Decided,
            review: record.review,
            proposed: record.proposed,
            learned: record.learned,
            failure: None,
            confidence,
            values,
        }
    }

    pub fn failed(why: impl ToString) -> Self {
        Self {
            failure: Some(why.to_string()),
            ..Self::default()
        }
    }
}

/// Tries the decision on each input, in order. A model that is down stops the run, since figures
/// without its rows would say nothing about it.
pub async fn try_all(
    decider: &Decider,
    inputs: Vec<Result<Value, String>>,
    title: &str,
) -> Result<Vec<Trial>> {
    let bar = &row_progress(Some(inputs.len() as u64)).with_message(title.to_owned());
    bar.tick();
    let trials = stream::iter(inputs.into_iter().enumerate()).map(|(index, input)| async move {
        let trial = match input {
            Ok(input) => try_one(decider, input).await?,
            Err(why) => Trial::failed(why),
        };
        bar.inc(1);
        Ok::<_, Error>((index, trial))
    });
    let mut trials: Vec<_> = trials
        .buffer_unordered(decider.concurrency())
        .try_collect()
        .await?;
    trials.sort_unstable_by_key(|(index, _)| *index);
    Ok(trials.into_iter().map(|(_, trial)| trial).collect())
}

async fn try_one(decider: &Decider, input: Value) -> Result<Trial> {
    match decider.assess(input).await {
        Ok(assessment) => Ok(Trial::of(decider.decision(), decider.record(assessment))),
        Err(error) => match &error {
            adjure::Error::Model {
                source: ModelError::BadAnswer { .. } | ModelError::Malformed(_),
                ..
            } => Ok(Trial::failed(error)),
            _ if error.is_bad_input() => Ok(Trial::failed(error)),
            _ => Err(error.into()),
        },
    }
}

/// A figure and its interval as plain words, with shares as percentages.
pub fn figure_parts(figure: Option<Interval>, is_share: bool) -> (String, String) {
    let Some(Interval { value, low, high }) = figure else {
        return ("-".into(), String::new());
    };
    match is_share {
        true => (
            percent(value),
            format!("{:.1} to {:.1}", low * 100.0, high * 100.0),
        ),
        false => (format!("{value:.3}"), format!("{low:.3} to {high:.3}")),
    }
}

/// A figure with its interval, for a terminal.
pub fn figure(figure: Option<Interval>, is_share: bool) -> String {
    match figure_parts(figure, is_share) {
        (value, range) if range.is_empty() => format!("{value:>6}"),
        (value, range) => format!("{value:>6} {}", paint(DIM, format!("({range})"))),
    }
}

/// A share that reads as none or all only if it is.
pub fn percent(share: f64) -> String {
    let shown = if share > 0.0 && share < 1.0 {
        share.clamp(0.001, 0.999)
    } else {
        share
    };
    format!("{:.1}%", shown * 100.0)
}
