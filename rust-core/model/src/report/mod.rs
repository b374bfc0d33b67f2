//! What is published of a job: its events and its report. Their JSON Schemas come from these types.
//!
//! Programs read these records and reports are kept, so a field may be added, with a default, but
//! never renamed or removed.

mod event;
mod file;
#[cfg(test)]
mod schemas;

use std::collections::BTreeMap;

pub use event::*;
pub use file::*;
use serde::{Deserialize, Serialize, Serializer};

use crate::types::Column;
use crate::violation::{Notice, Violation};

pub const SCHEMA_VERSION: u32 = 1;

/// The name under which a serialiser sees a field that [`keyword`] marks.
pub const KEYWORD: &str = "Keyword";

/// Marks a field whose text is the core's own and never a user's, so that redaction leaves it alone.
pub fn keyword<S: Serializer>(value: &impl Serialize, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_newtype_struct(KEYWORD, value)
}

/// One run of a Spark application or a Beam pipeline.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Job {
    /// `spark`, `beam-java` or `beam-python`.
    #[serde(serialize_with = "keyword")]
    pub engine: String,
    pub engine_version: Option<String>,
    /// The `jobId` setting.
    pub job_id: Option<String>,
    /// Spark's application id, or else a random one.
    pub run_id: String,
    pub name: Option<String>,
    /// The main script of a Python pipeline, or the main class of a Java one that has no name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    pub user: Option<String>,
    pub start_time_ms: u64,
    /// The `jobAttributes` setting.
    pub attributes: BTreeMap<String, String>,
}

// The session that a statement came from. A doc comment would describe the entries that flatten it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Author {
    /// The user of the session, or else that of the job.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    #[serde(default, skip_serializing_if = "RegexId::is_none")]
    #[cfg_attr(test, schemars(skip))]
    pub redaction: RegexId,
    /// In a preflight, the `file:line` of the job's code that made the statement.
    #[serde(default, rename = "callSite", skip_serializing_if = "Option::is_none")]
    pub call_site: Option<String>,
}

/// The shim's number for a session's own regex. Redaction takes it out, so it is never published.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RegexId(pub u32);

impl RegexId {
    /// Only the application's regex applies.
    pub const NONE: Self = Self(0);
    /// The text may be that of any session, so the regexes of all apply.
    pub const ALL: Self = Self(1);

    pub fn is_none(&self) -> bool {
        *self == Self::NONE
    }
}

/// What came of one check.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Validation {
    /// `id@version`, unless no contract applied.
    pub contract: Option<String>,
    pub status: CheckStatus,
    /// Whether a failure stops the job.
    pub enforced: bool,
    pub violations: Vec<Violation>,
    pub waived: Vec<Waived>,
    /// Clauses of the contract that were not checked, each with the reason.
    pub unchecked: Vec<String>,
    /// Columns that the contract does not name. Reports of earlier versions lack the field.
    #[serde(default)]
    #[cfg_attr(test, schemars(skip_serializing_if = "Vec::is_empty"))]
    pub notices: Vec<Notice>,
    /// The breaches of policies that stop nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub policy_notices: Vec<PolicyNotice>,
    pub data_quality: Vec<Quality>,
    /// On Beam, how much is checked of each write to an output.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub coverage: Vec<Coverage>,
    /// The destination of the first write, or of the statement.
    pub location: Option<String>,
    /// Shared with the write events of this check.
    #[serde(serialize_with = "keyword")]
    pub write_key: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "UPPERCASE")]
pub enum CheckStatus {
    Passed,
    Failed,
}

/// How much is checked of one write of a pipeline.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    pub step: String,
    /// The name of the contract's output.
    pub output: String,
    pub destination: CheckedAt,
    pub columns: CheckedAt,
    /// How many columns the output declares.
    pub column_count: usize,
    /// How many constraints and non-nulls are checked on each row.
    pub row_check_count: usize,
    /// The same in words.
    pub summary: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum CheckedAt {
    Submission,
    RunTime,
    /// The destination is declared and not seen, or no column is checked.
    Never,
}

/// A violation that a waiver lifted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Waived {
    #[serde(flatten)]
    pub violation: Violation,
    pub reason: String,
    /// The last day on which the waiver holds.
    pub expires: String,
}

/// A breach of a policy that only warns, or from which the contract is exempt.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PolicyNotice {
    /// The policy's id.
    pub policy: String,
    pub message: String,
    /// The reason for the exemption, if there is one.
    pub exemption: Option<String>,
    /// The last day on which that holds, if it has one.
    pub review_by: Option<String>,
}

/// What the plan says of one constraint.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Quality {
    pub field: String,
    pub constraint: String,
    pub verdict: QualityVerdict,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum QualityVerdict {
    Guaranteed,
    Violated,
    NotGuaranteed,
    NotStaticallyVerifiable,
}

/// A column that is written.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WrittenColumn {
    pub name: String,
    #[serde(rename = "type")]
    pub data_type: String,
    pub nullable: bool,
    /// In a report, the fields of a struct for which the contract has `properties`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub properties: Vec<WrittenColumn>,
}

impl From<&Column> for WrittenColumn {
    fn from(column: &Column) -> Self {
        let data_type = column.data_type.to_string();
        Self {
            name: column.name.to_string(),
            data_type,
            nullable: column.nullable,
            properties: Vec::new(),
        }
    }
}

/// What the engine counted of a completed write. Null where it is unknown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Metrics {
    pub duration_ms: Option<u64>,
    /// Of a MERGE, an UPDATE or a DELETE, the rows that it inserted, updated or deleted.
    pub row_count: Option<u64>,
    pub bytes_written: Option<u64>,
    pub file_count: Option<u64>,
    pub delta_version: Option<u64>,
    pub iceberg_snapshot_id: Option<i64>,
    /// How many batches of a stream the counts are summed over.
    pub batch_count: Option<u64>,
}
