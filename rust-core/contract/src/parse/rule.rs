//! Reads rules.

use super::keys::{Keys, is_custom};
use super::{Reader, values};
use crate::Side;
use crate::diagnostic::{Code, Problem};
use crate::model::{Rule, RuleKind};
use crate::wording::quoted;
use crate::yaml::{Node, Value};

/// The keys that a type of rule takes, with the way to build it from them.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Bare(fn() -> RuleKind),
    Columns(fn(Vec<String>) -> RuleKind),
    /// An empty list has a meaning here: no column may change.
    UpdateColumns,
    SensitiveFlow,
    Unenforced,
}

pub(super) const FORMS: &[(&str, Form)] = &[
    ("merge_condition", Form::Columns(|columns| RuleKind::MergeCondition { columns })),
    ("forbid_unconditional_delete", Form::Bare(|| RuleKind::ForbidUnconditionalDelete)),
    ("allowed_update_columns", Form::UpdateColumns),
    ("forbid_cross_join", Form::Bare(|| RuleKind::ForbidCrossJoin)),
    ("required_group_by", Form::Columns(|columns| RuleKind::RequiredGroupBy { columns })),
    ("required_join_columns", Form::Columns(|columns| RuleKind::RequiredJoinColumns { columns })),
    (
        "required_filter_columns",
        Form::Columns(|columns| RuleKind::RequiredFilterColumns { columns }),
    ),
    ("forbid_sensitive_flow", Form::SensitiveFlow),
    ("compatibility", Form::Unenforced),
];

impl Reader<'_> {
    pub(super) fn rule(&mut self, node: &Node, at: &str) -> Option<Rule> {
        const OWNER: &str = "this rule";
        const WITH_COLUMNS: &[&str] = &["type", "columns", "outputs"];

        let type_node = self.type_key(node, OWNER)?;
        let form = match type_node.text() {
            Some(keyword) if is_custom(keyword) => Form::Unenforced,
            _ => self.keyword(type_node, "rule", FORMS)?,
        };
        let (kind, keys) = match form {
            Form::Bare(build) => (Some(build()), self.keys(node, OWNER, at, &["type", "outputs"])?),
            Form::Columns(build) => {
                let keys = self.keys(node, OWNER, at, WITH_COLUMNS)?;
                let columns = self.filled(&keys, "columns").and_then(|it| self.names(it));
                (columns.map(build), keys)
            }
            Form::UpdateColumns => {
                let keys = self.keys(node, OWNER, at, WITH_COLUMNS)?;
                let columns = self.required(&keys, "columns").and_then(|it| self.names(it));
                (columns.map(|columns| RuleKind::AllowedUpdateColumns { columns }), keys)
            }
            Form::SensitiveFlow => {
                let keys =
                    self.keys(node, OWNER, at, &["type", "tags", "allowThrough", "outputs"])?;
                (self.sensitive_flow(&keys), keys)
            }
            Form::Unenforced => {
                let (keys, settings) =
                    self.known_keys(node, node.entries()?, OWNER, &["type", "outputs"], |_| None);
                let settings = values::kept_entries(settings);
                let keyword = self.present(&keys, "type").and_then(|it| self.lower_name(it));
                (keyword.map(|keyword| RuleKind::Unenforced { keyword, settings }), keys)
            }
        };
        let outputs = self.optional(&keys, "outputs", |it, node| {
            it.filled(&keys, "outputs")?;
            it.references(node, Side::Output)
        });
        Some(Rule { line: self.line(node.span), kind: kind?, outputs })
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

    fn sensitive_flow(&mut self, keys: &Keys<'_>) -> Option<RuleKind> {
        let allow_through = self.optional(keys, "allowThrough", Self::names).unwrap_or_default();
        let tags = self.filled(keys, "tags").and_then(|node| self.name_nodes(node))?;
        for (tag, node) in &tags {
            if !self.input_tags.contains(&tag.to_lowercase()) {
                let help = self.input_tags.suggest(tag, &mut self.suggestion_budget);
                let message = format!("no input field has the sensitivity tag {}", quoted(tag));
                self.report(Problem::warning(Code::NoEffect, node.span, message).maybe_help(help));
            }
        }
        let tags = tags.into_iter().map(|(tag, _)| tag).collect();
        Some(RuleKind::ForbidSensitiveFlow { tags, allow_through })
    }
}
