//! The schemas that Avro and BigQuery spell in JSON.

use std::collections::HashMap;
use std::sync::Arc;

use invaract_model::types::{Column, DataType};
use serde_json::Value;

use super::types::ANY_DECIMAL;

/// A named type can be used at any depth, so the JSON's own depth does not bound a schema's.
const MAX_LEVELS: usize = 24;
/// Nor does its size bound the schema's.
const MAX_TYPES: usize = 1_000_000;

/// `None` unless it is the schema of a record.
pub fn avro(json: &str) -> Option<Vec<Column>> {
    let schema: Value = serde_json::from_str(json).ok()?;
    match Avro::default().read(&schema, 0) {
        (DataType::Struct(columns), _) => Some(columns.to_vec()),
        _ => None,
    }
}

#[derive(Default)]
struct Avro<'a> {
    /// The finished definitions, by their names without a namespace.
    named: HashMap<&'a str, &'a Value>,
    types: usize,
}

impl<'a> Avro<'a> {
    /// A type, and whether it takes null.
    fn read(&mut self, schema: &'a Value, depth: usize) -> (DataType, bool) {
        self.types += 1;
        if depth > MAX_LEVELS || self.types > MAX_TYPES {
            return (DataType::Unknown("a type that nests too deep".to_owned()), true);
        }
        match schema {
            Value::Array(branches) => {
                let others: Vec<&Value> = branches.iter().filter(|it| *it != "null").collect();
                let data_type = match others.as_slice() {
                    [only] => self.read(only, depth + 1).0,
                    _ => DataType::Unknown("union".to_owned()),
                };
                (data_type, others.len() < branches.len())
            }
            Value::String(name) => match self.named.get(simple(name)) {
                Some(definition) => self.read(definition, depth + 1),
                None => (primitive(name), name == "null"),
            },
            _ => {
                let read = self.complex(schema, depth + 1);
                self.named.extend(text(schema, "name").map(|name| (simple(name), schema)));
                read
            }
        }
    }

    fn complex(&mut self, schema: &'a Value, depth: usize) -> (DataType, bool) {
        let mut inner = |key: &str| self.read(schema.get(key).unwrap_or(&Value::Null), depth);
        let data_type = match (text(schema, "logicalType"), text(schema, "type")) {
            (Some("decimal"), _) => decimal(schema, ANY_DECIMAL),
            (Some("date"), _) => DataType::Date,
            (Some("time-millis"), _) => DataType::Time { precision: 3 },
            (Some("time-micros"), _) => DataType::Time { precision: 6 },
            (Some(name), _) if name.starts_with("timestamp-") => DataType::Timestamp,
            (Some(name), _) if name.starts_with("local-timestamp-") => DataType::TimestampNtz,
            (_, Some("enum")) => DataType::String,
            (_, Some("fixed")) => DataType::Binary,
            (_, Some("array")) => DataType::Array(Arc::new(inner("items").0)),
            (_, Some("map")) => {
                DataType::Map(Arc::new(DataType::String), Arc::new(inner("values").0))
            }
            (_, Some("record")) => {
                let column = |field: &'a Value| {
                    let (data_type, nullable) =
                        self.read(field.get("type").unwrap_or(&Value::Null), depth);
                    Column {
                        name: text(field, "name").unwrap_or_default().into(),
                        data_type,
                        nullable,
                    }
                };
                DataType::Struct(fields(schema).iter().map(column).collect())
            }
            _ => return inner("type"),
        };
        (data_type, false)
    }
}

fn simple(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

fn primitive(name: &str) -> DataType {
    match name {
        "boolean" => DataType::Boolean,
        "int" => DataType::Integer,
        "long" => DataType::Long,
        "float" => DataType::Float,
        "double" => DataType::Double,
        "bytes" => DataType::Binary,
        "string" => DataType::String,
        other => DataType::Unknown(other.to_owned()),
    }
}

/// Reads `{"fields": [...]}`. The JSON parser limits how deep this recurses.
pub fn bigquery(json: &str) -> Option<Vec<Column>> {
    let schema: Value = serde_json::from_str(json).ok()?;
    Some(bigquery_columns(&schema)).filter(|columns| !columns.is_empty())
}

fn bigquery_columns(parent: &Value) -> Vec<Column> {
    let column = |field: &Value| {
        let word = |key| text(field, key).unwrap_or_default().to_uppercase();
        let data_type = match word("type").as_str() {
            "STRING" => number(field, "maxLength").map_or(DataType::String, DataType::Varchar),
            "BYTES" => DataType::Binary,
            "INTEGER" | "INT64" => DataType::Long,
            "FLOAT" | "FLOAT64" => DataType::Double,
            "BOOLEAN" | "BOOL" => DataType::Boolean,
            "NUMERIC" | "DECIMAL" => decimal(field, DataType::Decimal { precision: 38, scale: 9 }),
            "BIGNUMERIC" | "BIGDECIMAL" => {
                decimal(field, DataType::Decimal { precision: 76, scale: 38 })
            }
            "DATE" => DataType::Date,
            "TIME" => DataType::Time { precision: 6 },
            "TIMESTAMP" => DataType::Timestamp,
            "DATETIME" => DataType::TimestampNtz,
            "JSON" => DataType::Json,
            "GEOGRAPHY" => DataType::Geography,
            "INTERVAL" => DataType::Interval(String::new()),
            "RECORD" | "STRUCT" => DataType::Struct(bigquery_columns(field).into()),
            other => DataType::Unknown(other.to_owned()),
        };
        let mode = word("mode");
        Column {
            name: text(field, "name").unwrap_or_default().into(),
            nullable: mode != "REQUIRED" && mode != "REPEATED",
            data_type: if mode == "REPEATED" {
                DataType::Array(Arc::new(data_type))
            } else {
                data_type
            },
        }
    };
    fields(parent).iter().map(column).collect()
}

fn decimal(schema: &Value, default: DataType) -> DataType {
    let scale = number(schema, "scale").and_then(|it| i32::try_from(it).ok()).unwrap_or(0);
    number(schema, "precision").map_or(default, |precision| DataType::Decimal { precision, scale })
}

fn fields(schema: &Value) -> &[Value] {
    schema.get("fields").and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn text<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object.get(key)?.as_str()
}

/// BigQuery spells its numbers as text.
fn number(object: &Value, key: &str) -> Option<u32> {
    object.get(key)?.to_string().trim_matches('"').parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(columns: Option<Vec<Column>>) -> Vec<String> {
        let show = |it: &Column| {
            format!("{} {}{}", it.name, it.data_type, if it.nullable { "?" } else { "" })
        };
        columns.unwrap().iter().map(show).collect()
    }

    #[test]
    fn avro_has_unions_logical_types_and_named_types() {
        let schema = r#"{"type": "record", "name": "a.Order", "fields": [
            {"name": "id", "type": {"type": "string", "avro.java.string": "String"}},
            {"name": "net", "type": ["null", {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2}]},
            {"name": "to", "type": {"type": "record", "name": "Place", "fields": [{"name": "zip", "type": "int"}]}},
            {"name": "via", "type": {"type": "array", "items": "a.Place"}},
            {"name": "next", "type": ["null", "Order"]}]}"#;
        assert_eq!(
            shown(avro(schema)),
            [
                "id string",
                "net decimal(12,2)?",
                "to struct<zip:integer>",
                "via array<struct<zip:integer>>",
                "next Order?"
            ]
        );
        assert_eq!(avro("\"string\""), None);
    }

    #[test]
    fn bigquery_has_modes() {
        let schema = r#"{"fields": [{"name": "id", "type": "INT64", "mode": "REQUIRED"},
            {"name": "net", "type": "NUMERIC", "precision": "12", "scale": "2"},
            {"name": "lines", "type": "RECORD", "mode": "REPEATED", "fields": [{"name": "at", "type": "datetime"}]}]}"#;
        assert_eq!(
            shown(bigquery(schema)),
            ["id long", "net decimal(12,2)?", "lines array<struct<at:timestamp_ntz>>"]
        );
    }
}
