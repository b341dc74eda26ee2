//! `adjure review`

use std::collections::HashSet;

use serde_json::json;

use crate::harness::{Desk, SPAM};

/// Decides `text`, which must go to review, and gives the short id.
pub fn pending(desk: &Desk, text: &str) -> String {
    let ids = desk
        .run(&format!("decide spam.toml '{text}' --json"))
        .exits(3)
        .each("id");
    ids[0].as_str().unwrap()[28..].into()
}

#[test]
fn a_queue_is_worked_to_its_end() {
    let desk = Desk::new();
    desk.run("review list")
        .exits(2)
        .says("there is no ledger at `adjure.db`");
    let [a, b, c] =
        ["unsure spam", "unsure spam too", "unsure ham"].map(|text| pending(&desk, text));
    desk.run("review list")
        .exits(0)
        .says(&a)
        .says("block?")
        .says("unsure ham");
    assert_eq!(
        desk.run("review list --proposed allow --json")
            .each("input"),
        json!(["unsure ham"])
    );
    desk.run("review list --decision spma")
        .exits(2)
        .says("did you mean `spam`?");

    desk.run("review show --reviewer day")
        .exits(0)
        .says(&format!("adjure review approve {a}"));
    desk.run("review --reviewer night show")
        .exits(0)
        .says("│ unsure spam too");
    desk.run(&format!("review show {a} --reviewer night"))
        .says("day has this review open");

    desk.run(&format!("review approve {a} --reviewer day"))
        .exits(0)
        .says("decided by day: block");
    let edited = desk
        .run(&format!(
            "review edit {b} spam=No --note 'a receipt' --json"
        ))
        .exits(0);
    assert_eq!(edited.each("action"), json!(["allow"]));
    assert_eq!(edited.json()[0]["resolution"]["note"], "a receipt");
    let partly = desk.run(&format!("review reject {a} {c}")).exits(1);
    partly
        .says("already decided by `day`")
        .says(&format!("{c} rejected"));
    desk.run("review list")
        .exits(0)
        .says("Nothing awaits review.");
}

#[test]
fn a_refused_review_says_why_and_changes_nothing() {
    let desk = Desk::new();
    desk.write("spam.toml", format!("review.reviewers = ['day']\n{SPAM}"));
    let id = pending(&desk, "unsure");
    for (words, cause) in [
        ("approve ID --reviewer night", "its reviewers are `day`"),
        (
            "approve ID 0123456789 --reviewer day",
            "there is no record `0123456789`",
        ),
        ("edit ID spma=no --reviewer day", "did you mean `spam`?"),
        ("edit ID spam=perhaps --reviewer day", "`perhaps`"),
        ("edit ID spam=no spam=yes --reviewer day", "given twice"),
        ("edit ID spam", "write it like"),
    ] {
        desk.run(&format!("review {}", words.replace("ID", &id)))
            .exits(2)
            .says(cause);
    }
    desk.run("review show --reviewer night")
        .exits(0)
        .says("assigned to");
    assert_eq!(
        desk.run("review list --json").each("status"),
        json!(["pending"])
    );
}

#[test]
fn a_waiting_decide_gets_the_answer() {
    let desk = Desk::new();
    desk.run("decide spam.toml ham").exits(0);
    let waiter = desk
        .command("decide spam.toml 'unsure spam' --wait 60 --expect allow")
        .spawn()
        .unwrap();
    let id = (0..1000).find_map(|_| {
        Some(
            desk.run("review list --json").each("id")[0]
                .as_str()?
                .to_owned(),
        )
    });
    desk.run(&format!("review edit {} spam=no", id.unwrap()))
        .exits(0);
    assert!(waiter.wait_with_output().unwrap().status.success());
}

#[test]
fn the_next_command_applies_a_timeout() {
    let desk = Desk::new();
    desk.write(
        "spam.toml",
        format!("review = {{ timeout = '1ms', on_timeout = 'reject' }}\n{SPAM}"),
    );
    let id = pending(&desk, "unsure");
    desk.run(&format!("review approve {id}"))
        .exits(1)
        .says("already rejected");
    assert_eq!(
        desk.run("log --json").each("decided_by"),
        json!(["timeout_default"])
    );
}

#[test]
fn samples_are_blind_random_and_never_repeat() {
    let desk = Desk::new();
    let rows: String = (0..200).map(|n| format!("spam {}\n", n % 100)).collect();
    desk.write("rows.csv", format!("text\n{rows}"));
    let sample = |n| {
        desk.run(&format!(
            "review sample spam.toml --input rows.csv -n {n} --json"
        ))
        .exits(0)
    };
    let first = sample(30).json();
    assert_eq!((first.len(), desk.asked()), (30, 30));
    assert!(
        first
            .iter()
            .all(|record| record["proposed"].is_null() && record["queued"] == "sample")
    );
    let number = |record: &serde_json::Value| {
        record["input"].as_str().unwrap()[5..]
            .parse::<u32>()
            .unwrap()
    };
    assert!(first.iter().any(|record| number(record) >= 50));
    let rest = sample(100).says("only 70 distinct rows").json();
    assert_eq!(
        first
            .iter()
            .chain(&rest)
            .map(number)
            .collect::<HashSet<_>>()
            .len(),
        100
    );

    for command in [
        "review list",
        "review list --json",
        "review show",
        "review show --json",
    ] {
        assert!(
            !desk.run(command).exits(0).stdout.contains("block"),
            "{command}"
        );
    }
    let id = first[0]["id"].as_str().unwrap();
    desk.run(&format!("review show {id}"))
        .says("Is it unwanted?")
        .says("spam=VALUE");
    desk.run(&format!("review approve {id}"))
        .exits(2)
        .says("blind");
    desk.run(&format!("review edit {id} spam=no"))
        .exits(0)
        .says("allow, where the model proposed block");
}
