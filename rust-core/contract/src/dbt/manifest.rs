//! The parts of dbt's manifest.json that say what a relation holds.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

#[derive(Deserialize)]
pub struct Manifest {
    pub metadata: Metadata,
    pub nodes: BTreeMap<String, Node>,
    pub sources: BTreeMap<String, Node>,
}

#[derive(Deserialize)]
pub struct Metadata {
    pub project_name: Option<String>,
}

/// A model, a seed, a snapshot, a source or a test.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub resource_type: String,
    pub name: String,
    /// Absent for a model that is only inlined, and for a test that stores nothing.
    pub relation_name: Option<String>,
    pub description: String,
    #[serde(deserialize_with = "in_order")]
    pub columns: Vec<Column>,
    pub constraints: Vec<Constraint>,
    pub config: Value,
    pub meta: Value,
    pub depends_on: Value,
    /// These three are a test's.
    pub attached_node: Option<String>,
    pub column_name: Option<String>,
    pub test_metadata: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Column {
    pub name: String,
    pub description: String,
    pub data_type: Option<String>,
    pub constraints: Vec<Constraint>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Constraint {
    #[serde(rename = "type")]
    pub kind: String,
    pub expression: Option<String>,
    /// Only in a constraint of the model as a whole.
    pub columns: Vec<String>,
}

impl Node {
    pub fn setting(&self, pointer: &str) -> &Value {
        self.config.pointer(pointer).unwrap_or(&Value::Null)
    }

    pub fn parents(&self) -> impl Iterator<Item = &str> {
        texts(self.depends_on.get("nodes").unwrap_or(&Value::Null))
    }
}

/// dbt takes one text wherever it takes a list of them.
pub fn texts(value: &Value) -> impl Iterator<Item = &str> {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .filter_map(Value::as_str)
}

/// The columns are the values of an object, and their order is the table's.
fn in_order<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<Column>, D::Error> {
    struct Columns;
    impl<'de> Visitor<'de> for Columns {
        type Value = Vec<Column>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("columns by their names")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry::<String, Column>().transpose())
                .map(|it| Ok(it?.1))
                .collect()
        }
    }
    source.deserialize_map(Columns)
}
