//! A labels file: rows with the answers that people gave.

use std::collections::HashSet;
use std::path::Path;

use adjure::text::{listed, places_of, quoted};
use adjure::{Decision, Field, QuestionType, Values, is_blank};
use serde_json::Value;

use super::levels::Numbering;
use super::{Place, Row, Rows};
use crate::args::TableArgs;
use crate::error::{Error, Result};
use crate::terminal::{count, safe};

/// The column that may stand for a decision's only question.
const LABEL: &str = "label";

/// One row of a labels file.
#[derive(Clone, Debug)]
pub struct Labelled {
    pub place: Place,
    /// What the decision takes from the row. It never holds a label.
    pub input: Value,
    /// What the model reads, with its secrets masked.
    pub text: String,
    /// The labels that the row has, in the record's form.
    pub values: Values,
}

/// Reads every row that has a text and a label. A label that cannot be understood is an error,
/// since leaving such rows out would bias whatever is measured.
pub async fn labels(path: &Path, decision: &Decision, args: &TableArgs) -> Result<Vec<Labelled>> {
    let mut rows = Rows::open(path, decision, args)?;
    let fields: Vec<&Field> = decision
        .route_field()
        .into_iter()
        .chain(decision.fields())
        .collect();
    let mut names: Vec<&str> = fields.iter().map(|field| field.name()).collect();
    names.extend((fields.len() == 1).then_some(LABEL));
    let read = rows.text_columns();
    if let Some(place) = names.iter().flat_map(|name| places_of(name, read)).next() {
        return Err(Error::bad_input(format!(
            "the column {} holds labels, so the model must not read it",
            quoted(&read[place])
        )));
    }
    let (mut labelled, mut skipped) = (Vec::new(), Vec::new());
    let (mut seen, mut columns) = (HashSet::new(), None);
    let mut all = Vec::new();
    while let Some(row) = rows.next().await? {
        all.push(row);
    }
    let only = fields.len() == 1;
    let numbering = |field: &&Field| {
        let cells = all.iter().filter_map(|row| label(row, field, only).ok()?);
        Numbering::of(field, cells.map(|(_, cell)| cell))
    };
    let numberings: Vec<Numbering> = fields.iter().map(numbering).collect();
    for row in all {
        let fault = |cause| Error::bad_input(cause).at(row.place).at(rows.name());
        let mut values = Values::new();
        let blank = |name: &String| matches!(row.cell(name), Ok(Some(cell)) if is_blank(cell));
        if rows.text_columns().iter().all(blank) {
            skipped.push(row.place);
            continue;
        }
        let input = row.input.clone().map_err(fault)?;
        let mut no_picks = Vec::new();
        for (field, numbering) in fields.iter().zip(&numberings) {
            let Some((column, cell)) = label(&row, field, only).map_err(fault)? else {
                continue;
            };
            seen.insert(field.name());
            if !is_blank(cell) || cell.is_array() {
                let value = numbering.parse(field, cell);
                let value =
                    value.map_err(|error| fault(format!("column {}: {error}", quoted(column))))?;
                values.insert(field.name().into(), value);
            } else if field.question_type() == QuestionType::Multi && !cell.is_null() {
                no_picks.push((field.name().to_owned(), Value::Array(Vec::new())));
            }
        }
        // An empty cell of a `multi` means no picks, unless nobody has labelled the row at all.
        if !values.is_empty() || no_picks.len() == fields.len() {
            values.extend(no_picks);
        }
        if let Some(route) = decision.route_in(&values).map(str::to_owned) {
            let asked = |name: &str| {
                decision
                    .fields_of(Some(&route))
                    .any(|field| field.name() == name)
            };
            values.retain(|name, _| name == adjure::ROUTE || asked(name));
        }
        columns.get_or_insert_with(|| row.columns.clone());
        if values.is_empty() {
            skipped.push(row.place);
            continue;
        }
        labelled.push(Labelled {
            place: row.place,
            text: row.text(decision),
            input,
            values,
        });
    }
    if labelled.is_empty() {
        let cause = match columns {
            Some(columns) if seen.is_empty() => format!(
                "there is no column of labels; call one {}; the columns are {}",
                names
                    .iter()
                    .map(|name| quoted(name))
                    .collect::<Vec<_>>()
                    .join(" or "),
                listed(&*columns)
            ),
            _ => "no row has both a text and a label".into(),
        };
        return Err(Error::bad_input(cause).at(rows.name()));
    }
    let file = safe(&rows.name());
    let absent = fields
        .iter()
        .filter(|f| f.question_type() != QuestionType::Text && !seen.contains(f.name()));
    let absent: Vec<&str> = absent.map(|field| field.name()).collect();
    if !absent.is_empty() {
        note!("{file} has no column for {}", safe(&listed(absent)));
    }
    if let Some(first) = skipped.first() {
        let rows = count(skipped.len(), "row");
        note!("{file}: left out {rows} with no text or no label, from {first}");
    }
    Ok(labelled)
}

/// The name and the cell of the column that labels `field`.
fn label<'a>(
    row: &'a Row,
    field: &'a Field,
    only: bool,
) -> Result<Option<(&'a str, &'a Value)>, String> {
    let own = row.cell(field.name())?.map(|cell| (field.name(), cell));
    if own.is_some() || !only {
        return Ok(own);
    }
    Ok(row.cell(LABEL)?.map(|cell| (LABEL, cell)))
}
