//! The two public protocols. They answer, and record nothing.

use adjure_wire::{Call, Limits, Protocol, models_body};
use axum::extract::{Request, State};
use axum::response::Response;
use metrics::counter;

use super::json_bytes;
use crate::access::Caller;
use crate::models::Answerer;
use crate::observe::INPUT_TOKENS;
use crate::payload::Payload;
use crate::{ApiError, App, Permission};

type Answered = Result<Response, ApiError>;

pub(super) async fn system_one(app: State<App>, caller: Caller, request: Request) -> Answered {
    answer(Protocol::SystemOne, &app, caller, request).await
}

pub(super) async fn decisions(app: State<App>, caller: Caller, request: Request) -> Answered {
    let answered = answer(Protocol::Decisions, &app, caller, request).await;
    answered.map_err(|error| error.on(Protocol::Decisions))
}

async fn answer(protocol: Protocol, app: &App, caller: Caller, request: Request) -> Answered {
    caller.require(Permission::Ask)?;
    let payload = Payload::read(app, request).await?;
    let _place = app.place_to_ask()?;
    let mut call = Call::read(protocol, &payload.bytes, &Limits::default())?;
    let answerer = app.answerer(call.model.as_deref())?;
    if let Answerer::Decision(decider) = &answerer {
        decider.decision().mask(&mut call.request.state);
    }
    let reply = answerer.ask(&call.request).await?;
    counter!(INPUT_TOKENS).increment(reply.usage.input_tokens);
    Ok(json_bytes(call.write(&reply)?))
}

pub(super) async fn models(app: State<App>, caller: Caller) -> Answered {
    caller.require(Permission::Ask)?;
    let list = app.model_list();
    let list = list.iter().map(|(name, about)| (*name, about.as_str()));
    Ok(json_bytes(models_body(list)))
}
