//! Whether one declared type takes all the data that another takes.

use std::collections::HashMap;

use invaract_model::types::{DataType, NameCase};

use super::{Shape, TypeClass, TypeSpec};

impl TypeSpec {
    pub(crate) fn covers(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (_, Shape::Exact(data_type)) => self.accepts(data_type, NameCase::Insensitive),
            (Shape::Any(TypeClass::Anything), _)
            | (Shape::Any(TypeClass::Number), Shape::Any(TypeClass::Integer) | Shape::AnyDecimal)
            | (
                Shape::Any(TypeClass::Temporal),
                Shape::Any(TypeClass::Timestamp) | Shape::AnyTime,
            )
            | (Shape::Any(TypeClass::Object), Shape::Struct(_) | Shape::Map(_))
            | (Shape::Exact(DataType::String), Shape::AnyVarchar | Shape::AnyChar)
            | (Shape::Array(None), Shape::Array(_))
            | (Shape::Map(None), Shape::Map(_))
            | (Shape::Struct(None), Shape::Struct(_)) => true,
            (Shape::Array(Some(own)), Shape::Array(Some(element))) => own.covers(element),
            (Shape::Map(Some(own)), Shape::Map(Some(entry))) => {
                own.0.covers(&entry.0) && own.1.covers(&entry.1)
            }
            (Shape::Struct(Some(own)), Shape::Struct(Some(fields))) => {
                let mut unmatched: HashMap<_, _> =
                    fields.iter().map(|(name, spec)| (name.to_lowercase(), spec)).collect();
                own.len() == fields.len()
                    && own.iter().all(|(name, spec)| {
                        unmatched.remove(&name.to_lowercase()).is_some_and(|it| spec.covers(it))
                    })
            }
            _ => self == other,
        }
    }
}
