use adjure_engine::{Classifier, MarkerModel, Precision, SentenceEncoder, Sequence};
use serde_json::json;

use crate::checkpoints::{
    cases, edited_file, entailment, largest_difference, reference, sentences,
};

#[track_caller]
fn assert_within(limit: f32, actual: &[Vec<f32>], expected: &[Vec<f32>]) {
    let difference = largest_difference(actual, expected);
    assert!(difference <= limit, "off by {difference}");
}

#[test]
fn f32_logits_match_transformers_from_3_to_512_tokens() {
    let model = Classifier::load(&entailment(), Precision::F32).unwrap();
    assert_eq!(model.labels(), ["entailment", "not_entailment"]);
    assert_eq!((model.max_tokens(), model.vocab_size()), (512, 128_100));
    let (sequences, expected) = cases("entailment");
    assert_within(1e-3, &model.logits(&sequences).unwrap(), &expected);
}

#[test]
fn int8_logits_stay_close_and_ignore_their_batch() {
    let model = Classifier::load(&entailment(), Precision::Int8).unwrap();
    let (sequences, expected) = cases("entailment");
    // Shortest first, so that the tables of relative positions grow on the way.
    let alone: Vec<_> = sequences[..8]
        .chunks(1)
        .flat_map(|one| model.logits(one).unwrap())
        .collect();
    let together = model.logits(&sequences).unwrap();
    assert_eq!(alone, together[..8]);
    assert_within(0.5, &together, &expected);
}

#[test]
fn sentence_vectors_match_transformers() {
    let (sequences, expected) = cases("sentences");
    for (precision, limit) in [(Precision::F32, 1e-5), (Precision::Int8, 0.02)] {
        let model = SentenceEncoder::load(&sentences(), precision).unwrap();
        assert_eq!((model.dimensions(), model.max_tokens()), (384, 256));
        assert_within(limit, &model.vectors(&sequences).unwrap(), &expected);
    }
}

#[test]
fn other_checkpoints_load_by_their_config() {
    for name in ["tiny-bert", "tiny-deberta"] {
        let (sequences, expected) = cases(name);
        for (precision, limit) in [(Precision::F32, 1e-4), (Precision::Int8, 0.15)] {
            let model = Classifier::load(&reference(name), precision).unwrap();
            assert_eq!(model.labels(), ["entailment", "neutral", "contradiction"]);
            assert_within(limit, &model.logits(&sequences).unwrap(), &expected);
        }
    }
}

#[test]
fn an_answer_is_the_same_in_any_batch_on_any_number_of_threads() {
    let sequence =
        |index: u32| Sequence::single((0..=index * 7 % 70).map(|at| (at + index) % 50).collect());
    let sequences: Vec<_> = (0..100).map(sequence).collect();
    for precision in [Precision::F32, Precision::Int8] {
        let model = Classifier::load(&reference("tiny-deberta"), precision).unwrap();
        let alone: Vec<_> = sequences
            .chunks(1)
            .flat_map(|one| model.logits(one).unwrap())
            .collect();
        for threads in [1, 2, 7] {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            assert_eq!(pool.install(|| model.logits(&sequences)).unwrap(), alone);
        }
        assert!(model.logits(&[]).unwrap().is_empty());
    }
}

#[test]
fn marker_logits_match_laya_in_both_option_layouts() {
    for layout in ["sequential", "parallel"] {
        let folder = edited_file(
            "tiny-laya",
            "rl_agent_config.json",
            json!({"option_layout": layout}),
        );
        let (sequences, expected) = cases(&format!("tiny-laya-{layout}"));
        for (precision, limit) in [(Precision::F32, 1e-4), (Precision::Int8, 0.1)] {
            let model = MarkerModel::load(folder.path(), precision).unwrap();
            assert_eq!((model.max_tokens(), model.vocab_size()), (150, 50));
            assert_within(limit, &model.logits(&sequences).unwrap(), &expected);
        }
    }
}

#[test]
fn modernbert_settings_from_transformers_4_mean_the_same() {
    let (sequences, expected) = cases("tiny-laya-sequential");
    let difference = |theta: f32| {
        let settings =
            json!({"layer_types": [], "rope_parameters": null, "local_rope_theta": theta});
        let folder = edited_file("tiny-laya", "encoder/config.json", settings);
        let model = MarkerModel::load(folder.path(), Precision::F32).unwrap();
        largest_difference(&model.logits(&sequences).unwrap(), &expected)
    };
    assert!(difference(10_000.0) < 1e-4 && difference(10.0) > 1e-3);
}
