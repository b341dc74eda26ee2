//! A type checker for conditions. CEL has none, and there a misspelt option is simply unequal.

use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedExpr, LiteralValue, operators as op,
};

use super::literals::{literal_fits, text};
use super::types::{Scalar, Type};
use super::uses::{InputPath, Step, Uses};
use crate::text::{quoted, suggestion};
use crate::{Field, InputDef, QuestionType};

/// How deep an expression may nest. Evaluation recurses as far, on the caller's stack.
const MAX_DEPTH: usize = 32;

type Checked<T> = Result<T, String>;

/// An expression with its type.
type Typed<'e, 'a> = (&'e Expr, Type<'a>);

pub(super) struct Checker<'a> {
    /// Every dotted name that a condition may use.
    names: Vec<(String, Type<'a>)>,
    locals: Vec<(String, Type<'a>)>,
    uses: Uses,
    depth: usize,
}

impl<'a> Checker<'a> {
    pub fn new(fields: Vec<&'a Field>, input: &InputDef) -> Self {
        let mut names = Vec::new();
        for field in fields {
            let (name, kind) = (field.name(), field.question_type());
            names.push((name.to_owned(), Type::of_value(field)));
            if kind != QuestionType::Text {
                let p = if kind == QuestionType::Noul {
                    Type::Unit
                } else {
                    Type::Outcomes(field)
                };
                names.push((format!("p.{name}"), p));
                names.push((format!("confidence.{name}"), Type::Unit));
            }
            if kind == QuestionType::Score {
                names.push((format!("score.{name}"), Type::Double));
            }
        }
        let default = input.text.is_empty().then(|| "text".to_owned());
        for field in input
            .text
            .iter()
            .chain(&default)
            .chain(&input.keep)
            .chain(&input.id)
        {
            let path = InputPath::of(field);
            names.push((path.to_string(), Type::Input(path)));
        }
        Self {
            names,
            locals: Vec::new(),
            uses: Uses::default(),
            depth: 0,
        }
    }

    pub fn condition(mut self, expression: &IdedExpr) -> Checked<Uses> {
        self.expect(expression, Scalar::Bool)?;
        // Fields that are compared share a type, however long the chain of comparisons.
        let pairs = self.uses.pairs.clone();
        for (a, b) in pairs.iter().cycle().take(pairs.len() * pairs.len()) {
            for (known, other) in [(a, b), (b, a)] {
                if let Some(Some(used_as)) = self.uses.input.get(known) {
                    self.settle(&Type::Input(other.clone()), *used_as)?;
                }
            }
        }
        Ok(self.uses)
    }

    fn expect(&mut self, expression: &IdedExpr, wanted: Scalar) -> Checked<()> {
        let found = self.infer(expression)?;
        self.settle(&found, wanted)?;
        if found.is_open() || found.scalar() == Some(wanted) {
            return Ok(());
        }
        Err(format!(
            "{found} stands where {} is needed",
            wanted.as_type()
        ))
    }

    /// Notes the type as which an input field is used.
    fn settle(&mut self, found: &Type<'a>, used_as: Scalar) -> Checked<()> {
        let Type::Input(name) = found else {
            return Ok(());
        };
        match self.uses.input.entry(name.clone()).or_default() {
            Some(known) if !known.compares_with(used_as) => {
                return Err(format!(
                    "{found} is used both as {} and as {}",
                    known.as_type(),
                    used_as.as_type()
                ));
            }
            Some(Scalar::Double) => {}
            slot => *slot = Some(used_as),
        }
        Ok(())
    }

    fn infer(&mut self, expression: &IdedExpr) -> Checked<Type<'a>> {
        if self.depth == MAX_DEPTH {
            return Err(format!(
                "it nests more than {MAX_DEPTH} deep; split the rule"
            ));
        }
        self.depth += 1;
        let found = self.infer_node(&expression.expr);
        self.depth -= 1;
        found
    }

    fn infer_node(&mut self, expression: &Expr) -> Checked<Type<'a>> {
        Ok(match expression {
            Expr::Literal(LiteralValue::Boolean(_)) => Type::Bool,
            Expr::Literal(LiteralValue::Int(_) | LiteralValue::UInt(_)) => Type::Int,
            Expr::Literal(LiteralValue::Double(_)) => Type::Double,
            Expr::Literal(LiteralValue::String(_)) => Type::Text,
            Expr::Literal(LiteralValue::Null) => Type::Null,
            Expr::Ident(name) => match self.locals.iter().rfind(|(local, _)| local == name) {
                Some((_, found)) => found.clone(),
                None => self.resolve(name.clone())?,
            },
            Expr::Select(select) => {
                let operand = self.infer(&select.operand)?;
                let member = self.member(operand, &select.field)?;
                if select.test {
                    self.note_optional(member);
                    return Ok(Type::Bool);
                }
                member
            }
            Expr::List(list) => {
                let items: Vec<_> = list
                    .elements
                    .iter()
                    .map(|item| self.infer(item))
                    .collect::<Checked<_>>()?;
                let first = items.first().and_then(Type::scalar);
                let same = first.filter(|_| items.iter().all(|item| item.scalar() == first));
                Type::List(Box::new(same.map_or(Type::Unknown, Scalar::as_type)))
            }
            Expr::Map(map) => {
                for entry in &map.entries {
                    if let EntryExpr::MapEntry(entry) = &entry.expr {
                        self.infer(&entry.key)?;
                        self.infer(&entry.value)?;
                    }
                }
                Type::Unknown
            }
            Expr::Comprehension(comprehension) => self.comprehension(comprehension)?,
            Expr::Call(call) => self.call(call)?,
            _ => return Err("it uses a part of CEL that rules do not support".into()),
        })
    }

    /// Notes what `has` tests. A group of input fields is there if any of them is.
    fn note_optional(&mut self, tested: Type<'a>) {
        let name = match tested {
            Type::Input(path) => path.to_string(),
            Type::Group(group) => group,
            _ => return,
        };
        let prefix = format!("{name}.");
        for (known, found) in &self.names {
            if let (true, Type::Input(path)) = (known.starts_with(&prefix), found) {
                self.uses.input.entry(path.clone()).or_default();
            }
        }
        self.uses.optional.insert(name);
    }

    fn resolve(&mut self, name: String) -> Checked<Type<'a>> {
        if let Some((_, found)) = self.names.iter().find(|(known, _)| *known == name) {
            if let Type::Input(field) = found {
                self.uses.input.entry(field.clone()).or_default();
            }
            self.uses.names.insert(name);
            return Ok(found.clone());
        }
        let inside = |group: &str| {
            let prefix = format!("{group}.");
            let names = self.names.iter().map(|(known, _)| known.as_str());
            names
                .filter(|known| known.starts_with(&prefix))
                .collect::<Vec<_>>()
        };
        if !inside(&name).is_empty() {
            return Ok(Type::Group(name));
        }
        let advice = match name.rsplit_once('.') {
            Some(("input", _)) => "list the field in `input.keep`".into(),
            Some((group, _)) => suggestion(&name, inside(group)),
            None if self
                .names
                .iter()
                .any(|(known, _)| known.starts_with(&format!("{name}-"))) =>
            {
                "a rule reads `-` as minus, so use `_` in the question's name".into()
            }
            None => suggestion(&name, self.names.iter().map(|(known, _)| known)),
        };
        Err(format!("the name {} is unknown; {advice}", quoted(&name)))
    }

    fn member(&mut self, operand: Type<'a>, name: &str) -> Checked<Type<'a>> {
        match operand {
            Type::Group(group) => self.resolve(format!("{group}.{name}")),
            Type::Outcomes(field) => {
                let labels = (0..field.outcomes().len()).map(|i| field.label(i));
                if labels
                    .clone()
                    .chain(field.outcomes().iter().map(String::as_str))
                    .any(|known| known == name)
                {
                    return Ok(Type::Unit);
                }
                Err(format!(
                    "{} is not an outcome of `{}`; {}",
                    quoted(name),
                    field.name(),
                    suggestion(name, labels)
                ))
            }
            Type::Input(path) => match format!("{path}.{name}") {
                // A part that is named under `input` too has a column of its own.
                dotted if self.names.iter().any(|(known, _)| *known == dotted) => {
                    self.resolve(dotted)
                }
                _ => Ok(self.part(&path, Step::Member(name.into()))),
            },
            Type::Unknown => Ok(Type::Unknown),
            other => Err(format!("{other} has no part {}", quoted(name))),
        }
    }

    fn part(&mut self, of: &InputPath, step: Step) -> Type<'a> {
        let path = of.then(step);
        self.uses.input.entry(path.clone()).or_default();
        Type::Input(path)
    }

    fn comprehension(&mut self, each: &ComprehensionExpr) -> Checked<Type<'a>> {
        let item = match self.infer(&each.iter_range)? {
            Type::List(item) => *item,
            Type::Input(path) => self.part(&path, Step::Each),
            Type::Unknown => Type::Unknown,
            other => return Err(format!("{other} is not a list")),
        };
        let accumulator = self.infer(&each.accu_init)?;
        let outer = self.locals.len();
        self.locals.extend([
            (each.iter_var.clone(), item),
            (each.accu_var.clone(), accumulator),
        ]);
        self.infer(&each.loop_cond)?;
        self.infer(&each.loop_step)?;
        let result = self.infer(&each.result);
        self.locals.truncate(outer);
        result
    }

    fn call(&mut self, call: &CallExpr) -> Checked<Type<'a>> {
        let args: Vec<&IdedExpr> = call
            .target
            .as_deref()
            .into_iter()
            .chain(&call.args)
            .collect();
        let name = call.func_name.as_str();
        let mut all = |wanted: Scalar| args.iter().try_for_each(|arg| self.expect(arg, wanted));
        match (name, &args[..]) {
            (op::LOGICAL_AND | op::LOGICAL_OR | op::LOGICAL_NOT | op::NOT_STRICTLY_FALSE, _) => {
                all(Scalar::Bool)?
            }
            ("contains" | "startsWith" | "endsWith", [_, _]) => all(Scalar::Text)?,
            ("matches", [_, pattern]) => {
                all(Scalar::Text)?;
                if let Some(Err(error)) = text(&pattern.expr).map(regex::Regex::new) {
                    let error = error.to_string();
                    return Err(format!(
                        "the pattern is not valid: {}",
                        error.lines().last().unwrap_or_default()
                    ));
                }
            }
            (
                op::EQUALS
                | op::NOT_EQUALS
                | op::LESS
                | op::LESS_EQUALS
                | op::GREATER
                | op::GREATER_EQUALS,
                [a, b],
            ) => {
                let (a, b) = ((&a.expr, self.infer(a)?), (&b.expr, self.infer(b)?));
                let ordered = !matches!(name, op::EQUALS | op::NOT_EQUALS);
                if let (true, pick @ Type::Pick(_), _) | (true, _, pick @ Type::Pick(_)) =
                    (ordered, &a.1, &b.1)
                {
                    return Err(format!("{pick} has no order; compare it with `==` or `in`"));
                }
                if ordered && a.1.is_open() && b.1.is_open() {
                    self.settle(&a.1, Scalar::Int)?;
                    self.settle(&b.1, Scalar::Int)?;
                }
                self.compare(&a, &b)?;
            }
            (op::IN, [item, list]) => {
                let item = (&item.expr, self.infer(item)?);
                match (&list.expr, self.infer(list)?) {
                    (Expr::List(list), _) => {
                        for element in &list.elements {
                            let element = (&element.expr, self.infer(element)?);
                            self.compare(&item, &element)?;
                        }
                    }
                    (list, Type::List(element)) => self.compare(&item, &(list, *element))?,
                    (list, Type::Input(path)) => {
                        let element = self.part(&path, Step::Each);
                        self.compare(&item, &(list, element))?;
                    }
                    (_, Type::Unknown) => {}
                    (_, other) => return Err(format!("`in` needs a list, and {other} is not one")),
                }
            }
            _ => return self.value_call(name, &args),
        }
        Ok(Type::Bool)
    }

    /// The calls that give something other than true or false.
    fn value_call(&mut self, name: &str, args: &[&IdedExpr]) -> Checked<Type<'a>> {
        let types: Vec<Type<'a>> = args
            .iter()
            .map(|arg| self.infer(arg))
            .collect::<Checked<_>>()?;
        match (name, &types[..]) {
            (op::ADD, [list @ Type::List(_), Type::List(_)]) => Ok(list.clone()),
            (
                op::ADD | op::SUBSTRACT | op::MULTIPLY | op::DIVIDE | op::MODULO | op::NEGATE,
                [a, ..],
            ) => {
                let b = types.last().unwrap_or(a);
                let scalar = a.scalar().or(b.scalar()).unwrap_or(Scalar::Int);
                let fits = |side: &Type<'_>| side.is_open() || side.scalar() == Some(scalar);
                if !fits(a)
                    || !fits(b)
                    || !(scalar.is_number() || (scalar == Scalar::Text && name == op::ADD))
                {
                    return Err(format!(
                        "{a} and {b} do not go together in arithmetic; convert with `double()` or `int()`"
                    ));
                }
                self.settle(a, scalar)?;
                self.settle(b, scalar)?;
                Ok(if a.is_open() && b.is_open() {
                    Type::Unknown
                } else {
                    scalar.as_type()
                })
            }
            (op::CONDITIONAL, [condition, a, b]) => {
                self.settle(condition, Scalar::Bool)?;
                if !condition.is_open() && condition.scalar() != Some(Scalar::Bool) {
                    return Err(format!("{condition} stands where {} is needed", Type::Bool));
                }
                if !(a.is_open() && b.is_open()) {
                    self.compare(&(&args[1].expr, a.clone()), &(&args[2].expr, b.clone()))?;
                }
                Ok(match (a, b) {
                    (Type::Pick(field), _) | (_, Type::Pick(field)) => Type::Pick(field),
                    _ => a
                        .scalar()
                        .or(b.scalar())
                        .map_or(Type::Unknown, Scalar::as_type),
                })
            }
            (op::INDEX, [operand, key]) => match (operand, key, text(&args[1].expr)) {
                (Type::List(item), Type::Int, _) => Ok((**item).clone()),
                (_, _, Some(name)) => self.member(operand.clone(), name),
                (Type::Input(path), Type::Int, _) => Ok(self.part(path, Step::Each)),
                (Type::Outcomes(field), ..) => {
                    let outcome = match Type::of_value(field) {
                        Type::List(pick) => *pick,
                        other => other,
                    };
                    self.compare(&(&args[0].expr, outcome), &(&args[1].expr, key.clone()))?;
                    Ok(Type::Unit)
                }
                (open, ..) if open.is_open() => Ok(Type::Unknown),
                _ => Err(format!("{operand} cannot be indexed by {key}")),
            },
            ("size", [of]) if of.is_open() || matches!(of, Type::List(_) | Type::Text) => {
                Ok(Type::Int)
            }
            ("size", [of]) => Err(format!("{of} has no size")),
            ("int", [_]) => Ok(Type::Int),
            ("double", [_]) => Ok(Type::Double),
            ("string", [_]) => Ok(Type::Text),
            _ => {
                let known = [
                    "size",
                    "contains",
                    "startsWith",
                    "endsWith",
                    "matches",
                    "int",
                    "double",
                    "string",
                    "has",
                    "exists",
                    "all",
                ];
                Err(format!(
                    "there is no function {} for these arguments; {}",
                    quoted(name),
                    suggestion(name, known)
                ))
            }
        }
    }

    fn compare(&mut self, a: &Typed<'_, 'a>, b: &Typed<'_, 'a>) -> Checked<()> {
        for ((_, this), (other, other_type)) in [(a, b), (b, a)] {
            literal_fits(this, other)?;
            if let (Type::Input(name), Some(word)) = (this, text(other)) {
                self.uses.literals.push((name.clone(), word.into()));
            }
            if let (Type::Input(path), Type::Null) = (this, other_type) {
                self.uses.nullable.insert(path.clone());
            }
            if let Some(scalar) = other_type.scalar() {
                self.settle(this, scalar)?;
            }
        }
        if let (Type::Input(a), Type::Input(b)) = (&a.1, &b.1) {
            self.uses.pairs.push((a.clone(), b.clone()));
        }
        let agree = match (&a.1, &b.1) {
            (x, y) if x.is_open() || y.is_open() => true,
            (Type::List(x), Type::List(y)) => x
                .scalar()
                .zip(y.scalar())
                .is_none_or(|(x, y)| x.compares_with(y)),
            (x, y) => x
                .scalar()
                .zip(y.scalar())
                .is_some_and(|(x, y)| x.compares_with(y)),
        };
        if agree {
            Ok(())
        } else {
            Err(format!("it compares {} with {}", a.1, b.1))
        }
    }
}
