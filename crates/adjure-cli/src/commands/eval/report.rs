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

pub fn page(found: &Findings, labels: &Path) -> Result<String> {
    // The page is made to be passed on, so it names no folder.
    let labels = labels
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into();
    Page { found, labels }.render().map_err(Error::failed)
}
