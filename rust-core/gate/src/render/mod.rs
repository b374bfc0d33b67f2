//! The text of a refusal. A scheduler's alert shows its first ten lines, so the violations come
//! first, in three lines each.

mod expr;
mod graph;
mod merge;
mod plan;
mod removal;

use std::collections::BTreeMap;

pub use graph::Graph;
use invaract_checks::{Governing, waivers};
use invaract_contract::Contract;
use invaract_model::ir::Action;
use invaract_model::report::Waived;
use invaract_model::text::{counted, join, one_line};
use invaract_model::violation::{
    Findings, Refusal, SHOWN_VIOLATIONS, VerificationResult, Violation,
};
pub use plan::outline;
pub use removal::removal;

use crate::settings::Settings;
use crate::{ContractResult, Decision, LogsAndEvents};

/// How many mistakes the text of a refused start shows. Its result has them all.
pub(crate) const MAX_MISTAKES: usize = 10;

/// A type or a name can be of any length, and a line quotes it.
const MAX_LINE_CHARACTERS: usize = 2_000;

/// `None` if no contract objects.
pub fn refusal(decision: &Decision<'_>, settings: &Settings) -> Option<Refusal> {
    let fails = |part: &&ContractResult<'_>| !part.result.findings.violations.is_empty();
    let mut failed: Vec<&ContractResult<'_>> = decision.parts.iter().filter(fails).collect();
    failed.retain(|part| part.is_enforced || !decision.refuses);
    let first = failed.first()?;
    let (mut lines, mut findings, mut waivers) = (Vec::new(), Findings::default(), Vec::new());
    for ContractResult { governing, actions, result, .. } in failed.iter().copied() {
        let what = match &**actions {
            [Action::Write(write)]
            | [Action::Write(write), Action::Remove(_)]
            | [Action::Remove(_), Action::Write(write)] => format!("the write to {}", write.target),
            [Action::StartStream { .. }] => "this stream".to_owned(),
            [.., Action::EndOfJob] => "this pipeline".to_owned(),
            [Action::MissingOutputs { .. }] => "the outcome of this job".to_owned(),
            _ => "this statement".to_owned(),
        };
        let contract = governing.contract();
        let (label, violations) = (governing.label(), &result.findings.violations);
        let room = SHOWN_VIOLATIONS.saturating_sub(findings.violations.len());
        if room > 0 {
            let tally = tally(contract, violations);
            lines.push(format!("Contract violation: {label} refuses {what} {tally}"));
        }
        let file = contract.map(|it| it.file.as_str());
        lines.extend(violations.iter().take(room).flat_map(|it| describe(it, file)));
        findings.violations.extend(violations.iter().cloned());
        findings.unchecked.extend(result.findings.unchecked.iter().cloned());
        waivers.push(waivers::suggestion(governing, violations, decision.statement.now_ms));
    }
    lines.extend(left_out(&findings.violations));
    let mut section = |title: String, items: Vec<String>| {
        if !items.is_empty() {
            lines.extend([String::new(), title].into_iter().chain(items));
        }
    };
    if let Some(waivers) = waivers.into_iter().collect::<Option<Vec<_>>>() {
        let items = first_few(waivers.concat(), |count| format!("  # ... and {count} more"));
        section(how_to_waive(settings), [vec!["waivers:".to_owned()], items].concat());
    }
    let unchecked = findings.unchecked.iter().map(|it| format!("  {it}")).collect();
    section(
        "Not checked:".to_owned(),
        first_few(unchecked, |count| format!("  ... and {count} more")),
    );
    let query = first.actions.iter().find_map(Action::query);
    let graph = Graph::of(decision.statement.plan, query);
    section("Plan:".to_owned(), outline(&graph.nodes, query.and_then(|it| graph.position(it))));
    let contract = first.governing.contract().map(Contract::label);
    let message = join(&Vec::from_iter(lines.into_iter().map(cut)));
    Some(Refusal { message, result: VerificationResult { contract, findings } })
}

/// The line that counts, by their types, the violations that a message does not show.
fn left_out(violations: &[Violation]) -> Option<String> {
    let rest = violations.get(SHOWN_VIOLATIONS..).filter(|rest| !rest.is_empty())?;
    let mut counts = BTreeMap::<&str, usize>::new();
    rest.iter().for_each(|it| *counts.entry(it.kind.name()).or_default() += 1);
    let counts = Vec::from_iter(counts.iter().map(|(kind, count)| format!("{count} {kind}")));
    Some(format!("... and {} more ({}). A report has them all.", rest.len(), counts.join(", ")))
}

/// `more` words how many of the lines are left out.
fn first_few(mut lines: Vec<String>, more: impl FnOnce(usize) -> String) -> Vec<String> {
    let count = lines.len().saturating_sub(SHOWN_VIOLATIONS);
    lines.truncate(SHOWN_VIOLATIONS);
    lines.extend((count > 0).then(|| more(count)));
    lines
}

fn cut(line: String) -> String {
    let length = line.chars().count();
    if length <= MAX_LINE_CHARACTERS {
        return line;
    }
    let start = plan::shortened(line, MAX_LINE_CHARACTERS);
    format!("{start} ({} more characters)", length + "...".len() - start.chars().count())
}

/// Worded before the write runs, for the moment when a row breaks a check.
pub fn row_refusal(
    governing: &Governing,
    violation: &Violation,
    settings: &Settings,
    now_ms: u64,
) -> Refusal {
    let contract = governing.contract();
    let (label, violations) = (governing.label(), vec![violation.clone()]);
    let mut lines = vec![format!(
        "Contract violation: {label} refuses the write to {} {}",
        violation.location.as_deref().unwrap_or_default(),
        tally(contract, &violations)
    )];
    lines.extend(describe(violation, contract.map(|it| it.file.as_str())));
    lines.extend([String::new(), how_to_waive(settings), "waivers:".to_owned()]);
    lines.extend(waivers::suggestion(governing, &violations, now_ms).unwrap_or_default());
    let findings = Findings { violations, ..Findings::default() };
    Refusal {
        message: join(&lines),
        result: VerificationResult { contract: Some(label), findings },
    }
}

fn how_to_waive(settings: &Settings) -> String {
    let setting = settings.engine.spell("waivers");
    format!("To lift this for a while, name a file with these lines in {setting}:")
}

/// `snippets` shows the contract's mistakes in their place.
pub(crate) fn startup_refusal(
    contract: Option<&Contract>,
    file: Option<&str>,
    violations: Vec<Violation>,
    snippets: &str,
) -> Refusal {
    let label = contract.map(Contract::label);
    let under = label.as_deref().or(file).map_or(String::new(), |name| format!(" under {name}"));
    let mut lines = vec![format!(
        "Contract violation: the job cannot start{under} {}",
        tally(contract, &violations)
    )];
    let (shown, rest) = violations.split_at(violations.len().min(MAX_MISTAKES));
    lines.extend(shown.iter().flat_map(|violation| describe(violation, file)));
    lines.extend((!rest.is_empty()).then(|| format!("... and {} more", rest.len())));
    let message = format!("{}\n\n{snippets}", join(&lines)).trim_end().to_owned();
    Refusal {
        message,
        result: VerificationResult {
            contract: label,
            findings: Findings { violations, ..Findings::default() },
        },
    }
}

/// Adds what to log of a statement that goes ahead.
pub(crate) fn log_lines(part: &ContractResult<'_>, out: &mut LogsAndEvents) {
    let (label, result) = (part.governing.label(), &part.result);
    let line = |text: String| cut(one_line(&format!("Invaract ({label}): {text}")));
    let few = |all, what: &str| {
        first_few(all, |count| format!("... and {count} more {what}")).into_iter().map(line)
    };
    if result.findings.violations.is_empty() {
        let unchecked = result.findings.unchecked.iter().map(|it| format!("not checked: {it}"));
        out.notes.extend(few(result.notes.clone(), "notes"));
        out.notes.extend(few(unchecked.collect(), "not checked"));
    }
    out.warnings.extend(few(result.warnings.clone(), "warnings"));
    let waived = part.waived.iter().map(|Waived { violation, reason, expires }| {
        let (kind, message) = (violation.kind.name(), &violation.message);
        format!("waived until {expires} ({reason}): [{kind}] {message}")
    });
    out.warnings.extend(few(waived.collect(), "waived"));
}

fn tally(contract: Option<&Contract>, violations: &[Violation]) -> String {
    let owner = contract
        .and_then(Contract::owner)
        .map_or(String::new(), |owner| format!("; owner: {owner}"));
    format!("({}{owner})", counted(violations.len(), "violation"))
}

/// What was expected and what was found, if the violation has both.
pub fn comparison(violation: &Violation) -> Option<String> {
    let (expected, actual) = violation.expected.as_ref().zip(violation.actual.as_ref())?;
    Some(format!("expected: {expected}; actual: {actual}"))
}

/// The lines that tell of one violation of the contract in `file`.
pub fn describe(violation: &Violation, file: Option<&str>) -> Vec<String> {
    let place = file.zip(violation.line).map(|(file, line)| format!("contract: {file}:{line}"));
    let step =
        violation.step.as_ref().filter(|it| !violation.message.contains(&format!("step `{it}`")));
    let step = step.map(|it| format!("step: {it}"));
    let details: Vec<String> = comparison(violation).into_iter().chain(step).chain(place).collect();
    let mut lines = vec![format!("[{}] {}", violation.kind.name(), violation.message)];
    lines.extend((!details.is_empty()).then(|| format!("    {}", details.join("; "))));
    lines.push(format!("    fix: {}", violation.remediation));
    lines
}
