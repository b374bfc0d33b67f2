//! The operators that written rows pass through. A subquery, and the side of a join or an EXCEPT
//! that only picks rows, are not among them.

mod products;
mod renames;

use std::collections::{BTreeSet, HashSet};

use invaract_model::ir::{ColumnId, JoinKind, OpId, OpKind, Plan, SetKind, Source};
pub use products::unrelated_sides;
pub use renames::{Aliases, Renames};

pub struct RowPath<'a> {
    pub plan: &'a Plan,
    /// Each once, with inputs before their users.
    pub ops: Vec<OpId>,
    single_rows: HashSet<OpId>,
}

impl<'a> RowPath<'a> {
    pub fn new(plan: &'a Plan, roots: &[OpId]) -> Self {
        let mut pending = roots.to_vec();
        let mut ops = BTreeSet::new();
        while let Some(op) = pending.pop() {
            if ops.insert(op) {
                pending.extend(plan[op].carried_inputs());
            }
        }
        let mut single_rows = HashSet::new();
        for id in plan.operators_in(roots.iter().copied()) {
            let op = &plan[id];
            let is_single = match &op.kind {
                OpKind::Aggregate { keys, .. } if keys.is_empty() => true,
                OpKind::Read(_)
                | OpKind::Generate(_)
                | OpKind::Expand(_)
                | OpKind::Set(SetKind::Union)
                | OpKind::Join { kind: JoinKind::Full, .. }
                | OpKind::Unknown { .. } => false,
                _ => op.carried_inputs().iter().all(|input| single_rows.contains(input)),
            };
            single_rows.extend((is_single || op.single_row).then_some(id));
        }
        Self { plan, ops: ops.into_iter().collect(), single_rows }
    }

    /// Whether `op` has at most one row, whatever the data.
    pub fn is_single_row(&self, op: OpId) -> bool {
        self.single_rows.contains(&op)
    }

    pub fn has_column(&self, op: OpId, column: ColumnId) -> bool {
        self.plan[op].output.iter().any(|attr| self.plan[*attr].id == column)
    }

    /// The joins that `column` comes through on its way up to `op`, from `op` itself down, each with
    /// the side that the column is not from.
    pub fn joins_crossed(&self, op: OpId, column: ColumnId) -> impl Iterator<Item = (OpId, OpId)> {
        let below = move |op: &OpId| match self.plan[*op].kind {
            OpKind::Set(_) | OpKind::Unknown { .. } => None,
            _ => self.plan[*op].inputs.iter().copied().find(|it| self.has_column(*it, column)),
        };
        std::iter::successors(Some(op), below).filter_map(move |join| {
            match (&self.plan[join].kind, self.plan[join].inputs.as_slice()) {
                (OpKind::Join { .. }, &[left, right]) => {
                    Some((join, if below(&join)? == left { right } else { left }))
                }
                _ => None,
            }
        })
    }

    /// Names the rows of `op` after the first thing that they are read from.
    pub fn describe(&self, op: OpId) -> String {
        let first_inputs =
            std::iter::successors(Some(op), |op| self.plan[*op].inputs.first().copied());
        match &self.plan[first_inputs.last().unwrap_or(op)].kind {
            OpKind::Read(Source::Dataset(dataset)) => dataset.to_string(),
            OpKind::Read(Source::Local) => "local values".to_owned(),
            OpKind::Read(Source::Batch(_)) => "a stream's batch or a checkpoint".to_owned(),
            OpKind::Read(Source::Unknown(name)) | OpKind::Unknown { name, .. } => name.clone(),
            _ => "an operator with no input".to_owned(),
        }
    }
}
