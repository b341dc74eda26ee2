//! Running sums over the records, so that an overview reads no record.

use std::collections::BTreeMap;

use adjure_core::{DecidedBy, Queued, Record, Status, Verdict};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::Serialize;

use crate::queue::QueueChanges;
use crate::sql::{Arg, Counts, Sql};
use crate::{Ledger, Result};

macro_rules! figures {
    ($($(#[$meta:meta])* $name:ident,)+) => {
        /// Counts of records.
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
        pub struct Figures {
            /// The decision's name. It is empty in a sum over several.
            pub decision: String,
            $($(#[$meta])* pub $name: u64,)+
            /// The records by their lowest confidence, in tenths from 0 to 1.
            pub confidence: [u64; 10],
        }

        impl Figures {
            /// The table's columns, in the order of `counts`.
            fn columns() -> impl Iterator<Item = String> {
                let tenths = (0..10).map(|tenth| format!("tenth_{tenth}"));
                [$(stringify!($name).to_owned()),+].into_iter().chain(tenths)
            }

            fn counts(&mut self) -> impl Iterator<Item = &mut u64> {
                [$(&mut self.$name),+].into_iter().chain(&mut self.confidence)
            }
        }
    };
}

figures! {
    /// All records.
    total,
    /// Drawn for blind labelling, which is not traffic.
    samples,
    /// Acted on with no review.
    automated,
    /// With the status `pending`.
    pending,
    /// With the status `decided`.
    decided,
    /// With the status `rejected`.
    rejected,
    /// With the status `expired`.
    expired,
    /// With the status `failed`.
    failed,
    /// Proposals that a person saw and answered.
    reviewed,
    /// Those of them that the person rejected or changed.
    corrected,
    /// Reviews that nobody answered in time.
    timed_out,
    /// Audits that await an answer.
    audits_open,
    /// Audits that have one.
    audits_answered,
    /// Those of them that came to another action than the one taken.
    audits_wrong,
}

impl Figures {
    fn of(record: &Record) -> Self {
        let resolution = record.resolution.as_ref();
        let verdict = resolution.map(|resolution| resolution.verdict);
        let sample = record.queued == Some(Queued::Sample);
        let audit = record.queued == Some(Queued::Audit);
        let reviewed = record.decided_by == Some(DecidedBy::Human) && !sample;
        let other_action =
            resolution.is_some_and(|resolution| resolution.action != record.proposed);
        let other_values = || {
            let values = record.final_values();
            record
                .values
                .iter()
                .any(|(name, value)| values.get(name) != Some(value))
        };
        let is = |status| u64::from(record.status == status);
        let mut confidence = [0; 10];
        let lowest = record.confidence.values().map(|c| c.get()).reduce(f64::min);
        if let Some(lowest) = lowest {
            confidence[((lowest * 10.0) as usize).min(9)] = 1;
        }
        Self {
            decision: String::new(),
            total: 1,
            samples: sample.into(),
            automated: (record.decided_by == Some(DecidedBy::Model)).into(),
            pending: is(Status::Pending),
            decided: is(Status::Decided),
            rejected: is(Status::Rejected),
            expired: is(Status::Expired),
            failed: is(Status::Failed),
            reviewed: reviewed.into(),
            corrected: (reviewed
                && (verdict == Some(Verdict::Reject) || other_action || other_values()))
            .into(),
            timed_out: (verdict == Some(Verdict::Timeout)).into(),
            audits_open: (audit && record.is_open()).into(),
            audits_answered: (audit && !record.is_open()).into(),
            audits_wrong: (audit && other_action).into(),
            confidence,
        }
    }

    /// The figures of several decisions or days together.
    pub fn sum<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        for figures in all {
            for (sum, count) in sum.counts().zip(figures.clone().counts()) {
                *sum += *count;
            }
        }
        sum
    }

    /// The share of decisions that were acted on with no review, samples aside.
    pub fn share_automated(&self) -> Option<f64> {
        share(self.automated, self.total.saturating_sub(self.samples))
    }

    /// The share of reviewed proposals that the reviewer rejected or changed.
    pub fn share_corrected(&self) -> Option<f64> {
        share(self.corrected, self.reviewed)
    }
}

fn share(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

fn day(time: Timestamp) -> Date {
    Offset::UTC.to_datetime(time).date()
}

/// What one transaction adds to the running sums.
#[derive(Default)]
pub(crate) struct Changes {
    /// By day and decision.
    sums: BTreeMap<(Date, String), Vec<i64>>,
    queue: QueueChanges,
}

impl Changes {
    pub fn add(&mut self, record: &Record) {
        self.count(record, 1);
    }

    pub fn remove(&mut self, record: &Record) {
        self.count(record, -1);
    }

    fn count(&mut self, record: &Record, sign: i64) {
        self.queue.count(record, sign);
        let key = (day(record.created_at), record.decision.clone());
        let sums =
            (self.sums.entry(key)).or_insert_with(|| vec![0; Figures::default().counts().count()]);
        for (sum, count) in sums.iter_mut().zip(Figures::of(record).counts()) {
            *sum += sign * *count as i64;
        }
    }

    pub fn statements(self) -> Vec<Sql> {
        let rows = self.sums.into_iter().map(|((day, decision), sums)| {
            let key: [Arg; 2] = [(&day.to_string()).into(), (&decision).into()];
            key.into_iter()
                .chain(sums.into_iter().map(Arg::from))
                .collect()
        });
        let head = format!(
            "INSERT INTO adjure_figures (made_on, decision, {})",
            each("#")
        );
        let sums = each("# = adjure_figures.# + excluded.#");
        let tail = format!("ON CONFLICT (made_on, decision) DO UPDATE SET {sums}");
        let mut statements = Sql::inserts(&head, rows.collect(), &tail);
        statements.extend(self.queue.statements());
        statements
    }
}

/// `pattern` for each column, with its name in place of `#`.
fn each(pattern: &str) -> String {
    let parts = Figures::columns().map(|column| pattern.replace('#', &column));
    parts.collect::<Vec<_>>().join(", ")
}

impl Ledger {
    async fn sums(
        &self,
        by: &str,
        decision: Option<&str>,
        since: Option<Timestamp>,
    ) -> Result<Vec<(String, Figures)>> {
        self.sweep().await?;
        let sums = each("CAST(SUM(#) AS BIGINT)");
        let sql = Sql::new(format!(
            "SELECT {by}, {sums} FROM adjure_figures WHERE total > 0"
        ))
        .maybe("AND decision = ?", decision)
        .maybe(
            "AND made_on >= ?",
            since.map(|time| day(time).to_string()).as_ref(),
        )
        .push(&format!("GROUP BY {by}"));
        let mut rows: Vec<Counts> = self.database.rows(sql).await?;
        rows.sort_by(|a, b| a.0.cmp(&b.0));
        let read = |Counts(group, sums)| {
            let mut figures = Figures::default();
            for (count, sum) in figures.counts().zip(sums) {
                *count = sum.max(0) as u64;
            }
            (group, figures)
        };
        Ok(rows.into_iter().map(read).collect())
    }

    /// Each decision's figures, by name, for the records made on the UTC day of `since` or later.
    pub async fn overview(&self, since: Option<Timestamp>) -> Result<Vec<Figures>> {
        let sums = self.sums("decision", None, since).await?.into_iter();
        Ok(sums
            .map(|(decision, figures)| Figures {
                decision,
                ..figures
            })
            .collect())
    }

    /// The figures of each UTC day that has records, oldest first.
    pub async fn daily(
        &self,
        decision: Option<&str>,
        since: Option<Timestamp>,
    ) -> Result<Vec<(Date, Figures)>> {
        let sums = self.sums("made_on", decision, since).await?.into_iter();
        sums.map(|(day, figures)| {
            let day = day
                .parse()
                .map_err(|error| self.database.place.unusable(error))?;
            let decision = decision.unwrap_or_default().into();
            Ok((
                day,
                Figures {
                    decision,
                    ..figures
                },
            ))
        })
        .collect()
    }

    /// The names of the decisions that have records, in order.
    pub async fn decisions(&self) -> Result<Vec<String>> {
        let sql = Sql::new("SELECT DISTINCT decision FROM adjure_figures WHERE total > 0");
        let mut names: Vec<(String,)> = self.database.rows(sql).await?;
        names.sort();
        Ok(names.into_iter().map(|(name,)| name).collect())
    }
}
