//! `compare`

use serde_json::json;

use crate::harness::{Desk, SPAM};

#[test]
fn shows_the_rows_that_flip_side_by_side() {
    let desk = Desk::new();
    desk.write(
        "wary.toml",
        SPAM.replace("[gate]", "threshold = 0.3\n[gate]"),
    );
    desk.write("rows.csv", "text\nspam\nunsure\nhello\n");
    let ran = desk
        .run("compare spam.toml wary.toml --input rows.csv --show 2 --output out.csv")
        .exits(0);
    assert!(
        ran.stdout.starts_with("row 3  unsure\n") && !ran.stdout.contains("hello"),
        "{ran:#?}"
    );
    ran.says("flips on 1 of 3 rows")
        .says("3 requests sent, 3 answered from the cache");
    let table = desk.read("out.csv");
    assert_eq!(
        table.lines().nth(2),
        Some("3,unsure,true,,allow,false,0.625,0.375,block,true,0.625,0.375")
    );
}

#[test]
fn labels_add_a_paired_test() {
    let desk = Desk::new();
    desk.write(
        "wary.toml",
        SPAM.replace("[gate]", "threshold = 0.3\n[gate]"),
    );
    desk.write(
        "labels.csv",
        format!(
            "text,spam\nhello,no\nunsure,no\n{}",
            "unsure,yes\n".repeat(9)
        ),
    );
    let line = "compare spam.toml wary.toml --labels labels.csv";
    desk.run(line).exits(0).says("0.021").says("better than A");
    let found = desk.run(&format!("{line} --json")).json().remove(0);
    let test = &found["questions"]["spam"][1]["test"];
    assert_eq!((&test["fixed"], &test["broken"]), (&json!(9), &json!(1)));
}

#[test]
fn another_type_of_question_is_judged_by_its_actions() {
    let desk = Desk::new();
    let choice = SPAM.replace("\"noul\"", "\"choice\"\ncriteria = ['fine', 'junk']");
    desk.write(
        "choice.toml",
        choice.replace("when = \"spam\"", "when = \"spam == 'junk'\""),
    );
    desk.write(
        "labels.csv",
        "text,spam\njunk,yes\nspam junk,yes\nfine,no\n",
    );
    let found = desk
        .run("compare spam.toml choice.toml --labels labels.csv --json")
        .exits(0)
        .json()
        .remove(0);
    assert_eq!(found["action"][1]["accuracy"]["value"], 1.0);
    assert_eq!(found["action"][1]["test"]["fixed"], 1);
}

#[test]
fn compares_models_and_needs_two_of_something() {
    let desk = Desk::new();
    desk.write("rows.csv", "text\nspam\n");
    desk.run("compare spam.toml --input rows.csv")
        .exits(2)
        .says("from 2 to 26");
    desk.run("compare spam.toml --input rows.csv --model system-one:a --model system-one:b")
        .exits(0)
        .says("system-one:b");
    assert_eq!(desk.asked(), 2);
}
