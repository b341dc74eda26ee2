//! What a new user meets first: `--help`, `init`, `check` and `completions`.

use crate::harness::Desk;

/// The commands that a page of help lists.
fn commands(help: &str) -> Vec<&str> {
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let listed = lines
        .take_while(|line| !line.is_empty())
        .filter(|line| !line.starts_with("   "));
    listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect()
}

#[test]
fn every_command_has_an_example() {
    let (desk, mut pending, mut seen) = (Desk::new(), vec![String::new()], 0);
    while let Some(command) = pending.pop() {
        let help = desk.run(&format!("{command} --help")).exits(0).stdout;
        let examples = help.split_once("Example").map_or("", |(_, rest)| rest);
        assert!(
            examples.contains(&format!("adjure{command}")),
            "`adjure{command}` has no example"
        );
        pending.extend(
            commands(&help)
                .iter()
                .map(|name| format!("{command} {name}")),
        );
        seen += 1;
    }
    assert!(seen > 10);
}

#[test]
fn every_template_is_a_valid_decision() {
    let desk = Desk::new();
    let list = desk.run("init").exits(0).stdout;
    let names: Vec<&str> = list
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    assert!(!names.is_empty());
    for name in names {
        desk.run(&format!("init {name}")).exits(0);
        desk.run(&format!("init {name}"))
            .exits(2)
            .says("already there");
        desk.run(&format!("init {name} --output {name}.json"))
            .exits(0);
        let versions = desk
            .run(&format!("check {name}.toml {name}.json --json"))
            .exits(0)
            .each("version");
        assert_eq!(versions[0], versions[1]);
    }
}

#[test]
fn a_schema_becomes_a_decision_file() {
    let desk = Desk::new();
    let schema = r#"{"type": "object", "required": ["urgent"], "properties": {"urgent": {"type": "boolean", "description": "Is it urgent?"}}}"#;
    desk.write("ticket.schema.json", schema);
    desk.run("init --from-schema ticket.schema.json").exits(0);
    desk.run("check ticket.toml")
        .exits(0)
        .says("urgent")
        .says("noul");
    desk.write(
        "bad.json",
        r#"{"type": "object", "properties": {"count": {"type": "number"}}}"#,
    );
    desk.run("init --from-schema bad.json")
        .exits(2)
        .says("count");
}

#[test]
fn completions_know_the_commands() {
    Desk::new()
        .run("completions bash")
        .exits(0)
        .says("--show-request");
}
