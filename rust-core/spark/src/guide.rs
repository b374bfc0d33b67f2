//! Tells the shim what to send of a plan, and what to keep back.

use serde::Serialize;

use super::commands::{
    Treatment, {self},
};
use super::job::JobSettings;
use super::{formats, limits, operators, session, types};

/// The only options and properties that leave the JVM, apart from CSV's. Others can be passwords.
const OPTION_KEYS: [&str; 26] = [
    "path",
    "paths",
    "location",
    "provider",
    "url",
    "dbtable",
    "kafka.bootstrap.servers",
    "bootstrap.servers",
    "topic",
    "subscribe",
    "subscribepattern",
    "assign",
    "partitionoverwritemode",
    "__partition_columns",
    "replacewhere",
    "mergeschema",
    "merge-schema",
    "overwriteschema",
    "delta.enabletypewidening",
    "delta.generationexpression",
    "current-snapshot-id",
    "cherry-pick-snapshot-id",
    "table_type",
    "external.table.purge",
    types::DECLARED_TYPE,
    types::HIDDEN_COLUMN,
];

/// Fields that are costly to describe, or that many objects have, and that nothing here reads. Each
/// is of one of Spark's classes, or of any expression.
const UNREAD_FIELDS: [(&str, &[&str]); 14] = [
    // These only repeat `children`.
    ("expression", &["left", "right", "child", "arguments"]),
    ("AggregateExpression", &["aggregateFunction", "mode", "resultId"]),
    (
        "CatalogTable",
        &[
            "owner",
            "createTime",
            "lastAccessTime",
            "createVersion",
            "stats",
            "viewText",
            "comment",
            "unsupportedFeatures",
            "tracksPartitionsInCatalog",
            "schemaPreservesCase",
            "ignoredProperties",
            "viewOriginalText",
        ],
    ),
    ("DecimalType", &["precision", "scale"]),
    ("HadoopFsRelation", &["dataSchema", "bucketSpec", "sparkSession"]),
    ("InsertIntoHadoopFsRelationCommand", &["fileIndex", "outputColumnNames"]),
    ("Join", &["hint"]),
    ("ListQuery", &["nulls"]),
    ("Literal", &["prettyName", "nullIntolerant"]),
    (
        "StaticInvoke",
        &[
            "staticObject",
            "dataType",
            "inputTypes",
            "propagateNull",
            "returnNullable",
            "isDeterministic",
            "scalarFunction",
            "prettyName",
        ],
    ),
    // These stand for their first child.
    ("Between", &["input", "lower", "upper", "nulls", "prettyName"]),
    ("CommonExpressionDef", &["nulls", "prettyName"]),
    ("SortOrder", &["direction", "nullOrdering", "sameOrderExpressions", "nulls", "prettyName"]),
    ("With", &["defs", "nulls", "prettyName"]),
];

/// Fields that hold the record of a table that is read. Its columns are left out.
const OUTLINED_TABLES: [&str; 3] =
    ["LogicalRelation.catalogTable", "HiveTableRelation.tableMeta", "View.desc"];

/// Fields that are sent only after a question, so that a temporary view costs the same whatever its query.
const LATE_FIELDS: [&str; 1] = ["CreateViewCommand.plan"];

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Guide {
    option_keys: Vec<&'static str>,
    partition_fields: [&'static str; 2],
    unread_fields: Vec<String>,
    outlined_tables: [&'static str; 3],
    late_fields: [&'static str; 1],
    most_objects: usize,
    most_bytes: usize,
    judged_by_class: Vec<String>,
    derived_outputs: Vec<String>,
    writing_roots: Vec<String>,
    batch_roots: Vec<String>,
    early_roots: Vec<String>,
    query_roots: [String; 2],
    session_settings: Vec<&'static str>,
    /// The end of the job may have to change the process's exit status.
    may_fail_at_exit: bool,
    /// Before Spark 4.1, this method drops the table that it overwrites before it shows any plan.
    early_drop_frame: &'static str,
    /// Whether that drop waits for the verdict.
    holds_back: bool,
    describes_rows: bool,
    checks_rows: bool,
}

impl Guide {
    pub fn of(settings: JobSettings) -> Self {
        let classes = |wanted: fn(&commands::Entry) -> bool| {
            commands::all().filter(wanted).map(|entry| entry.class()).collect()
        };
        Self {
            option_keys: formats::CSV_OPTIONS
                .iter()
                .flat_map(|(_, keys)| keys.iter().copied())
                .chain(OPTION_KEYS)
                .chain([super::row_checks::COMMITTER])
                .collect(),
            partition_fields: ["partition", "staticPartitions"],
            unread_fields: UNREAD_FIELDS
                .iter()
                .flat_map(|(owner, names)| names.iter().map(move |name| format!("{owner}.{name}")))
                .collect(),
            outlined_tables: OUTLINED_TABLES,
            late_fields: LATE_FIELDS,
            most_objects: limits::MOST_OBJECTS,
            most_bytes: limits::MOST_BYTES,
            judged_by_class: classes(|entry| !matches!(entry.treatment, Treatment::Judged(_))),
            derived_outputs: operators::with_derived_output()
                .map(|name| format!("{}.{name}", commands::LOGICAL))
                .collect(),
            writing_roots: classes(|entry| {
                matches!(entry.name, "WriteToStream" | "WriteToDataSourceV2")
            }),
            batch_roots: classes(|entry| {
                matches!(entry.name, "WriteToMicroBatchDataSource" | "WriteToContinuousDataSource")
            }),
            early_roots: classes(|entry| matches!(entry.name, "Call" | "MergeIntoTable")),
            query_roots: ["Project", "Aggregate"]
                .map(|name| format!("{}.{name}", commands::LOGICAL)),
            session_settings: session::SETTINGS.iter().map(|setting| setting.0).collect(),
            early_drop_frame: commands::SAVE_AS_TABLE,
            holds_back: settings.enforces,
            describes_rows: settings.checks_rows,
            checks_rows: settings.checks_rows && settings.enforces,
            may_fail_at_exit: settings.may_fail_at_exit,
        }
    }
}
