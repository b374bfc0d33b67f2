//! `forbid_sensitive_flow`: no tagged value, and none of unknown origin, reaches the output.

use std::collections::HashSet;

use invaract_analysis::lineage::{Label, Traced, Value};
use invaract_contract::Rule;
use invaract_model::ir::Write;
use invaract_model::types::DataType;
use invaract_model::violation::{Findings, Violation};
use invaract_model::violation_type::ViolationType;

use super::{Context, list, title};
use crate::datasets::Declared;

pub struct Flows<'a> {
    pub rule: &'a Rule,
    pub tags: &'a [String],
    pub allowed: &'a [String],
    pub output: &'a Declared,
}

impl Flows<'_> {
    pub fn check(&self, cx: &Context<'_>, write: &Write, traced: &Traced, findings: &mut Findings) {
        if !traced.is_marked() {
            return;
        }
        let mut seen = HashSet::new();
        for (name, _) in write.rows.iter().flat_map(|rows| &rows.values) {
            let key = cx.case.key(name);
            let Some(value) = traced.column(&key).filter(|_| seen.insert(key)) else { continue };
            let data_type = || Some(&cx.case.find(&write.columns, name)?.data_type);
            if self.violation(&value, name).is_some() {
                let found = self.innermost(cx, &value, name, data_type());
                findings.violations.extend(found.into_iter().map(|it| it.location(&write.target)));
            }
        }
    }

    /// Names the fields of a struct that are at fault, if they can be told from the rest.
    fn innermost(
        &self,
        cx: &Context<'_>,
        value: &Value,
        path: &str,
        data_type: Option<&DataType>,
    ) -> Vec<Violation> {
        let mut found = Vec::new();
        for field in data_type.and_then(DataType::properties).unwrap_or_default() {
            if let Some(value) = value.stated_field(&cx.case.key(&field.name)) {
                let path = format!("{path}.{}", field.name);
                found.extend(self.innermost(cx, value, &path, Some(&field.data_type)));
            }
        }
        if found.is_empty() { self.violation(value, path).into_iter().collect() } else { found }
    }

    fn violation(&self, value: &Value, column: &str) -> Option<Violation> {
        let (label, trail) = value.whole.arrivals(self.allowed).find(|(label, _)| match label {
            Label::Tag(tag) => self.tags.iter().any(|it| it.to_lowercase() == tag.to_lowercase()),
            Label::UnknownOrigin => true,
        })?;
        let end = format!("`{column}`");
        let mut steps: Vec<&str> = trail.iter().map(|step| &**step).collect();
        steps.push(&end);
        steps.dedup();
        let allowed = match self.allowed {
            [] => "a function that the rule lists under `allowThrough`".to_owned(),
            names => format!("one of the allowed functions ({})", list(names)),
        };
        let (what, fix) = match label {
            Label::Tag(tag) => (
                format!("a value tagged `{tag}`"),
                format!("Leave the value out, or pass it through {allowed}."),
            ),
            Label::UnknownOrigin => (
                "a value of unknown origin".to_owned(),
                "Compute the column with functions or UDFs from a declared input, and not through an RDD.".to_owned(),
            ),
        };
        let message =
            format!("{what} reaches `{column}` of {}: {}", title(self.output), steps.join(" -> "));
        let violation = Violation::new(ViolationType::RuleSensitiveFlowViolation, message, fix);
        let expected = format!("no value tagged {}", list(self.tags));
        Some(
            violation
                .column(column)
                .compare(expected, what)
                .rule(self.rule.kind.keyword(), self.rule.line),
        )
    }
}
