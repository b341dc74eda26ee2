//! `adjure completions`

use clap::CommandFactory;
use clap_complete::Shell;

use crate::error::{Exit, Result};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adjure completions bash > ~/.local/share/bash-completion/completions/adjure
  adjure completions fish > ~/.config/fish/completions/adjure.fish")]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: &Args) -> Result<Exit> {
    // The generator panics on a failed write, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut crate::Cli::command(),
        "adjure",
        &mut script,
    );
    say!("{}", String::from_utf8_lossy(&script).trim_end())?;
    Ok(Exit::Done)
}
