//! Which recipe a lesson picks, given how much the vectors, the words and the model each know.

use adjure_core::{Distribution, Kind};
use adjure_learn::{Features, Lesson, Method, Opinion, Taught, Vocabulary};
use rand::{RngExt, SeedableRng};

use crate::Random;
use crate::drift::near;

/// How often each source points at the label, and not at an outcome by chance.
#[derive(Clone, Copy, Default)]
struct Knows {
    /// With none, the model has no vectors.
    vector: Option<f64>,
    words: f64,
    model: f64,
}

/// What was taught, and how many rows the model was asked about.
fn teach(kind: &Kind, rows: usize, knows: Knows) -> (Taught, usize) {
    let (random, outcomes) = (&mut Random::seed_from_u64(1), kind.outcome_count());
    let labels: Vec<usize> = (0..rows).map(|row| row % outcomes).collect();
    let mut hints = |share: f64| -> Vec<usize> {
        let hint = |label: &usize| match random.random_bool(share) {
            true => *label,
            false => random.random_range(0..outcomes),
        };
        labels.iter().map(hint).collect()
    };
    let [axes, words, picks] =
        [knows.vector.unwrap_or(0.0), knows.words, knows.model].map(&mut hints);
    let mut lesson = Lesson::new(kind, labels);
    if knows.vector.is_some() {
        let texts = words.iter().map(|word| ["ash", "birch", "cedar"][*word]);
        let texts: Vec<&str> = texts.collect();
        let vocabulary = Vocabulary::new(&texts, outcomes);
        let read = |(text, axis): (&&str, _)| vocabulary.features(text, near(axis, 0.1, random));
        let features: Vec<Features> = texts.iter().zip(axes).map(read).collect();
        lesson = lesson.with_head(&features.iter().collect::<Vec<_>>(), &[], None, &vocabulary);
    }
    let mut asked = 0;
    while let wanted @ [_, ..] = &lesson.wanted()[..] {
        for row in wanted {
            let logit = |outcome| 9.0 * f64::from(outcome == picks[*row]);
            let logits: Vec<f64> = (0..outcomes).map(logit).collect();
            let answer = Distribution::from_logits(&logits).unwrap().into();
            let logits = Vec::new();
            lesson.tell(*row, Opinion { answer, logits });
        }
        asked += wanted.len();
    }
    (lesson.finish(), asked)
}

const NOUL: Kind = Kind::Noul {
    yes: None,
    no: None,
};

fn knows(vector: f64, words: f64, model: f64) -> Knows {
    let vector = Some(vector);
    Knows {
        vector,
        words,
        model,
    }
}

#[test]
fn a_head_answers_alone_when_the_model_adds_nothing() {
    for knows in [knows(1.0, 0.0, 0.6), knows(0.0, 1.0, 0.6)] {
        let (taught, asked) = teach(&NOUL, 1000, knows);
        assert_eq!(taught.recipe.method(), Method::Head);
        assert!(taught.after.accuracy > 0.99 && taught.before.accuracy < 0.9);
        assert!(asked <= 200 && taught.asks_model == 0.0);
    }
}

#[test]
fn the_model_joins_in_where_it_pays() {
    let rubric = Kind::Score(vec!["low".into(), "middle".into(), "high".into()]);
    for kind in [NOUL, rubric] {
        let (taught, _) = teach(&kind, 1000, knows(0.7, 0.7, 0.8));
        assert_eq!(taught.recipe.method(), Method::HeadAndModel);
        assert!(taught.after.accuracy > 0.9, "{:?}", taught.after);
    }
}

#[test]
fn a_better_zero_shot_answer_is_kept() {
    let (taught, _) = teach(&NOUL, 50, knows(0.2, 0.0, 1.0));
    assert_eq!(taught.recipe.method(), Method::ZeroShot);
    let (too_few, _) = teach(&NOUL, 6, knows(1.0, 1.0, 0.5));
    assert_eq!(too_few.recipe.method(), Method::ZeroShot);
}

#[test]
fn an_overconfident_model_with_no_vectors_is_calibrated() {
    let model = 0.6;
    let (taught, asked) = teach(
        &NOUL,
        2000,
        Knows {
            model,
            ..Knows::default()
        },
    );
    assert_eq!((taught.recipe.method(), asked), (Method::Calibrated, 400));
    let answer = Distribution::from_logits(&[0.0, 9.0]).unwrap().into();
    let logits = Vec::new();
    let answer = taught
        .recipe
        .answer(None, Opinion { answer, logits })
        .unwrap();
    let yes = answer.distribution().unwrap().as_slice()[1];
    assert!((yes - 0.8).abs() < 0.06, "{yes}");
}

#[test]
fn a_catch_all_with_no_examples_wins_far_from_the_other_options() {
    let options = ["ash", "birch", "other"].map(|key| (key.into(), None));
    let (kind, random) = (Kind::Choice(options.into()), &mut Random::seed_from_u64(2));
    let vocabulary = Vocabulary::default();
    let mut read = |axis| vocabulary.features("", near(axis, 0.1, random));
    let labels: Vec<usize> = (0..200).map(|row| row % 2).collect();
    let rows: Vec<Features> = labels.iter().map(|label| read(*label)).collect();
    let rows: Vec<&Features> = rows.iter().collect();
    let lesson = Lesson::new(&kind, labels).with_head(&rows, &[], Some(2), &vocabulary);
    let recipe = lesson.finish().recipe;
    for (axis, pick) in [(0, 0), (1, 1), (9, 2)] {
        let answer = recipe.answer_alone(&read(axis)).unwrap();
        assert!(answer.distribution().unwrap().as_slice()[pick] > 0.5);
    }
}
