use std::time::Duration;

use adjure_server::Patience;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::harness::{Go, SPAM, Served, path_of, soon, system_one};

async fn send(served: &Served, bytes: &str) -> TcpStream {
    let mut stream = TcpStream::connect(served.address).await.unwrap();
    stream.write_all(bytes.as_bytes()).await.unwrap();
    stream
}

fn head(length: usize) -> String {
    format!("POST /v1/systemone HTTP/1.1\r\nhost: localhost\r\ncontent-length: {length}\r\n\r\n")
}

async fn rest_of(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).await.unwrap();
    text
}

#[tokio::test]
async fn work_is_dropped_when_its_caller_hangs_up() {
    let served = Served::open().await;
    let body = system_one("local", "slow").to_string();
    let stream = send(&served, &(head(body.len()) + &body)).await;
    served.model.until_working(1).await;
    drop(stream);
    served.model.until_working(0).await;
}

#[tokio::test]
async fn stopping_finishes_accepted_work_ends_long_polls_and_takes_no_more() {
    let mut served = Served::open().await;
    let pending = served.decide("unsure").go().await.ok();
    let path = path_of(&pending);
    let poll = format!("GET {path}?wait=600 HTTP/1.1\r\nhost: localhost\r\n\r\n");
    let poll = send(&served, &poll).await;
    let idle = send(&served, "").await;
    let mut late = send(&served, "").await;
    let slow = tokio::spawn(served.decide("slow").go());
    served.model.until_working(1).await;

    served.stop.take().unwrap().send(()).unwrap();
    assert!(soon(rest_of(poll)).await.contains(r#""status":"pending""#));
    let request = b"GET /healthz HTTP/1.1\r\nhost: localhost\r\n\r\n";
    late.write_all(request).await.unwrap();
    assert!(soon(rest_of(late)).await.starts_with("HTTP/1.1 200"));
    assert_eq!(soon(rest_of(idle)).await, "");
    assert!(!served.running.is_finished());

    served.model.release.send_replace(true);
    let record = slow.await.unwrap().ok();
    soon(served.running).await.unwrap();
    let id = record["id"].as_str().unwrap().parse().unwrap();
    assert_eq!(served.ledger.get(id).await.unwrap().input, "slow");
}

#[tokio::test]
async fn clients_that_stall_are_let_go() {
    let brief = Duration::from_secs(1);
    let (headers, body, idle) = (brief, brief, brief);
    let served = Served::start(SPAM, |config| {
        config.patience = Patience {
            headers,
            body,
            idle,
        }
    })
    .await;
    let slow_model = tokio::spawn(served.ask("slow").go());
    let silent = send(&served, "").await;
    let half_a_head = send(&served, "POST /v1/systemone HTTP/1.1\r\nhost: loc").await;
    let half_a_body = send(&served, &(head(100) + "{")).await;
    let idle = send(
        &served,
        "GET /v1/models HTTP/1.1\r\nhost: localhost\r\n\r\n",
    )
    .await;
    assert_eq!(soon(rest_of(silent)).await, "");
    assert_eq!(soon(rest_of(half_a_head)).await, "");
    assert!(soon(rest_of(half_a_body)).await.starts_with("HTTP/1.1 408"));
    assert!(soon(rest_of(idle)).await.starts_with("HTTP/1.1 200"));
    // The server's own slowness is not held against a client.
    served.model.release.send_replace(true);
    slow_model.await.unwrap().ok();
}
