//! `forbid_sensitive_flow`: no tagged value, and none of unknown origin, reaches the output.

use std::collections::HashSet;

use invaract_analysis::lineage::{ALL_COLUMNS, Label, Value};
use invaract_contract::{Contract, Presence, RuleKey, RuleType};
use invaract_model::types::DataType;
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::Explanation;

use super::{Check, Doc, Example, RuleDefinition, Subject};
use crate::clause::Clause;
use crate::{Context, list, title};

const TAGS: RuleKey = RuleKey {
    names_tags: true,
    ..RuleKey::new(
        "tags",
        Presence::NonEmpty,
        "The sensitivity tags that must not reach the output.",
    )
};

const ALLOW_THROUGH: RuleKey = RuleKey {
    diff_label: Some("except through"),
    ..RuleKey::new(
        "allowThrough",
        Presence::Optional,
        "Functions, such as sha2, that make a value safe.",
    )
};

const LIMIT_THE_RULE: &str =
    "If this output needs no such guard, list the ones that do under the rule's `outputs`.";

pub const RULE: RuleDefinition = RuleDefinition {
    rule_type: RuleType {
        keyword: "forbid_sensitive_flow",
        keys: &[TAGS, ALLOW_THROUGH],
        implies: |own, other| own.includes(other, &TAGS) && other.includes(own, &ALLOW_THROUGH),
        violation: Explanation {
            name: "RULE_SENSITIVE_FLOW_VIOLATION",
            meaning: "Under `forbid_sensitive_flow`, a tagged value, or one of unknown origin, reaches the output. The message shows its way there.",
            fix: "Drop the column, or pass it through a function listed in `allowThrough`.",
        },
    },
    needs: Clause::PlanRules,
    check: Check::Write(check),
    doc: Doc {
        what: "No value of a field that has one of the listed tags may reach the output, except through an allowed function.",
        why: "Personal data leaks through renames, structs and staging tables, where a check of the output's column names does not see it.",
        example: Example {
            rule: "{type: forbid_sensitive_flow, tags: [pii], allowThrough: [sha2]}",
            refused: "INSERT INTO visitors SELECT id, lower(email) AS contact FROM people",
            passes: "INSERT INTO visitors SELECT id, sha2(lower(email), 256) AS contact FROM people",
        },
        details: "\
A field gets its tags from `sensitivityTags`, as in `{name: email, type: string, sensitivityTags: [pii]}`. In a folder of
contracts, a tag that one of them states counts for the rules of all.
[Column lineage](lineage.md) defines what flows where, and the violation shows the way that the value took.

| Passes | Refused |
|---|---|
| `sha2(lower(email), 256)` | `sha1(email)`, `concat(sha2(email, 256), email)`, a UDF of `email` |
| `email` as a join key, in a filter, or as a key of a grouping, a window or a sort | `IF(email LIKE 'a%', 1, 0)`, `max(email)` |
| `IF(email IS NULL OR email = '', NULL, sha2(email, 256))` | `IF(email IS NULL, 0, 1)` |
| `count(email)`, `count(DISTINCT email)`, `approx_count_distinct(email)` | `count_if(email LIKE 'a%')`, a count of a CASE that tests `email` |
| The other columns of a table that is joined on `email = contact` | `contact`, which then holds the same values |
| A pivot on `sha2(email, 256)` | A pivot on `email`, whose values become the names of columns |
| `addr.city`, or `addr` once `dropFields` has removed its tagged field | The whole of `addr`, `to_json(addr)` |
| The untagged and the hashed columns of a staging table | Its tagged columns, until it is overwritten |
| `input_file_name()` of a table that is partitioned by day | The same, if it is partitioned by a tagged column |
| An RDD, a typed `map` or `mapInPandas` that is given no tagged column | Every column of one that is given any |
| A JDBC query that is only joined on | A value from it, or any other [of unknown origin](lineage.md#limits) |

`allowThrough` takes the names of functions as the violation shows them, including those of UDFs. A listed function also
clears a value of unknown origin. Tags and the names of functions ignore case.

The rule has these limits:

- **Local values have no tags.** A job passes if it collects rows to the driver and writes them back as literals or through
  `createDataFrame`.
- A dataset that no contract declares has no tags, unless this application wrote tagged values to it. Set
  `rejectUndeclaredInputs` to refuse reads of such datasets.
- Which rows are written can depend on a tagged field, and so tell something about it.
- Any use of a listed function counts, even that of a UDF which is registered under the same name.",
    },
};

/// The functions that each of these rules allows, or `None` if no rule can ask about lineage.
pub fn allowances<'a>(cx: &Context<'a>) -> Option<Vec<&'a [String]>> {
    cx.may_need(|rule| RULE.defines(rule)).then(|| match (cx.contract(), cx.folder) {
        (Some(contract), _) => allowed_by(contract).collect(),
        (None, Some(folder)) => folder.allowances().iter().map(Vec::as_slice).collect(),
        (None, None) => Vec::new(),
    })
}

/// The functions that each such rule of `contract` allows.
pub fn allowed_by(contract: &Contract) -> impl Iterator<Item = &[String]> {
    contract.rules.iter().filter(|rule| RULE.defines(rule)).map(|it| it.names(&ALLOW_THROUGH))
}

fn check(subject: &Subject<'_>, findings: &mut Findings) {
    let (cx, write, traced) = (subject.cx, subject.facts.write, &subject.facts.rows.lineage);
    findings.violations.extend(lost_tags(subject).filter(|_| !write.rows.is_empty()));
    if !traced.is_marked() {
        return;
    }
    let (mut seen, columns) = (HashSet::new(), cx.case.by_name(&write.columns));
    for (name, _) in write.rows.iter().flat_map(|rows| &rows.values).chain(&write.filled) {
        let key = cx.case.key(name);
        let Some(value) = traced.column(&key).filter(|_| seen.insert(key)) else { continue };
        if violation(subject, &value, name).is_some() {
            let data_type = columns.find(name).map(|it| &it.data_type);
            findings.violations.extend(innermost(subject, &value, name, data_type));
        }
    }
}

/// A contract of the folder that cannot be read takes its tags with it.
fn lost_tags(subject: &Subject<'_>) -> Option<Violation> {
    let folder = subject.cx.folder?;
    subject.rule.names(&TAGS).iter().find_map(|tag| {
        let mistake = folder.broken_file_with(tag)?;
        let output = title(subject.output);
        let message = format!(
            "{output} takes no value tagged `{tag}`, and a broken contract may give that tag: {}",
            mistake.message
        );
        Some(Violation { message, ..mistake.clone() })
    })
}

/// Names the fields of a struct that are at fault, if they can be told from the rest.
fn innermost(
    subject: &Subject<'_>,
    value: &Value,
    path: &str,
    data_type: Option<&DataType>,
) -> Vec<Violation> {
    let mut found = Vec::new();
    for field in data_type.and_then(DataType::properties).unwrap_or_default() {
        if let Some(value) = value.stated_field(&subject.cx.case.key(&field.name)) {
            let path = format!("{path}.{}", field.name);
            found.extend(innermost(subject, value, &path, Some(&field.data_type)));
        }
    }
    if found.is_empty() { violation(subject, value, path).into_iter().collect() } else { found }
}

fn violation(subject: &Subject<'_>, value: &Value, column: &str) -> Option<Violation> {
    let Subject { rule, facts, output, .. } = subject;
    let (tags, allowed) = (rule.names(&TAGS), rule.names(&ALLOW_THROUGH));
    let (label, trail) = value.whole.arrivals(allowed).find(|(label, _)| match label {
        Label::Tag(tag) => tags.iter().any(|it| it.to_lowercase() == tag.to_lowercase()),
        Label::Control(_) => false,
        Label::UnknownOrigin => true,
    })?;
    let end = format!("`{column}`");
    let mut steps: Vec<&str> = trail.iter().map(|step| &**step).collect();
    steps.push(&end);
    steps.dedup();
    let allowed = match allowed {
        [] => "a function that the rule lists under `allowThrough`".to_owned(),
        names => format!("one of the allowed functions ({})", list(names)),
    };
    let (what, fix) = match label {
        Label::Tag(tag) if steps.iter().any(|step| step.starts_with(ALL_COLUMNS)) => (
            format!("a value tagged `{tag}`"),
            format!(
                "The job's own code can use any column that it is given. Before that step, drop the tagged one or pass it through {allowed}. {LIMIT_THE_RULE}"
            ),
        ),
        Label::Tag(tag) => (
            format!("a value tagged `{tag}`"),
            format!("Leave the value out, or pass it through {allowed}."),
        ),
        Label::Control(_) | Label::UnknownOrigin => (
            "a value of unknown origin".to_owned(),
            format!(
                "Compute the column from a declared input with DataFrame functions or UDFs, which the gate can follow. {LIMIT_THE_RULE}"
            ),
        ),
    };
    let message = format!("{what} reaches `{column}` of {}: {}", title(output), steps.join(" -> "));
    let violation = RULE.violation(rule, &facts.write.target, message, fix);
    Some(violation.column(column).compare(format!("no value tagged {}", list(tags)), what))
}
