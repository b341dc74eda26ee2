//! What HTTP adds to a request, and how the server behaves at ten times its capacity.
//!
//! ```sh
//! cargo run --release -p adjure-server --example http_benchmark -- overhead
//! cargo run --release -p adjure-server --example http_benchmark -- overload target/release/adjure
//! ```

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use adjure::local::LocalModel;
use adjure::{Ledger, Model, ModelError, Reply, Request};
use adjure_server::{Config, Server};
use adjure_wire::{Call, Limits, Protocol};
use reqwest::Client;
use serde_json::json;
use tokio::task::JoinSet;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const OVERLOAD_SECONDS: u32 = 60;

#[tokio::main]
async fn main() -> Result {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match &args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["overhead"] => overhead().await,
        ["overload", binary] => overload(binary).await,
        _ => Err("give `overhead`, or `overload` and the adjure binary".into()),
    }
}

/// A request with one question of each kind. No two have the same text.
fn body(number: usize) -> String {
    let teams = json!({"billing": "Charges and refunds.", "technical": "Errors.", "sales": null});
    let levels = [
        "It can wait.",
        "It is needed this week.",
        "It is needed now.",
    ];
    let questions = json!({
        "refund": {"type": "noul", "instructions": "Does the sender ask for a refund?"},
        "team": {"type": "choice", "instructions": "What is it about?", "criteria": teams},
        "urgency": {"type": "score", "instructions": "How urgent is it?", "criteria": levels},
    });
    let state = format!("I was charged twice for order {number}. Please refund me today.");
    json!({"model": "local", "state": state, "questions": questions}).to_string()
}

/// The status, or 0 if there was no response, and the time until the last byte.
async fn timed(request: reqwest::RequestBuilder) -> (u16, Duration) {
    let start = Instant::now();
    let status = async {
        let response = request.send().await.ok()?;
        let status = response.status().as_u16();
        response.bytes().await.ok().map(|_| status)
    };
    (status.await.unwrap_or(0), start.elapsed())
}

fn spread(mut times: Vec<Duration>) -> String {
    times.sort();
    let ms = |percent: usize| times[(times.len() - 1) * percent / 100].as_secs_f64() * 1e3;
    let (count, median, p99, max) = (times.len(), ms(50), ms(99), ms(100));
    format!("{count:>6}  median {median:.3} ms  p99 {p99:.3} ms  max {max:.3} ms")
}

/// Notes how long each `ask` takes, so that the rest of a round trip is HTTP's share.
struct Stopwatch {
    model: LocalModel,
    /// Given in place of the model's work, if set.
    canned: Mutex<Option<Reply>>,
    last: Mutex<Duration>,
}

#[async_trait::async_trait]
impl Model for Stopwatch {
    fn name(&self) -> &str {
        self.model.name()
    }

    fn endpoint(&self) -> &str {
        self.model.endpoint()
    }

    async fn ask(&self, request: &Request) -> std::result::Result<Reply, ModelError> {
        let (start, canned) = (Instant::now(), self.canned.lock().unwrap().clone());
        let reply = match canned {
            Some(reply) => Ok(reply),
            None => self.model.ask(request).await,
        };
        *self.last.lock().unwrap() = start.elapsed();
        reply
    }
}

/// Round trips over loopback less the time in the model. The client's own work counts against us.
async fn overhead() -> Result {
    let folder = tempfile::tempdir()?;
    let ledger = Ledger::open(&folder.path().join("adjure.db").to_string_lossy()).await?;
    let watch = Arc::new(Stopwatch {
        model: LocalModel::new(),
        canned: Mutex::default(),
        last: Mutex::default(),
    });
    let call = Call::read(Protocol::SystemOne, body(0).as_bytes(), &Limits::default())?;
    let reply = watch.ask(&call.request).await?;
    let mut config = Config::new(ledger);
    config.local = watch.clone();
    let server = Server::bind(([127, 0, 0, 1], 0).into(), config)?;
    let url = format!("http://{}/v1/systemone", server.address());
    tokio::spawn(server.run(std::future::pending::<()>()));

    let client = Client::builder().no_proxy().build()?;
    for (name, canned, count) in [("built-in", None, 200), ("instant", Some(reply), 20_000)] {
        *watch.canned.lock().unwrap() = canned;
        let (mut added, mut model) = (Vec::new(), Vec::new());
        for number in 0..count {
            let (status, took) = timed(client.post(&url).body(body(number))).await;
            assert_eq!(status, 200);
            model.push(*watch.last.lock().unwrap());
            added.push(took - model[number]);
        }
        println!("{name:<8} in the model  {}", spread(model));
        println!("{name:<8} added by HTTP {}", spread(added));
    }
    Ok(())
}

async fn overload(binary: &str) -> Result {
    let folder = tempfile::tempdir()?;
    let mut server = Command::new(binary)
        .args(["serve", "--listen", "127.0.0.1:0", "--ledger"])
        .arg(folder.path().join("adjure.db"))
        .stderr(Stdio::piped())
        .spawn()?;
    let mut log = BufReader::new(server.stderr.take().ok_or("no log")?).lines();
    let url = log.find_map(|line| Some(line.ok()?.strip_prefix("listening on ")?.to_owned()));
    let url = url.ok_or("the server did not start")?;
    let client = Client::builder().no_proxy().build()?;
    beside_a_long_request(&client, &url).await;
    let outcome = load(&client, &url, server.id()).await;
    server.kill()?;
    server.wait()?;
    outcome
}

fn ask(client: &Client, url: &str, body: String) -> impl Future<Output = (u16, Duration)> + use<> {
    timed(client.post(format!("{url}/v1/systemone")).body(body))
}

/// Times short requests on an idle server, and then for as long as one long request runs.
async fn beside_a_long_request(client: &Client, url: &str) {
    let short = async |number| {
        let (status, took) = ask(client, url, body(number)).await;
        assert_eq!(status, 200);
        took
    };
    let (mut alone, mut beside) = (Vec::new(), Vec::new());
    for number in 0..30 {
        alone.push(short(number).await);
    }
    let filler: String = (0..200)
        .map(|day| format!("On day {day} the shop opened at nine. "))
        .collect();
    let long = body(0).replace("I was charged", &format!("{filler}I was charged"));
    let long = tokio::spawn(ask(client, url, long));
    while !long.is_finished() {
        beside.push(short(alone.len() + beside.len()).await);
    }
    let (status, took) = long.await.unwrap();
    println!("short, alone         {}", spread(alone));
    println!("short, beside a long {}", spread(beside));
    println!("the long one: {status} after {took:.1?}");
}

async fn load(client: &Client, url: &str, pid: u32) -> Result {
    let ask = |number| ask(client, url, body(1000 + number));
    let (start, count) = (Instant::now(), 96);
    for round in 0..count / 16 {
        let round: JoinSet<_> = (0..16).map(|i| ask(round * 16 + i)).collect();
        for (status, _) in round.join_all().await {
            assert_eq!(status, 200);
        }
    }
    let capacity = count as f64 / start.elapsed().as_secs_f64();
    println!("capacity {capacity:.1} requests a second; offering ten times that");

    // Requests leave on a schedule, however slowly the answers come.
    let (mut asked, mut probes) = (JoinSet::new(), JoinSet::new());
    let mut next_request = tokio::time::interval(Duration::from_secs_f64(0.1 / capacity));
    let mut next_probe = tokio::time::interval(Duration::from_millis(100));
    while probes.len() <= OVERLOAD_SECONDS as usize * 10 {
        tokio::select! {
            _ = next_request.tick() => drop(asked.spawn(ask(count + asked.len()))),
            _ = next_probe.tick() => {
                if probes.len() % 100 == 0 {
                    println!("{:>3} s  {}", probes.len() / 10, memory(pid)?);
                }
                probes.spawn(timed(client.get(format!("{url}/healthz"))));
            }
        }
    }
    for (name, requests, allowed) in [
        ("/v1/systemone", asked, &[200, 429][..]),
        ("/healthz", probes, &[200]),
    ] {
        let mut by_status = BTreeMap::<u16, Vec<Duration>>::new();
        for (status, took) in requests.join_all().await {
            by_status.entry(status).or_default().push(took);
        }
        for (status, times) in by_status {
            println!("{name:<13} {status:>3} {}", spread(times));
            if !allowed.contains(&status) {
                return Err(format!("{name} gave the status {status}").into());
            }
        }
    }
    Ok(())
}

/// A process's resident memory, as Linux reports it.
fn memory(pid: u32) -> Result<String> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status"))?;
    let line = status.lines().find(|line| line.starts_with("VmRSS:"));
    Ok(line.ok_or("no VmRSS")?.into())
}
