//! Reads the constraints of a field.

use std::cmp::Ordering;

use super::keys::Keys;
use super::{Reader, java_regex};
use crate::diagnostic::{Code, Problem};
use crate::literal;
use crate::model::{Bounds, Constraint, Scalar, Spanned};
use crate::source::Span;
use crate::type_spec::{Family, TypeSpec};
use crate::wording::quoted;
use crate::yaml::Node;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Equals,
    OneOf,
    Range,
    Length,
    FieldRange,
    Pattern,
}

pub(super) const KINDS: &[(&str, Kind)] = &[
    ("equals", Kind::Equals),
    ("oneOf", Kind::OneOf),
    ("range", Kind::Range),
    ("length", Kind::Length),
    ("fieldRange", Kind::FieldRange),
    ("pattern", Kind::Pattern),
];

impl Kind {
    pub fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Equals => &["type", "value"],
            Self::OneOf => &["type", "values"],
            Self::Range | Self::FieldRange => &["type", "gte", "gt", "lte", "lt"],
            Self::Length => &["type", "exact", "min", "max"],
            Self::Pattern => &["type", "regex"],
        }
    }

    fn applies_to(self, family: Family) -> bool {
        match family {
            Family::Struct => false,
            Family::Collection => self == Self::Length,
            Family::Boolean => matches!(self, Self::Equals | Self::OneOf | Self::FieldRange),
            _ => true,
        }
    }
}

/// The field that a constraint is on. Its name and type are `None` if they could not be read.
pub(super) struct Subject<'a> {
    pub name: Option<&'a str>,
    pub type_spec: Option<&'a TypeSpec>,
    /// Takes the names of siblings, for the caller to resolve.
    pub references: &'a mut Vec<(String, Span)>,
}

impl Reader<'_> {
    pub(super) fn constraint(
        &mut self,
        node: &Node,
        at: &str,
        subject: &mut Subject<'_>,
    ) -> Option<Spanned<Constraint>> {
        let type_node = self.type_key(node, "this constraint")?;
        let kind = self.keyword(type_node, "constraint", KINDS)?;
        let keys = self.keys(node, "this constraint", at, kind.keys())?;
        let family = subject.type_spec.map_or(Family::Other, TypeSpec::family);
        if !kind.applies_to(family) {
            let what = match family {
                Family::Collection => "an array or a map",
                Family::Boolean => "a boolean",
                _ => "a struct",
            };
            return self
                .fail(invalid(type_node, format!("this constraint does not apply to {what}")));
        }
        let constraint = match kind {
            Kind::Equals => {
                let value = self.required(&keys, "value")?;
                Constraint::Equals(self.member(value, family)?)
            }
            Kind::OneOf => self.one_of(&keys, family)?,
            Kind::Range => self.range(node, &keys, family)?,
            Kind::Length => self.length(node, &keys)?,
            Kind::FieldRange => Constraint::FieldRange(
                self.bounds(node, &keys, |it, node| it.sibling(node, subject))?,
            ),
            Kind::Pattern => self.pattern(&keys)?,
        };
        Some(self.stated(node, constraint))
    }

    /// A value that the field may equal. On a text field, `01` and `true` are text.
    pub fn member(&mut self, node: &Node, family: Family) -> Option<Scalar> {
        match family {
            Family::Text => self.exact_text(node).map(Scalar::Text),
            _ => self.scalar(node, family),
        }
    }

    /// A value of the field's type, whether or not it is in quotes.
    fn scalar(&mut self, node: &Node, family: Family) -> Option<Scalar> {
        let text = self.exact_text(node)?;
        let number = literal::json_number(text.trim()).map(Scalar::Number);
        match family {
            Family::Whole | Family::Fractional => {
                number.or_else(|| self.mismatch(node, "a number such as 1000 or 0.5"))
            }
            Family::Boolean => self.flag(node).map(Scalar::Bool),
            Family::Date if literal::date(&text).is_none() => {
                self.mismatch(node, "a date such as 2024-01-31")
            }
            Family::Timestamp if literal::timestamp(&text).is_none() => {
                self.mismatch(node, "a timestamp such as 2024-01-31 23:59:00")
            }
            _ => number.filter(|_| node.plain().is_some()).or(Some(Scalar::Text(text))),
        }
    }

    fn one_of(&mut self, keys: &Keys<'_>, family: Family) -> Option<Constraint> {
        let node = self.required(keys, "values")?;
        let (nulls, items): (Vec<_>, Vec<_>) =
            self.list(node, "a list such as `[a, b]`")?.iter().partition(|item| item.is_null());
        for null in nulls {
            let message = "null satisfies every constraint, so it need not be listed";
            let problem = Problem::warning(Code::NoEffect, null.span, message);
            self.report(problem.help("if you mean the text, put it in quotes"));
        }
        if items.is_empty() {
            return self.fail(invalid(node, "`values` lists no value"));
        }
        Some(Constraint::OneOf(
            items.into_iter().filter_map(|it| self.member(it, family)).collect(),
        ))
    }

    fn range(&mut self, node: &Node, keys: &Keys<'_>, family: Family) -> Option<Constraint> {
        let bounds = self.bounds(node, keys, |it, node| it.scalar(node, family))?;
        if is_empty_range(&bounds, family) {
            return self.fail(invalid(node, "no value lies in this range"));
        }
        Some(Constraint::Range(bounds))
    }

    fn bounds<T>(
        &mut self,
        node: &Node,
        keys: &Keys<'_>,
        mut read: impl FnMut(&mut Self, &Node) -> Option<T>,
    ) -> Option<Bounds<T>> {
        let names = ["gte", "gt", "lte", "lt"];
        if names.iter().all(|key| keys.set(key).is_none()) {
            return self.fail(invalid(node, "this constraint needs `gte`, `gt`, `lte` or `lt`"));
        }
        for (inclusive, exclusive) in [("gte", "gt"), ("lte", "lt")] {
            if let Some(entry) = keys.set(inclusive).and(keys.set(exclusive)) {
                let message = format!("give `{inclusive}` or `{exclusive}`, not both");
                self.report(Problem::error(Code::InvalidConstraint, entry.key_span, message));
            }
        }
        let [gte, gt, lte, lt] = names.map(|key| self.optional(keys, key, &mut read));
        Some(Bounds { gte, gt, lte, lt })
    }

    fn sibling(&mut self, node: &Node, subject: &mut Subject<'_>) -> Option<String> {
        let name = self.exact_text(node)?;
        if subject.name == Some(&name) {
            return self.fail(invalid(node, format!("{} is compared with itself", quoted(&name))));
        }
        subject.references.push((name.clone(), node.span));
        Some(name)
    }

    fn length(&mut self, node: &Node, keys: &Keys<'_>) -> Option<Constraint> {
        let [exact, min, max] =
            ["exact", "min", "max"].map(|it| self.optional(keys, it, Self::count));
        if keys.set("exact").is_some() == keys.set("min").or(keys.set("max")).is_some() {
            return self
                .fail(invalid(node, "a length takes either `exact`, or `min` and/or `max`"));
        }
        if min.zip(max).is_some_and(|(min, max)| min > max) {
            return self.fail(invalid(node, "`min` is greater than `max`"));
        }
        Some(Constraint::Length { min: exact.or(min), max: exact.or(max) })
    }

    fn pattern(&mut self, keys: &Keys<'_>) -> Option<Constraint> {
        let node = self.required(keys, "regex")?;
        if node.text().is_none() {
            let problem = invalid(node, "YAML reads this regex as a list or a mapping");
            return self.fail(problem.help("put it in single quotes"));
        }
        let regex = self.exact_text(node)?;
        if regex.ends_with('\n') {
            let problem = Problem::warning(
                Code::InvalidConstraint,
                node.span,
                "this regex ends in a line break",
            );
            self.report(problem.help("start a block with `|-`, not `|`, or use single quotes"));
        }
        match java_regex::check(&regex) {
            Ok(()) => Some(Constraint::Pattern(regex)),
            Err(reason) => self.fail(invalid(node, format!("this is not a Java regex: {reason}"))),
        }
    }
}

fn invalid(node: &Node, message: impl Into<String>) -> Problem {
    Problem::error(Code::InvalidConstraint, node.span, message)
}

pub(crate) fn is_empty_range(Bounds { gte, gt, lte, lt }: &Bounds<Scalar>, family: Family) -> bool {
    let (Some(low), Some(high)) = (gte.as_ref().or(gt.as_ref()), lte.as_ref().or(lt.as_ref()))
    else {
        return false;
    };
    let order = match (low, high) {
        (Scalar::Number(low), Scalar::Number(high)) => {
            if let (Family::Whole, Ok(low), Ok(high)) =
                (family, low.parse::<i64>(), high.parse::<i64>())
            {
                let least = i128::from(low) + i128::from(gte.is_none());
                return least > i128::from(high) - i128::from(lte.is_none());
            }
            literal::number(low).zip(literal::number(high)).map(|(low, high)| low.cmp(&high))
        }
        (Scalar::Text(low), Scalar::Text(high)) => match family {
            Family::Date | Family::Timestamp => {
                literal::timestamp(low).zip(literal::timestamp(high)).map(|(a, b)| a.cmp(&b))
            }
            Family::Text => Some(low.cmp(high)),
            _ => None,
        },
        _ => None,
    };
    match order {
        Some(Ordering::Greater) => true,
        Some(Ordering::Equal) => gte.is_none() || lte.is_none(),
        Some(Ordering::Less) | None => false,
    }
}
