//! `forbid_cross_join`: every join that the written rows come through relates its two sides.

use std::collections::BTreeSet;

use invaract_analysis::row_path::{
    RowPath, {self},
};
use invaract_contract::{Rule, RuleKind};
use invaract_model::ir::{OpId, OpKind, Source, Write};
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::ViolationType;

use super::{Context, title};
use crate::datasets::Declared;
use crate::history::CrossJoin;

pub fn check(
    write: &Write,
    output: &Declared,
    products: &BTreeSet<CrossJoin>,
    rule: &Rule,
    findings: &mut Findings,
) {
    for product in products {
        let (message, actual, fix) = match product {
            CrossJoin::Unrelated([left, right]) => (
                format!("a join that does not relate {left} to {right}"),
                "every pair of rows",
                "Join them on a condition that uses a column of each. A side needs none if it is an aggregate with no grouping, or has a limit of 1.",
            ),
            CrossJoin::Hidden(what) => (
                format!("{what}, which may hide a cross join"),
                "joins that the plan does not show",
                "Use ordinary joins, and DataFrames or SQL in place of an RDD.",
            ),
        };
        let message = format!("the rows of {} come from {message}", title(output));
        findings.add(
            Violation::new(ViolationType::RuleCrossJoinViolation, message, fix)
                .location(&write.target)
                .compare("joins that relate their sides", actual)
                .rule(rule.kind.keyword(), rule.line),
        );
    }
}

/// The cross joins that the rows of `query` have come through, or may have.
pub fn products(cx: &Context<'_>, query: OpId) -> BTreeSet<CrossJoin> {
    let is_wanted = cx.contract.rules.iter().any(|rule| rule.kind == RuleKind::ForbidCrossJoin);
    if !is_wanted && !cx.is_stand_in() {
        return BTreeSet::new();
    }
    let path = RowPath::new(cx.plan, &[query]);
    let mut all: BTreeSet<CrossJoin> = row_path::unrelated_sides(&path, query)
        .into_iter()
        .map(|sides| CrossJoin::Unrelated(sides.map(|side| path.describe(side))))
        .collect();
    for op in path.ops.iter().map(|op| &cx.plan[*op]) {
        match &op.kind {
            OpKind::Read(Source::Unknown(what)) => all.extend([CrossJoin::Hidden(what.clone())]),
            OpKind::Unknown { name, .. } if op.inputs.len() > 1 => {
                all.extend([CrossJoin::Hidden(format!("the operator {name}"))]);
            }
            OpKind::Read(Source::Batch(columns)) => match cx.history.stream(columns) {
                Some(stream) => all.extend(stream.course.products.iter().cloned()),
                None => all.extend([CrossJoin::Hidden("an RDD".to_owned())]),
            },
            // A declared dataset answers to its own rules.
            OpKind::Read(Source::Dataset(dataset)) => {
                for names in dataset.things() {
                    let staged = cx.history.contents(&names);
                    let staged = staged.filter(|_| cx.resolver.origins(&names).is_empty());
                    all.extend(staged.into_iter().flat_map(|it| it.course.products));
                }
            }
            _ => {}
        }
    }
    all
}
