//! The export of spans, to a collector on loopback.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::http::HeaderMap;
use axum::routing::post;

use crate::harness::{Desk, Ran};

/// Runs a decision with these variables, where `URL` stands for the collector. Gives the run,
/// and the headers and protobuf that the collector got, as text.
fn traced(line: &str, variables: &[(&str, &str)]) -> (Ran, String) {
    let (desk, server) = (Desk::new(), tokio::runtime::Runtime::new().unwrap());
    let received = Arc::new(Mutex::new(String::new()));
    let log = received.clone();
    let collect = async move |headers: HeaderMap, body: Bytes| {
        *log.lock().unwrap() += &format!("{headers:?} {}", String::from_utf8_lossy(&body));
    };
    let listener = server
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    server.spawn(
        axum::serve(listener, Router::new().route("/v1/traces", post(collect))).into_future(),
    );

    let mut command = desk.command(line);
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("OTEL_")) {
        command.env_remove(name);
    }
    command.envs(
        variables
            .iter()
            .map(|(name, value)| (name, value.replace("URL", &url))),
    );
    let ran = command.output().unwrap().into();
    let received = received.lock().unwrap().clone();
    (ran, received)
}

const DECIDE: &str = "decide spam.toml 'a private matter'";
const ENDPOINT: (&str, &str) = ("OTEL_EXPORTER_OTLP_ENDPOINT", "URL");

#[test]
fn a_model_call_is_exported_before_exit_and_without_its_input() {
    let headers = ("OTEL_EXPORTER_OTLP_HEADERS", "x-team=desk");
    let (ran, received) = traced(
        DECIDE,
        &[ENDPOINT, headers, ("OTEL_SERVICE_NAME", "mail-filter")],
    );
    ran.exits(0);
    for expected in [
        "application/x-protobuf",
        "x-team",
        "mail-filter",
        "model_call",
        "system-one:puppet",
        "http://127.0.0.1:",
        "duration_ms",
        "input_tokens",
        "output_tokens",
    ] {
        assert!(received.contains(expected), "no `{expected}` in {received}");
    }
    assert!(!received.contains("private matter"));
}

#[test]
fn a_failed_call_is_exported_too() {
    let endpoint = ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "URL/v1/traces");
    let (ran, received) = traced("decide spam.toml 'a private outage'", &[endpoint]);
    ran.exits(1);
    assert!(
        received.contains("model_call") && !received.contains("private outage"),
        "{received}"
    );
}

#[test]
fn the_standard_switches_turn_it_off() {
    for off in [
        ("OTEL_SDK_DISABLED", "TRUE"),
        ("OTEL_TRACES_EXPORTER", "none"),
    ] {
        let (ran, received) = traced(DECIDE, &[ENDPOINT, off]);
        ran.exits(0);
        assert_eq!(received, "");
    }
}

#[test]
fn a_collector_that_refuses_does_not_fail_the_decision() {
    let (ran, received) = traced(DECIDE, &[("OTEL_EXPORTER_OTLP_ENDPOINT", "URL/elsewhere")]);
    ran.exits(0).says("allow");
    assert_eq!(received, "");
}

#[test]
fn another_protocol_is_refused_by_name() {
    let (ran, _) = traced(DECIDE, &[ENDPOINT, ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")]);
    ran.exits(2).says("http/protobuf");
}
