//! Request ids, logs and metrics.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use adjure::ledger::Uuid;
use adjure_wire::REQUEST_ID_HEADERS;
use axum::extract::{MatchedPath, Request};
use axum::http::header::{CACHE_CONTROL, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use metrics::{counter, describe_counter, describe_gauge, describe_histogram, gauge, histogram};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use tracing::Instrument;

pub(crate) const DECISIONS: &str = "adjure_decisions_total";
pub(crate) const INPUT_TOKENS: &str = "adjure_input_tokens_total";
pub(crate) const OPEN_REVIEWS: &str = "adjure_reviews_open";
pub(crate) const LEDGER_UP: &str = "adjure_ledger_up";
const REQUESTS: &str = "adjure_http_requests_total";
const IN_FLIGHT: &str = "adjure_http_requests_in_flight";
const DURATION: &str = "adjure_http_request_duration_seconds";

/// The status that is counted when a caller hangs up, as in nginx.
const CALLER_LEFT: u16 = 499;

const SECONDS: [f64; 14] = [
    0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0,
];

/// The process's metrics. It is the global recorder, so the other crates' figures land here too.
pub(crate) static METRICS: LazyLock<PrometheusHandle> = LazyLock::new(|| {
    let builder = PrometheusBuilder::new().set_buckets(&SECONDS);
    let recorder = builder.expect("there are buckets").build_recorder();
    let handle = recorder.handle();
    // A program that embeds the server may have its own recorder, which then gets the figures.
    let _ = metrics::set_global_recorder(recorder);
    describe_counter!(
        REQUESTS,
        "Requests by route and status; 499 if the caller left."
    );
    describe_gauge!(IN_FLIGHT, "Requests being answered.");
    describe_histogram!(DURATION, "Time from a request's headers to its response.");
    describe_counter!(DECISIONS, "Records returned by /api/decide, by status.");
    describe_counter!(INPUT_TOKENS, "Tokens read for the public protocols.");
    describe_gauge!(OPEN_REVIEWS, "Open reviews in the whole ledger.");
    describe_gauge!(LEDGER_UP, "1 if the ledger answered this scrape.");
    handle
});

/// Folds timings into their buckets, so that they do not pile up when nobody scrapes.
pub(crate) async fn keep_up() {
    loop {
        METRICS.run_upkeep();
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
}

/// Gives a request its id, and counts and logs it.
pub(crate) async fn observe(request: Request, next: Next) -> Response {
    let id = request_id(request.headers());
    let route = request.extensions().get::<MatchedPath>();
    let route = route.map_or("other", MatchedPath::as_str).to_owned();
    let method = request.method().as_str();
    // At this level a warning carries the request's id under the default filter.
    let span = tracing::warn_span!("request", id = id.to_str().ok(), method, route);
    let mut tally = Tally::start(route);
    let mut response = next.run(request).instrument(span.clone()).await;
    tally.status = response.status().as_u16();
    span.in_scope(|| tracing::debug!(status = tally.status, took = ?tally.start.elapsed()));
    let headers = response.headers_mut();
    for name in REQUEST_ID_HEADERS {
        headers.insert(name, id.clone());
    }
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    // Responses hold users' text, which no cache should keep.
    (headers.entry(CACHE_CONTROL)).or_insert(HeaderValue::from_static("no-store"));
    response
}

/// The id that a proxy or the caller gave, if it is fit for a log, or else a new one.
fn request_id(headers: &HeaderMap) -> HeaderValue {
    let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.:".contains(byte);
    match headers.get("x-request-id") {
        Some(id) if (1..=128).contains(&id.len()) && id.as_bytes().iter().all(plain) => id.clone(),
        _ => (format!("req_{}", Uuid::now_v7().simple()).try_into()).expect("hex digits are ASCII"),
    }
}

/// Counts a request when dropped, so one whose caller left is counted too.
struct Tally {
    route: String,
    start: Instant,
    status: u16,
}

impl Tally {
    fn start(route: String) -> Self {
        gauge!(IN_FLIGHT).increment(1);
        Self {
            route,
            start: Instant::now(),
            status: CALLER_LEFT,
        }
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        let route = std::mem::take(&mut self.route);
        gauge!(IN_FLIGHT).decrement(1);
        // Quick refusals would hide how long answers take under load.
        if self.status < 400 {
            histogram!(DURATION, "route" => route.clone()).record(self.start.elapsed());
        }
        counter!(REQUESTS, "route" => route, "status" => self.status.to_string()).increment(1);
    }
}
