//! The whole pipeline, for one input.

use adjure::Record;
use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, Request, State};
use metrics::counter;
use serde::Deserialize;
use serde_json::{Value, json};

use super::records::Wait;
use crate::access::Caller;
use crate::observe::DECISIONS;
use crate::payload::Payload;
use crate::{ApiError, App, Permission};

const MAX_IDEMPOTENCY_KEY: usize = 255;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DecideQuery {
    #[serde(default)]
    wait: Wait,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DecideBody {
    input: Value,
}

pub(super) async fn decide(
    app: State<App>,
    caller: Caller,
    name: Result<Path<String>, PathRejection>,
    query: Result<Query<DecideQuery>, QueryRejection>,
    request: Request,
) -> Result<Json<Record>, ApiError> {
    caller.require(Permission::Ask)?;
    let (Path(name), Query(query)) = (name?, query?);
    let decider = (app.decider(&name)).ok_or_else(|| app.no_such_decision(&name))?;
    let key = ledger_key(&caller, &request)?;
    let record = {
        let payload = Payload::read(&app, request).await?;
        let _place = app.place_to_ask()?;
        let DecideBody { input } = payload.json(r#"{"input": "some text"}"#)?;
        match key {
            Some(key) => decider.decide_once(input, &key).await?,
            None => decider.decide(input).await?,
        }
    };
    counter!(DECISIONS, "decision" => name, "status" => record.status.as_str()).increment(1);
    // The record exists, so a wait that fails must not make the caller decide again.
    let settled = query.wait.on(&app, &record).await.ok().flatten();
    Ok(Json(settled.unwrap_or(record)))
}

/// The ledger's key for this request. Each caller has keys of its own, so that a guessed
/// `Idempotency-Key` never reads another's record.
fn ledger_key(caller: &Caller, request: &Request) -> Result<Option<String>, ApiError> {
    let Some(header) = request.headers().get("idempotency-key") else {
        return Ok(None);
    };
    match header.to_str() {
        Ok(key) if (1..=MAX_IDEMPOTENCY_KEY).contains(&key.len()) => {
            Ok(Some(json!(["http", caller.name(), key]).to_string()))
        }
        _ => Err(ApiError::invalid(format!(
            "an `Idempotency-Key` is 1 to {MAX_IDEMPOTENCY_KEY} ASCII characters; a UUID will do"
        ))),
    }
}
