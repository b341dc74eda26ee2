//! What the server says about itself.

use std::collections::HashMap;
use std::time::Duration;

use adjure_wire::FaultKind;
use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use metrics::gauge;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::json_bytes;
use crate::access::Caller;
use crate::observe::{LEDGER_UP, METRICS, OPEN_REVIEWS};
use crate::{ApiError, App};

/// A probe or a scrape gets its answer even if the database hangs.
const LEDGER_TIME: Duration = Duration::from_secs(2);

/// Whether the server is ready. A full queue does not count against it: taking busy replicas out
/// of service would only load the others more.
pub(super) async fn health(app: State<App>) -> Result<Json<Value>, ApiError> {
    // The public protocols work without the ledger.
    let needs_ledger = app.deciders().len() > 0;
    if needs_ledger && !matches!(timeout(LEDGER_TIME, app.ledger().ready()).await, Ok(Ok(()))) {
        let message = "the ledger does not answer, so nothing can be decided";
        return Err(ApiError::new(FaultKind::Unavailable, message));
    }
    Ok(Json(json!({"status": "ok"})))
}

pub(super) async fn metrics(app: State<App>, _: Caller) -> Response {
    let counts = timeout(LEDGER_TIME, app.ledger().queue_counts()).await;
    gauge!(LEDGER_UP).set(u8::from(matches!(counts, Ok(Ok(_)))));
    if let Ok(Ok(counts)) = counts {
        // Only served decisions have a gauge, so that one whose queue empties goes back to 0.
        let served = app.deciders().map(|decider| (decider.decision().name(), 0));
        let mut open: HashMap<&str, u64> = served.collect();
        for count in &counts {
            open.entry(&count.decision)
                .and_modify(|sum| *sum += count.open);
        }
        for (decision, open) in open {
            gauge!(OPEN_REVIEWS, "decision" => decision.to_owned()).set(open as f64);
        }
    }
    let media = [(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")];
    (media, METRICS.render()).into_response()
}

pub(super) async fn openapi() -> Response {
    json_bytes(include_str!("../../openapi.json"))
}
