//! What the plan alone does not guarantee is checked on the rows.

mod assignments;
pub mod casts;
mod condition;
mod defaults;
pub mod folder_values;
mod needs;
pub mod partitions;
mod read_back;
pub mod separators;

use invaract_analysis::reruns::Reruns;
use invaract_analysis::values::encoded;
use invaract_model::ir::{
    Api, ExprId, ExprKind, Literal, OpId, Operation, Plan, RowCheckMode, Rows, Write, hudi,
};
use invaract_model::report::{QualityVerdict, Waived};
use invaract_model::types::DataType;
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::ViolationType;
use percent_encoding::percent_decode_str;

pub use self::condition::Term;
use self::condition::{Demand, Given, Obstacle};
use self::defaults::WithPromises;
use self::needs::Need;
use super::{CheckResult, Context, title};
use crate::datasets::Match;
use crate::facts::WriteFacts;
use crate::proof_advice::ProofAdvice;

/// One constraint or non-null, for one of the ways in which a write makes rows.
#[derive(Debug)]
pub struct RowCheck {
    /// With the violation's location, this tells the write.
    pub query: OpId,
    /// A position in the write's `rows`.
    pub rows: usize,
    /// What has to hold of each row, or the refusal because that cannot be checked.
    pub holds: Result<Term, Box<Violation>>,
    /// Inside an UPDATE or a MERGE, the positions of the values that it reads. It wraps the first.
    pub values: Vec<usize>,
    /// It reads a value on its way into a cast.
    pub reads_operand: bool,
    /// What a row that breaks it is refused with.
    pub violation: Violation,
    /// The constraint, its column and its output, in words.
    pub subject: String,
    /// A waiver of this type lifts the check too.
    also_waived_as: Option<ViolationType>,
}

/// Whether non-nulls and constraints that are not proved are left to the rows.
pub fn are_checked(cx: &Context<'_>) -> bool {
    cx.settings.runtime_data_quality && cx.engine().shows_values
}

/// Whether a check of the values at these positions of one of the write's `rows` sees what is stored.
fn can_check(plan: &Plan, write: &Write, rows: usize, positions: &[usize]) -> bool {
    match write.row_checks {
        RowCheckMode::SamePass | RowCheckMode::ComputedOnce => true,
        RowCheckMode::PreScan => write.rows.get(rows).is_some_and(|rows| {
            Reruns::of(plan, write, false).cause(rows, positions.iter().copied()).is_none()
        }),
        RowCheckMode::NonDeterministic(_) | RowCheckMode::None => false,
    }
}

pub fn check(cx: &Context<'_>, facts: &WriteFacts<'_>, output: &Match<'_>, out: &mut CheckResult) {
    if !are_checked(cx) {
        return;
    }
    let (write, by_default) = (facts.write, cx.settings.has_default_quality);
    let promises = by_default.then(|| WithPromises::of(cx, facts, output));
    let advice = std::cell::LazyCell::new(|| ProofAdvice::new(cx, write));
    let reruns = std::cell::LazyCell::new(|| Reruns::of(cx.plan, write, false));
    // The table that a RENAME publishes is read only once.
    let runs_twice = write.row_checks == RowCheckMode::PreScan
        && !matches!(write.operation, Operation::Rename { .. });
    let first_verdict = out.data_quality.len();
    for (position, rows) in write.rows.iter().enumerate() {
        let (needs, verdicts) = needs::of(cx, write, rows, output);
        if !cx.settings.static_data_quality && position == 0 {
            out.data_quality.extend(verdicts);
        } else if !cx.settings.static_data_quality {
            for (all, own) in out.data_quality.iter_mut().skip(first_verdict).zip(verdicts) {
                if all.verdict != own.verdict {
                    all.verdict = QualityVerdict::NotGuaranteed;
                }
            }
        }
        let readings = given(cx, write, rows, output);
        let is_inside = matches!(write.operation, Operation::Change(_))
            && write.row_checks == RowCheckMode::SamePass;
        for need in needs {
            let subject =
                format!("`{}` on `{}` of {}", need.expected, need.field, title(output.declared));
            let about = |mut violation: Violation| {
                let how = match need.demand {
                    Demand::NotNull { .. } => advice.on_nulls(&need.field),
                    Demand::Passes(_) => advice.on_function(&need.field),
                    Demand::Lacks(_) => None,
                };
                violation.remediation.extend(how.map(|how| format!(" {how}.")));
                violation.column(&need.field).location(&write.target).line(need.line)
            };
            let is_of_nulls = matches!(need.demand, Demand::NotNull { .. });
            let promised = promises.as_ref().map(|it| it.verdict(cx, &need, rows));
            // The check of constraints refuses it.
            if promised == Some(QualityVerdict::Violated) && !is_of_nulls {
                continue;
            }
            let mut values = Vec::new();
            let holds = holds(cx, write, &need, &readings).and_then(|holds| {
                let holds = unless_deleted(write, rows, holds);
                if is_inside {
                    values = assignments::values_read(cx.plan, rows, &holds)?;
                }
                if runs_twice && let Some(cause) = reruns.cause(rows, holds.columns().into_iter()) {
                    return Err(unrepeatable(cause));
                }
                Ok(holds)
            });
            let holds = holds.map_err(|(reason, fix)| {
                let message = format!(
                    "{subject} is not proved by the plan alone, and cannot be checked on the rows, as {reason}"
                );
                about(Violation::new(ViolationType::UnsupportedContractFeature, message, fix)).into()
            });
            match promised {
                Some(QualityVerdict::Guaranteed) if holds.is_err() => {}
                Some(QualityVerdict::Violated) => {
                    let violations = vec![about(always_null(&need, output))];
                    out.findings.merge(&Findings { violations, ..Findings::default() });
                }
                _ => out.row_checks.push(RowCheck {
                    query: write.query,
                    rows: position,
                    holds,
                    values,
                    reads_operand: false,
                    violation: about(violation(&need, &subject)),
                    subject,
                    also_waived_as: (by_default && is_of_nulls)
                        .then_some(ViolationType::OutputFieldNullabilityMismatch),
                }),
            }
        }
    }
}

/// What an entry of `unchecked` is about, if it is only for warn mode that its rows are not read.
pub fn left_to_rows(entry: &str) -> Option<&str> {
    let (start, _) = entry.split_once(" not checked, as the gate only warns")?;
    Some(start.rsplit_once(' ')?.0)
}

/// Leaves in `result` the checks that will run. `waive` takes what is waived out of findings.
pub fn settle(
    result: &mut CheckResult,
    enforces: bool,
    waive: impl Fn(&mut Findings) -> Vec<Waived>,
) -> Vec<Waived> {
    let mut waived: Vec<Waived> = Vec::new();
    let findings = &mut result.findings;
    result.row_checks.retain_mut(|check| {
        let mut own = Findings { violations: vec![check.violation.clone()], ..Findings::default() };
        let by_other_type = || {
            let other =
                Violation { kind: check.also_waived_as.clone()?, ..check.violation.clone() };
            waive(&mut Findings { violations: vec![other], ..Findings::default() }).pop()
        };
        if let Some(mut lifted) = waive(&mut own).pop().or_else(by_other_type) {
            lifted.violation.message = format!("{} is not checked on the rows", check.subject);
            (lifted.violation.expected, lifted.violation.actual) = (None, None);
            waived.extend((!waived.contains(&lifted)).then_some(lifted));
            return false;
        }
        // It now tells of a waiver that has expired.
        if let Some(violation) = own.violations.pop() {
            check.violation = violation;
        }
        let reason = match &check.holds {
            Ok(_) if enforces => return true,
            Ok(_) => "the gate only warns, and so reads no rows",
            Err(_) => "the rows of this write cannot be checked",
        };
        findings.merge(&Findings {
            violations: check.holds.as_ref().err().map(|it| (**it).clone()).into_iter().collect(),
            unchecked: vec![format!("{} is not checked, as {reason}", check.subject)],
            ..Findings::default()
        });
        false
    });
    waived
}

/// The error is a reason and a fix.
fn holds(
    cx: &Context<'_>,
    write: &Write,
    need: &Need,
    readings: &[Vec<Given>; 2],
) -> Result<Term, (String, String)> {
    let obstacle = match (&write.row_checks, &write.operation) {
        (RowCheckMode::SamePass | RowCheckMode::ComputedOnce | RowCheckMode::PreScan, _) => None,
        (RowCheckMode::NonDeterministic(cause), _) => Some(unrepeatable(cause)),
        (RowCheckMode::None, _) if write.api == Api::Stream => Some((
            "a stream's sink takes them directly".to_owned(),
            "Write each batch in foreachBatch, where it is checked.".to_owned(),
        )),
        (RowCheckMode::None, _) if write.target.is_view() => Some((
            "a view has none until it is read".to_owned(),
            "Prove it with a filter in the view, or make it a table, so that its rows are checked."
                .to_owned(),
        )),
        (RowCheckMode::None, Operation::Change(change)) => Some((
            format!("the table's own {} makes them", change.kind.keyword()),
            "Append or overwrite instead, so that the rows are checked.".to_owned(),
        )),
        (RowCheckMode::None, _) => Some((
            "they are out of the gate's reach".to_owned(),
            "Write them with INSERT or a DataFrame, so that they are checked.".to_owned(),
        )),
    };
    obstacle.map_or(Ok(()), Err)?;
    let encoding = match &need.demand {
        Demand::Passes(test) => encoded::undermining(write, &need.path, test, cx.case),
        _ => write.target.encoding.as_deref(),
    };
    let each =
        readings.iter().map(|row| condition::of(&need.demand, &need.path, row, encoding, cx.case));
    let all = each.collect::<Result<Vec<_>, _>>().map(|mut items| {
        items.dedup();
        Term::All { items }
    });
    all.map_err(|obstacle| match obstacle {
        Obstacle::LeftOut(name) => (
            format!("the write leaves the value of `{name}` to the table"),
            format!("Give `{name}` a value in the write, be it NULL."),
        ),
        Obstacle::Meaningless => (
            "it has no meaning for the type that is written".to_owned(),
            "Change the type, or remove the constraint.".to_owned(),
        ),
    })
}

/// A row that only tells an upsert to delete another is not stored.
fn unless_deleted(write: &Write, rows: &Rows, holds: Term) -> Term {
    let is_upsert =
        matches!(&write.operation, Operation::Change(it) if it.is_upsert && it.may_delete());
    let position = is_upsert.then(|| rows.values.iter().position(|it| it.0 == hudi::IS_DELETED));
    let Some(position) = position.flatten() else { return holds };
    let flag = Term::Column { position };
    let is_set = Term::Not { of: Term::IsNull { of: flag.clone().into() }.into() };
    Term::Any { items: vec![Term::All { items: vec![is_set, flag] }, holds] }
}

fn unrepeatable(cause: impl std::fmt::Display) -> (String, String) {
    (
        format!(
            "this write has to be checked in a pre-scan, and its plan is non-deterministic: {cause}"
        ),
        "Write the rows to a scratch location, and copy them from there.".to_owned(),
    )
}

fn always_null(need: &Need, output: &Match<'_>) -> Violation {
    let (field, output) = (&need.field, title(output.declared));
    Violation::new(
        ViolationType::OutputFieldNullabilityMismatch,
        format!("the column `{field}` of {output} must not be null, and is set to NULL"),
        format!("Give `{field}` a value. If nulls are fine, declare `nullable: true`."),
    )
    .compare(&need.expected, "null")
}

fn violation(need: &Need, subject: &str) -> Violation {
    let (actual, such) = match need.demand {
        Demand::NotNull { nor: Some(_) } => ("null, or text that is stored as null", "nulls"),
        Demand::NotNull { nor: None } => ("null", "nulls"),
        Demand::Passes(_) => ("another value, which is not shown", "such values"),
        Demand::Lacks(_) => return separators::violation(need, subject),
    };
    let fix = format!(
        "Find those rows, and correct `{}` at its source. If {such} are fine, change the contract.",
        need.field
    );
    let message = format!("a row breaks {subject}");
    Violation::new(ViolationType::RuntimeDataQualityViolation, message, fix)
        .compare(&need.expected, actual)
}

/// The values of `rows`, which a shim has in this order, and those that the destination fixes. A
/// column that is both in the files and in a folder's name can be read as either, so each comes first once.
fn given(cx: &Context<'_>, write: &Write, rows: &Rows, output: &Match<'_>) -> [Vec<Given>; 2] {
    let plan = cx.plan;
    let constant =
        |name: &str, term: Term| Given { name: name.to_owned(), term, data_type: DataType::String };
    let value = |(position, (name, value)): (usize, &(String, ExprId))| {
        let data_type = match (&write.operation, plan[rows.input].output.get(position)) {
            (Operation::Change(it), _) if !it.is_upsert => {
                &cx.case.find(&write.columns, name)?.data_type
            }
            (_, Some(column)) => &plan[*column].column.data_type,
            // A column that the write leaves out, and the table fills with NULL.
            (_, None) if matches!(plan[*value].kind, ExprKind::Literal(Literal::Null)) => {
                return Some(constant(name, Term::Null));
            }
            // A partition that the statement names.
            (_, None) => {
                let ExprKind::Literal(Literal::Text(text)) = &plan[*value].kind else {
                    return None;
                };
                return Some(constant(name, Term::text(text)));
            }
        };
        let term = Term::Column { position };
        Some(Given { name: name.clone(), term, data_type: data_type.clone() })
    };
    let folder = |(key, text): (&str, &str)| {
        let text = percent_decode_str(text).decode_utf8_lossy();
        let is_null = invaract_model::location::is_null_folder(&text);
        constant(key, if is_null { Term::Null } else { Term::text(&text) })
    };
    let values: Vec<Given> = rows.values.iter().enumerate().filter_map(value).collect();
    let folders: Vec<Given> = output.partitions().map(folder).collect();
    [[values.clone(), folders.clone()].concat(), [folders, values].concat()]
}
