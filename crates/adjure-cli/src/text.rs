//! The one text that `ask` and `decide` take.

use std::io::{self, Read};

use crate::error::{Error, Result};

/// Far past what any model reads, and a quick stop for a pipe that never ends.
const MAX_BYTES: u64 = 16 << 20;

/// The argument itself, or for `-` all of standard input.
pub fn read(argument: &str) -> Result<String> {
    if argument != "-" {
        return Ok(argument.into());
    }
    let fault = |cause: &dyn std::fmt::Display| Error::bad_input(cause).at("standard input");
    let mut bytes = Vec::new();
    (io::stdin().take(MAX_BYTES + 1).read_to_end(&mut bytes)).map_err(|error| fault(&error))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(fault(
            &"the text is over the limit of 16 MiB; for a file of rows use `--input -`",
        ));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.trim_end_matches(['\r', '\n']).into()),
        (.., true) => Err(fault(&"the text is not UTF-8; convert it first")),
    }
}
