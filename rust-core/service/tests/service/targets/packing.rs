//! Packs a recorded plan, which is JSON, as a shim does. `wire/packed.rs` in the Spark crate has the form.

use serde_json::Value;

const TAG_BITS: u32 = 3;

enum Tag {
    Null,
    Flag,
    Node,
    Text,
    List,
    Map,
}

/// The bytes that a shim would send for a recorded request.
pub fn to_wire(request: &Value) -> Vec<u8> {
    let (request, plan) = split(request.clone());
    [serde_json::to_vec(&request).unwrap(), plan].join(&0)
}

/// Takes the plan out of a recorded request, and packs it. A plan of the wrong form gives no bytes.
pub fn split(mut request: Value) -> (Value, Vec<u8>) {
    let plan = request.get_mut("check").and_then(|it| it.as_object_mut()?.remove("plan"));
    (request, plan.as_ref().and_then(pack).unwrap_or_default())
}

/// A number in a node is the index of a node, or at its start that of its class.
pub fn pack(plan: &Value) -> Option<Vec<u8>> {
    let header = |class: &Value| {
        let parts = [&class["name"], &class["kind"]].into_iter().chain(class["fields"].as_array()?);
        Some(Value::String(parts.map(Value::as_str).collect::<Option<Vec<_>>>()?.join(";")))
    };
    let classes = plan["classes"].as_array()?.iter().map(header).collect::<Option<_>>()?;
    let mut out = Packer::default();
    let lists = [&classes, plan["nodes"].as_array()?, plan["replies"].as_array()?];
    let lists = lists.map(|items| out.list(items));
    let counts = [out.cells.len(), out.ends.len()];
    let mut bytes = Vec::new();
    for word in [&lists[..], &counts, &out.cells, &out.ends].concat() {
        bytes.extend_from_slice(&(word as u32).to_le_bytes());
    }
    bytes.extend_from_slice(out.text.as_bytes());
    Some(bytes)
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
            Value::Number(row) => cell(Tag::Node, row.as_u64().unwrap_or(u64::MAX)),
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
