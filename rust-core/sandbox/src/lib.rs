//! What stands in for a contract's datasets when a job runs with no data.
//!
//! A shim says what the job is about to read or change, and is told what to make there first.

#![forbid(unsafe_code)]

mod choice;
mod columns;
mod folders;
pub mod note;
mod rows;
mod stand_in;
#[cfg(test)]
mod tests;
mod texts;

use std::collections::BTreeMap;

use invaract_contract::{Dataset, Side};
use invaract_model::location::{PathName, Pattern};
use serde::{Deserialize, Serialize};

pub use self::columns::spark_schema;
use self::note::Note;

/// The variable that names the sandbox's folder.
pub const FOLDER_VARIABLE: &str = "INVARACT_SANDBOX";

/// The variable that holds [`Options`] as JSON. A sandbox without it serves a test, and no preflight.
pub const PREFLIGHT_VARIABLE: &str = "INVARACT_PREFLIGHT";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    /// The date of the generated rows, in ISO form. The default is today.
    pub day: Option<String>,
    pub first_run: bool,
}

/// A dataset as one contract declares it.
pub struct Declaration<'a> {
    pub contract: &'a str,
    /// Whether that contract is known to be the job's.
    pub is_own: bool,
    pub side: Side,
    pub dataset: &'a Dataset,
    pub pattern: &'a Pattern,
}

pub struct Sandbox<'a> {
    pub declared: Vec<Declaration<'a>>,
    pub scratch: &'a [Pattern],
    /// The folder against which the engine resolves a relative path.
    pub base: &'a PathName,
    pub options: Options,
    pub now_ms: u64,
}

/// What a job is about to do with a place that has nothing yet.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Want {
    place: Place,
    need: Need,
    /// These three are what the job's reader or writer states.
    format: Option<String>,
    #[serde(default)]
    options: BTreeMap<String, String>,
    /// As a type, such as `struct<id:long>`.
    schema: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Place {
    Path(String),
    /// With no name, it is the namespace itself.
    Table(InCatalog),
    Jdbc {
        url: String,
        table: String,
    },
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct InCatalog {
    catalog: String,
    catalog_class: String,
    namespace: Vec<String>,
    name: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Need {
    /// The job fails if nothing is there.
    Read,
    /// The same, but the job may have made it itself, so nothing is said if no contract has it.
    Load,
    /// It asks whether something is there, or lists a namespace.
    Look,
    /// It adds to it, replaces it or drops it.
    Change,
    /// It fails if something is there.
    Create,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    /// The statement that makes the namespace, if it may be missing.
    namespace: Option<String>,
    stand_ins: Vec<StandIn>,
    notes: Vec<Note>,
}

/// Each `query` gives the rows, in Spark's SQL.
#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum StandIn {
    Files {
        path: String,
        format: String,
        options: BTreeMap<String, String>,
        partition_by: Vec<String>,
        query: String,
    },
    Table {
        /// In full, with each part in backquotes.
        name: String,
        statements: Vec<String>,
    },
    Rows {
        columns: String,
        query: String,
    },
}
