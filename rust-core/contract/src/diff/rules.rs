//! Changes to the rules that bind one output.

use std::collections::BTreeSet;

use super::{Comparison, Effect, Place, listed};
use crate::{Contract, Dataset, Rule, RuleKey, RuleKind};

impl Comparison<'_> {
    pub(super) fn rules(&mut self, place: &Place, old: &Dataset, new: &Dataset) {
        let (before, after) = (self.old, self.new);
        let all = before.rules.iter().chain(&after.rules);
        for keyword in all.map(|rule| rule.keyword()).collect::<BTreeSet<_>>() {
            let (was, is) = (binding(before, old, keyword), binding(after, new, keyword));
            let effect = Effect::of(&was, &is, |wide, narrow| {
                wide.iter().all(|rule| match rule.kind {
                    RuleKind::Enforced { rule_type, .. } => {
                        narrow.iter().any(|it| (rule_type.implies)(it, rule))
                    }
                    RuleKind::Unenforced { .. } => true,
                })
            });
            let place = place.item("rules", keyword).on(is.first().map(|rule| rule.line));
            self.value(&place, shown(&was), shown(&is), effect);
        }
    }
}

fn binding<'a>(contract: &'a Contract, output: &Dataset, keyword: &str) -> Vec<&'a Rule> {
    contract.rules.iter().filter(|it| it.keyword() == keyword && it.binds(output)).collect()
}

fn shown(rules: &[&Rule]) -> Option<String> {
    let list = |(key, names): (&RuleKey, &[String])| {
        let names = listed(names).unwrap_or_else(|| "[]".to_owned());
        key.diff_label.map_or(names.clone(), |label| format!("{label} {names}"))
    };
    let one = |rule: &Rule| match &rule.kind {
        RuleKind::Enforced { lists, .. } if lists.is_empty() => "on".to_owned(),
        RuleKind::Enforced { .. } => rule.lists().map(list).collect::<Vec<_>>().join(" "),
        RuleKind::Unenforced { settings, .. } => {
            serde_json::Value::from(settings.clone()).to_string()
        }
    };
    let all: Vec<String> = rules.iter().map(|rule| one(rule)).collect();
    (!all.is_empty()).then(|| all.join(" and "))
}
