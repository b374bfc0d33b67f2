//! Reads a node as the kind of value that its key takes.

use std::str::FromStr;

use serde_json::{Map, Value as Json};

use super::Reader;
use crate::diagnostic::{Code, Problem};
use crate::secrets::conceal;
use crate::wording::{is_invisible, quoted, suggestion};
use crate::yaml::{Entry, Node, Value};

impl Reader<'_> {
    pub(super) fn mismatch<T>(&mut self, node: &Node, expected: &str) -> Option<T> {
        let found = match &node.value {
            Value::Blank => "nothing".to_owned(),
            Value::Plain(text) | Value::Quoted(text) => quoted(text),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "a mapping".to_owned(),
        };
        let help = (node.entries().is_some() && expected.starts_with("a list"))
            .then(|| "start each item with `- `".to_owned());
        let message = format!("expected {expected}, found {found}");
        self.fail(Problem::error(Code::InvalidValue, node.span, message).maybe_help(help))
    }

    pub fn mapping<'n>(&mut self, node: &'n Node, expected: &str) -> Option<&'n [Entry]> {
        node.entries().or_else(|| self.mismatch(node, expected))
    }

    pub fn list<'n>(&mut self, node: &'n Node, expected: &str) -> Option<&'n [Node]> {
        match &node.value {
            Value::List(items) => Some(items),
            _ => self.mismatch(node, expected),
        }
    }

    /// Any scalar, as it was written: `no`, `null` and `1.10` are text here.
    pub fn text(&mut self, node: &Node) -> Option<String> {
        node.text().map(str::to_owned).or_else(|| self.mismatch(node, "text"))
    }

    /// Text that has to match something, so that a stray character in it would go unseen.
    pub(crate) fn exact_text(&mut self, node: &Node) -> Option<String> {
        let text = self.text(node)?;
        let (message, help) = if node.plain().is_some() && text.starts_with(['“', '„', '‘']) {
            ("is in typographic quotes, which YAML takes as part of it", "use straight quotes")
        } else if node.plain().is_some() && text.trim_matches(is_invisible) != text {
            ("starts or ends with a no-break or zero-width space", "remove that character")
        } else {
            return Some(text);
        };
        let message = format!("{} {message}", quoted(&text));
        self.fail(Problem::error(Code::InvalidValue, node.span, message).help(help))
    }

    /// Text that is not empty, without the spaces round it.
    pub fn name(&mut self, node: &Node) -> Option<String> {
        let text = self.exact_text(node)?;
        if text.trim().is_empty() {
            return self.fail(Problem::error(
                Code::InvalidValue,
                node.span,
                "this cannot be empty",
            ));
        }
        Some(text.trim().to_owned())
    }

    pub(crate) fn lower_name(&mut self, node: &Node) -> Option<String> {
        self.name(node).map(|name| name.to_lowercase())
    }

    /// A list of names, or one name by itself, each with its node.
    pub(super) fn name_nodes<'n>(&mut self, node: &'n Node) -> Option<Vec<(String, &'n Node)>> {
        let items = match node.text() {
            Some(text) if !text.contains(',') => std::slice::from_ref(node),
            _ => self.list(node, "a list such as `[a, b]`")?,
        };
        let names: Vec<_> = items.iter().filter_map(|it| Some((self.name(it)?, it))).collect();
        (names.len() == items.len()).then_some(names)
    }

    pub fn names(&mut self, node: &Node) -> Option<Vec<String>> {
        Some(self.name_nodes(node)?.into_iter().map(|(name, _)| name).collect())
    }

    pub fn flag(&mut self, node: &Node) -> Option<bool> {
        match node.text().map(|text| text.trim().to_lowercase()).as_deref() {
            Some("true" | "yes" | "on") => Some(true),
            Some("false" | "no" | "off") => Some(false),
            _ => self.mismatch(node, "`true` or `false`"),
        }
    }

    pub fn count(&mut self, node: &Node) -> Option<u64> {
        whole_number(node).or_else(|| self.mismatch(node, "a whole number of 0 or more"))
    }

    /// One of `choices`, in any case.
    pub fn keyword<T: Copy>(
        &mut self,
        node: &Node,
        what: &str,
        choices: &[(&str, T)],
    ) -> Option<T> {
        let word = self.name(node)?;
        let choice = choices.iter().find(|(keyword, _)| keyword.eq_ignore_ascii_case(&word));
        choice.map(|(_, value)| *value).or_else(|| {
            let help = suggestion(&word, choices.iter().map(|(keyword, _)| *keyword));
            let message = format!("unknown {what} {}", quoted(&word));
            self.fail(Problem::error(Code::InvalidValue, node.span, message).maybe_help(help))
        })
    }
}

/// Tools that hold every number as a float write 5 as `5.0`.
pub(crate) fn whole_number<T: FromStr>(node: &Node) -> Option<T> {
    let text = node.text()?.trim();
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}

pub(super) fn kept_entries<'n>(entries: impl IntoIterator<Item = &'n Entry>) -> Map<String, Json> {
    entries.into_iter().map(kept_entry).collect()
}

/// An entry that the format does not define, as JSON. It goes into events, and it may be the
/// anchor of a location, so it loses any credential.
pub(super) fn kept_entry(entry: &Entry) -> (String, Json) {
    (conceal(&entry.key).into_owned(), kept(&entry.value))
}

fn kept(node: &Node) -> Json {
    match &node.value {
        Value::Blank => Json::Null,
        Value::Plain(_) if node.is_null() => Json::Null,
        Value::Plain(text) if text.eq_ignore_ascii_case("true") => true.into(),
        Value::Plain(text) if text.eq_ignore_ascii_case("false") => false.into(),
        Value::Plain(text) => match text.parse::<serde_json::Number>() {
            // `1.10` stays text, as the number would be written `1.1`.
            Ok(number) if number.to_string() == **text => number.into(),
            _ => conceal(text).into(),
        },
        Value::Quoted(text) => conceal(text).into(),
        Value::List(items) => items.iter().map(kept).collect(),
        Value::Map(entries) => kept_entries(entries.iter()).into(),
    }
}
