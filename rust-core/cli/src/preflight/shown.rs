//! How the outcome of a preflight is shown.

use std::collections::BTreeSet;

use invaract_gate::render::describe;
use invaract_model::text::one_line;
use invaract_sandbox::note::{Kind, Note};

use super::outcome::{Check, Outcome, Status, Unwritten};
use crate::ci::{Case, Finding, Level};
use crate::output::{BAD, DOUBTFUL, GOOD, counted, paint};

pub fn text(outcome: &Outcome) -> String {
    let mut text = String::new();
    let mut block = |mark: String, title: String, lines: Vec<String>| {
        text += &format!("{mark} {}\n", one_line(&title));
        text.extend(lines.iter().map(|it| format!("  {}\n", one_line(it))));
    };
    for check in &outcome.checks {
        let mark =
            if check.violations.is_empty() { paint(GOOD, "PASS") } else { paint(BAD, "FAIL") };
        let violations =
            check.violations.iter().flat_map(|it| describe(it, check.contract_file.as_deref()));
        block(mark, at(&check.call_site, place(check)), violations.chain(remarks(check)).collect());
    }
    let warning = || paint(DOUBTFUL, "WARN");
    outcome.unwritten.iter().for_each(|it| {
        block(warning(), format!("{}:{}: {}", it.contract_file, it.line, unwritten(it)), Vec::new())
    });
    outcome
        .notes
        .iter()
        .for_each(|it| block(warning(), at(&it.call_site, &sentence(it)), it.lines.clone()));
    let violations = outcome.checks.iter().map(|it| it.violations.len()).sum();
    let rows = BTreeSet::from_iter(outcome.checks.iter().flat_map(|it| &it.left_to_rows)).len();
    let rows = if rows == 0 {
        String::new()
    } else {
        format!(", {} left to the real run", counted(rows, "row check"))
    };
    let end = incomplete(outcome).map(|it| format!("{}\n", paint(BAD, &it))).unwrap_or_default();
    format!(
        "{text}{}: {}{rows}\n{end}",
        counted(outcome.checks.len(), "check"),
        counted(violations, "violation")
    )
}

pub fn cases(outcome: &Outcome) -> Vec<Case> {
    let in_job = |finding: Finding, site: &Option<String>| match site
        .as_ref()
        .and_then(|it| it.rsplit_once(':'))
    {
        Some((file, line)) => finding.at(file, line.parse().ok()),
        None => finding,
    };
    let case = |(position, check): (usize, &Check)| {
        let file = check.contract_file.as_deref();
        let violations = check.violations.iter().map(|it| {
            let lines = describe(it, file).into_iter().map(|line| line.trim_start().to_owned());
            in_job(
                Finding::new(Level::Error, it.kind.name(), lines)
                    .at(file.unwrap_or_default(), it.line),
                &check.call_site,
            )
        });
        let remarks = remarks(check)
            .map(|it| in_job(Finding::new(Level::Notice, "not checked", [it]), &check.call_site));
        let name = format!("check {}: {}", position + 1, place(check));
        Case {
            group: check.contract.clone().unwrap_or("no contract".to_owned()),
            name,
            findings: violations.chain(remarks).collect(),
        }
    };
    let unwritten = outcome.unwritten.iter().map(|it| {
        Finding::new(Level::Warning, "unwritten", [unwritten(it)])
            .at(&it.contract_file, Some(it.line))
    });
    let notes = outcome.notes.iter().map(|it| {
        in_job(
            Finding::new(
                Level::Warning,
                "sandbox",
                [sentence(it)].into_iter().chain(it.lines.clone()),
            ),
            &it.call_site,
        )
    });
    let level = if outcome.status == Status::Incomplete { Level::Error } else { Level::Warning };
    let end = incomplete(outcome).map(|it| Finding::new(level, "incomplete", [it]));
    let job = Case {
        group: "preflight".to_owned(),
        name: "the job as a whole".to_owned(),
        findings: unwritten.chain(notes).chain(end).collect(),
    };
    outcome.checks.iter().enumerate().map(case).chain([job]).collect()
}

fn place(check: &Check) -> &str {
    check.location.as_deref().unwrap_or("a statement with no destination")
}

fn at(call_site: &Option<String>, text: &str) -> String {
    call_site.as_ref().map_or(text.to_owned(), |site| format!("{site}: {text}"))
}

fn remarks(check: &Check) -> impl Iterator<Item = String> {
    let waived = check
        .waived
        .iter()
        .map(|it| format!("waived until {}: {}", it.expires, it.violation.message));
    let rows = check.left_to_rows.iter().map(|it| format!("left to the real run: {it}"));
    waived.chain(rows).chain(check.unchecked.iter().cloned())
}

fn unwritten(Unwritten { contract, output, .. }: &Unwritten) -> String {
    format!("nothing wrote output `{output}` of {contract}")
}

fn sentence(Note { kind, message, .. }: &Note) -> String {
    match kind {
        Kind::Stopped => format!("the sandbox stopped {message}"),
        Kind::Undeclared => format!("{message}. Add these lines:"),
        Kind::Failed | Kind::Raised | Kind::Rows => message.clone(),
    }
}

fn incomplete(outcome: &Outcome) -> Option<String> {
    let cause = outcome.incomplete.as_ref()?;
    Some(format!(
        "{cause}, so {}.",
        if outcome.checks.is_empty() {
            "nothing was checked"
        } else {
            "it was not checked past that point"
        }
    ))
}
