//! A type as a contract declares it.

use std::fmt;

use crate::types::{DataType, NameCase};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TypeSpec(DataType);

impl TypeSpec {
    /// Whether data of the type `actual` satisfies this one. Nullability plays no part.
    pub fn accepts(&self, actual: &DataType, _case: NameCase) -> bool {
        self.0 == *actual
    }

    /// The type that `text`, the value in a `key=value` folder name, has if it parses as this one.
    pub fn type_of_folder_value(&self, _text: &str) -> Option<DataType> {
        None
    }
}

impl fmt::Display for TypeSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
