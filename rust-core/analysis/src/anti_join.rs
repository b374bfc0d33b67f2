//! Finds an append that is a MERGE in all but name: it adds the rows that its own target lacks.

use std::collections::{HashMap, HashSet};

use invaract_model::ir::{
    ColumnId, ExprId, ExprKind, JoinKind, Op, OpId, OpKind, Operation, Plan, Source, SubqueryKind,
    Write,
};

use super::term::{column_path, keeps_key};

/// An anti join, or a correlated NOT EXISTS, whose right side reads the target.
pub struct AntiJoin {
    pub conditions: Vec<ExprId>,
    /// The name in the target of each column of the right side that merely carries one.
    pub target: HashMap<ColumnId, String>,
    pub source: HashSet<ColumnId>,
}

pub fn with_own_target(plan: &Plan, write: &Write) -> Vec<AntiJoin> {
    let is_target = |op: &Op| matches!(&op.kind, OpKind::Read(Source::Dataset(it)) if it.is_same_as(&write.target));
    if !matches!(write.operation, Operation::Append)
        || !plan.operators().any(|(_, op)| is_target(op))
    {
        return Vec::new();
    }
    let ids = |op: OpId| plan[op].output.iter().map(|attr| plan[*attr].id).collect::<Vec<_>>();
    let mut reads_target: HashSet<OpId> = HashSet::new();
    let mut names: HashMap<ColumnId, String> = HashMap::new();
    let mut joins = Vec::new();
    for id in plan.operators_in([write.query]) {
        let op = &plan[id];
        if is_target(op) {
            reads_target.insert(id);
            names.extend(
                op.output.iter().map(|attr| (plan[*attr].id, plan[*attr].column.name.to_string())),
            );
        }
        if let OpKind::Filter(condition) = op.kind {
            for query in not_exists(plan, condition).filter(|query| reads_target.contains(query)) {
                let source: HashSet<ColumnId> = ids(id).into_iter().collect();
                let mut target = names.clone();
                target.retain(|column, _| !source.contains(column));
                joins.push(AntiJoin { conditions: filters_of(plan, query), target, source });
            }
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

/// The subqueries that must have no row for the one at hand.
fn not_exists(plan: &Plan, condition: ExprId) -> impl Iterator<Item = OpId> {
    plan.conjuncts(condition).into_iter().filter_map(|conjunct| {
        let (ExprKind::Not, [inner]) = (&plan[conjunct].kind, plan[conjunct].args.as_slice())
        else {
            return None;
        };
        match plan[*inner].kind {
            ExprKind::Subquery { kind: SubqueryKind::Exists, query }
                if !plan[*inner].args.is_empty() =>
            {
                Some(query)
            }
            _ => None,
        }
    })
}

/// Conditions that each row of `op` has met.
fn filters_of(plan: &Plan, mut op: OpId) -> Vec<ExprId> {
    let mut conditions = Vec::new();
    while let [input] = plan[op].inputs.as_slice() {
        match plan[op].kind {
            OpKind::Filter(condition) => conditions.push(condition),
            OpKind::Project(_) | OpKind::Named { .. } | OpKind::Rearrange { .. } => {}
            _ => break,
        }
        op = *input;
    }
    conditions
}
