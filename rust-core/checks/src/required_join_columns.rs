//! `required_join_columns`: the rows come through a join that equates each listed column with the
//! other side, in ON or in a WHERE above it.

use std::collections::{BTreeSet, HashMap};

use invaract_analysis::equalities::{
    Sides, {self},
};
use invaract_analysis::row_path::{Bearers, RowPath};
use invaract_analysis::term::Terms;
use invaract_model::ir::{JoinKind, OpId, OpKind};
use invaract_model::violation_type::ViolationType;

use super::required_step::{Step, StepId};

pub const STEP: Step = Step {
    violation: ViolationType::RuleRequiredJoinColumnsViolation,
    noun: "an equi-join on",
    advice: "Give one join an equality, outside any OR, for each of",
    in_merge_condition: true,
    covering,
};

fn covering(path: &RowPath<'_>, op: OpId, column: &Bearers<'_>) -> Vec<StepId> {
    let plan = path.plan;
    // An outer join's condition drops no row of the joins beneath it.
    let (condition, reach) = match plan[op].kind {
        OpKind::Filter(condition)
        | OpKind::Join { kind: JoinKind::Inner | JoinKind::Cross, condition: Some(condition) } => {
            (condition, usize::MAX)
        }
        OpKind::Join { condition: Some(condition), .. } => (condition, 1),
        _ => return Vec::new(),
    };
    let terms = Terms::new(plan, [condition]);
    let reads: BTreeSet<_> = terms.order.iter().filter_map(|expr| column.read_by(*expr)).collect();
    let mut joins = Vec::new();
    for (id, names) in reads {
        let target: HashMap<_, _> = names.first().map(|it| (id, it.clone())).into_iter().collect();
        for (join, other) in path.joins_crossed(op, id).take(reach) {
            let sides = Sides { target: &target, is_source: &|it| path.has_column(other, it) };
            let implied = equalities::implied(plan, &terms, &[condition], &sides);
            joins.extend(implied.iter().any(|it| it.target == names).then_some(Some(join)));
        }
    }
    joins
}
