//! Webhooks, as the commands send them before they exit.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use serde_json::Value;

use crate::harness::{Desk, Ran, SPAM};

const SECRET: &str = "whsec_AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";

/// A desk whose decision has a webhook. The receiver answers with `status`, or never.
struct Hooked {
    desk: Desk,
    received: Arc<Mutex<Vec<(Uri, HeaderMap, String)>>>,
    _receiver: tokio::runtime::Runtime,
}

impl Hooked {
    fn new(status: Option<StatusCode>) -> Self {
        let (runtime, received) = (
            tokio::runtime::Runtime::new().unwrap(),
            Arc::new(Mutex::new(Vec::new())),
        );
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let (desk, address) = (Desk::new(), listener.local_addr().unwrap());
        desk.write(
            "spam.toml",
            format!("review.webhook = 'http://{address}/token'\n{SPAM}"),
        );
        let log = Arc::clone(&received);
        let receive = move |uri: Uri, headers: HeaderMap, body: String| async move {
            log.lock().unwrap().push((uri, headers, body));
            match status {
                Some(status) => (status, [("location", "/elsewhere")]),
                None => std::future::pending().await,
            }
        };
        runtime.spawn(axum::serve(listener, Router::new().fallback(receive)).into_future());
        Self {
            desk,
            received,
            _receiver: runtime,
        }
    }

    fn run(&self, line: &str, secret: &str) -> Ran {
        self.desk
            .command(line)
            .env("ADJURE_WEBHOOK_SECRET", secret)
            .output()
            .unwrap()
            .into()
    }

    fn events(&self) -> Vec<Value> {
        let received = self.received.lock().unwrap();
        let event = |(_, _, body): &(_, _, String)| {
            serde_json::from_str::<Value>(body).unwrap()["type"].clone()
        };
        received.iter().map(event).collect()
    }
}

#[test]
fn a_review_is_told_when_it_opens_and_when_it_ends() {
    let hooked = Hooked::new(Some(StatusCode::NO_CONTENT));
    hooked
        .run("decide spam.toml unsure", "")
        .exits(2)
        .says("`ADJURE_WEBHOOK_SECRET` must be set");
    hooked
        .run("decide spam.toml unsure", "short")
        .exits(2)
        .says("24 to 64 bytes");
    let id = hooked
        .run("decide spam.toml 'unsure xylophone' --json", SECRET)
        .exits(3)
        .each("id");
    assert_eq!(hooked.events(), ["review.opened"]);

    // A reviewer needs no secret. The message waits for a process that has it.
    hooked
        .run(&format!("review approve {}", id[0].as_str().unwrap()), "")
        .exits(0);
    assert_eq!(hooked.events().len(), 1);
    for _ in 0..2 {
        hooked.run("log", SECRET).exits(0);
    }
    assert_eq!(hooked.events(), ["review.opened", "review.resolved"]);
    for (_, headers, body) in &*hooked.received.lock().unwrap() {
        assert!(headers["webhook-signature"].as_bytes().starts_with(b"v1,"));
        assert!(!body.contains("xylophone"));
    }
}

#[test]
fn any_command_tells_of_a_timeout() {
    let hooked = Hooked::new(Some(StatusCode::OK));
    let timed = format!("review.timeout = '1ms'\n{}", hooked.desk.read("spam.toml"));
    hooked.desk.write("spam.toml", timed);
    for (text, code) in [("unsure", 3), ("ham", 0)] {
        let line = format!("decide spam.toml {text}");
        hooked.run(&line, SECRET).exits(code);
    }
    assert_eq!(hooked.events(), ["review.opened", "review.resolved"]);
}

#[test]
fn a_waiting_decide_tries_again() {
    let hooked = Hooked::new(Some(StatusCode::BAD_GATEWAY));
    let mut command = hooked.desk.command("decide spam.toml unsure --wait 60");
    let mut waiter = (command.env("ADJURE_WEBHOOK_SECRET", SECRET).spawn()).unwrap();
    while hooked.events().len() < 2 && waiter.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    waiter.kill().unwrap();
    waiter.wait().unwrap();
    let received = hooked.received.lock().unwrap();
    assert_eq!(received[0].1["webhook-id"], received[1].1["webhook-id"]);
}

#[test]
fn a_redirect_is_not_followed_and_the_retry_waits() {
    let hooked = Hooked::new(Some(StatusCode::TEMPORARY_REDIRECT));
    let ran = hooked
        .run("decide spam.toml unsure", SECRET)
        .exits(3)
        .says("answered 307");
    assert!(!ran.stderr.contains("token"));
    assert_eq!(hooked.events().len(), 1);
    hooked.run("log", "").says("Webhooks wait");
}

#[test]
fn a_receiver_that_is_gone_is_not_tried_again() {
    let hooked = Hooked::new(Some(StatusCode::GONE));
    hooked.run("decide spam.toml unsure", SECRET).exits(3);
    assert_eq!(hooked.run("log", "").stderr, "");
}

#[test]
fn a_silent_receiver_does_not_hold_the_command() {
    let hooked = Hooked::new(None);
    hooked
        .run("decide spam.toml unsure", SECRET)
        .exits(3)
        .says("Webhooks wait");
    assert_eq!(hooked.events().len(), 1);
}
