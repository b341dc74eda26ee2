//! `adjure init`

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use adjure::text::{quoted, suggestion};
use adjure::{Decision, Format, Schema};

use crate::error::{Error, Exit, Result};
use crate::table::is_stdin;
use crate::terminal::{BOLD, DIM, columns, paint, safe};

/// Each template's name and text. Its first line is a comment that says what it is for.
const TEMPLATES: &[(&str, &str)] = &[
    ("guardrail", include_str!("../../templates/guardrail.toml")),
    ("triage", include_str!("../../templates/triage.toml")),
    ("branch", include_str!("../../templates/branch.toml")),
    ("retry", include_str!("../../templates/retry.toml")),
    ("handoff", include_str!("../../templates/handoff.toml")),
];

/// Sample rows to try a template on: its name, then their file's name and text.
const SAMPLES: &[(&str, &str, &str)] = &[
    (
        "triage",
        "messages.csv",
        include_str!("../../templates/messages.csv"),
    ),
    (
        "retry",
        "errors.csv",
        include_str!("../../templates/errors.csv"),
    ),
];

/// Start a decision file from a template or a JSON Schema
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adjure init
  adjure init triage
  adjure init guardrail --output prompts.toml
  adjure init --from-schema ticket.schema.json")]
pub struct Args {
    /// The template; leave it out to list them
    template: Option<String>,
    /// Take the questions from a JSON Schema, such as a Pydantic or Zod model's
    #[arg(long, value_name = "FILE", conflicts_with = "template")]
    from_schema: Option<PathBuf>,
    /// The file to write, or `-` for standard output [default: the name, with .toml]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Exit> {
    let (name, toml) = match (&args.template, &args.from_schema) {
        (Some(name), _) => template(name)?,
        (_, Some(path)) => from_schema(path)?,
        _ => return list(),
    };
    let path = args.output.clone().unwrap_or(format!("{name}.toml").into());
    if is_stdin(&path) {
        say!("{}", safe(toml.trim_end()))?;
        return Ok(Exit::Done);
    }
    match Format::of(&path) {
        Format::Toml => create(&path, &toml)?,
        Format::Json => create(&path, &as_json(&toml, &name)?)?,
    }
    let mut input = "\"Some text to decide.\"".to_owned();
    for (_, file, rows) in SAMPLES
        .iter()
        .filter(|(owner, ..)| args.template.is_some() && *owner == name)
    {
        let beside = path.with_file_name(file);
        if !beside.exists() {
            create(&beside, rows)?;
            input = format!("--input {}", beside.display());
        }
    }
    let command = safe(&format!("adjure decide {} {input}", path.display()));
    say!("{} {}", paint(DIM, "Try it:"), paint(BOLD, command))?;
    Ok(Exit::Done)
}

fn list() -> Result<Exit> {
    let row = |(name, toml): &(&str, &str)| {
        let about = toml.lines().next().unwrap_or_default();
        vec![
            paint(BOLD, name),
            about.trim_start_matches(['#', ' ']).into(),
        ]
    };
    say!(
        "{}",
        columns(&TEMPLATES.iter().map(row).collect::<Vec<_>>())
    )?;
    Ok(Exit::Done)
}

fn template(name: &str) -> Result<(String, String)> {
    let stem = name.trim_end_matches(".toml");
    match TEMPLATES
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(stem))
    {
        Some(&(name, toml)) => Ok((name.into(), toml.into())),
        None => Err(Error::bad_input(format!(
            "there is no template {}; {}",
            quoted(name),
            suggestion(name, TEMPLATES.iter().map(|(name, _)| name))
        ))),
    }
}

fn from_schema(path: &Path) -> Result<(String, String)> {
    let text = fs::read_to_string(path).map_err(|error| Error::read(path, error))?;
    let json = serde_json::from_str(text.trim_start_matches('\u{feff}'));
    let json = json.map_err(|error| Error::read(path, format!("it is not JSON: {error}")))?;
    let stem = path.file_prefix().unwrap_or_default().to_string_lossy();
    let toml = Schema::new(&json).and_then(|schema| schema.definition().to_toml());
    let toml = toml.map_err(|error| Error::definition(path, &text, &error))?;
    Ok((stem.into(), toml))
}

fn as_json(toml: &str, name: &str) -> Result<String> {
    let decision = Decision::parse(toml, Format::Toml, name).map_err(Error::bad_input)?;
    Ok(format!("{:#}\n", serde_json::json!(decision.definition())))
}

fn create(path: &Path, text: &str) -> Result<()> {
    let mut file = File::create_new(path).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => Error::bad_input(format!(
            "`{}` is already there; remove it, or name another with `--output`",
            path.display()
        )),
        _ => Error::write(path, error),
    })?;
    file.write_all(text.as_bytes())
        .map_err(|error| Error::write(path, error))?;
    say!("Wrote {}", safe(&path.to_string_lossy()))
}
