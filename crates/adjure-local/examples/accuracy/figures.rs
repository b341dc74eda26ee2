//! How answers compare with labels.

use adjure_core::{Distribution, Kind, Probability, level, verdict};

use crate::tasks::Task;

/// One row's outcome. An unreadable text has no pick, and counts as wrong and unsure.
pub struct Outcome {
    label: usize,
    pick: Option<usize>,
    pub confident: bool,
}

impl Outcome {
    pub fn is_right(&self) -> bool {
        self.pick == Some(self.label)
    }
}

/// The outcome that a decision would take, and whether its confidence is 0.8 or more.
pub fn pick(kind: &Kind, distribution: &Distribution) -> (usize, bool) {
    let (pick, confidence) = match kind {
        Kind::Noul { .. } => {
            let (yes, confidence) = verdict(distribution.yes(), Probability::HALF);
            (yes.into(), confidence)
        }
        Kind::Score(levels) => {
            let level = level(distribution.mean(), levels.len());
            (level, distribution.ordinal(level))
        }
        _ => (distribution.mode(), distribution.peak()),
    };
    (pick, confidence.get() >= 0.8)
}

pub fn judge(task: &Task, answers: &[Option<Distribution>], mistakes: bool) -> Vec<Outcome> {
    let kind = &task.question.kind;
    let outcome = |((text, label), answer): (&(String, usize), &Option<Distribution>)| {
        let (pick, confident) = answer.as_ref().map(|d| pick(kind, d)).unzip();
        if mistakes && pick != Some(*label) {
            let (keys, given) = (kind.outcomes(), pick.zip(answer.as_ref()));
            let given = given.map(|(i, d)| format!("{} {:.2}", keys[i], d.as_slice()[i]));
            eprintln!("{}: {text:?} is {}, not {given:?}", task.name, keys[*label]);
        }
        Outcome {
            label: *label,
            pick,
            confident: confident == Some(true),
        }
    };
    task.rows.iter().zip(answers).map(outcome).collect()
}

pub fn mean(numbers: impl Iterator<Item = impl Into<f64>>) -> f64 {
    let (sum, count) = numbers.fold((0.0, 0.0), |(sum, n), x| (sum + x.into(), n + 1.0));
    sum / count
}

pub fn print_header() {
    println!(
        "| Task | Rows | Accuracy | Balanced | Mean error | Confident | Confident and wrong | Unreadable |"
    );
    println!("{}|", "| --- ".repeat(8));
}

pub fn report(name: &str, kind: &Kind, all: &[Outcome]) {
    let share = |test: &dyn Fn(&Outcome) -> bool| 100.0 * mean(all.iter().map(test));
    let recall = |label| {
        mean(
            all.iter()
                .filter(|row| row.label == label)
                .map(Outcome::is_right),
        )
    };
    let (balanced, error) = match kind {
        Kind::Noul { .. } => (format!("{:.3}", (recall(0) + recall(1)) / 2.0), "".into()),
        Kind::Score(levels) => {
            let error = |row: &Outcome| row.pick.unwrap_or(levels.len() / 2).abs_diff(row.label);
            let error = mean(all.iter().map(|row| error(row) as f64));
            ("".into(), format!("{error:.3}"))
        }
        _ => Default::default(),
    };
    println!(
        "| {name} | {} | {:.3} | {balanced} | {error} | {:.1}% | {:.1}% | {:.1}% |",
        all.len(),
        share(&Outcome::is_right) / 100.0,
        share(&|row| row.confident),
        share(&|row| row.confident && !row.is_right()),
        share(&|row| row.pick.is_none()),
    );
}
