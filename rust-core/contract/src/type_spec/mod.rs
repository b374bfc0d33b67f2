//! A type as a contract declares it: what is written must match, what is left out is free.

mod class;
mod cover;
mod folder;
mod parse;

use std::collections::HashMap;
use std::fmt;

pub(super) use class::TypeClass;
use invaract_model::types::{Column, DataType, NameCase};
pub use parse::TypeError;

/// Parse one with [`str::parse`]. It displays in a form that parses back to the same type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TypeSpec(Shape);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Shape {
    /// A type that holds no other, with all of its parameters.
    Exact(DataType),
    Any(TypeClass),
    AnyVarchar,
    AnyChar,
    AnyDecimal,
    AnyTime,
    AnyInterval,
    Array(Option<Box<TypeSpec>>),
    Map(Option<Box<(TypeSpec, TypeSpec)>>),
    Struct(Option<Vec<(String, TypeSpec)>>),
}

/// The kind of value that a type holds, which decides what a constraint can say of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Text,
    Whole,
    Fractional,
    Boolean,
    Date,
    Timestamp,
    Binary,
    Collection,
    Struct,
    Other,
}

impl TypeSpec {
    /// The words that a type can start with.
    pub(super) fn keywords() -> impl Iterator<Item = &'static str> {
        let aliases = parse::ALIASES.iter().map(|(alias, _)| *alias);
        parse::NAMES.split_whitespace().chain(aliases).chain(TypeClass::ALL.map(TypeClass::keyword))
    }

    pub(super) fn exactly(flat: DataType) -> Self {
        Self(Shape::Exact(flat))
    }

    pub(super) fn any(class: TypeClass) -> Self {
        Self(Shape::Any(class))
    }

    pub(super) fn any_time() -> Self {
        Self(Shape::AnyTime)
    }

    pub(super) fn any_struct() -> Self {
        Self(Shape::Struct(None))
    }

    pub(super) fn array_of(element: Option<Self>) -> Self {
        Self(Shape::Array(element.map(Box::new)))
    }

    pub(super) fn map_of(entry: Option<(Self, Self)>) -> Self {
        Self(Shape::Map(entry.map(Box::new)))
    }

    /// Whether data of the type `actual` satisfies this one. Nullability plays no part.
    pub fn accepts(&self, actual: &DataType, case: NameCase) -> bool {
        match (&self.0, actual) {
            (Shape::Any(class), _) => class.has(actual),
            (Shape::Exact(DataType::String), DataType::Varchar(_) | DataType::Char(_))
            | (Shape::AnyVarchar, DataType::Varchar(_))
            | (Shape::AnyChar, DataType::Char(_))
            | (Shape::AnyDecimal, DataType::Decimal { .. })
            | (Shape::AnyTime, DataType::Time { .. })
            | (Shape::AnyInterval, DataType::Interval(_))
            | (Shape::Array(None), DataType::Array(_))
            | (Shape::Map(None), DataType::Map(..))
            | (Shape::Struct(None), DataType::Struct(_)) => true,
            (Shape::Exact(DataType::Interval(units)), DataType::Interval(found)) => {
                units.eq_ignore_ascii_case(found)
            }
            (Shape::Exact(declared), _) => declared == actual,
            (Shape::Array(Some(element)), DataType::Array(found)) => element.accepts(found, case),
            (Shape::Map(Some(entry)), DataType::Map(key, value)) => {
                entry.0.accepts(key, case) && entry.1.accepts(value, case)
            }
            (Shape::Struct(Some(fields)), DataType::Struct(columns)) => {
                let mut unmatched: HashMap<_, _> =
                    columns.iter().map(|it| (case.key(&it.name), &it.data_type)).collect();
                fields.len() == columns.len()
                    && fields.iter().all(|(name, spec)| {
                        unmatched.remove(&case.key(name)).is_some_and(|it| spec.accepts(it, case))
                    })
            }
            _ => false,
        }
    }

    /// This type as a job writes it to a file or over JDBC, where all text is `string`.
    pub fn with_plain_text(&self) -> Self {
        self.with_leaves(&|leaf| match leaf.family() {
            Family::Text => Self::exactly(DataType::String),
            _ => leaf.clone(),
        })
    }

    /// Whether it is `varchar` or `char`, or holds one.
    pub fn has_lengths(&self) -> bool {
        let is_json = |leaf: &Self| leaf.0 == Shape::Exact(DataType::Json);
        let plain = |leaf: &Self| if is_json(leaf) { leaf.clone() } else { leaf.with_plain_text() };
        self.with_leaves(&plain) != *self
    }

    /// This type with a member in the place of each family, so that an engine can cast to it.
    pub fn castable(&self) -> Self {
        self.with_leaves(&|leaf| match leaf.0 {
            Shape::Any(class) => {
                class.usual_members().first().cloned().map_or(Self::any_struct(), Self::exactly)
            }
            _ => leaf.clone(),
        })
    }

    /// The type whose values are all those that this one takes. It is unknown where no one type has
    /// them all, and a decimal of any size has the precision 0.
    pub fn widest(&self) -> DataType {
        let unknown = || DataType::Unknown(self.to_string());
        let inner = |spec: Option<&Self>| spec.map_or_else(unknown, Self::widest).into();
        match &self.0 {
            Shape::Exact(data_type) => data_type.clone(),
            Shape::Any(TypeClass::Integer) => DataType::Long,
            Shape::Any(TypeClass::Number) => DataType::Double,
            Shape::Any(TypeClass::Timestamp) => DataType::Timestamp,
            Shape::Any(_) | Shape::AnyTime | Shape::AnyInterval => unknown(),
            Shape::AnyVarchar | Shape::AnyChar => DataType::String,
            Shape::AnyDecimal => DataType::Decimal { precision: 0, scale: 0 },
            Shape::Array(element) => DataType::Array(inner(element.as_deref())),
            Shape::Map(entry) => {
                let (key, value) = entry.as_deref().map(|(key, value)| (key, value)).unzip();
                DataType::Map(inner(key), inner(value))
            }
            Shape::Struct(fields) => {
                let column = |(name, spec): &(String, Self)| Column {
                    name: name.into(),
                    data_type: spec.widest(),
                    nullable: true,
                };
                DataType::Struct(fields.iter().flatten().map(column).collect())
            }
        }
    }

    fn with_leaves(&self, change: &dyn Fn(&Self) -> Self) -> Self {
        let inner = |spec: &Self| spec.with_leaves(change);
        match &self.0 {
            Shape::Array(Some(element)) => Self::array_of(Some(inner(element))),
            Shape::Map(Some(entry)) => Self::map_of(Some((inner(&entry.0), inner(&entry.1)))),
            Shape::Struct(Some(fields)) => {
                let fields = fields.iter().map(|(name, spec)| (name.clone(), inner(spec)));
                Self(Shape::Struct(Some(fields.collect())))
            }
            _ => change(self),
        }
    }

    /// This type with structs in the place of an array's elements that are left open.
    pub(super) fn of_structs(&self) -> Self {
        match &self.0 {
            Shape::Array(element) => Self::array_of(Some(
                element.as_deref().map_or(Self::any_struct(), Self::of_structs),
            )),
            _ => self.clone(),
        }
    }

    /// Whether this is `array` or `map`, and `other` is one of those.
    pub(super) fn is_bare_form_of(&self, other: &Self) -> bool {
        matches!(
            (&self.0, &other.0),
            (Shape::Array(None), Shape::Array(_)) | (Shape::Map(None), Shape::Map(_))
        )
    }

    /// The type that `text`, the value in a `key=value` folder name, has if it parses as this one.
    pub fn type_of_folder_value(&self, text: &str) -> Option<DataType> {
        folder::type_of_value(&self.0, text)
    }

    /// The fields that it spells out, if it is a struct or an array of them, and the same type without those.
    pub(crate) fn opened(&self) -> Option<(&[(String, Self)], Self)> {
        match &self.0 {
            Shape::Struct(Some(fields)) => Some((fields, Self::any_struct())),
            Shape::Array(Some(element)) => {
                element.opened().map(|(fields, it)| (fields, Self::array_of(Some(it))))
            }
            _ => None,
        }
    }

    /// The names of the fields of the structs that it spells out, at any depth.
    pub(crate) fn field_names(&self) -> Vec<&str> {
        match &self.0 {
            Shape::Array(Some(element)) => element.field_names(),
            Shape::Map(Some(entry)) => [entry.0.field_names(), entry.1.field_names()].concat(),
            Shape::Struct(Some(fields)) => {
                let all = fields.iter().map(|(name, it)| [vec![name.as_str()], it.field_names()]);
                all.flatten().flatten().collect()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn family(&self) -> Family {
        use DataType as T;
        match &self.0 {
            Shape::Exact(T::String | T::Varchar(_) | T::Char(_) | T::Json)
            | Shape::AnyVarchar
            | Shape::AnyChar => Family::Text,
            Shape::Exact(T::Byte | T::Short | T::Integer | T::Long) => Family::Whole,
            Shape::Exact(T::Float | T::Double | T::Decimal { .. }) | Shape::AnyDecimal => {
                Family::Fractional
            }
            Shape::Any(class) => class.family(),
            Shape::Exact(T::Boolean) => Family::Boolean,
            Shape::Exact(T::Date) => Family::Date,
            Shape::Exact(T::Timestamp | T::TimestampNtz) => Family::Timestamp,
            Shape::Exact(T::Binary) => Family::Binary,
            Shape::Array(_) | Shape::Map(_) => Family::Collection,
            Shape::Struct(_) => Family::Struct,
            Shape::Exact(_) | Shape::AnyTime | Shape::AnyInterval => Family::Other,
        }
    }

    /// Whether the type can be a struct, or an array of structs.
    pub(super) fn takes_properties(&self) -> bool {
        match &self.0 {
            Shape::Struct(_) | Shape::Array(None) => true,
            Shape::Array(Some(element)) => element.takes_properties(),
            _ => false,
        }
    }

    /// The fields of that struct, if the type spells them out.
    pub(super) fn spelt_fields(&self) -> Option<&[(String, TypeSpec)]> {
        match &self.0 {
            Shape::Struct(fields) => fields.as_deref(),
            Shape::Array(Some(element)) => element.spelt_fields(),
            _ => None,
        }
    }
}

impl fmt::Display for TypeSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Shape::Exact(data_type) => data_type.fmt(f),
            Shape::Any(class) => f.write_str(class.keyword()),
            Shape::AnyVarchar => f.write_str("varchar"),
            Shape::AnyChar => f.write_str("char"),
            Shape::AnyDecimal => f.write_str("decimal"),
            Shape::AnyTime => f.write_str("time"),
            Shape::AnyInterval => f.write_str("interval"),
            Shape::Array(None) => f.write_str("array"),
            Shape::Array(Some(element)) => write!(f, "array<{element}>"),
            Shape::Map(None) => f.write_str("map"),
            Shape::Map(Some(entry)) => write!(f, "map<{},{}>", entry.0, entry.1),
            Shape::Struct(None) => f.write_str("struct"),
            Shape::Struct(Some(fields)) => {
                f.write_str("struct<")?;
                for (index, (name, spec)) in fields.iter().enumerate() {
                    f.write_str(if index == 0 { "" } else { "," })?;
                    if !name.is_empty() && name.chars().all(parse::is_word_char) {
                        write!(f, "{name}:{spec}")?;
                    } else {
                        write!(f, "`{}`:{spec}", name.replace('`', "``"))?;
                    }
                }
                f.write_str(">")
            }
        }
    }
}
