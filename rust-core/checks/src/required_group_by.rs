//! `required_group_by`: the rows come through a grouping that has each listed column as a key.

use invaract_analysis::row_path::{Bearers, RowPath};
use invaract_analysis::term::Terms;
use invaract_model::ir::{OpId, OpKind};
use invaract_model::violation_type::ViolationType;

use super::required_step::{Step, StepId};

pub const STEP: Step = Step {
    violation: ViolationType::RuleRequiredGroupByViolation,
    noun: "a grouping by",
    advice: "Group the rows by",
    in_merge_condition: false,
    covering,
};

fn covering(path: &RowPath<'_>, id: OpId, column: &Bearers<'_>) -> Vec<StepId> {
    let op = &path.plan[id];
    let OpKind::Aggregate { keys, values } = &op.kind else { return Vec::new() };
    // As in `SELECT to_date(at) AS day ... GROUP BY to_date(at)`.
    let is_computed_key = |value| {
        let terms = Terms::new(path.plan, keys.iter().copied().chain([value]));
        keys.iter().any(|key| terms.of(*key).id == terms.of(value).id)
    };
    let mut outputs = op.output.iter().zip(values);
    let is_key = keys.iter().any(|key| column.read_by(*key).is_some())
        || outputs.any(|(attr, value)| column.has_column(*attr) && is_computed_key(*value));
    is_key.then_some(Some(id)).into_iter().collect()
}
