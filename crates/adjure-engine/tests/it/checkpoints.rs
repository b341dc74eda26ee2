//! The checkpoints and reference outputs that the tests share.

use std::fs;
use std::path::{Path, PathBuf};

use adjure_engine::Sequence;
use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

pub fn reference(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/references")
        .join(name)
}

/// The inputs of a reference file, and the outputs that belong to them.
pub fn cases(name: &str) -> (Vec<Sequence>, Vec<Vec<f32>>) {
    #[derive(Deserialize)]
    struct Case {
        ids: Vec<u32>,
        second_segment: usize,
        #[serde(default)]
        markers: Vec<usize>,
        #[serde(default)]
        kind: usize,
        output: Vec<f32>,
    }
    let cases: Vec<Case> =
        serde_json::from_slice(&fs::read(reference(&format!("{name}.json"))).unwrap()).unwrap();
    let split = |Case {
                     ids,
                     second_segment,
                     markers,
                     kind,
                     output,
                 }| {
        (
            Sequence {
                ids,
                second_segment,
                markers,
                kind,
            },
            output,
        )
    };
    cases.into_iter().map(split).unzip()
}

pub fn largest_difference(actual: &[Vec<f32>], expected: &[Vec<f32>]) -> f32 {
    assert!(
        actual
            .iter()
            .map(Vec::len)
            .eq(expected.iter().map(Vec::len))
    );
    let pairs = actual.iter().flatten().zip(expected.iter().flatten());
    pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

#[tokio::main(flavor = "current_thread")]
async fn fetch(owner: &str, name: &str, revision: &str, files: &[&str]) -> PathBuf {
    let repository = hf_hub::HFClient::new().unwrap().model(owner, name);
    let mut path = PathBuf::new();
    for file in files.iter().chain(&["config.json", "model.safetensors"]) {
        let download = |cached| {
            repository
                .download_file()
                .filename(*file)
                .revision(revision)
                .local_files_only(cached)
                .send()
        };
        path = match download(true).await {
            Ok(path) => path,
            Err(_) => download(false).await.unwrap(),
        };
    }
    path.parent().unwrap().into()
}

pub fn entailment() -> PathBuf {
    fetch(
        "MoritzLaurer",
        "deberta-v3-base-zeroshot-v2.0",
        "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
        &[],
    )
}

pub fn sentences() -> PathBuf {
    let files = [
        "modules.json",
        "1_Pooling/config.json",
        "sentence_bert_config.json",
    ];
    fetch(
        "sentence-transformers",
        "all-MiniLM-L6-v2",
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        &files,
    )
}

/// A copy of a tiny checkpoint, with some settings of `config.json` replaced.
pub fn edited(name: &str, settings: Value) -> TempDir {
    edited_file(name, "config.json", settings)
}

pub fn edited_file(name: &str, edited: &str, settings: Value) -> TempDir {
    let (source, folder) = (reference(name), TempDir::new().unwrap());
    fs::create_dir(folder.path().join("encoder")).unwrap();
    let files = [
        "model.safetensors",
        "config.json",
        "encoder/config.json",
        "rl_agent_config.json",
    ];
    for file in files.into_iter().filter(|file| source.join(file).exists()) {
        fs::copy(source.join(file), folder.path().join(file)).unwrap();
    }
    let mut config: Value =
        serde_json::from_slice(&fs::read(source.join(edited)).unwrap()).unwrap();
    for (key, value) in settings.as_object().unwrap() {
        config[key] = value.clone();
    }
    fs::write(folder.path().join(edited), config.to_string()).unwrap();
    folder
}
