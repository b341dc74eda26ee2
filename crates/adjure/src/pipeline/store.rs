//! The pipeline's dealings with the ledger.

use adjure_core::Record;

use super::Decider;
use crate::Error;

#[cfg(feature = "ledger")]
impl Decider {
    /// Stores every record in `ledger`, where reviews and audits are queued.
    pub fn with_ledger(mut self, ledger: adjure_ledger::Ledger) -> Self {
        self.ledger = Some(ledger);
        self.learning = self.learning.afresh();
        self
    }

    /// The ledger, if there is one.
    pub fn ledger(&self) -> Option<&adjure_ledger::Ledger> {
        self.ledger.as_ref()
    }

    pub(super) async fn stored(&self, key: &str) -> Result<Option<Record>, Error> {
        let ledger = self.ledger.as_ref().ok_or(Error::NoLedger)?;
        Ok(ledger.by_key(self.decision.name(), key).await?)
    }

    /// Draws the record for audit at the gate's rate, and makes it durable. If the ledger already
    /// has `key`, that record comes back in its place.
    pub async fn store(&self, mut record: Record, key: Option<&str>) -> Result<Record, Error> {
        let Some(ledger) = &self.ledger else {
            return Ok(record);
        };
        if rand::random_bool(self.decision.definition().gate.audit_share()) {
            record.queue_audit();
        }
        Ok(ledger.insert(&self.decision, record, key).await?.record)
    }
}

#[cfg(not(feature = "ledger"))]
impl Decider {
    pub(super) async fn stored(&self, _: &str) -> Result<Option<Record>, Error> {
        Err(Error::NoLedger)
    }

    pub(super) async fn store(&self, record: Record, _: Option<&str>) -> Result<Record, Error> {
        Ok(record)
    }
}
