//! `format`.

use invaract_contract::Side;
use invaract_model::ir::{Api, Dataset};
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::ViolationType;

use super::{Context, title, wording};
use crate::datasets::Declared;

/// The format that any table in a catalog has.
const TABLE: &str = "table";

pub fn check(
    cx: &Context<'_>,
    declared: &Declared,
    actual: &Dataset,
    api: Api,
    findings: &mut Findings,
) {
    let Some(stated) = &declared.dataset.format else { return };
    let format = stated.value.as_str();
    if actual.has_format(format) || (format == TABLE && actual.table.is_some()) {
        return;
    }
    if actual.formats.is_empty() && !cx.engine().states_formats && declared.side == Side::Input {
        findings.unchecked.push(format!(
            "{} does not state the format of {}",
            cx.engine().name,
            title(declared)
        ));
        return;
    }
    let found = actual.formats.first().map_or("a format that cannot be told", String::as_str);
    let fix = (wording::of(api).use_format)(format, declared.side, actual);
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
