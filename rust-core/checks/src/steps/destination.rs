//! A write whose destination is not fixed when the pipeline is built.

use invaract_contract::PartitionOverwriteMode;
use invaract_model::ir::{Destination, IoStep, Operation, OverwriteScope, Write, stable_name};
use invaract_model::location::{Containment, Location, Pattern};
use invaract_model::report::CheckedAt;
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::ViolationType;
use serde::Serialize;

use super::shape::Check;
use crate::datasets::Declared;
use crate::{CheckResult, Context, title};

/// What has to hold of each destination as it is chosen. `F` is what it fails with.
#[derive(Debug, Clone, Serialize)]
pub struct DestinationGuard<F> {
    /// Each is a [`super::Test::Matches`].
    pub checks: Vec<Check<F>>,
}

/// For a step that no output names under `writtenBy`.
pub fn check_unbound(cx: &Context<'_>, step: &IoStep, out: &mut CheckResult) {
    let name = &step.name;
    let binding = format!("`writtenBy: {}`", serde_json::Value::from(stable_name(name)));
    let (reason, command, fix) = match &step.destination {
        Destination::Fixed => return,
        Destination::Declared { names, .. } if cx.settings.allows_command(names) => {
            let warning = format!("the step `{name}` is not checked: `allowCommands` allows it");
            return out.warnings.push(warning);
        }
        Destination::Declared { reason, names } => {
            let mut fix = format!("Declare what it writes as an output with {binding}.");
            fix.extend(names.first().map(|name| {
                format!(
                    " If it is safe, the platform can add {name} to the `allowCommands` setting."
                )
            }));
            (reason, names.first().cloned(), fix)
        }
        Destination::Chosen { reason, .. } => {
            let fix = format!(
                "Declare an output with {binding}, and a `location` whose wildcards take in its destinations."
            );
            (reason, None, fix)
        }
    };
    let message = format!("the step `{name}` cannot be verified: {reason}");
    let violation = Violation::new(ViolationType::UnverifiableWrite, message, fix);
    out.findings.add(Violation { command, ..violation });
}

pub(super) fn check(
    cx: &Context<'_>,
    write: &Write,
    output: &Declared,
    findings: &mut Findings,
) -> (CheckedAt, Option<DestinationGuard<Violation>>) {
    let (among, is_watched) = match write.target.step.as_ref().map(|it| &it.destination) {
        Some(Destination::Chosen { among, is_watched, .. }) => (among.as_ref(), *is_watched),
        Some(Destination::Declared { .. }) => return declared_only(output, findings),
        Some(Destination::Fixed) | None => return (CheckedAt::Submission, None),
    };
    let containment = |place: &Location| cx.resolver.containment(output, place, false);
    let is_within = among.is_some_and(|it| matches!(containment(it), Some(Containment::Within(_))));
    let regex = output.pattern.regex(among, cx.resolver.defaults());
    let may_meet = match among {
        // It ends in a wildcard.
        Some(Location::Path(path)) => {
            containment(&Location::Path(path.cut_to(path.segments().len() - 1))).is_some()
        }
        _ => true,
    };
    let can_pass = is_within || is_watched && may_meet && regex.is_some();
    if let Some(among) = among.filter(|_| !can_pass) {
        let message =
            format!("the step chooses among {among}, and {} does not take that in", title(output));
        let fix = "Correct the step's destination, or the output's `location`.";
        findings.add(mismatch(output, message, fix).compare(&output.pattern, among));
        return (CheckedAt::Never, None);
    }
    if !is_watched || !cx.settings.may_change_job {
        return if is_within {
            (CheckedAt::Submission, None)
        } else {
            declared_only(output, findings)
        };
    }
    // A location that is no path can hold no file.
    let checks = checks(cx, write, output, among, regex.unwrap_or("(?!)".to_owned()));
    (CheckedAt::RunTime, Some(DestinationGuard { checks }))
}

fn declared_only<T>(output: &Declared, findings: &mut Findings) -> (CheckedAt, Option<T>) {
    findings.unchecked.push(format!("the destination of {} is declared, not seen", title(output)));
    (CheckedAt::Never, None)
}

/// A destination comes from a row, so no message shows it.
fn checks(
    cx: &Context<'_>,
    write: &Write,
    output: &Declared,
    among: Option<&Location>,
    regex: String,
) -> Vec<Check<Violation>> {
    let check = |regex: String, failure: Violation| Check {
        test: super::Test::Matches { regex: format!("(?s)^{regex}(?!.)") },
        failure,
    };
    let own = title(output);
    let message = format!("a row is sent to a destination that is not {own}");
    let fix = "Correct the function that picks the destination, or widen the output's `location`.";
    let shown = "another destination, which is not shown";
    let mut all =
        vec![check(regex, mismatch(output, message, fix).compare(&output.pattern, shown))];
    let is_closer = |other: &&Declared| other.pattern.precision() > output.pattern.precision();
    for other in neighbours(cx, output).into_iter().filter(is_closer) {
        let Some(regex) = other.pattern.regex(among, cx.resolver.defaults()) else { continue };
        let message = format!("a row for {own} is sent to {}", title(other));
        let failure = mismatch(output, message, "Correct the function that picks the destination.");
        all.push(check(format!("(?!{regex}(?!.)).*"), failure));
    }
    for (names, failure) in super::sweeps::harmful_names(cx, &write.target, output) {
        let regex = names.regex(None, cx.resolver.defaults());
        all.extend(regex.map(|it| check(format!("(?!{it}(?!.)).*"), failure)));
    }
    let stated = output.dataset.partition_overwrite_mode.as_ref();
    if let (Operation::Overwrite(OverwriteScope::Named), Some(mode)) = (&write.operation, stated) {
        let (regex, found, fix) = match mode.value {
            PartitionOverwriteMode::Dynamic => {
                (r".*\$.+", "a whole table", "Name a partition, as in `orders$20240101`.")
            }
            PartitionOverwriteMode::Static => {
                (r"[^$]*", "one partition", "Name the table with no `$`.")
            }
        };
        let declares = format!("`partitionOverwriteMode: {}`", mode.value.keyword());
        let message = format!("{own} declares {declares}, and a row is sent to truncate {found}");
        let failure = Violation::new(ViolationType::OutputSaveModeMismatch, message, fix);
        all.push(check(regex.to_owned(), failure.location(&output.pattern).line(mode.line)));
    }
    all
}

/// The contract's other datasets, and those of a folder's other contracts that lie in or beside `output`.
pub(super) fn neighbours<'a>(cx: &Context<'a>, output: &Declared) -> Vec<&'a Declared> {
    let (own, defaults) = (&cx.resolver.datasets.declared, cx.resolver.defaults());
    let is_near = |pattern: &Pattern| {
        let is_related = |place: &Location| output.pattern.containment(place, defaults).is_some();
        let is_beside = |place: &Location| {
            let above = place.as_path().map(|it| it.cut_to(it.segments().len() - 1));
            above.is_some_and(|it| output.pattern.folders().any(|own| own == it))
        };
        own.iter().all(|it| it.pattern.to_string() != pattern.to_string())
            && pattern.samples(defaults).iter().any(|it| is_related(it) || is_beside(it))
    };
    let others = cx.folder.into_iter().flat_map(|it| it.datasets_at(&is_near));
    own.iter().filter(|it| !std::ptr::eq(*it, output)).chain(others).collect()
}

fn mismatch(output: &Declared, message: String, fix: &str) -> Violation {
    Violation::new(ViolationType::OutputLocationMismatch, message, fix)
        .location(&output.pattern)
        .line(output.dataset.location.line)
}
