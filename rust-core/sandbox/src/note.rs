//! What a sandbox has to tell besides verdicts. A shim leaves each as a file of JSON in its folder of notes.

use serde::{Deserialize, Serialize};

/// Below the sandbox's own folder.
pub const FOLDER: &str = "notes";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Note {
    pub kind: Kind,
    pub message: String,
    /// What to add to the contract.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<String>,
    /// The job's `file:line`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call_site: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    /// The job would have reached something real.
    Stopped,
    /// A write or a stream has failed, though the job may go on.
    Failed,
    /// Another statement has, which a job can well expect.
    Raised,
    Undeclared,
    /// The generated rows are not what the job needs.
    Rows,
}

impl Note {
    pub(crate) fn new(kind: Kind, message: String) -> Self {
        Self { kind, message, lines: Vec::new(), call_site: None }
    }
}
