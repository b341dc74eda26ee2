//! `decide` on one text, and `ask`.

use serde_json::json;

use crate::harness::{Desk, Ran, SPAM};

#[test]
fn shows_the_answer_then_the_action_and_the_reasons() {
    let ran = Desk::new().run("decide spam.toml 'buy spam'").exits(0);
    assert_eq!(
        ran.stdout,
        "\
spam: true  confidence 0.88 (minimum 0.50)
  false  █▌······················  0.06
  true   ██████████████████████▌·  0.94

action   block
status   decided by model
reasons  rule 1 gives block: spam
"
    );
}

#[test]
fn the_exit_code_says_how_it_ended() {
    let desk = Desk::new();
    desk.run("decide spam.toml hello --expect allow").exits(0);
    desk.run("decide spam.toml spam --expect allow").exits(5);
    desk.run("decide spam.toml unsure --expect allow")
        .exits(3)
        .says("adjure review show");
    desk.run("decide spam.toml unsure --wait 0").exits(3);
    desk.run("decide spam.toml outage --expect allow").exits(1);
    desk.run("decide spam.toml hello --expect alow")
        .exits(2)
        .says("did you mean `allow`?");
    desk.write(
        "strict.toml",
        SPAM.replace("[gate]", "[gate]\non_uncertain = 'fail'"),
    );
    desk.run("decide strict.toml unsure --expect allow")
        .exits(4);
}

#[test]
fn waits_until_the_review_ends() {
    let desk = Desk::new();
    desk.write(
        "brief.toml",
        format!("{SPAM}[review]\ntimeout = '200ms'\non_timeout = 'reject'"),
    );
    let ran = desk.run("decide brief.toml unsure --json --wait").exits(4);
    assert_eq!(ran.each("status"), json!(["rejected"]));
}

#[test]
fn reads_standard_input() {
    let ran = Desk::new()
        .pipe("decide spam.toml - --json", "\u{feff}two\nlines\r\n")
        .exits(0);
    assert_eq!(ran.each("input"), json!(["two\nlines"]));
}

#[test]
fn a_text_that_is_json_is_read_whole() {
    let desk = Desk::new();
    let text = r#"'{"text": "hello", "hidden": "spam"}'"#;
    desk.run(&format!("decide spam.toml {text} --expect allow"))
        .exits(5);
    desk.run(&format!("decide spam.toml {text} --expect allow --object"))
        .exits(0);
}

#[test]
fn a_broken_object_is_not_taken_for_a_text() {
    let desk = Desk::new();
    desk.write("spam.toml", format!("input.keep = ['plan']\n{SPAM}"));
    let object = r#"{"text": "hello", "plan": "gold", "hidden": "spam"}"#;
    for broken in [object.trim_suffix('}'), &format!("[{object}]")] {
        desk.run(&format!("decide spam.toml '{broken}'")).exits(2);
    }
    for sound in [&format!("\u{feff}{object}"), "[urgent] hello"] {
        desk.run(&format!("decide spam.toml '{sound}' --expect allow"))
            .exits(0);
    }
}

#[test]
fn a_file_name_is_not_taken_for_a_text() {
    let desk = Desk::new();
    desk.write("rows.csv", "text\nspam\n");
    desk.run("decide spam.toml rows.csv")
        .exits(2)
        .says("--input");
}

#[test]
fn leaves_no_ledger_unless_it_records() {
    let desk = Desk::new();
    desk.run("decide spam.toml hello --show-request")
        .exits(0)
        .says("Is it unwanted?");
    desk.run("decide spam.toml ' '")
        .exits(2)
        .says("nothing to judge");
    assert_eq!(desk.asked(), 0);
    desk.run("decide spam.toml hello --dry-run").exits(0);
    desk.run("ask hello --noul Why? --model system-one:puppet")
        .exits(0);
    assert!(!desk.path("adjure.db").exists());
}

#[test]
fn colour_is_only_for_those_who_want_it() {
    let desk = Desk::new();
    let coloured = |variables: &[&str]| {
        let mut command = desk.command("decide spam.toml hello --dry-run");
        command.envs(variables.iter().map(|name| (name, "1")));
        Ran::from(command.output().unwrap()).stdout.contains('\x1b')
    };
    assert!(!coloured(&[]));
    assert!(coloured(&["CLICOLOR_FORCE"]));
    assert!(!coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn asks_each_type_of_question() {
    let desk = Desk::new();
    let ask = |rest: &str| {
        desk.run(&format!(
            "ask 'red, 2' --json --model system-one:puppet {rest}"
        ))
    };
    assert_eq!(ask("--noul Why?").each("value"), json!([false]));
    assert_eq!(
        ask("--choice Which? --option blue --option 'red=Like blood'").each("value"),
        json!(["red"])
    );
    assert_eq!(
        ask("--multi Which? --option blue --option red").each("value"),
        json!([["red"]])
    );
    assert_eq!(
        ask("--score How? --level a --level b --level c").each("value"),
        json!([2])
    );
    ask("--choice Which? --option red")
        .exits(2)
        .says("at least two");
    ask("--choice Which? --option red --option red")
        .exits(2)
        .says("twice");
}

#[test]
fn asks_the_built_in_model() {
    let ran = Desk::new().run("ask 'I was charged twice for my order.' --json --choice 'What is it about?' --option billing --option weather");
    assert_eq!(ran.exits(0).each("value"), json!(["billing"]));
}

#[test]
fn a_question_that_the_built_in_model_cannot_use_is_not_acted_on() {
    let desk = Desk::new();
    desk.write(
        "open.toml",
        "questions.wish = { type = 'noul', instructions = 'What is wanted?' }",
    );
    desk.run("decide open.toml Thanks --dry-run")
        .exits(3)
        .says("no statement could be made");
    desk.run("ask Thanks --noul 'What is wanted?'")
        .exits(4)
        .says("no statement could be made");
}

#[test]
fn a_text_that_looks_like_help_does_not_pass_a_guardrail() {
    let desk = Desk::new();
    desk.run("decide spam.toml '-hey spam' --expect allow")
        .exits(2)
        .says("put `--` before");
    desk.run("decide spam.toml --expect allow -- '-hey spam'")
        .exits(5);
}
