//! The settings of a job: their names, defaults and validation.

mod deadline;
pub mod location_map;
pub mod notify;
pub mod pinned;
mod properties;
mod setting;
mod table;

use std::collections::BTreeMap;

use invaract_checks::{CheckSettings, UndeclaredOutputs};
use invaract_model::engine::Engine;
use invaract_model::report::{Override, Published};
use invaract_model::suggest;
use invaract_model::violation::Violation;
use invaract_model::violation_type::ViolationType;
use serde::{Deserialize, Serialize};

pub use self::deadline::Deadline;
pub use self::setting::{Engines, Kind, Setting};
pub use self::table::SETTINGS;
use crate::draft::Surroundings;

/// A report holds those that bear on a verdict, under the names given here, which never change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    #[serde(rename = "engine")]
    pub engine: Engine,
    /// Where relative paths start. The gate fills in this and the next.
    #[serde(rename = "workingDirectory")]
    pub working_directory: String,
    /// Whether `contract` is a folder.
    #[serde(rename = "hasFolder")]
    pub has_folder: bool,
    #[serde(skip)]
    pub contract: Option<String>,
    /// Picks among the servers of an ODCS file.
    #[serde(rename = "server", skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    #[serde(rename = "mode")]
    pub mode: Mode,
    #[serde(rename = "dryRun", skip_serializing_if = "std::ops::Not::not")]
    pub dry_run: bool,
    #[serde(skip)]
    pub draft_path: Option<String>,
    #[serde(rename = "rejectUndeclaredInputs")]
    pub reject_undeclared_inputs: bool,
    #[serde(rename = "rejectUndeclaredFields")]
    pub reject_undeclared_fields: bool,
    #[serde(rename = "roleConsistency", skip_serializing_if = "std::ops::Not::not")]
    pub role_consistency: bool,
    /// With neither this nor the next, both are on. Otherwise one that is not set is off.
    #[serde(rename = "staticDataQuality", skip_serializing_if = "Option::is_none")]
    pub static_data_quality: Option<bool>,
    #[serde(rename = "runtimeDataQuality", skip_serializing_if = "Option::is_none")]
    pub runtime_data_quality: Option<bool>,
    #[serde(rename = "undeclaredOutputs")]
    pub undeclared_outputs: UndeclaredOutputs,
    #[serde(rename = "scratch")]
    pub scratch: Vec<String>,
    /// The gate fills it in.
    #[serde(rename = "surroundings", skip_serializing_if = "Surroundings::is_empty")]
    pub surroundings: Surroundings,
    #[serde(rename = "allowCommands")]
    pub allow_commands: Vec<String>,
    #[serde(rename = "trustedSteps")]
    pub trusted_steps: Vec<String>,
    /// Never on for Beam, which always refuses a pipeline that lacks an output.
    #[serde(skip)]
    pub fail_on_missing_output: bool,
    #[serde(skip)]
    pub waivers: Option<String>,
    #[serde(skip)]
    pub location_map: Option<String>,
    #[serde(skip)]
    pub org_policy: Option<String>,
    #[serde(skip)]
    pub org_policy_overlays: Vec<String>,
    #[serde(skip)]
    pub registry_url: Option<String>,
    #[serde(skip)]
    pub registry_token_env: Option<String>,
    #[serde(skip)]
    pub registry_cache: Option<String>,
    #[serde(skip)]
    pub location_url: Option<String>,
    #[serde(skip)]
    pub location_token_env: Option<String>,
    /// The gate fills in this and the next two.
    #[serde(skip)]
    pub pinned_file: Option<String>,
    #[serde(skip)]
    pub overrides: Vec<Override>,
    #[serde(skip)]
    pub published: Option<Published>,
    #[serde(skip)]
    pub read_timeout_seconds: Option<u32>,
    #[serde(skip)]
    pub reload_seconds: Option<u32>,
    #[serde(skip)]
    pub notify_config: Option<String>,
    /// What `notify_config` holds, once the gate has read it.
    #[serde(skip)]
    pub sinks: Vec<notify::Sink>,
    #[serde(skip)]
    pub report: Option<String>,
    #[serde(skip)]
    pub job_id: Option<String>,
    #[serde(skip)]
    pub job_attributes: BTreeMap<String, String>,
    #[serde(skip)]
    pub delegate: Option<String>,
    #[serde(skip)]
    pub check_only: bool,
}

/// A shim opens no gate when it is off.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    #[default]
    #[serde(rename = "enforce")]
    Enforce,
    #[serde(rename = "warn")]
    Warn,
    #[serde(rename = "off")]
    Off,
}

impl Settings {
    pub(crate) fn for_checks(&self) -> CheckSettings<'_> {
        CheckSettings {
            engine: self.engine,
            reject_undeclared_inputs: self.reject_undeclared_inputs,
            reject_undeclared_fields: self.reject_undeclared_fields,
            role_consistency: self.role_consistency,
            static_data_quality: self.static_data_quality.unwrap_or(self.has_default_quality()),
            runtime_data_quality: self.checks_rows(),
            has_default_quality: self.has_default_quality(),
            may_change_job: self.runtime_data_quality != Some(false),
            undeclared_outputs: self.undeclared_outputs,
            allow_commands: &self.allow_commands,
            trusted_steps: &self.trusted_steps,
            records_lineage: self.report.is_some(),
        }
    }

    /// Reads settings whose keys have no prefix. With any violation, the result is only fit for finding more.
    pub fn read(engine: Engine, given: &BTreeMap<String, String>) -> (Self, Vec<Violation>) {
        let mut settings = Self { engine, ..Self::default() };
        let mut unread = given.clone();
        // By key, so that the order of the problems does not depend on that of the table.
        let mut problems = BTreeMap::new();
        for setting in SETTINGS {
            let key = engine.key(setting.name);
            if let Err(problem) = setting.apply(unread.remove(&key).as_deref(), &mut settings) {
                problems.insert(key, *problem);
            }
        }
        problems.extend(unread.keys().map(|key| (key.clone(), unknown(engine, key))));
        let mut problems: Vec<Violation> = problems.into_values().collect();
        if settings.contract.is_none() && !settings.dry_run {
            problems.push(invalid(
                format!("no contract is set: {} is required", engine.spell("contract")),
                format!("Add {}.", engine.argument("contract", "<path or URI>")),
            ));
        }
        problems.extend(crate::application::unknown_placeholders(&settings));
        (settings, problems)
    }

    /// Whether the job has set neither `staticDataQuality` nor `runtimeDataQuality`.
    pub fn has_default_quality(&self) -> bool {
        self.static_data_quality.is_none() && self.runtime_data_quality.is_none()
    }

    /// Whether what the plan does not prove is left to the rows.
    pub fn checks_rows(&self) -> bool {
        self.runtime_data_quality.unwrap_or(self.has_default_quality())
    }

    /// Whether a violation stops the job.
    pub fn enforces(&self) -> bool {
        self.mode == Mode::Enforce && !self.dry_run
    }

    /// The locations that the shim has to read.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        let contract = self.contract.iter().filter(|it| !crate::remote::is_published(it));
        let others = [&self.waivers, &self.location_map, &self.notify_config];
        contract.chain(others.into_iter().flatten()).chain(self.policy_files())
    }

    pub fn policy_files(&self) -> impl Iterator<Item = &String> {
        self.org_policy.iter().chain(&self.org_policy_overlays)
    }

    /// Whether anything is published of the job.
    pub fn is_observed(&self) -> bool {
        self.dry_run
            || self.fail_on_missing_output
            || self.report.is_some()
            || !self.sinks.is_empty()
    }
}

/// The items of a comma list.
fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// A mistake in a setting, or in a file that one names.
pub fn invalid(message: impl Into<String>, fix: impl Into<String>) -> Violation {
    Violation::new(ViolationType::InvalidContract, message, fix)
}

fn unknown(engine: Engine, key: &str) -> Violation {
    let offered = || SETTINGS.iter().filter(|it| it.is_accepted_by(engine)).map(|it| it.name);
    let fix = match suggest::near_miss(key, SETTINGS.iter().map(|it| it.name)) {
        Some(meant) => format!("Did you mean {}?", engine.spell(meant)),
        None => format!(
            "The nearest is {}. The settings are: {}.",
            engine.spell(suggest::nearest(key, offered()).unwrap_or_default()),
            offered().map(|name| engine.key(name)).collect::<Vec<_>>().join(", ")
        ),
    };
    let typed = match engine {
        Engine::BeamPython => format!("--invaract_{key}"),
        Engine::Spark | Engine::BeamJava => engine.spell(key),
    };
    invalid(format!("{typed} is not a setting"), fix)
}
