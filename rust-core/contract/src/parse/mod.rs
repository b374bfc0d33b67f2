//! Validates the YAML tree into a [`Contract`].
//!
//! A function that gives `None` has reported why, and its caller goes on to the other keys, so
//! that one reading finds every problem. What is built after an error is never handed out.

mod allowances;
mod bigquery;
mod constraint;
mod dataset;
mod expression;
mod field;
pub(super) mod java_regex;
mod json_schema;
mod keys;
mod location;
mod names;
mod policy;
mod policy_schema;
mod rule;
mod values;
mod waiver;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) use constraint::is_empty_range;
pub(super) use field::Siblings;
pub use json_schema::json_schema;
pub(super) use keys::Keys;
pub(super) use names::Names;
pub use policy_schema::policy_schema;
use serde_json::{Map, Value};
pub(super) use values::whole_number;

use super::diagnostic::{Code, Problem, Problems};
use super::model::{Contract, Spanned};
use super::source::{Source, Span};
use super::wording::{did_you_mean, is_invisible, near_miss, quoted};
use super::yaml::{Entry, Node};
use crate::{RuleTypes, Side};

const KEYS: &[&str] = &["id", "version", "status", "inputs", "outputs", "rules", "extensions"];

/// Each word, and whether it only warns.
const ENFORCEMENT: [(&str, bool); 2] = [("enforce", false), ("warn", true)];

/// Words in their own right that are spelt nearly like one of [`KEYS`].
const ORDINARY_WORDS: &[&str] =
    &["roles", "routes", "uid", "cid", "pid", "ip", "stats", "states", "person", "session"];

/// Keys that bind only under a dataset.
const CHECK_KEYS: &str = "schema fields constraints saveMode derivedFrom location additionalFields irreversibleRemoval allowLossyCasts allowByPosition writtenBy";

pub(super) struct Reader<'a> {
    rule_types: RuleTypes<'a>,
    source: &'a Source,
    env: &'a dyn Fn(&str) -> Option<String>,
    problems: &'a mut Problems,
    custom_keys: BTreeMap<String, Map<String, Value>>,
    inputs: Names,
    outputs: Names,
    output_locations: Names,
    /// The sensitivity tags of input fields, in lower case.
    input_tags: Names,
    /// Set while it reads the rules that this file adds to every contract.
    policy_file: Option<Arc<str>>,
    /// How many more names may be compared in search of suggestions, which is quadratic work.
    suggestion_budget: usize,
    /// How many more bytes variables may add to locations.
    expansion_budget: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        rule_types: RuleTypes<'a>,
        source: &'a Source,
        env: &'a dyn Fn(&str) -> Option<String>,
        problems: &'a mut Problems,
    ) -> Self {
        Self {
            rule_types,
            source,
            env,
            problems,
            custom_keys: BTreeMap::new(),
            inputs: Names::default(),
            outputs: Names::default(),
            output_locations: Names::default(),
            input_tags: Names::default(),
            policy_file: None,
            suggestion_budget: 200_000,
            expansion_budget: location::MAX_EXPANSION_BYTES,
        }
    }

    pub(super) fn contract(mut self, file: &str, root: &Node) -> Option<Contract> {
        let Some(entries) = root.entries() else {
            let message = if root.is_blank() { "the file is empty" } else { "this is no contract" };
            let problem = Problem::error(Code::InvalidValue, root.span, message);
            return self
                .fail(problem.help("a contract has the keys `id`, `version` and `outputs`"));
        };
        if let Some(problem) = crate::foreign::recognise(root) {
            return self.fail(problem);
        }
        let (keys, mut others) = self.known_keys(root, entries, "the contract", KEYS, |key| {
            let is_word = ORDINARY_WORDS.iter().any(|word| word.eq_ignore_ascii_case(key));
            near_miss(key, KEYS.iter().copied()).filter(|_| !is_word)
        });
        let id = self.required(&keys, "id").and_then(|node| self.name(node));
        let version = self.required(&keys, "version").and_then(|node| self.version(node));
        let status = self.optional(&keys, "status", Self::lower_name);
        let inputs = self.optional(&keys, "inputs", |it, node| it.datasets(node, Side::Input));
        let outputs =
            self.required(&keys, "outputs").and_then(|node| self.datasets(node, Side::Output));
        let rules = self.optional(&keys, "rules", Self::rules);
        let only_warns = self.only_warns(&mut others);
        let scratch = self.allowance(allowances::SCRATCH, &mut others, Self::location);
        let trusted_steps = self.allowance(allowances::TRUSTED_STEPS, &mut others, Self::name);
        let extensions = self.extensions(&keys, &others);
        Some(Contract {
            file: file.to_owned(),
            id: id?,
            version: version?,
            line: self.line(keys.entry("id")?.key_span),
            status,
            only_warns,
            inputs: inputs.unwrap_or_default(),
            outputs: outputs?,
            rules: rules.unwrap_or_default(),
            scratch,
            trusted_steps: trusted_steps.into_iter().map(|it| it.value).collect(),
            extensions,
            custom_keys: self.custom_keys,
            ..Contract::default()
        })
    }

    fn version(&mut self, node: &Node) -> Option<String> {
        let text = self.name(node)?;
        let is_number = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
        if matches!(text.split('.').count(), 2 | 3) && text.split('.').all(is_number) {
            return Some(text);
        }
        let message = format!("{} is not a version", quoted(&text));
        let problem = Problem::error(Code::InvalidValue, node.span, message);
        self.fail(problem.help("write MAJOR.MINOR or MAJOR.MINOR.PATCH, such as 1.0.0"))
    }

    /// Takes `enforcement` out of `others`. Other tools may own a key of that name, so a value that
    /// means nothing here leaves it an extension, and the contract enforced.
    fn only_warns(&mut self, others: &mut Vec<&Entry>) -> bool {
        const KEY: &str = "enforcement";

        let mut only_warns = false;
        others.retain(|entry| {
            let text = entry.value.text().unwrap_or_default().trim();
            let word = ENFORCEMENT.iter().find(|(word, _)| word.eq_ignore_ascii_case(text));
            let help = match word {
                Some((_, warns)) if entry.key.eq_ignore_ascii_case(KEY) => {
                    only_warns = *warns;
                    return false;
                }
                None if entry.key.eq_ignore_ascii_case(KEY) => {
                    "write `enforce` or `warn`".to_owned()
                }
                Some(_) if near_miss(&entry.key, [KEY]).is_some() || &*entry.key == "mode" => {
                    did_you_mean(KEY)
                }
                _ => return true,
            };
            let message =
                format!("this {} is an extension, so the contract is enforced", quoted(&entry.key));
            self.report(Problem::warning(Code::NoEffect, entry.key_span, message).help(help));
            true
        });
        only_warns
    }

    /// The `extensions` mapping, joined by the top-level keys that the format does not define.
    fn extensions(&mut self, keys: &Keys<'_>, others: &[&Entry]) -> Map<String, Value> {
        let stated = keys.get("extensions").filter(|node| !node.is_null());
        let entries = stated.and_then(|node| self.mapping(node, "a mapping of extensions"));
        let mut extensions = values::kept_entries(entries.unwrap_or_default());
        for entry in others {
            self.check_extension_key(entry);
            let (key, value) = values::kept_entry(entry);
            if extensions.insert(key, value).is_some() {
                let message = format!("{} is also set under `extensions`", quoted(&entry.key));
                self.report(Problem::error(Code::Duplicate, entry.key_span, message));
            }
        }
        extensions
    }

    /// A slip of indentation moves a key to the top level, where it would quietly do nothing.
    fn check_extension_key(&mut self, entry: &Entry) {
        let key = quoted(&entry.key);
        let is_check = CHECK_KEYS.split(' ').any(|it| it.eq_ignore_ascii_case(&entry.key));
        if entry.key.starts_with(is_invisible) {
            let message = format!("{key} starts with a no-break or zero-width space");
            let problem = Problem::error(Code::Syntax, entry.key_span, message);
            self.report(problem.help("indent with plain spaces"));
        } else if is_check {
            let message = format!("at the top level, {key} is an extension and is not enforced");
            let problem = Problem::warning(Code::NoEffect, entry.key_span, message);
            self.report(problem.help("indent it under a dataset, or move it under `extensions`"));
        }
    }

    /// Reads each item of a list. `read` also gets the item's JSON pointer, below `at`.
    fn each<T>(
        &mut self,
        node: &Node,
        expected: &str,
        at: &str,
        mut read: impl FnMut(&mut Self, &Node, &str) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut all = Vec::new();
        for (index, item) in self.list(node, expected)?.iter().enumerate() {
            all.extend(read(self, item, &format!("{at}/{index}")));
        }
        Some(all)
    }

    pub fn stated<T>(&self, node: &Node, value: T) -> Spanned<T> {
        Spanned { value, line: self.line(node.span) }
    }

    pub fn line(&self, span: Span) -> u32 {
        self.source.line(span.start)
    }

    pub fn report(&mut self, problem: Problem) {
        self.problems.add(problem);
    }

    pub fn fail<T>(&mut self, problem: Problem) -> Option<T> {
        self.report(problem);
        None
    }
}
