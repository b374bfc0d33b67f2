//! `allowed_update_columns`: an update changes only the listed columns and fields.

use invaract_analysis::changed_columns;
use invaract_contract::Rule;
use invaract_model::ir::{Operation, Write};
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::ViolationType;

use super::unverifiable::cannot_tell;
use super::{Context, list};

pub fn check(
    cx: &Context<'_>,
    write: &Write,
    rule: &Rule,
    allowed: &[String],
    findings: &mut Findings,
) {
    let Operation::Change(change) = &write.operation else { return };
    let statement = change.kind.keyword();
    let clauses = match &change.updates {
        Ok(clauses) => clauses,
        Err(reason) => {
            return findings.add(cannot_tell(
                &format!("which columns this {statement} changes"),
                reason,
                &write.target,
                rule,
            ));
        }
    };
    // Listing a struct allows every field in it.
    let is_allowed = |path: &[String]| {
        let mut prefixes = (1..=path.len()).filter_map(|length| path.get(..length));
        prefixes.any(|prefix| allowed.iter().any(|name| cx.case.same(name, &prefix.join("."))))
    };
    for path in changed_columns::changed(cx.plan, change, clauses, cx.case)
        .iter()
        .filter(|path| !is_allowed(path))
    {
        let column = path.join(".");
        let message = format!(
            "the {statement} changes `{column}` of {}, which may not be updated",
            write.target
        );
        let fix = format!(
            "Leave `{column}` out of SET. In place of UPDATE SET *, name the columns to change."
        );
        findings.add(
            Violation::new(ViolationType::RuleDisallowedUpdateColumn, message, fix)
                .column(&column)
                .location(&write.target)
                .compare(
                    format!("changes only to {}", list(allowed)),
                    format!("a change to {column}"),
                )
                .rule(rule.kind.keyword(), rule.line),
        );
    }
}
