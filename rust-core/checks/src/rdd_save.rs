//! The save of an RDD, which shows a folder and a format, and neither columns nor inputs.

use invaract_model::ir::Write;
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::ViolationType;

use super::{
    CheckResult, CheckedWrite, Context, catalog, csv, destination, existing_files, format, rules,
    save_mode, title,
};
use crate::datasets::{Declared, Match, TargetKind};
use crate::facts::WriteFacts;

pub fn check(cx: &Context<'_>, facts: &WriteFacts<'_>, out: &mut CheckResult) {
    let write = facts.write;
    let mut checked = CheckedWrite::default();
    match cx.resolver.target_kind(&write.target) {
        TargetKind::Output(found) => {
            let output = found.declared;
            match output.dataset.fields.is_empty() {
                true => against_output(cx, facts, &found, &mut out.findings),
                false => out.findings.add(without_columns(write, output)),
            }
            checked.output = Some(output.dataset.name.clone());
            out.written.push(output.dataset.name.clone());
            out.notes.push(format!("passed the RDD at {} as {}", write.target, title(output)));
        }
        placement => {
            let below = cx.resolver.datasets_under(&write.target);
            if below.is_empty() {
                destination::check(cx, write, &placement, out);
            }
            below.into_iter().for_each(|declared| out.findings.add(above(write, declared)));
        }
    }
    out.writes.push(checked);
}

fn against_output(
    cx: &Context<'_>,
    facts: &WriteFacts<'_>,
    found: &Match<'_>,
    findings: &mut Findings,
) {
    let (write, output) = (facts.write, found.declared);
    format::check(cx, output, &write.target, write.api, findings);
    save_mode::check(cx, write, found, findings);
    csv::check(cx, output, &write.target, write.api, findings);
    existing_files::check(cx, write, found, findings);
    catalog::check(cx, output, &write.target, findings);
    rules::check(cx, facts, output, findings);
    crate::roles::check(cx, facts, output, findings);
    findings.merge(&facts.rows.provenance.findings);

    let declared = &output.dataset;
    let needs_inputs = match &declared.derived_from {
        Some(names) => !names.value.is_empty(),
        None => cx.contract().is_some_and(|it| it.outputs.len() == 1 && !it.inputs.is_empty()),
    };
    let inputs = needs_inputs.then(|| format!("the inputs of {}", title(output)));
    let lines = declared.format.as_ref().map(|it| &it.value).filter(|format| {
        write.target.has_format("text") && write.target.has_format(format) && *format != "text"
    });
    let lines = lines.map(|format| format!("that the lines of {} are {format}", title(output)));
    let clauses = inputs.into_iter().chain(lines);
    findings
        .unchecked
        .extend(clauses.map(|clause| format!("{clause} cannot be checked, as an RDD writes it")));
}

fn without_columns(write: &Write, output: &Declared) -> Violation {
    let message = format!(
        "{} declares columns, and the save of an RDD to {} does not show any",
        title(output),
        write.target
    );
    let fix = "Make a DataFrame of the RDD, and write that. If the records have no columns, remove `schema` from the output.";
    Violation::new(ViolationType::UnverifiableWrite, message, fix)
        .location(&write.target)
        .line(output.dataset.line)
}

/// An output format chooses the names of its files, and can make folders as well.
fn above(write: &Write, declared: &Declared) -> Violation {
    let message = format!(
        "the save of an RDD to {} could write into {}, which lies below it",
        write.target,
        title(declared)
    );
    Violation { message, ..destination::burial(&write.target, "Saving to", declared) }
}
