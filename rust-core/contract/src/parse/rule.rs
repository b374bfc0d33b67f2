//! Reads rules.

use std::collections::HashMap;

use super::keys::{Keys, is_custom};
use super::{Reader, expression, values};
use crate::diagnostic::{Code, Problem};
use crate::expression::{Expression, views};
use crate::wording::{quoted, unused_tag};
use crate::yaml::{Node, Value};
use crate::{Presence, Rule, RuleKey, RuleKind, RuleType, RuleTypes, Side};

#[derive(Clone, Copy)]
pub(super) enum Form {
    Lists(&'static RuleType),
    Expression,
    /// It is kept and not enforced.
    Note,
}

/// The keyword of each type of rule.
pub(super) fn keywords(types: RuleTypes<'_>) -> Vec<(&'static str, Form)> {
    let others = [(Expression::KEYWORD, Form::Expression), ("compatibility", Form::Note)];
    types.iter().map(|it| (it.keyword, Form::Lists(it))).chain(others).collect()
}

pub(super) fn expression_keys() -> Vec<&'static str> {
    [&["type"][..], &expression::KEYS, &["outputs"]].concat()
}

pub(super) fn key_names(rule_type: &RuleType) -> Vec<&'static str> {
    ["type"]
        .into_iter()
        .chain(rule_type.keys.iter().map(|key| key.name))
        .chain(["outputs"])
        .collect()
}

impl Reader<'_> {
    pub(super) fn rules(&mut self, list: &Node) -> Option<Vec<Rule>> {
        let mut lines = HashMap::new();
        self.each(list, "a list of rules", "/rules", |it, node, at| {
            let rule = it.rule(node, at)?;
            let Some(Expression { id, .. }) = rule.expression() else { return Some(rule) };
            let Some(first) = lines.insert(id.to_lowercase(), rule.line) else { return Some(rule) };
            let message = format!("the rule on line {first} has the id {} too", quoted(id));
            it.fail(Problem::error(Code::Duplicate, node.get("id")?.span, message))
        })
    }

    fn rule(&mut self, node: &Node, at: &str) -> Option<Rule> {
        const OWNER: &str = "this rule";

        let type_node = self.type_key(node, OWNER)?;
        let form = match type_node.text() {
            Some(keyword) if is_custom(keyword) => Form::Note,
            _ => self.keyword(type_node, "rule", &keywords(self.rule_types))?,
        };
        let (kind, keys) = match form {
            Form::Lists(rule_type) => {
                let keys = self.keys(node, OWNER, at, &key_names(rule_type))?;
                // Each key is read, so that its mistakes are reported whatever those of the others.
                let lists: Vec<_> =
                    rule_type.keys.iter().map(|it| self.rule_key(&keys, it)).collect();
                let lists = lists.into_iter().collect::<Option<_>>();
                (lists.map(|lists| RuleKind::Enforced { rule_type, lists }), keys)
            }
            Form::Expression => {
                let keys = self.keys(node, OWNER, at, &expression_keys())?;
                (self.expression(&keys, views::OF_RULE).map(RuleKind::Expression), keys)
            }
            Form::Note => {
                let (keys, settings) =
                    self.known_keys(node, node.entries()?, OWNER, &["type", "outputs"], |_| None);
                let settings = values::kept_entries(settings);
                let keyword = self.present(&keys, "type").and_then(|it| self.lower_name(it));
                (keyword.map(|keyword| RuleKind::Unenforced { keyword, settings }), keys)
            }
        };
        let outputs = self.optional(&keys, "outputs", |it, node| {
            if it.policy_file.is_some() {
                let message = "a rule that a policy adds applies to every output";
                return it.fail(Problem::error(Code::MisplacedKey, node.span, message));
            }
            it.filled(&keys, "outputs")?;
            it.references(node, Side::Output)
        });
        Some(Rule {
            line: self.line(node.span),
            kind: kind?,
            outputs,
            policy_file: self.policy_file.clone(),
        })
    }

    /// A required list that would switch the rule off if it were empty.
    fn filled<'n>(&mut self, keys: &Keys<'n>, key: &str) -> Option<&'n Node> {
        let node = self.required(keys, key)?;
        if matches!(&node.value, Value::List(items) if items.is_empty()) {
            let message = format!("with no `{key}`, this rule would check nothing");
            return self.fail(Problem::error(Code::InvalidValue, node.span, message));
        }
        Some(node)
    }

    fn rule_key(&mut self, keys: &Keys<'_>, key: &RuleKey) -> Option<Vec<String>> {
        let names = match key.presence {
            Presence::Optional => {
                self.optional(keys, key.name, Self::name_nodes).unwrap_or_default()
            }
            Presence::Required => {
                self.required(keys, key.name).and_then(|it| self.name_nodes(it))?
            }
            Presence::NonEmpty => self.filled(keys, key.name).and_then(|it| self.name_nodes(it))?,
        };
        let has_inputs = self.policy_file.is_none();
        for (tag, node) in names.iter().filter(|_| key.names_tags && has_inputs) {
            if !self.input_tags.contains(&tag.to_lowercase()) {
                let help = self.input_tags.suggest(tag, &mut self.suggestion_budget);
                let message = unused_tag(tag);
                self.report(Problem::warning(Code::NoEffect, node.span, message).maybe_help(help));
            }
        }
        Some(names.into_iter().map(|(name, _)| name).collect())
    }
}
