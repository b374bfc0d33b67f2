//! What a plan's table says of each class in it.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Command,
    Plan,
    Expression,
    Type,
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
    /// The [`bit_of`] each field. Most lookups are for one that the class lacks, and end here.
    bits: u64,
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
            "other" => Kind::Other,
            _ => return None,
        };
        let (first, mut bits) = (names.len(), 0);
        for field in parts {
            bits |= bit_of(field);
            names.push(field);
        }
        let simple_name = name.rsplit(['.']).next()?;
        let spark_name = if name.starts_with("org.apache.spark.sql.") { simple_name } else { "" };
        Some(Self { name, simple_name, spark_name, kind, fields: first..names.len(), bits })
    }

    #[inline(always)]
    pub fn position(&self, field: &str, names: &[&str]) -> Option<usize> {
        match self.bits & bit_of(field) {
            0 => None,
            _ => names.get(self.fields.clone())?.iter().position(|own| *own == field),
        }
    }
}

#[inline]
fn bit_of(name: &str) -> u64 {
    let ends = name.bytes().next().zip(name.bytes().next_back()).unwrap_or_default();
    1 << ((name.len() * 11 + usize::from(ends.0) * 5 + usize::from(ends.1)) % 64)
}
