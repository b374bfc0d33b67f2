//! The clauses of a MERGE, as its SQL would have them.

use invaract_model::ir::{
    ChangeKind, ExprId, ExprKind, Literal, OpId, OpKind, Operation, Plan, Rows, Write,
};

use super::expr;

pub struct Merge {
    /// Where the target meets the source.
    pub join: OpId,
    /// The ON clause, and then each WHEN clause in its order.
    pub clauses: Vec<String>,
}

impl Merge {
    /// `None` for any other write, and if the clauses are not known or may not be shown.
    pub fn of(plan: &Plan, write: &Write) -> Option<Self> {
        let Operation::Change(change) = &write.operation else { return None };
        if change.kind != ChangeKind::Merge || change.is_upsert || plan.has_secrets {
            return None;
        }
        let (on, deletions) = (change.matches_on.as_ref().ok()?, change.deletions.as_ref().ok()?);
        let is_join = |id: &OpId| matches!(plan[*id].kind, OpKind::Join { condition: Some(it), .. } if plan[it].args[..] == on[..]);
        let join = plan.operator_ids().find(is_join)?;
        let when = |kind: &str, condition: ExprId, action: String| {
            let test = match plan[condition].kind {
                ExprKind::Literal(Literal::Bool(true)) => String::new(),
                _ => format!(" AND {}", expr::text(plan, condition)),
            };
            (condition, format!("WHEN {kind}{test} THEN {action}"))
        };
        let is_kept = |(name, value): &&(String, ExprId)| match plan[*value].kind {
            ExprKind::Column(column) => change.target.get(&plan[column].id) == Some(name),
            _ => false,
        };
        let storing = |Rows { input, values }: &Rows| {
            let OpKind::Filter(condition) = plan[*input].kind else { return None };
            let changed = values
                .iter()
                .filter(|it| !is_kept(it))
                .map(|(name, it)| format!("{name} = {}", expr::text(plan, *it)));
            let (values, rows) = (Vec::from_iter(changed).join(", "), plan[*input].inputs.first());
            Some(match rows {
                _ if rows == Some(&join) => {
                    when("MATCHED", condition, format!("UPDATE SET {values}"))
                }
                _ if rows == plan[join].inputs.first() => {
                    when("NOT MATCHED BY SOURCE", condition, format!("UPDATE SET {values}"))
                }
                _ => when("NOT MATCHED", condition, format!("INSERT {values}")),
            })
        };
        let mut all = write.rows.iter().map(storing).collect::<Option<Vec<_>>>()?;
        for (kind, conditions) in
            [("MATCHED", &deletions.matched), ("NOT MATCHED BY SOURCE", &deletions.unmatched)]
        {
            all.extend(conditions.iter().map(|it| when(kind, *it, "DELETE".to_owned())));
        }
        // The conditions were translated in the order of their clauses.
        all.sort();
        let on = Vec::from_iter(on.iter().map(|it| expr::text(plan, *it))).join(" AND ");
        Some(Self {
            join,
            clauses: [format!("MERGE ON {on}")]
                .into_iter()
                .chain(all.into_iter().map(|it| it.1))
                .collect(),
        })
    }
}
