//! Reads `quality`. A library rule that allows no bad row says something of every row, and is mapped.

use super::unmapped::Level;
use super::{Odcs, is_unset};
use crate::literal;
use crate::model::{Constraint, Field};
use crate::parse::Keys;
use crate::type_spec::Family;
use crate::wording::quoted;
use crate::yaml::Node;

const OPERATORS: &str = "mustBe mustNotBe mustBeGreaterThan mustBeGreaterOrEqualTo mustBeLessThan \
    mustBeLessOrEqualTo mustBeBetween mustNotBeBetween";

const ARGUMENTS: Level =
    Level { mapped: "validValues pattern missingValues", claims: "", prose: "" };

impl Odcs<'_> {
    pub(super) fn object_quality(&mut self, object: &Keys<'_>) {
        for rule in self.items(object, "quality") {
            self.skip_rule(rule);
        }
    }

    pub(super) fn property_quality(&mut self, property: &Keys<'_>, field: &mut Field) {
        for rule in self.items(property, "quality") {
            let is_library = word(rule, "type").is_none_or(|it| it == "library");
            // A lesser severity asks for a notice, not for a stopped job.
            let blocks =
                !matches!(word(rule, "severity").as_deref(), Some("info" | "warn" | "warning"));
            if !(is_library && blocks && self.library_rule(rule, field).is_some()) {
                self.skip_rule(rule);
            }
        }
    }

    /// `None` unless all of the rule is mapped.
    fn library_rule(&mut self, rule: &Node, field: &mut Field) -> Option<()> {
        let metric = word(rule, "metric").or_else(|| word(rule, "rule"))?;
        let has_operator = OPERATORS.split_whitespace().any(|key| rule.get(key).is_some());
        // These two are from v3.0, where they need no operator.
        let is_absolute = matches!(metric.as_str(), "nullcheck" | "validvalues") && !has_operator;
        if !is_absolute && (metric == "validvalues" || !allows_none(rule)) {
            return None;
        }
        match metric.as_str() {
            "nullvalues" | "nullcheck" => forbid_null(field),
            "validvalues" => self.valid_values(rule.get("validValues")?, field)?,
            "invalidvalues" => {
                let keys = self.keys(rule.get("arguments")?, "`arguments`", &ARGUMENTS)?;
                match (keys.set("validValues"), keys.set("pattern")) {
                    (Some(values), None) => self.valid_values(&values.value, field)?,
                    (None, Some(pattern)) => self.pattern(&pattern.value, field)?,
                    // The standard does not say whether a value has to satisfy both, or either.
                    _ => return None,
                }
            }
            "missingvalues" => {
                let keys = self.keys(rule.get("arguments")?, "`arguments`", &ARGUMENTS)?;
                self.missing_values(&keys, field)?;
            }
            _ => return None,
        }
        Some(())
    }

    fn valid_values(&mut self, node: &Node, field: &mut Field) -> Option<()> {
        let values = self.reader.list(node, "a list such as `[a, b]`")?;
        self.one_of(node, &Vec::from_iter(values), field);
        Some(())
    }

    /// Null and the empty string can be ruled out. No constraint rules out a word such as `n/a`.
    fn missing_values(&mut self, arguments: &Keys<'_>, field: &mut Field) -> Option<()> {
        let values = self.items(arguments, "missingValues");
        for value in values {
            if value.is_null() {
                forbid_null(field);
            } else if is_unset(value) && field.type_spec.family() == Family::Text {
                self.constrain(field, value, Constraint::Length { min: Some(1), max: None });
            }
        }
        (!values.is_empty() && values.iter().all(is_unset)).then_some(())
    }

    fn skip_rule(&mut self, rule: &Node) {
        self.reader.mapping(rule, "the keys of a quality rule");
        let name = ["metric", "rule", "type"].iter().find_map(|key| rule.get(key)?.text());
        self.skip(rule.span, format!("the quality rule {}", quoted(name.unwrap_or("text"))));
    }
}

/// A column that is missing reads as null.
fn forbid_null(field: &mut Field) {
    (field.required, field.nullable) = (true, false);
}

fn word(rule: &Node, key: &str) -> Option<String> {
    Some(rule.get(key).filter(|it| !is_unset(it))?.text()?.trim().to_lowercase())
}

/// Whether the rule fails on a single bad row.
fn allows_none(rule: &Node) -> bool {
    let equals = |key, number: u8| {
        word(rule, key).and_then(|stated| literal::number(&stated)) == Some(number.into())
    };
    let counts_rows = word(rule, "unit").is_none_or(|unit| unit == "rows");
    equals("mustBe", 0)
        || equals("mustBeLessOrEqualTo", 0)
        || counts_rows && equals("mustBeLessThan", 1)
}
