//! A record, for people.

use adjure::text::{apart, plain, readable};
use adjure::{Decision, Field, QuestionType, ROUTE, Record, Status};
use anstyle::Style;
use serde_json::Value;

use crate::terminal::{ACCENT, BAD, BOLD, DIM, GOOD, PLAIN, WARN, clip, columns, pad, paint, safe};

/// The name of a question that has none, which no model is shown.
pub const UNNAMED: &str = "response";

const BAR_WIDTH: usize = 24;

/// Past this many outcomes, the unlikely ones share a line.
const MOST_OUTCOMES: usize = 12;

/// Each question's value, confidence and probabilities, then the action and the reasons.
pub fn record(decision: &Decision, record: &Record) -> String {
    let mut parts = answers(decision, record);
    parts.push(outcome(decision, record));
    parts.join("\n\n")
}

/// A paragraph for the route and for each question. A blind record has none.
pub fn answers(decision: &Decision, record: &Record) -> Vec<String> {
    let route = decision.route_field().zip(record.route.as_ref());
    let route = route.map(|(field, route)| Shown {
        field,
        value: route.choice.as_str().into(),
        confidence: route.confidence.map(f64::from),
        score: None,
        probabilities: route.probabilities.values().copied().collect(),
    });
    let questions = record.values.iter().filter_map(|(name, value)| {
        let probabilities = record.probabilities.get(name).into_iter().flatten();
        Some(Shown {
            field: decision.field(name)?,
            value: value.clone(),
            confidence: record.confidence.get(name).map(|c| c.get()),
            score: record.scores.get(name).copied(),
            probabilities: probabilities.map(|(_, p)| *p).collect(),
        })
    });
    let shown: Vec<Shown<'_>> = route.into_iter().chain(questions).collect();
    let labels = shown.iter().flat_map(|answer| {
        let listed = answer.listed().into_iter();
        listed.map(|i| console::measure_text_width(&answer.label(i)))
    });
    let width = labels.max().unwrap_or_default();
    shown.iter().map(|a| a.paragraph(decision, width)).collect()
}

/// Prints what a model would be asked: one line for a program, or indented for people.
pub fn request(request: &Value, json: bool) -> crate::error::Result<()> {
    match json {
        true => crate::terminal::say_json(request),
        false => say!("{}", safe(&format!("{request:#}"))),
    }
}

/// Enough of a record's id for `adjure review` to find it.
pub fn short_id(record: &Record) -> String {
    adjure::ledger::short_id(record.id)
}

/// The colour of a status.
pub fn status_style(status: Status) -> Style {
    match status {
        Status::Decided => GOOD,
        Status::Pending => WARN,
        Status::Failed | Status::Rejected | Status::Expired => BAD,
    }
}

/// A value as people know it, on one line.
pub fn value(field: &Field, value: &Value, width: usize) -> String {
    match value {
        Value::Array(picks) if picks.is_empty() => "(none)".into(),
        Value::Number(n) if n.is_f64() => format!("{:.2}", n.as_f64().unwrap_or_default()),
        _ => clip(&field.show(value), width),
    }
}

/// An action as people know it. With one question and no rules it is that question's value.
pub fn action(decision: &Decision, action: &Value) -> String {
    match decision.fields().collect::<Vec<_>>()[..] {
        [only] if decision.definition().rules.is_empty() && !action.is_string() => {
            value(only, action, 200)
        }
        _ => safe(&plain(action)),
    }
}

/// A bar for a probability, filled out to its full width with a faint track.
pub fn bar(p: f64, width: usize, style: Style) -> String {
    let eighths = (p * (width * 8) as f64).round() as usize;
    let mut bar = "█".repeat(eighths / 8);
    bar.extend(
        (eighths % 8)
            .checked_sub(1)
            .and_then(|i| "▏▎▍▌▋▊▉".chars().nth(i)),
    );
    let track = "·".repeat(width.saturating_sub(eighths.div_ceil(8)));
    paint(style, bar) + &paint(DIM, track)
}

/// One answer, as a record holds it.
struct Shown<'a> {
    field: &'a Field,
    value: Value,
    confidence: Option<f64>,
    score: Option<f64>,
    probabilities: Vec<f64>,
}

impl Shown<'_> {
    fn label(&self, index: usize) -> String {
        let unnamed = self.field.question_type() == QuestionType::Score
            && self.field.def().level_names.is_empty();
        match self.field.description(index).filter(|_| unnamed) {
            Some(words) => clip(&format!("{index} {}", readable(words)), 40),
            None => clip(self.field.label(index), 40),
        }
    }

    /// The outcomes that get a line: all in their order, or of very many the likeliest first.
    fn listed(&self) -> Vec<usize> {
        let p = &self.probabilities;
        let mut listed: Vec<usize> = (0..p.len()).collect();
        if p.len() > MOST_OUTCOMES {
            listed.sort_by(|a, b| p[*b].total_cmp(&p[*a]));
            listed.truncate(p.iter().filter(|p| **p >= 0.005).count().max(3));
        }
        listed
    }

    fn paragraph(&self, decision: &Decision, width: usize) -> String {
        let field = self.field;
        let shown = match field.question_type() {
            QuestionType::Text => safe(&plain(&self.value)),
            QuestionType::Score => self.label(self.value.as_u64().unwrap_or_default() as usize),
            _ => value(field, &self.value, 200),
        };
        let title = match &field.def().instructions {
            Some(Value::String(question)) if field.name() == UNNAMED => clip(question, 200),
            _ => format!("{}:", safe(field.name())),
        };
        let mut text = format!("{} {}", paint(BOLD, title), paint(ACCENT.bold(), shown));
        let own_limit =
            field.name() == ROUTE && decision.definition().routing.min_probability.is_some();
        let least = decision
            .bar(field, Some(&self.value))
            .filter(|_| !own_limit);
        match (self.confidence, least.map(f64::from)) {
            (Some(confidence), Some(least)) => {
                let style = if confidence < least { WARN } else { DIM };
                let (confidence, least) = apart(confidence, least);
                text += &paint(
                    style,
                    format!("  confidence {confidence} (minimum {least})"),
                );
            }
            (Some(confidence), None) => {
                text += &paint(DIM, format!("  confidence {confidence:.2}"))
            }
            (None, _) => {}
        }
        if let Some(score) = self.score {
            text += &paint(DIM, format!("  score {score:.2}"));
        }
        let (picks, listed) = (field.picks(&self.value), self.listed());
        for &index in &listed {
            let p = self.probabilities[index];
            let (words, fill) = match picks.contains(&index) {
                true => (PLAIN, ACCENT),
                false => (DIM, DIM),
            };
            let (label, number) = (pad(&self.label(index), width), format!("{p:.2}"));
            let (label, number) = (paint(words, label), paint(words, number));
            text += &format!("\n  {label}  {}  {number}", bar(p, BAR_WIDTH, fill));
        }
        let rest = self.probabilities.len() - listed.len();
        if rest > 0 {
            text += &paint(DIM, format!("\n  and {rest} more, each under 0.005"));
        }
        text
    }
}

fn outcome(decision: &Decision, record: &Record) -> String {
    let mut rows = Vec::new();
    let mut row = |name: &str, text: String| rows.push(vec![paint(BOLD, name), text]);
    let style = status_style(record.status);
    match &record.action {
        Some(done) => row("action", paint(style.bold(), action(decision, done))),
        None => row("action", paint(DIM, "none")),
    }
    if let Some(proposed) = record
        .proposed
        .as_ref()
        .filter(|p| Some(*p) != record.action.as_ref())
    {
        row("proposed", action(decision, proposed));
    }
    let detail = match (record.status, record.decided_by, record.review) {
        (Status::Pending | Status::Failed, _, Some(reason)) => format!(" ({reason})"),
        (_, Some(by), _) => format!(" by {by}"),
        _ => String::new(),
    };
    row("status", paint(style, record.status) + &detail);
    for (i, reason) in record.reasons.iter().enumerate() {
        row(if i == 0 { "reasons" } else { "" }, clip(reason, 400));
    }
    if let Some(resolution) = &record.resolution {
        let who = resolution.reviewer.as_ref().map(|who| format!(" by {who}"));
        let (verdict, who, at) = (
            resolution.verdict,
            who.unwrap_or_default(),
            resolution.resolved_at,
        );
        row("review", clip(&format!("{verdict}{who} at {at:.0}"), 200));
        let edits = resolution.values.iter().flatten();
        for (name, given) in edits.filter(|(name, v)| record.values.get(*name) != Some(*v)) {
            if let Some(field) = decision.field(name) {
                row("", format!("{}: {}", safe(name), value(field, given, 400)));
            }
        }
        if let Some(note) = &resolution.note {
            row("note", clip(note, 400));
        }
    }
    if let Some(deadline) = record.deadline.filter(|_| record.is_open()) {
        row("deadline", format!("{deadline:.0}"));
    }
    columns(&rows)
}
