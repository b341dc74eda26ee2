//! The `.learned` file: old, stale, damaged and replaced.

use std::time::Duration;

use adjure::ReviewReason;
use sha2::{Digest, Sha256};

use super::*;

/// Format 1, for [`TREE`] on the local toy, from `trees(0, 400, 0.85, 0.85)`. It has a head, a blend
/// and a certificate. If this stops working, users' files will too.
const VERSION_1: &str = include_str!("version-1.learned");

fn with_file(source: &str, model: Arc<Toy>, contents: impl AsRef<[u8]>) -> (TempDir, Decider) {
    let (folder, path) = place();
    std::fs::write(&path, contents).unwrap();
    (folder, decider(source, model).with_learned(path))
}

#[tokio::test]
async fn a_version_1_file_gives_the_answers_that_it_gave() {
    for contents in [VERSION_1.into(), VERSION_1.replace('\n', "\r\n")] {
        let (_folder, tree) = with_file(TREE, Toy::local(), contents);
        let standing = tree.learned().await.unwrap().unwrap();
        assert_eq!((standing.stale, standing.uncertified), (None, None));
        for (text, pick, p) in [
            ("old wet far birch #0", "birch", 0.98358),
            ("old wet far tree #2", "cedar", 0.95956),
        ] {
            let record = tree.decide(text).await.unwrap();
            assert!(
                (record.probabilities["tree"][pick] - p).abs() < 1e-4,
                "{record:?}"
            );
        }
    }
}

#[tokio::test]
async fn nothing_stale_is_used() {
    let ruled = format!("{TREE}[[rules]]\naction = 'keep'");
    for (source, model, words, has_head) in [
        (
            TREE.replace("Which", "What"),
            "toy",
            "`tree` changed",
            false,
        ),
        (TREE.into(), "other", "this is `other`", false),
        (
            ruled,
            "toy",
            "the rules, thresholds or bars have changed",
            true,
        ),
        (TREE.replace("0.05", "0.01"), "toy", "stricter", true),
        (format!("{TREE}max_miss.ash = 0.1"), "toy", "stricter", true),
    ] {
        let (_folder, tree) = with_file(&source, Toy::new(model, None), VERSION_1);
        let record = tree.decide("old wet far birch #0").await.unwrap();
        assert_eq!(record.review, Some(ReviewReason::Uncertified));
        assert_eq!(record.probabilities["tree"]["ash"] < 0.99, has_head);
        says(record.reasons.last(), words);
    }
    let looser = TREE.replace("0.05", "0.1") + "[review]\ntimeout = '1h'";
    let (_folder, tree) = with_file(&looser, Toy::local(), VERSION_1);
    assert!(tree.learned().await.unwrap().unwrap().certificate.is_some());
}

#[tokio::test]
async fn a_damaged_file_is_refused_and_learning_replaces_it() {
    for (contents, words) in [
        (String::new(), "damaged"),
        (VERSION_1[..VERSION_1.len() / 2].into(), "damaged"),
        (
            VERSION_1.replace("\"threshold\":0.", "\"threshold\":0.0"),
            "damaged",
        ),
        ("[".repeat(100_000), "damaged"),
        (
            VERSION_1.replace("\"version\":1", "\"version\":2"),
            "its format is 2",
        ),
    ] {
        let (_folder, tree) = with_file(TREE, Toy::local(), contents);
        says(
            tree.decide("an ash").await.err().map(|e| e.to_string()),
            words,
        );
        learn(&tree, named_trees(0, 20)).await;
        tree.decide("an ash").await.unwrap();
    }
}

/// The JSON pointer of everything in `value`, but for the later items of arrays.
fn pointers(value: &Value, own: String) -> Vec<String> {
    let parts: Vec<(String, &Value)> = match value {
        Value::Object(members) => members.iter().map(|(k, v)| (k.clone(), v)).collect(),
        Value::Array(items) => Vec::from_iter(items.first().map(|first| ("0".into(), first))),
        _ => Vec::new(),
    };
    let inner = parts
        .iter()
        .flat_map(|(key, part)| pointers(part, format!("{own}/{key}")));
    inner.chain([own.clone()]).collect()
}

#[tokio::test]
async fn no_contents_cause_a_panic_even_under_the_right_hash() {
    let body: Value = serde_json::from_str(VERSION_1.lines().nth(1).unwrap()).unwrap();
    // The strings are no numbers, one NaN, and many.
    let odd = json!([
        null,
        0,
        -1e300,
        [],
        [1e300, 1, 2, 3, 4],
        "",
        "/////w==",
        "/".repeat(4096)
    ]);
    let (mut used, mut refused) = (0, 0);
    for pointer in pointers(&body, String::new()) {
        for value in odd.as_array().unwrap() {
            let mut body = body.clone();
            *body.pointer_mut(&pointer).unwrap() = value.clone();
            let digest = Sha256::digest(body.to_string());
            let id: String = digest[..8].iter().map(|b| format!("{b:02x}")).collect();
            let header = json!({"format": "adjure.learned", "version": 1, "id": id});
            let (_folder, tree) = with_file(TREE, Toy::local(), format!("{header}\n{body}"));
            match tree.decide("old wet far tree #1").await {
                Ok(_) => used += 1,
                Err(_) => refused += 1,
            }
        }
    }
    assert!(used > 20 && refused > 20, "{used} {refused}");
}

#[tokio::test]
async fn a_running_decider_follows_its_file_and_outlasts_a_bad_copy() {
    let (_folder, path) = place();
    let tree = decider(TREE, Toy::local()).with_learned(&path);
    let uses_a_file = async || {
        // Longer than a look at the file is good for.
        tokio::time::sleep(Duration::from_millis(250)).await;
        tree.decide("an ash").await.unwrap().learned.is_some()
    };
    assert!(!uses_a_file().await);
    for contents in [VERSION_1, &VERSION_1[..500]] {
        std::fs::write(&path, contents).unwrap();
        assert!(uses_a_file().await);
    }
    std::fs::remove_file(&path).unwrap();
    assert!(!uses_a_file().await);
}

#[cfg(unix)]
#[tokio::test]
async fn a_file_is_private_until_its_owner_opens_it_up() {
    use std::os::unix::fs::PermissionsExt;

    let (_folder, path) = place();
    let tree = decider(TREE, Toy::local()).with_learned(&path);
    let mode = || path.metadata().unwrap().permissions().mode() & 0o777;
    learn(&tree, named_trees(0, 20)).await;
    assert_eq!(mode(), 0o600);
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
    learn(&tree, named_trees(0, 30)).await;
    assert_eq!(mode(), 0o640);
}
