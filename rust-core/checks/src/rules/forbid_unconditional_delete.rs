//! `forbid_unconditional_delete`: no statement removes every row.

use invaract_analysis::tautology::{Coverage, coverage};
use invaract_contract::{Rule, RuleType};
use invaract_model::ir::{ChangeKind, Dataset, Operation};
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::Explanation;

use super::{Check, Doc, Example, RuleDefinition, Subject};
use crate::Context;
use crate::clause::Clause;
use crate::datasets::Declared;

pub const RULE: RuleDefinition = RuleDefinition {
    rule_type: RuleType {
        keyword: "forbid_unconditional_delete",
        keys: &[],
        implies: |_, _| true,
        violation: Explanation {
            name: "RULE_UNCONDITIONAL_DELETE",
            meaning: "Under `forbid_unconditional_delete`, a statement removes every row, or every row that a MERGE's source lacks.",
            fix: "Give the DELETE a predicate that some rows fail.",
        },
    },
    needs: Clause::RowLevelRules,
    check: Check::Write(check),
    doc: Doc {
        what: "No DELETE, MERGE, TRUNCATE or DROP may remove every row of the output.",
        why: "A forgotten WHERE, or a generated condition that is always true, empties a table in one statement.",
        example: Example {
            rule: "{type: forbid_unconditional_delete}",
            refused: "DELETE FROM orders",
            passes: "DELETE FROM orders WHERE id = 7",
        },
        details: "\
| Passes | Refused |
|---|---|
| `WHERE 1 = 1 AND id = 7` | No WHERE, `1 = 1`, `true OR x > 0`, `id = id`, `note LIKE '%'` |
| `WHERE x IS NOT NULL` | `x IS NULL OR x IS NOT NULL`, `x > 0 OR x <= 0` |
| A condition with a UDF, or on Iceberg with a subquery | TRUNCATE and DROP TABLE |
| `WHEN NOT MATCHED BY SOURCE AND t.id = 7 THEN DELETE` | That clause with no condition, or with one that is always true |
| `ON t.id = s.id WHEN MATCHED THEN DELETE` | `ON true WHEN MATCHED THEN DELETE` |

The rule refuses TRUNCATE and DROP TABLE even if the output has `saveMode: overwrite`. It does not refuse DROP PARTITION.
Comparisons are also read as if no value were null, because sparing only the nulls does not make a DELETE safe.

A condition that reads no row and cannot be folded to a constant, such as `current_date() > DATE '2000-01-01'`, is refused
as `RULE_UNVERIFIABLE_DML`.

The rule has these limits:

- It does not read the data. `WHERE id > 0` passes even if every id is positive, and `WHERE id IS NOT NULL` passes unless
  the table itself declares `id` NOT NULL. A subquery or a UDF that is always true passes too, and so does a MERGE that
  deletes its matches when the source has every key.
- It does not reason about arithmetic or most functions, so `WHERE id + 1 > id` and `WHERE abs(x) >= 0` pass.",
    },
};

const FACT: &str = "which rows this statement deletes";

fn check(subject: &Subject<'_>, findings: &mut Findings) {
    let Subject { cx, rule, facts, .. } = subject;
    let (Operation::Change(change), target) = (&facts.write.operation, &facts.write.target) else {
        return;
    };
    let deletions = match &change.deletions {
        Ok(deletions) => deletions,
        Err(reason) => return findings.add(subject.cannot_tell(FACT, reason)),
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
            Coverage::EveryRow => findings.add(violation(rule, target, message)),
            Coverage::CannotTell => {
                let reason = "its predicate may be true of all of them, whatever they hold";
                findings.add(subject.cannot_tell(FACT, reason));
            }
        }
    }
}

/// The rule of this type that binds `output`, if there is one. It also forbids DROP and TRUNCATE.
pub fn of<'a>(cx: &Context<'a>, output: &'a Declared) -> Option<&'a Rule> {
    cx.rules_of(&output.dataset).find(|rule| RULE.defines(rule))
}

pub fn violation(rule: &Rule, target: &Dataset, message: String) -> Violation {
    let fix = "Delete with a condition on the table's columns that names the rows to remove.";
    RULE.violation(rule, target, message, fix).compare("a condition that some rows fail", "none")
}
