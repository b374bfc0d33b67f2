//! The types of Beam's schemas, and of Arrow's, as a contract names them.

use std::sync::Arc;

use invaract_model::types::{Column, DataType};

use super::wire::{Field, FieldType};

/// The JSON parser limits how deep a request nests, and so how deep this recurses.
pub fn columns(fields: &[Field]) -> Vec<Column> {
    let column = |field: &Field| Column {
        name: field.name.as_str().into(),
        data_type: data_type(&field.field_type),
        nullable: field.nullable,
    };
    fields.iter().map(column).collect()
}

/// Neither Beam's DECIMAL nor Python's states a precision, so only a bare `decimal` takes it.
pub const ANY_DECIMAL: DataType = DataType::Decimal { precision: 0, scale: 0 };

fn data_type(given: &FieldType) -> DataType {
    let inner = |element: &FieldType| Arc::new(data_type(element));
    let length =
        given.arguments.first().and_then(|it| u32::try_from(*it).ok()).filter(|it| *it > 0);
    let scale = given.arguments.get(1).and_then(|it| i32::try_from(*it).ok()).unwrap_or(0);
    let name = given
        .name
        .strip_prefix("beam:logical_type:")
        .map_or(given.name.as_str(), |urn| urn.strip_suffix(":v1").unwrap_or(urn));
    // Arrow puts a type's unit and zone, or its elements, in brackets.
    let plain = name.split(['[', '(', '<']).next().unwrap_or(name);
    match (plain, given.elements.as_slice()) {
        ("BYTE" | "arrow:int8", _) => DataType::Byte,
        ("INT16" | "arrow:int16", _) => DataType::Short,
        ("INT32" | "arrow:int32", _) => DataType::Integer,
        ("INT64" | "arrow:int64", _) => DataType::Long,
        ("FLOAT" | "arrow:float", _) => DataType::Float,
        ("DOUBLE" | "arrow:double", _) => DataType::Double,
        ("BOOLEAN" | "arrow:bool", _) => DataType::Boolean,
        ("STRING" | "Enum" | "arrow:string" | "arrow:large_string" | "arrow:string_view", _) => {
            DataType::String
        }
        ("var_char", _) => length.map_or(DataType::String, DataType::Varchar),
        ("fixed_char", _) => length.map_or(DataType::String, DataType::Char),
        (
            "BYTES"
            | "var_bytes"
            | "fixed_bytes"
            | "arrow:binary"
            | "arrow:large_binary"
            | "arrow:fixed_size_binary",
            _,
        ) => DataType::Binary,
        ("DECIMAL" | "decimal" | "fixed_decimal" | "arrow:decimal128" | "arrow:decimal256", _) => {
            length.map_or(ANY_DECIMAL, |precision| DataType::Decimal { precision, scale })
        }
        ("date" | "arrow:date32" | "arrow:date64", _) => DataType::Date,
        ("time" | "arrow:time32" | "arrow:time64", _) => DataType::Time { precision: 6 },
        ("arrow:timestamp", _) if !name.contains("tz=") => DataType::TimestampNtz,
        ("datetime", _) => DataType::TimestampNtz,
        (
            "DATETIME" | "timestamp" | "millis_instant" | "micros_instant" | "nanos_instant"
            | "arrow:timestamp",
            _,
        ) => DataType::Timestamp,
        (
            "ARRAY" | "ITERABLE" | "arrow:list" | "arrow:large_list" | "arrow:fixed_size_list",
            [element],
        ) => DataType::Array(inner(element)),
        ("MAP" | "arrow:map", [key, value]) => DataType::Map(inner(key), inner(value)),
        ("ROW" | "arrow:struct", _) => DataType::Struct(columns(&given.fields).into()),
        ("beam:logical:pythonsdk_any:v1", _) => {
            DataType::Unknown("a field with no type hint".to_owned())
        }
        _ => DataType::Unknown(given.name.clone()),
    }
}
