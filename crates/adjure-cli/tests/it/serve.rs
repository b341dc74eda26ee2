//! `adjure serve` as a process. Its routes are tested in `adjure-server`.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, ChildStderr, Command};
use std::sync::atomic::Ordering;

use crate::harness::{Desk, SPAM};

const KEY: &str = "0123456789abcdef";

pub struct Server {
    process: Child,
    log: Lines<BufReader<ChildStderr>>,
    address: String,
}

impl Server {
    pub fn start(mut command: Command) -> Self {
        let mut process = command.args(["--listen", "0"]).spawn().unwrap();
        let mut server = Self {
            log: BufReader::new(process.stderr.take().unwrap()).lines(),
            address: String::new(),
            process,
        };
        server.address = server.logs("listening on http://");
        server
    }

    /// What follows `words` in the next line of the log that has them.
    fn logs(&mut self, words: &str) -> String {
        let rest = |line: String| Some(line.split_once(words)?.1.to_owned());
        self.log.find_map(|line| rest(line.unwrap())).expect(words)
    }

    fn send(&self, path: &str, body: &str) -> TcpStream {
        self.request("POST", path, body)
    }

    fn request(&self, method: &str, path: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let head = format!("host: localhost\r\nconnection: close\r\nauthorization: Bearer {KEY}");
        let length = body.len();
        let request =
            format!("{method} {path} HTTP/1.1\r\n{head}\r\ncontent-length: {length}\r\n\r\n{body}");
        stream.write_all(request.as_bytes()).unwrap();
        stream
    }

    pub fn get(&self, path: &str) -> String {
        response(self.request("GET", path, ""))
    }

    pub fn post(&self, path: &str, body: &str) -> String {
        response(self.send(path, body))
    }

    /// Sends SIGTERM while a decision is waiting for its model.
    #[cfg(unix)]
    fn terminate_while_deciding(&mut self) -> TcpStream {
        let waiting = self.send("/api/decide/spam", r#"{"input": "stall"}"#);
        // Connections are accepted in order, so once this is answered the first is in.
        self.post("/api/decide/spam", r#"{"input": "hello"}"#);
        self.terminate();
        self.logs("finishing the requests in progress");
        waiting
    }

    #[cfg(unix)]
    fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.process.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

fn response(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    text
}

#[test]
fn a_bad_start_is_refused_before_a_ledger_is_made() {
    let desk = Desk::new();
    desk.write("keys.txt", "[app]\nrole = 'boss'");
    std::fs::create_dir(desk.path("empty")).unwrap();
    for (line, words) in [
        ("serve --listen 0.0.0.0:0", "needs keys"),
        ("serve --listen nonsense", "`127.0.0.1:8787`"),
        ("serve --keys keys.txt", "needs a `role`"),
        ("serve --keys missing.toml", "cannot read the keys file"),
        ("serve empty", "holds no `.toml`"),
        ("serve missing.toml", "cannot read"),
    ] {
        desk.run(line).exits(2).says(words);
    }
    assert!(!desk.path("adjure.db").exists());

    desk.write("twin.toml", format!("name = 'spam'\n{SPAM}"));
    desk.run("serve . --listen 0")
        .exits(2)
        .says("two decisions are called `spam`");
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let line = format!("serve spam.toml --listen {}", taken.local_addr().unwrap());
    desk.run(&line).exits(1).says("cannot listen on");
}

#[test]
fn a_folder_is_served_without_its_keys_file_and_the_aliases_follow_the_model() {
    let desk = Desk::new();
    desk.write("other.toml", SPAM);
    desk.write(".hidden.toml", "not a decision");
    desk.write("keys.toml", format!("[app]\nrole = 'ask'\nkey = '{KEY}'"));
    let server = Server::start(desk.command("serve . --keys keys.toml --model system-one:puppet"));
    for path in ["/api/decide/spam", "/api/decide/other"] {
        assert!(
            server
                .post(path, r#"{"input": "spam"}"#)
                .contains(r#""action":"block""#)
        );
    }
    let question = r#"{"type": "predicate", "instructions": "Is it?"}"#;
    let body = format!(r#"{{"model": "gpt-6-luna", "input": "hi", "questions": [{question}]}}"#);
    assert!(
        server
            .post("/v1/decisions", &body)
            .contains(r#""model":"puppet""#)
    );
}

#[test]
fn a_failure_is_logged_under_the_requests_id_without_the_input() {
    let desk = Desk::new();
    let mut server = Server::start(desk.command("serve spam.toml"));
    let response = server.post("/api/decide/spam", r#"{"input": "outage"}"#);
    assert!(response.starts_with("HTTP/1.1 503"), "{response}");
    let id = response
        .lines()
        .find_map(|line| line.strip_prefix("x-request-id: "));
    let warning = server.logs("WARN");
    assert!(
        warning.contains(id.unwrap()) && !warning.contains("outage"),
        "{warning}"
    );
}

#[cfg(unix)]
#[test]
fn sigterm_finishes_what_was_accepted() {
    let desk = Desk::new();
    let mut server = Server::start(desk.command("serve spam.toml"));
    let waiting = server.terminate_while_deciding();
    desk.puppet.released.store(true, Ordering::SeqCst);
    assert!(response(waiting).contains(r#""action":"allow""#));
    assert!(server.process.wait().unwrap().success());
    assert!(!desk.path("adjure.db-wal").exists());
}

#[cfg(unix)]
#[test]
fn a_second_signal_stops_at_once() {
    let desk = Desk::new();
    let mut server = Server::start(desk.command("serve spam.toml"));
    let _waiting = server.terminate_while_deciding();
    server.terminate();
    assert_eq!(server.process.wait().unwrap().code(), Some(1));
}

#[cfg(unix)]
#[test]
fn idle_connections_make_way_when_descriptors_run_short() {
    let desk = Desk::new();
    let mut shell = desk.program("sh");
    shell.args([
        "-c",
        r#"ulimit -n 150; exec "$ADJURE" serve spam.toml "$@""#,
        "sh",
    ]);
    let server = Server::start(shell);
    // That leaves room for 22 connections.
    let _idle: Vec<_> = (0..22)
        .map(|_| TcpStream::connect(&server.address).unwrap())
        .collect();
    let burst = (0..200).map(|_| server.send("/api/decide/spam", r#"{"input": "hello"}"#));
    for stream in burst.collect::<Vec<_>>() {
        assert!(response(stream).starts_with("HTTP/1.1 200"));
    }
}
