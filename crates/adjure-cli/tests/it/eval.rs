//! `eval`

use serde_json::{Value, json};

use crate::harness::Desk;

/// Six sure answers, of which one is wrong, and two unsure ones, of which one is.
const LABELS: &str = "text,label\nspam 1,yes\nspam 2,TRUE\nhello 3,0\nhello 4, No \nhello 5,false\n<b>hello</b>,1\nunsure spam,true\nunsure,true\n";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("labels.csv", LABELS);
    desk
}

fn found(desk: &Desk, file: &str) -> Value {
    desk.run(&format!("eval {file} --labels labels.csv --json"))
        .exits(0)
        .json()
        .remove(0)
}

#[test]
fn measures_each_question_and_the_gate() {
    let desk = desk();
    let found = found(&desk, "spam.toml");
    let (spam, gate) = (&found["questions"]["spam"], &found["gate"]);
    assert_eq!(spam["accuracy"]["value"], 0.75);
    assert_eq!(spam["balanced_accuracy"]["value"], 0.8);
    assert_eq!(
        spam["confusions"],
        json!([{"label": "true", "value": "false", "rows": 2}])
    );
    assert_eq!(spam["mistakes"][0]["row"], 7);
    assert_eq!((&gate["acted"], &gate["wrong"]), (&json!(6), &json!(1)));
    assert_eq!(
        (&gate["bars"][25]["acted"], &gate["bars"][26]["acted"]),
        (&json!(8), &json!(6))
    );
    assert_eq!(gate["misses"][0]["missed"]["value"], 0.2);
    assert!(!desk.path("adjure.db").exists());
    assert!(
        desk.puppet
            .states
            .lock()
            .unwrap()
            .iter()
            .all(Value::is_string)
    );
}

#[test]
fn limits_set_the_exit_code() {
    let desk = desk();
    let eval = |limits: &str| desk.run(&format!("eval spam.toml --labels labels.csv {limits}"));
    eval("--min-accuracy spom=0.5")
        .exits(2)
        .says("did you mean `spam`?");
    assert_eq!(desk.asked(), 0);
    eval("--min-accuracy 0.75 --max-error 0.17 --min-automated 0.75")
        .exits(0)
        .says("75.0% (40.9 to 92.9)");
    eval("--min-accuracy 0.751")
        .exits(1)
        .says("the accuracy of `spam` is 75.00%, under 75.10%");
    eval("--min-accuracy 0.9 --min-accuracy spam=0.7").exits(0);
    eval("--max-error 0.16").exits(1);
    eval("--min-automated 0.8").exits(1);
}

#[test]
fn no_remote_answer_is_paid_for_twice() {
    let desk = Desk::new();
    desk.write("labels.csv", format!("{LABELS}spam 1,yes\n"));
    let first = found(&desk, "spam.toml");
    assert_eq!((found(&desk, "spam.toml"), desk.asked()), (first, 8));
    desk.write("spam.toml", desk.read("spam.toml").replace("0.5", "0.1"));
    assert_eq!(
        (&found(&desk, "spam.toml")["gate"]["acted"], desk.asked()),
        (&json!(9), 8)
    );
    desk.run("eval spam.toml --labels labels.csv --refresh")
        .exits(0);
    desk.run("eval spam.toml --labels labels.csv --model system-one:other")
        .exits(0);
    assert_eq!(desk.asked(), 24);
}

#[cfg(unix)]
#[test]
fn the_cache_is_private_and_holds_no_text() {
    use std::os::unix::fs::PermissionsExt;
    let desk = desk();
    found(&desk, "spam.toml");
    let folder = desk.path("cache/answers-1");
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o077, 0);
    let files: Vec<_> = folder
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect();
    assert_eq!(files.len(), 8);
    for file in files {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
        assert!(!std::fs::read_to_string(file).unwrap().contains("hello"));
    }
}

#[test]
fn the_report_stands_alone_and_escapes_texts() {
    let desk = desk();
    desk.run("eval spam.toml --labels labels.csv --report labels.csv")
        .exits(2);
    desk.run("eval spam.toml --labels labels.csv --report report.html")
        .exits(0);
    let page = desk.read("report.html");
    assert_eq!(page.matches("<svg").count(), 2);
    assert!(page.contains("hello") && !page.contains("<b>"));
    assert!(
        ["<script", "src=", "href=", "url("]
            .iter()
            .all(|outside| !page.contains(outside))
    );
}

#[test]
fn labels_may_be_names_indexes_lists_or_absent() {
    let desk = Desk::new();
    desk.write(
        "many.toml",
        r#"model = "system-one:puppet"
[questions.level]
type = "score"
criteria = ["Little.", "Some.", "Much."]
level_names = ["low", "mid", "high"]
[questions.colours]
type = "multi"
criteria = ["red", "green"]
"#,
    );
    desk.write("labels.csv", "Text;Level;Colours\n2 red;HIGH;Red\n1 red green;1;green, red\n2;low;\n0 green;;red\nnot yet;;\n");
    let found = found(&desk, "many.toml");
    let (level, colours) = (&found["questions"]["level"], &found["questions"]["colours"]);
    assert_eq!(
        (&level["rows"], &level["mean_error"]["value"]),
        (&json!(3), &json!(2.0 / 3.0))
    );
    assert_eq!(
        (&colours["rows"], &colours["accuracy"]["value"]),
        (&json!(4), &json!(0.75))
    );
    assert_eq!(
        (&found["gate"]["rows"], &found["gate"]["wrong"]),
        (&json!(3), &json!(1))
    );
}

#[test]
fn a_label_that_is_not_understood_is_named() {
    let desk = Desk::new();
    let eval = |labels: &str, flags: &str| {
        desk.write("labels.csv", labels);
        desk.run(&format!("eval spam.toml --labels labels.csv {flags}"))
            .exits(2)
    };
    eval("text,spam\na,yes\nb,maybe\n", "")
        .says("`labels.csv`: row 3: column `spam`: `maybe` is not a value");
    eval("text,verdict\na,yes\n", "").says("call one `spam` or `label`");
    eval("text,label\na,yes\n", "--column label").says("holds labels");
    let file = "[questions.is_spam]\ntype = 'noul'";
    desk.write("spam.toml", file);
    eval("text,isSpam\na,yes\n", "--column isSpam").says("holds labels");
}

#[test]
fn an_outage_gives_no_figures() {
    let desk = Desk::new();
    desk.write("labels.csv", "text,label\noutage,yes\n");
    assert_eq!(
        desk.run("eval spam.toml --labels labels.csv")
            .exits(1)
            .stdout,
        ""
    );
}

#[test]
fn numbers_are_names_or_indexes_as_the_whole_column_shows() {
    let desk = Desk::new();
    let stars = "model = 'system-one:puppet'\nquestions.stars = { type = 'score', criteria = ['Bad.', 'Fair.', 'Good.'], level_names = ['1', '2', '3'] }";
    desk.write("stars.toml", stars);
    for labels in [
        "text,stars\n0,1\n1,2\n2,3\n",
        "text,stars\n0,0\n1,1\n2,2\n",
        "text,stars\n0,bad.\n1,Fair.\n",
    ] {
        desk.write("labels.csv", labels);
        assert_eq!(
            found(&desk, "stars.toml")["questions"]["stars"]["accuracy"]["value"],
            1.0
        );
    }
    desk.write("labels.jsonl", r#"{"text": "0", "stars": 1}"#);
    desk.run("eval stars.toml --labels labels.jsonl")
        .exits(2)
        .says("a level's name or its index");
}

#[test]
fn a_masked_secret_stays_out_of_what_is_passed_on() {
    let desk = Desk::new();
    desk.write(
        "spam.toml",
        format!(
            "input.mask.patterns = ['hunter\\d']\n{}",
            desk.read("spam.toml")
        ),
    );
    desk.write("labels.csv", "text,label\nhello hunter2,yes\n");
    let eval = desk.run("eval spam.toml --labels labels.csv --json --report report.html");
    let compare = desk.run("compare spam.toml spam.toml --labels labels.csv --output out.csv");
    for shown in [
        eval.stdout,
        compare.stdout,
        desk.read("report.html"),
        desk.read("out.csv"),
    ] {
        assert!(
            shown.contains("hello") && !shown.contains("hunter2"),
            "{shown}"
        );
    }
}

#[test]
fn a_report_with_no_folder_costs_no_request() {
    let desk = desk();
    desk.run("eval spam.toml --labels labels.csv --report no/report.html")
        .exits(2)
        .says("no folder `no`");
    assert_eq!(desk.asked(), 0);
}
