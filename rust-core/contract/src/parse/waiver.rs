//! Validates the YAML tree of a file of waivers.

use chrono::NaiveDate;
use invaract_model::violation_type::ViolationType;

use super::Reader;
use crate::diagnostic::{Code, Problem};
use crate::waiver::{Waiver, can_be_waived};
use crate::wording::quoted;
use crate::yaml::Node;

const KEYS: &[&str] = &[
    "contract",
    "violation",
    "column",
    "location",
    "rule",
    "command",
    "step",
    "reason",
    "expires",
];

impl Reader<'_> {
    /// A file from which the last waiver was removed is still valid.
    pub(crate) fn waivers(mut self, root: &Node) -> Option<Vec<Waiver>> {
        if root.is_blank() {
            return Some(Vec::new());
        }
        let keys = self.keys(root, "a file of waivers", "", &["waivers"])?;
        match self.present(&keys, "waivers")? {
            list if list.is_null() => Some(Vec::new()),
            list => self.each(list, "a list of waivers", "/waivers", Self::waiver),
        }
    }

    fn waiver(&mut self, node: &Node, at: &str) -> Option<Waiver> {
        let keys = self.keys(node, "this waiver", at, KEYS)?;
        // A scope that is left blank by mistake must not widen the waiver.
        let [column, location, rule, command, step] =
            ["column", "location", "rule", "command", "step"]
                .map(|key| keys.get(key).and_then(|node| self.name(node)));
        let [contract, reason] = ["contract", "reason"]
            .map(|key| self.required(&keys, key).and_then(|node| self.name(node)));
        let expires = self.required(&keys, "expires").and_then(|node| self.date(node));
        let of_rules = self.rule_types.iter().map(|it| &it.violation);
        let all = ViolationType::GENERAL.iter().chain(of_rules);
        let names: Vec<_> = all.map(|it| (it.name, it.name)).collect();
        let named = self.required(&keys, "violation")?;
        let violation = ViolationType::named(self.keyword(named, "violation", &names)?)?;
        if !can_be_waived(&violation, command.is_some() || step.is_some()) {
            let message = match violation {
                ViolationType::UnverifiableWrite => {
                    "a waiver of UNVERIFIABLE_WRITE must name its `command` or its `step`"
                }
                ViolationType::OrgPolicyViolation => {
                    "a policy cannot be waived: only an exemption in its own file lifts it"
                }
                _ => "a broken contract or setting cannot be waived",
            };
            return self.fail(Problem::error(Code::InvalidValue, named.span, message));
        }
        Some(Waiver {
            line: self.line(node.span),
            contract: contract?,
            violation,
            column,
            location,
            rule,
            command,
            step,
            reason: reason?,
            expires: expires?,
        })
    }

    pub(super) fn date(&mut self, node: &Node) -> Option<NaiveDate> {
        let text = self.name(node)?;
        // A year of two digits would otherwise be one of the first century, and `1-2-2027` no better.
        let starts_with_year = text.split('-').next().is_some_and(|year| year.len() == 4);
        text.parse().ok().filter(|_| starts_with_year).or_else(|| {
            let problem = Problem::error(
                Code::InvalidValue,
                node.span,
                format!("{} is not a date", quoted(&text)),
            );
            self.fail(problem.help("write the last day on which it holds, as YYYY-MM-DD"))
        })
    }
}
