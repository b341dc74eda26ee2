//! What a command owes its ledger before it waits or exits.

use adjure::Ledger;

use crate::terminal::safe;

/// Tells the world of the reviews that have been opened.
pub async fn announce(_ledger: Option<&Ledger>) {}

/// Leaves the ledger as one file. The records are durable either way, so a failure is a remark.
pub async fn close(ledger: Option<&Ledger>) {
    announce(ledger).await;
    if let Some(ledger) = ledger
        && let Err(error) = ledger.close().await
    {
        note!("{}", safe(&error.to_string()));
    }
}
