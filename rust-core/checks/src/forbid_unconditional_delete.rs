//! `forbid_unconditional_delete`: no statement removes every row.

use invaract_analysis::tautology::{Coverage, coverage};
use invaract_contract::Rule;
use invaract_model::ir::{ChangeKind, Dataset, Operation, Write};
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::ViolationType;

use super::Context;
use super::unverifiable::cannot_tell;

const FACT: &str = "which rows this statement deletes";

pub fn check(cx: &Context<'_>, write: &Write, rule: &Rule, findings: &mut Findings) {
    let (Operation::Change(change), target) = (&write.operation, &write.target) else { return };
    let deletions = match &change.deletions {
        Ok(deletions) => deletions,
        Err(reason) => return findings.add(cannot_tell(FACT, reason, target, rule)),
    };
    let unmatched = match change.kind {
        ChangeKind::Merge => format!(
            "WHEN NOT MATCHED BY SOURCE THEN DELETE removes every row of {target} that the source lacks"
        ),
        ChangeKind::Delete | ChangeKind::Update => {
            format!("the DELETE removes every row of {target}")
        }
    };
    let mut ways = vec![(vec![deletions.unmatched.clone()], unmatched)];
    if let Ok(conditions) = &change.matches_on {
        let groups =
            conditions.iter().map(|condition| vec![*condition]).chain([deletions.matched.clone()]);
        ways.push((
            groups.collect(),
            format!("the MERGE matches every row of {target}, and deletes it"),
        ));
    }
    for (groups, message) in ways {
        match coverage(cx.plan, &groups) {
            Coverage::SomeRows => {}
            Coverage::EveryRow => findings.add(violation(&message, target, rule)),
            Coverage::CannotTell => {
                let reason = "its predicate may be true of all of them, whatever they hold";
                findings.add(cannot_tell(FACT, reason, target, rule));
            }
        }
    }
}

pub fn violation(message: &str, target: &Dataset, rule: &Rule) -> Violation {
    let fix = "Delete with a condition on the table's columns that names the rows to remove.";
    Violation::new(ViolationType::RuleUnconditionalDelete, message, fix)
        .location(target)
        .compare("a condition that some rows fail", "none")
        .rule(rule.kind.keyword(), rule.line)
}
