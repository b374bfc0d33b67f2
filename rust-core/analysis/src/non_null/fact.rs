//! What is known about the nulls in one value.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use invaract_contract::Field;
use invaract_model::ir::ColumnId;
use invaract_model::types::{Column, MAX_TYPE_DEPTH, NameCase};

/// A column, or a field within one. The names are keys of a [`NameCase`].
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Path {
    pub column: ColumnId,
    pub fields: Vec<String>,
}

pub(super) type Paths = BTreeSet<Path>;

/// The default knows nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct NonNull {
    /// The value is not null provided that none of these is. `None` if nothing would prove it.
    pub(super) provided: Option<Paths>,
    /// The same for each field of a struct, or of the structs in an array, where that struct exists.
    fields: Option<Arc<BTreeMap<String, NonNull>>>,
    /// The value is the constant NULL, so that anything holds of its fields.
    always_null: bool,
    depth: usize,
}

impl NonNull {
    pub fn proved() -> Self {
        Self { provided: Some(Paths::new()), ..Self::default() }
    }

    pub(super) fn null() -> Self {
        Self { always_null: true, ..Self::default() }
    }

    /// A struct that exists.
    pub(crate) fn of_struct(fields: impl IntoIterator<Item = (String, NonNull)>) -> Self {
        let useful = |(_, fact): &(String, NonNull)| {
            *fact != Self::default() && fact.depth <= MAX_TYPE_DEPTH
        };
        let fields: BTreeMap<String, NonNull> = fields.into_iter().filter(useful).collect();
        let depth = fields.values().map(|fact| fact.depth + 1).max();
        Self {
            fields: depth.map(|_| Arc::new(fields)),
            depth: depth.unwrap_or(0),
            ..Self::proved()
        }
    }

    /// What a column's own type says.
    pub(crate) fn of_column(column: &Column, case: NameCase) -> Self {
        let nested = Self::of_columns(column.data_type.properties().unwrap_or_default(), case);
        if column.nullable { nested.or_null() } else { nested }
    }

    pub fn of_columns(columns: &[Column], case: NameCase) -> Self {
        Self::of_struct(
            columns.iter().map(|column| (case.key(&column.name), Self::of_column(column, case))),
        )
    }

    /// What a contract's fields promise.
    pub fn promised_by(fields: &[Field], case: NameCase) -> Self {
        Self::of_struct(fields.iter().map(|field| {
            let nested = Self::promised_by(&field.properties, case);
            (case.key(&field.name), if field.nullable { nested.or_null() } else { nested })
        }))
    }

    /// The field at this path is not null, and so neither is any struct on the way to it.
    pub(super) fn along(fields: &[String]) -> Self {
        fields
            .iter()
            .rev()
            .fold(Self::proved(), |inner, name| Self::of_struct([(name.clone(), inner)]))
    }

    pub fn is_proved(&self) -> bool {
        self.provided.as_ref().is_some_and(Paths::is_empty)
    }

    pub fn field(&self, key: &str) -> Self {
        if self.always_null {
            return Self { always_null: true, ..Self::proved() };
        }
        self.fields.as_ref().and_then(|fields| fields.get(key)).cloned().unwrap_or_default()
    }

    pub(crate) fn or_null(&self) -> Self {
        self.provided_that(None)
    }

    pub(super) fn provided_that(&self, provided: Option<Paths>) -> Self {
        Self { provided, ..self.clone() }
    }

    /// What holds of a value that is one or the other.
    pub fn meet(&self, other: &Self) -> Self {
        let provided = self.provided.as_ref().zip(other.provided.as_ref()).map(|(a, b)| a | b);
        match (self.always_null, other.always_null) {
            (true, _) => other.provided_that(provided),
            (_, true) => self.provided_that(provided),
            _ => self.map_fields(|key, fact| fact.meet(&other.field(key))).provided_that(provided),
        }
    }

    /// What holds of a value of which both are known.
    pub fn join(&self, other: &Self) -> Self {
        let provided = [&self.provided, &other.provided]
            .into_iter()
            .flatten()
            .min_by_key(|paths| paths.len())
            .cloned();
        if self.fields.is_none() || other.fields.is_none() {
            return if other.fields.is_none() { self } else { other }.provided_that(provided);
        }
        let keys = self.fields.iter().chain(&other.fields).flat_map(|fields| fields.keys());
        let keys: BTreeSet<&String> = keys.collect();
        Self::of_struct(
            keys.into_iter().map(|key| (key.clone(), self.field(key).join(&other.field(key)))),
        )
        .provided_that(provided)
    }

    /// What holds where none of `present` is null.
    pub(super) fn given(&self, present: &Paths) -> Self {
        let provided = self.provided.as_ref().map(|paths| paths - present);
        self.map_fields(|_, fact| fact.given(present)).provided_that(provided)
    }

    /// Drops the provisos, whose columns mean nothing outside the operator that reads them.
    pub(super) fn settled(&self) -> Self {
        self.map_fields(|_, fact| fact.settled())
            .provided_that(self.provided.clone().filter(Paths::is_empty))
    }

    /// Keeps the value's own fact, and those of the fields that `keep` picks.
    pub fn keeping(&self, keep: impl Fn(&str) -> bool) -> Self {
        self.map_fields(|key, fact| if keep(key) { fact.clone() } else { Self::default() })
    }

    fn map_fields(&self, change: impl Fn(&str, &Self) -> Self) -> Self {
        let Some(fields) = &self.fields else { return self.clone() };
        Self::of_struct(fields.iter().map(|(key, fact)| (key.clone(), change(key, fact))))
            .provided_that(self.provided.clone())
    }
}
