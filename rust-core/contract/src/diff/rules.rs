//! Changes to the rules that bind one output.

use std::collections::BTreeSet;

use super::{Comparison, Effect, Place, listed};
use crate::{Contract, Dataset, Rule, RuleKind};

impl Comparison<'_> {
    pub(super) fn rules(&mut self, place: &Place, old: &Dataset, new: &Dataset) {
        let (before, after) = (self.old, self.new);
        let all = before.rules.iter().chain(&after.rules);
        for keyword in all.map(|rule| rule.kind.keyword()).collect::<BTreeSet<_>>() {
            let (was, is) = (binding(before, old, keyword), binding(after, new, keyword));
            let effect = Effect::of(&was, &is, |wide, narrow| {
                let is_unenforced = |rule: &Rule| matches!(rule.kind, RuleKind::Unenforced { .. });
                let is_implied =
                    |rule: &Rule| narrow.iter().any(|it| implies(&it.kind, &rule.kind));
                wide.iter().all(|rule| is_unenforced(rule) || is_implied(rule))
            });
            let place = place.item("rules", keyword).on(is.first().map(|rule| rule.line));
            self.value(&place, shown(&was), shown(&is), effect);
        }
    }
}

fn binding<'a>(contract: &'a Contract, output: &Dataset, keyword: &str) -> Vec<&'a Rule> {
    contract.rules.iter().filter(|it| it.kind.keyword() == keyword && it.binds(output)).collect()
}

/// Whether every statement that keeps `own` keeps `other`.
fn implies(own: &RuleKind, other: &RuleKind) -> bool {
    use RuleKind as R;
    let lower =
        |names: &[String]| names.iter().map(|it| it.to_lowercase()).collect::<BTreeSet<_>>();
    let includes = |all: &[String], some: &[String]| lower(all).is_superset(&lower(some));
    match (own, other) {
        (R::MergeCondition { columns: own }, R::MergeCondition { columns })
        | (R::RequiredGroupBy { columns: own }, R::RequiredGroupBy { columns })
        | (R::RequiredJoinColumns { columns: own }, R::RequiredJoinColumns { columns })
        | (R::RequiredFilterColumns { columns: own }, R::RequiredFilterColumns { columns }) => {
            includes(own, columns)
        }
        (R::AllowedUpdateColumns { columns: own }, R::AllowedUpdateColumns { columns }) => {
            let allowed = lower(columns);
            let is_in =
                |path: &String, it: &String| path == it || path.starts_with(&format!("{it}."));
            lower(own).iter().all(|path| allowed.iter().any(|it| is_in(path, it)))
        }
        (
            R::ForbidSensitiveFlow { tags: own_tags, allow_through: own },
            R::ForbidSensitiveFlow { tags, allow_through },
        ) => includes(own_tags, tags) && includes(allow_through, own),
        _ => own == other,
    }
}

fn shown(rules: &[&Rule]) -> Option<String> {
    let list = |names: &[String]| listed(names).unwrap_or_else(|| "[]".to_owned());
    let one = |Rule { line: _, outputs: _, kind }: &Rule| match kind {
        RuleKind::ForbidUnconditionalDelete | RuleKind::ForbidCrossJoin => "on".to_owned(),
        RuleKind::MergeCondition { columns }
        | RuleKind::AllowedUpdateColumns { columns }
        | RuleKind::RequiredGroupBy { columns }
        | RuleKind::RequiredJoinColumns { columns }
        | RuleKind::RequiredFilterColumns { columns } => list(columns),
        RuleKind::ForbidSensitiveFlow { tags, allow_through } => {
            format!("{} except through {}", list(tags), list(allow_through))
        }
        RuleKind::Unenforced { keyword: _, settings } => {
            serde_json::Value::from(settings.clone()).to_string()
        }
    };
    let all: Vec<String> = rules.iter().map(|rule| one(rule)).collect();
    (!all.is_empty()).then(|| all.join(" and "))
}
