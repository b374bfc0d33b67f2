//! A contract as understood: validated, with defaults filled in and variables expanded.

use std::borrow::Cow;
use std::collections::BTreeMap;

use invaract_model::options::{CsvOption, SaveMode};
use serde::Serialize;

use super::{Rule, TypeSpec};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Contract {
    /// The file's name as the user gave it, for messages.
    pub file: String,
    pub id: String,
    /// The line of `id`, which stands for the contract as a whole.
    pub line: u32,
    pub version: String,
    pub status: Option<String>,
    /// `enforcement: warn`.
    pub only_warns: bool,
    pub inputs: Vec<Dataset>,
    pub outputs: Vec<Dataset>,
    pub rules: Vec<Rule>,
    /// Adds to the `scratch` setting. Like any location, each may hold credentials.
    pub scratch: Vec<Spanned<String>>,
    /// The steps of a Beam pipeline that write nothing, though their rows reach no known write.
    pub trusted_steps: Vec<String>,
    pub extensions: serde_json::Map<String, serde_json::Value>,
    /// The `x-` keys below the top level, by the JSON pointer of the mapping that has them, such
    /// as `/outputs/0/schema/fields/2`.
    pub custom_keys: BTreeMap<String, serde_json::Map<String, serde_json::Value>>,
    /// Whether it was read from the Open Data Contract Standard.
    pub is_odcs: bool,
    /// Those of such a file. They can hold secrets, so only policies and expressions see them.
    pub custom_properties: serde_json::Map<String, serde_json::Value>,
    /// The names of such a file's servers, of which one gave the locations.
    pub servers: Vec<String>,
    /// What such a file says beyond this model.
    pub unchecked: Vec<Unchecked>,
}

/// A part of a contract's file that no check looks at.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Unchecked {
    pub line: u32,
    /// The output that it is about, unless it is about all of them.
    pub output: Option<String>,
    pub text: String,
}

impl Contract {
    /// The name that messages and events use: `id@version`.
    pub fn label(&self) -> String {
        format!("{}@{}", self.id, self.version)
    }

    pub fn enforcement(&self) -> &'static str {
        if self.only_warns { "warn" } else { "enforce" }
    }

    /// What a policy takes for its extensions.
    pub(crate) fn all_extensions(&self) -> impl Iterator<Item = (&String, &serde_json::Value)> {
        self.custom_properties.iter().chain(&self.extensions)
    }

    /// The inputs, and then the outputs.
    pub fn datasets(&self) -> impl Iterator<Item = (Side, &Dataset)> {
        let inputs = self.inputs.iter().map(|it| (Side::Input, it));
        inputs.chain(self.outputs.iter().map(|it| (Side::Output, it)))
    }

    pub fn unchecked_of<'a>(&'a self, output: &'a Dataset) -> impl Iterator<Item = &'a Unchecked> {
        self.unchecked
            .iter()
            .filter(|it| it.output.as_ref().is_none_or(|name| *name == output.name))
    }

    pub fn owner(&self) -> Option<&str> {
        self.extensions.iter().find(|(key, _)| key.eq_ignore_ascii_case("owner"))?.1.as_str()
    }
}

/// A value with the line of the contract, counted from 1, that states it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Spanned<T> {
    pub value: T,
    pub line: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Input,
    Output,
}

impl Side {
    pub fn noun(self) -> &'static str {
        self.pick("input", "output")
    }

    pub fn pick<T>(self, input: T, output: T) -> T {
        match self {
            Self::Input => input,
            Self::Output => output,
        }
    }
}

/// An input or an output. The fields from `save_mode` on are always empty on an input.
#[derive(Debug, Clone, PartialEq)]
pub struct Dataset {
    pub line: u32,
    pub name: String,
    /// May hold credentials: show it only through [`invaract_model::location::redact`].
    pub location: Spanned<String>,
    pub description: Option<String>,
    /// In lower case.
    pub format: Option<Spanned<String>>,
    pub kind: Option<DatasetKind>,
    /// Empty when the contract says nothing of the columns.
    pub fields: Vec<Field>,
    /// `additionalFields: forbid`.
    pub forbids_additional_fields: bool,
    pub csv: BTreeMap<CsvOption, Spanned<String>>,
    pub catalog: Option<Spanned<Catalog>>,
    pub save_mode: Option<Spanned<SaveMode>>,
    pub partition_overwrite_mode: Option<Spanned<PartitionOverwriteMode>>,
    /// Names of declared inputs.
    pub derived_from: Option<Spanned<Vec<String>>>,
    /// `irreversibleRemoval: allow`: a removal that the gate cannot undo may go ahead, and the gate
    /// holds nothing back.
    pub allows_irreversible_removal: bool,
    /// The columns into which an implicit cast may lose something. A nested field is `addr.city`.
    pub allow_lossy_casts: Vec<String>,
    /// Those that may get, by position, a value that is named as another column.
    pub allow_by_position: Vec<String>,
    /// The only step of a Beam pipeline that may write it.
    pub written_by: Option<Spanned<String>>,
    /// A Beam pipeline that writes it has to write all the outputs that have the same one.
    pub pipeline: Option<String>,
    /// By the keys of [`invaract_model::options::BIGQUERY_OPTIONS`].
    pub bigquery: BTreeMap<&'static str, Spanned<String>>,
}

impl Dataset {
    /// Whether its `writtenBy` names this step.
    pub fn is_bound_to(&self, step: &str) -> bool {
        self.written_by.as_ref().is_some_and(|it| invaract_model::ir::names_step(&it.value, step))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DatasetKind {
    DataAsset,
    Source,
    Control,
}

impl DatasetKind {
    pub const ALL: [Self; 3] = [Self::DataAsset, Self::Source, Self::Control];

    pub fn keyword(self) -> &'static str {
        match self {
            Self::DataAsset => "DATA_ASSET",
            Self::Source => "SOURCE",
            Self::Control => "CONTROL",
        }
    }
}

/// How a dataset has to be registered in a catalog.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Catalog {
    /// Whether the job must reach the dataset as a table. The other keys bind whenever it does.
    pub required: bool,
    /// In lower case.
    pub technology: Option<String>,
    pub catalog_name: Option<String>,
    /// Its levels, joined by dots.
    pub namespace: Option<String>,
    pub table: Option<String>,
    pub location: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PartitionOverwriteMode {
    Static,
    Dynamic,
}

impl PartitionOverwriteMode {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Static => "static",
            Self::Dynamic => "dynamic",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    pub line: u32,
    pub name: String,
    pub type_spec: TypeSpec,
    pub description: Option<String>,
    pub required: bool,
    pub nullable: bool,
    /// The fields of a struct, or of the structs in an array.
    pub properties: Vec<Field>,
    /// `None` leaves it open. A `partitionKeyPosition` of 1 or more makes it `Some(true)`.
    pub partitioned: Option<bool>,
    pub partition_key_position: Option<u32>,
    pub sensitivity_tags: Vec<String>,
    pub constraints: Vec<Spanned<Constraint>>,
}

impl Field {
    /// Its type, with what `properties` add: they make a bare `array` one of structs.
    pub fn full_type(&self) -> Cow<'_, TypeSpec> {
        match self.properties.is_empty() {
            true => Cow::Borrowed(&self.type_spec),
            false => Cow::Owned(self.type_spec.of_structs()),
        }
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        self.sensitivity_tags.iter().any(|it| it.to_lowercase() == tag.to_lowercase())
    }

    /// `fields` and those in them, each before its own, with paths such as `address.city`.
    pub fn with_paths(fields: &[Self]) -> Vec<(String, &Self)> {
        let mut all = Vec::new();
        for field in fields {
            all.push((field.name.clone(), field));
            let inside = Self::with_paths(&field.properties).into_iter();
            all.extend(inside.map(|(path, it)| (format!("{}.{path}", field.name), it)));
        }
        all
    }

    /// Whether one of `fields`, at any depth, passes `test`.
    pub fn any(fields: &[Self], test: fn(&Self) -> bool) -> bool {
        fields.iter().any(|field| test(field) || Self::any(&field.properties, test))
    }
}

/// A number, text or truth value in a constraint, kept as it was written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scalar {
    /// A JSON number with every digit that was written.
    Number(String),
    Text(String),
    Bool(bool),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bounds<T> {
    pub gte: Option<T>,
    pub gt: Option<T>,
    pub lte: Option<T>,
    pub lt: Option<T>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Constraint {
    Equals(Scalar),
    OneOf(Vec<Scalar>),
    Range(Bounds<Scalar>),
    /// `exact` sets both.
    Length {
        min: Option<u64>,
        max: Option<u64>,
    },
    /// The bounds name sibling fields.
    FieldRange(Bounds<String>),
    Pattern(String),
}

impl Constraint {
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Equals(_) => "equals",
            Self::OneOf(_) => "oneOf",
            Self::Range(_) => "range",
            Self::Length { .. } => "length",
            Self::FieldRange(_) => "fieldRange",
            Self::Pattern(_) => "pattern",
        }
    }
}
