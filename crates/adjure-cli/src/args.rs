//! The arguments that several commands share.

use encoding_rs::Encoding;

/// `--json`
#[derive(clap::Args)]
pub struct JsonArg {
    /// Print JSON, one record a line
    #[arg(long)]
    pub json: bool,
}

/// `--ledger`
#[derive(clap::Args)]
pub struct LedgerArg {
    /// The ledger: a path or a postgres:// URL
    #[arg(
        long,
        env = "ADJURE_LEDGER",
        // A URL may hold a password.
        hide_env_values = true,
        default_value = "adjure.db",
        value_name = "PATH|URL"
    )]
    pub ledger: String,
}

/// `--model`
#[derive(clap::Args)]
pub struct ModelArg {
    /// The model to ask in place of the default or the file's, such as `system-one:nimble`
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
}

/// How a file of rows or labels is read.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Reading rows")]
pub struct TableArgs {
    /// A column that the model reads; repeat for several [default: `input.text`, or `text`]
    #[arg(long, value_name = "NAME")]
    pub column: Vec<String>,
    /// The encoding of a legacy file, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
    /// The worksheet to read, if a workbook has several with the columns
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("use a name such as `windows-1252`, `latin1`, `shift_jis` or `utf-16le`")
}
