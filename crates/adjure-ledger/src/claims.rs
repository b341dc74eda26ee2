//! Who has which review open. A claim steers reviewers apart, and forbids nothing.

use std::collections::HashMap;
use std::time::Duration;

use adjure_core::Record;
use jiff::Timestamp;
use uuid::Uuid;

use crate::database::Transaction;
use crate::sql::{Arg, Sql};
use crate::{Cursor, Filter, Ledger, Page, Result};

const LASTS: Duration = Duration::from_secs(300);

/// A name that is short enough for PostgreSQL's index.
fn holder(reviewer: &str) -> &str {
    &reviewer[..reviewer.floor_char_boundary(500)]
}

/// A reviewer has one claim, so taking another gives up the last.
async fn take(mut transaction: Transaction<'_>, id: Uuid, reviewer: &str) -> Result<()> {
    let now = Timestamp::now();
    let lapsed = Sql::new("DELETE FROM adjure_claims WHERE ends_at <= ? OR reviewer = ?");
    let claim: [Arg; 3] = [reviewer.into(), id.into(), (now + LASTS).into()];
    let statements = vec![
        lapsed.bind(now).bind(reviewer),
        Sql::new("INSERT INTO adjure_claims (reviewer, record, ends_at) VALUES").list(claim),
    ];
    transaction.run_all(statements).await?;
    transaction.commit().await
}

impl Ledger {
    /// Claims the oldest open review that `filter` picks, that `reviewer` may resolve and that
    /// nobody else holds. With `after`, it is the first past that record, or else the oldest.
    pub async fn next(
        &self,
        filter: &Filter,
        reviewer: &str,
        after: Option<Uuid>,
    ) -> Result<Option<Record>> {
        self.sweep().await?;
        let filter = Filter {
            open: Some(true),
            oldest_first: true,
            ..filter.clone()
        };
        let closed = self.versions_closed_to(reviewer).await?;
        let reviewer = holder(reviewer);
        let available = |sql: Sql| {
            let sql = sql
                .push("AND id NOT IN (SELECT record FROM adjure_claims")
                .push("WHERE reviewer <> ? AND ends_at > ?)")
                .bind(reviewer)
                .bind(Timestamp::now());
            if closed.is_empty() {
                sql
            } else {
                sql.push("AND version NOT IN").list(&closed)
            }
        };
        let mut transaction = self.database.write().await?;
        let mut starts = vec![None];
        if let Some(id) = after {
            let sql = Sql::new("SELECT position FROM adjure_records WHERE id = ?").bind(id);
            let found: Option<(i64,)> = transaction.row(sql).await?;
            starts.extend(found.map(|(position,)| Some(Cursor(position))));
        }
        while let Some(after) = starts.pop() {
            let page = Page { after, limit: 1 };
            let sql = filter.select(self.database.dialect(), "body", page, available);
            if let Some((body,)) = transaction.row::<(String,)>(sql).await? {
                let record: Record = self.database.decode(&body)?;
                take(transaction, record.id, reviewer).await?;
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    /// Claims a review for five minutes, or names the other reviewer who holds it.
    pub async fn claim(&self, id: Uuid, reviewer: &str) -> Result<Option<String>> {
        let reviewer = holder(reviewer);
        let mut transaction = self.database.write().await?;
        let sql = Sql::new("SELECT reviewer FROM adjure_claims")
            .push("WHERE record = ? AND reviewer <> ? AND ends_at > ?")
            .bind(id)
            .bind(reviewer)
            .bind(Timestamp::now());
        if let Some((other,)) = transaction.row(sql).await? {
            return Ok(Some(other));
        }
        take(transaction, id, reviewer).await?;
        Ok(None)
    }

    /// Who holds each claimed review.
    pub async fn claims(&self) -> Result<HashMap<Uuid, String>> {
        let sql = Sql::new("SELECT record, reviewer FROM adjure_claims WHERE ends_at > ?");
        let rows: Vec<(String, String)> = self.database.rows(sql.bind(Timestamp::now())).await?;
        rows.into_iter()
            .map(|(id, reviewer)| Ok((self.parse_id(&id)?, reviewer)))
            .collect()
    }
}
