//! A plan's table as JSON, which is how recordings keep it and how tests change it.

use serde::Deserialize;
use serde_json::Value;

use super::packed::{TAG_BITS, Tag};

/// A number in a row is the index of a row, or at its start that of its class.
#[derive(Debug, Deserialize)]
pub struct Readable {
    classes: Vec<Class>,
    rows: Vec<Value>,
    #[serde(default)]
    replies: Vec<Value>,
}

#[derive(Debug, Deserialize)]
struct Class {
    name: String,
    kind: String,
    fields: Vec<String>,
}

impl Readable {
    /// The bytes that a shim would send.
    pub fn pack(&self) -> Vec<u8> {
        let header = |class: &Class| {
            let parts = [&class.name, &class.kind].into_iter().chain(&class.fields);
            Value::String(parts.map(String::as_str).collect::<Vec<_>>().join(";"))
        };
        let classes: Vec<Value> = self.classes.iter().map(header).collect();
        let mut out = Packer::default();
        let lists = [&classes, &self.rows, &self.replies].map(|items| out.list(items));
        let counts = [out.cells.len(), out.ends.len()];
        let words = lists.into_iter().chain(counts).chain(out.cells).chain(out.ends);
        words.flat_map(|word| (word as u32).to_le_bytes()).chain(out.text.bytes()).collect()
    }
}

#[derive(Default)]
struct Packer {
    cells: Vec<usize>,
    ends: Vec<usize>,
    text: String,
}

impl Packer {
    /// JSON's own depth limit bounds the recursion.
    fn value(&mut self, value: &Value) -> usize {
        match value {
            Value::Null => cell(Tag::Null, 0),
            Value::Bool(flag) => cell(Tag::Flag, u64::from(*flag)),
            Value::Number(row) => cell(Tag::Row, row.as_u64().unwrap_or(u64::MAX)),
            Value::String(text) => self.text(text),
            Value::Array(items) => self.list(items),
            Value::Object(entries) => {
                let pairs = entries.iter().flat_map(|(key, it)| [self.text(key), self.value(it)]);
                let items = pairs.collect();
                self.group(Tag::Map, items)
            }
        }
    }

    fn text(&mut self, text: &str) -> usize {
        self.text += text;
        self.ends.push(self.text.len());
        cell(Tag::Text, self.ends.len() as u64 - 1)
    }

    fn list(&mut self, items: &[Value]) -> usize {
        let items = items.iter().map(|item| self.value(item)).collect();
        self.group(Tag::List, items)
    }

    fn group(&mut self, tag: Tag, items: Vec<usize>) -> usize {
        let start = self.cells.len();
        self.cells.push(items.len());
        self.cells.extend(items);
        cell(tag, start as u64)
    }
}

fn cell(tag: Tag, number: u64) -> usize {
    (number.min((u32::MAX >> TAG_BITS).into()) << TAG_BITS) as usize | tag as usize
}
