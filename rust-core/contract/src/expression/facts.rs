//! The values that an expression is given.

use std::collections::HashMap;

use cel::Context;
use cel::common::types::{
    CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString,
};
use cel::common::value::Val;
use serde_json::Value;

pub struct Fact<'v>(Box<dyn Val + 'v>);

/// The top-level names of a view, with their values.
pub struct Facts<'v>(Context<'v, 'v>);

impl<'v> Facts<'v> {
    pub fn of(all: impl IntoIterator<Item = (&'static str, Fact<'v>)>) -> Self {
        let mut context = Context::with_env(super::functions::environment().clone());
        all.into_iter().for_each(|(name, fact)| context.add_variable_as_val(name, fact.0));
        Self(context)
    }

    pub(super) fn context(&self) -> &Context<'v, 'v> {
        &self.0
    }
}

impl<'v> Fact<'v> {
    pub fn list<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self(Box::new(CelList::from(Vec::from_iter(items.into_iter().map(|it| it.into().0)))))
    }

    /// A field that is `None` is not known, and reading it is an error.
    pub fn record(fields: impl IntoIterator<Item = (&'v str, Option<Self>)>) -> Self {
        let known = fields.into_iter().filter_map(|(name, it)| Some((name.into(), it?.0)));
        Self(Box::new(CelMap::from(HashMap::<CelMapKey<'v>, _>::from_iter(known))))
    }
}

impl<'v> From<&'v str> for Fact<'v> {
    fn from(text: &'v str) -> Self {
        Self(Box::new(CelString::from(text)))
    }
}

impl<'v> From<&'v String> for Fact<'v> {
    fn from(text: &'v String) -> Self {
        text.as_str().into()
    }
}

impl From<String> for Fact<'_> {
    fn from(text: String) -> Self {
        Self(Box::new(CelString::from(text)))
    }
}

impl From<bool> for Fact<'_> {
    fn from(truth: bool) -> Self {
        Self(Box::new(CelBool::from(truth)))
    }
}

impl<'v> From<&'v Value> for Fact<'v> {
    fn from(value: &'v Value) -> Self {
        match value {
            Value::Null => Self(Box::new(CelNull)),
            Value::Bool(truth) => (*truth).into(),
            Value::Number(number) => Self(match number.as_i64() {
                Some(whole) => Box::new(CelInt::from(whole)),
                None => Box::new(CelDouble::from(number.as_f64().unwrap_or(f64::NAN))),
            }),
            Value::String(text) => text.into(),
            Value::Array(items) => Self::list(items),
            Value::Object(all) => {
                Self::record(all.iter().map(|(key, it)| (&**key, Some(it.into()))))
            }
        }
    }
}
