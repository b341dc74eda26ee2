//! Tells a text that an English model cannot read from one that it can.

use std::sync::Arc;

use crate::Result;
use crate::tokens::Tokens;

/// Why an English model cannot read `text`.
pub(crate) async fn foreign(
    text: &str,
    _vocabulary: impl Future<Output = Result<&Arc<Tokens>>>,
) -> Result<Option<String>> {
    Ok(is_other_script(text).then(|| reason("text")))
}

/// Why an English model cannot read a question with these words.
pub(crate) fn foreign_question(words: &str) -> Option<String> {
    is_other_script(words).then(|| reason("question"))
}

fn reason(what: &str) -> String {
    format!("the {what} does not look like English, which is all that this model reads")
}

fn is_other_script(text: &str) -> bool {
    let letters = || text.chars().filter(|c| c.is_alphabetic());
    letters().filter(|c| *c > '\u{2ff}').count() * 3 > letters().count()
}
