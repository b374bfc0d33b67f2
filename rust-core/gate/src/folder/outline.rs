//! What a gate has to know of a contract that it never comes to use.

use invaract_checks::roles;
use invaract_checks::rules::{expression, forbid_sensitive_flow};
use invaract_contract::{Contract, Dataset, Field};
use serde::{Deserialize, Serialize};

use super::index::digest;

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outline {
    pub label: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub only_warns: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_controls: bool,
    /// One of its expressions asks where values come from.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reads_lineage: bool,
    /// The inputs, and then the outputs.
    pub datasets: Vec<OutlinedDataset>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scratch: Vec<String>,
    /// The functions that each `forbid_sensitive_flow` rule allows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allowances: Vec<Vec<String>>,
}

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OutlinedDataset {
    pub location: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub output: bool,
    /// The name of its catalog, if it gives one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub catalog: Option<String>,
    /// A digest of all that each of its tags says.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// If it has tags, a digest of the order of its columns, by which CSV is read.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub order: String,
}

impl Outline {
    pub fn of(contract: &Contract) -> Self {
        let inputs = contract.inputs.iter().map(|it| OutlinedDataset::of(it, false));
        let outputs = contract.outputs.iter().map(|it| OutlinedDataset::of(it, true));
        Self {
            label: contract.label(),
            only_warns: contract.only_warns,
            has_controls: roles::controls(contract).next().is_some(),
            reads_lineage: contract.rules.iter().any(expression::reads_lineage),
            datasets: inputs.chain(outputs).collect(),
            scratch: contract.scratch.iter().map(|it| it.value.clone()).collect(),
            allowances: forbid_sensitive_flow::allowed_by(contract).map(<[_]>::to_vec).collect(),
        }
    }
}

impl OutlinedDataset {
    fn of(dataset: &Dataset, output: bool) -> Self {
        let fields = &dataset.fields;
        let format = dataset.format.as_ref().map(|it| &it.value);
        let has_partitions = fields.iter().any(|it| it.partitioned == Some(true));
        let mut tags = Vec::new();
        add_tags(fields, &mut vec![format!("{format:?} {has_partitions}")], &mut tags);
        let columns = || Vec::from_iter(fields.iter().map(|it| (&it.name, it.partitioned)));
        Self {
            location: dataset.location.value.clone(),
            output,
            catalog: dataset.catalog.as_ref().and_then(|it| it.value.catalog_name.clone()),
            order: match tags.is_empty() {
                true => String::new(),
                false => digest(&[format!("{:?}{tags:?}", columns())]),
            },
            tags,
        }
    }
}

/// `path` leads to `fields`.
fn add_tags(fields: &[Field], path: &mut Vec<String>, tags: &mut Vec<String>) {
    for field in
        fields.iter().filter(|it| !it.sensitivity_tags.is_empty() || !it.properties.is_empty())
    {
        path.push(format!("{:?} {}", field.partitioned, field.name));
        tags.extend(field.sensitivity_tags.iter().map(|tag| digest(&[format!("{path:?}{tag}")])));
        add_tags(&field.properties, path, tags);
        path.pop();
    }
}
