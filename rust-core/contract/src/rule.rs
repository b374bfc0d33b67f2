//! A contract's rules. This crate knows a type of rule only by the [`RuleType`] that its caller hands it.

use std::collections::BTreeSet;
use std::sync::Arc;

use invaract_model::violation_type::Explanation;

use crate::Dataset;
use crate::expression::Expression;

/// The types of rule that a contract may use.
pub type RuleTypes<'a> = &'a [&'static RuleType];

/// What it takes to read, save, compare and waive one type of rule.
#[derive(Debug)]
pub struct RuleType {
    /// Its `type` in a contract.
    pub keyword: &'static str,
    /// Those beside `type` and `outputs`.
    pub keys: &'static [RuleKey],
    /// Whether every statement that keeps the first rule keeps the second. Both are of this type.
    pub implies: fn(&Rule, &Rule) -> bool,
    pub violation: Explanation,
}

impl PartialEq for RuleType {
    fn eq(&self, other: &Self) -> bool {
        self.keyword == other.keyword
    }
}

/// A key of a rule. Its value is a list of names.
#[derive(Debug)]
pub struct RuleKey {
    pub name: &'static str,
    /// For editors and the manual.
    pub description: &'static str,
    pub presence: Presence,
    /// The names are sensitivity tags of input fields.
    pub names_tags: bool,
    /// The words before its list in a diff.
    pub diff_label: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Optional,
    /// An empty list has a meaning.
    Required,
    /// An empty list would switch the rule off.
    NonEmpty,
}

impl RuleKey {
    pub const fn new(name: &'static str, presence: Presence, description: &'static str) -> Self {
        Self { name, description, presence, names_tags: false, diff_label: None }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Rule {
    pub line: u32,
    pub kind: RuleKind,
    /// Names of declared outputs; `None` binds them all.
    pub outputs: Option<Vec<String>>,
    /// The policy file that adds it to every contract. `line` is then a line of that.
    pub policy_file: Option<Arc<str>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum RuleKind {
    /// It has one list for each key of its type.
    Enforced {
        rule_type: &'static RuleType,
        lists: Vec<Vec<String>>,
    },
    Expression(Expression),
    /// `compatibility`, or a type that starts with `x-`: kept and not enforced.
    Unenforced {
        keyword: String,
        settings: serde_json::Map<String, serde_json::Value>,
    },
}

impl Rule {
    pub fn keyword(&self) -> &str {
        match &self.kind {
            RuleKind::Enforced { rule_type, .. } => rule_type.keyword,
            RuleKind::Expression(_) => Expression::KEYWORD,
            RuleKind::Unenforced { keyword, .. } => keyword,
        }
    }

    /// What violations and waivers call it.
    pub fn name(&self) -> &str {
        self.expression().map_or(self.keyword(), |it| &it.id)
    }

    pub fn expression(&self) -> Option<&Expression> {
        if let RuleKind::Expression(expression) = &self.kind { Some(expression) } else { None }
    }

    pub fn binds(&self, output: &Dataset) -> bool {
        self.outputs.as_ref().is_none_or(|names| names.contains(&output.name))
    }

    /// Each key of its type, with what the contract lists under it.
    pub fn lists(&self) -> impl Iterator<Item = (&'static RuleKey, &[String])> {
        let (keys, lists): (&[RuleKey], &[Vec<String>]) = match &self.kind {
            RuleKind::Enforced { rule_type, lists } => (rule_type.keys, lists),
            RuleKind::Expression(_) | RuleKind::Unenforced { .. } => (&[], &[]),
        };
        keys.iter().zip(lists.iter().map(Vec::as_slice))
    }

    pub fn names(&self, key: &RuleKey) -> &[String] {
        self.lists().find(|(it, _)| it.name == key.name).map_or(&[], |(_, names)| names)
    }

    /// Whether this lists under `key` all that `other` does, in any case.
    pub fn includes(&self, other: &Self, key: &RuleKey) -> bool {
        let lower = |rule: &Self| -> BTreeSet<String> {
            rule.names(key).iter().map(|it| it.to_lowercase()).collect()
        };
        lower(self).is_superset(&lower(other))
    }
}
