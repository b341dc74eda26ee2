//! The `retry` template.

use serde_json::json;

use crate::harness::Desk;

fn decide(desk: &Desk, error: &str) -> crate::harness::Ran {
    desk.pipe(
        "decide retry.toml - --model system-one:puppet --json",
        error,
    )
}

#[test]
fn a_category_gives_a_delay_a_stop_or_no_action() {
    let desk = Desk::new();
    desk.run("init retry").exits(0);
    for (error, code, action) in [
        ("rate_limit", 0, json!({"retry": true, "delay_seconds": 60})),
        ("auth", 0, json!({"retry": false})),
        // The same doubt is too much to give up on, and little enough to try again.
        ("unsure auth", 4, json!(null)),
        (
            "unsure network",
            0,
            json!({"retry": true, "delay_seconds": 10}),
        ),
    ] {
        assert_eq!(decide(&desk, error).exits(code).json()[0]["action"], action);
    }
}

#[test]
fn a_password_reaches_neither_the_model_nor_the_ledger() {
    let desk = Desk::new();
    desk.run("init retry").exits(0);
    decide(&desk, "network down: postgres://etl:s3cret@db/shop").exits(0);
    let sent = desk.puppet.states.lock().unwrap().clone();
    assert_eq!(sent, ["network down: postgres://etl:***@db/shop"]);
    let ledger = std::fs::read(desk.path("adjure.db")).unwrap();
    let ledger = String::from_utf8_lossy(&ledger);
    assert!(ledger.contains("etl:***@db") && !ledger.contains("s3cret"));
}
