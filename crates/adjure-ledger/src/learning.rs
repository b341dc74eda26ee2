//! What learning reads from the ledger, and what it keeps there for every replica.

use adjure_core::Record;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::row::encode;
use crate::sql::Sql;
use crate::{Ledger, Result};

/// The end of a certificate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Withdrawal {
    /// The decision's name.
    pub decision: String,
    /// The id of the `.learned` file that holds the certificate.
    pub learned: String,
    /// Why, in words.
    pub reason: String,
    /// When.
    pub withdrawn_at: Timestamp,
}

fn state_of(decision: &str, name: &str) -> Sql {
    Sql::new("SELECT body FROM adjure_state WHERE decision = ? AND name = ?")
        .bind(decision)
        .bind(name)
}

impl Ledger {
    /// Reads the stored JSON values that `sql` selects.
    pub(crate) async fn bodies<T: DeserializeOwned>(&self, sql: Sql) -> Result<Vec<T>> {
        let rows = self.database.rows::<(String,)>(sql).await?.into_iter();
        rows.map(|(body,)| self.database.decode(&body)).collect()
    }

    /// The records of every version of a decision that a person approved or edited, oldest first.
    /// [`Record::labels`] has the values, and `queued` says why the person saw each.
    pub async fn labelled(&self, decision: &str) -> Result<Vec<Record>> {
        let sql = Sql::new("SELECT body FROM adjure_records")
            .push("WHERE is_labelled = 1 AND decision = ? ORDER BY position");
        self.bodies(sql.bind(decision)).await
    }

    /// Withdraws the certificate of a `.learned` file for good, and says whether this call did.
    pub async fn withdraw(&self, decision: &str, learned: &str, reason: &str) -> Result<bool> {
        let withdrawal = Withdrawal {
            decision: decision.into(),
            learned: learned.into(),
            reason: reason.into(),
            withdrawn_at: Timestamp::now(),
        };
        let sql = Sql::new("INSERT INTO adjure_withdrawals (learned, body) VALUES")
            .list([learned.into(), encode(&withdrawal)?])
            .push("ON CONFLICT DO NOTHING RETURNING learned");
        Ok(!self.database.write_one::<()>(sql).await?.is_empty())
    }

    /// A decision's latest withdrawal. It ends every certificate that was made before it.
    pub async fn withdrawal(&self, decision: &str) -> Result<Option<Withdrawal>> {
        let mut all = self.withdrawals().await?.into_iter();
        Ok(all.find(|withdrawal| withdrawal.decision == decision))
    }

    /// Every withdrawal, newest first.
    pub async fn withdrawals(&self) -> Result<Vec<Withdrawal>> {
        let sql = Sql::new("SELECT body FROM adjure_withdrawals");
        let mut all: Vec<Withdrawal> = self.bodies(sql).await?;
        all.sort_by_key(|withdrawal| std::cmp::Reverse(withdrawal.withdrawn_at));
        Ok(all)
    }

    /// A decision's piece of state called `name`.
    pub async fn state<T: DeserializeOwned>(
        &self,
        decision: &str,
        name: &str,
    ) -> Result<Option<T>> {
        Ok(self.bodies(state_of(decision, name)).await?.pop())
    }

    /// Replaces a piece of state in one step, across replicas, and gives the new value. Every
    /// other writer waits for `update`, so it must be quick. A purge leaves state alone, so it
    /// must hold no input text.
    pub async fn update_state<T: Serialize + DeserializeOwned>(
        &self,
        decision: &str,
        name: &str,
        update: impl FnOnce(Option<T>) -> T,
    ) -> Result<T> {
        let mut transaction = self.database.write().await?;
        let old: Option<(String,)> = transaction.row(state_of(decision, name)).await?;
        let new = update(old.map(|(body,)| self.database.decode(&body)).transpose()?);
        let sql = Sql::new("INSERT INTO adjure_state (decision, name, body) VALUES")
            .list([decision.into(), name.into(), encode(&new)?])
            .push("ON CONFLICT (decision, name) DO UPDATE SET body = excluded.body");
        transaction.run(sql).await?;
        transaction.commit().await?;
        Ok(new)
    }
}
