//! The settings of a job: their names, defaults and validation.

pub mod location_map;
pub mod notify;
mod properties;

use std::collections::BTreeMap;

use invaract_checks::{CheckSettings, UndeclaredOutputs};
use invaract_model::engine::Engine;
use invaract_model::violation::Violation;
use invaract_model::violation_type::ViolationType;
use invaract_model::{location, suggest};
use serde::{Deserialize, Serialize};

use crate::draft::Surroundings;

const SHARED: &[&str] = &[
    "contract",
    "server",
    "mode",
    "dryRun",
    "draftPath",
    "rejectUndeclaredInputs",
    "rejectUndeclaredFields",
    "staticDataQuality",
    "runtimeDataQuality",
    "undeclaredOutputs",
    "scratch",
    "allowCommands",
    "failOnMissingOutput",
    "waivers",
    "locationMap",
    "notifyConfig",
    "report",
    "jobId",
    "jobAttributes",
];

const BEAM_ONLY: [&str; 3] = ["delegate", "checkOnly", "trustedSteps"];

/// A report holds those that bear on a verdict.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub engine: Engine,
    /// Where relative paths start. The gate fills in this and the next.
    pub working_directory: String,
    /// Whether `contract` is a folder.
    pub has_folder: bool,
    #[serde(skip)]
    pub contract: Option<String>,
    /// Picks among the servers of an ODCS file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    pub mode: Mode,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dry_run: bool,
    #[serde(skip)]
    pub draft_path: Option<String>,
    pub reject_undeclared_inputs: bool,
    pub reject_undeclared_fields: bool,
    pub static_data_quality: bool,
    pub runtime_data_quality: bool,
    pub undeclared_outputs: UndeclaredOutputs,
    pub scratch: Vec<String>,
    /// The gate fills it in.
    #[serde(skip_serializing_if = "Surroundings::is_empty")]
    pub surroundings: Surroundings,
    pub allow_commands: Vec<String>,
    pub trusted_steps: Vec<String>,
    /// Never on for Beam, which always refuses a pipeline that lacks an output.
    #[serde(skip)]
    pub fail_on_missing_output: bool,
    #[serde(skip)]
    pub waivers: Option<String>,
    #[serde(skip)]
    pub location_map: Option<String>,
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
#[serde(rename_all = "camelCase")]
pub enum Mode {
    #[default]
    Enforce,
    Warn,
    Off,
}

type Outcome<T> = Result<T, Box<Violation>>;

impl Settings {
    pub(crate) fn for_checks(&self) -> CheckSettings<'_> {
        CheckSettings {
            engine: self.engine,
            reject_undeclared_inputs: self.reject_undeclared_inputs,
            reject_undeclared_fields: self.reject_undeclared_fields,
            static_data_quality: self.static_data_quality,
            runtime_data_quality: self.runtime_data_quality,
            undeclared_outputs: self.undeclared_outputs,
            allow_commands: &self.allow_commands,
            trusted_steps: &self.trusted_steps,
            records_lineage: self.report.is_some(),
        }
    }

    /// Reads settings whose keys have no prefix. With any violation, the result is only fit for finding more.
    pub fn read(engine: Engine, given: &BTreeMap<String, String>) -> (Self, Vec<Violation>) {
        let mut settings = Self { engine, ..Self::default() };
        let mut problems: Vec<Violation> = given
            .iter()
            .filter_map(|(key, value)| settings.set(key, value.trim()).err().map(|it| *it))
            .collect();
        if settings.contract.is_none() && !settings.dry_run {
            problems.push(invalid(
                format!("no contract is set: {} is required", engine.spell("contract")),
                format!("Add {}.", engine.argument("contract", "<path or URI>")),
            ));
        }
        (settings, problems)
    }

    /// Whether a violation stops the job.
    pub fn enforces(&self) -> bool {
        self.mode == Mode::Enforce && !self.dry_run
    }

    /// The locations that the shim has to read.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        [&self.contract, &self.waivers, &self.location_map, &self.notify_config]
            .into_iter()
            .flatten()
    }

    /// Whether anything is published of the job.
    pub fn is_observed(&self) -> bool {
        self.dry_run
            || self.fail_on_missing_output
            || self.report.is_some()
            || !self.sinks.is_empty()
    }

    fn set(&mut self, key: &str, value: &str) -> Outcome<()> {
        let engine = self.engine;
        let name = names().find(|name| engine.key(name) == key).unwrap_or_default();
        let given = Given { spelt: engine.spell(name), value };
        match name {
            "contract" => self.contract = given.text(),
            "server" => self.server = given.text(),
            "waivers" => self.waivers = given.text(),
            "locationMap" => self.location_map = given.text(),
            "notifyConfig" => self.notify_config = given.text(),
            "dryRun" => self.dry_run = given.switch()?,
            "draftPath" => self.draft_path = given.text(),
            "report" => self.report = given.text(),
            "jobId" => self.job_id = given.text(),
            "jobAttributes" => self.job_attributes = given.pairs()?,
            "scratch" => self.scratch = given.list(),
            "allowCommands" => self.allow_commands = given.list(),
            "failOnMissingOutput" => {
                self.fail_on_missing_output = given.switch()? && !engine.is_beam();
            }
            "rejectUndeclaredInputs" => self.reject_undeclared_inputs = given.switch()?,
            "rejectUndeclaredFields" => self.reject_undeclared_fields = given.switch()?,
            "staticDataQuality" => self.static_data_quality = given.switch()?,
            "runtimeDataQuality" => self.runtime_data_quality = given.switch()?,
            "undeclaredOutputs" => {
                let policies = [
                    ("refuse", UndeclaredOutputs::Refuse),
                    ("warn", UndeclaredOutputs::Warn),
                    ("allow", UndeclaredOutputs::Allow),
                ];
                self.undeclared_outputs = given.choice(&policies, 3)?;
            }
            "mode" => {
                let modes = [("enforce", Mode::Enforce), ("warn", Mode::Warn), ("off", Mode::Off)];
                self.mode = given.choice(&modes, 3)?;
            }
            _ if BEAM_ONLY.contains(&name) && !engine.is_beam() => {
                let message = format!("{} is a setting for Beam", given.spelt);
                return Err(invalid(message, "Remove it.").into());
            }
            "delegate" => self.delegate = given.text(),
            "checkOnly" => self.check_only = given.switch()?,
            "trustedSteps" => self.trusted_steps = given.list(),
            _ => return Err(unknown(engine, key).into()),
        }
        Ok(())
    }
}

fn names() -> impl Iterator<Item = &'static str> {
    SHARED.iter().copied().chain(BEAM_ONLY)
}

/// The value of one setting, and its name as the user typed it.
struct Given<'a> {
    spelt: String,
    value: &'a str,
}

impl Given<'_> {
    fn text(&self) -> Option<String> {
        Some(self.value.to_owned()).filter(|value| !value.is_empty())
    }

    fn list(&self) -> Vec<String> {
        notify::items(self.value).map(str::to_owned).collect()
    }

    fn pairs(&self) -> Outcome<BTreeMap<String, String>> {
        let pair = |item: &String| match item.split_once('=') {
            Some((key, value)) if !key.trim().is_empty() => {
                Ok((key.trim().to_owned(), value.trim().to_owned()))
            }
            _ => Err(invalid(
                format!("{} has the item `{item}`, which is not `key=value`", self.spelt),
                "Write it as `team=sales,tier=1`.",
            )
            .into()),
        };
        self.list().iter().map(pair).collect()
    }

    fn switch(&self) -> Outcome<bool> {
        let words = [
            ("true", true),
            ("false", false),
            ("on", true),
            ("off", false),
            ("yes", true),
            ("no", false),
            ("1", true),
            ("0", false),
        ];
        self.choice(&words, 2)
    }

    /// The first `shown` words are those that a message offers.
    fn choice<T: Copy>(&self, words: &[(&str, T)], shown: usize) -> Outcome<T> {
        let Self { spelt, value } = self;
        if let Some((_, meaning)) = words.iter().find(|(word, _)| word.eq_ignore_ascii_case(value))
        {
            return Ok(*meaning);
        }
        let offered: Vec<&str> = words.iter().take(shown).map(|(word, _)| *word).collect();
        let fix = match suggest::near_miss(value, offered.iter().copied()) {
            Some(word) => format!("Did you mean `{word}`?"),
            None => format!("Set it to one of: {}.", offered.join(", ")),
        };
        let value = location::redact(value);
        Err(invalid(format!("{spelt} cannot be `{value}`"), fix)
            .compare(offered.join(" or "), value)
            .into())
    }
}

/// A mistake in a setting, or in a file that one names.
pub fn invalid(message: impl Into<String>, fix: impl Into<String>) -> Violation {
    Violation::new(ViolationType::InvalidContract, message, fix)
}

fn unknown(engine: Engine, key: &str) -> Violation {
    let offered =
        || SHARED.iter().copied().chain(BEAM_ONLY.into_iter().filter(move |_| engine.is_beam()));
    let fix = match suggest::near_miss(key, names()) {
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
