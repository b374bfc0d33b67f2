//! What a preflight has found, and whether it has seen the whole job.

use std::collections::BTreeSet;

use invaract_checks::left_to_rows;
use invaract_contract::Contract;
use invaract_model::report::{CheckStatus, Report, Verification, Waived};
use invaract_model::violation::Violation;
use invaract_model::violation_type::ViolationType;
use invaract_sandbox::note::{Kind, Note};
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub status: Status,
    /// Why the job was not checked to its end, if it was not.
    pub incomplete: Option<String>,
    pub job_status: u8,
    pub checks: Vec<Check>,
    pub unwritten: Vec<Unwritten>,
    pub notes: BTreeSet<Note>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    Pass,
    Fail,
    Incomplete,
}

#[derive(PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub location: Option<String>,
    pub call_site: Option<String>,
    pub contract: Option<String>,
    pub contract_file: Option<String>,
    pub status: CheckStatus,
    pub violations: Vec<Violation>,
    pub waived: Vec<Waived>,
    pub left_to_rows: Vec<String>,
    pub unchecked: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Unwritten {
    pub contract: String,
    pub output: String,
    pub contract_file: String,
    pub line: u32,
}

impl Outcome {
    pub fn of(
        reports: &[Report],
        mut notes: BTreeSet<Note>,
        contracts: &[Contract],
        job_status: u8,
    ) -> Self {
        let all = Vec::from_iter(reports.iter().flat_map(|it| &it.contract_verification));
        let mut checks = Vec::from_iter(all.iter().copied().map(Check::of));
        // Such as the start of a stream, whose batch has the write.
        checks.retain(|it| {
            it.location.is_some() || it.status == CheckStatus::Failed || !it.waived.is_empty()
        });
        // A loop makes the same check many times.
        checks.dedup();
        let unwritten = unwritten(&all, contracts);
        notes.retain(|it| it.kind != Kind::Raised || !unwritten.is_empty());
        let has = |kind| notes.iter().any(|it| it.kind == kind);
        let violations = || checks.iter().flat_map(|it| &it.violations);
        let has_not_started = checks.iter().any(|it| it.location.is_none())
            && violations().any(|it| it.kind == ViolationType::InvalidContract);
        let incomplete = match job_status {
            _ if has_not_started => Some("The gate could not start".to_owned()),
            // A job can do without a call that was stopped, such as one that posts its metrics.
            _ if has(Kind::Stopped)
                && (job_status != 0 || !unwritten.is_empty() || checks.is_empty()) =>
            {
                Some("The job was stopped before it reached something real".to_owned())
            }
            0 if has(Kind::Failed) || has(Kind::Raised) => {
                Some("A step of the job failed".to_owned())
            }
            0 if reports.is_empty() => {
                Some("The command ran no Spark or Beam job that the gate saw".to_owned())
            }
            0 if checks.is_empty() => Some("The job wrote nothing".to_owned()),
            0 if reports.iter().any(|it| it.ended == Some(false)) => {
                Some("The job was killed".to_owned())
            }
            0 => None,
            status => Some(format!("The job failed with the status {status}")),
        };
        // The real run would have been refused before it got as far as a later failure.
        let status = match (violations().next(), &incomplete) {
            (Some(_), _) if !has_not_started => Status::Fail,
            (_, Some(_)) => Status::Incomplete,
            _ => Status::Pass,
        };
        Self { status, incomplete, job_status, checks, unwritten, notes }
    }
}

impl Check {
    fn of(Verification { validation, author, contract_file, .. }: &Verification) -> Self {
        let entries = || validation.unchecked.iter();
        Self {
            location: validation.location.clone(),
            call_site: author.call_site.clone(),
            contract: validation.contract.clone(),
            contract_file: contract_file.as_deref().map(from_here),
            status: validation.status,
            violations: validation.violations.clone(),
            waived: validation.waived.clone(),
            left_to_rows: entries().filter_map(|it| left_to_rows(it)).map(str::to_owned).collect(),
            unchecked: entries().filter(|it| left_to_rows(it).is_none()).cloned().collect(),
        }
    }
}

/// Of a folder, only the contracts that the job has touched are its own.
fn unwritten(checks: &[&Verification], contracts: &[Contract]) -> Vec<Unwritten> {
    let of_contract = |contract: &Contract| {
        let label = contract.label();
        let own = Vec::from_iter(
            checks.iter().filter(|it| it.validation.contract.as_ref() == Some(&label)),
        );
        let written = BTreeSet::from_iter(
            own.iter().flat_map(|it| &it.writes).filter_map(|it| it.output.as_ref()),
        );
        let due = contract
            .outputs
            .iter()
            .filter(|it| (contracts.len() == 1 || !own.is_empty()) && !written.contains(&it.name));
        Vec::from_iter(due.map(|it| Unwritten {
            contract: label.clone(),
            output: it.name.clone(),
            contract_file: contract.file.clone(),
            line: it.line,
        }))
    };
    contracts.iter().flat_map(of_contract).collect()
}

/// CI takes a file by its path from the working folder.
fn from_here(file: &str) -> String {
    let home = std::env::current_dir().unwrap_or_default();
    std::path::Path::new(file)
        .strip_prefix(home)
        .map_or(file.to_owned(), |it| it.display().to_string())
}
