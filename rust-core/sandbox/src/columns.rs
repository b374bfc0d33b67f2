//! A contract's fields with one type each, where it leaves a choice.

use invaract_contract::{Constraint, Field, TypeSpec};
use invaract_model::types::DataType;
use serde_json::{Value, json};

#[derive(Debug, Clone)]
pub struct Column<'a> {
    pub name: String,
    pub shape: Shape<'a>,
    nullable: bool,
    pub constraints: Vec<&'a Constraint>,
    /// Its place among the partition columns, if it is one.
    pub partition: Option<u32>,
}

#[derive(Debug, Clone)]
pub enum Shape<'a> {
    Flat(DataType),
    Array(Box<Self>),
    Map(Box<Self>, Box<Self>),
    Struct(Vec<Column<'a>>),
}

impl<'a> Column<'a> {
    pub fn of(field: &'a Field) -> Self {
        let is_key = field.partitioned == Some(true);
        Self {
            name: field.name.clone(),
            shape: Shape::of(&field.full_type().castable().widest(), &field.properties),
            nullable: field.nullable,
            constraints: field.constraints.iter().map(|it| &it.value).collect(),
            partition: is_key.then(|| field.partition_key_position.unwrap_or(u32::MAX)),
        }
    }

    /// The fields of a struct that a job has stated.
    pub fn all_in(schema: &str) -> Vec<Self> {
        match schema.parse::<TypeSpec>().map(|it| Shape::of(&it.widest(), &[])) {
            Ok(Shape::Struct(columns)) => columns,
            _ => Vec::new(),
        }
    }

    pub fn text(name: &str) -> Self {
        Self::bare(name, Shape::Flat(DataType::String))
    }

    fn bare(name: &str, shape: Shape<'a>) -> Self {
        Self {
            name: name.to_owned(),
            shape,
            nullable: true,
            constraints: Vec::new(),
            partition: None,
        }
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase()
    }
}

impl<'a> Shape<'a> {
    fn of(data_type: &DataType, properties: &'a [Field]) -> Self {
        match data_type {
            DataType::Array(element) => Self::Array(Self::of(element, properties).into()),
            DataType::Map(key, value) => {
                Self::Map(Self::of(key, &[]).into(), Self::of(value, &[]).into())
            }
            DataType::Struct(spelt) if spelt.is_empty() && properties.is_empty() => {
                Self::Struct(vec![Column::text("value")])
            }
            DataType::Struct(spelt) if spelt.is_empty() => {
                Self::Struct(properties.iter().map(Column::of).collect())
            }
            DataType::Struct(spelt) => {
                let column = |own: &invaract_model::types::Column| {
                    let listed = properties.iter().find(|it| it.name == own.name);
                    let shape = Self::of(&own.data_type, listed.map_or(&[], |it| &it.properties));
                    listed.map_or(Column::bare(&own.name, shape.clone()), |it| Column {
                        shape,
                        ..Column::of(it)
                    })
                };
                Self::Struct(spelt.iter().map(column).collect())
            }
            DataType::Decimal { precision: 0, .. } => {
                Self::Flat(DataType::Decimal { precision: 18, scale: 2 })
            }
            DataType::Unknown(name) if name == "time" => {
                Self::Flat(DataType::Time { precision: 6 })
            }
            DataType::Unknown(name) if name == "interval" => {
                Self::Flat(DataType::Interval("day".to_owned()))
            }
            DataType::Unknown(_) | DataType::Json | DataType::Geography => {
                Self::Flat(DataType::String)
            }
            flat => Self::Flat(flat.clone()),
        }
    }

    /// In Spark's SQL. Only a table's column can have a length.
    pub fn sql(&self, has_lengths: bool) -> String {
        match self {
            Self::Flat(text) if text.is_text() && !has_lengths => "string".to_owned(),
            Self::Flat(flat) => flat.to_string(),
            Self::Array(element) => format!("array<{}>", element.sql(has_lengths)),
            Self::Map(key, value) => {
                format!("map<{},{}>", key.sql(has_lengths), value.sql(has_lengths))
            }
            Self::Struct(fields) => format!("struct<{}>", definitions(fields, has_lengths)),
        }
    }

    fn json(&self) -> Value {
        match self {
            Self::Flat(_) => self.sql(false).into(),
            Self::Array(element) => {
                json!({"type": "array", "elementType": element.json(), "containsNull": true})
            }
            Self::Map(key, value) => {
                json!({"type": "map", "keyType": key.json(), "valueType": value.json(), "valueContainsNull": true})
            }
            Self::Struct(fields) => {
                let field = |it: &Column<'_>| json!({"name": it.name, "type": it.shape.json(), "nullable": it.nullable, "metadata": {}});
                json!({"type": "struct", "fields": Vec::from_iter(fields.iter().map(field))})
            }
        }
    }
}

/// What Spark's `DataType.fromJson` reads.
pub fn spark_schema(fields: &[Field]) -> Value {
    Shape::Struct(fields.iter().map(Column::of).collect()).json()
}

pub fn definitions(columns: &[Column<'_>], has_lengths: bool) -> String {
    let definition =
        |it: &Column<'_>| format!("{} {}", identifier(&it.name), it.shape.sql(has_lengths));
    Vec::from_iter(columns.iter().map(definition)).join(", ")
}

pub fn identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}
