//! The findings, for a terminal.

use super::findings::{Findings, GateFindings, QuestionFindings};
use crate::measure::figure;
use crate::terminal::{BAD, BOLD, DIM, clip, columns, count, heading, indent, paint, safe};

/// Longer lists are for the report.
const MOST: usize = 5;

pub fn text(findings: &Findings) -> String {
    let learned = findings
        .learned
        .as_ref()
        .map_or("", |_| " and what was learned");
    let mut parts = vec![format!(
        "{} with {}{learned}, on {}. {}",
        paint(BOLD, safe(&findings.decision)),
        safe(&findings.model),
        count(findings.rows, "labelled row"),
        paint(DIM, "Brackets hold 95% intervals."),
    )];
    parts.extend(
        findings
            .questions
            .iter()
            .map(|(name, found)| question(name, found)),
    );
    parts.push(match &findings.gate {
        Some(found) => gate(found),
        None => {
            "The gate is not measured: no row has every label that the action depends on.".into()
        }
    });
    if !findings.failures.is_empty() {
        let title = paint(
            BAD.bold(),
            format!("{} failed", count(findings.failures.len(), "row")),
        );
        let causes: Vec<_> = findings
            .failures
            .iter()
            .take(MOST)
            .map(|why| clip(why, 300))
            .collect();
        parts.push(format!("{title}\n{}", indent(&causes.join("\n"))));
    }
    parts.join("\n\n")
}

fn question(name: &str, found: &QuestionFindings) -> String {
    let figures = found.figures().into_iter();
    let mut rows: Vec<_> = figures
        .map(|(name, value, is_share)| vec![name, figure(value, is_share)])
        .collect();
    if found.unanswered > 0 {
        rows.push(vec![
            "unanswered, so wrong".into(),
            format!("{:>6}", found.unanswered),
        ]);
    }
    for (i, confusion) in found.confusions.iter().take(MOST).enumerate() {
        let (label, value) = (clip(&confusion.label, 40), clip(&confusion.value, 40));
        let words = format!(
            "{:>6} {label} {} {value}",
            confusion.rows,
            paint(DIM, "taken for")
        );
        rows.push(vec![
            if i == 0 { "commonest confusions" } else { "" }.into(),
            words,
        ]);
    }
    let about = paint(DIM, format!("{}, {}", found.kind, count(found.rows, "row")));
    format!(
        "{}  {about}\n{}",
        paint(BOLD, safe(name)),
        indent(&columns(&rows))
    )
}

fn gate(found: &GateFindings) -> String {
    let mut rows = vec![heading([
        "minimum confidence",
        "automated",
        "wrong among those",
    ])];
    let own = [
        figure(found.own.automated, true),
        figure(found.own.error, true),
    ];
    rows.push(
        [paint(BOLD, "as in the file")]
            .into_iter()
            .chain(own)
            .collect(),
    );
    rows.extend(found.round_bars().map(|at| {
        let (automated, error) = (at.coverage.automated, at.coverage.error);
        vec![
            format!("{:.2}", at.bar),
            figure(automated, true),
            figure(error, true),
        ]
    }));
    let mut parts = vec![columns(&rows)];
    if !found.stopped.is_empty() {
        parts.push(format!(
            "{} {}",
            paint(DIM, "stopped by the file's gate:"),
            found.stops()
        ));
    }
    if found.own.wrong > 0 && !found.misses.is_empty() {
        let mut rows = vec![heading(["right action", "rows", "acted on as another"])];
        rows.extend(found.missed().take(MOST).map(|miss| {
            vec![
                clip(&miss.action, 40),
                miss.rows.to_string(),
                figure(miss.missed, true),
            ]
        }));
        parts.push(columns(&rows));
    }
    let about = paint(DIM, count(found.rows, "row"));
    format!(
        "{}  {about}\n{}",
        paint(BOLD, "The gate"),
        indent(&parts.join("\n\n"))
    )
}
