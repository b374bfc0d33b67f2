//! The gate of one application: its settings, its compiled contracts, and what it has seen so far.

#![forbid(unsafe_code)]

pub mod application;
mod contract_set;
mod deciding;
mod declarations;
pub mod draft;
mod drafting;
pub mod fleet;
mod folder;
mod histories;
pub mod holds;
mod loader;
mod marks;
mod notices;
mod other_files;
pub mod page;
pub mod pipelines;
mod pivots;
mod policies;
pub mod publishing;
pub mod redaction;
mod refused_start;
mod reloading;
mod remembering;
pub mod remote;
pub mod render;
mod replaying;
pub mod run_log;
pub mod settings;
mod shim_problems;
mod start_line;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use invaract_checks::Identity;
use invaract_checks::waivers::Waivers;
use invaract_contract::Contract;
use invaract_model::ir::{Action, Concealment};
use invaract_model::location::{self, PathName, Pattern};
use invaract_model::report::Job;
use invaract_model::violation::{Refusal, Violation};
use invaract_sandbox::FOLDER_VARIABLE as SANDBOX_VARIABLE;
use serde::Serialize;

use self::contract_set::ContractSet;
pub use self::deciding::{ContractResult, Decision, Statement};
use self::drafting::Drafting;
pub use self::folder::index;
use self::histories::Histories;
use self::loader::Loader;
pub use self::loader::{Config, File, LoadError};
use self::notices::LoggedNotices;
use self::other_files::OtherFilesByTable;
pub use self::refused_start::{Cause, RefusedStart};
pub use self::reloading::Reading;
use self::reloading::{Editions, Watch};
pub use self::replaying::Rerun;
pub use self::shim_problems::Problem;
use crate::draft::Surroundings;
use crate::holds::Holds;
use crate::remote::Fetched;
use crate::run_log::{Expected, JobFacts, RunLog};
use crate::settings::Settings;
use crate::settings::pinned::Resolved;

#[derive(Debug)]
pub struct Gate {
    pub settings: Settings,
    contract_set: ContractSet,
    waivers: Waivers,
    fetched: Fetched,
    identity: RwLock<Arc<Identity>>,
    editions: Editions,
    watch: Mutex<Watch>,
    broken_edit: Mutex<Option<String>>,
    histories: RwLock<Histories>,
    other_files: Mutex<OtherFilesByTable>,
    concealment: RwLock<Concealment>,
    last_ticket: AtomicU64,
    holds: Mutex<Holds>,
    /// The pipelines of one job share these two.
    run_log: Arc<Mutex<RunLog>>,
    drafting: Option<Arc<Mutex<Drafting>>>,
    guards: Mutex<pipelines::Guards>,
    notices: LoggedNotices,
}

/// What a shim does once a statement has had its verdict.
#[derive(Debug, Default)]
pub struct Response {
    pub refusal: Option<Refusal>,
    pub logs: LogsAndEvents,
    /// The writes that go ahead, in the statement's order, if the job is observed.
    pub expected: Vec<Arc<Expected>>,
}

/// What a shim logs and publishes, before it throws or goes on.
#[derive(Debug, Default, Serialize)]
pub struct LogsAndEvents {
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// Each is the JSON text of one event.
    pub events: Vec<String>,
}

impl Gate {
    pub fn open(config: &Config<'_>) -> Result<Self, LoadError> {
        let (settings, problems) = Resolved::of(config)?.read(config.engine);
        let working_directory = location::redact(config.working_directory);
        let registry_cache =
            settings.registry_cache.clone().or_else(|| remote::default_cache(config.env));
        // A pipeline has no sandbox to run in, so a preflight only checks it.
        let check_only = settings.check_only
            || config.engine.is_beam() && (config.env)(SANDBOX_VARIABLE).is_some();
        let settings = Settings { working_directory, registry_cache, check_only, ..settings };
        let gate = Self::with_settings(settings, problems, config, BTreeMap::new())?;
        Ok(Self { watch: Watch::of(&gate, config.files).into(), ..gate })
    }

    /// `fetched` is what the running application has from a registry and from a service of locations.
    fn with_settings(
        mut settings: Settings,
        problems: Vec<Violation>,
        config: &Config<'_>,
        fetched: BTreeMap<String, File>,
    ) -> Result<Self, LoadError> {
        let mut loader = Loader::start(config, &settings, problems, fetched)?;
        let (contract_set, waivers, sinks) =
            (loader.contract_set(), loader.waivers(), loader.sinks());
        let fetched = loader.finish(contract_set.fallback.governing.contract())?;
        let is_given = |name: &str| config.settings.contains_key(&config.engine.key(name));
        contract_set.policies.force(&mut settings, is_given);
        settings.published.clone_from(&fetched.published);
        settings.sinks = sinks;
        settings.sinks.extend(settings::notify::of_summary(config.env));
        settings.has_folder = contract_set.folder.is_some();
        let datasets = &contract_set.fallback.datasets;
        settings.surroundings = Surroundings::of(&settings, &datasets.base, &datasets.scratch);
        let run_log = RunLog::new(&settings, config.now_ms);
        let (identity, run_log) =
            (identity_of(run_log.job()).into(), Arc::new(Mutex::new(run_log)));
        let drafting = Drafting::start(&settings).map(Arc::new);
        Ok(Self {
            settings,
            contract_set,
            waivers,
            fetched,
            identity,
            editions: Editions::default(),
            watch: Mutex::default(),
            broken_edit: Mutex::default(),
            histories: RwLock::default(),
            other_files: Mutex::default(),
            concealment: RwLock::default(),
            last_ticket: AtomicU64::default(),
            holds: Mutex::default(),
            drafting,
            run_log,
            guards: Mutex::default(),
            notices: LoggedNotices::default(),
        })
    }

    pub fn describe_job(&self, facts: JobFacts) {
        let mut run_log = self.run_log();
        run_log.describe_job(facts);
        self.work_as(run_log.job());
    }

    fn work_as(&self, job: &Job) {
        *self.identity.write().unwrap_or_else(PoisonError::into_inner) = identity_of(job);
    }

    fn identity(&self) -> Arc<Identity> {
        self.identity.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The last good copies for a shim to write, once.
    pub fn take_copies(&mut self) -> Vec<remote::Copy> {
        std::mem::take(&mut self.fetched.copies)
    }

    /// The folder against which the engine resolves a relative path.
    pub fn base(&self) -> &PathName {
        &self.contract_set.fallback.datasets.base
    }

    /// Whether any contract has a sensitivity tag, or an input whose values are followed as those of one are.
    pub fn has_tags(&self) -> bool {
        self.contract_set.has_tags() || self.follows_controls()
    }

    /// Each local folder that a contract names, and the root of each other file system.
    pub fn declared_paths(&self) -> Vec<String> {
        paths_to_describe(self.contract_set.patterns())
    }

    /// `None` with a folder of contracts, or with none.
    pub fn only_contract(&self) -> Option<&Contract> {
        self.contract_set.fallback.governing.contract()
    }

    /// The one contract, or the valid ones of a folder, as far as their labels pass `test`.
    pub fn contracts(&self, test: impl Fn(&str) -> bool) -> Vec<&Contract> {
        self.contract_set.contracts(test)
    }

    pub fn contract_count(&self) -> usize {
        self.contract_set.count()
    }

    /// What to log at start.
    pub fn warnings(&self) -> Vec<String> {
        let broken = self.contract_set.folder.iter().flat_map(|folder| &folder.broken);
        broken
            .map(|it| {
                invaract_model::text::one_line(&format!(
                    "Invaract: a contract is broken: {}. Fix: {}",
                    it.message, it.remediation
                ))
            })
            .chain(self.override_lines())
            .chain(
                self.contract_set
                    .warnings
                    .iter()
                    .chain(&self.fetched.warnings)
                    .map(|it| invaract_model::text::one_line(it)),
            )
            .chain(self.draft_warning().as_deref().map(invaract_model::text::one_line))
            .collect()
    }

    /// Puts the verdict on record, and remembers what the statement does if it goes ahead.
    pub fn conclude(&self, decision: Decision<'_>) -> Response {
        let records = decision.parts.iter().filter_map(|part| self.record(&decision, part));
        let (events, expected): (Vec<_>, Vec<_>) = records.unzip();
        let mut logs = LogsAndEvents { events, ..LogsAndEvents::default() };
        let mut refusal = render::refusal(&decision, &self.settings);
        if let Some(Refusal { message, .. }) = &mut refusal {
            message.extend(self.broken_edit().iter().map(|why| format!("\n{why}")));
        }
        if decision.refuses {
            return Response { refusal, logs, expected: Vec::new() };
        }
        for part in &decision.parts {
            render::log_lines(part, &mut logs);
        }
        let warning = |refusal: Refusal| {
            let reason = match self.settings.enforces() {
                true if decision.parts.iter().any(ContractResult::refuses) => {
                    "Spark has already deleted any model that was there"
                }
                true => "its contract has `enforcement: warn`",
                false => "it only warns",
            };
            format!("Invaract lets this go ahead, as {reason}. {}", refusal.message)
        };
        logs.warnings.extend(refusal.map(warning));
        decision.parts.iter().for_each(|part| self.notices.add_new(part, &mut logs));
        let mut expected = expected.concat();
        let targets =
            || decision.statement.actions.iter().filter_map(Action::as_write).map(|it| &it.target);
        if decision.parts.len() > 1 {
            expected.sort_by_cached_key(|write| {
                targets().position(|it| it.to_string() == write.event.location)
            });
        }
        self.add_to_draft(&decision);
        self.remember(decision);
        Response { refusal: None, logs, expected }
    }

    fn record(
        &self,
        decision: &Decision<'_>,
        part: &ContractResult<'_>,
    ) -> Option<(String, Vec<Arc<Expected>>)> {
        if !self.settings.is_observed() || decision.off_record {
            return None;
        }
        let regex = decision.author.redaction;
        self.run_log().endings.has_regexes |= !regex.is_none();
        let has_findings = !part.result.findings.violations.is_empty() || !part.waived.is_empty();
        if !has_findings && !part.actions.iter().any(Action::changes_data) {
            self.run_log().add_earlier(&part.actions, decision.ticket, regex);
            return None;
        }
        let earlier = self.run_log().take_earlier(decision.ticket);
        let enforced = part.is_enforced && (decision.refuses || !part.refuses());
        let author = self.run_log().named(&decision.author);
        let mut check = run_log::verification(decision, part, earlier, author, enforced);
        check.contract_digest = self.settings.report.as_ref().and_then(|_| part.compiled.digest());
        if decision.only_for_replay || part.actions.iter().all(Action::is_checkpoint) {
            self.run_log().add_for_replay(check);
            return None;
        }
        let none = serde_json::Map::new();
        let metadata = part.governing.contract().map_or(&none, |it| &it.extensions);
        let expected = run_log::expected(&check, &part.result, metadata);
        Some((self.run_log().add_check(check, metadata), expected))
    }

    /// The text of report.json.
    pub fn report(&self) -> serde_json::Result<String> {
        let report = self.run_log().report(&self.settings)?;
        serde_json::to_string(&report)
    }

    /// Whether a panic has cut short a change to what the gate remembers. No decision counts from
    /// then on. The locks still open, so that held data is put back and the report is written.
    pub fn is_poisoned(&self) -> bool {
        self.histories.is_poisoned()
            || self.holds.is_poisoned()
            || self.run_log.is_poisoned()
            || self.drafting.as_ref().is_some_and(|it| it.is_poisoned())
            || self.notices.is_poisoned()
    }

    /// A caller may decide while it has these, so nothing that decides may ask for them.
    pub fn holds(&self) -> MutexGuard<'_, Holds> {
        self.holds.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn run_log(&self) -> MutexGuard<'_, RunLog> {
        self.run_log.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn identity_of(job: &Job) -> Arc<Identity> {
    Identity { job: job.clone(), app: application::name_of(job) }.into()
}

/// Each local folder, and the root of each other file system.
fn paths_to_describe<'a>(patterns: impl Iterator<Item = &'a Pattern>) -> Vec<String> {
    let local = PathName::local_root();
    let folders = patterns.flat_map(Pattern::folders);
    let paths: BTreeSet<PathName> =
        folders.map(|it| if local.contains(&it) { it } else { it.root() }).collect();
    paths.iter().map(PathName::to_string).collect()
}
