//! Changes to what a contract keeps and does not enforce.

use std::collections::{BTreeMap, BTreeSet};

use super::{Comparison, Effect, Place};
use crate::{Contract, Field};

impl Comparison<'_> {
    pub(super) fn notes(&mut self, top: &Place) {
        let (old, new) = (kept(self.old), kept(self.new));
        for path in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            self.value(&top.key(path), old.get(path), new.get(path), Effect::DESCRIPTIVE);
        }
        let texts = |it: &Contract| -> BTreeSet<String> {
            it.unchecked.iter().map(|clause| clause.text.clone()).collect()
        };
        let (old, new, place) = (texts(self.old), texts(self.new), top.key("unchecked"));
        for text in old.symmetric_difference(&new) {
            self.value(&place, old.get(text), new.get(text), Effect::DESCRIPTIVE);
        }
    }
}

/// Extensions and `x-` keys as JSON, by their paths.
fn kept(contract: &Contract) -> BTreeMap<String, String> {
    let custom = contract.custom_keys.iter().map(|(pointer, keys)| (path(contract, pointer), keys));
    custom
        .chain([("extensions".to_owned(), &contract.extensions)])
        .flat_map(|(path, keys)| {
            keys.iter().map(move |(key, value)| (format!("{path}.{key}"), value.to_string()))
        })
        .collect()
}

/// A JSON pointer with names for its positions, so that an item which only moves has not changed.
fn path(contract: &Contract, pointer: &str) -> String {
    let (mut steps, mut names) = (Vec::new(), Vec::new());
    let mut fields: &[Field] = &[];
    let mut segments = pointer.split('/').skip(1).peekable();
    while let Some(key) = segments.next() {
        let position = segments.next_if(|it| it.parse::<usize>().is_ok());
        match (key, position.and_then(|it| it.parse::<usize>().ok())) {
            ("inputs" | "outputs", Some(at)) => {
                let all = if key == "inputs" { &contract.inputs } else { &contract.outputs };
                steps.extend(all.get(at).map(|it| format!("{key}[{}]", it.name)));
                fields = all.get(at).map_or(&[], |it| &it.fields);
            }
            ("fields" | "properties", Some(at)) => {
                names.extend(fields.get(at).map(|it| it.name.as_str()));
                fields = fields.get(at).map_or(&[], |it| &it.properties);
                steps.pop();
                steps.push(format!("fields[{}]", names.join(".")));
            }
            // Rules and constraints have no names.
            (_, Some(at)) => steps.push(format!("{key}[{at}]")),
            (_, None) => steps.push(key.to_owned()),
        }
    }
    steps.join(".")
}
