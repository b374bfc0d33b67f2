//! Finds the equalities between a target's columns and a source that a condition implies.

use std::collections::{BTreeSet, HashMap};

use invaract_model::ir::{ColumnId, Comparison, ExprId, ExprKind, Plan};

use super::constant::Constant;
use super::term::{TermId, Terms, column_path, columns_in, keeps_key, keeps_value, unwrap};

/// The two sides of a match.
pub struct Sides<'a> {
    /// The name in the target of each column that reads it.
    pub target: &'a HashMap<ColumnId, String>,
    pub is_source: &'a dyn Fn(ColumnId) -> bool,
}

/// In every matched pair of rows, these two are equal or are both null.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Equality {
    /// A column of the target, and the names down to a field of it.
    pub target: Vec<String>,
    pub source: TermId,
    /// Likewise for the source, if that side only reads a column.
    pub source_column: Option<Vec<String>>,
    /// No cast on the target's side can have changed its value.
    pub exact: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Fact {
    Equal(Equality),
    TargetIsNull(Vec<String>),
    SourceIsNull(TermId, Option<Vec<String>>),
}

/// What follows from an outcome. `None` says that the outcome cannot happen.
type Facts = Option<BTreeSet<Fact>>;

/// The equalities that hold whenever all of `conditions` do. A condition that nothing satisfies
/// matches no rows on any key, so it implies none. `terms` has to cover the conditions.
pub fn implied(
    plan: &Plan,
    terms: &Terms,
    conditions: &[ExprId],
    sides: &Sides<'_>,
) -> Vec<Equality> {
    let finder = Finder { plan, terms, sides };
    let mut outcomes: HashMap<ExprId, (Facts, Facts)> = HashMap::new();
    for id in plan.expressions_in(conditions.iter().copied()) {
        let args: Vec<&(Facts, Facts)> =
            plan[id].args.iter().filter_map(|arg| outcomes.get(arg)).collect();
        let outcome = finder.outcomes(id, &args);
        outcomes.insert(id, outcome);
    }
    let facts =
        all(conditions.iter().filter_map(|condition| outcomes.get(condition)).map(|(yes, _)| yes));
    let equality = |fact| if let Fact::Equal(equality) = fact { Some(equality) } else { None };
    facts.into_iter().flatten().filter_map(equality).collect()
}

struct Finder<'a> {
    plan: &'a Plan,
    terms: &'a Terms,
    sides: &'a Sides<'a>,
}

impl Finder<'_> {
    /// What follows from the expression being true, and from its being false.
    fn outcomes(&self, id: ExprId, args: &[&(Facts, Facts)]) -> (Facts, Facts) {
        let nothing = || Some(BTreeSet::new());
        let (yes, no) = (args.iter().map(|arg| &arg.0), args.iter().map(|arg| &arg.1));
        let expr = &self.plan[id];
        match (&self.terms.of(id).constant, &expr.kind, expr.args.as_slice(), args) {
            (Some(Constant::Bool(true)), ..) => (nothing(), None),
            (Some(Constant::Bool(false)), ..) => (None, nothing()),
            (Some(Constant::Null), ..) => (None, None),
            (_, kind, _, [inner, ..]) if keeps_value(kind) => (*inner).clone(),
            (_, ExprKind::And, ..) => (all(yes), either(no)),
            (_, ExprKind::Or, ..) => (either(yes), all(no)),
            (_, ExprKind::Not, _, [(yes, no)]) => (no.clone(), yes.clone()),
            (_, ExprKind::IsNull, [inner], _) => (Some(self.is_null(*inner)), nothing()),
            (_, ExprKind::IsNotNull, [inner], _) => (nothing(), Some(self.is_null(*inner))),
            (
                _,
                ExprKind::Compare(Comparison::Equal | Comparison::NullSafeEqual) | ExprKind::In,
                [a, b],
                [left, right],
            ) => {
                // `p IS TRUE` arrives as `p <=> true`, which is also false where `p` is null.
                let null_safe = matches!(expr.kind, ExprKind::Compare(Comparison::NullSafeEqual));
                let (same, other) = match (&self.terms.of(*a).constant, &self.terms.of(*b).constant)
                {
                    (_, Some(Constant::Bool(true))) => (&left.0, &left.1),
                    (_, Some(Constant::Bool(false))) => (&left.1, &left.0),
                    (Some(Constant::Bool(true)), _) => (&right.0, &right.1),
                    (Some(Constant::Bool(false)), _) => (&right.1, &right.0),
                    _ => return (Some(self.equal(*a, *b)), nothing()),
                };
                (same.clone(), if null_safe { nothing() } else { other.clone() })
            }
            // Whichever value it takes is one of these, or a null that is neither true nor false.
            (_, ExprKind::Coalesce, ..) => (either(yes), either(no)),
            (_, ExprKind::Case, ..) => {
                let (branches, otherwise) = args.as_chunks::<2>();
                let taken = |side: fn(&(Facts, Facts)) -> &Facts| {
                    let ways = branches
                        .iter()
                        .map(|[test, value]| all([&test.0, side(value)].into_iter()));
                    let ways: Vec<Facts> = ways.collect();
                    either(ways.iter().chain(otherwise.iter().map(|value| side(value))))
                };
                (taken(|value| &value.0), taken(|value| &value.1))
            }
            _ => (nothing(), nothing()),
        }
    }

    /// Two tuples are equal if each pair of their fields is.
    fn equal(&self, a: ExprId, b: ExprId) -> BTreeSet<Fact> {
        let fields = |expr| {
            let inner = &self.plan[unwrap(self.plan, expr, renames_fields)];
            matches!(inner.kind, ExprKind::Struct(_)).then(|| inner.args.to_vec())
        };
        let (left, right) = fields(a).zip(fields(b)).unwrap_or((vec![a], vec![b]));
        let pairs = left.into_iter().zip(right).flat_map(|(a, b)| [(a, b), (b, a)]);
        let equality = |(target, source)| {
            let (source, source_column) = self.source(source)?;
            let exact = self.target(target, keeps_value).is_some();
            Some(Fact::Equal(Equality {
                target: self.target(target, keeps_key)?,
                source,
                source_column,
                exact,
            }))
        };
        pairs.filter_map(equality).collect()
    }

    fn is_null(&self, expr: ExprId) -> BTreeSet<Fact> {
        let source = self.source(expr).map(|(term, column)| Fact::SourceIsNull(term, column));
        self.target(expr, keeps_value).map(Fact::TargetIsNull).into_iter().chain(source).collect()
    }

    fn target(&self, expr: ExprId, transparent: fn(&ExprKind) -> bool) -> Option<Vec<String>> {
        let (column, mut path) = column_path(self.plan, expr, transparent)?;
        path.first_mut()?.clone_from(self.sides.target.get(&column)?);
        Some(path)
    }

    fn source(&self, expr: ExprId) -> Option<(TermId, Option<Vec<String>>)> {
        let (term, columns) = (self.terms.of(expr), columns_in(self.plan, expr));
        let from_source =
            !term.unknown && !columns.is_empty() && columns.into_iter().all(self.sides.is_source);
        from_source
            .then(|| (term.id, column_path(self.plan, expr, keeps_key).map(|(_, path)| path)))
    }
}

/// Engines compare tuples by casting both to one struct.
fn renames_fields(kind: &ExprKind) -> bool {
    let ExprKind::Cast { from, to } = kind else { return false };
    let fields = from.properties().zip(to.properties());
    fields.is_some_and(|(from, to)| {
        from.iter().zip(to).all(|(old, new)| old.data_type.fits_in(&new.data_type))
    })
}

/// Two nulls are equal as `<=>` has it, which is how `a = b OR (a IS NULL AND b IS NULL)` is recognised.
fn all<'f>(parts: impl Iterator<Item = &'f Facts>) -> Facts {
    let mut facts = BTreeSet::new();
    for part in parts {
        facts.extend(part.as_ref()?.iter().cloned());
    }
    let mut pairs = Vec::new();
    for fact in &facts {
        let Fact::TargetIsNull(target) = fact else { continue };
        for other in &facts {
            if let Fact::SourceIsNull(source, column) = other {
                pairs.push(Fact::Equal(Equality {
                    target: target.clone(),
                    source: *source,
                    source_column: column.clone(),
                    exact: true,
                }));
            }
        }
    }
    facts.extend(pairs);
    Some(facts)
}

fn either<'f>(parts: impl Iterator<Item = &'f Facts>) -> Facts {
    parts.flatten().cloned().reduce(|shared, facts| &shared & &facts)
}
