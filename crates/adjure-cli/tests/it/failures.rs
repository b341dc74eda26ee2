//! Bad input and bad luck get a message that names the cause and the place, and lose nothing.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::harness::{Desk, Ran, SPAM};

#[test]
fn a_broken_decision_file_is_shown_at_its_line() {
    let desk = Desk::new();
    desk.write(
        "typo.toml",
        SPAM.replace("min_confidence", "min_confidense")
            .replace('\n', "\r\n"),
    );
    for command in ["check typo.toml", "decide typo.toml hello"] {
        desk.run(command)
            .exits(2)
            .says("`typo.toml`: line 8")
            .says("8 │ min_confidense = 0.5");
    }
    desk.run("check absent.toml").exits(2).says("`absent.toml`");
}

#[test]
fn a_missing_column_is_named_before_any_work() {
    let desk = Desk::new();
    desk.write("rows.csv", "id;message\n1;hello\n");
    desk.run("decide spam.toml --input rows.csv").exits(2).says(
        "`rows.csv`: there is no column `text`; the columns are `id`, `message`; name the column to read with `--column`",
    );
    assert!(!desk.path("adjure.db").exists());
    desk.run("decide spam.toml --input rows.csv --column message")
        .exits(0);

    let by_plan = SPAM.replace("when = \"spam\"", "when = \"spam && !has(input.plan)\"");
    desk.write("plan.toml", format!("input.keep = 'plan'\n{by_plan}"));
    desk.run("decide plan.toml --input rows.csv --column message")
        .exits(2)
        .says("no column `plan`");
}

#[test]
fn a_cut_off_download_is_named_and_not_kept() {
    let hub = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", hub.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in hub.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let body = if request.first().is_some_and(|line| line.starts_with("GET")) {
                "{\"cut"
            } else {
                ""
            };
            let (commit, tag) = ("a".repeat(40), "b".repeat(40));
            let _ = write!(
                stream,
                "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 1000\r\netag: \"{tag}\"\r\nx-repo-commit: {commit}\r\n\r\n{body}"
            );
        }
    });
    let desk = Desk::new();
    let run = |line| {
        let mut command = desk.command(line);
        command
            .env("HF_ENDPOINT", &url)
            .env("HF_HOME", desk.path("hub"))
            .env("HF_HUB_CACHE", desk.path("hub"));
        Ran::from(
            command
                .env_remove("HF_HUB_OFFLINE")
                .env_remove("HF_TOKEN")
                .output()
                .unwrap(),
        )
    };
    run("models pull")
        .exits(1)
        .says("`config.json`")
        .says("cut off");
    let listed = run("models list --json").exits(0);
    assert_eq!(listed.each("folder"), serde_json::json!([null, null]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_under_the_output_loses_no_record() {
    let desk = Desk::new();
    desk.write("rows.csv", "text\nhello\n");
    desk.run("decide spam.toml --input rows.csv").exits(0);
    desk.run("decide spam.toml --input rows.csv --output /dev/full")
        .exits(1)
        .says("cannot write `/dev/full`: No space left");
    desk.run("decide spam.toml --input rows.csv --resume")
        .exits(0);
    assert_eq!(desk.asked(), 1);
}

/// A limit on the size of files stands in for the end of the disk.
#[cfg(unix)]
#[test]
fn a_full_disk_under_the_ledger_loses_no_record() {
    let desk = Desk::new();
    let rows: String = (0..400)
        .map(|i| format!("{i} {}\n", "word ".repeat(1000)))
        .collect();
    desk.write("rows.csv", format!("text\n{rows}"));
    desk.run("decide spam.toml first").exits(0);
    let line =
        "trap '' XFSZ; ulimit -f 3000; exec \"$ADJURE\" decide spam.toml --input rows.csv --json";
    let cut = Ran::from(desk.program("sh").args(["-c", line]).output().unwrap());
    let printed = cut.exits(1).says("adjure.db").json();
    assert!((1..400).contains(&printed.len()), "{} rows", printed.len());
    let whole = desk
        .run("decide spam.toml --input rows.csv --json --resume")
        .exits(0)
        .json();
    assert_eq!((&whole[..printed.len()], whole.len()), (&printed[..], 400));
}
