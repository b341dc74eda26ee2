//! One checked question of a decision: its outcomes, its bars and the values that it can take.

use indexmap::IndexMap;
use serde_json::Value;

use crate::instructions::{Setting, assemble};
use crate::text::folded;
use crate::text::{plain, quoted, suggestion};
use crate::{Bar, DefinitionError, Kind, Probability, Question, QuestionDef, QuestionType};

/// A decision's question, checked. It fills one field of a record's `values`.
#[derive(Clone, Debug)]
pub struct Field {
    name: String,
    question_type: QuestionType,
    def: QuestionDef,
    kind: Kind,
    outcomes: Vec<String>,
    pub(crate) outcome_bars: IndexMap<String, Bar>,
}

impl Field {
    pub(crate) fn new(name: &str, def: &QuestionDef) -> Result<Self, DefinitionError> {
        use QuestionType::{Choice, Multi, Noul, Score, Text};
        let fault =
            |key: &str, message: String| DefinitionError::new(&["questions", name, key], message);
        let Some(question_type) = def.kind else {
            let types = QuestionType::ALL.iter().map(|kind| kind.as_str());
            return Err(fault(
                "type",
                format!("it is missing; {}", suggestion("", types)),
            ));
        };
        let kind = match question_type {
            Noul => Kind::noul(&def.criteria),
            Choice | Multi => Kind::choice(&def.criteria),
            Score => Kind::score(&def.criteria),
            Text => Ok(Kind::Text),
        }
        .map_err(|error| fault("criteria", error.to_string()))?;
        if matches!(question_type, Choice | Score) && kind.outcome_count() < 2 {
            return Err(fault(
                "criteria",
                "there is nothing to decide; give at least two".into(),
            ));
        }
        let keys: [(&str, bool, &[QuestionType]); 6] = [
            (
                "criteria",
                !def.criteria.is_null(),
                &[Noul, Choice, Score, Multi],
            ),
            ("level_names", !def.level_names.is_empty(), &[Score]),
            ("escalate_at", def.escalate_at.is_some(), &[Score]),
            ("threshold", def.threshold.is_some(), &[Noul, Multi]),
            ("scale", def.scale.is_some(), &[Noul]),
            (
                "min_confidence_for",
                !def.min_confidence_for.is_empty(),
                &[Noul, Choice, Score, Multi],
            ),
        ];
        if let Some((key, ..)) = keys
            .iter()
            .find(|(_, set, types)| *set && !types.contains(&question_type))
        {
            return Err(fault(
                key,
                format!("a `{question_type}` question does not take this key; remove it"),
            ));
        }
        if matches!(def.instructions, Some(Value::Bool(_) | Value::Number(_))) {
            return Err(fault(
                "instructions",
                "they must be text, a table or a list".into(),
            ));
        }
        if def
            .scale
            .is_some_and(|scale| !scale.is_finite() || scale <= 0.0)
        {
            return Err(fault("scale", "it must be a number above 0".into()));
        }
        let (names, levels) = (&def.level_names, kind.outcome_count());
        let distinct: std::collections::HashSet<_> =
            names.iter().map(|name| folded(name)).collect();
        if !names.is_empty()
            && (names.len() != levels || distinct.len() != levels || distinct.contains(""))
        {
            return Err(fault(
                "level_names",
                format!("give {levels} different names, one for each level"),
            ));
        }
        let mut field = Self {
            name: name.into(),
            question_type,
            def: def.clone(),
            outcomes: kind.outcomes(),
            kind,
            outcome_bars: IndexMap::new(),
        };
        for (outcome, bar) in &def.min_confidence_for {
            let index = field
                .outcome(outcome)
                .map_err(|e| fault("min_confidence_for", e.to_string()))?;
            if field
                .outcome_bars
                .insert(field.outcomes[index].clone(), *bar)
                .is_some()
            {
                return Err(fault(
                    "min_confidence_for",
                    format!("{} has two bars; remove one", quoted(outcome)),
                ));
            }
        }
        if def.gate == Some(false) && field.has_own_bar() {
            return Err(fault(
                "gate",
                "with `false` this question's bar would never apply; remove one of them".into(),
            ));
        }
        Ok(field)
    }

    /// The question's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The question's type.
    pub fn question_type(&self) -> QuestionType {
        self.question_type
    }

    /// The question as written.
    pub fn def(&self) -> &QuestionDef {
        &self.def
    }

    /// The criteria. Those of a `multi` have the form of a choice.
    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    /// The keys of the record's `probabilities` for this question, in order.
    pub fn outcomes(&self) -> &[String] {
        &self.outcomes
    }

    /// The outcome at `index` as people know it: a level's name, or else its key.
    pub fn label(&self, index: usize) -> &str {
        let label = self.def.level_names.get(index).or(self.outcomes.get(index));
        label.map_or("", String::as_str)
    }

    /// The description of the outcome at `index`.
    pub fn description(&self, index: usize) -> Option<&Value> {
        match &self.kind {
            Kind::Noul { yes, no } => [no, yes].get(index)?.as_ref(),
            Kind::Choice(options) => options.get_index(index)?.1.as_ref(),
            Kind::Score(levels) => levels.get(index),
            Kind::Text => None,
        }
    }

    /// A value as people know it: a level by its name, and picks joined by commas.
    pub fn show(&self, value: &Value) -> String {
        match (value, value.as_u64()) {
            (_, Some(level)) if self.question_type == QuestionType::Score => {
                self.label(level as usize).into()
            }
            (Value::Array(picks), _) => picks.iter().map(plain).collect::<Vec<_>>().join(", "),
            _ => plain(value).into(),
        }
    }

    /// The probability from which a yes/no, or an option of a `multi`, is a yes.
    pub fn threshold(&self) -> Probability {
        self.def.threshold.unwrap_or(Probability::HALF)
    }

    fn has_own_bar(&self) -> bool {
        self.def.min_confidence.is_some() || !self.outcome_bars.is_empty()
    }

    /// Whether low confidence here stops a decision. A scaled probability hands its doubt on
    /// whole, so it is gated only on request.
    pub fn is_gated(&self) -> bool {
        self.def
            .gate
            .unwrap_or(self.def.scale.is_none() || self.has_own_bar())
    }

    /// The ids under which a model is asked: the name, or for a `multi` one `name.option` each.
    pub fn asked_ids(&self) -> Vec<String> {
        match self.question_type {
            QuestionType::Multi => self
                .outcomes
                .iter()
                .map(|option| format!("{}.{option}", self.name))
                .collect(),
            _ => vec![self.name.clone()],
        }
    }

    pub(crate) fn asked(&self, setting: Setting<'_>) -> Vec<(String, Question)> {
        // `response` is the name of a question that has none.
        let field = Some(self.name()).filter(|name| *name != "response");
        let question = |option: Option<&Value>, kind| Question {
            instructions: assemble(
                self.def.instructions.as_ref(),
                Setting {
                    field,
                    option,
                    ..setting
                },
            ),
            kind,
        };
        let questions = match (&self.kind, self.question_type) {
            (Kind::Choice(options), QuestionType::Multi) => (options.iter())
                .map(|(key, words)| match words {
                    Some(words) => format!("{key}: {}", plain(words)),
                    None => key.clone(),
                })
                .map(|option| {
                    question(
                        Some(&option.into()),
                        Kind::Noul {
                            yes: None,
                            no: None,
                        },
                    )
                })
                .collect(),
            _ => vec![question(None, self.kind.clone())],
        };
        self.asked_ids().into_iter().zip(questions).collect()
    }

    /// The record's form of the outcome at `index`: a verdict, a key or a level index.
    pub fn value(&self, index: usize) -> Value {
        match (self.question_type, self.def.scale) {
            (QuestionType::Noul, Some(scale)) => (index as f64 * scale).into(),
            (QuestionType::Noul, None) => (index == 1).into(),
            (QuestionType::Score, _) => index.into(),
            _ => self.label(index).into(),
        }
    }

    /// The indexes of the outcomes that a value in the record's form stands for.
    pub fn picks(&self, value: &Value) -> Vec<usize> {
        let position = |value: &Value| self.outcomes.iter().position(|key| *key == plain(value));
        match (value, self.def.scale) {
            (Value::Array(picks), _) => picks.iter().filter_map(position).collect(),
            (_, Some(scale)) => vec![usize::from(
                value.as_f64() >= Some(self.threshold().get() * scale),
            )],
            _ => position(value).into_iter().collect(),
        }
    }
}
