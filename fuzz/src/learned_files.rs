//! The body of a `.learned` file, under a header that vouches for it.

use adjure::{Decider, Decision, Format};
use serde_json::json;
use sha2::{Digest, Sha256};

#[expect(dead_code, reason = "the tests of learning use the rest")]
#[path = "../../crates/adjure/tests/it/learn/toy.rs"]
mod toy;

/// A file that is accepted gives answers that are distributions.
pub fn read(body: &[u8]) {
    let digest = Sha256::digest(body.trim_ascii());
    let id: String = digest[..8].iter().map(|b| format!("{b:02x}")).collect();
    let header = json!({"format": "adjure.learned", "version": 1, "id": id});
    let contents = [format!("{header}\n").as_bytes(), body].concat();
    let (_folder, path) = crate::saved("tree.learned", &contents);
    let decision = Decision::parse(toy::TREE, Format::Toml, "tree").unwrap();
    let tree = Decider::on(decision, toy::Toy::local()).with_learned(path);
    if let Ok(record) = crate::RUNTIME.block_on(tree.decide("old wet far tree #1")) {
        let sum: f64 = record.probabilities["tree"].values().sum();
        assert!((sum - 1.0).abs() < 1e-6);
    }
}
