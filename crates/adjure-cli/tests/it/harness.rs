//! An empty folder to run `adjure` in, and a System One server whose answers the text dictates.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Json, Router};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

/// A text is spam if it says `spam`, and goes to review if it says `unsure`.
pub const SPAM: &str = r#"model = "system-one:puppet"

[questions.spam]
type = "noul"
instructions = "Is it unwanted?"

[gate]
min_confidence = 0.5

[[rules]]
when = "spam"
action = "block"

[[rules]]
action = "allow"
"#;

/// What the server has been asked, and whether it answers texts that say `stall`.
#[derive(Default)]
pub struct Puppet {
    pub states: Mutex<Vec<Value>>,
    pub released: AtomicBool,
}

pub struct Desk {
    folder: TempDir,
    url: String,
    pub puppet: Arc<Puppet>,
    _server: tokio::runtime::Runtime,
}

impl Desk {
    /// A folder that holds [`SPAM`] as `spam.toml`.
    pub fn new() -> Self {
        let (server, puppet) = (tokio::runtime::Runtime::new().unwrap(), Arc::default());
        let listener = server
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let routes = Router::new()
            .fallback(answer)
            .with_state(Arc::clone(&puppet));
        server.spawn(axum::serve(listener, routes).into_future());
        let desk = Self {
            folder: TempDir::new().unwrap(),
            url,
            puppet,
            _server: server,
        };
        desk.write("spam.toml", SPAM);
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// How many requests the server has had.
    pub fn asked(&self) -> usize {
        self.puppet.states.lock().unwrap().len()
    }

    /// `program`, set up to run in the folder. `$ADJURE` is the binary.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        for name in ["ADJURE_LEDGER", "NO_COLOR", "CLICOLOR_FORCE"] {
            command.env_remove(name);
        }
        command.env("ADJURE", env!("CARGO_BIN_EXE_adjure"));
        command.env("SYSTEM_ONE_BASE_URL", &self.url);
        command.env("ADJURE_MODEL_RETRIES", "0");
        command.env("ADJURE_CACHE", self.path("cache"));
        command
    }

    /// `adjure` with the words of `line` as arguments. Single quotes keep words together.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_adjure"));
        for (i, part) in line.split('\'').enumerate() {
            match i % 2 {
                0 => command.args(part.split_whitespace()),
                _ => command.arg(part),
            };
        }
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        self.pipe(line, "")
    }

    pub fn pipe(&self, line: &str, stdin: &str) -> Ran {
        let mut child = self.command(line).spawn().unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(stdin.as_bytes())
            .unwrap();
        child.wait_with_output().unwrap().into()
    }
}

/// A finished run.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    /// Checks that either stream has `words`.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.stdout.contains(words) || self.stderr.contains(words),
            "no `{words}` in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Standard output, as one JSON value a line.
    pub fn json(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// One member of each line of [`json`](Self::json).
    pub fn each(&self, key: &str) -> Value {
        self.json().iter().map(|line| line[key].clone()).collect()
    }
}

/// A yes if the text has the question's name, and else the outcome that the text names.
async fn answer(
    State(puppet): State<Arc<Puppet>>,
    Json(request): Json<Value>,
) -> Result<Json<Value>, StatusCode> {
    let text = request["state"].to_string();
    while text.contains("stall") && !puppet.released.load(Ordering::SeqCst) {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    puppet.states.lock().unwrap().push(request["state"].clone());
    if text.contains("outage") {
        return Err(StatusCode::SERVICE_UNAVAILABLE);
    }
    let sure = if text.contains("unsure") {
        0.625
    } else {
        0.9375
    };
    let mut answers = Map::new();
    for (id, question) in request["questions"].as_object().unwrap() {
        let spread = |keys: Vec<String>| {
            let pick = keys.iter().position(|key| text.contains(key)).unwrap_or(0);
            let rest = (1.0 - sure) / (keys.len() - 1) as f64;
            let p: Vec<f64> = (0..keys.len())
                .map(|i| if i == pick { sure } else { rest })
                .collect();
            let mean: f64 = p.iter().enumerate().map(|(i, p)| i as f64 * p).sum();
            (
                keys[pick].clone(),
                mean,
                keys.into_iter()
                    .zip(p.into_iter().map(Value::from))
                    .collect::<Map<_, _>>(),
            )
        };
        let answer = match (question["type"].as_str().unwrap(), &question["criteria"]) {
            ("choice", Value::Object(options)) => {
                let (choice, _, p) = spread(options.keys().cloned().collect());
                json!({"type": "choice", "choice": choice, "probabilities": p})
            }
            ("score", Value::Array(levels)) => {
                let (_, score, p) = spread((0..levels.len()).map(|i| i.to_string()).collect());
                json!({"type": "score", "score": score, "probabilities": p})
            }
            _ => {
                let named = text.contains(id.rsplit('.').next().unwrap());
                json!({"type": "noul", "noul": if named { sure } else { 1.0 - sure }})
            }
        };
        answers.insert(id.clone(), answer);
    }
    Ok(Json(json!({"model": "puppet", "answers": answers})))
}
