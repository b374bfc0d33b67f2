//! report.json.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Author, Job, Metrics, RegexId, Validation, WrittenColumn};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub schema_version: u32,
    /// `FAIL` if any check failed, enforced or not. Otherwise `INCOMPLETE` until the run has ended.
    pub status: JobStatus,
    /// False while the run goes on, and if it was killed. Reports of earlier versions lack the field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended: Option<bool>,
    pub job: Job,
    /// The settings that bear on a verdict.
    pub settings: Verbatim,
    /// The job's own settings that the pinned file or a policy has overridden.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overrides: Vec<Override>,
    /// The policy files that the job ran under.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub policies: Vec<String>,
    /// The version that the job took from a registry, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub published: Option<Published>,
    /// Each check, oldest first.
    pub contract_verification: Vec<Verification>,
    /// Each completed write, oldest first.
    #[serde(rename = "transformationIR")]
    pub transformation_ir: Vec<Transformation>,
    /// How many checks, and how many writes, were left out to bound the report's size.
    pub omitted_checks: u64,
    pub omitted_writes: u64,
}

/// A setting that does not have the value which the job gave it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Override {
    /// Its name, in camel case.
    #[serde(serialize_with = "super::keyword")]
    pub setting: String,
    pub given: String,
    pub used: String,
    /// The file that overrides it.
    pub by: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Published {
    pub id: String,
    pub version: String,
    /// `sha256:` and the hash of the file, in hexadecimal.
    #[serde(serialize_with = "super::keyword")]
    pub digest: String,
    pub registry: String,
    /// Whether the registry was down, so that the job used its last good copy.
    pub is_last_good_copy: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "UPPERCASE")]
pub enum JobStatus {
    Pass,
    Fail,
    Incomplete,
}

impl JobStatus {
    pub fn of(has_failed: bool, ended: Option<bool>) -> Self {
        match (has_failed, ended) {
            (true, _) => Self::Fail,
            (false, Some(false)) => Self::Incomplete,
            (false, _) => Self::Pass,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Verification {
    #[serde(flatten)]
    pub validation: Validation,
    #[serde(flatten)]
    pub author: Author,
    /// Milliseconds since the epoch.
    pub timestamp: u64,
    /// The file that the violations' lines are in.
    pub contract_file: Option<String>,
    /// It changes with any edit of the contract that can change a verdict, whatever the version says.
    #[serde(default, skip_serializing_if = "Option::is_none", serialize_with = "super::keyword")]
    pub contract_digest: Option<String>,
    pub writes: Vec<PlannedWrite>,
    /// What the statement removes, each in a sentence.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removals: Vec<String>,
    /// What the gate did after this refusal about data that the job had removed, each in a sentence.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub put_back: Vec<String>,
    /// The plan, for drawing. Each node comes after its inputs.
    pub plan: Vec<PlanNode>,
    /// What `invaract check` replays. Only Invaract should read it.
    pub ir: Option<Verbatim>,
    /// One for each of the earlier actions in `ir`, which other sessions may have made, or none at all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(skip))]
    pub earlier_redactions: Vec<RegexId>,
}

/// A write as it was checked, whether or not it then ran.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PlannedWrite {
    pub location: String,
    /// The name of the contract's output that it was compared with.
    pub output: Option<String>,
    pub format: Option<String>,
    #[serde(serialize_with = "super::keyword")]
    pub save_mode: Option<String>,
    /// `append`, `overwrite`, `create`, `rename`, `merge`, `update`, `delete`, or `write` on a sink with no mode.
    #[serde(serialize_with = "super::keyword")]
    pub operation: String,
    /// Null if the engine does not state it.
    pub schema: Option<Vec<WrittenColumn>>,
    pub partition_columns: Vec<String>,
    pub declared_schema: Vec<DeclaredColumn>,
    /// The node of `plan` whose rows it writes.
    pub plan_node: Option<usize>,
    pub lineage: Vec<Lineage>,
}

/// A field of a contract's output.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DeclaredColumn {
    pub name: String,
    #[serde(rename = "type")]
    pub data_type: String,
    pub required: bool,
    pub nullable: bool,
    pub properties: Vec<DeclaredColumn>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PlanNode {
    /// Such as `Read`, `Filter` or `Join`.
    #[serde(serialize_with = "super::keyword")]
    pub kind: String,
    pub text: String,
    /// Positions in the plan, subqueries included.
    pub inputs: Vec<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Transformation {
    #[serde(serialize_with = "super::keyword")]
    pub write_key: String,
    #[serde(flatten)]
    pub author: Author,
    pub location: String,
    pub rendered_plan: String,
    pub lineage: Vec<Lineage>,
    pub metrics: Metrics,
}

/// Where the values of one written column come from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Lineage {
    pub output: String,
    pub derivation: Derivation,
    /// A column that only filters, joins, groups or orders rows is not among them.
    pub sources: Vec<SourceColumn>,
    pub sensitivity_tags: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Derivation {
    Direct,
    Computed,
    Constant,
    Opaque,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SourceColumn {
    /// The table's name if it has one, or else its location.
    pub dataset: String,
    pub column: String,
}

/// A JSON object that is kept as its text, which takes a fraction of the memory of its tree.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
pub struct Verbatim(
    #[cfg_attr(test, schemars(with = "serde_json::Map<String, serde_json::Value>"))] Arc<RawValue>,
);

impl Verbatim {
    pub fn of(value: &impl Serialize) -> serde_json::Result<Self> {
        serde_json::value::to_raw_value(value).map(|text| Self(text.into()))
    }

    pub fn text(&self) -> &str {
        self.0.get()
    }
}
