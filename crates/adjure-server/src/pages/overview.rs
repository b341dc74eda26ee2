//! How much is automated, how much is corrected, and how confident the answers are.

use std::collections::HashSet;

use adjure::learn::Standing;
use adjure::ledger::{Figures, Withdrawal};
use askama::Template;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::lists::Choice;
use super::session::Session;
use super::{Frame, Page, wording};
use crate::App;

const PERIODS: [(u16, &str); 4] = [
    (1, "Today (UTC)"),
    (7, "Last 7 days"),
    (30, "Last 30 days"),
    (365, "Last year"),
];

/// The most days that the chart has room for.
const CHARTED_DAYS: usize = 30;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Scope {
    decision: String,
    days: String,
}

/// One column of a chart. Heights are percentages of the tallest.
struct Column {
    label: String,
    title: String,
    height: f64,
    /// The part of the height that is highlighted.
    part: f64,
}

/// A served decision that has a `max_error`, and what has been learned for it.
struct Bounded {
    decision: String,
    max_error: f64,
    standing: Option<Standing>,
}

impl Bounded {
    fn is_certified(&self) -> bool {
        (self.standing.as_ref()).is_some_and(|standing| standing.certificate.is_some())
    }
}

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview {
    frame: Frame,
    decisions: Vec<Choice>,
    periods: Vec<Choice>,
    withdrawals: Vec<Withdrawal>,
    bounded: Vec<Bounded>,
    sum: Figures,
    /// The figures of all time, for what is still open.
    standing: Figures,
    each: Vec<Figures>,
    confidence: Vec<Column>,
    days: Vec<Column>,
}

pub(super) async fn overview(
    app: State<App>,
    session: Session,
    scope: Result<Query<Scope>, QueryRejection>,
) -> Page {
    let Query(scope) = scope?;
    let ledger = app.ledger();
    let only = Some(scope.decision.as_str()).filter(|name| !name.is_empty());
    let wanted = |name: &str| only.is_none_or(|only| only == name);
    let days = PERIODS
        .iter()
        .map(|(days, _)| *days)
        .find(|days| days.to_string() == scope.days);
    let since =
        days.map(|days| Timestamp::now() - SignedDuration::from_hours(24 * i64::from(days - 1)));

    let mut each = ledger.overview(since).await?;
    each.retain(|figures| wanted(&figures.decision));
    let standing = Figures::sum(
        ledger
            .overview(None)
            .await?
            .iter()
            .filter(|figures| wanted(&figures.decision)),
    );
    let mut bounded = Vec::new();
    for decider in app.deciders().filter(|d| wanted(d.decision().name())) {
        if let Some(max_error) = decider.decision().definition().gate.max_error {
            bounded.push(Bounded {
                decision: decider.decision().name().into(),
                max_error: max_error.get(),
                standing: decider.learned().await.map_err(crate::ApiError::from)?,
            });
        }
    }
    let mut withdrawals = ledger.withdrawals().await?;
    // A newer certificate has put an old withdrawal behind it.
    let certified = bounded.iter().filter(|bounded| bounded.is_certified());
    let mut told: HashSet<_> = certified.map(|bounded| bounded.decision.clone()).collect();
    withdrawals.retain(|withdrawal| {
        wanted(&withdrawal.decision) && told.insert(withdrawal.decision.clone())
    });
    let sum = Figures::sum(&each);

    let tenths = sum.confidence.iter().enumerate().map(|(tenth, count)| {
        let (from, to) = (tenth as f64 / 10.0, (tenth + 1) as f64 / 10.0);
        (
            format!("{from:.1}"),
            format!("{from:.1} to {to:.1}: {}", wording::count(*count)),
            *count,
            *count,
        )
    });
    let daily = ledger.daily(only, since).await?;
    let daily = daily[daily.len().saturating_sub(CHARTED_DAYS)..]
        .iter()
        .map(|(day, figures)| {
            let title = format!(
                "{day}: {} of {} automated",
                wording::count(figures.automated),
                wording::count(figures.total)
            );
            (
                day.strftime("%-d %b").to_string(),
                title,
                figures.total,
                figures.automated,
            )
        });
    let periods = PERIODS.map(|(days, label)| (days.to_string(), label.into()));
    let page = Overview {
        frame: Frame::new("Overview", "/overview", &session),
        decisions: Choice::decisions(&app, &scope.decision).await?,
        periods: Choice::list(periods, days.map_or("", |_| &scope.days)),
        confidence: columns(tenths.collect()),
        days: columns(daily.collect()),
        withdrawals,
        bounded,
        sum,
        standing,
        each,
    };
    Ok(page.frame.respond(&page))
}

/// Scales each label, title, count and highlighted count to the tallest.
fn columns(counts: Vec<(String, String, u64, u64)>) -> Vec<Column> {
    let tallest = counts
        .iter()
        .map(|(_, _, count, _)| *count)
        .max()
        .unwrap_or_default()
        .max(1) as f64;
    let scaled = |count: u64| (1000.0 * count as f64 / tallest).ceil() / 10.0;
    let column = |(label, title, count, part)| Column {
        label,
        title,
        height: scaled(count),
        part: scaled(part),
    };
    counts.into_iter().map(column).collect()
}
