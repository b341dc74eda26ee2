//! What a command owes its ledger when there is no server: timeouts and webhooks.

use std::time::Duration;

use adjure::{Ledger, Webhooks};
use tokio::sync::oneshot;

use crate::terminal::safe;

/// How long a command spends on webhooks at a time. What is left stays in the ledger.
const PATIENCE: Duration = Duration::from_secs(5);
const TICK: Duration = Duration::from_secs(1);

/// Applies the timeouts and sends the webhooks that are due. It gives what went wrong.
async fn announce(ledger: &Ledger) -> Option<String> {
    match Webhooks::from_env(ledger.clone()) {
        Ok(webhooks) => webhooks.flush(PATIENCE).await.problem,
        Err(error) => Some(error.to_string()),
    }
}

fn remark(problem: &str) {
    note!("Webhooks wait for a later attempt: {}", safe(problem));
}

/// Runs `work`, which may take long, and sends webhooks and their retries meanwhile.
pub async fn announcing<T>(ledger: Option<&Ledger>, work: impl Future<Output = T>) -> T {
    let Some(ledger) = ledger.cloned() else {
        return work.await;
    };
    let (working, mut done) = oneshot::channel::<()>();
    // In a task of its own, as `work` may block on a full pipe while this has the turn to write.
    let sender = tokio::spawn(async move {
        let mut remarked = false;
        loop {
            if let (Some(problem), false) = (announce(&ledger).await, remarked) {
                remark(&problem);
                remarked = true;
            }
            if tokio::time::timeout(TICK, &mut done).await.is_ok() {
                return;
            }
        }
    });
    let outcome = work.await;
    drop(working);
    // An attempt that was cut off would be made again, and hold up its record's next message.
    let _ = sender.await;
    outcome
}

/// Leaves the ledger as one file. The records are durable either way, so a failure is a remark.
pub async fn close(ledger: Option<&Ledger>) {
    let Some(ledger) = ledger else { return };
    if let Some(problem) = announce(ledger).await {
        remark(&problem);
    }
    if let Err(error) = ledger.close().await {
        note!("{}", safe(&error.to_string()));
    }
}
