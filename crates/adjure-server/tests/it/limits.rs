use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use crate::harness::{Go, SPAM, Served, system_one};

const LIMIT: usize = 256 << 10;

async fn served() -> Served {
    Served::start(SPAM, |config| config.max_body_bytes = LIMIT).await
}

/// A request of exactly `size` bytes.
fn body_of(text: &str, size: usize) -> Vec<u8> {
    let mut body = system_one("local", text).to_string().into_bytes();
    body.resize(size, b' ');
    body
}

fn encoded(encoding: &str, body: &[u8]) -> Vec<u8> {
    match encoding {
        "zstd" => zstd::encode_all(body, 1).unwrap(),
        "gzip" => {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(body).unwrap();
            encoder.finish().unwrap()
        }
        _ => body.into(),
    }
}

#[tokio::test]
async fn the_body_limit_applies_after_decompression() {
    let served = served().await;
    for encoding in ["identity", "zstd", "gzip"] {
        let send = |size| {
            let request = served
                .post("/v1/systemone")
                .header("content-encoding", encoding);
            request.body(encoded(encoding, &body_of("hi", size))).go()
        };
        send(LIMIT).await.ok();
        send(LIMIT + 1).await.refused(413, "262144 bytes");
        // The refusal gets through although most of the body is never read.
        send(32 * LIMIT).await.refused(413, "262144 bytes");
    }
}

#[tokio::test]
async fn a_body_that_cannot_be_decoded_is_refused_by_name() {
    let served = served().await;
    let send = |name, value, body| {
        served
            .post("/v1/systemone")
            .header(name, value)
            .body(body)
            .go()
    };
    let plain = body_of("hi", 200);
    for encoding in ["zstd", "gzip"] {
        let mut cut = encoded(encoding, &plain);
        cut.truncate(cut.len() / 2);
        for body in [plain.clone(), cut] {
            send("content-encoding", encoding, body)
                .await
                .refused(422, "`Content-Encoding`");
        }
    }
    send("content-encoding", "br", plain.clone())
        .await
        .refused(415, "`br`");
    send("content-type", "multipart/form-data; boundary=x", plain)
        .await
        .refused(422, "images");
}

#[tokio::test]
async fn large_bodies_share_a_fixed_room_and_leave_small_ones_alone() {
    let served = served().await;
    let large = |text| served.post("/v1/systemone").body(body_of(text, LIMIT)).go();
    // The first 32 KiB of a body take no room, so the room for 16 holds 18.
    let held: Vec<_> = (0..18).map(|_| tokio::spawn(large("slow"))).collect();
    served.model.until_working(18).await;
    large("hi").await.refused(429, "large bodies");
    served.ask("hi").go().await.ok();
    served.model.release.send_replace(true);
    for request in held {
        request.await.unwrap().ok();
    }
    large("hi").await.ok();
}

#[tokio::test]
async fn nesting_is_limited_and_the_deepest_input_can_be_read_back() {
    let served = served().await;
    let nested = |depth: usize| format!("{}\"hi\"{}", "[".repeat(depth), "]".repeat(depth));
    let decide = |depth| {
        let body = format!(r#"{{"input": {}}}"#, nested(depth));
        served.post("/api/decide/spam").body(body).go()
    };
    let record = decide(63).await.ok();
    assert_eq!(
        served.get("/api/records").go().await.ok()["records"],
        json!([record])
    );
    for depth in [64, 100_000] {
        decide(depth).await.refused(422, "nested more than 64");
        let body = format!(r#"{{"state": {}}}"#, nested(depth));
        served
            .post("/v1/systemone")
            .body(body)
            .go()
            .await
            .refused(422, "nested more than 64");
    }
}
