//! Types of rule with each kind of key. The product's own are defined in a crate above this one.

use invaract_contract::{Presence, RuleKey, RuleType, RuleTypes};
use invaract_model::violation_type::Explanation;

pub const COLUMNS: RuleKey = RuleKey::new("columns", Presence::NonEmpty, "Columns.");
const TAGS: RuleKey =
    RuleKey { names_tags: true, ..RuleKey::new("tags", Presence::NonEmpty, "Tags.") };
const FUNCTIONS: RuleKey = RuleKey::new("allowThrough", Presence::Optional, "Functions.");

pub const ALL: RuleTypes<'_> = &[
    &rule_type("merge_condition", &[COLUMNS]),
    &rule_type("required_group_by", &[COLUMNS]),
    &rule_type("forbid_cross_join", &[]),
    &rule_type("forbid_sensitive_flow", &[TAGS, FUNCTIONS]),
];

const fn rule_type(keyword: &'static str, keys: &'static [RuleKey]) -> RuleType {
    let violation = Explanation { name: "RULE_BROKEN", meaning: "", fix: "" };
    RuleType { keyword, keys, implies: |own, other| own.kind == other.kind, violation }
}
