//! Labels that are numbers, for a rubric whose levels have numbers for names, such as 1 to 5 stars.

use adjure::text::{number, plain};
use adjure::{Field, QuestionType, ValueError};
use serde_json::Value;

/// What the numbers in a column of labels stand for. One cell cannot say, but a `5` among the
/// labels of five levels can only be a name, and a `0` only an index.
#[derive(Clone, Copy)]
pub struct Numbering {
    names: bool,
    indexes: bool,
}

impl Numbering {
    pub fn of<'a>(field: &Field, cells: impl Iterator<Item = &'a Value>) -> Self {
        let (mut names, mut indexes) = (false, false);
        for (by_name, by_index) in cells.map(|cell| readings(field, cell)) {
            names |= by_name.is_some() && by_index.is_none();
            indexes |= by_index.is_some() && by_name.is_none();
        }
        Self { names, indexes }
    }

    /// A cell of that column, in the record's form.
    pub fn parse(self, field: &Field, cell: &Value) -> Result<Value, ValueError> {
        match (readings(field, cell), self.names, self.indexes) {
            ((Some(level), _), true, false) | ((_, Some(level)), false, true) => Ok(level.into()),
            ((Some(name), Some(index)), ..) if name != index => Err(ValueError {
                question: field.name().into(),
                given: plain(cell).into(),
                advice: "it could be a level's name or its index from 0, and the other labels do not settle which; write the level's description".into(),
            }),
            _ => field.parse_value(cell),
        }
    }
}

/// The level that a cell's number is the name of, and the one that it is the index of.
fn readings(field: &Field, cell: &Value) -> (Option<usize>, Option<usize>) {
    let given = number(&plain(cell)).filter(|_| field.question_type() == QuestionType::Score);
    let levels = || (0..field.outcomes().len()).filter(|_| given.is_some());
    (
        levels().find(|level| number(field.label(*level)) == given),
        levels().find(|level| Some(*level as f64) == given),
    )
}
