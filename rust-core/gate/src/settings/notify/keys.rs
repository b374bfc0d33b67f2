//! The entries of a `notifyConfig` file. A key that nothing asks for is a mistake.

use std::collections::{BTreeMap, BTreeSet};

use invaract_model::suggest;
use invaract_model::violation::Violation;

use crate::settings::{invalid, properties};

pub struct Keys {
    file: String,
    entries: BTreeMap<String, Entry>,
    asked: BTreeSet<String>,
    /// Each with its line, by which they are sorted.
    problems: Vec<(Option<usize>, Violation)>,
}

struct Entry {
    line: Option<usize>,
    value: String,
}

impl Keys {
    pub(crate) fn of_pairs(file: &str, pairs: impl IntoIterator<Item = (String, String)>) -> Self {
        let entries = pairs.into_iter().map(|(key, value)| (key, Entry { line: None, value }));
        Self {
            file: file.to_owned(),
            entries: entries.collect(),
            asked: BTreeSet::new(),
            problems: Vec::new(),
        }
    }

    pub fn of_file(file: &str, bytes: &[u8]) -> Result<Self, Vec<Violation>> {
        let mut keys = Self::of_pairs(file, []);
        for (line, entry) in properties::entries(&properties::decode(file, bytes)?) {
            if let Err(cause) = keys.add(line, &entry) {
                keys.note(Some(line), &cause, "Give each key once, on a line `key=value`.");
            }
        }
        Ok(keys)
    }

    fn add(&mut self, line: usize, entry: &str) -> Result<(), String> {
        let (key, value) =
            properties::split(entry).ok_or("there is no `=` between a key and a value")?;
        let (key, value) = (properties::unescape(key)?, properties::unescape(value)?);
        let first =
            self.entries.entry(key).or_insert(Entry { line: Some(line), value: value.clone() });
        if first.value == value {
            Ok(())
        } else {
            Err(format!("line {} gives this key another value", first.line.unwrap_or_default()))
        }
    }

    /// An empty value counts as none. Quotes round it are a habit from other formats, and no part of it.
    pub fn take(&mut self, key: &str) -> Option<String> {
        self.asked.insert(key.to_owned());
        let value = self.entries.get(key)?.value.as_str();
        let inside = |quote: char| value.strip_prefix(quote)?.strip_suffix(quote);
        let value = inside('"').or_else(|| inside('\'')).unwrap_or(value);
        Some(value.to_owned()).filter(|value| !value.is_empty())
    }

    pub(crate) fn require(&mut self, key: &str, fix: &str) -> Option<String> {
        let value = self.take(key);
        if value.is_none() {
            self.reject(key, "is required", fix);
        }
        value
    }

    /// Every entry whose key starts with `prefix`, under the rest of its key.
    pub(crate) fn take_under(&mut self, prefix: &str) -> BTreeMap<String, String> {
        let found: BTreeMap<String, String> = self
            .entries
            .iter()
            .filter_map(|(key, entry)| {
                Some((key.strip_prefix(prefix)?.to_owned(), entry.value.clone()))
            })
            .collect();
        self.asked.extend(found.keys().map(|rest| format!("{prefix}{rest}")));
        found
    }

    pub fn reject(&mut self, key: &str, cause: &str, fix: &str) {
        self.note(self.line(key), &format!("`{key}` {cause}"), fix);
    }

    pub fn origin(&self, key: &str) -> String {
        self.at(self.line(key))
    }

    /// Returns `read` if the file has no mistake.
    pub fn finish<T>(mut self, read: Option<T>) -> Result<T, Vec<Violation>> {
        let asked = std::mem::take(&mut self.asked);
        let known = || asked.iter().map(String::as_str).filter(|key| key.starts_with("sink."));
        for (key, entry) in std::mem::take(&mut self.entries) {
            if asked.contains(&key) {
                continue;
            }
            let nearest = suggest::nearest(&key, known()).unwrap_or_default();
            let is_slip = suggest::near_miss(&key, known()).is_some();
            // The stray half of a secret also reads as a key.
            let cause = if is_slip || key.starts_with("sink") {
                format!("`{key}` is not a key of these sinks")
            } else {
                "the key does not start with `sink.`".to_owned()
            };
            let fix = if key.ends_with(".class") && key.contains(".property.") {
                format!("List its name in a fan-out's `sinks`. The nearest key is `{nearest}`.")
            } else if is_slip {
                format!("Did you mean `{nearest}`?")
            } else {
                format!("The nearest key is `{nearest}`.")
            };
            self.note(entry.line, &cause, &fix);
        }
        self.problems.sort_by_key(|(line, _)| line.unwrap_or(usize::MAX));
        let problems: Vec<Violation> = self.problems.into_iter().map(|(_, it)| it).collect();
        read.filter(|_| problems.is_empty()).ok_or(problems)
    }

    fn line(&self, key: &str) -> Option<usize> {
        self.entries.get(key).and_then(|entry| entry.line)
    }

    fn at(&self, line: Option<usize>) -> String {
        line.map_or_else(|| self.file.clone(), |line| format!("{}:{line}", self.file))
    }

    fn note(&mut self, line: Option<usize>, cause: &str, fix: &str) {
        self.problems.push((line, invalid(format!("{}: {cause}", self.at(line)), fix)));
    }
}
