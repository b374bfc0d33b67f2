//! A tree that keeps the order of its keys and the digits of its numbers, to be written as JSON or YAML.

use serde::ser::{Error, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Scalar;
use crate::yaml::text;

pub enum Json {
    /// A key that is not written.
    Absent,
    Value(Value),
    Digits(String),
    List(Vec<Json>),
    Object(Vec<(String, Json)>),
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Absent => serializer.serialize_none(),
            Self::Value(value) => value.serialize(serializer),
            Self::Digits(digits) => {
                RawValue::from_string(digits.clone()).map_err(Error::custom)?.serialize(serializer)
            }
            Self::List(items) => serializer.collect_seq(items),
            Self::Object(entries) => serializer.collect_map(entries.iter().map(|(k, v)| (k, v))),
        }
    }
}

impl Json {
    /// Leaves out the entries that are absent.
    pub fn object<'k>(entries: impl IntoIterator<Item = (&'k str, Self)>) -> Self {
        let present = entries.into_iter().filter(|(_, it)| !matches!(it, Self::Absent));
        Self::Object(present.map(|(key, it)| (key.to_owned(), it)).collect())
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(items.into_iter().collect()).unless_empty()
    }

    pub fn to_yaml(&self) -> String {
        self.lines().into_iter().map(|line| line + "\n").collect()
    }

    fn lines(&self) -> Vec<String> {
        let indented = |lines: Vec<String>| lines.into_iter().map(|it| format!("  {it}"));
        let entry = |(key, it): &(String, Self)| match it.on_one_line() {
            Some(line) => vec![format!("{}: {line}", text::scalar(key))],
            None => [format!("{}:", text::scalar(key))]
                .into_iter()
                .chain(indented(it.lines()))
                .collect(),
        };
        let item = |it: &Self| {
            let marks = ["- "].into_iter().chain(std::iter::repeat("  "));
            Vec::from_iter(marks.zip(it.lines()).map(|(mark, line)| format!("{mark}{line}")))
        };
        match (self.on_one_line(), self) {
            (None, Self::Object(entries)) => entries.iter().flat_map(entry).collect(),
            (None, Self::List(items)) => items.iter().flat_map(item).collect(),
            (line, _) => Vec::from_iter(line),
        }
    }

    fn on_one_line(&self) -> Option<String> {
        match self {
            Self::Absent => Some("null".to_owned()),
            Self::Value(Value::String(it)) => Some(text::scalar(it)),
            Self::Value(other) => Some(text::printable(&other.to_string())),
            Self::Digits(digits) => Some(digits.clone()),
            Self::List(items) => Some(format!(
                "[{}]",
                items.iter().map(Self::on_one_line).collect::<Option<Vec<_>>>()?.join(", ")
            )),
            Self::Object(entries) => entries.is_empty().then(|| "{}".to_owned()),
        }
    }

    pub fn unless_empty(self) -> Self {
        match &self {
            Self::List(items) if items.is_empty() => Self::Absent,
            Self::Object(entries) if entries.is_empty() => Self::Absent,
            _ => self,
        }
    }
}

pub fn value(value: impl Into<Value>) -> Json {
    match value.into() {
        Value::Null => Json::Absent,
        value => Json::Value(value),
    }
}

pub fn names(names: &[String]) -> Json {
    Json::List(names.iter().map(|name| value(name.as_str())).collect()).unless_empty()
}

pub fn scalar(scalar: &Scalar) -> Json {
    match scalar {
        Scalar::Number(digits) => Json::Digits(digits.clone()),
        Scalar::Text(text) => value(text.as_str()),
        Scalar::Bool(truth) => value(*truth),
    }
}
