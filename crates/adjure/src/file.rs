//! Reads a decision file from disk.

use std::io::{self, Read};
use std::path::Path;

use adjure_core::{Decision, Format};

use crate::Error;

/// Far above any real decision, and a quick stop for a data file named by mistake.
const MAX_BYTES: u64 = 8 << 20;

/// Reads and checks a TOML or JSON decision file. Its name defaults to the file's stem.
pub fn load(path: impl AsRef<Path>) -> Result<Decision, Error> {
    let path = path.as_ref();
    let source_text = read(path).map_err(|source| Error::Read {
        path: path.into(),
        source,
    })?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    Decision::parse(&source_text, Format::of(path), &stem).map_err(|error| Error::Definition {
        path: path.into(),
        source_text,
        error: error.into(),
    })
}

fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(io::Error::other("it is over the limit of 8 MiB"));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8; save it as UTF-8"))
}
