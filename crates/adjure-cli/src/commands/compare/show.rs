//! A comparison for a terminal, and as a table.

use adjure::{Field, QuestionType};
use serde_json::{Map, Value, json};

use super::Variant;
use super::comparison::{Comparison, Row, Standing, fields};
use crate::measure::figure;
use crate::print;
use crate::terminal::{
    self, ACCENT, BAD, BOLD, DIM, GOOD, PLAIN, WARN, clip, columns, count, heading, indent, paint,
    safe,
};

/// The p-value under which a difference is called one.
const LEVEL: f64 = 0.05;

/// A question with more outcomes than this shows only those that some variant picked.
const MOST_OUTCOMES: usize = 5;

pub fn text(comparison: &Comparison, variants: &[Variant], most: usize) -> String {
    let (rows, mut parts) = (&comparison.rows, Vec::new());
    let shown = rows
        .iter()
        .enumerate()
        .filter(|(_, row)| row.flips || rows.len() <= most);
    parts.extend(
        shown
            .take(most)
            .map(|(index, row)| side_by_side(variants, index, row)),
    );
    let flips = rows.iter().filter(|row| row.flips).count();
    let mut line = format!(
        "The action flips on {flips} of {}.",
        count(rows.len(), "row")
    );
    if flips > most {
        line += &paint(DIM, " For more, use `--show` or `--output`.");
    }
    parts.extend([
        line,
        overview(comparison),
        standings("action", &comparison.action, variants),
    ]);
    // With one question and no rules, the action is that question's value.
    let is_bare = |variant: &Variant| {
        fields(variant).count() == 1 && variant.decision().definition().rules.is_empty()
    };
    if !variants.iter().all(is_bare) {
        let questions = comparison.questions.iter();
        parts.extend(questions.map(|(name, own)| standings(name, own, variants)));
    }
    parts.join("\n\n")
}

fn overview(comparison: &Comparison) -> String {
    let judged = comparison
        .variants
        .iter()
        .any(|variant| variant.error.is_some());
    let mut rows = vec![heading(
        ["", "file", "model", "automated"]
            .into_iter()
            .chain(judged.then_some("wrong among those")),
    )];
    for variant in &comparison.variants {
        let mut row = vec![
            paint(BOLD, variant.letter),
            clip(&variant.file, 60),
            clip(&variant.model, 60) + variant.learned.as_ref().map_or("", |_| ", learned"),
            figure(variant.automated, true),
        ];
        row.extend(judged.then(|| figure(variant.error, true)));
        row.extend(
            (variant.failed > 0).then(|| paint(BAD, count(variant.failed, "row") + " failed")),
        );
        rows.push(row);
    }
    columns(&rows)
}

fn standings(name: &str, standings: &[Standing], variants: &[Variant]) -> String {
    let judged = standings.iter().any(|standing| standing.accuracy.is_some());
    let names = [
        "",
        "flips from A",
        "accuracy",
        "fixed",
        "broken",
        "p-value",
        "",
    ];
    let mut rows = vec![heading(&names[..if judged { names.len() } else { 2 }])];
    for (index, (standing, variant)) in standings.iter().zip(variants).enumerate() {
        let flips = if index == 0 {
            String::new()
        } else {
            standing.flips.to_string()
        };
        let mut row = vec![paint(BOLD, variant.letter), flips];
        row.extend(judged.then(|| figure(standing.accuracy, true)));
        if let Some(test) = standing.test {
            let p = if test.p_value < 0.001 {
                "<0.001".into()
            } else {
                format!("{:.3}", test.p_value)
            };
            let verdict = match (test.p_value < LEVEL, test.fixed > test.broken) {
                (true, true) => paint(GOOD, "better than A"),
                (true, false) => paint(BAD, "worse than A"),
                (false, _) => "no clear difference".into(),
            };
            row.extend([test.fixed.to_string(), test.broken.to_string(), p, verdict]);
        }
        rows.extend((judged || index > 0).then_some(row));
    }
    format!("{}\n{}", paint(BOLD, safe(name)), indent(&columns(&rows)))
}

fn side_by_side(variants: &[Variant], index: usize, row: &Row) -> String {
    let letters = variants.iter().map(|variant| variant.letter.to_string());
    let mut lines = vec![heading([String::new()].into_iter().chain(letters))];
    let mut actions = vec![paint(DIM, "action")];
    actions.extend(variants.iter().zip(&row.answers).map(|(variant, answers)| {
        let style = match answers.right {
            Some(right) => {
                if right {
                    GOOD
                } else {
                    BAD
                }
            }
            None => {
                if row.flips {
                    WARN
                } else {
                    PLAIN
                }
            }
        };
        let action = answers
            .proposed
            .as_ref()
            .map(|action| print::action(variant.decision(), action));
        let held = if answers.acted {
            String::new()
        } else {
            paint(DIM, " (held)")
        };
        paint(style, clip(action.as_deref().unwrap_or("none"), 30)) + &held
    }));
    lines.push(actions);
    if let Some(label) = &row.label {
        let label = clip(&print::action(variants[0].decision(), label), 30);
        lines.insert(0, vec![paint(DIM, "right action"), label]);
    }
    for (question, outcome) in outcomes(variants, index) {
        let mut line = vec![format!(
            "{} {}",
            paint(DIM, clip(question, 30)),
            clip(outcome, 30)
        )];
        line.extend(
            variants
                .iter()
                .map(|variant| probability(variant, index, question, outcome).unwrap_or_default()),
        );
        lines.push(line);
    }
    let place = row.place.to_string();
    let text = clip(
        &row.text,
        terminal::width().saturating_sub(place.len() + 3).max(30),
    );
    let mut block = columns(&lines);
    for (variant, answers) in variants.iter().zip(&row.answers) {
        block.extend(answers.error.iter().map(|why| {
            format!(
                "\n{}",
                paint(BAD, format!("{}: {}", variant.letter, clip(why, 300)))
            )
        }));
    }
    format!("{}  {text}\n{}", paint(BOLD, place), indent(&block))
}

/// The questions and outcomes that get a line for this row.
fn outcomes(variants: &[Variant], index: usize) -> Vec<(&str, &str)> {
    let mut lines = indexmap::IndexSet::new();
    for variant in variants {
        for field in fields(variant) {
            let Some(value) = variant.trials[index].values.get(field.name()) else {
                continue;
            };
            let label = variant.labels[index]
                .as_ref()
                .and_then(|row| row.values.get(field.name()));
            let shown: Vec<usize> = match (field.question_type(), field.outcomes().len()) {
                (QuestionType::Noul, _) => vec![1],
                (_, few @ ..=MOST_OUTCOMES) => (0..few).collect(),
                _ => [value]
                    .into_iter()
                    .chain(label)
                    .flat_map(|value| field.picks(value))
                    .collect(),
            };
            lines.extend(
                shown
                    .into_iter()
                    .map(|outcome| (field.name(), field.label(outcome))),
            );
        }
    }
    lines.into_iter().collect()
}

fn probability(variant: &Variant, index: usize, question: &str, outcome: &str) -> Option<String> {
    let (field, trial) = (variant.decision().field(question)?, &variant.trials[index]);
    let outcome = (0..field.outcomes().len()).find(|i| field.label(*i) == outcome)?;
    let picked = field.picks(trial.values.get(question)?).contains(&outcome);
    let style = if picked { ACCENT } else { DIM };
    match trial.probabilities.get(question) {
        Some(p) => Some(format!(
            "{} {}",
            print::bar(p[outcome], 10, style),
            paint(style, format!("{:.2}", p[outcome]))
        )),
        None => picked.then(|| paint(style, "picked")),
    }
}

/// The columns of `--output`.
pub fn columns_of(variants: &[Variant]) -> Vec<String> {
    let mut names = ["row", "text", "flips", "label"].map(String::from).to_vec();
    for variant in variants {
        names.push(variant.letter.into());
        for field in fields(variant) {
            names.push(column(variant, field, None));
            names.extend(
                field
                    .outcomes()
                    .iter()
                    .map(|outcome| column(variant, field, Some(outcome))),
            );
        }
    }
    names
}

/// One row of `--output`.
pub fn cells(variants: &[Variant], row: &Row) -> Map<String, Value> {
    let own = [
        json!(row.row),
        json!(row.text),
        json!(row.flips),
        json!(row.label),
    ];
    let mut cells: Map<_, _> = columns_of(&[]).into_iter().zip(own).collect();
    for (variant, answers) in variants.iter().zip(&row.answers) {
        cells.insert(variant.letter.into(), json!(answers.proposed));
        for field in fields(variant) {
            cells.insert(
                column(variant, field, None),
                json!(answers.values.get(field.name())),
            );
            for (outcome, p) in answers
                .probabilities
                .get(field.name())
                .into_iter()
                .flatten()
            {
                cells.insert(column(variant, field, Some(outcome)), json!(p));
            }
        }
    }
    cells
}

fn column(variant: &Variant, field: &Field, outcome: Option<&str>) -> String {
    let outcome = outcome
        .map(|outcome| format!(".p.{outcome}"))
        .unwrap_or_default();
    format!("{}.{}{outcome}", variant.letter, field.name())
}
