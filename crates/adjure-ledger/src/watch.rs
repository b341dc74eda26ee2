//! Weighs audits as they are answered, and withdraws a certificate that they contradict.

use adjure_core::text::quoted;
use adjure_core::{Decision, Queued, Record};
use adjure_learn::Evidence;
use serde_json::Value;

use crate::sql::Sql;
use crate::{Ledger, Result};

/// The action that the person came to. There is none after a rejection.
fn truth(record: &Record) -> Option<&Value> {
    record.resolution.as_ref()?.action.as_ref()
}

fn is_audit(record: &Record) -> bool {
    record.queued == Some(Queued::Audit)
}

fn is_wrong(record: &Record) -> bool {
    is_audit(record) && truth(record) != record.action.as_ref()
}

impl Ledger {
    /// Tests the decision's bounds again now that `answered` has its answer.
    ///
    /// Audits count across `.learned` files, or learning every night would wipe the evidence.
    pub(crate) async fn weigh_audits(&self, decision: &Decision, answered: &Record) -> Result<()> {
        let gate = &decision.definition().gate;
        // Only a mistake adds to the evidence.
        let adds = gate.max_error.is_some() && is_wrong(answered);
        let Some(learned) = answered.learned.as_ref().filter(|_| adds) else {
            return Ok(());
        };
        let select = |condition: &'static str| {
            let sql =
                Sql::new("SELECT body FROM adjure_records WHERE decision = ? AND version = ?");
            let sql = sql.bind(decision.name()).bind(decision.version());
            self.bodies::<Record>(sql.push(condition))
        };
        let mut records = select("AND queued = 'audit' AND is_open = 0").await?;
        if !gate.max_miss.is_empty() {
            records.extend(select("AND queued = 'uncertain' AND is_labelled = 1").await?);
        }
        let since = (self.withdrawal(decision.name()).await?).map(|latest| latest.withdrawn_at);
        records.retain(|record| Some(record.created_at) > since);
        records.sort_by_key(|r| (r.resolution.as_ref().map(|r| r.resolved_at), r.id));
        if let Some(reason) = contradiction(decision, &records) {
            self.withdraw(decision.name(), learned, &reason).await?;
        }
        Ok(())
    }
}

/// The bound that `records`, in the order answered, contradict.
fn contradiction(decision: &Decision, records: &[Record]) -> Option<String> {
    let gate = &decision.definition().gate;
    let weigh = |bound: f64, counts: &dyn Fn(&Record) -> bool| {
        let (mut evidence, mut audits, mut wrong) = (Evidence::against(bound), 0, 0);
        for record in records.iter().filter(|record| counts(record)) {
            if is_audit(record) {
                evidence.observe(is_wrong(record));
                (audits, wrong) = (audits + 1, wrong + usize::from(is_wrong(record)));
            } else {
                evidence.observe_reviewed(gate.audit_share());
            }
        }
        (evidence.contradicts()).then(|| format!("{wrong} of {audits} audited decisions"))
    };
    let bound = gate.max_error?.get();
    if let Some(found) = weigh(bound, &is_audit) {
        return Some(format!(
            "{found} were wrong, which contradicts a `max_error` of {bound}"
        ));
    }
    gate.max_miss.iter().find_map(|(name, bound)| {
        let action = decision.action_named(name)?;
        let found = weigh(bound.get(), &|record| truth(record) == Some(&action))?;
        Some(format!(
            "{found} that called for {} missed it, which contradicts a `max_miss` of {bound}",
            quoted(name)
        ))
    })
}
