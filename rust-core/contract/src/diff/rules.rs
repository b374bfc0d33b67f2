//! Changes to the rules that bind one output.

use std::collections::BTreeSet;

use super::{Comparison, Effect, Place, listed};
use crate::{Contract, Dataset, Rule, RuleKey, RuleKind};

impl Comparison<'_> {
    pub(super) fn rules(&mut self, place: &Place, old: &Dataset, new: &Dataset) {
        let (before, after) = (self.old, self.new);
        let all = before.rules.iter().chain(&after.rules);
        for name in all.map(Rule::name).collect::<BTreeSet<_>>() {
            let (was, is) = (binding(before, old, name), binding(after, new, name));
            let effect = Effect::of(&was, &is, |wide, narrow| {
                wide.iter().all(|rule| match &rule.kind {
                    RuleKind::Enforced { rule_type, .. } => narrow
                        .iter()
                        .any(|it| it.keyword() == rule.keyword() && (rule_type.implies)(it, rule)),
                    RuleKind::Expression(own) => {
                        let mut others = narrow.iter().filter_map(|it| it.expression());
                        others.any(|it| it.text == own.text)
                    }
                    RuleKind::Unenforced { .. } => true,
                })
            });
            let place = place.item("rules", name).on(is.first().map(|rule| rule.line));
            self.value(&place, shown(&was), shown(&is), effect);
        }
    }
}

fn binding<'a>(contract: &'a Contract, output: &Dataset, name: &str) -> Vec<&'a Rule> {
    contract.rules.iter().filter(|it| it.name() == name && it.binds(output)).collect()
}

fn shown(rules: &[&Rule]) -> Option<String> {
    let list = |(key, names): (&RuleKey, &[String])| {
        let names = listed(names).unwrap_or_else(|| "[]".to_owned());
        key.diff_label.map_or(names.clone(), |label| format!("{label} {names}"))
    };
    let one = |rule: &Rule| match &rule.kind {
        RuleKind::Enforced { lists, .. } if lists.is_empty() => "on".to_owned(),
        RuleKind::Enforced { .. } => rule.lists().map(list).collect::<Vec<_>>().join(" "),
        RuleKind::Expression(it) => format!("`{}` ({})", it.text, it.message),
        RuleKind::Unenforced { settings, .. } => {
            serde_json::Value::from(settings.clone()).to_string()
        }
    };
    let all: Vec<String> = rules.iter().map(|rule| one(rule)).collect();
    (!all.is_empty()).then(|| all.join(" and "))
}
