//! The routes, and the layers around them.

mod decide;
mod protocols;
mod records;
mod status;

use adjure::text::quoted;
use adjure_wire::FaultKind;
use axum::Router;
use axum::http::{Method, Uri};
use axum::middleware::{from_fn, from_fn_with_state};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use tower::ServiceBuilder;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::decompression::RequestDecompressionLayer;
use tower_http::timeout::RequestBodyDeadlineLayer;

use crate::{ApiError, App, access, observe};

pub(crate) fn router(app: App) -> Router {
    let panicked = |_| {
        tracing::error!("a handler panicked");
        let message = "the server failed; its log has the cause";
        ApiError::new(FaultKind::Internal, message).into_response()
    };
    let layers = ServiceBuilder::new()
        .layer(from_fn(observe::observe))
        .layer(from_fn_with_state(app.clone(), access::refuse_foreign))
        .layer(CatchPanicLayer::custom(panicked))
        .layer(RequestBodyDeadlineLayer::new(app.0.patience.body))
        .layer(RequestDecompressionLayer::new().pass_through_unaccepted(true));
    Router::new()
        .route("/v1/systemone", post(protocols::system_one))
        .route("/v1/decisions", post(protocols::decisions))
        .route("/v1/models", get(protocols::models))
        .route("/api/decide/{name}", post(decide::decide))
        .route("/api/records", get(records::list))
        .route("/api/records/{id}", get(records::show))
        .route("/api/records/{id}/review", post(records::review))
        .route("/healthz", get(status::health))
        .route("/metrics", get(status::metrics))
        .route("/openapi.json", get(status::openapi))
        .merge(crate::pages::router())
        .method_not_allowed_fallback(wrong_method)
        .fallback(no_route)
        .layer(layers)
        .with_state(app)
}

async fn wrong_method(method: Method, uri: Uri) -> ApiError {
    let (method, path) = (quoted(method.as_str()), quoted(uri.path()));
    let message = format!("{path} does not take {method}; the `Allow` header says what it takes");
    ApiError::new(FaultKind::MethodNotAllowed, message)
}

/// Clients disagree on whether a base URL ends in `/v1`, so that mistake gets its own advice.
async fn no_route(uri: Uri) -> ApiError {
    let advice = match uri.path() {
        "/systemone" | "/decisions" | "/models" => "add `/v1` to the client's base URL",
        path if path.starts_with("/v1/v1/") => "take `/v1` off the client's base URL",
        "/v1/chat/completions" | "/v1/responses" => {
            "a decision model writes no text, so use `/v1/decisions` (in Pydantic AI, `OpenAIDecisionsModel`)"
        }
        _ => "`/openapi.json` lists the routes",
    };
    let message = format!("there is no route {}; {advice}", quoted(uri.path()));
    ApiError::new(FaultKind::NotFound, message)
}

/// A body that is already JSON.
fn json_bytes(body: impl Into<axum::body::Body>) -> axum::response::Response {
    let media = [(axum::http::header::CONTENT_TYPE, "application/json")];
    (media, body.into()).into_response()
}
