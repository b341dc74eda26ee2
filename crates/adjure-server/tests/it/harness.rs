//! A running server, and a model that does what its input says.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use adjure::ledger::Ledger;
use adjure::{
    Answer, Decider, Decision, Distribution, Format, Model, ModelError, Reply, Request, Usage,
};
use adjure_server::{Config, Keys, Server};
use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::{oneshot, watch};
use tokio::task::JoinHandle;

/// Every key's secret is its name followed by this.
pub const SECRET: &str = "-0123456789abcdef";

pub const SPAM: &str = r#"
[questions.spam]
type = "noul"
instructions = "Is this spam?"
[gate]
min_confidence = 0.5
[[rules]]
when = "spam"
action = "drop"
[[rules]]
action = "keep"
"#;

/// Leans to a question's last outcome, unless the input is one of the words in `ask`.
#[derive(Default)]
pub struct Puppet {
    /// How many requests it is working on.
    pub working: watch::Sender<usize>,
    /// Lets `slow` inputs finish.
    pub release: watch::Sender<bool>,
}

struct Working<'a>(&'a Puppet);

impl Drop for Working<'_> {
    fn drop(&mut self) {
        self.0.working.send_modify(|count| *count -= 1);
    }
}

impl Puppet {
    pub async fn until_working(&self, count: usize) {
        let mut working = self.working.subscribe();
        soon(working.wait_for(|now| *now == count)).await.unwrap();
    }
}

#[async_trait::async_trait]
impl Model for Puppet {
    fn name(&self) -> &str {
        "local"
    }

    fn endpoint(&self) -> &str {
        "local"
    }

    async fn ask(&self, request: &Request) -> Result<Reply, ModelError> {
        self.working.send_modify(|count| *count += 1);
        let _working = Working(self);
        let word = request.state.as_str().unwrap_or_default();
        match word {
            word if word.starts_with("slow") => {
                self.release.subscribe().wait_for(|go| *go).await.unwrap();
            }
            "down" => return Err(ModelError::Unavailable("it is down".into())),
            "long" => return Err(ModelError::TooLong("it is too long".into())),
            "panic" => panic!("as asked"),
            "busy" => {
                return Err(ModelError::Overloaded {
                    message: "it is busy".into(),
                    retry_after: Some(Duration::from_millis(2500)),
                });
            }
            _ => {}
        }
        let answers = request.questions.iter().map(|(id, question)| {
            let mut logits = vec![0.0; question.kind.outcome_count()];
            *logits.last_mut().unwrap() = if word == "unsure" { 0.1 } else { 4.0 };
            let answer = match word {
                "foreign" => Answer::Unreadable("the text is not English".into()),
                _ => Distribution::from_logits(&logits).unwrap().into(),
            };
            (id.clone(), answer)
        });
        Ok(Reply {
            model: "puppet-1".into(),
            answers: answers.collect(),
            usage: Usage::default(),
        })
    }
}

pub struct Served {
    pub address: SocketAddr,
    pub ledger: Ledger,
    pub model: Arc<Puppet>,
    pub stop: Option<oneshot::Sender<()>>,
    pub running: JoinHandle<()>,
    client: Client,
    _folder: TempDir,
}

impl Served {
    /// No keys, and the decision `spam`.
    pub async fn open() -> Self {
        Self::start(SPAM, |_| {}).await
    }

    /// A key named after each role, and a second that may only ask.
    pub async fn with_keys(decision: &str) -> Self {
        let entries = ["ask", "read", "review", "admin", "ask2"].map(|name| {
            let role = name.trim_end_matches('2');
            format!("[{name}]\nrole = '{role}'\nkey = '{name}{SECRET}'\n")
        });
        let keys = Keys::parse(&entries.concat()).unwrap();
        Self::start(decision, |config| config.keys = Some(keys)).await
    }

    pub async fn start(decision: &str, adjust: impl FnOnce(&mut Config)) -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("adjure.db");
        let ledger = Ledger::open(path.to_str().unwrap()).await.unwrap();
        let model = Arc::new(Puppet::default());
        let decision = Decision::parse(decision, Format::Toml, "spam").unwrap();
        let mut config = Config::new(ledger.clone());
        config.local = model.clone();
        config.deciders = vec![Decider::on(decision, model.clone())];
        adjust(&mut config);
        let server = Server::bind(([127, 0, 0, 1], 0).into(), config).unwrap();
        let (stop, stopped) = oneshot::channel();
        Self {
            address: server.address(),
            running: tokio::spawn(server.run(stopped)),
            stop: Some(stop),
            client: Client::builder()
                .no_proxy()
                .tls_certs_only([])
                .build()
                .unwrap(),
            _folder: folder,
            ledger,
            model,
        }
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.client.get(format!("http://{}{path}", self.address))
    }

    pub fn post(&self, path: &str) -> RequestBuilder {
        self.client.post(format!("http://{}{path}", self.address))
    }

    /// A System One request about `text`.
    pub fn ask(&self, text: &str) -> RequestBuilder {
        self.post("/v1/systemone").json(&system_one("local", text))
    }

    pub fn decide(&self, input: &str) -> RequestBuilder {
        self.post("/api/decide/spam").json(&json!({"input": input}))
    }

    pub fn review(&self, record: &Value, review: Value) -> RequestBuilder {
        self.post(&format!("{}/review", path_of(record)))
            .json(&review)
    }
}

pub fn path_of(record: &Value) -> String {
    format!("/api/records/{}", record["id"].as_str().unwrap())
}

pub fn system_one(model: &str, text: &str) -> Value {
    let questions = json!({"q": {"type": "noul", "instructions": "Is this spam?"}});
    json!({"model": model, "state": text, "questions": questions})
}

pub fn decisions(model: &str, text: &str) -> Value {
    let questions = json!([{"type": "predicate", "instructions": "Is this spam?"}]);
    json!({"model": model, "input": text, "questions": questions})
}

/// Fails a test that would otherwise hang.
pub async fn soon<T>(future: impl Future<Output = T>) -> T {
    let limited = tokio::time::timeout(Duration::from_secs(60), future);
    limited.await.expect("it never happened")
}

#[derive(Debug)]
pub struct Got {
    pub status: u16,
    pub headers: HeaderMap,
    /// The JSON, or else the text.
    pub body: Value,
}

impl Got {
    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body
    }

    #[track_caller]
    pub fn refused(&self, status: u16, words: &str) {
        let message = self.body["error"]["message"].as_str().unwrap_or_default();
        assert!(self.status == status && message.contains(words), "{self:?}");
    }
}

pub trait Go: Sized {
    /// Sends the request.
    fn go(self) -> impl Future<Output = Got> + Send + 'static;
    /// Adds the key called `name`.
    fn by(self, name: &str) -> Self;
}

impl Go for RequestBuilder {
    fn go(self) -> impl Future<Output = Got> + Send + 'static {
        soon(async {
            let response = self.send().await.unwrap();
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            let text = response.text().await.unwrap();
            let body = serde_json::from_str(&text).unwrap_or(text.into());
            Got {
                status,
                headers,
                body,
            }
        })
    }

    fn by(self, name: &str) -> Self {
        self.bearer_auth(format!("{name}{SECRET}"))
    }
}
