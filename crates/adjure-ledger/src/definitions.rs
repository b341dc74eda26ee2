//! Each decision as it was defined, by version. A version never changes, so it is cached.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use adjure_core::Decision;

use crate::row::encode;
use crate::sql::{Arg, Sql};
use crate::{Error, Ledger, Result};

#[derive(Clone)]
pub(crate) struct Stored {
    pub decision: Arc<Decision>,
    row: Arc<[Arg; 3]>,
}

impl Stored {
    fn new(version: &str, decision: Decision) -> Result<Self> {
        let has_reviewers = !decision.definition().review.reviewers.is_empty();
        let body = encode(decision.definition())?;
        Ok(Self {
            row: Arc::new([version.into(), has_reviewers.into(), body]),
            decision: Arc::new(decision),
        })
    }

    /// Goes with every batch of records, so that they are whole even in a database that was
    /// restored from a backup under a running server.
    pub fn save(&self) -> Sql {
        Sql::new("INSERT INTO adjure_definitions (version, has_reviewers, body) VALUES")
            .list(self.row.iter().cloned())
            .push("ON CONFLICT DO NOTHING")
    }
}

#[derive(Default)]
pub(crate) struct Cache(Mutex<HashMap<String, Stored>>);

impl Cache {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, Stored>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get(&self, version: &str) -> Option<Stored> {
        self.lock().get(version).cloned()
    }

    fn add(&self, version: &str, decision: Decision) -> Result<Stored> {
        let stored = Stored::new(version, decision)?;
        self.lock().insert(version.into(), stored.clone());
        Ok(stored)
    }

    pub fn of(&self, decision: &Decision) -> Result<Stored> {
        if let Some(stored) = self.get(decision.version()) {
            return Ok(stored);
        }
        let copy = Decision::new(decision.definition().clone());
        let copy = copy.map_err(|error| Error::Invalid(error.to_string()))?;
        self.add(decision.version(), copy)
    }
}

impl Ledger {
    /// The decision that a record's `version` names, as it was then.
    pub async fn definition(&self, version: &str) -> Result<Arc<Decision>> {
        if let Some(stored) = self.definitions.get(version) {
            return Ok(stored.decision);
        }
        let unusable = |why: &dyn std::fmt::Display| {
            (self.database.place).unusable(format!("the definition `{version}` {why}"))
        };
        let sql = Sql::new("SELECT body FROM adjure_definitions WHERE version = ?").bind(version);
        let found: Option<(String,)> = self.database.row(sql).await?;
        let (body,) = found.ok_or_else(|| unusable(&"is missing"))?;
        let decision = Decision::new(self.database.decode(&body)?)
            .map_err(|error| unusable(&format!("is not valid: {error}")))?;
        Ok(self.definitions.add(version, decision)?.decision)
    }

    /// Every version of every decision that has been recorded, by name.
    pub async fn definitions(&self) -> Result<Vec<Arc<Decision>>> {
        let sql = Sql::new("SELECT version FROM adjure_definitions ORDER BY version");
        let mut all = Vec::new();
        for (version,) in self.database.rows::<(String,)>(sql).await? {
            all.push(self.definition(&version).await?);
        }
        all.sort_by(|a, b| a.name().cmp(b.name()));
        Ok(all)
    }

    /// The versions that name their reviewers and leave `reviewer` out.
    pub(crate) async fn versions_closed_to(&self, reviewer: &str) -> Result<Vec<String>> {
        let sql = Sql::new("SELECT version FROM adjure_definitions WHERE has_reviewers = 1");
        let mut closed = Vec::new();
        for (version,) in self.database.rows::<(String,)>(sql).await? {
            let decision = self.definition(&version).await?;
            let assigned = &decision.definition().review.reviewers;
            if !assigned.iter().any(|name| name == reviewer) {
                closed.push(version);
            }
        }
        Ok(closed)
    }
}
