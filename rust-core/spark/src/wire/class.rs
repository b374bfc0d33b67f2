//! What a serialised plan says of each class in it.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Command,
    Plan,
    Expression,
    Type,
    /// It stands for the value of a field whose getter threw.
    Failure,
    Other,
}

#[derive(Debug)]
pub struct Class<'a> {
    pub name: &'a str,
    pub simple_name: &'a str,
    pub spark_name: &'a str,
    pub kind: Kind,
    /// Where the names of its fields are among those of all classes.
    pub fields: Range<usize>,
}

impl<'a> Class<'a> {
    /// `header` has its name, its kind and its fields, between semicolons, which no Java name can hold.
    pub fn read(header: &'a str, names: &mut Vec<&'a str>) -> Option<Self> {
        let (name, rest) = header.split_once(';')?;
        let mut parts = rest.split([';']);
        let kind = match parts.next()? {
            "command" => Kind::Command,
            "plan" => Kind::Plan,
            "expression" => Kind::Expression,
            "type" => Kind::Type,
            "failure" => Kind::Failure,
            "other" => Kind::Other,
            _ => return None,
        };
        let first = names.len();
        names.extend(parts);
        let simple_name = name.rsplit(['.']).next()?;
        let spark_name = if name.starts_with("org.apache.spark.sql.") { simple_name } else { "" };
        Some(Self { name, simple_name, spark_name, kind, fields: first..names.len() })
    }
}
