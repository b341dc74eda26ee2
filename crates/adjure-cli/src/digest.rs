//! Names for things by their content.

use serde_json::Value;
use sha2::{Digest, Sha256};

/// 128 bits of the hash of `value`, in hex.
pub fn digest(value: &Value) -> String {
    let hash = Sha256::digest(value.to_string());
    hash[..16]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
