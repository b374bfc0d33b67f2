//! The settings of a job that bear on a check.

use invaract_model::engine::Engine;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy)]
pub struct CheckSettings<'a> {
    pub engine: Engine,
    pub reject_undeclared_inputs: bool,
    pub reject_undeclared_fields: bool,
    pub role_consistency: bool,
    pub static_data_quality: bool,
    pub runtime_data_quality: bool,
    /// The two above are on because the job has set neither.
    pub has_default_quality: bool,
    /// `runtimeDataQuality` is not `false`, so a pipeline may be given a guard.
    pub may_change_job: bool,
    pub undeclared_outputs: UndeclaredOutputs,
    pub allow_commands: &'a [String],
    pub trusted_steps: &'a [String],
    /// Only a report shows the lineage of each column.
    pub records_lineage: bool,
}

impl CheckSettings<'_> {
    /// Whether `allowCommands` has one of the names of a command.
    pub fn allows_command(&self, names: &[String]) -> bool {
        names.iter().any(|name| self.allow_commands.iter().any(|it| it.eq_ignore_ascii_case(name)))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum UndeclaredOutputs {
    #[default]
    #[serde(rename = "refuse")]
    Refuse,
    #[serde(rename = "warn")]
    Warn,
    #[serde(rename = "allow")]
    Allow,
}
