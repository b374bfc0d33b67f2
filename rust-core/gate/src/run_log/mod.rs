//! What a job has been seen to do, from which its events and its report are made.

mod bounded_log;
mod broken_rows;
mod completions;
mod endings;
mod entries;
mod expected;
mod replay;

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

pub use completions::above_partitions;
pub use entries::verification;
pub use expected::{Expected, Pending, expected};
use invaract_model::location;
use invaract_model::report::{
    Author, CheckStatus, Event, EventBody, Job, JobStatus, Report, SCHEMA_VERSION, Summary,
    Transformation, Verbatim, Verification,
};
pub use replay::Replay;
use serde::Deserialize;
use serde_json::{Map, Value};

use self::bounded_log::BoundedLog;
use self::completions::Stream;
use self::expected::Awaited;
use crate::settings::Settings;

/// What a shim knows of its job.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobFacts {
    engine_version: Option<String>,
    run_id: Option<String>,
    name: Option<String>,
    script: Option<String>,
    user: Option<String>,
    start_time_ms: Option<u64>,
}

#[derive(Debug, Default)]
pub struct RunLog {
    job: Job,
    summary: Summary,
    checks: BoundedLog<Verification>,
    writes: BoundedLog<Transformation>,
    /// The job has run to its end, so nothing is still to come.
    pub has_ended: bool,
    pub(crate) endings: endings::Endings,
    pub awaited: Awaited,
    /// By the id of each run.
    streams: HashMap<String, Stream>,
}

impl RunLog {
    pub fn new(settings: &Settings, now_ms: u64) -> Self {
        let job = Job {
            engine: settings.engine.name().to_owned(),
            job_id: settings.job_id.clone(),
            run_id: random_id(),
            start_time_ms: now_ms,
            attributes: settings.job_attributes.clone(),
            ..Job::default()
        };
        Self { job, ..Self::default() }
    }

    pub fn job(&self) -> &Job {
        &self.job
    }

    pub fn describe_job(&mut self, facts: JobFacts) {
        let job = &mut self.job;
        job.engine_version = facts.engine_version.or(job.engine_version.take());
        job.name = facts.name.or(job.name.take());
        job.script = facts.script.or(job.script.take());
        job.user = facts.user.or(job.user.take());
        job.run_id = facts.run_id.unwrap_or(std::mem::take(&mut job.run_id));
        job.start_time_ms = facts.start_time_ms.unwrap_or(job.start_time_ms);
    }

    /// A session that names no user works as the job's.
    pub(crate) fn named(&self, author: &Author) -> Author {
        Author { user: author.user.clone().or_else(|| self.job.user.clone()), ..author.clone() }
    }

    /// Returns the check's event.
    pub(crate) fn add_check(
        &mut self,
        check: Verification,
        metadata: &Map<String, Value>,
    ) -> String {
        let failed = check.validation.status == CheckStatus::Failed;
        self.summary.checks_failed += u64::from(failed);
        self.summary.checks_passed += u64::from(!failed);
        self.summary.total_violations += check.validation.violations.len() as u64;
        let body = EventBody::ContractValidation(check.validation.clone());
        let event = self.event(body, (metadata, &check.author), check.timestamp);
        let size = check.ir.as_ref().map_or(0, |ir| ir.text().len());
        self.checks.add(check, size + event.len(), failed);
        event
    }

    /// Adds to the latest refusal what became of the data that the gate held.
    pub fn add_put_back(&mut self, notes: &[String]) {
        let is_refusal = |it: &Verification| {
            it.validation.status == CheckStatus::Failed && it.validation.enforced
        };
        let Some(Verification { put_back, .. }) = self.checks.mark_failure(is_refusal) else {
            return;
        };
        for note in notes {
            put_back.extend((!put_back.contains(note)).then(|| note.clone()));
        }
    }

    /// Keeps what has no verdict, and so no event, but bears on later checks.
    pub(crate) fn add_for_replay(&mut self, check: Verification) {
        let size = check.ir.as_ref().map_or(0, |ir| ir.text().len());
        self.checks.add(check, size, false);
    }

    /// As JSON text, which a shim passes on as it is.
    pub fn event(
        &self,
        body: EventBody,
        (metadata, author): (&Map<String, Value>, &Author),
        now_ms: u64,
    ) -> String {
        let event = Event {
            body,
            schema_version: SCHEMA_VERSION,
            event_id: random_id(),
            timestamp: now_ms,
            metadata: metadata.clone(),
            job: Job { user: self.named(author).user, ..self.job.clone() },
            redaction: author.redaction,
        };
        serde_json::to_string(&event).unwrap_or_default()
    }

    pub fn report(&self, settings: &Settings) -> serde_json::Result<Report> {
        let scratch = settings.scratch.iter().map(|place| location::redact(place)).collect();
        Ok(Report {
            schema_version: SCHEMA_VERSION,
            status: JobStatus::of(self.summary.checks_failed > 0, Some(self.has_ended)),
            ended: Some(self.has_ended),
            job: self.job.clone(),
            settings: Verbatim::of(&Settings { scratch, ..settings.clone() })?,
            overrides: settings.overrides.clone(),
            policies: settings.policy_files().map(|it| location::redact(it)).collect(),
            published: settings.published.clone(),
            contract_verification: self.checks.entries().cloned().collect(),
            transformation_ir: self.writes.entries().cloned().collect(),
            omitted_checks: self.checks.omitted,
            omitted_writes: self.writes.omitted,
        })
    }
}

/// A UUID of version 4. The keys of the standard hasher come from the system's source of randomness.
pub fn random_id() -> String {
    let bits = |half: u8| RandomState::new().hash_one(half);
    let (high, low) = (bits(0) & !0xf000 | 0x4000, bits(1) >> 2 | 1 << 63);
    format!(
        "{:08x}-{:04x}-{:04x}-{:04x}-{:012x}",
        high >> 32,
        high >> 16 & 0xffff,
        high & 0xffff,
        low >> 48,
        low & 0xffff_ffff_ffff
    )
}
