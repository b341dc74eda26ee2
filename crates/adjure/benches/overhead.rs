//! Times whole decisions against a loopback back end that answers at once, and then has Pydantic AI
//! make the same decision against the same back end. It needs `uv`.

use std::error::Error;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::thread;
use std::time::Instant;

use adjure::{Decider, Decision, Format};

const DECISIONS: usize = 2000;
const TEXT: &str = "I was charged twice this month and nobody answers my emails. Fix it today.";
const PEER: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../benchmarks/overhead/peer.py"
);

const DECISION: &str = r#"
    instructions = "Sort a message sent to a support desk."
    gate.min_confidence = 0.3
    rules = [{ when = "urgency >= 2 || leaving", action = "P1" }, { action = "P3" }]

    [questions.intent]
    type = "choice"
    instructions = "What kind of message is this?"
    criteria = { praise = "The sender is pleased.", complaint = "The sender is unhappy.", question = "The sender wants information." }

    [questions.urgency]
    type = "score"
    instructions = "How soon does it need an answer?"
    criteria = ["It can wait.", "It is needed this week.", "It is needed now."]
    escalate_at = 0.3

    [questions.leaving]
    type = "noul"
    instructions = "Is the sender about to cancel?"
"#;

const REPLY: &str = r#"{"model": "m1", "usage": {"input_tokens": 90, "output_tokens": 0}, "answers": {
    "intent": {"type": "choice", "choice": "complaint", "confidence": 0.85,
               "probabilities": {"praise": 0.02, "complaint": 0.9, "question": 0.08}},
    "urgency": {"type": "score", "score": 1.7, "confidence": 0.55, "probabilities": {"0": 0.1, "1": 0.1, "2": 0.8}},
    "leaving": {"type": "noul", "noul": 0.2}}}"#;

/// As little HTTP as will do, so that the time measured is the client's.
fn serve(mut stream: &TcpStream) -> io::Result<()> {
    let head = "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length";
    let response = format!("{head}: {}\r\n\r\n{REPLY}", REPLY.len());
    let (mut reader, mut line, mut length) = (BufReader::new(stream), String::new(), 0);
    while reader.read_line(&mut line)? > 0 {
        if let Some(value) = line.to_ascii_lowercase().strip_prefix("content-length:") {
            length = value.trim().parse().map_err(io::Error::other)?;
        } else if line == "\r\n" {
            io::copy(&mut reader.by_ref().take(length), &mut io::sink())?;
            stream.write_all(response.as_bytes())?;
        }
        line.clear();
    }
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            thread::spawn(move || serve(&stream));
        }
    });

    let started = Instant::now();
    let toml = format!("model = {{ name = 'system-one:m1', base_url = '{url}' }}{DECISION}");
    let decider = Decider::new(Decision::parse(&toml, Format::Toml, "triage")?)?;
    decider.decide(TEXT).await?;
    println!(
        "Adjure, set-up and first decision: {:.1?}",
        started.elapsed()
    );

    let mut times = Vec::new();
    for _ in 0..DECISIONS {
        let started = Instant::now();
        assert_eq!(decider.decide(TEXT).await?.action, Some("P1".into()));
        times.push(started.elapsed().as_secs_f64() * 1e6);
    }
    times.sort_by(f64::total_cmp);
    let ours = times[DECISIONS / 2];
    println!("Adjure, median decision: {ours:.0} µs");

    let count = DECISIONS.to_string();
    let peer = Command::new("uv")
        .args(["run", "--quiet", PEER, &url, &count, TEXT])
        .output()?;
    io::stderr().write_all(&peer.stderr)?;
    let theirs: f64 = String::from_utf8(peer.stdout)?.trim().parse()?;
    println!(
        "Pydantic AI, median decision: {theirs:.0} µs ({:.0} times as long)",
        theirs / ours
    );
    Ok(())
}
