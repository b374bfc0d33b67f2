//! The settings of a job: their names, defaults and validation.

pub mod location_map;

use std::collections::BTreeMap;

use crate::verdict::Violation;
use crate::violation_type::ViolationType;
use crate::{location, suggest};

/// How a setting is spelt where the user sets it.
const PREFIX: &str = "spark.invaract.";

const SUPPORTED: [&str; 8] = [
    "contract",
    "mode",
    "rejectUndeclaredInputs",
    "rejectUndeclaredFields",
    "undeclaredOutputs",
    "scratch",
    "allowCommands",
    "locationMap",
];

/// Names that are reserved for features which this version lacks. A switch among them may be off.
const UNSUPPORTED_SWITCHES: [&str; 4] =
    ["dryRun", "staticDataQuality", "runtimeDataQuality", "failOnMissingOutput"];
const UNSUPPORTED_VALUES: [&str; 7] =
    ["draftPath", "waivers", "notifyConfig", "report", "jobId", "jobAttributes", "server"];

const BEAM_ONLY: [&str; 3] = ["delegate", "checkOnly", "trustedSteps"];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Settings {
    pub contract: Option<String>,
    pub reject_undeclared_inputs: bool,
    pub reject_undeclared_fields: bool,
    pub undeclared_outputs: UndeclaredOutputs,
    pub scratch: Vec<String>,
    pub allow_commands: Vec<String>,
    pub location_map: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum UndeclaredOutputs {
    #[default]
    Refuse,
    Warn,
    Allow,
}

impl Settings {
    /// Reads settings whose keys have no prefix. With any violation, the result is only fit for finding more.
    pub fn read(given: &BTreeMap<String, String>) -> (Self, Vec<Violation>) {
        let mut settings = Self::default();
        let mut problems: Vec<Violation> = given
            .iter()
            .filter_map(|(key, value)| settings.set(key, value.trim()).err().map(|it| *it))
            .collect();
        if settings.contract.is_none() {
            problems.push(invalid(
                format!("no contract is set: {PREFIX}contract is required"),
                format!("Add --conf {PREFIX}contract=<path or URI>."),
            ));
        }
        (settings, problems)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), Box<Violation>> {
        let text = || Some(value.to_owned()).filter(|value| !value.is_empty());
        let list = || {
            value
                .split(',')
                .map(str::trim)
                .filter(|item| !item.is_empty())
                .map(str::to_owned)
                .collect()
        };
        let switch = || {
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
            choice(key, value, &words, 2)
        };
        match key {
            "contract" => self.contract = text(),
            "locationMap" => self.location_map = text(),
            "scratch" => self.scratch = list(),
            "allowCommands" => self.allow_commands = list(),
            "rejectUndeclaredInputs" => self.reject_undeclared_inputs = switch()?,
            "rejectUndeclaredFields" => self.reject_undeclared_fields = switch()?,
            "undeclaredOutputs" => {
                let policies = [
                    ("refuse", UndeclaredOutputs::Refuse),
                    ("warn", UndeclaredOutputs::Warn),
                    ("allow", UndeclaredOutputs::Allow),
                ];
                self.undeclared_outputs = choice(key, value, &policies, 3)?;
            }
            "mode" => {
                if !choice(key, value, &[("enforce", true), ("warn", false), ("off", false)], 3)? {
                    return Err(unsupported(&format!("mode={value}")));
                }
            }
            _ if UNSUPPORTED_SWITCHES.contains(&key) => {
                if switch()? {
                    return Err(unsupported(key));
                }
            }
            _ if UNSUPPORTED_VALUES.contains(&key) => {
                return text().map_or(Ok(()), |_| Err(unsupported(key)));
            }
            _ if BEAM_ONLY.contains(&key) => {
                return Err(
                    invalid(format!("{PREFIX}{key} is a setting for Beam"), "Remove it.").into()
                );
            }
            _ => return Err(unknown(key).into()),
        }
        Ok(())
    }
}

/// A mistake in a setting, or in a file that one names.
pub fn invalid(message: impl Into<String>, fix: impl Into<String>) -> Violation {
    Violation::new(ViolationType::InvalidContract, message, fix)
}

/// The first `shown` words are those that a message offers.
fn choice<T: Copy>(
    key: &str,
    value: &str,
    words: &[(&str, T)],
    shown: usize,
) -> Result<T, Box<Violation>> {
    if let Some((_, meaning)) = words.iter().find(|(word, _)| word.eq_ignore_ascii_case(value)) {
        return Ok(*meaning);
    }
    let offered: Vec<&str> = words.iter().take(shown).map(|(word, _)| *word).collect();
    let fix = match suggest::near_miss(value, offered.iter().copied()) {
        Some(word) => format!("Did you mean `{word}`?"),
        None => format!("Set it to one of: {}.", offered.join(", ")),
    };
    let value = location::redact(value);
    Err(invalid(format!("{PREFIX}{key} cannot be `{value}`"), fix)
        .compare(offered.join(" or "), value)
        .into())
}

fn unsupported(setting: &str) -> Box<Violation> {
    let message = format!("this version of Invaract does not support {PREFIX}{setting}");
    Violation::new(ViolationType::UnsupportedContractFeature, message, "Remove the setting.").into()
}

fn unknown(key: &str) -> Violation {
    let known = SUPPORTED.into_iter().chain(UNSUPPORTED_SWITCHES).chain(UNSUPPORTED_VALUES);
    let fix = match suggest::near_miss(key, known) {
        Some(meant) => format!("Did you mean {PREFIX}{meant}?"),
        None => format!(
            "The nearest is {PREFIX}{}. The settings are: {}.",
            suggest::nearest(key, SUPPORTED).unwrap_or_default(),
            SUPPORTED.join(", ")
        ),
    };
    invalid(format!("{PREFIX}{key} is not a setting"), fix)
}
