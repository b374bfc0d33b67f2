//! Turns a recording of tests/verdicts back into the requests that Spark's shim sent.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
pub struct Recording {
    /// Each is its full name, its kind and its fields, with `;` between them.
    classes: BTreeMap<String, String>,
    shared: HashMap<String, Value>,
    pub statements: Vec<Statement>,
}

#[derive(Deserialize)]
pub struct Statement {
    pub sql: String,
    /// The shim can ask for several checks of one statement.
    pub checks: Vec<Check>,
}

#[derive(Deserialize)]
pub struct Check {
    request: String,
    replies: Vec<Value>,
    operators: Vec<Value>,
}

impl Recording {
    pub fn read(suite: &str) -> Self {
        let file = super::suite::folder().join(format!("{suite}.json"));
        let text = std::fs::read(file).expect("a suite has no recording: run `make record`");
        serde_json::from_slice(&text).unwrap()
    }

    pub fn request(&self, check: &Check) -> Value {
        let nodes = vec![Value::Null; check.operators.len()];
        let mut plan = FlatPlan { recording: self, nodes, shared: HashMap::new() };
        for (index, operator) in check.operators.iter().enumerate() {
            plan.nodes[index] = if operator.is_null() { Value::Null } else { plan.node(operator) };
        }
        let replies: Value = check.replies.iter().map(|it| plan.value(it)).collect();
        let class = |header: &String| {
            let parts: Vec<&str> = header.split(';').collect();
            json!({"name": parts[0], "kind": parts[1], "fields": parts[2..]})
        };
        let classes: Value = self.classes.values().map(class).collect();
        let mut request = self.shared[&check.request].clone();
        request["plan"] = json!({"classes": classes, "nodes": plan.nodes, "replies": replies});
        request
    }
}

struct FlatPlan<'a> {
    recording: &'a Recording,
    nodes: Vec<Value>,
    /// The index of each shared object that this plan has used.
    shared: HashMap<&'a str, Value>,
}

impl<'a> FlatPlan<'a> {
    fn node(&mut self, object: &'a Value) -> Value {
        let (class, fields) = object.as_object().unwrap().iter().next().unwrap();
        let class = self.recording.classes.keys().position(|it| it == class).unwrap();
        let fields = fields.as_array().unwrap().iter().map(|it| self.value(it));
        [json!(class)].into_iter().chain(fields).collect()
    }

    fn value(&mut self, value: &'a Value) -> Value {
        match value {
            Value::String(name) if name.starts_with('@') => self.reference(name),
            Value::Array(items) => items.iter().map(|it| self.value(it)).collect(),
            Value::Object(object) => match object.get("map").and_then(Value::as_object) {
                Some(map) => map.iter().map(|(key, it)| (key, self.value(it))).collect(),
                None => {
                    let node = self.node(value);
                    self.nodes.push(node);
                    json!(self.nodes.len() - 1)
                }
            },
            plain => plain.clone(),
        }
    }

    fn reference(&mut self, name: &'a str) -> Value {
        if let Ok(operator) = name[1..].parse::<usize>() {
            return json!(operator);
        }
        if !self.shared.contains_key(name) {
            let index = self.value(&self.recording.shared[name]);
            self.shared.insert(name, index);
        }
        self.shared[name].clone()
    }
}
