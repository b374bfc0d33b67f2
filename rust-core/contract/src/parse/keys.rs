//! Matches the keys of a mapping with those that the format defines.

use super::{Reader, values};
use crate::diagnostic::{Code, Problem};
use crate::model::Spanned;
use crate::source::Span;
use crate::wording::{did_you_mean, near_miss, quoted, suggestion};
use crate::yaml::{Entry, Node};

/// The entries of one mapping, under the format's spelling of their keys.
pub(crate) struct Keys<'n> {
    /// What the mapping is, such as "this field".
    owner: &'n str,
    span: Span,
    found: Vec<(&'static str, &'n Entry)>,
}

impl<'n> Keys<'n> {
    pub fn entry(&self, key: &str) -> Option<&'n Entry> {
        self.found.iter().find(|(name, _)| *name == key).map(|(_, entry)| *entry)
    }

    pub fn get(&self, key: &str) -> Option<&'n Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// The entry of `key`, unless it is missing or null.
    pub fn set(&self, key: &str) -> Option<&'n Entry> {
        self.entry(key).filter(|entry| !entry.value.is_null())
    }
}

pub(super) fn is_custom(word: &str) -> bool {
    word.starts_with("x-") || word.starts_with("X-")
}

impl Reader<'_> {
    /// Reads a mapping that may hold only `known` and `x-` keys. `at` is its JSON pointer.
    pub(super) fn keys<'n>(
        &mut self,
        node: &'n Node,
        owner: &'n str,
        at: &str,
        known: &[&'static str],
    ) -> Option<Keys<'n>> {
        let entries = self.mapping(node, &format!("the keys of {owner}"))?;
        let (keys, others) = self
            .known_keys(node, entries, owner, known, |key| near_miss(key, known.iter().copied()));
        for entry in others {
            if is_custom(&entry.key) {
                let (key, value) = values::kept_entry(entry);
                self.custom_keys.entry(at.to_owned()).or_default().insert(key, value);
                continue;
            }
            let is_torn_off = !self.source.after(entry.key_span.end).starts_with([':', ' ']);
            let help = if entry.value.is_blank() && is_torn_off {
                Some("inside `{…}`, put a value that holds a comma in quotes".to_owned())
            } else {
                suggestion(&entry.key, known.iter().copied())
            };
            self.report(unknown_key(entry, owner).maybe_help(help));
        }
        Some(keys)
    }

    /// Splits `entries` into the `known` ones and the rest. A key that `misspelt` recognises is
    /// reported and then read as the one that was meant, so that it is not also called missing.
    pub(crate) fn known_keys<'n>(
        &mut self,
        node: &Node,
        entries: &'n [Entry],
        owner: &'n str,
        known: &[&'static str],
        misspelt: impl Fn(&str) -> Option<&'static str>,
    ) -> (Keys<'n>, Vec<&'n Entry>) {
        let mut keys = Keys { owner, span: node.span, found: Vec::new() };
        let mut guessed = Vec::new();
        let mut others = Vec::new();
        for entry in entries {
            if let Some(name) = known.iter().find(|it| it.eq_ignore_ascii_case(&entry.key)) {
                match keys.entry(name) {
                    Some(first) => self.repeated_key(entry, first),
                    None => keys.found.push((name, entry)),
                }
            } else if !is_custom(&entry.key)
                && let Some(meant) = misspelt(&entry.key)
            {
                self.report(unknown_key(entry, owner).help(did_you_mean(meant)));
                guessed.push((meant, entry));
            } else {
                others.push(entry);
            }
        }
        keys.found.extend(guessed);
        (keys, others)
    }

    pub(super) fn repeated_key(&mut self, entry: &Entry, first: &Entry) {
        let (key, first_key) = (quoted(&entry.key), quoted(&first.key));
        let line = self.line(first.key_span);
        let message = format!("{key} is the same key as {first_key} on line {line}");
        self.report(Problem::error(Code::Duplicate, entry.key_span, message));
    }

    pub fn present<'n>(&mut self, keys: &Keys<'n>, key: &str) -> Option<&'n Node> {
        keys.get(key).or_else(|| {
            let message = format!("{} has no `{key}`", keys.owner);
            self.fail(Problem::error(Code::MissingKey, keys.span, message))
        })
    }

    /// As [`Self::present`], for a key where an unquoted `null` is not text.
    pub fn required<'n>(&mut self, keys: &Keys<'n>, key: &str) -> Option<&'n Node> {
        let node = self.present(keys, key)?;
        if node.is_null() {
            let message = format!("`{key}` needs a value");
            return self.fail(Problem::error(Code::MissingKey, node.span, message));
        }
        Some(node)
    }

    /// Reads a key that may be left out or null.
    pub(super) fn optional<'n, T>(
        &mut self,
        keys: &Keys<'n>,
        key: &str,
        read: impl FnOnce(&mut Self, &'n Node) -> Option<T>,
    ) -> Option<T> {
        let node = keys.get(key)?;
        if node.is_blank() && key != "description" {
            let message = format!("`{key}` has no value, so it counts as left out");
            self.report(Problem::warning(Code::NoEffect, node.span, message));
        }
        if node.is_null() { None } else { read(self, node) }
    }

    /// As [`Self::optional`], with the line of the key.
    pub(super) fn optional_stated<'n, T>(
        &mut self,
        keys: &Keys<'n>,
        key: &str,
        read: impl FnOnce(&mut Self, &'n Node) -> Option<T>,
    ) -> Option<Spanned<T>> {
        let value = self.optional(keys, key, read)?;
        Some(Spanned { value, line: self.line(keys.entry(key)?.key_span) })
    }

    /// The `type` of a rule or a constraint, which decides what its other keys are.
    pub(super) fn type_key<'n>(&mut self, node: &'n Node, owner: &str) -> Option<&'n Node> {
        let entries = self.mapping(node, &format!("the keys of {owner}, such as `type`"))?;
        let misspelt = || entries.iter().find(|it| near_miss(&it.key, ["type"]).is_some());
        node.get("type").or_else(|| Some(&misspelt()?.value)).or_else(|| {
            self.fail(Problem::error(Code::MissingKey, node.span, format!("{owner} has no `type`")))
        })
    }
}

fn unknown_key(entry: &Entry, owner: &str) -> Problem {
    let message = format!("unknown key {} in {owner}", quoted(&entry.key));
    Problem::error(Code::UnknownKey, entry.key_span, message)
}
