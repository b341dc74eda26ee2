use std::assert_matches;
use std::fs;
use std::path::Path;

use adjure_engine::{
    Classifier, Error, MarkerModel, Precision, SentenceEncoder, Sequence, check_architecture,
};
use serde_json::json;

use crate::checkpoints::{edited, reference};

fn refusal(folder: &Path) -> Error {
    Classifier::load(folder, Precision::Int8).err().unwrap()
}

#[test]
fn another_architecture_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("config.json");
    assert_matches!(refusal(folder.path()), Error::Read { path, .. } if path == config);
    fs::write(&config, r#"{"model_type": "t5", "d_model": 512}"#).unwrap();
    for error in [
        check_architecture(&config).unwrap_err(),
        refusal(folder.path()),
    ] {
        assert_matches!(error, Error::UnsupportedArchitecture { name, .. } if name == "t5");
    }
}

#[test]
fn a_setting_that_cannot_be_honoured_is_named() {
    for (name, settings, words) in [
        (
            "tiny-bert",
            json!({"position_embedding_type": "relative_key"}),
            "`position_embedding_type`",
        ),
        ("tiny-bert", json!({"hidden_act": "mish"}), "`mish`"),
        (
            "tiny-bert",
            json!({"num_attention_heads": 3}),
            "`num_attention_heads`",
        ),
        ("tiny-bert", json!({"num_attention_heads": 0}), "nonzero"),
        ("tiny-bert", json!({"id2label": {"1": "yes"}}), "`id2label`"),
        (
            "tiny-bert",
            json!({"num_hidden_layers": 3}),
            "layer.2.output.LayerNorm.weight`",
        ),
        ("tiny-bert", json!({"vocab_size": 60}), "has shape [50, 20]"),
        (
            "tiny-deberta",
            json!({"conv_kernel_size": 3}),
            "`conv_kernel_size`",
        ),
        (
            "tiny-deberta",
            json!({"pos_att_type": ["c2p"]}),
            "`pos_att_type`",
        ),
    ] {
        let message = refusal(edited(name, settings).path()).to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn cut_off_or_corrupt_weights_are_refused() {
    let folder = edited("tiny-bert", json!({}));
    let path = folder.path().join("model.safetensors");
    let bytes = fs::read(&path).unwrap();
    let garbled = [&bytes[..20], b"\"}{", &bytes[23..]].concat();
    for damaged in [
        &[],
        &bytes[..5],
        &bytes[..100],
        &bytes[..bytes.len() - 1],
        &garbled,
        b"<html>Not found</html>",
    ] {
        fs::write(&path, damaged).unwrap();
        assert_matches!(refusal(folder.path()), Error::CorruptWeights { .. });
    }
}

#[test]
fn weights_that_are_not_numbers_give_no_answer() {
    let folder = edited("tiny-bert", json!({}));
    let path = folder.path().join("model.safetensors");
    let mut bytes = fs::read(&path).unwrap();
    let (header, tensors) = safetensors::SafeTensors::read_metadata(&bytes).unwrap();
    let tensor = tensors
        .info("bert.encoder.layer.0.intermediate.dense.weight")
        .unwrap();
    bytes[8 + header + tensor.data_offsets.0 + 10..][..2].fill(0xff);
    fs::write(&path, bytes).unwrap();
    for precision in [Precision::F32, Precision::Int8] {
        let model = Classifier::load(folder.path(), precision).unwrap();
        let error = model.logits(&[Sequence::single(vec![1, 2])]).unwrap_err();
        assert_matches!(error, Error::CorruptWeights { .. });
    }
}

#[test]
fn a_file_that_shrinks_after_loading_is_an_error() {
    let folder = edited("tiny-bert", json!({}));
    let model = Classifier::load(folder.path(), Precision::Int8).unwrap();
    fs::write(folder.path().join("model.safetensors"), "").unwrap();
    assert_matches!(
        model.logits(&[Sequence::single(vec![1])]),
        Err(Error::Read { .. })
    );
}

#[test]
fn bad_sequences_are_refused() {
    let model = Classifier::load(&reference("tiny-bert"), Precision::Int8).unwrap();
    let error = |ids| {
        model
            .logits(&[Sequence::single(vec![1]), Sequence::single(ids)])
            .unwrap_err()
    };
    assert_matches!(error(vec![]), Error::EmptySequence);
    assert_matches!(
        error(vec![1; 71]),
        Error::TooLong {
            tokens: 71,
            max_tokens: 70
        }
    );
    assert_matches!(
        error(vec![50]),
        Error::UnknownToken {
            id: 50,
            vocab_size: 50
        }
    );
}

#[test]
fn pooling_follows_the_checkpoint_or_is_refused() {
    let folder = edited("tiny-bert", json!({}));
    fs::create_dir(folder.path().join("1_Pooling")).unwrap();
    let vector = |pooling: &str, ids: &[u32]| {
        fs::write(folder.path().join("1_Pooling/config.json"), pooling).unwrap();
        let model = SentenceEncoder::load(folder.path(), Precision::F32)
            .map_err(|error| error.to_string())?;
        Ok::<_, String>(model.vectors(&[Sequence::single(ids.into())]).unwrap())
    };
    let modes = [
        r#"{"pooling_mode": "mean"}"#,
        r#"{"pooling_mode_cls_token": true}"#,
        r#"{"pooling_mode": "max"}"#,
    ];
    let [mean, first, max] = modes.map(|mode| vector(mode, &[1, 2, 3]).unwrap());
    assert!(mean != first && first != max && max != mean);
    let [mean, first, max] = modes.map(|mode| vector(mode, &[1]).unwrap());
    assert!(mean == first && first == max);
    assert!(
        vector(r#"{"pooling_mode_lasttoken": true}"#, &[1])
            .unwrap_err()
            .contains("`lasttoken`")
    );
    fs::write(
        folder.path().join("modules.json"),
        r#"[{"type": "models.Dense"}]"#,
    )
    .unwrap();
    assert!(vector(modes[0], &[1]).unwrap_err().contains("`Dense`"));
}

#[test]
fn misplaced_markers_are_refused() {
    let model = MarkerModel::load(&reference("tiny-laya"), Precision::Int8).unwrap();
    for (markers, second_segment, kind) in [
        (vec![], 5, 0),
        (vec![2, 1], 5, 0),
        (vec![4], 5, 0),
        (vec![1], 7, 0),
        (vec![1], 5, 3),
    ] {
        let sequence = Sequence::pair(vec![1; 6], second_segment);
        let result = model.logits(&[Sequence {
            markers,
            kind,
            ..sequence
        }]);
        assert_matches!(result, Err(Error::BadMarkers));
    }
}
