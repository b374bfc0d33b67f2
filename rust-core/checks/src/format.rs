//! `format`.

use invaract_contract::Side;
use invaract_model::ir::{Api, Dataset};
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::ViolationType;

use super::title;
use crate::datasets::Declared;

/// The format that any table in a catalog has.
const TABLE: &str = "table";

pub fn check(declared: &Declared, actual: &Dataset, api: Api, findings: &mut Findings) {
    let Some(stated) = &declared.dataset.format else { return };
    let format = stated.value.as_str();
    if actual.has_format(format) || (format == TABLE && actual.table.is_some()) {
        return;
    }
    if actual.formats.is_empty() && api.is_beam() && declared.side == Side::Input {
        findings.unchecked.push(format!("Beam does not state the format of {}", title(declared)));
        return;
    }
    let found = actual.formats.first().map_or("a format that cannot be told", String::as_str);
    let fix = match (format, declared.side, api) {
        (_, side, Api::BeamJava | Api::BeamPython) => format!(
            "{} it with Beam's IO for {format}, or correct the contract.",
            side.pick("Read", "Write")
        ),
        (TABLE, Side::Input, _) => "Read it by its name, with spark.table(...).".to_owned(),
        (TABLE, Side::Output, _) => "Write it by its name as a table.".to_owned(),
        (_, Side::Input, _) if format == "view" || actual.is_view() => {
            "Ask its producer whether the change is meant, and if so correct the contract."
                .to_owned()
        }
        (_, Side::Output, _) if actual.is_model() => {
            "Save the model to a folder of its own.".to_owned()
        }
        ("view", Side::Output, _) => {
            "Define it with CREATE OR REPLACE VIEW. If it is now a table, change its `format`."
                .to_owned()
        }
        (_, Side::Output, _) if actual.is_view() => {
            "Write it as a table. If it is now a view, declare `format: view`.".to_owned()
        }
        (_, Side::Input, _) => {
            format!("Read it with .format(\"{format}\"), or correct the contract.")
        }
        (_, Side::Output, Api::Sql) => {
            format!("Create the table or directory with USING {format}.")
        }
        (_, Side::Output, _) => format!("Write it with .format(\"{format}\")."),
    };
    let kind =
        declared.side.pick(ViolationType::InputFormatMismatch, ViolationType::OutputFormatMismatch);
    let message = format!(
        "{} is {} as {found}, not {format}",
        title(declared),
        declared.side.pick("read", "written")
    );
    findings.add(
        Violation::new(kind, message, fix)
            .location(actual)
            .compare(format, found)
            .line(stated.line),
    );
}
