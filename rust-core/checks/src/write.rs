//! Runs the checks of one write.

use invaract_analysis::anti_join;
use invaract_analysis::non_null::{NonNull, Prover};
use invaract_contract::{RuleKind, Side};
use invaract_model::ir::{ChangeKind, Operation, Write};
use invaract_model::violation::Findings;

use super::forbid_sensitive_flow::Flows;
use super::inputs::{
    Sources, {self},
};
use super::{
    CheckResult, CheckedWrite, Context, allowed_update_columns, catalog, column_order, constraints,
    csv, destination, folders, forbid_cross_join, forbid_unconditional_delete, format, lineage,
    merge_condition, nullability, partitioning, rename, required_step, rows, save_mode, schema,
    title,
};
use crate::clause::Clause;
use crate::datasets::{Match, TargetKind};
use crate::history::{Contents, Effect, UpstreamOperators};

/// Formats that read back exactly the nulls that were written. CSV turns an empty string into one.
const FAITHFUL_FORMATS: [&str; 5] = ["parquet", "orc", "avro", "delta", "iceberg"];

pub fn check(cx: &Context<'_>, write: &Write, out: &mut CheckResult) {
    let course = UpstreamOperators {
        products: forbid_cross_join::products(cx, write.query),
        passed: required_step::passed(cx, write.query, Some(write)),
    };
    let sources =
        Sources { traced: lineage::of_write(cx, write), course, ..inputs::check(cx, write.query) };
    let proved = prove(cx, write, &sources);
    let values = constraints::prove(cx, write);
    let mut judged =
        CheckedWrite { output: None, lineage: lineage::entries(cx, write, &sources.traced) };
    match cx.resolver.target_kind(&write.destination()) {
        TargetKind::Output(output) => {
            let mut findings = Findings::default();
            against_output(cx, write, &output, &sources, &proved, &mut findings);
            out.findings.merge(&findings);
            constraints::check(cx, write, &output, &values, out);
            rows::check(cx, write, &output, out);
            judged.output = Some(output.declared.dataset.name.clone());
            out.guard(output.declared, &write.target);
            out.written.push(output.declared.dataset.name.clone());
            out.notes.push(format!(
                "passed the write to {} as {}",
                write.target,
                title(output.declared)
            ));
        }
        placement => {
            let refused = match &write.operation {
                Operation::Rename { from } => {
                    rename::check(cx, [from, &write.target], &placement, out);
                    false
                }
                _ => destination::check(cx, write, &placement, out),
            };
            if let Some(meant) = refused.then(|| only_output_like(cx, write)).flatten() {
                against_output(cx, write, &meant, &sources, &proved, &mut out.findings);
                constraints::check(cx, write, &meant, &values, out);
                rows::check(cx, write, &meant, out);
                judged.output = Some(meant.declared.dataset.name.clone());
            }
        }
    }
    out.writes.push(judged);
    super::own_source::check(write, &mut out.findings);
    if matches!(write.operation, Operation::Overwrite(_)) {
        destination::check_folder(cx, &write.target, "Overwriting", &mut out.findings);
    }

    let faithful =
        write.target.formats.iter().any(|format| FAITHFUL_FORMATS.contains(&format.as_str()));
    // An empty string in a partition column reads back as null too.
    let in_folder_name =
        |key: &str| write.partitioning.iter().any(|it| cx.case.key(&it.column) == key);
    let non_null = proved.keeping(|key| faithful && !in_folder_name(key));
    let values = values.keeping(|key| faithful && !in_folder_name(key));
    let deletes =
        matches!(&write.operation, Operation::Change(it) if it.kind == ChangeKind::Delete);
    if deletes && cx.history.rebuilds.is_undone(&write.target, cx.now_ms) {
        out.effects.push(Effect::RebuildEnded(write.target.clone()));
    }
    out.effects.push(Effect::Wrote {
        target: write.target.clone(),
        contents: Contents {
            provenance: sources.provenance,
            lineage: sources.traced.stored_by(write, cx.case),
            course: sources.course,
            non_null,
            values,
        },
        replaces_all: cx.history.is_replaced_by(write),
    });
}

/// What holds of every row that the write makes or changes.
pub fn prove(cx: &Context<'_>, write: &Write, sources: &Sources) -> NonNull {
    if !cx.resolver.datasets.has_non_null {
        return NonNull::default();
    }
    let prover =
        Prover::new(cx.plan, write.rows.iter().map(|rows| rows.input), &sources.promises, cx.case);
    write
        .rows
        .iter()
        .map(|rows| prover.rows(rows))
        .reduce(|all, next| all.meet(&next))
        .unwrap_or_default()
}

pub fn against_output(
    cx: &Context<'_>,
    write: &Write,
    output: &Match<'_>,
    sources: &Sources,
    proved: &NonNull,
    findings: &mut Findings,
) {
    let declared = output.declared;
    let columns = folders::with_folder_columns(&write.columns, output, cx.case);
    let anti_joins = anti_join::with_own_target(cx.plan, write);

    format::check(declared, &write.target, write.api, findings);
    if anti_joins.is_empty() {
        save_mode::check(cx, write, output, findings);
    }
    // A row change leaves the table's layout as it is, and not every engine's plan shows it.
    if !matches!(write.operation, Operation::Change(_)) {
        partitioning::check(cx, (&write.target, &write.partitioning, write.api), output, findings);
    }
    csv::check(declared, &write.target, write.api, findings);
    csv::note_order(cx, declared, write, findings);
    catalog::check(cx, declared, &write.target, findings);
    column_order::check(cx, write, findings);
    if write.target.unknown.columns {
        schema::check_unstated(cx, declared, write, findings);
    } else {
        schema::check(cx, declared, &Vec::from_iter(&*columns), &write.target, write.api, findings);
    }
    if !write.rows.is_empty() && !rows::are_checked(cx) {
        nullability::check(cx, write, declared, &columns, proved, findings);
    }
    for rule in cx.rules_of(&declared.dataset) {
        match &rule.kind {
            // The check of the whole job refuses these.
            kind if Clause::of_rule(kind).is_some_and(|clause| cx.refuses(clause)) => {}
            RuleKind::MergeCondition { columns } => {
                merge_condition::check(cx, write, &anti_joins, rule, columns, findings)
            }
            RuleKind::ForbidUnconditionalDelete => {
                forbid_unconditional_delete::check(cx, write, rule, findings)
            }
            RuleKind::AllowedUpdateColumns { columns } => {
                allowed_update_columns::check(cx, write, rule, columns, findings)
            }
            RuleKind::ForbidSensitiveFlow { tags, allow_through: allowed } => {
                Flows { rule, tags, allowed, output: declared }.check(
                    cx,
                    write,
                    &sources.traced,
                    findings,
                )
            }
            RuleKind::ForbidCrossJoin => {
                forbid_cross_join::check(write, declared, &sources.course.products, rule, findings)
            }
            RuleKind::RequiredGroupBy { .. }
            | RuleKind::RequiredJoinColumns { .. }
            | RuleKind::RequiredFilterColumns { .. } => {
                required_step::check(cx, write, declared, rule, findings)
            }
            RuleKind::Unenforced { keyword, .. } => {
                findings.unchecked.push(format!("the rule `{keyword}` is not enforced"))
            }
        }
    }
    let unmapped = cx.contract.unchecked_of(&declared.dataset);
    findings.unchecked.extend(unmapped.map(|it| it.text.clone()));
    inputs::check_derivation(cx, write, declared, &sources.provenance, findings);
    findings.merge(&sources.provenance.findings);
}

/// A write that has most of the columns of the only output has just gone astray, and its author
/// should hear of its other faults too. Comparing any other write with that output would be noise.
fn only_output_like<'a>(cx: &Context<'a>, write: &Write) -> Option<Match<'a>> {
    let declared = cx
        .resolver
        .datasets
        .side(Side::Output)
        .next()
        .filter(|_| cx.contract.outputs.len() == 1)?;
    let fields = &declared.dataset.fields;
    let shared =
        fields.iter().filter(|field| cx.case.find(&write.columns, &field.name).is_some()).count();
    (2 * shared >= fields.len() && !write.target.unknown.columns)
        .then(|| Match { declared, below: Vec::new() })
}
