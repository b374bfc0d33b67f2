//! Finds an append that is a MERGE in all but name: it adds the rows that its own target lacks.

use std::collections::{HashMap, HashSet};

use super::term::{column_path, keeps_key};
use crate::ir::{ColumnId, ExprId, JoinKind, OpId, OpKind, Operation, Plan, Source, Write};

/// An anti join whose right side reads the target.
pub struct AntiJoin {
    pub conditions: Vec<ExprId>,
    /// The name in the target of each column of the right side that merely carries one.
    pub target: HashMap<ColumnId, String>,
    pub source: HashSet<ColumnId>,
}

pub fn with_own_target(plan: &Plan, write: &Write) -> Vec<AntiJoin> {
    if !matches!(write.operation, Operation::Append) {
        return Vec::new();
    }
    let ids = |op: OpId| plan[op].output.iter().map(|attr| plan[*attr].id).collect::<Vec<_>>();
    let mut reads_target: HashSet<OpId> = HashSet::new();
    let mut names: HashMap<ColumnId, String> = HashMap::new();
    let mut joins = Vec::new();
    for id in plan.operators_in([write.query]) {
        let op = &plan[id];
        if let OpKind::Read(Source::Dataset(dataset)) = &op.kind
            && dataset.is_same_as(&write.target)
        {
            reads_target.insert(id);
            names.extend(
                op.output.iter().map(|attr| (plan[*attr].id, plan[*attr].column.name.clone())),
            );
        }
        if !op.inputs.iter().any(|input| reads_target.contains(input)) {
            continue;
        }
        reads_target.insert(id);
        let carried: Vec<Option<ColumnId>> = match (&op.kind, op.inputs.as_slice()) {
            (OpKind::Project(values) | OpKind::Aggregate { values, .. }, _) => {
                let column = |value: &ExprId| {
                    column_path(plan, *value, keeps_key).filter(|(_, path)| path.len() == 1)
                };
                values.iter().map(|value| column(value).map(|(column, _)| column)).collect()
            }
            (OpKind::Named { .. }, [input]) => ids(*input).into_iter().map(Some).collect(),
            (OpKind::Join { kind: JoinKind::Anti, condition }, [left, right])
                if reads_target.contains(right) =>
            {
                let target = ids(*right)
                    .into_iter()
                    .filter_map(|column| Some((column, names.get(&column)?.clone())));
                joins.push(AntiJoin {
                    conditions: condition.iter().copied().collect(),
                    target: target.collect(),
                    source: ids(*left).into_iter().collect(),
                });
                continue;
            }
            _ => continue,
        };
        for (new, old) in ids(id).into_iter().zip(carried) {
            if let Some(name) = old.and_then(|old| names.get(&old)).cloned() {
                names.insert(new, name);
            }
        }
    }
    joins
}
