//! The findings as one HTML page that needs no other file and runs no script.

use std::path::Path;

use adjure_learn::metrics::Interval;
use askama::Template;

use super::findings::Findings;
use super::plot;
use crate::error::{Error, Result};
use crate::measure::figure_parts;
use crate::terminal::{count, safe};

#[derive(Template)]
#[template(path = "commands/eval/report.html")]
struct Page<'a> {
    found: &'a Findings,
    labels: String,
}

impl Page<'_> {
    fn parts(&self, figure: &Option<Interval>, is_share: &bool) -> (String, String) {
        figure_parts(*figure, *is_share)
    }

    fn rows(&self, rows: &usize) -> String {
        count(*rows, "row")
    }

    fn text(&self, text: &str) -> String {
        safe(text)
    }
}

/// Refuses to put the page in place of a file that is not one, such as a ledger.
pub fn refuse_other_file(path: &Path) -> Result<()> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let holds_data = (path.metadata()).is_ok_and(|file| file.is_file() && file.len() > 0);
    match holds_data && extension != "html" && extension != "htm" {
        true => Err(Error::bad_input(format!(
            "the report would replace `{}`; give it a name that ends in `.html`",
            path.display()
        ))),
        false => Ok(()),
    }
}

pub fn page(found: &Findings, labels: &Path) -> Result<String> {
    // The page is made to be passed on, so it names no folder.
    let labels = labels
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into();
    Page { found, labels }.render().map_err(Error::failed)
}
