//! `adjure learn`, and the whole loop with the built-in model behind a server.

use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Desk, SPAM};
use crate::serve::Server;

fn bounded() -> String {
    SPAM.replace("min_confidence = 0.5", "max_error = 0.05")
}

/// The puppet is right about these, but for half of those that it is unsure of.
fn labels(rows: usize) -> String {
    let row = |n: usize| match n % 10 {
        0 | 1 => format!("unsure {n},{}\n", n.is_multiple_of(2)),
        2..6 => format!("spam {n},true\n"),
        _ => format!("hello {n},false\n"),
    };
    String::from("text,label\n") + &(0..rows).map(row).collect::<String>()
}

#[test]
fn a_remote_model_is_certified_and_no_answer_is_paid_for_twice() {
    let desk = Desk::new();
    desk.write("spam.toml", bounded());
    desk.run("learn spam.toml").exits(2).says("no labels");
    desk.write("few.csv", labels(40));
    desk.run("learn spam.toml --labels few.csv --require-certificate")
        .exits(1)
        .says("Not certified")
        .says("adjure review sample spam.toml --input ROWS -n ");

    desk.write("all.csv", labels(400));
    let learn = "learn spam.toml --labels all.csv --require-certificate";
    desk.run(learn)
        .exits(0)
        .says("the model, calibrated")
        .says("Certified:");
    let file = desk.read("spam.learned");
    desk.run(learn).exits(0);
    desk.run("learn spam.toml")
        .exits(2)
        .says("labels that are not in the ledger");
    desk.run("eval spam.toml --labels few.csv --report page.html")
        .exits(0)
        .says("given 40 of these 40 rows");
    desk.run("eval spam.toml --labels few.csv --report spam.learned")
        .exits(2)
        .says("would replace");
    assert!(desk.read("page.html").contains("figures are too good"));
    let findings = desk.run("eval spam.toml --labels all.csv --json").exits(0);
    assert_eq!(findings.json()[0]["gate"]["acted"], 320);
    assert_eq!((desk.read("spam.learned"), desk.asked()), (file, 400));
    assert!(!desk.path("adjure.db").exists());

    desk.run("decide spam.toml 'more spam' --expect block")
        .exits(0);
    desk.run("decide spam.toml 'unsure again'")
        .exits(3)
        .says("certified threshold");
}

#[test]
fn a_stale_or_damaged_file_is_named_by_every_command_that_would_use_it() {
    let desk = Desk::new();
    desk.write("rows.csv", labels(40));
    desk.run("learn spam.toml --labels rows.csv").exits(0);
    desk.write("spam.toml", SPAM.replace("unwanted", "junk"));
    let lines = [
        "decide spam.toml spam",
        "decide spam.toml --input rows.csv",
        "eval spam.toml --labels rows.csv",
        "check spam.toml",
    ];
    for line in lines {
        desk.run(line)
            .exits(0)
            .says("`spam` changed since learning");
    }
    desk.write("spam.learned", "{}");
    for line in lines.into_iter().chain(["serve spam.toml --listen 0"]) {
        desk.run(line)
            .exits(1)
            .says("`spam.learned`: it is damaged");
    }
}

const DESK: &str = r#"
[questions.team]
type = "choice"
instructions = "Which team should answer?"
criteria = { red = "Money", green = "Orders", blue = "Other" }

[gate]
max_error = 0.05
audit = 0.5
"#;

const TEAMS: [&str; 3] = ["red", "green", "blue"];
const TROUBLES: [[&str; 4]; 3] = [
    [
        "I was charged twice",
        "my invoice is wrong",
        "the refund never came",
        "my card was declined",
    ],
    [
        "my parcel is late",
        "the box came damaged",
        "the courier lost it",
        "tracking has stalled",
    ],
    [
        "I cannot sign in",
        "my password was refused",
        "my account is locked",
        "the code never works",
    ],
];
const OPENINGS: [&str; 6] = [
    "Hello,",
    "Good morning,",
    "Sorry, but",
    "Once more",
    "Sadly",
    "Dear shop,",
];
const TIMES: [&str; 6] = [
    "today",
    "yesterday",
    "on Monday",
    "this week",
    "last night",
    "again",
];
const CLOSINGS: [&str; 5] = [
    "Please help.",
    "Thanks.",
    "What now?",
    "Call me.",
    "Can you check?",
];

/// One of 2,160 messages, in a scattered order, and its team.
fn message(n: usize) -> (String, &'static str) {
    let n = n * 977 % 2160;
    let (team, trouble) = (TEAMS[n % 3], TROUBLES[n % 3][n / 3 % 4]);
    let (opening, time, closing) = (OPENINGS[n / 12 % 6], TIMES[n / 72 % 6], CLOSINGS[n / 432]);
    (format!("{opening} {trouble} {time}. {closing}"), team)
}

impl Server {
    fn call(&self, path: &str, body: Value) -> Value {
        let response = self.post(path, &body.to_string());
        assert!(response.starts_with("HTTP/1.1 200"), "{response}");
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    /// Decides the messages, answers every review and audit, and counts those automated.
    fn work(&self, messages: impl Iterator<Item = (String, &'static str)>) -> usize {
        let is_automated = |(text, team): &(String, &str)| {
            let record = self.call("/api/decide/desk", json!({"input": text}));
            if record["queued"].is_string() {
                let path = format!("/api/records/{}/review", record["id"].as_str().unwrap());
                self.call(&path, json!({"verdict": "edit", "values": {"team": team}}));
            }
            record["status"] == "decided"
        };
        messages.filter(is_automated).count()
    }

    fn shows(&self, words: &str) -> bool {
        // Longer than a look at the file or the ledger is good for.
        std::thread::sleep(Duration::from_millis(250));
        self.get("/overview").contains(words)
    }
}

#[test]
fn reviews_raise_automation_until_a_shift_withdraws_the_certificate() {
    let desk = Desk::new();
    desk.write("desk.toml", DESK);
    let server = Server::start(desk.command("serve desk.toml"));
    assert!(server.shows("None yet."));
    assert_eq!(server.work((0..250).map(message)), 0);

    // The server answers all along, while its file is written and picked up.
    let learning = desk
        .command("learn desk.toml --require-certificate")
        .spawn();
    let question = json!({"type": "choice", "instructions": "Who?",
        "criteria": {"blue": "Money", "green": "Orders", "red": "Other"}});
    let request = json!({"model": "desk", "state": "Sadly my invoice is wrong.", "questions": {"q": question}});
    let pick = || server.call("/v1/systemone", request.clone())["answers"]["q"]["choice"].clone();
    let mut learning = learning.unwrap();
    while learning.try_wait().unwrap().is_none() {
        pick();
    }
    let learned = crate::harness::Ran::from(learning.wait_with_output().unwrap());
    learned.exits(0).says("250 reviews").says("a head alone");
    assert!(server.shows("In force."));
    assert!(server.work((250..350).map(message)) >= 90);

    // The head, not the client's descriptions, answers on both protocols.
    assert_eq!(pick(), "red");
    let choices = TEAMS.map(|team| json!({"value": team}));
    let question = json!({"type": "choice", "instructions": "Who?", "choices": choices});
    let request =
        json!({"model": "desk", "input": "My account is locked.", "questions": [question]});
    assert_eq!(
        server.call("/v1/decisions", request)["answers"][0]["choice"],
        "blue"
    );

    // Inputs of another kind go to a person, with no label needed to notice them.
    let strange = |n| {
        (
            format!("Bake the bread for {n} minutes in a hot oven."),
            "blue",
        )
    };
    assert_eq!(server.work((20..40).map(strange)), 0);
    assert!(server.shows("Recent inputs have drifted") && !server.shows("was withdrawn"));

    // Familiar words that now call for another team show only in audits.
    let moved = (350..650).map(message).filter(|(_, team)| *team == "green");
    server.work(moved.map(|(text, _)| (text, "red")));
    assert!(server.shows("was withdrawn"));
    assert_eq!(server.work((650..670).map(message)), 0);
    desk.run("decide desk.toml 'Hello, my parcel is late today. Thanks.'")
        .exits(3)
        .says("the certificate was withdrawn");
}
