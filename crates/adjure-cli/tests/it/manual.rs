//! Runs the manual's commands, each page in an empty folder of its own.
//!
//! A `console` block's `$` lines are run. A `toml` block that starts `# NAME.toml` is saved first.

use std::path::{Path, PathBuf};
use std::process::Command;

/// A command, and the output that the page shows under it.
#[derive(Default)]
struct Shown {
    command: String,
    output: String,
}

fn commands(block: &str) -> Vec<Shown> {
    let mut commands: Vec<Shown> = Vec::new();
    let mut lines = block.lines();
    while let Some(line) = lines.next() {
        let Some(start) = line.strip_prefix("$ ") else {
            commands
                .last_mut()
                .expect("a console block starts with `$ `")
                .output += line;
            continue;
        };
        let mut command = start.to_owned();
        let ends_here = |command: &str| match start.contains("<<") {
            true => command.ends_with("\nEOF"),
            false => !command.ends_with('\\'),
        };
        while !ends_here(&command) {
            command = format!("{command}\n{}", lines.next().expect("the command goes on"));
        }
        commands.push(Shown {
            command,
            ..Shown::default()
        });
    }
    commands
}

/// Runs a page, and gives the number of commands and a report of each that failed.
fn run(page: &Path) -> (usize, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let binary = Path::new(env!("CARGO_BIN_EXE_adjure")).parent().unwrap();
    let path = format!("{}:{}", binary.display(), std::env::var("PATH").unwrap());
    let (mut count, mut failures) = (0, Vec::new());
    let text = std::fs::read_to_string(page).unwrap();
    for block in text.split("\n```").skip(1).step_by(2) {
        let (language, body) = block.split_once('\n').unwrap();
        let name = body.lines().next().and_then(|line| line.strip_prefix("# "));
        if let ("toml", Some(name)) = (language, name.filter(|name| name.ends_with(".toml"))) {
            std::fs::write(folder.path().join(name), body).unwrap();
        }
        for Shown { command, output } in if language == "console" {
            commands(body)
        } else {
            Vec::new()
        } {
            let mut shell = Command::new("bash");
            shell
                .args(["-o", "pipefail", "-c", &command])
                .current_dir(&folder);
            let ran = shell
                .env("PATH", &path)
                .env_remove("ADJURE_LEDGER")
                .output()
                .unwrap();
            // 3 to 5 are outcomes of a decision. 1 and 2 are right only where an error is shown.
            let fine = match ran.status.code() {
                Some(0 | 3..=5) => true,
                Some(1 | 2) => output.to_lowercase().contains("error") || output.contains("failed"),
                _ => false,
            };
            count += 1;
            if !fine {
                let said = String::from_utf8_lossy(&ran.stderr);
                failures.push(format!(
                    "{}: `{command}` gave {}\n{said}",
                    page.display(),
                    ran.status
                ));
            }
        }
    }
    (count, failures)
}

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let files = ["docs", "."]
        .into_iter()
        .flat_map(|folder| root.join(folder).read_dir().unwrap());
    let files = files.map(|entry| entry.unwrap().path());
    files
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .collect()
}

#[cfg(unix)]
#[test]
fn every_command_in_the_manual_runs() {
    let (counts, failures): (Vec<_>, Vec<_>) = pages().iter().map(|page| run(page)).unzip();
    assert!(counts.iter().sum::<usize>() > 0, "no command was found");
    assert!(
        failures.concat().is_empty(),
        "{}",
        failures.concat().join("\n")
    );
}

#[test]
fn every_link_leads_somewhere_and_every_snippet_is_compiled() {
    let compiled = include_str!("../../../adjure/src/manual.rs");
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let prose = text.split("\n```").step_by(2).collect::<String>();
        for link in prose
            .split("](")
            .skip(1)
            .filter(|link| !link.starts_with("http"))
        {
            let target = link.split([')', '#']).next().unwrap();
            assert!(
                page.with_file_name(target).exists() || target.is_empty(),
                "{}: {target}",
                page.display()
            );
        }
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(
            !text.contains("\n```rust") || compiled.contains(name),
            "add {name} to manual.rs"
        );
    }
}
