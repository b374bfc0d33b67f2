//! What came of replaying a job, and how that is shown.

use invaract_gate::Rerun;
use invaract_gate::render::describe;
use invaract_model::report::{CheckStatus, Job, JobStatus, PolicyNotice, Report, Waived};
use invaract_model::text::one_line;
use invaract_model::violation::Violation;
use serde::Serialize;

use crate::ci::{Case, Finding, Level};
use crate::output::{BAD, GOOD, counted, paint};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub report: String,
    job: Job,
    status: JobStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    ended: Option<bool>,
    pub checks: Vec<Check>,
    pub omitted_checks: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    location: Option<String>,
    write_key: String,
    status: CheckStatus,
    recorded_status: CheckStatus,
    violations: Vec<Breach>,
    waived: Vec<Waived>,
    /// False if its contract has `enforcement: warn`.
    #[serde(skip_serializing_if = "Clone::clone")]
    enforced: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    policy_notices: Vec<PolicyNotice>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Breach {
    #[serde(flatten)]
    violation: Violation,
    contract_file: String,
}

impl Run {
    pub fn new(name: String, report: &Report, reruns: Vec<Rerun<'_>>) -> Self {
        let checks: Vec<Check> = reruns.into_iter().map(Check::new).collect();
        let status = JobStatus::of(checks.iter().any(Check::fails), report.ended);
        let (job, omitted_checks) = (report.job.clone(), report.omitted_checks);
        Self { report: name, job, status, ended: report.ended, checks, omitted_checks }
    }

    pub fn fails(&self) -> bool {
        self.status == JobStatus::Fail
    }

    fn is_stopped(&self) -> bool {
        self.checks.iter().any(|it| it.fails() && it.enforced)
    }

    /// Why its checks may not be all that the job makes.
    pub fn unended(&self) -> Option<String> {
        let why = "is of a run that is still going or was killed, so its later checks are missing";
        (self.ended == Some(false)).then(|| format!("{} {why}", self.report))
    }

    fn label(&self) -> String {
        let job = self.job.job_id.as_ref().or(self.job.name.as_ref());
        job.map_or(self.report.clone(), |job| format!("{} ({job})", self.report))
    }
}

impl Check {
    fn new(rerun: Rerun<'_>) -> Self {
        let then = &rerun.recorded.validation;
        let breach = |(contract_file, violation)| Breach { violation, contract_file };
        Self {
            location: then.location.clone(),
            write_key: then.write_key.clone(),
            status: match rerun.violations.is_empty() {
                true => CheckStatus::Passed,
                false => CheckStatus::Failed,
            },
            recorded_status: then.status,
            enforced: rerun.is_stopped || rerun.violations.is_empty(),
            policy_notices: rerun.policy_notices,
            violations: rerun.violations.into_iter().map(breach).collect(),
            waived: rerun.waived,
        }
    }

    fn fails(&self) -> bool {
        self.status == CheckStatus::Failed
    }

    fn place(&self) -> &str {
        self.location.as_deref().unwrap_or("a statement with no destination")
    }

    /// Nothing, if it passed then and passes now.
    fn lines(&self) -> Vec<String> {
        let change = match (self.fails(), self.recorded_status) {
            (true, _) if !self.enforced => "would fail, and go ahead under `enforcement: warn`",
            (true, CheckStatus::Passed) => "passed then, and would be refused",
            (true, CheckStatus::Failed) => "failed then, and would be refused",
            (false, CheckStatus::Failed) => "failed then, and would pass",
            (false, CheckStatus::Passed) if self.waived.is_empty() => return Vec::new(),
            (false, CheckStatus::Passed) => "would pass by a waiver",
        };
        let breaches =
            self.violations.iter().flat_map(|it| describe(&it.violation, Some(&it.contract_file)));
        let details = breaches.chain(self.waived.iter().map(waiver_note));
        let heading = format!("{}: {change}", self.place());
        [heading].into_iter().chain(details.map(|line| format!("  {line}"))).collect()
    }
}

fn waiver_note(Waived { violation, reason, expires }: &Waived) -> String {
    format!("waived until {expires} ({reason}): [{}] {}", violation.kind.name(), violation.message)
}

pub fn text(runs: &[Run]) -> String {
    let mut text = String::new();
    let affected = || runs.iter().filter(|run| !run.checks.is_empty());
    for run in affected() {
        let decision = match run.status {
            JobStatus::Fail => paint(BAD, "FAIL"),
            JobStatus::Incomplete => paint(BAD, "INCOMPLETE"),
            JobStatus::Pass => paint(GOOD, "PASS"),
        };
        text += &format!("{decision} {}\n", one_line(&run.label()));
        let mut blocks: Vec<Vec<String>> = run.checks.iter().map(Check::lines).collect();
        // A loop, or a stream, makes the same check many times.
        blocks.dedup();
        text.extend(blocks.iter().flatten().map(|line| format!("  {}\n", one_line(line))));
    }
    let unconcerned = match runs.len() - affected().count() {
        0 => String::new(),
        count => format!("; {} had nothing to replay", counted(count, "report")),
    };
    let warned = match runs.iter().filter(|run| run.fails() && !run.is_stopped()).count() {
        0 => String::new(),
        count => format!(", and {count} only once enforced"),
    };
    format!(
        "{text}{} of {} replayed: {} would be stopped{warned}{unconcerned}\n",
        counted(runs.iter().map(|run| run.checks.len()).sum(), "check"),
        counted(affected().count(), "run"),
        counted(runs.iter().filter(|run| run.is_stopped()).count(), "run"),
    )
}

pub fn cases(runs: &[Run]) -> Vec<Case> {
    let case = |run: &Run, (position, check): (usize, &Check)| {
        let breach = |Breach { violation, contract_file }: &Breach| {
            let lines = [
                Some(violation.message.clone()),
                invaract_gate::render::comparison(violation),
                Some(format!("fix: {}", violation.remediation)),
                Some(format!("run: {}", run.label())),
            ];
            Finding::new(Level::Error, violation.kind.name(), lines.into_iter().flatten())
                .at(contract_file, violation.line)
        };
        let waived = |it: &Waived| Finding::new(Level::Notice, "waived", [waiver_note(it)]);
        Case {
            group: run.label(),
            name: format!("check {}: {}", position + 1, check.place()),
            findings: check
                .violations
                .iter()
                .map(breach)
                .chain(check.waived.iter().map(waived))
                .collect(),
        }
    };
    let end = |run: &Run| {
        let findings = vec![Finding::new(Level::Warning, "incomplete", [run.unended()?])];
        Some(Case { group: run.label(), name: "the end of the run".to_owned(), findings })
    };
    let checks =
        runs.iter().flat_map(|run| run.checks.iter().enumerate().map(move |it| case(run, it)));
    checks.chain(runs.iter().filter_map(end)).collect()
}
