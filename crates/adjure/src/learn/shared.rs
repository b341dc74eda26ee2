//! What learning shares with other replicas through the ledger. With no ledger it shares nothing.

use adjure_core::Record;
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Decider, Error};

/// The end of a certificate.
pub(crate) struct Withdrawn {
    pub reason: String,
    pub at: Timestamp,
}

#[cfg(feature = "ledger")]
impl Decider {
    /// This decision's latest withdrawal.
    pub(super) async fn withdrawn(&self) -> Result<Option<Withdrawn>, Error> {
        let Some(ledger) = self.ledger() else {
            return Ok(None);
        };
        let latest = ledger.withdrawal(self.decision().name()).await?;
        Ok(latest.map(|withdrawal| Withdrawn {
            reason: withdrawal.reason,
            at: withdrawal.withdrawn_at,
        }))
    }

    /// Changes a piece of this decision's shared state, and gives the result if there is a ledger.
    pub(super) async fn share<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        update: impl FnOnce(Option<T>) -> T,
    ) -> Result<Option<T>, Error> {
        let Some(ledger) = self.ledger() else {
            return Ok(None);
        };
        let updated = ledger.update_state(self.decision().name(), name, update);
        Ok(Some(updated.await?))
    }

    /// Calls `visit` with each record that a person was asked about for the reason `queued`,
    /// oldest first.
    pub(super) async fn visit_queued(
        &self,
        queued: adjure_core::Queued,
        mut visit: impl FnMut(Record),
    ) -> Result<(), Error> {
        use futures_util::TryStreamExt;
        let Some(ledger) = self.ledger() else {
            return Ok(());
        };
        let mut records = ledger.export(adjure_ledger::Filter {
            decision: Some(self.decision().name().into()),
            queued: Some(queued),
            oldest_first: true,
            ..Default::default()
        });
        while let Some(record) = records.try_next().await? {
            visit(record);
        }
        Ok(())
    }

    /// The decision as it was at `version`.
    pub(super) async fn decision_at(
        &self,
        version: &str,
    ) -> Result<std::sync::Arc<adjure_core::Decision>, Error> {
        match self.ledger() {
            Some(ledger) => Ok(ledger.definition(version).await?),
            None => Ok(self.decision().clone()),
        }
    }
}

#[cfg(not(feature = "ledger"))]
impl Decider {
    pub(super) async fn withdrawn(&self) -> Result<Option<Withdrawn>, Error> {
        Ok(None)
    }

    pub(super) async fn share<T: Serialize + DeserializeOwned>(
        &self,
        _: &str,
        _: impl FnOnce(Option<T>) -> T,
    ) -> Result<Option<T>, Error> {
        Ok(None)
    }

    pub(super) async fn visit_queued(
        &self,
        _: adjure_core::Queued,
        _: impl FnMut(Record),
    ) -> Result<(), Error> {
        Ok(())
    }

    pub(super) async fn decision_at(
        &self,
        _: &str,
    ) -> Result<std::sync::Arc<adjure_core::Decision>, Error> {
        Ok(self.decision().clone())
    }
}
