//! The `adjure` command. It is a library only so that the fuzzers can reach its file readers;
//! programs should depend on the `adjure` crate.

#[macro_use]
mod terminal;

#[doc(hidden)]
pub mod args;
mod commands;
mod digest;
mod download;
#[doc(hidden)]
pub mod error;
mod learned;
mod ledger;
mod logging;
mod measure;
mod print;
mod records;
mod signals;
#[doc(hidden)]
pub mod table;
mod text;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;

/// Answers typed questions about a text with probabilities, acts on the answers that it can
/// trust, and sends the rest to a person.
#[derive(Parser)]
#[command(name = "adjure", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Examples:
  adjure ask \"Please close my account.\" --noul \"Is the sender leaving?\"
  adjure init triage
  adjure decide triage.toml --input messages.csv

Exit codes:
  0 done                                     3 the decision awaits review
  1 could not finish, or some rows failed    4 the decision was failed, rejected or expired
  2 bad input or usage                       5 the action is not the one given to --expect";

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(error) if !error.use_stderr() && expects_an_action() => {
            let cause =
                "`--expect` does not go with `--help`; put `--` before a text that begins with `-`";
            return ExitCode::from(error::Error::bad_input(cause).report() as u8);
        }
        Err(error) => error.exit(),
    };
    download::watch();
    let _logging = match logging::start(matches!(command, Command::Serve(_))) {
        Ok(guard) => guard,
        Err(error) => return ExitCode::from(error.report() as u8),
    };
    let outcome = tokio::runtime::Runtime::new()
        .map_err(|error| error::Error::failed(format!("cannot start: {error}")))
        .and_then(|runtime| {
            let outcome = runtime.block_on(command.run());
            // A download or a read of standard input must not hold up the exit.
            runtime.shutdown_background();
            outcome
        });
    ExitCode::from(outcome.unwrap_or_else(error::Error::report) as u8)
}

/// Help exits with 0, so a text that begins with `-h` would otherwise pass a guardrail.
fn expects_an_action() -> bool {
    std::env::args_os().any(|word| word.as_encoded_bytes().starts_with(b"--expect"))
}
