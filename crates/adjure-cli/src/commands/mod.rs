//! The commands, one file each.

mod ask;
mod check;
mod compare;
mod completions;
mod decide;
mod eval;
mod init;
mod learn;
mod log;
mod models;
mod review;
mod serve;

use crate::error::{Exit, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    Ask(ask::Args),
    Init(init::Args),
    Check(check::Args),
    Decide(decide::Args),
    Review(review::Args),
    Log(log::Args),
    Eval(eval::Args),
    Compare(compare::Args),
    Serve(serve::Args),
    Learn(learn::Args),
    Models(models::Args),
    Completions(completions::Args),
}

impl Command {
    pub async fn run(self) -> Result<Exit> {
        match self {
            Self::Ask(args) => ask::run(args).await,
            Self::Init(args) => init::run(&args),
            Self::Check(args) => check::run(&args).await,
            Self::Decide(args) => decide::run(args).await,
            Self::Review(args) => review::run(args).await,
            Self::Log(args) => log::run(args).await,
            Self::Eval(args) => eval::run(args).await,
            Self::Compare(args) => compare::run(args).await,
            Self::Serve(args) => serve::run(args).await,
            Self::Learn(args) => learn::run(args).await,
            Self::Models(args) => models::run(args).await,
            Self::Completions(args) => completions::run(&args),
        }
    }
}
