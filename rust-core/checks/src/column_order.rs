//! Inserts by position that put a column in another's place.

use invaract_model::ir::Write;
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::ViolationType;

use super::{Context, list, wording};

pub fn check(cx: &Context<'_>, write: &Write, findings: &mut Findings) {
    let order = || list(write.columns.iter().map(|column| &column.name));
    for moved in
        write.renamed.iter().filter(|moved| cx.case.find(&write.columns, &moved.from).is_some())
    {
        let message = format!(
            "the insert goes by position, and puts `{}` into the column `{}`",
            moved.from, moved.to
        );
        let fix = (wording::of(write.api).reorder_columns)(&order());
        findings.add(
            Violation::new(ViolationType::OutputColumnOrderMismatch, message, fix)
                .column(&moved.to)
                .location(&write.target)
                .compare(&moved.to, &moved.from),
        );
    }
}
