//! Webhook messages, written with the change that they tell of and kept until they are delivered.

use std::time::Duration;

use adjure_core::{Decision, QuestionType, Record};
use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::sql::{Arg, Sql};
use crate::{Ledger, Result};

/// A record's messages go out in order, so one waits while an earlier one is undelivered.
const DUE: &str = "SELECT id FROM adjure_outbox AS message WHERE due_at <= ? AND NOT EXISTS
    (SELECT 1 FROM adjure_outbox WHERE record = message.record AND id < message.id)
    ORDER BY due_at, id LIMIT ?";

/// A webhook that awaits delivery.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// The same on every attempt.
    pub id: String,
    /// Where it goes.
    pub url: String,
    /// The JSON to send.
    pub body: String,
    /// How many attempts have begun, this one included.
    pub attempts: u32,
}

/// The outbox row for a review that has just opened or ended, if the decision has a webhook.
pub(crate) fn message(decision: &Decision, record: &Record) -> Option<Vec<Arg>> {
    let url = decision.definition().review.webhook.as_ref()?;
    let queued = record.queued?;
    // Free text may quote the input, so an action is told only if it cannot hold any.
    let writes_text = decision
        .fields()
        .any(|field| field.question_type() == QuestionType::Text);
    let rules = &decision.definition().rules;
    let told = |action: Option<&Value>| {
        let of_a_rule = |action: &&Value| rules.iter().any(|rule| rule.action == **action);
        action
            .filter(|action| !record.is_blind() && (!writes_text || of_a_rule(action)))
            .cloned()
    };
    let resolution = record.resolution.as_ref();
    let (event, time) = match resolution {
        None => ("opened", record.created_at),
        Some(resolution) => ("resolved", resolution.resolved_at),
    };
    let body = json!({
        "type": format!("review.{event}"),
        "timestamp": time,
        "data": {
            "id": record.id,
            "decision": record.decision,
            "version": record.version,
            "status": record.status,
            "queued": queued,
            "review": record.review,
            "deadline": record.deadline,
            "proposed": told(record.proposed.as_ref()),
            "action": told(record.action.as_ref()),
            "decided_by": record.decided_by,
            "verdict": resolution.map(|resolution| resolution.verdict),
            "reviewer": resolution.and_then(|resolution| resolution.reviewer.as_ref()),
        },
    });
    // `opened` sorts before `resolved`, whatever the replicas' clocks say.
    let id = format!("msg_{}_{event}", record.id.simple());
    let (attempts, due_at) = (0.into(), Timestamp::now().into());
    Some(vec![
        (&id).into(),
        record.id.into(),
        url.into(),
        (&body.to_string()).into(),
        attempts,
        due_at,
    ])
}

pub(crate) fn add(messages: Vec<Vec<Arg>>) -> Vec<Sql> {
    let head = "INSERT INTO adjure_outbox (id, record, url, body, attempts, due_at)";
    Sql::inserts(head, messages, "")
}

pub(crate) fn forget(records: impl IntoIterator<Item = Uuid>) -> Sql {
    Sql::new("DELETE FROM adjure_outbox WHERE record IN").list(records)
}

fn from_now(delay: Duration) -> Timestamp {
    Timestamp::now()
        .checked_add(delay)
        .unwrap_or(Timestamp::MAX)
}

impl Ledger {
    /// Takes up to `limit` messages that are due. Nobody else gets them during `lease`; after it
    /// they are due again, unless they were [settled](Self::settle_messages).
    pub async fn lease_messages(&self, limit: u16, lease: Duration) -> Result<Vec<Message>> {
        let now = Timestamp::now();
        // A read first, so that an idle sender writes nothing.
        if self
            .database
            .row::<()>(Sql::new(DUE).bind(now).bind(1))
            .await?
            .is_none()
        {
            return Ok(Vec::new());
        }
        let sql = Sql::new("UPDATE adjure_outbox SET attempts = attempts + 1, due_at = ?")
            .push(&format!(
                "WHERE id IN ({DUE}) RETURNING id, url, body, attempts"
            ))
            .bind(from_now(lease))
            .bind(now)
            .bind(i64::from(limit));
        let rows: Vec<(String, String, String, i64)> = self.database.write_one(sql).await?;
        let message = |(id, url, body, attempts)| Message {
            id,
            url,
            body,
            attempts: attempts as u32,
        };
        Ok(rows.into_iter().map(message).collect())
    }

    /// Ends the leases of the messages with these ids. One with a delay is due again after it,
    /// and one with none leaves the outbox.
    pub async fn settle_messages(&self, outcomes: &[(String, Option<Duration>)]) -> Result<()> {
        if outcomes.is_empty() {
            return Ok(());
        }
        let mut transaction = self.database.write().await?;
        for (id, delay) in outcomes {
            let sql = match delay {
                Some(delay) => {
                    Sql::new("UPDATE adjure_outbox SET due_at = ?").bind(from_now(*delay))
                }
                None => Sql::new("DELETE FROM adjure_outbox"),
            };
            transaction.run(sql.push("WHERE id = ?").bind(id)).await?;
        }
        transaction.commit().await
    }

    /// How many messages await delivery.
    pub async fn undelivered(&self) -> Result<u64> {
        let sql = Sql::new("SELECT COUNT(*) FROM adjure_outbox");
        let count: Option<(i64,)> = self.database.row(sql).await?;
        Ok(count.map_or(0, |(count,)| count as u64))
    }
}
