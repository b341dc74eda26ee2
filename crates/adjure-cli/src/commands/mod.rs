//! The commands, one file each.

mod completions;

use crate::error::{Exit, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    Completions(completions::Args),
}

impl Command {
    pub async fn run(self) -> Result<Exit> {
        match self {
            Self::Completions(args) => completions::run(&args),
        }
    }
}
