//! Decides whether a predicate selects every row.
//!
//! Comparisons are read as if no value were null, so that `x = x` and `x > 0 OR x <= 0` count as
//! true: sparing the rows with a null is not what makes a DELETE safe. `IS NULL` is an atom of its own.

mod formula;

use std::cmp::Ordering;
use std::collections::HashMap;

use formula::{Formula, Formulas, Subject};

use super::constant::{Constant, holds};
use super::term::{Term, Terms, keeps_value, unwrap};
use crate::ir::{Comparison, ExprId, ExprKind, Nulls, Plan};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    EveryRow,
    SomeRows,
    /// It rests on a constant that cannot be folded or on an unknown expression, or is too large to decide.
    CannotTell,
}

/// The rows selected by: each of the groups holds, where a group holds if any predicate in it does.
pub fn coverage(plan: &Plan, groups: &[Vec<ExprId>]) -> Coverage {
    let terms = Terms::new(plan, groups.iter().flatten().copied());
    let mut builder =
        Builder { plan, terms: &terms, formulas: Formulas::default(), truths: HashMap::new() };
    for &expr in &terms.order {
        let truth = builder.truth_of(expr);
        builder.truths.insert(expr, truth);
    }
    let mut all = Vec::new();
    for group in groups {
        let alternatives = group.iter().map(|predicate| builder.known(*predicate).yes).collect();
        all.push(builder.formulas.any(alternatives));
    }
    let root = builder.formulas.all(all);
    match (builder.formulas.always(root, false), builder.formulas.always(root, true)) {
        (Some(true), _) => Coverage::EveryRow,
        (_, Some(false)) => Coverage::SomeRows,
        _ => Coverage::CannotTell,
    }
}

/// When an expression is true, and when it is false. Where it is null, neither holds.
#[derive(Clone, Copy)]
struct Truth {
    yes: Formula,
    no: Formula,
}

impl Truth {
    const NULL: Self = Self { yes: Formula::FALSE, no: Formula::FALSE };

    fn of(value: bool) -> Self {
        let truth = Self { yes: Formula::TRUE, no: Formula::FALSE };
        if value { truth } else { truth.not() }
    }

    fn not(self) -> Self {
        Self { yes: self.no, no: self.yes }
    }
}

struct Builder<'a> {
    plan: &'a Plan,
    terms: &'a Terms,
    formulas: Formulas,
    truths: HashMap<ExprId, Truth>,
}

impl Builder<'_> {
    fn known(&self, expr: ExprId) -> Truth {
        self.truths.get(&expr).copied().unwrap_or(Truth::NULL)
    }

    fn truth_of(&mut self, id: ExprId) -> Truth {
        let (expr, terms) = (&self.plan[id], self.terms);
        let each: Vec<Truth> = expr.args.iter().map(|arg| self.known(*arg)).collect();
        match (&terms.of(id).constant, &expr.kind, expr.args.as_slice()) {
            (Some(Constant::Bool(value)), ..) => Truth::of(*value),
            (Some(_), ..) => Truth::NULL,
            (_, kind, [inner, ..]) if keeps_value(kind) => self.known(*inner),
            (_, ExprKind::And, _) => self.and(&each),
            (_, ExprKind::Or, _) => self.or(&each),
            (_, ExprKind::Not, [inner]) => self.known(*inner).not(),
            (_, ExprKind::IsNull, [inner]) => self.is_null(*inner),
            (_, ExprKind::IsNotNull, [inner]) => self.is_null(*inner).not(),
            (_, ExprKind::Compare(Comparison::NullSafeEqual), [a, b]) => {
                self.null_safe_equal(*a, *b)
            }
            (_, ExprKind::Compare(comparison), [a, b]) => self.compare(*comparison, *a, *b),
            (_, ExprKind::In, [value, list @ ..]) => {
                let tests: Vec<Truth> = list
                    .iter()
                    .map(|item| self.compare(Comparison::Equal, *value, *item))
                    .collect();
                self.or(&tests)
            }
            (_, ExprKind::Case, _) => {
                let (branches, otherwise) = each.as_chunks::<2>();
                let last = otherwise.first().copied().unwrap_or(Truth::NULL);
                branches
                    .iter()
                    .rev()
                    .fold(last, |rest, [condition, value]| self.choose(*condition, *value, rest))
            }
            (_, ExprKind::Coalesce, args) => args.iter().rev().fold(Truth::NULL, |rest, arg| {
                let present = self.is_null(*arg).not();
                self.choose(present, self.known(*arg), rest)
            }),
            (_, ExprKind::Call(name), [_, pattern])
                if name == "like" && matches_all(terms.of(*pattern)) =>
            {
                Truth::of(true)
            }
            _ => self.atom(
                Subject::Truth(terms.of(id).id),
                &[terms.of(id)],
                Constant::Null,
                Ordering::is_eq,
            ),
        }
    }

    fn and(&mut self, parts: &[Truth]) -> Truth {
        let yes = self.formulas.all(parts.iter().map(|part| part.yes).collect());
        Truth { yes, no: self.formulas.any(parts.iter().map(|part| part.no).collect()) }
    }

    fn or(&mut self, parts: &[Truth]) -> Truth {
        self.and(&parts.iter().map(|part| part.not()).collect::<Vec<_>>()).not()
    }

    fn choose(&mut self, condition: Truth, then: Truth, otherwise: Truth) -> Truth {
        // A condition that is the constant NULL takes the other branch, as a false one does.
        let skipped = if condition.yes == Formula::FALSE { Formula::TRUE } else { condition.no };
        let mut either = |then, otherwise| {
            let ways = vec![
                self.formulas.all(vec![condition.yes, then]),
                self.formulas.all(vec![skipped, otherwise]),
            ];
            self.formulas.any(ways)
        };
        Truth { yes: either(then.yes, otherwise.yes), no: either(then.no, otherwise.no) }
    }

    fn is_null(&mut self, expr: ExprId) -> Truth {
        let term = self.terms.of(expr);
        let inner = &self.plan[unwrap(self.plan, expr, keeps_value)];
        let required =
            matches!(inner.kind, ExprKind::Column(attr) if !self.plan[attr].column.nullable);
        match &term.constant {
            Some(constant) => Truth::of(*constant == Constant::Null),
            None if required || inner.nulls == Nulls::Never => Truth::of(false),
            None => self.atom(Subject::Nullness(term.id), &[term], Constant::Null, Ordering::is_eq),
        }
    }

    fn null_safe_equal(&mut self, a: ExprId, b: ExprId) -> Truth {
        let (a_null, b_null, equal) =
            (self.is_null(a), self.is_null(b), self.compare(Comparison::Equal, a, b));
        let ways = [self.and(&[a_null, b_null]), self.and(&[a_null.not(), b_null.not(), equal])];
        self.or(&ways)
    }

    fn compare(&mut self, comparison: Comparison, left: ExprId, right: ExprId) -> Truth {
        let (a, b) = (self.terms.of(left), self.terms.of(right));
        let forward = move |order| holds(comparison, order);
        let backward = move |order: Ordering| holds(comparison, order.reverse());
        match (&a.constant, &b.constant) {
            (Some(Constant::Null), _) | (_, Some(Constant::Null)) => Truth::NULL,
            (Some(a), Some(b)) => {
                a.compare(b).map_or(Truth::NULL, |order| Truth::of(forward(order)))
            }
            _ if a.id == b.id => Truth::of(forward(Ordering::Equal)),
            (None, Some(Constant::Bool(value))) => self.against_bool(left, *value, forward),
            (Some(Constant::Bool(value)), None) => self.against_bool(right, *value, backward),
            (None, Some(bound)) => self.atom(self.value_of(left), &[a], bound.clone(), forward),
            (Some(bound), None) => self.atom(self.value_of(right), &[b], bound.clone(), backward),
            (None, None) if a.id < b.id => {
                self.atom(Subject::Order(a.id, b.id), &[a, b], Constant::Null, forward)
            }
            (None, None) => {
                self.atom(Subject::Order(b.id, a.id), &[a, b], Constant::Null, backward)
            }
        }
    }

    fn against_bool(
        &mut self,
        expr: ExprId,
        value: bool,
        test: impl Fn(Ordering) -> bool,
    ) -> Truth {
        self.choose(
            self.known(expr),
            Truth::of(test(true.cmp(&value))),
            Truth::of(test(false.cmp(&value))),
        )
    }

    fn value_of(&self, expr: ExprId) -> Subject {
        let inner = &self.plan[unwrap(self.plan, expr, keeps_value)];
        let whole = matches!(inner.kind, ExprKind::Column(attr) if self.plan[attr].column.data_type.whole_bits().is_some());
        Subject::Value { term: self.terms.of(expr).id, whole }
    }

    fn atom(
        &mut self,
        subject: Subject,
        parts: &[&Term],
        bound: Constant,
        test: impl Fn(Ordering) -> bool,
    ) -> Truth {
        let unsure = parts.iter().any(|part| part.unknown) || !parts.iter().any(|part| part.varies);
        let yes = self.formulas.atom(subject, bound.clone(), &test, unsure);
        Truth { yes, no: self.formulas.atom(subject, bound, |order| !test(order), unsure) }
    }
}

fn matches_all(pattern: &Term) -> bool {
    matches!(&pattern.constant, Some(Constant::Text(text)) if !text.is_empty() && text.chars().all(|c| c == '%'))
}
