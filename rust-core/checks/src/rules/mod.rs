//! The rules that a contract can list. Everything about a rule stands in its own file: how it is
//! written, compared, checked and explained. Its cases are in the `service` crate, under tests/verdicts.

pub(crate) mod allowed_update_columns;
pub mod expression;
pub(crate) mod forbid_cross_join;
pub mod forbid_sensitive_flow;
pub(crate) mod forbid_unconditional_delete;
pub(crate) mod merge_condition;
mod required_filter_columns;
mod required_group_by;
mod required_join_columns;
pub(crate) mod required_step;

use invaract_contract::{Rule, RuleKind, RuleType};
use invaract_model::ir::Dataset;
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::{Explanation, ViolationType};

use self::required_step::Step;
use crate::Context;
use crate::clause::Clause;
use crate::datasets::Declared;
use crate::facts::WriteFacts;

/// In the order of the manual.
pub const ALL: &[&RuleDefinition] = &[
    &merge_condition::RULE,
    &forbid_unconditional_delete::RULE,
    &allowed_update_columns::RULE,
    &forbid_cross_join::RULE,
    &required_group_by::RULE,
    &required_join_columns::RULE,
    &required_filter_columns::RULE,
    &forbid_sensitive_flow::RULE,
];

pub struct RuleDefinition {
    /// What the reader of contracts is told of it.
    pub rule_type: RuleType,
    /// What an engine has to be able to check. Any other engine refuses a contract that has the rule.
    pub needs: Clause,
    check: Check,
    pub doc: Doc,
}

enum Check {
    /// Runs for each write to an output that the rule binds.
    Write(fn(&Subject<'_>, &mut Findings)),
    /// The written rows must have come through this.
    RequiredStep(Step),
}

/// A rule's section of docs/rules.md, in Markdown.
pub struct Doc {
    /// One sentence.
    pub what: &'static str,
    pub why: &'static str,
    pub example: Example,
    pub details: &'static str,
}

/// A test holds that the rule's recorded cases include it.
pub struct Example {
    /// An item of a contract's `rules`.
    pub rule: &'static str,
    pub refused: &'static str,
    pub passes: &'static str,
}

/// One write to one output, under one of its rules.
struct Subject<'a> {
    cx: &'a Context<'a>,
    rule: &'a Rule,
    facts: &'a WriteFacts<'a>,
    output: &'a Declared,
}

/// What the `contract` crate needs in order to read a contract or a file of waivers.
pub fn types() -> Vec<&'static RuleType> {
    ALL.iter().map(|it| &it.rule_type).collect()
}

/// Every type of violation, with those of the rules last.
pub fn violations() -> impl Iterator<Item = &'static Explanation> {
    ViolationType::GENERAL.iter().chain(ALL.iter().map(|it| &it.rule_type.violation))
}

pub(crate) fn check(
    cx: &Context<'_>,
    facts: &WriteFacts<'_>,
    output: &Declared,
    findings: &mut Findings,
) {
    for rule in cx.rules_of(&output.dataset) {
        let subject = Subject { cx, rule, facts, output };
        match definition(rule).map(|it| (it, &it.check)) {
            // The check of the whole job refuses these.
            Some(_) if is_unsupported(cx, rule) => {}
            Some((_, Check::Write(check))) => check(&subject, findings),
            Some((of_rule, Check::RequiredStep(step))) => {
                required_step::check(&subject, of_rule, step, findings)
            }
            None if rule.expression().is_some() => {}
            None => {
                findings.unchecked.push(format!("the rule `{}` is not enforced", rule.keyword()))
            }
        }
    }
    expression::check(cx, facts, output, findings);
}

/// A violation's own line is one of the contract, so the message cites a rule that a policy has added.
pub(crate) fn citing(rule: &Rule, violation: Violation) -> Violation {
    let cited = violation.rule(rule.name(), rule.line);
    let Some(file) = &rule.policy_file else { return cited };
    let message = format!("{} (a rule of the policy at {file}:{})", cited.message, rule.line);
    Violation { message, line: None, ..cited }
}

/// Whether the job's engine cannot check `rule`.
pub(crate) fn is_unsupported(cx: &Context<'_>, rule: &Rule) -> bool {
    definition(rule).is_some_and(|it| cx.refuses(it.needs))
}

/// `None` for an expression, and for a rule that is only kept as a note.
fn definition(rule: &Rule) -> Option<&'static RuleDefinition> {
    match rule.kind {
        RuleKind::Enforced { rule_type, .. } => {
            ALL.iter().copied().find(|it| it.rule_type == *rule_type)
        }
        RuleKind::Expression(_) | RuleKind::Unenforced { .. } => None,
    }
}

impl RuleDefinition {
    /// Whether a rule of this type applies to `output`.
    pub(crate) fn binds(&self, cx: &Context<'_>, output: &Declared) -> bool {
        cx.rules().iter().any(|rule| self.defines(rule) && rule.binds(&output.dataset))
    }

    fn defines(&self, rule: &Rule) -> bool {
        self.rule_type.keyword == rule.keyword()
    }

    fn violation(
        &self,
        rule: &Rule,
        target: &Dataset,
        message: String,
        fix: impl Into<String>,
    ) -> Violation {
        let kind = ViolationType::Rule(self.rule_type.violation.name.into());
        citing(rule, Violation::new(kind, message, fix).location(target))
    }
}

impl Subject<'_> {
    /// The rule needs a fact about a row change that its plan does not yield.
    fn cannot_tell(&self, fact: &str, reason: &str) -> Violation {
        let keyword = self.rule.keyword();
        let message = format!("the rule `{keyword}` needs to know {fact}, and {reason}");
        let fix = "Write the statement in a plainer form, and run it without any session extension that rewrites it.";
        let violation = Violation::new(ViolationType::RuleUnverifiableDml, message, fix);
        citing(self.rule, violation.location(&self.facts.write.target))
    }
}
