//! What flows into a value and into each field of it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use invaract_model::types::{Column, DataType, MAX_TYPE_DEPTH, NameCase};

use super::Flow;

/// A value with more fields than this, at all depths, is traced as a whole.
const MAX_FIELDS: usize = 100_000;

/// An array is traced as its elements are, and a map as a whole.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Value {
    pub whole: Flow,
    /// Without them, whatever flows into the value may be in any field.
    fields: Option<Arc<Fields>>,
}

#[derive(Debug, PartialEq, Eq)]
struct Fields {
    /// What decides whether the struct is null.
    own: Flow,
    /// The names are keys of a [`NameCase`].
    by_name: BTreeMap<String, Value>,
    count: usize,
    depth: usize,
}

impl From<Flow> for Value {
    fn from(whole: Flow) -> Self {
        Self { whole, fields: None }
    }
}

impl Value {
    /// Fields that share a name are traced as one.
    pub(super) fn of_struct(own: Flow, fields: impl IntoIterator<Item = (String, Self)>) -> Self {
        let mut fields: Vec<(String, Self)> = fields.into_iter().collect();
        fields.sort_by(|one, other| one.0.cmp(&other.0));
        fields.dedup_by(|(name, value), (kept_name, kept)| {
            let is_repeat = name == kept_name;
            if is_repeat {
                *kept = Self::either([&*kept, value]);
            }
            is_repeat
        });
        let by_name = BTreeMap::from_iter(fields);
        let whole = Flow::merge(by_name.values().map(|field| &field.whole).chain([&own]));
        Self::new(whole.computed(), own, by_name)
    }

    fn new(whole: Flow, own: Flow, by_name: BTreeMap<String, Self>) -> Self {
        let nested = || by_name.values().filter_map(|field| field.fields.as_deref());
        let count = by_name.len() + nested().map(|it| it.count).sum::<usize>();
        let depth = 1 + nested().map(|it| it.depth).max().unwrap_or(0);
        let fits = count <= MAX_FIELDS && depth <= MAX_TYPE_DEPTH;
        Self { whole, fields: fits.then(|| Arc::new(Fields { own, by_name, count, depth })) }
    }

    pub(super) fn has_fields(&self) -> bool {
        self.fields.is_some()
    }

    pub(super) fn own(&self) -> &Flow {
        self.fields.as_ref().map_or(&self.whole, |fields| &fields.own)
    }

    pub fn field(&self, key: &str) -> Self {
        self.stated_field(key).cloned().unwrap_or_else(|| self.whole.computed().into())
    }

    pub fn stated_field(&self, key: &str) -> Option<&Self> {
        self.fields.as_ref()?.by_name.get(key)
    }

    pub(super) fn stated_fields(&self) -> impl Iterator<Item = (&String, &Self)> {
        self.fields.iter().flat_map(|fields| &fields.by_name)
    }

    /// A value that is one of these.
    pub(super) fn either<'v>(values: impl IntoIterator<Item = &'v Self>) -> Self {
        let values: Vec<&Self> = values.into_iter().collect();
        if let [only] = values.as_slice() {
            return (*only).clone();
        }
        let whole = Flow::merge(values.iter().map(|value| &value.whole));
        let names: BTreeSet<&String> =
            values.iter().flat_map(|value| value.stated_fields()).map(|(name, _)| name).collect();
        if names.is_empty() {
            return whole.into();
        }
        let field = |name: &String| {
            let fields: Vec<Self> = values.iter().map(|value| value.field(name)).collect();
            (name.clone(), Self::either(&fields))
        };
        let own = Flow::merge(values.iter().map(|value| value.own()));
        Self::new(whole, own, names.into_iter().map(field).collect())
    }

    pub(super) fn map(&self, change: &impl Fn(&Flow) -> Flow) -> Self {
        let Some(fields) = &self.fields else { return change(&self.whole).into() };
        let by_name = fields.by_name.iter().map(|(name, it)| (name.clone(), it.map(change)));
        Self::new(change(&self.whole), change(&fields.own), by_name.collect())
    }

    /// Adds a step that changes no value to each trail.
    pub(super) fn via(&self, step: impl FnOnce() -> String) -> Self {
        if !self.whole.is_marked() {
            return self.clone();
        }
        let step = step().into();
        self.map(&|flow| flow.via(&step))
    }

    /// A cast or a union lines fields up by position, and a write into a table may do so by name.
    pub(super) fn retyped(&self, from: &DataType, to: &DataType, case: NameCase) -> Self {
        let Some(fields) = self.fields.as_ref().filter(|_| from != to) else { return self.clone() };
        let Some((from, to)) = from.properties().zip(to.properties()) else {
            return self.whole.clone().into();
        };
        let by_name = to.iter().enumerate().map(|(position, new)| {
            let in_place = from.get(position);
            let elsewhere = || case.find(from, &new.name);
            let moved = in_place.is_none_or(|old| !case.same(&old.name, &new.name));
            let value = |old: &Column| {
                self.field(&case.key(&old.name)).retyped(&old.data_type, &new.data_type, case)
            };
            let olds = in_place.into_iter().chain(moved.then(elsewhere).flatten());
            (case.key(&new.name), Self::either(&olds.map(value).collect::<Vec<_>>()))
        });
        Self { whole: self.whole.clone(), ..Self::of_struct(fields.own.clone(), by_name) }
    }

    /// What flows into it, apart from the fields that are among `columns`.
    pub(super) fn beside(&self, columns: &[&Column], case: NameCase) -> Flow {
        let read: HashSet<_> = columns.iter().map(|it| case.borrowed_key(&it.name)).collect();
        let unread = self.stated_fields().filter(|(name, _)| !read.contains(name.as_str()));
        Flow::merge(unread.map(|(_, field)| &field.whole).chain([self.own()]))
    }
}
