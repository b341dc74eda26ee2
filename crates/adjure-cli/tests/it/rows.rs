//! `decide --input`

use std::io::{BufRead, BufReader};
use std::sync::atomic::Ordering;

use serde_json::json;

use crate::harness::{Desk, Ran, SPAM};

#[test]
fn a_table_keeps_its_columns_and_gains_the_decisions() {
    let desk = Desk::new();
    desk.write(
        "rows.csv",
        "Ticket,Text,,Text (3)\n007,=spam(),-5,\n008,unsure,,b\n",
    );
    let ran = desk.run("decide spam.toml --input rows.csv --output out.csv --dry-run");
    ran.exits(0).says("2 rows").says("1 decided, 1 pending");
    let without_id = |line: &str| {
        line.split(',')
            .filter(|cell| cell.len() != 36)
            .collect::<Vec<_>>()
            .join(",")
    };
    assert_eq!(
        desk.read("out.csv")
            .lines()
            .map(without_id)
            .collect::<Vec<_>>(),
        [
            "Ticket,Text,,Text (3),adjure_id,adjure_status,adjure_action,adjure_spam,adjure_error",
            "007,'=spam(),-5,,decided,block,true,",
            "008,unsure,,b,pending,,false,",
        ]
    );
}

#[test]
fn json_rows_with_different_keys_lose_none() {
    let desk = Desk::new();
    let rows = "{\"text\": \"a\"}\n{\"text\": \"b\", \"late\": [1]}\n";
    desk.write("rows.jsonl", rows);
    desk.run("decide spam.toml --input rows.jsonl")
        .exits(0)
        .says("text,late,adjure_id")
        .says("b,[1],");
    desk.pipe("decide spam.toml --input -", rows)
        .exits(2)
        .says("`late`");
    let ran = desk
        .pipe("decide spam.toml --input - --format jsonl", rows)
        .exits(0);
    assert_eq!(ran.each("late"), json!([null, [1]]));
}

#[test]
fn long_ids_in_json_keep_their_digits() {
    let desk = Desk::new();
    let row = r#"{"text": "late", "parcel": 9400111899223197428490}"#;
    for (name, rows) in [
        ("lines.jsonl", row.to_owned()),
        ("list.json", format!("[{row}]")),
        ("wrapped.json", format!("{{\n\"rows\": [{row}]}}")),
    ] {
        desk.write(name, rows);
        desk.run(&format!("decide spam.toml --input {name}"))
            .exits(0)
            .says("late,9400111899223197428490,");
    }
}

/// A decision that keeps the fields in `keep`, and blocks `when` it says.
fn blocking(keep: &str, when: &str) -> String {
    let rules = SPAM.replace(r#"when = "spam""#, &format!("when = {when:?}"));
    format!("input.keep = {keep}\n{rules}")
}

#[test]
fn a_rule_still_reads_a_long_number_as_a_number() {
    let desk = Desk::new();
    desk.write("wei.toml", blocking("['wei']", "input.wei > 1000"));
    let input = r#"'{"text": "hello", "wei": 25000000000000000000001}'"#;
    desk.run(&format!("decide wei.toml {input} --json --expect block"))
        .exits(0)
        .says("25000000000000000000001");
}

#[test]
fn rows_that_a_rule_tells_apart_share_no_record() {
    let desk = Desk::new();
    desk.write("plan.toml", blocking("['plan']", "input.plan == ''"));
    desk.write(
        "rows.json",
        r#"[{"text": "a", "plan": null}, {"text": "a"}]"#,
    );
    let ran = desk.run("decide plan.toml --input rows.json --json");
    assert_eq!(ran.exits(1).each("status"), json!(["decided", "failed"]));
}

#[test]
fn a_flattened_object_is_not_taken_to_be_absent() {
    let desk = Desk::new();
    desk.write("rows.csv", "text,user,user.vip\na,,yes\n");
    let run = |keep: &str| {
        desk.write("vip.toml", blocking(keep, "has(input.user.vip)"));
        desk.run("decide vip.toml --input rows.csv")
    };
    run("['user']").exits(1).says("`user.vip` is not");
    run("['user.vip']").exits(0).says("block");
    run("['user', 'user.vip']").exits(0).says("block");
}

#[test]
fn rows_come_out_in_their_order() {
    let desk = Desk::new();
    let texts: Vec<String> = (0..600).map(|i| format!("text {i}")).collect();
    desk.write("rows.csv", format!("text\n{}", texts.join("\n")));
    let ran = desk
        .run("decide spam.toml --input rows.csv --json")
        .exits(0);
    assert_eq!(ran.each("input"), json!(texts));
}

#[test]
fn a_bad_row_fails_alone() {
    let desk = Desk::new();
    desk.write(
        "rows.csv",
        b"id,text\n1,spam\n2, \n3,a,b\n4,caf\xe9\n5,outage\n6,hello\n",
    );
    let ran = desk
        .run("decide spam.toml --input rows.csv --format jsonl")
        .exits(1);
    assert_eq!(
        ran.each("adjure_action"),
        json!(["block", null, null, null, null, "allow"])
    );
    ran.says("2 decided, 4 failed")
        .says("row 3: there is nothing to judge in `text`")
        .says("row 4: it has 3 cells and the header has 2")
        .says("row 5: it is not UTF-8");
}

#[test]
fn a_model_that_is_down_stops_the_run() {
    let desk = Desk::new();
    desk.write("rows.csv", format!("text\n{}", "outage\n".repeat(2000)));
    desk.run("decide spam.toml --input rows.csv --output out.csv")
        .exits(1);
    assert!(desk.asked() < 1000 && !desk.path("out.csv").exists());
}

#[test]
fn a_row_is_reused_by_its_id_its_input_and_the_version() {
    let desk = Desk::new();
    desk.write("spam.toml", format!("input.id = 'ticket'\n{SPAM}"));
    let ids = |rows: &str| {
        desk.write("rows.csv", rows);
        desk.run("decide spam.toml --input rows.csv --json")
            .exits(0)
            .each("id")
    };
    let first = ids("ticket,text,state\n1,a,new\n2,a,new\n");
    assert_ne!(first[0], first[1]);
    let second = ids("state;Text;Ticket\nold;a;2\nold;a;1\nold;b;1\n");
    assert_eq!(
        (&second[0], &second[1], desk.asked()),
        (&first[1], &first[0], 3)
    );
    desk.write(
        "spam.toml",
        format!("input.id = 'ticket'\n{}", SPAM.replace("0.5", "0.6")),
    );
    assert_ne!(ids("ticket,text\n1,a\n")[0], first[0]);
}

#[test]
fn without_an_id_a_row_is_known_by_all_its_cells() {
    let desk = Desk::new();
    desk.write("rows.csv", "from,text\na,hello\nb,hello\n");
    desk.run("decide spam.toml --input rows.csv --output out.csv")
        .exits(0);
    let again = desk
        .run("decide spam.toml --input out.csv")
        .exits(0)
        .says("2 records from the ledger");
    assert_eq!((again.stdout, desk.asked()), (desk.read("out.csv"), 2));
}

#[test]
fn waits_for_every_review() {
    let desk = Desk::new();
    desk.write(
        "brief.toml",
        format!("{SPAM}[review]\ntimeout = '300ms'\non_timeout = 'approve'"),
    );
    desk.write("rows.csv", "text\nunsure spam\nhello\n");
    let ran = desk
        .run("decide brief.toml --input rows.csv --json --wait")
        .exits(0);
    assert_eq!(ran.each("action"), json!(["block", "allow"]));
}

#[test]
fn after_a_crash_no_row_is_decided_twice() {
    let desk = Desk::new();
    desk.write("rows.csv", "text\none\ntwo\nstall\n");
    desk.run("decide spam.toml --input rows.csv --resume")
        .exits(2)
        .says("no ledger");
    desk.write("out.csv", "kept");
    let mut child = desk
        .command("decide spam.toml --input rows.csv --output out.csv --json")
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let printed: Vec<String> = lines.by_ref().take(2).map(Result::unwrap).collect();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(desk.read("out.csv"), "kept");

    desk.puppet.released.store(true, Ordering::SeqCst);
    let ran = desk
        .run("decide spam.toml --input rows.csv --output out.csv --json --resume")
        .exits(0);
    assert_eq!(ran.stdout.lines().take(2).collect::<Vec<_>>(), printed);
    assert_eq!(desk.read("out.csv").lines().count(), 4);
    assert!(!desk.path("out.csv.partial").exists());
}

#[cfg(unix)]
#[test]
fn an_interrupt_says_how_to_go_on() {
    let desk = Desk::new();
    desk.write("rows.csv", "text\none\nstall\n");
    let mut child = desk
        .command("decide spam.toml --input rows.csv --json")
        .spawn()
        .unwrap();
    BufReader::new(child.stdout.as_mut().unwrap())
        .read_line(&mut String::new())
        .unwrap();
    desk.program("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .status()
        .unwrap();
    Ran::from(child.wait_with_output().unwrap())
        .exits(1)
        .says("interrupted")
        .says("--resume");
}

#[test]
fn the_output_never_replaces_the_input() {
    let desk = Desk::new();
    desk.write("rows.csv", "text\nhello\n");
    desk.run("decide spam.toml --input rows.csv --output ./rows.csv")
        .exits(2)
        .says("would replace");
    desk.write("out.csv.partial", "text\nhello\n");
    for flags in [
        "-i out.csv.partial -o out.csv",
        "-i rows.csv -o new.csv --ledger new.csv",
    ] {
        desk.run(&format!("decide spam.toml {flags}"))
            .exits(2)
            .says("would replace");
    }
    assert_eq!(desk.read("rows.csv"), "text\nhello\n");
}

#[test]
fn a_text_cannot_drive_the_terminal() {
    let desk = Desk::new();
    desk.write("rows.csv", "text\nhi \x1b]0;owned\x07 \u{9b}2J\n");
    for format in ["--format list", "--format csv", "--json"] {
        let mut command = desk.command(&format!("decide spam.toml --input rows.csv {format}"));
        let ran = Ran::from(command.env("CLICOLOR_FORCE", "1").output().unwrap()).says("owned");
        assert!(!ran.stdout.contains("\x1b]") && !ran.stdout.contains(['\x07', '\u{9b}']));
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let desk = Desk::new();
    desk.write("rows.csv", "text\nstall\n");
    let mut child = desk
        .command("decide spam.toml --input rows.csv --json")
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    desk.puppet.released.store(true, Ordering::SeqCst);
    assert_eq!(
        Ran::from(child.wait_with_output().unwrap()).exits(1).stderr,
        ""
    );
}

#[test]
fn an_output_read_again_is_the_same_rows() {
    let desk = Desk::new();
    desk.write("rows.csv", "id,text\n007,=1+1 spam\n8,- café\n");
    desk.run("decide spam.toml --input rows.csv --output out.csv")
        .exits(0);
    assert!(desk.read("out.csv").contains("007,'=1+1 spam,"));
    desk.run("decide spam.toml --input out.csv --output out.xlsx")
        .exits(0);
    let ran = desk
        .run("decide spam.toml --input out.xlsx --format jsonl")
        .exits(0);
    assert_eq!(ran.each("id"), json!(["007", "8"]));
    assert_eq!(ran.each("text"), json!(["=1+1 spam", "- café"]));
    assert_eq!(ran.each("adjure_action"), json!(["block", "allow"]));
    assert_eq!(desk.asked(), 2);
}

#[test]
fn a_damaged_row_stays_failed_when_the_output_is_read_again() {
    let desk = Desk::new();
    desk.write("rows.csv", "id,text,plan\n1,Hello, this is spam,pro\n");
    desk.run("decide spam.toml --input rows.csv --output out.csv")
        .exits(1);
    desk.run("decide spam.toml --input out.csv --output again.csv")
        .exits(1)
        .says("mend the row");
    desk.run("decide spam.toml --input again.csv").exits(1);
    assert_eq!(desk.asked(), 0);
}

#[test]
fn a_text_too_long_for_a_sheet_is_not_cut() {
    let desk = Desk::new();
    desk.write("rows.csv", format!("text\n{}\n", "word ".repeat(7000)));
    desk.run("decide spam.toml --input rows.csv --output out.xlsx")
        .exits(1)
        .says("write a `.csv` file");
    assert!(!desk.path("out.xlsx").exists() && !desk.path("out.xlsx.partial").exists());
}
