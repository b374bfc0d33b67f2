//! The event and the report of a job that could not start. Without them, an earlier run's pass would stay in the folder.

use std::borrow::Cow;

use invaract_model::catalogs::CatalogAnswers;
use invaract_model::ir::Plan;
use invaract_model::location;
use invaract_model::report::{Author, CheckStatus, Validation, Verbatim, Verification};
use invaract_model::types::NameCase;
use invaract_model::violation::Violation;
use serde::{Deserialize, Serialize};
use serde_json::Map;

use super::{Config, File, LoadError};
use crate::publishing::{Delivery, ReportTarget};
use crate::run_log::{self, JobFacts, Replay, RunLog};
use crate::settings::notify;
use crate::settings::pinned::Resolved;

/// Why the job was refused, whether the core or the shim found it.
#[derive(Debug, Deserialize)]
pub struct Cause {
    contract: Option<String>,
    violations: Vec<Violation>,
}

#[derive(Debug, Serialize)]
pub struct RefusedStart {
    #[serde(flatten)]
    delivery: Delivery,
    event: String,
    /// Absent if the settings ask for none.
    #[serde(skip_serializing_if = "Option::is_none")]
    report: Option<LeftReport>,
}

#[derive(Debug, Serialize)]
struct LeftReport {
    #[serde(flatten)]
    target: ReportTarget,
    json: String,
}

impl RefusedStart {
    /// It needs only the pinned file and that of sinks, and does without them if they are bad.
    pub fn of(config: &Config<'_>, cause: Cause, job: JobFacts) -> Result<Self, LoadError> {
        let (mut settings, _) = Resolved::of(config)?.read(config.engine);
        settings.working_directory = location::redact(config.working_directory);
        let mut sinks = match settings.notify_config.as_ref().map(|it| (it, config.files.get(it))) {
            Some((file, None)) => return Err(LoadError::NeedsFiles(vec![file.clone()])),
            Some((file, Some(File::Bytes(bytes)))) => {
                notify::read(&location::redact(file), bytes, config.env).unwrap_or_default()
            }
            _ => Vec::new(),
        };
        sinks.extend(notify::of_summary(config.env));
        let nothing = Replay {
            ended: Vec::new(),
            ticket: None,
            earlier: Vec::new(),
            created: Vec::new(),
            plan: Cow::Owned(Plan::default()),
            actions: Cow::Borrowed(&[]),
            case: NameCase::Insensitive,
            catalogs: CatalogAnswers::default(),
        };
        let check = Verification {
            validation: Validation {
                contract: cause.contract,
                status: CheckStatus::Failed,
                enforced: settings.enforces(),
                violations: cause.violations,
                waived: Vec::new(),
                unchecked: Vec::new(),
                notices: Vec::new(),
                policy_notices: Vec::new(),
                data_quality: Vec::new(),
                coverage: Vec::new(),
                location: None,
                write_key: run_log::random_id(),
            },
            author: Author::default(),
            earlier_redactions: Vec::new(),
            timestamp: config.now_ms,
            contract_file: settings.contract.as_deref().map(location::redact),
            contract_digest: None,
            writes: Vec::new(),
            removals: Vec::new(),
            put_back: Vec::new(),
            plan: Vec::new(),
            ir: Verbatim::of(&nothing).ok(),
        };
        let mut run_log = RunLog::new(&settings, config.now_ms);
        run_log.describe_job(job);
        run_log.has_ended = true;
        let event = run_log.add_check(check, &Map::new());
        let report = settings.report.as_ref().and_then(|folder| {
            let json = serde_json::to_string(&run_log.report(&settings).ok()?);
            Some(LeftReport {
                target: ReportTarget::in_folder(folder, run_log.job()),
                json: json.ok()?,
            })
        });
        Ok(Self { delivery: Delivery::to(&sinks), event, report })
    }
}
