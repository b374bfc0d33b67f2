//! Runs the checks of one write.

use invaract_analysis::anti_join;
use invaract_contract::Side;
use invaract_model::ir::{Operation, Write};
use invaract_model::violation::Findings;

use super::{
    CheckResult, CheckedWrite, Context, RowCheck, catalog, constraints, conversions, csv,
    destination, existing_files, folders, format, inputs, lineage, nullability, own_source,
    partitioning, rename, rows, rules, save_mode, schema, steps, title,
};
use crate::datasets::{Match, TargetKind};
use crate::facts::WriteFacts;

pub fn check(cx: &Context<'_>, facts: &WriteFacts<'_>, out: &mut CheckResult) {
    let (write, values) = (facts.write, &facts.rows.values);
    if write.api == invaract_model::ir::Api::Rdd {
        return super::rdd_save::check(cx, facts, out);
    }
    let mut checked =
        CheckedWrite { output: None, lineage: lineage::entries(cx, write, &facts.rows.lineage) };
    let first = out.findings.violations.len();
    match (cx.resolver.target_kind(&write.destination()), write.target.unplaced_step()) {
        (TargetKind::Output(output), _) => {
            let mut findings = Findings::default();
            let of_files = against_output(cx, facts, &output, &mut findings);
            crate::new_folder::check_write(cx, write, output.declared, &mut findings);
            out.row_checks.extend(of_files);
            out.row_checks.extend(rows::folder_values::checks(cx, write, &output));
            out.findings.merge(&findings);
            constraints::check(cx, write, &output, values, out);
            rows::check(cx, facts, &output, out);
            rows::casts::check(cx, write, std::slice::from_ref(&output.declared.dataset), out);
            checked.output = Some(output.declared.dataset.name.clone());
            out.guard(output.declared, &write.target);
            out.written.push(output.declared.dataset.name.clone());
            // What is said of a pipeline's write depends on the waivers, so that comes later.
            match write.target.step {
                Some(_) => steps::check(cx, write, &output, out),
                None => out.notes.push(format!(
                    "passed the write to {} as {}",
                    write.target,
                    title(output.declared)
                )),
            }
        }
        (_, Some(step)) => steps::destination::check_unbound(cx, step, out),
        (placement, None) => {
            let refused = match &write.operation {
                Operation::Rename { from } => {
                    rename::check(cx, [from, &write.target], &placement, out);
                    false
                }
                _ => destination::check(cx, write, &placement, out),
            };
            if matches!(placement, TargetKind::Scratch) {
                rows::casts::check(cx, write, cx.outputs(), out);
            }
            if let Some(meant) = refused.then(|| only_output_like(cx, write)).flatten() {
                against_output(cx, facts, &meant, &mut out.findings);
                constraints::check(cx, write, &meant, values, out);
                rows::check(cx, facts, &meant, out);
                checked.output = Some(meant.declared.dataset.name.clone());
            }
        }
    }
    out.writes.push(checked);
    own_source::check(write, &mut out.findings);
    if matches!(write.operation, Operation::Overwrite(_)) {
        destination::check_folder(cx, &write.target, "Overwriting", &mut out.findings);
    }
    super::name_step(&write.target, out.findings.violations.get_mut(first..).unwrap_or_default());
}

/// Returns the checks of rows that stand in for a comparison with the existing files.
pub fn against_output(
    cx: &Context<'_>,
    facts: &WriteFacts<'_>,
    output: &Match<'_>,
    findings: &mut Findings,
) -> Vec<RowCheck> {
    let WriteFacts { write, rows: known, anti_joins } = facts;
    let declared = output.declared;
    let columns = folders::with_folder_columns(&write.columns, output, cx.case);

    format::check(cx, declared, &write.target, write.api, findings);
    if !anti_join::is_merge(anti_joins) {
        crate::emptiness::unless_empty(cx, write, findings, |it| {
            save_mode::check(cx, write, output, it)
        });
    }
    // A row change leaves the table's layout as it is, and not every engine's plan shows it.
    if !matches!(write.operation, Operation::Change(_)) {
        partitioning::check(cx, (&write.target, &write.partitioning, write.api), output, findings);
    }
    csv::check(cx, declared, &write.target, write.api, findings);
    csv::check_order(cx, declared, write, findings);
    let of_files = existing_files::check(cx, write, output, findings);
    catalog::check(cx, declared, &write.target, findings);
    findings.violations.extend(conversions::of_plan(cx, write));
    findings.merge(&known.provenance.conversions);
    if write.target.unknown.columns {
        schema::check_unstated(cx, declared, write, findings);
    } else {
        schema::check(cx, declared, &Vec::from_iter(&*columns), &write.target, write.api, findings);
        folders::advise(&write.columns, output, cx.case, findings);
    }
    let is_guarded = steps::checks_columns(cx, declared, &write.target);
    if !write.rows.is_empty() && !rows::are_checked(cx) && !is_guarded {
        nullability::check(cx, write, declared, &columns, &known.non_null, findings);
        rows::separators::note_unchecked(cx, write, output, findings);
    }
    rules::check(cx, facts, declared, findings);
    crate::roles::check(cx, facts, declared, findings);
    let unmapped = cx.contract().into_iter().flat_map(|it| it.unchecked_of(&declared.dataset));
    findings.unchecked.extend(unmapped.map(|it| it.text.clone()));
    inputs::check_derivation(cx, write, declared, &known.provenance, findings);
    findings.merge(&known.provenance.findings);
    conversions::excuse(&declared.dataset, cx.case, findings);
    of_files
}

/// A write that has most of the columns of the only output has just gone astray, and its author
/// should hear of its other faults too. Comparing any other write with that output would be noise.
fn only_output_like<'a>(cx: &Context<'a>, write: &Write) -> Option<Match<'a>> {
    let declared =
        cx.resolver.datasets.side(Side::Output).next().filter(|_| cx.outputs().len() == 1)?;
    let fields = &declared.dataset.fields;
    let columns = cx.case.by_name(&write.columns);
    let shared = fields.iter().filter(|field| columns.find(&field.name).is_some()).count();
    (2 * shared >= fields.len() && !write.target.unknown.columns)
        .then(|| Match { declared, below: Vec::new() })
}
