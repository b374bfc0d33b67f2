//! `roleConsistency`: a `CONTROL` input may choose the rows of an output, and may not give it values.

use std::collections::HashSet;

use invaract_analysis::lineage::Label;
use invaract_contract::{Contract, Dataset, DatasetKind, Side};
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::ViolationType;

use crate::datasets::Declared;
use crate::facts::WriteFacts;
use crate::{Context, title};

pub(crate) fn is_control(side: Side, dataset: &Dataset) -> bool {
    side == Side::Input && dataset.kind == Some(DatasetKind::Control)
}

/// Its inputs of the type `CONTROL`.
pub fn controls(contract: &Contract) -> impl Iterator<Item = &Dataset> {
    contract.inputs.iter().filter(|it| is_control(Side::Input, it))
}

pub(crate) fn are_checked(cx: &Context<'_>) -> bool {
    cx.settings.role_consistency && cx.contract().is_some_and(|it| controls(it).next().is_some())
}

pub(crate) fn check(
    cx: &Context<'_>,
    facts: &WriteFacts<'_>,
    output: &Declared,
    findings: &mut Findings,
) {
    let Some(contract) = cx.contract().filter(|_| are_checked(cx)) else { return };
    let (write, provenance) = (facts.write, &facts.rows.provenance);
    let violation = |control: &Dataset, message: String, fix: &str| {
        Violation::new(ViolationType::RoleConsistencyViolation, message, fix)
            .location(&write.target)
            .line(control.line)
    };
    if !cx.engine().shows_values {
        for control in controls(contract).filter(|it| provenance.inputs.contains(&it.name)) {
            let message = format!(
                "{} is made from the CONTROL input `{}`, and {} does not show whether its values are written",
                title(output),
                control.name,
                cx.engine().name
            );
            let fix = "Read the input before the pipeline is built, give it another `type`, or waive this once you have read the steps.";
            findings.add(violation(control, message, fix));
        }
        return;
    }
    let mut seen = HashSet::new();
    for (column, _) in write.rows.iter().flat_map(|rows| &rows.values) {
        let key = cx.case.key(column);
        let Some(value) = facts.rows.lineage.column(&key).filter(|_| seen.insert(key)) else {
            continue;
        };
        let found = value.whole.arrivals(&[]).find_map(|(label, trail)| match label {
            Label::Control(name) => Some((
                controls(contract).find(|it| *it.name == **name)?,
                format!("a value of the CONTROL input `{name}`"),
                "Use the input only to filter or to join. Take a join's key from the other side.",
                trail,
            )),
            Label::UnknownOrigin => Some((
                controls(contract).next()?,
                "a value of unknown origin, which may be that of a CONTROL input,".to_owned(),
                "Compute the column from a declared input with DataFrame functions or UDFs, which the gate can follow.",
                trail,
            )),
            Label::Tag(_) => None,
        });
        if let Some((control, what, fix, trail)) = found {
            let end = format!("`{column}`");
            let mut steps = Vec::from_iter(trail.iter().map(|it| &**it).chain([&*end]));
            steps.dedup();
            let message =
                format!("{what} reaches {end} of {}: {}", title(output), steps.join(" -> "));
            findings.add(violation(control, message, fix).column(column));
        }
    }
}
