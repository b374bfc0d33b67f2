//! A saved model, of which only the folder can be checked.

use invaract_model::ir::Write;
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::ViolationType;

use super::{CheckResult, CheckedWrite, Context, destination, format, title};
use crate::datasets::{Declared, TargetKind};

pub fn check(cx: &Context<'_>, write: &Write, out: &mut CheckResult) {
    let mut checked = CheckedWrite::default();
    match cx.resolver.target_kind(&write.target) {
        TargetKind::Output(found) => {
            let output = found.declared;
            against_output(cx, write, output, &mut out.findings);
            checked.output = Some(output.dataset.name.clone());
            out.written.push(output.dataset.name.clone());
            out.notes.push(format!("passed the model at {} as {}", write.target, title(output)));
        }
        placement => {
            destination::check(cx, write, &placement, out);
        }
    }
    out.writes.push(checked);
}

fn against_output(cx: &Context<'_>, write: &Write, output: &Declared, findings: &mut Findings) {
    let declared = &output.dataset;
    format::check(cx, output, &write.target, write.api, findings);
    if declared.format.is_none() && !declared.fields.is_empty() {
        let message = format!("{} has a schema, and is written as a model", title(output));
        let fix = "Save the model to a folder of its own, and declare that with no `schema`.";
        let violation = Violation::new(ViolationType::OutputFormatMismatch, message, fix);
        findings
            .add(violation.location(&write.target).compare("rows", "mllib").line(declared.line));
    }
    let needs_inputs = match &declared.derived_from {
        Some(names) => !names.value.is_empty(),
        None => cx.contract().is_some_and(|it| it.outputs.len() == 1 && !it.inputs.is_empty()),
    };
    let clauses = [("the inputs", needs_inputs), ("the `saveMode`", declared.save_mode.is_some())];
    let stated = clauses.into_iter().filter(|it| it.1).map(|it| it.0.to_owned());
    let rules = cx.rules_of(declared).map(|rule| format!("the rule `{}`", rule.keyword()));
    findings.unchecked.extend(stated.chain(rules).map(|clause| {
        format!("{clause} of {} cannot be checked, as it is a model", title(output))
    }));
}
