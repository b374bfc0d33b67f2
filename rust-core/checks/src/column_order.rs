//! Inserts by position that put a column in another's place.

use invaract_model::ir::{Api, Write};
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::ViolationType;

use super::{Context, list};

pub fn check(cx: &Context<'_>, write: &Write, findings: &mut Findings) {
    let order = || list(write.columns.iter().map(|column| &column.name));
    for moved in
        write.renamed.iter().filter(|moved| cx.case.find(&write.columns, &moved.from).is_some())
    {
        let message = format!(
            "the insert goes by position, and puts `{}` into the column `{}`",
            moved.from, moved.to
        );
        let fix = match write.api {
            Api::Sql => format!(
                "Select the columns in the table's order ({}), or use INSERT INTO ... BY NAME.",
                order()
            ),
            _ => format!(
                "insertInto ignores names: select the columns in the table's order first ({}).",
                order()
            ),
        };
        findings.add(
            Violation::new(ViolationType::OutputColumnOrderMismatch, message, fix)
                .column(&moved.to)
                .location(&write.target)
                .compare(&moved.to, &moved.from),
        );
    }
}
