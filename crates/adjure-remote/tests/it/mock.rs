//! A scripted model server on loopback.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, Uri};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpSocket};

/// A request as the server got it.
#[derive(Clone)]
pub struct Seen {
    pub uri: String,
    pub headers: HeaderMap,
    pub body: Value,
    pub at: Instant,
}

/// What the server answers.
#[derive(Clone)]
pub struct Canned {
    status: u16,
    headers: HeaderMap,
    body: String,
    delay: Duration,
}

impl Canned {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self {
            status,
            headers: HeaderMap::new(),
            body: body.to_string(),
            delay: Duration::ZERO,
        }
    }

    /// A chat completion whose message is `content`.
    pub fn completion(content: impl ToString) -> Self {
        let message = json!({"role": "assistant", "content": content.to_string(), "refusal": null});
        let choices = json!([{"index": 0, "message": message, "finish_reason": "stop"}]);
        let usage = json!({"prompt_tokens": 30, "completion_tokens": 4});
        Self::new(
            200,
            json!({"model": "chat-1", "choices": choices, "usage": usage}),
        )
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.insert(name, value.parse().unwrap());
        self
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }
}

pub struct Mock {
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Mock {
    /// Answers with `script`, which is given the count of earlier requests and the body.
    pub async fn start(script: impl Fn(usize, &Value) -> Canned + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (seen, script) = (Arc::new(Mutex::new(Vec::new())), Arc::new(script));
        let log = seen.clone();
        let handler = move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let canned = {
                let mut log = log.lock().unwrap();
                let body = serde_json::from_slice(&body).unwrap();
                let canned = script(log.len(), &body);
                let (uri, at) = (uri.to_string(), Instant::now());
                log.push(Seen {
                    uri,
                    headers,
                    body,
                    at,
                });
                canned
            };
            tokio::time::sleep(canned.delay).await;
            let status = StatusCode::from_u16(canned.status).unwrap();
            (status, canned.headers, canned.body)
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(handler)).into_future());
        Self { url, seen }
    }

    pub async fn always(canned: Canned) -> Self {
        Self::start(move |_, _| canned.clone()).await
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }
}

/// The URL of a port that refuses connections for as long as the socket is held.
pub fn closed_port() -> (String, TcpSocket) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    (format!("http://{}", socket.local_addr().unwrap()), socket)
}
