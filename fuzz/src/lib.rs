//! Fuzz targets. Each takes any bytes, and panics only if Adjure did something wrong with them.

mod decision_files;
mod learned_files;
mod protocols;
mod tables;

use std::path::PathBuf;
use std::sync::LazyLock;

use adjure::{Answer, Answers, Distribution, Kind, Questions};
#[cfg(feature = "libfuzzer")]
pub use libfuzzer_sys::fuzz_target;
use tokio::runtime::Runtime;

/// Reads some bytes as one kind of input.
pub type Target = fn(&[u8]);

/// Each target, under the name of its folder in `seeds/`.
pub const TARGETS: [(&str, Target); 5] = [
    ("requests", protocols::request),
    ("replies", protocols::reply),
    ("decision-files", decision_files::read),
    ("tables", tables::read),
    ("learned-files", learned_files::read),
];

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// Saves `bytes` in a folder that goes when the first value is dropped.
fn saved(name: &str, bytes: &[u8]) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    (folder, path)
}

/// A valid answer to each question, which `seed` varies.
fn answers(questions: &Questions, seed: usize) -> Answers {
    let answer = |kind: &Kind| match kind {
        Kind::Text => Answer::Value("Some words.".into()),
        _ => {
            let logit = |outcome: usize| ((outcome + 1) * seed % 11) as f64;
            let logits: Vec<f64> = (0..kind.outcome_count()).map(logit).collect();
            Distribution::from_logits(&logits).unwrap().into()
        }
    };
    let answers = questions.iter();
    answers
        .map(|(id, question)| (id.clone(), answer(&question.kind)))
        .collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    /// The seeds include each input that once found a fault.
    #[test]
    fn every_seed_passes_its_target() {
        for (name, target) in super::TARGETS {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("seeds")
                .join(name);
            let seeds: Vec<_> = folder
                .read_dir()
                .unwrap()
                .map(|seed| seed.unwrap().path())
                .collect();
            assert!(!seeds.is_empty(), "{name} has no seed");
            for seed in seeds {
                println!("{}", seed.display());
                target(&std::fs::read(seed).unwrap());
            }
        }
    }
}
