//! `required_group_by`: the rows come through a grouping that has each listed column as a key.

use invaract_analysis::row_path::{Aliases, RowPath};
use invaract_analysis::term::Terms;
use invaract_contract::{Presence, RuleKey, RuleType};
use invaract_model::ir::{OpId, OpKind};
use invaract_model::violation_type::Explanation;

use super::required_step::{Step, StepId};
use super::{Check, Doc, Example, RuleDefinition};
use crate::clause::Clause;

const COLUMNS: RuleKey = RuleKey::new(
    "columns",
    Presence::NonEmpty,
    "The columns that one grouping must have among its keys.",
);

const STEP: Step = Step {
    key: &COLUMNS,
    noun: "a grouping by",
    advice: "Group the rows by",
    in_merge_condition: false,
    covering,
};

pub const RULE: RuleDefinition = RuleDefinition {
    rule_type: RuleType {
        keyword: "required_group_by",
        keys: &[COLUMNS],
        implies: |own, other| own.includes(other, &COLUMNS),
        violation: Explanation {
            name: "RULE_REQUIRED_GROUP_BY_VIOLATION",
            meaning: "Some of the written rows come through no grouping by all the columns of `required_group_by`.",
            fix: "Group by those columns, in every branch of a union.",
        },
    },
    needs: Clause::PlanRules,
    check: Check::RequiredStep(STEP),
    doc: Doc {
        what: "The written rows must come through a grouping by all the listed columns.",
        why: "Readers of a summary table rely on its grain. If a key drops out of the GROUP BY, rows that should be apart are added together, and the schema does not show it.",
        example: Example {
            rule: "{type: required_group_by, columns: [customer_id, day]}",
            refused: "INSERT INTO totals SELECT customer_id, sum(amount) AS amount FROM orders GROUP BY customer_id",
            passes: "INSERT INTO totals SELECT customer_id, sum(amount) AS amount FROM orders GROUP BY customer_id, day",
        },
        details: "\
Every branch of a union must come through one grouping that has all the columns among its keys.
[The path of the rows](#the-path-of-the-rows) says where it may be, and how columns are followed.

| Counts | Does not count |
|---|---|
| A grouping with further keys | Two groupings with one column each |
| ROLLUP and CUBE | DISTINCT and `dropDuplicates` |
| `GROUP BY to_date(at)`, if the result is then given the column's name | `GROUP BY day % 7` |",
    },
};

fn covering(path: &RowPath<'_>, id: OpId, column: &Aliases<'_>) -> Vec<StepId> {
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
