//! `adjure models`

use adjure::local::{Checkpoint, LocalModel};
use indicatif::HumanBytes;

use crate::args::JsonArg;
use crate::error::{Exit, Result};
use crate::terminal::{GOOD, WARN, columns, heading, paint, safe, say_json};

/// Fetch the built-in model ahead of time, or see what is on this machine
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adjure models pull
  adjure models list")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Download a local model's checkpoints into the Hugging Face cache
    #[command(after_help = "Examples:
  adjure models pull
  HF_HOME=/srv/models adjure models pull local:sentence-transformers/all-MiniLM-L12-v2")]
    Pull(Which),
    /// List a local model's checkpoints, with no network call
    #[command(after_help = "Examples:
  adjure models list")]
    List(Which),
}

#[derive(clap::Args)]
struct Which {
    /// `local`, or `local:` and a hub id or folder
    #[arg(default_value = "local")]
    model: String,
    #[command(flatten)]
    output: JsonArg,
}

pub async fn run(args: Args) -> Result<Exit> {
    let (Action::Pull(which) | Action::List(which)) = &args.action;
    let model = LocalModel::named(&which.model).map_err(crate::error::Error::bad_input)?;
    let checkpoints = match args.action {
        Action::Pull(_) => model.pull().await?,
        Action::List(_) => model.list(),
    };
    if which.output.json {
        checkpoints.iter().try_for_each(say_json)?;
        return Ok(Exit::Done);
    }
    let mut rows = vec![heading([
        "checkpoint",
        "revision",
        "role",
        "on this machine",
    ])];
    rows.extend(checkpoints.iter().map(row));
    say!("{}", columns(&rows))?;
    Ok(Exit::Done)
}

fn row(checkpoint: &Checkpoint) -> Vec<String> {
    let revision = checkpoint.revision.as_deref().unwrap_or_default();
    vec![
        safe(&checkpoint.id),
        safe(&revision.chars().take(8).collect::<String>()),
        checkpoint
            .role
            .map(|role| role.to_string())
            .unwrap_or_default(),
        match checkpoint.folder {
            Some(_) => paint(GOOD, format!("yes, {}", HumanBytes(checkpoint.bytes))),
            None => paint(WARN, "no"),
        },
    ]
}
