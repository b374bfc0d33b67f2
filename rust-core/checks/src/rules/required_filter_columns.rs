//! `required_filter_columns`: the rows come through a filter that restricts each listed column.
//!
//! Filters in a row are one filter, as they are to the engine.

use std::collections::HashMap;

use invaract_analysis::constant::Constant;
use invaract_analysis::row_path::{Aliases, RowPath};
use invaract_analysis::tautology::{self, Coverage};
use invaract_analysis::term::{Terms, columns_in};
use invaract_contract::{Presence, RuleKey, RuleType};
use invaract_model::ir::{ColumnId, ExprId, ExprKind, JoinKind, OpId, OpKind};
use invaract_model::violation_type::Explanation;

use super::required_step::{Step, StepId};
use super::{Check, Doc, Example, RuleDefinition};
use crate::clause::Clause;

const COLUMNS: RuleKey =
    RuleKey::new("columns", Presence::NonEmpty, "The columns that the rows must be filtered on.");

const STEP: Step = Step {
    key: &COLUMNS,
    noun: "a filter on",
    advice: "Filter the rows, with more than a null test, on each of",
    in_merge_condition: false,
    covering,
};

pub const RULE: RuleDefinition = RuleDefinition {
    rule_type: RuleType {
        keyword: "required_filter_columns",
        keys: &[COLUMNS],
        implies: |own, other| own.includes(other, &COLUMNS),
        violation: Explanation {
            name: "RULE_REQUIRED_FILTER_COLUMNS_VIOLATION",
            meaning: "Some of the written rows come through no filter on all the columns of `required_filter_columns`. A null test is no filter.",
            fix: "Filter on those columns, in every branch of a union.",
        },
    },
    needs: Clause::PlanRules,
    check: Check::RequiredStep(STEP),
    doc: Doc {
        what: "The written rows must come through a filter on each of the listed columns.",
        why: "A job that loses its filter on a date or a tenant reads the whole table, and writes rows that are not its own.",
        example: Example {
            rule: "{type: required_filter_columns, columns: [day]}",
            refused: "INSERT INTO totals SELECT customer_id, amount FROM orders WHERE day IS NOT NULL",
            passes: "INSERT INTO totals SELECT customer_id, amount FROM orders WHERE day = DATE '2024-01-01'",
        },
        details: "\
Every branch of a union must come through a filter that tests the value of each of the columns.
[The path of the rows](#the-path-of-the-rows) says where it may be, and how columns are followed.

| Counts | Does not count |
|---|---|
| Any test of the value, in WHERE, HAVING or ON | `IS NULL`, `IS NOT NULL`, `day = day` |
| Several filters in a row, which count as one | `day = 1 OR x = 1`, or a join's own keys |",
    },
};

/// What an outcome of a test says of the column.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FilterStrength {
    Nothing,
    /// No filter by itself, but no hole in `day = '2024-01-01' OR day IS NULL` either.
    IsNull,
    Something,
}

#[derive(Clone, Copy)]
struct Test {
    /// A column whose value it looks at.
    reads: Option<ColumnId>,
    if_true: FilterStrength,
    if_false: FilterStrength,
}

fn covering(path: &RowPath<'_>, op: OpId, column: &Aliases<'_>) -> Vec<StepId> {
    let plan = path.plan;
    // An outer join's condition only filters the side that it may leave out.
    let (condition, filtered) = match (&plan[op].kind, plan[op].inputs.as_slice()) {
        (OpKind::Filter(condition), _) => (*condition, op),
        (OpKind::Join { kind, condition: Some(condition) }, &[left, right]) => match kind {
            JoinKind::Inner | JoinKind::Cross | JoinKind::Semi => (*condition, op),
            JoinKind::Left => (*condition, right),
            JoinKind::Right => (*condition, left),
            JoinKind::Full | JoinKind::Anti => return Vec::new(),
        },
        _ => return Vec::new(),
    };
    let filter = Filter { path, op, filtered, column };
    let restricts = |conjunct: ExprId| {
        filter.says(conjunct) == FilterStrength::Something
            && tautology::coverage(plan, &[vec![conjunct]]) != Coverage::EveryRow
    };
    plan.conjuncts(condition).into_iter().any(restricts).then_some(None).into_iter().collect()
}

struct Filter<'a> {
    path: &'a RowPath<'a>,
    op: OpId,
    filtered: OpId,
    column: &'a Aliases<'a>,
}

impl Filter<'_> {
    fn says(&self, condition: ExprId) -> FilterStrength {
        let plan = self.path.plan;
        let terms = Terms::new(plan, [condition]);
        let mut tests: HashMap<ExprId, Test> = HashMap::new();
        for &id in &terms.order {
            let expr = &plan[id];
            let args: Vec<Test> =
                expr.args.iter().filter_map(|it| tests.get(it).copied()).collect();
            let own = self.column.read_by(id).map(|(column, _)| column);
            let own = own.filter(|column| self.path.has_column(self.filtered, *column));
            let reads = own.or(args.iter().find_map(|arg| arg.reads));
            let (yes, no) = (args.iter().map(|it| it.if_true), args.iter().map(|it| it.if_false));
            let null =
                if reads.is_some() { FilterStrength::IsNull } else { FilterStrength::Nothing };
            let with_null =
                expr.args.iter().any(|it| terms.of(*it).constant == Some(Constant::Null));
            let (reads, if_true, if_false) = match &expr.kind {
                ExprKind::And => (reads, all_of(yes), one_of(no)),
                ExprKind::Or => (reads, one_of(yes), all_of(no)),
                ExprKind::Not => (reads, all_of(no), all_of(yes)),
                ExprKind::IsNull => (None, null, FilterStrength::Nothing),
                ExprKind::Compare(_) if with_null => (None, null, FilterStrength::Nothing),
                ExprKind::IsNotNull | ExprKind::AtLeastNonNull(_) => {
                    (None, FilterStrength::Nothing, null)
                }
                _ if reads.is_some_and(|column| !self.joins(id, column)) => {
                    (reads, FilterStrength::Something, FilterStrength::Something)
                }
                _ => (None, FilterStrength::Nothing, FilterStrength::Nothing),
            };
            tests.insert(id, Test { reads, if_true, if_false });
        }
        tests.get(&condition).map_or(FilterStrength::Nothing, |test| test.if_true)
    }

    /// Whether `expr` compares the column with the other side of a join, which pairs rows rather than
    /// filters them, unless that side is one row of parameters.
    fn joins(&self, expr: ExprId, column: ColumnId) -> bool {
        let (path, columns) = (self.path, columns_in(self.path.plan, expr));
        columns.len() > 1
            && path.joins_crossed(self.op, column).any(|(_, other)| {
                !path.is_single_row(other) && columns.iter().any(|it| path.has_column(other, *it))
            })
    }
}

/// Each of these outcomes has happened.
fn all_of(outcomes: impl Iterator<Item = FilterStrength>) -> FilterStrength {
    outcomes.max().unwrap_or(FilterStrength::Nothing)
}

/// At least one of them has.
fn one_of(outcomes: impl Iterator<Item = FilterStrength> + Clone) -> FilterStrength {
    if outcomes.clone().any(|it| it == FilterStrength::Nothing) {
        FilterStrength::Nothing
    } else {
        all_of(outcomes)
    }
}
