use serde_json::Value;

use crate::harness::{Go, SPAM, Served};

#[tokio::test]
async fn every_response_has_a_request_id_under_both_names() {
    let served = Served::open().await;
    let foreign = served.ask("hi").header("origin", "null");
    for request in [
        served.ask("hi"),
        served.ask("panic"),
        served.get("/nowhere"),
        foreign,
    ] {
        let headers = request.header("x-request-id", "not fit").go().await.headers;
        assert!(
            headers["x-request-id"]
                .to_str()
                .unwrap()
                .starts_with("req_")
        );
        assert_eq!(headers["x-request-id"], headers["x-typesafe-request-id"]);
    }
    let passed_on = served
        .ask("hi")
        .header("x-request-id", "from-proxy-1")
        .go()
        .await;
    assert_eq!(passed_on.headers["x-request-id"], "from-proxy-1");
}

#[tokio::test]
async fn metrics_count_by_route_and_hold_nothing_that_a_caller_wrote() {
    let served = Served::start(&format!("name = 'counted'{SPAM}"), |_| {}).await;
    for input in ["hi", "hi", "unsure"] {
        let body = format!(r#"{{"input": "{input}"}}"#);
        served
            .post("/api/decide/counted")
            .body(body)
            .go()
            .await
            .ok();
    }
    served.post("/api/decide/made-up").go().await;
    served.get("/made-up").go().await;
    let text = served.get("/metrics").go().await.ok();
    let text = text.as_str().unwrap();
    for line in [
        r#"adjure_decisions_total{decision="counted",status="decided"} 2"#,
        r#"adjure_reviews_open{decision="counted"} 1"#,
        r#"adjure_http_requests_total{route="/api/decide/{name}",status="404"}"#,
        r#"adjure_http_request_duration_seconds_bucket{route="/api/decide/{name}",le="30"}"#,
    ] {
        assert!(text.contains(line), "{line} is not in {text}");
    }
    assert!(!text.contains("made-up"));
}

#[tokio::test]
async fn the_description_has_this_version_and_a_records_keys() {
    let served = Served::open().await;
    let description = served.get("/openapi.json").go().await.ok();
    assert_eq!(description["info"]["version"], env!("CARGO_PKG_VERSION"));
    let keys = |object: &Value| {
        object
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect::<Vec<_>>()
    };
    assert_eq!(
        keys(&description["components"]["schemas"]["Record"]["properties"]),
        keys(&served.decide("hi").go().await.ok())
    );
}
