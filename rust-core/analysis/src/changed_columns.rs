//! Finds the columns and nested fields that an update can change.
//!
//! Engines assign every column, and rebuild a struct to set one field of it. A column is unchanged
//! if each value that it can be given is its own old one.

use std::collections::{BTreeSet, HashSet};

use invaract_model::ir::{ExprId, ExprKind, Plan, RowChange};
use invaract_model::types::{MAX_TYPE_DEPTH, NameCase};

use super::equalities::{self, Equality, Sides};
use super::term::{Terms, column_path, keeps_value, unwrap};

/// Each result is a column, then the names down to a field of it.
pub fn changed(
    plan: &Plan,
    change: &RowChange,
    clauses: &[Vec<(String, ExprId)>],
    case: NameCase,
) -> BTreeSet<Vec<String>> {
    let matches_on = change.matches_on.as_deref().unwrap_or_default();
    let assigned = clauses.iter().flatten();
    let terms = Terms::new(
        plan,
        assigned.clone().map(|(_, value)| *value).chain(matches_on.iter().copied()),
    );
    let sides =
        Sides { target: &change.target, is_source: &|column| !change.target.contains_key(&column) };
    let keys: Vec<Equality> = equalities::implied(plan, &terms, matches_on, &sides);

    let same = |a: &[String], b: &[String]| {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| case.same(a, b))
    };
    let is_old = |path: &[String], value: ExprId| {
        column_path(plan, value, keeps_value).is_some_and(|(column, mut read)| {
            let name = change.target.get(&column).zip(read.first_mut());
            name.map(|(name, first)| first.clone_from(name)).is_some() && same(&read, path)
        })
    };
    // `UPDATE SET *` assigns the key too, but from the value that it was matched on.
    let is_key = |path: &[String], value| {
        let forms = [value, before_narrowing(plan, value)].map(|form| terms.of(form).id);
        keys.iter().any(|key| key.exact && forms.contains(&key.source) && same(&key.target, path))
    };
    let tests_for_null = |path: &[String], condition: ExprId, value: ExprId| {
        let is_null = terms.of(value).constant == Some(super::constant::Constant::Null);
        is_null
            && matches!(plan[condition].kind, ExprKind::IsNull)
            && plan[condition].args.iter().all(|arg| is_old(path, *arg))
    };

    let generated = |name: &String| change.generated.iter().any(|column| case.same(column, name));
    let mut pending: Vec<(Vec<String>, ExprId)> = assigned
        .filter(|(name, _)| !generated(name))
        .map(|(name, value)| (vec![name.clone()], *value))
        .collect();
    let (mut seen, mut changed) = (HashSet::new(), BTreeSet::new());
    while let Some((path, value)) = pending.pop() {
        if !seen.insert((path.clone(), value)) || is_old(&path, value) || is_key(&path, value) {
            continue;
        }
        let expr = &plan[unwrap(plan, value, keeps_value)];
        match (&expr.kind, expr.args.as_chunks::<2>()) {
            (ExprKind::Struct(names), _) if path.len() < MAX_TYPE_DEPTH => {
                let field = |(name, value): (&String, &ExprId)| {
                    ([path.as_slice(), std::slice::from_ref(name)].concat(), *value)
                };
                pending.extend(names.iter().zip(&expr.args).map(field));
            }
            (ExprKind::Case, (branches, [otherwise])) => {
                let taken = branches
                    .iter()
                    .filter(|[condition, value]| !tests_for_null(&path, *condition, *value));
                pending.extend(
                    taken
                        .map(|[_, value]| value)
                        .chain([otherwise])
                        .map(|value| (path.clone(), *value)),
                );
            }
            _ => {
                changed.insert(path);
            }
        }
    }
    changed
}

/// Steps beneath the cast to the column's own type, which loses nothing of a number that equals the column.
fn before_narrowing(plan: &Plan, value: ExprId) -> ExprId {
    let stored = &plan[unwrap(plan, value, |kind| matches!(kind, ExprKind::Checked))];
    match (&stored.kind, stored.args.as_slice()) {
        (ExprKind::Cast { from, to }, [wide]) if to.fits_in(from) => *wide,
        _ => value,
    }
}
