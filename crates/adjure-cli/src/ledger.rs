//! What a command owes its ledger before it waits or exits.

use std::time::Duration;

use adjure::{Ledger, Webhooks};

use crate::terminal::safe;

/// How long a command spends on webhooks. What is left stays in the ledger for the next one.
const PATIENCE: Duration = Duration::from_secs(5);

/// Sends the webhooks that are due.
pub async fn announce(ledger: Option<&Ledger>) {
    let Some(ledger) = ledger else { return };
    let problem = match Webhooks::from_env(ledger.clone()) {
        Ok(webhooks) => webhooks.flush(PATIENCE).await.problem,
        Err(error) => Some(error.to_string()),
    };
    if let Some(problem) = problem {
        note!("Webhooks wait for a later attempt: {}", safe(&problem));
    }
}

/// Leaves the ledger as one file. The records are durable either way, so a failure is a remark.
pub async fn close(ledger: Option<&Ledger>) {
    announce(ledger).await;
    if let Some(ledger) = ledger
        && let Err(error) = ledger.close().await
    {
        note!("{}", safe(&error.to_string()));
    }
}
