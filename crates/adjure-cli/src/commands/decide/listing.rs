//! Decided rows as a list for people: the action and the text, then the answers under them.

use adjure::text::plain;
use adjure::{DecidedBy, Decision, Field, Record, Status};
use console::measure_text_width;

use crate::print;
use crate::table::Row;
use crate::terminal::{self, ACCENT, BAD, DIM, PLAIN, WARN, clip, pad, paint};

const WIDEST_VALUE: usize = 24;

pub struct Listing<'a> {
    decision: &'a Decision,
    /// The width of the first column, and of all that follows it.
    gutter: usize,
    width: usize,
    /// Whether the records are in the ledger, so that their ids are of use.
    stored: bool,
}

impl<'a> Listing<'a> {
    pub fn new(decision: &'a Decision, stored: bool) -> Self {
        let actions = decision.actions().unwrap_or_default();
        let actions = actions.iter().map(|action| print::action(decision, action));
        let widest = actions.map(|action| measure_text_width(&action)).max();
        let gutter = widest
            .unwrap_or_default()
            .clamp("rejected".len(), WIDEST_VALUE)
            + 4;
        let width = terminal::width()
            .min(140)
            .saturating_sub(gutter + 1)
            .max(30);
        Self {
            decision,
            gutter,
            width,
            stored,
        }
    }

    pub fn row(&self, row: &Row, record: Result<&Record, &str>) -> String {
        let status = record.map_or(Status::Failed, |record| record.status);
        let action = record.ok().and_then(|record| record.action.as_ref());
        let (mark, word) = match (status, action) {
            (_, Some(action)) if self.decision.actions().is_some() => {
                ('●', print::action(self.decision, action))
            }
            (Status::Decided, _) => ('●', status.to_string()),
            (Status::Pending, _) => ('○', "review".into()),
            _ => ('×', status.to_string()),
        };
        let verdict = format!("{mark} {}", clip(&word, self.gutter - 4));
        let verdict = paint(
            print::status_style(status).bold(),
            pad(&verdict, self.gutter),
        );
        let mut lines = vec![clip(&row.excerpt, self.width)];
        match record {
            Ok(record) => {
                lines.extend(self.answers(record));
                lines.extend(self.remarks(record));
            }
            Err(why) => lines.push(paint(BAD, clip(&format!("{}: {why}", row.place), 400))),
        }
        lines.retain(|line| !line.is_empty());
        verdict + &lines.join(&format!("\n{}", " ".repeat(self.gutter))) + "\n"
    }

    /// Each question's value and confidence, as many to a line as fit.
    fn answers(&self, record: &Record) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for (name, value) in &record.final_values() {
            let Some(field) = self.decision.field(name) else {
                continue;
            };
            let route = record.route.as_ref().filter(|_| name == adjure::ROUTE);
            let (proposed, confidence) = match route {
                Some(route) => (plain(value) == route.choice, route.confidence),
                None => (
                    record.values.get(name) == Some(value),
                    record.confidence.get(name).copied(),
                ),
            };
            let confidence = confidence.filter(|_| proposed);
            let under = confidence
                .zip(self.decision.bar(field, Some(value)))
                .is_some_and(|(c, bar)| c < bar);
            let (words, number) = if under { (WARN, WARN) } else { (ACCENT, DIM) };
            let room = self.width.saturating_sub(name.len() + 6).max(WIDEST_VALUE);
            let answer = format!(
                "{} {} {}",
                paint(DIM, clip(name, WIDEST_VALUE)),
                paint(words, print::value(field, value, room)),
                paint(
                    number,
                    confidence.map(|c| format!("{c:.2}")).unwrap_or_default()
                ),
            );
            let column = measure_text_width(name).min(WIDEST_VALUE) + widest_value(field) + 9;
            match lines.last_mut() {
                Some(line)
                    if measure_text_width(line) + column.max(measure_text_width(&answer))
                        <= self.width + 3 =>
                {
                    line.push_str(&pad(&(answer + "  "), column));
                }
                _ => lines.push(pad(&(answer + "  "), column)),
            }
        }
        lines.iter().map(|line| line.trim_end().into()).collect()
    }

    /// Why a row has no action, or who gave it one.
    fn remarks(&self, record: &Record) -> Vec<String> {
        if record.decided_by == Some(DecidedBy::Model) {
            return Vec::new();
        }
        let mut parts = Vec::new();
        if let Some(resolution) = &record.resolution {
            let by = resolution.reviewer.as_ref().map(|who| format!(" by {who}"));
            parts.push(format!("{}{}", resolution.verdict, by.unwrap_or_default()));
        }
        let proposed = record
            .proposed
            .as_ref()
            .filter(|p| Some(*p) != record.action.as_ref());
        parts.extend(proposed.map(|action| {
            format!(
                "proposed {}",
                clip(&print::action(self.decision, action), 40)
            )
        }));
        // The gate's objections come last.
        parts.extend(
            record
                .reasons
                .last()
                .filter(|_| record.resolution.is_none())
                .cloned(),
        );
        if record.is_open() && self.stored {
            parts.push(format!("id {}", print::short_id(record)));
        }
        let style = if record.resolution.is_some() {
            PLAIN
        } else {
            print::status_style(record.status)
        };
        vec![paint(style, clip(&parts.join(" · "), 400))]
    }
}

fn widest_value(field: &Field) -> usize {
    let widths = (0..field.outcomes().len()).map(|i| measure_text_width(field.label(i)));
    widths.max().unwrap_or_default().min(WIDEST_VALUE)
}
