//! Gathers labels from a file and from the ledger, one row a text, in an order of their own.

use std::collections::{BTreeMap, HashMap};

use adjure_core::{Decision, Input, QuestionType, Queued, ROUTE, Record, Values, Verdict};
use adjure_learn::RowKey;
use jiff::Timestamp;
use serde_json::Value;

use super::{Label, RowCounts};
use crate::learn::active::Unit;
use crate::learn::file::{self, History};
use crate::{Decider, Error};

/// So many unanswered reviews in a row end a stretch in which everything was reviewed.
const GAP: usize = 5;
/// The share of a stretch that must be answered, and its least length beside unanswered ones.
const ANSWERED: f64 = 0.9;
const MIN_STRETCH: usize = 20;

/// One distinct text and what people said of it.
#[derive(Clone, Debug)]
pub(super) struct Row {
    pub key: RowKey,
    pub input: Input,
    /// The labels that it has. There are none if its review was rejected or skipped.
    pub values: Values,
    /// The action that they lead to, if every question has one.
    pub truth: Option<Value>,
    /// Whether it was drawn without regard to the model's answer, since any withdrawal.
    pub fair: bool,
}

impl Row {
    /// The index of the outcome that it gives for `unit`.
    pub fn label(&self, unit: &Unit) -> Option<usize> {
        let route = || self.values.get(ROUTE).and_then(Value::as_str);
        let asked = unit.route.is_none() || unit.route.as_deref() == route();
        let picks = (unit.field).picks(self.values.get(unit.field.name()).filter(|_| asked)?);
        match unit.option {
            Some(option) => Some(picks.contains(&option).into()),
            None => picks.first().copied(),
        }
    }

    /// Tells it from other texts, and from the same text with other labels.
    pub fn mark(&self) -> RowKey {
        RowKey::new(&file::hash(&(self.key, &self.values)))
    }

    /// A row with no labels at all certifies too, as a possible mistake. Leaving it out would let
    /// reviewers who reject wrong proposals prove that there are none.
    pub fn may_certify(&self) -> bool {
        self.fair && (self.truth.is_some() || self.values.is_empty())
    }
}

/// One labelling of a text. A row of a file has no time.
struct Labelling {
    row: Row,
    labelled_at: Option<Timestamp>,
}

/// The records of a time when every decision was being reviewed.
#[derive(Default)]
struct Stretch {
    records: Vec<Record>,
    /// The unanswered ones since the last answer, up to a gap.
    unanswered: Vec<Record>,
    gaps: usize,
}

fn is_answered(record: &Record) -> bool {
    (record.resolution.as_ref()).is_some_and(|r| r.verdict != Verdict::Timeout)
}

impl Stretch {
    fn add(&mut self, record: Record, out: &mut Vec<(Record, bool)>) {
        if is_answered(&record) {
            let unanswered = std::mem::take(&mut self.unanswered);
            (self.records).extend(unanswered.into_iter().chain([record]));
        } else if !self.records.is_empty() && self.unanswered.len() + 1 < GAP {
            self.unanswered.push(record);
        } else {
            self.end(out);
            self.gaps += 1;
        }
    }

    /// Reviewers who pick what to answer, say by proposal, leave no fair sample.
    fn end(&mut self, out: &mut Vec<(Record, bool)>) {
        let (all, answered) = (
            &self.records,
            self.records.iter().filter(|r| is_answered(r)),
        );
        let fair = answered.count() as f64 >= ANSWERED * all.len() as f64
            && (self.gaps == 0 || all.len() >= MIN_STRETCH);
        out.extend(self.records.drain(..).map(|record| (record, fair)));
        self.unanswered.clear();
    }
}

impl Decider {
    /// The rows of `labels` and of the ledger, sorted by key. Rows of `labels` go into `history`.
    pub(super) async fn gather(
        &self,
        labels: Vec<Label>,
        history: &mut History,
        counts: &mut RowCounts,
    ) -> Result<Vec<Row>, Error> {
        let decision = self.decision();
        let mut copies = Vec::new();
        counts.given = labels.len();
        for Label { input, values } in labels {
            let values = parse(decision, decision, &values)?;
            let mut row = row(decision, decision.prepare(input)?, values);
            row.fair = !history.old.contains(&row.key);
            history.new.extend(row.fair.then_some(row.key));
            let labelled_at = None;
            copies.extend((!row.values.is_empty()).then_some(Labelling { row, labelled_at }));
        }
        let mut versions = HashMap::new();
        for (record, fair) in self.reviewed(counts).await? {
            if !versions.contains_key(&record.version) {
                let then = self.decision_at(&record.version).await?;
                versions.insert(record.version.clone(), then);
            }
            let labels = record.labels().unwrap_or_default();
            counts.reviewed += usize::from(!labels.is_empty());
            let mut values = Values::new();
            for (name, value) in labels.clone() {
                let one = Values::from_iter([(name, value)]);
                values
                    .extend(parse(decision, &versions[&record.version], &one).unwrap_or_default());
            }
            let input = decision.prepare(record.input).ok();
            let Some(input) = input.filter(|_| labels.is_empty() || !values.is_empty()) else {
                counts.outdated += 1;
                continue;
            };
            let mut row = row(decision, input, values);
            row.fair = fair && Some(record.created_at) > history.since;
            let labelled_at = record.resolution.map(|resolution| resolution.resolved_at);
            copies.push(Labelling { row, labelled_at });
        }
        let mut by_key: BTreeMap<RowKey, Vec<Labelling>> = BTreeMap::new();
        for copy in copies {
            by_key.entry(copy.row.key).or_default().push(copy);
        }
        counts.copies = by_key.values().map(|copies| copies.len() - 1).sum();
        Ok(by_key.into_values().filter_map(settle).collect())
    }

    /// The records that have labels or may certify without, each with whether it was drawn fairly.
    async fn reviewed(&self, counts: &mut RowCounts) -> Result<Vec<(Record, bool)>, Error> {
        let (mut records, mut stretch) = (Vec::new(), Stretch::default());
        self.visit_queued(Queued::Everything, |record| {
            stretch.add(record, &mut records)
        })
        .await?;
        stretch.end(&mut records);
        let picked = |(record, fair): &&(Record, bool)| !fair && record.labels().is_some();
        counts.picked = records.iter().filter(picked).count();
        for queued in [Queued::Sample, Queued::Uncertain, Queued::Audit] {
            self.visit_queued(queued, |record| {
                if is_answered(&record) {
                    records.push((record, queued == Queued::Sample));
                }
            })
            .await?;
        }
        records.retain(|(record, fair)| *fair || record.labels().is_some());
        Ok(records)
    }
}

/// Puts labels that were given under the definition `then` in the form of `now`. A label
/// survives rewording, but not a change of type or of a rubric's length.
fn parse(now: &Decision, then: &Decision, labels: &Values) -> Result<Values, Error> {
    let mut values = Values::new();
    for (name, value) in labels {
        let fields = now.field(name).zip(then.field(name));
        let same = fields.filter(|(now, then)| {
            now.question_type() == then.question_type()
                && (now.question_type() != QuestionType::Score || now.outcomes() == then.outcomes())
        });
        let (field, _) = same.ok_or_else(|| {
            Error::Labels(format!(
                "there is no question {}",
                adjure_core::text::quoted(name)
            ))
        })?;
        let value = field.parse_value(value);
        values.insert(
            name.clone(),
            value.map_err(|e| Error::Labels(e.to_string()))?,
        );
    }
    Ok(values)
}

fn row(decision: &Decision, input: Input, mut values: Values) -> Row {
    values.sort_keys();
    let complete = decision.complete(&values, &Values::new()).ok();
    Row {
        key: crate::learn::row_key(&input),
        truth: complete.and_then(|values| decision.action_for(&input.kept, &values).ok()),
        fair: false,
        input,
        values,
    }
}

/// The copy that stands for all: the fullest, then the newest review, then the commonest.
fn settle(mut copies: Vec<Labelling>) -> Option<Row> {
    if copies.len() == 1 {
        return copies.pop().map(|copy| copy.row);
    }
    let mut votes: HashMap<String, usize> = HashMap::new();
    for copy in &copies {
        *votes.entry(file::hash(&copy.row.values)).or_default() += 1;
    }
    let fair = copies.iter().any(|copy| copy.row.fair);
    let best = copies
        .into_iter()
        .max_by_key(|Labelling { row, labelled_at }| {
            let votes = votes[&file::hash(&row.values)];
            let lot = file::hash(&(&row.input.kept, &row.values));
            (row.values.len(), *labelled_at, votes, lot)
        });
    best.map(|copy| Row { fair, ..copy.row })
}
