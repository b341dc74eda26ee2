//! The arguments that several commands share.

use std::path::Path;

use adjure::{Decider, Ledger, ModelSpec};
use encoding_rs::Encoding;

use crate::error::Result;

const DEFAULT_LEDGER: &str = "adjure.db";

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
        default_value = DEFAULT_LEDGER,
        value_name = "PATH|URL"
    )]
    pub ledger: String,
}

impl LedgerArg {
    /// Opens the ledger, making it if there is none.
    pub async fn open(&self) -> Result<Ledger> {
        Ok(Ledger::open(&self.ledger).await?)
    }

    pub async fn open_existing(&self) -> Result<Ledger> {
        Ok(Ledger::open_existing(&self.ledger).await?)
    }

    /// What a suggested command needs in order to reach this ledger. It never shows a URL.
    pub fn flag(&self) -> String {
        let implied = std::env::var("ADJURE_LEDGER").unwrap_or(DEFAULT_LEDGER.into());
        match &self.ledger {
            place if *place == implied => String::new(),
            place if place.contains("://") => " --ledger URL".into(),
            place if place.contains(char::is_whitespace) => format!(" --ledger '{place}'"),
            place => format!(" --ledger {place}"),
        }
    }
}

/// `--model`
#[derive(clap::Args)]
pub struct ModelArg {
    /// The model to ask in place of the default or the file's, such as `system-one:nimble`
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
}

impl ModelArg {
    pub fn spec(&self) -> Option<ModelSpec> {
        self.model.as_deref().map(Into::into)
    }

    /// Loads a decision file with this model in place of its own.
    pub fn decider(&self, path: &Path) -> Result<Decider> {
        Ok(Decider::load_with(path, self.spec())?)
    }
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
    /// What marks the decimals of numbers that rules read, such as 1.250 or 1,250
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<Decimal>,
    /// The worksheet to read, if a workbook has several with the columns
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
}

/// The values of `--decimal`.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Decimal {
    Point,
    Comma,
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("use a name such as `windows-1252`, `latin1`, `shift_jis` or `utf-16le`")
}
