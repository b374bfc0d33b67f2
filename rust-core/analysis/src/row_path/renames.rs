//! Finds the columns that have had a name, or will have it further up.

use std::collections::HashSet;

use invaract_model::ir::{AttrId, ColumnId, ExprId, ExprKind, Literal, OpKind, Plan, Rows};
use invaract_model::types::NameCase;

use super::RowPath;
use crate::term::{column_path, keeps_key};

/// A column, then its name and those down to a field of it.
type Reference = (ColumnId, Vec<String>);

/// `new` has the values of `old`.
struct Rename {
    old: Reference,
    new: AttrId,
    /// It has those of other columns too, so it does not take `old`'s name along.
    is_union: bool,
}

pub struct Renames<'a> {
    plan: &'a Plan,
    case: NameCase,
    /// In the order in which they happen.
    all: Vec<Rename>,
    rows: &'a [Rows],
}

/// The columns and fields that one name stands for.
pub struct Aliases<'a> {
    plan: &'a Plan,
    case: NameCase,
    name: &'a str,
    /// Each is a column and the keys down to a field of it.
    renamed: HashSet<(ColumnId, Vec<String>)>,
}

impl<'a> Renames<'a> {
    /// `rows` give the last names.
    pub fn new(path: &RowPath<'a>, rows: &'a [Rows], case: NameCase) -> Self {
        let plan = path.plan;
        let mut all = Vec::new();
        let copy = |new: &AttrId, value: &ExprId| {
            if matches!(plan[*value].kind, ExprKind::Column(old) if plan[old].id == plan[*new].id) {
                return None;
            }
            Some(Rename { old: column_path(plan, *value, keeps_key)?, new: *new, is_union: false })
        };
        for op in path.ops.iter().map(|op| &plan[*op]) {
            match &op.kind {
                OpKind::Project(values) | OpKind::Aggregate { values, .. } => {
                    all.extend(op.output.iter().zip(values).filter_map(|(new, it)| copy(new, it)));
                }
                // A grouping set has a null in place of each key that it leaves out.
                OpKind::Expand(rows) => {
                    for (position, new) in op.output.iter().enumerate() {
                        let values = rows.iter().filter_map(|row| row.get(position));
                        let mut copies = values
                            .filter(|it| {
                                !matches!(plan[**it].kind, ExprKind::Literal(Literal::Null))
                            })
                            .map(|value| copy(new, value));
                        let first = copies.next().flatten();
                        all.extend(first.filter(|first| {
                            copies.all(|other| other.is_some_and(|other| other.old == first.old))
                        }));
                    }
                }
                OpKind::Named { .. } | OpKind::Set(_) => {
                    let is_union = op.carried_inputs().len() > 1;
                    for input in op.carried_inputs() {
                        let pairs = plan[*input].output.iter().zip(op.output.iter());
                        all.extend(pairs.filter(|(old, new)| old != new).map(|(old, new)| {
                            Rename { old: reference(plan, *old), new: *new, is_union }
                        }));
                    }
                }
                _ => {}
            }
        }
        Self { plan, case, all, rows }
    }

    pub fn aliases(&self, name: &'a str) -> Aliases<'a> {
        let (plan, case) = (self.plan, self.case);
        let [mut earlier, mut later] =
            [(); 2].map(|()| Aliases { plan, case, name, renamed: HashSet::new() });
        for Rename { old, new, is_union } in &self.all {
            if !is_union && earlier.has(old) {
                earlier.add(&reference(plan, *new));
            }
        }
        let written = self.rows.iter().flat_map(|rows| &rows.values);
        for (_, value) in written.filter(|(column, _)| case.same(column, name)) {
            column_path(plan, *value, keeps_key).inspect(|old| later.add(old));
        }
        for Rename { old, new, .. } in self.all.iter().rev() {
            if later.has(&reference(plan, *new)) {
                later.add(old);
            }
        }
        earlier.renamed.extend(later.renamed);
        earlier
    }
}

impl Aliases<'_> {
    /// What `expr` reads, if it does no more than read one of them.
    pub fn read_by(&self, expr: ExprId) -> Option<Reference> {
        column_path(self.plan, expr, keeps_key).filter(|read| self.has(read))
    }

    pub fn has_column(&self, attr: AttrId) -> bool {
        self.has(&reference(self.plan, attr))
    }

    fn has(&self, reference @ (_, path): &Reference) -> bool {
        path.last().is_some_and(|last| self.case.same(last, self.name))
            || self.case.same(&path.join("."), self.name)
            || self.renamed.contains(&self.key(reference))
    }

    fn add(&mut self, reference: &Reference) {
        self.renamed.insert(self.key(reference));
    }

    fn key(&self, (column, path): &Reference) -> (ColumnId, Vec<String>) {
        (*column, path.iter().skip(1).map(|field| self.case.key(field)).collect())
    }
}

fn reference(plan: &Plan, attr: AttrId) -> Reference {
    (plan[attr].id, vec![plan[attr].column.name.to_string()])
}
