//! An overwrite that would delete rows before its query has read them. No place is free of this check.

use invaract_model::ir::Write;
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::ViolationType;

pub fn check(write: &Write, findings: &mut Findings) {
    let Some(source) = &write.deletes_source else { return };
    let message = format!("the overwrite would delete {source} before its own query has read it");
    let fix = "Write the rows to a scratch location and copy them from there, or call .checkpoint() before the write.";
    let violation = Violation::new(ViolationType::OutputLocationMismatch, message, fix);
    findings.add(
        violation
            .location(&write.target)
            .compare("a location that the query does not read", source),
    );
}
