//! `required_join_columns`: the rows come through a join that equates each listed column with the
//! other side, in ON or in a WHERE above it.

use std::collections::{BTreeSet, HashMap};

use invaract_analysis::equalities::{self, Sides};
use invaract_analysis::row_path::{Aliases, RowPath};
use invaract_analysis::term::Terms;
use invaract_contract::{Presence, RuleKey, RuleType};
use invaract_model::ir::{JoinKind, OpId, OpKind};
use invaract_model::violation_type::Explanation;

use super::required_step::{Step, StepId};
use super::{Check, Doc, Example, RuleDefinition};
use crate::clause::Clause;

const COLUMNS: RuleKey = RuleKey::new(
    "columns",
    Presence::NonEmpty,
    "The columns that one join must equate with its other side.",
);

const STEP: Step = Step {
    key: &COLUMNS,
    noun: "an equi-join on",
    advice: "Give one join an equality, outside any OR, for each of",
    in_merge_condition: true,
    covering,
};

pub const RULE: RuleDefinition = RuleDefinition {
    rule_type: RuleType {
        keyword: "required_join_columns",
        keys: &[COLUMNS],
        implies: |own, other| own.includes(other, &COLUMNS),
        violation: Explanation {
            name: "RULE_REQUIRED_JOIN_COLUMNS_VIOLATION",
            meaning: "Some of the written rows come through no equi-join on all the columns of `required_join_columns`.",
            fix: "Join on those columns, in every branch of a union.",
        },
    },
    needs: Clause::PlanRules,
    check: Check::RequiredStep(STEP),
    doc: Doc {
        what: "The written rows must come through an equi-join on all the listed columns.",
        why: "A join on part of a key matches rows that do not belong together, such as those of another day or tenant, and multiplies them.",
        example: Example {
            rule: "{type: required_join_columns, columns: [customer_id, day]}",
            refused: "INSERT INTO totals SELECT customer_id, amount FROM orders JOIN customers USING (customer_id)",
            passes: "INSERT INTO totals SELECT customer_id, amount FROM orders JOIN customers USING (customer_id, day)",
        },
        details: "\
Every branch of a union must come through one join that has an equality for each of the columns.
[The path of the rows](#the-path-of-the-rows) says where it may be, and how columns are followed.

| Counts | Does not count |
|---|---|
| `=` or `<=>` with the other side | `!=`, or an equality in only one branch of an OR |
| An equality in ON, in USING or in a WHERE above the join | An `IN` subquery |
| Any type of join, and the ON clause of a MERGE | Two joins with one column each |",
    },
};

fn covering(path: &RowPath<'_>, op: OpId, column: &Aliases<'_>) -> Vec<StepId> {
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
