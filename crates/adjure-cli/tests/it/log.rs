//! `adjure log`

use serde_json::json;

use crate::harness::Desk;
use crate::review::pending;

/// A ledger with one automatic decision, one edited, and one pending.
fn filled() -> (Desk, String) {
    let desk = Desk::new();
    desk.run("decide spam.toml '=spam() \x1b[2J'").exits(0);
    let id = pending(&desk, "unsure spam xylophone");
    desk.run(&format!(
        "review edit {id} spam=no --reviewer day --note harmless"
    ))
    .exits(0);
    pending(&desk, "unsure ham");
    (desk, id)
}

#[test]
fn records_are_listed_filtered_and_shown() {
    let (desk, id) = filled();
    let listed = desk
        .run("log")
        .exits(0)
        .says("decided by human")
        .says("allow?");
    assert!(!listed.stdout.contains('\x1b'));
    desk.run("log -n 1").says("There are more");
    for (filter, count) in [
        ("", 3),
        ("-n 2", 2),
        ("--status Pending", 1),
        ("--decision spam --proposed block", 2),
        ("--search harmless", 1),
        ("--since 1h", 3),
        ("--until 1h", 0),
        ("--since 2001-02-03 --until 2999-01-01T00:00Z", 3),
    ] {
        assert_eq!(
            desk.run(&format!("log --json {filter}"))
                .exits(0)
                .json()
                .len(),
            count,
            "{filter}"
        );
    }
    desk.run("log --since soon").exits(2).says("`24h`");
    desk.run(&format!("log show {id}"))
        .exits(0)
        .says("│ unsure spam xylophone")
        .says("edit by day");
}

#[test]
fn an_export_has_whole_records_or_a_table() {
    let (desk, _) = filled();
    let mut newest_first = desk.run("log --json").json();
    newest_first.reverse();
    assert_eq!(desk.run("log export").exits(0).json(), newest_first);

    desk.run("log export --status decided --output out.csv")
        .exits(0)
        .says("Wrote 2 records");
    let mut table = csv::Reader::from_path(desk.path("out.csv")).unwrap();
    let rows: Vec<std::collections::HashMap<String, String>> =
        table.deserialize().map(Result::unwrap).collect();
    assert!(rows[0]["input"].starts_with("'=spam()"));
    let cells =
        ["proposed", "action", "reviewer", "note", "confidence.spam"].map(|name| &rows[1][name]);
    assert_eq!(cells, ["block", "allow", "day", "harmless", "0.25"]);
    assert_ne!(rows[0]["value.spam"], rows[1]["value.spam"]);
    desk.run("log export --since 2999-01-01 --output out.csv")
        .exits(2)
        .says("--replace");
    desk.run("log export --format csv --output adjure.db")
        .exits(2)
        .says("would replace");
}

#[test]
fn a_purge_by_id_leaves_no_copy() {
    let (desk, id) = filled();
    desk.run(&format!("log purge {id}"))
        .exits(0)
        .says("Purged 1 record.");
    assert_eq!(desk.run("log --json").json().len(), 2);
    for file in std::fs::read_dir(desk.path("")).unwrap() {
        let bytes = std::fs::read(file.unwrap().path()).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains("ylophone"));
    }
}

#[test]
fn a_purge_by_age_deletes_only_what_was_meant() {
    let (desk, _) = filled();
    desk.run("log purge").exits(2);
    desk.run("log purge --older-than 1ms")
        .exits(2)
        .says("3 records")
        .says("1 open review");
    desk.run("log --status pending purge --older-than 1ms --yes")
        .exits(2)
        .says("does not apply");
    desk.run("log purge --older-than 2999-01-01 --yes")
        .exits(2)
        .says("in the future");
    desk.run("log purge --older-than 90d")
        .exits(0)
        .says("Purged 0 records.");
    assert_eq!(
        desk.run("log purge --older-than 1ms --yes --json").json(),
        [json!({"purged": 3})]
    );
    desk.run("log").exits(0).says("The ledger is empty.");
}
