//! Keeps account of what an ODCS file says and no check looks at.

use std::collections::{BTreeMap, BTreeSet};

use super::{Odcs, is_unset};
use crate::model::Unchecked;
use crate::parse::Keys;
use crate::source::Span;
use crate::wording::{near_miss, quoted};
use crate::yaml::{Entry, Node, Value};

/// How many columns one entry names.
const SHOWN_COLUMNS: usize = 12;

/// The keys that the standard defines for one kind of mapping, with spaces between them.
pub(super) struct Level {
    pub mapped: &'static str,
    /// Those that promise something of the data.
    pub claims: &'static str,
    /// Those that only describe it.
    pub prose: &'static str,
}

#[derive(Default)]
pub(super) struct Unmapped {
    /// The output that is being read.
    pub output: Option<String>,
    /// The path of the property that is being read.
    pub column: Option<String>,
    /// By output and clause, the first line and the columns.
    clauses: BTreeMap<(Option<String>, String), (u32, Vec<String>)>,
    prose: BTreeSet<&'static str>,
    first_prose_line: Option<u32>,
}

impl Unmapped {
    /// In the order of the file.
    pub fn into_list(self) -> Vec<Unchecked> {
        let entry =
            |((output, clause), (line, columns)): ((Option<String>, String), (u32, Vec<_>))| {
                let of = output.as_ref().map(|it| format!(" of output {}", quoted(it)));
                let (shown, more) = columns.split_at(columns.len().min(SHOWN_COLUMNS));
                let shown: Vec<String> = shown.iter().map(|it: &String| quoted(it)).collect();
                let columns = match (shown.join(", "), more.len()) {
                    (shown, _) if shown.is_empty() => shown,
                    (shown, 0) => format!(" ({shown})"),
                    (shown, more) => format!(" ({shown} and {more} more)"),
                };
                let text = format!("{clause}{}{columns} is not checked", of.unwrap_or_default());
                Unchecked { line, output, text }
            };
        let mut list: Vec<Unchecked> = self.clauses.into_iter().map(entry).collect();
        list.sort_by_key(|it| it.line);
        let keys: Vec<String> = self.prose.into_iter().map(quoted).collect();
        list.extend(self.first_prose_line.map(|line| Unchecked {
            line,
            output: None,
            text: format!("what only describes the data is not checked: {}", keys.join(", ")),
        }));
        list
    }
}

impl Odcs<'_> {
    /// Reads a mapping, and lists each of its keys that is not a mapped one.
    pub(super) fn keys<'n>(
        &mut self,
        node: &'n Node,
        owner: &'n str,
        level: &Level,
    ) -> Option<Keys<'n>> {
        let entries = self.reader.mapping(node, &format!("the keys of {owner}"))?;
        let words = |text: &'static str| text.split_whitespace();
        let known: Vec<_> =
            [level.mapped, level.claims, level.prose].into_iter().flat_map(words).collect();
        // A slip in any other key switches no check off.
        let misspelt = |key: &str| {
            near_miss(key, known.iter().copied())
                .filter(|meant| words(level.mapped).any(|it| it == *meant))
        };
        let (keys, others) = self.reader.known_keys(node, entries, owner, &known, misspelt);
        for entry in words(level.claims).filter_map(|key| keys.entry(key)).chain(others) {
            self.skip_entry(entry);
        }
        for key in words(level.prose) {
            let Some(entry) = keys.entry(key).filter(|it| says_something(&it.value)) else {
                continue;
            };
            self.unmapped.first_prose_line.get_or_insert(self.reader.line(entry.key_span));
            self.unmapped.prose.insert(key);
        }
        Some(keys)
    }

    /// Names the key alone, as its value may be a credential.
    pub(super) fn skip_entry(&mut self, entry: &Entry) {
        if says_something(&entry.value) {
            self.skip(entry.key_span, quoted(&entry.key));
        }
    }

    /// Lists `clause`, such as "`unique`", for the output and the property that are being read.
    pub(super) fn skip(&mut self, span: Span, clause: impl Into<String>) {
        let Unmapped { output, column, clauses, .. } = &mut self.unmapped;
        let first = (self.reader.line(span), Vec::new());
        let (_, columns) = clauses.entry((output.clone(), clause.into())).or_insert(first);
        if columns.last() != column.as_ref() {
            columns.extend(column.clone());
        }
    }
}

/// Exporters spell out every default: `unique: false`, `primaryKeyPosition: -1`, `tags: []`.
fn says_something(node: &Node) -> bool {
    match &node.value {
        Value::List(items) => !items.is_empty(),
        Value::Map(entries) => !entries.is_empty(),
        _ => {
            let is_default = |text: &str| text == "-1" || text.eq_ignore_ascii_case("false");
            !is_unset(node) && !node.text().is_some_and(is_default)
        }
    }
}
