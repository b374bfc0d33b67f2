//! YAML, and so JSON, as a tree that keeps the place and the text of every scalar.
//!
//! No scalar is given a type here: whether `no` or `1.10` is text depends on the key above it.

mod load;
mod syntax;
pub mod text;

use std::rc::Rc;

pub(super) use load::load;

use super::source::Span;

/// Cheap to clone: an alias shares the value of its anchor.
#[derive(Debug, Clone)]
pub(super) struct Node {
    pub span: Span,
    pub value: Value,
}

#[derive(Debug, Clone)]
pub(super) enum Value {
    /// Nothing was written, as after `key:`.
    Blank,
    /// A scalar without quotes.
    Plain(Rc<str>),
    /// A scalar that can only be text.
    Quoted(Rc<str>),
    List(Rc<[Node]>),
    /// With merge keys resolved, and no key twice.
    Map(Rc<[Entry]>),
}

#[derive(Debug, Clone)]
pub(super) struct Entry {
    pub key: Rc<str>,
    pub key_span: Span,
    pub value: Node,
}

impl Node {
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Plain(text) | Value::Quoted(text) => Some(text),
            Value::Blank | Value::List(_) | Value::Map(_) => None,
        }
    }

    pub fn plain(&self) -> Option<&str> {
        self.text().filter(|_| matches!(self.value, Value::Plain(_)))
    }

    pub fn entries(&self) -> Option<&[Entry]> {
        if let Value::Map(entries) = &self.value { Some(entries) } else { None }
    }

    /// The value of `key`, in any case, if this is a mapping that has it.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries()?.iter().find(|it| it.key.eq_ignore_ascii_case(key)).map(|it| &it.value)
    }

    pub(crate) fn is_blank(&self) -> bool {
        matches!(self.value, Value::Blank)
    }

    pub fn is_null(&self) -> bool {
        self.is_blank() || matches!(self.plain(), Some("~" | "null" | "Null" | "NULL"))
    }
}
