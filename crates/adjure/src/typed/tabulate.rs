//! Turns a Rust function of a decision's values into CEL rules, by trying every value.

use adjure_core::text::quoted;
use adjure_core::{Decision, DefinitionError, Field, QuestionType, ROUTE, Values};
use serde_json::Value;

const MAX_COMBINATIONS: usize = 65_536;
/// Rules are tried one after another, and a person has to be able to read them.
const MAX_RULES: usize = 512;

/// A condition, or none for the default, and the index of its action.
type Row = (Option<String>, usize);

/// One thing that varies: a question, or one option of a `multi`.
struct Axis<'a> {
    field: &'a Field,
    option: Option<usize>,
    len: usize,
}

fn unlistable(why: String) -> DefinitionError {
    DefinitionError::new(
        &["rules"],
        format!("{why}; use `program_rules` or `cel_rules`"),
    )
}

/// Rules that give, for every value of `route`, the action whose index `action_of` gives.
pub(super) fn tabulate(
    decision: &Decision,
    route: Option<&str>,
    action_of: &mut dyn FnMut(&Values) -> Result<usize, DefinitionError>,
) -> Result<Vec<Row>, DefinitionError> {
    let axes = axes(decision, route)?;
    let count = (axes
        .iter()
        .try_fold(1, |count: usize, axis| count.checked_mul(axis.len)))
    .filter(|count| *count <= MAX_COMBINATIONS)
    .ok_or_else(|| {
        unlistable(format!(
            "the type has more than {MAX_COMBINATIONS} possible values"
        ))
    })?;
    let mut table = Vec::with_capacity(count);
    for combination in 0..count {
        let action = action_of(&values(&axes, route, combination, count))?;
        if action > MAX_RULES {
            return Err(unlistable(format!(
                "the function gives more than {MAX_RULES} actions"
            )));
        }
        table.push(action);
    }
    let mut rows = Vec::new();
    split(&axes, &table, &mut Vec::new(), &mut rows);
    // The rows do not overlap, so those of the commonest action can be left to the default.
    let mut uses = [0; MAX_RULES + 1];
    rows.iter().for_each(|(_, action)| uses[*action] += 1);
    let default = (0..uses.len())
        .rev()
        .max_by_key(|action| uses[*action])
        .unwrap_or_default();
    rows.retain(|(_, action)| *action != default);
    if rows.len() > MAX_RULES {
        return Err(unlistable(format!(
            "the function comes to more than {MAX_RULES} rules"
        )));
    }
    rows.push((None, default));
    Ok(rows)
}

fn axes<'a>(decision: &'a Decision, route: Option<&str>) -> Result<Vec<Axis<'a>>, DefinitionError> {
    let mut axes = Vec::new();
    for field in decision.fields_of(route) {
        let len = field.outcomes().len();
        if field.question_type() == QuestionType::Text || field.def().scale.is_some() {
            return Err(unlistable(format!(
                "the values of {} cannot be listed",
                quoted(field.name())
            )));
        } else if field.question_type() == QuestionType::Multi {
            axes.extend((0..len).map(|option| Axis {
                field,
                option: Some(option),
                len: 2,
            }));
        } else {
            axes.push(Axis {
                field,
                option: None,
                len,
            });
        }
    }
    Ok(axes)
}

/// The values of one of `count` combinations. The first axis varies slowest.
fn values(axes: &[Axis<'_>], route: Option<&str>, combination: usize, count: usize) -> Values {
    let mut values = Values::from_iter(route.map(|route| (ROUTE.into(), route.into())));
    let mut stride = count;
    for Axis { field, option, len } in axes {
        stride /= len;
        let index = combination / stride % len;
        let slot = values
            .entry(field.name())
            .or_insert(Value::Array(Vec::new()));
        match (option, slot) {
            (Some(option), Value::Array(picks)) => {
                picks.extend((index == 1).then(|| field.value(*option)))
            }
            (_, slot) => *slot = field.value(index),
        }
    }
    values
}

/// Splits `table` along its first axis, keeping together the outcomes that make no difference.
fn split(axes: &[Axis<'_>], table: &[usize], terms: &mut Vec<String>, rows: &mut Vec<Row>) {
    let Some((axis, rest)) = axes.split_first() else {
        return rows.push((Some(terms.join(" && ")), table[0]));
    };
    let mut groups: Vec<(&[usize], Vec<usize>)> = Vec::new();
    for (outcome, part) in table.chunks(table.len() / axis.len).enumerate() {
        match groups.iter_mut().find(|(known, _)| *known == part) {
            Some((_, outcomes)) => outcomes.push(outcome),
            None => groups.push((part, vec![outcome])),
        }
    }
    for (part, outcomes) in groups {
        let depth = terms.len();
        terms.extend((outcomes.len() < axis.len).then(|| axis.term(&outcomes)));
        split(rest, part, terms, rows);
        terms.truncate(depth);
    }
}

impl Axis<'_> {
    /// The condition that holds for just these outcomes. JSON literals are also CEL's.
    fn term(&self, outcomes: &[usize]) -> String {
        let (field, name) = (self.field, self.field.name());
        let list =
            |indexes: &[usize]| Value::from_iter(indexes.iter().map(|index| field.value(*index)));
        let others: Vec<usize> = (0..self.len)
            .filter(|index| !outcomes.contains(index))
            .collect();
        let (first, last) = (outcomes[0], outcomes[outcomes.len() - 1]);
        let is_range = last - first + 1 == outcomes.len();
        match (field.question_type(), self.option, &others[..]) {
            (_, Some(option), [0]) => format!("{} in {name}", field.value(option)),
            (_, Some(option), _) => format!("!({} in {name})", field.value(option)),
            (QuestionType::Noul, _, [0]) => name.into(),
            (QuestionType::Noul, ..) => format!("!{name}"),
            _ if first == last => format!("{name} == {}", field.value(first)),
            (QuestionType::Score, ..) if is_range && first == 0 => format!("{name} <= {last}"),
            (QuestionType::Score, ..) if is_range && last == self.len - 1 => {
                format!("{name} >= {first}")
            }
            (_, _, [only]) => format!("{name} != {}", field.value(*only)),
            _ if others.len() < outcomes.len() => format!("!({name} in {})", list(&others)),
            _ => format!("{name} in {}", list(outcomes)),
        }
    }
}
