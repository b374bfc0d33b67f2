//! `merge_condition`: a MERGE matches the target with the source on each listed column.

use invaract_analysis::anti_join::AntiJoin;
use invaract_analysis::equalities::{
    Equality, Sides, {self},
};
use invaract_analysis::term::Terms;
use invaract_contract::Rule;
use invaract_model::ir::{ChangeKind, ExprId, Operation, Write};
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::ViolationType;

use super::unverifiable::cannot_tell;
use super::{Context, list};

pub fn check(
    cx: &Context<'_>,
    write: &Write,
    anti_joins: &[AntiJoin],
    rule: &Rule,
    keys: &[String],
    findings: &mut Findings,
) {
    for join in anti_joins {
        let sides =
            Sides { target: &join.target, is_source: &|column| join.source.contains(&column) };
        findings.violations.extend(unmatched(cx, write, &join.conditions, &sides, rule, keys));
    }
    let Operation::Change(change) = &write.operation else { return };
    let sides =
        Sides { target: &change.target, is_source: &|column| !change.target.contains_key(&column) };
    match &change.matches_on {
        _ if change.kind != ChangeKind::Merge => {}
        Ok(conditions) => {
            findings.violations.extend(unmatched(cx, write, conditions, &sides, rule, keys))
        }
        Err(reason) => {
            findings.add(cannot_tell("what this MERGE matches on", reason, &write.target, rule))
        }
    }
}

fn unmatched(
    cx: &Context<'_>,
    write: &Write,
    conditions: &[ExprId],
    sides: &Sides<'_>,
    rule: &Rule,
    keys: &[String],
) -> Vec<Violation> {
    let terms = Terms::new(cx.plan, conditions.iter().copied());
    let implied = equalities::implied(cx.plan, &terms, conditions, sides);
    let is_matched = |key: &str| {
        let in_target = [key, key.split('.').next().unwrap_or(key)]
            .iter()
            .any(|name| cx.case.find(&write.columns, name).is_some());
        let side = |equality: &Equality| {
            if in_target {
                Some(equality.target.join("."))
            } else {
                equality.source_column.as_ref().map(|path| path.join("."))
            }
        };
        implied.iter().filter_map(side).any(|name| cx.case.same(&name, key))
    };
    let violation = |key: &String| {
        let (what, clause) = match write.operation {
            Operation::Change(_) => ("the MERGE into", "ON clause"),
            _ => ("the insert of the rows missing from", "ON clause or anti join"),
        };
        let message = format!("{what} {} does not match its rows on `{key}`", write.target);
        let fix =
            format!("Add target.{key} = source.{key} to the {clause} with AND, outside any OR.");
        Violation::new(ViolationType::RuleMergeConditionViolation, message, fix)
            .column(key)
            .location(&write.target)
            .compare(
                format!("equality on {}", list(keys)),
                format!("equality on {}", list(implied.iter().map(|it| it.target.join(".")))),
            )
            .rule(rule.kind.keyword(), rule.line)
    };
    keys.iter().filter(|key| !is_matched(key)).map(violation).collect()
}
