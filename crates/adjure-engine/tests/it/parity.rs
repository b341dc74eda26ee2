use adjure_engine::{Classifier, Precision, SentenceEncoder, Sequence};

use crate::checkpoints::{cases, entailment, largest_difference, reference, sentences};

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
