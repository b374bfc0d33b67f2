//! Changes to a field's constraints, compared by the values that they allow together.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::slice;

use super::{Comparison, Effect, Place, listed};
use crate::type_spec::Family;
use crate::{Bounds, Constraint, Field, Scalar, literal};

/// Which side of a bound is allowed, and whether the bound itself is.
#[derive(Clone, Copy)]
struct Sense {
    side: Ordering,
    is_inclusive: bool,
}

/// One of the things that a constraint asks of a value.
enum Demand<'a> {
    Among(&'a [Scalar]),
    Bound(Sense, &'a Scalar),
    Length(Sense, u64),
    Sibling(Sense, &'a str),
    Pattern(&'a str),
}

impl Comparison<'_> {
    pub(super) fn constraints(&mut self, place: &Place, old: &Field, new: &Field) {
        let (was, is, family) = (demands(old), demands(new), new.type_spec.family());
        let effect = Effect::of(&was, &is, |wide, narrow| {
            wide.iter().all(|demand| narrow.iter().any(|it| it.implies(demand, family)))
        });
        let [was, is] = [&was, &is].map(|all| listed(all.iter().map(Demand::shown)));
        self.value(&place.clone().on(new.constraints.first().map(|it| it.line)), was, is, effect);
    }
}

/// What the constraints of `asking` demand, and those of `promising` do not imply.
pub(crate) fn unpromised(asking: &Field, promising: &Field) -> Option<String> {
    let (promises, family) = (demands(promising), asking.type_spec.family());
    let is_open = |demand: &&Demand<'_>| !promises.iter().any(|it| it.implies(demand, family));
    listed(demands(asking).iter().filter(is_open).map(Demand::shown))
}

fn demands(field: &Field) -> Vec<Demand<'_>> {
    let mut all = Vec::new();
    for constraint in &field.constraints {
        match &constraint.value {
            Constraint::Equals(value) => all.push(Demand::Among(slice::from_ref(value))),
            Constraint::OneOf(values) => all.push(Demand::Among(values)),
            Constraint::Range(range) => all.extend(ends(range).map(|it| Demand::Bound(it.0, it.1))),
            Constraint::Length { min, max } => {
                let range = Bounds { gte: *min, gt: None, lte: *max, lt: None };
                all.extend(ends(&range).map(|it| Demand::Length(it.0, *it.1)));
            }
            Constraint::FieldRange(range) => {
                all.extend(ends(range).map(|it| Demand::Sibling(it.0, it.1)));
            }
            Constraint::Pattern(regex) => all.push(Demand::Pattern(regex)),
        }
    }
    all
}

fn ends<T>(Bounds { gte, gt, lte, lt }: &Bounds<T>) -> impl Iterator<Item = (Sense, &T)> {
    let (above, below) = (Ordering::Greater, Ordering::Less);
    let all = [(above, true, gte), (above, false, gt), (below, true, lte), (below, false, lt)];
    all.into_iter()
        .filter_map(|(side, is_inclusive, end)| Some((Sense { side, is_inclusive }, end.as_ref()?)))
}

impl Sense {
    /// `order` is how a value stands to the bound.
    fn allows(self, order: Ordering) -> bool {
        order == self.side || order.is_eq() && self.is_inclusive
    }

    /// `order` is how this bound stands to the other.
    fn implies(self, other: Self, order: Ordering) -> bool {
        self.side == other.side && (other.allows(order) || order.is_eq() && !self.is_inclusive)
    }

    fn symbol(self) -> &'static str {
        match (self.side.is_gt(), self.is_inclusive) {
            (true, true) => ">=",
            (true, false) => ">",
            (false, true) => "<=",
            (false, false) => "<",
        }
    }
}

impl Demand<'_> {
    /// False where that cannot be told, as of two different patterns.
    fn implies(&self, other: &Self, family: Family) -> bool {
        match (self, other) {
            (Self::Among(own), Self::Among(values)) => {
                let written: HashSet<String> = values.iter().map(shown).collect();
                let same = |a, b| order(a, b, family).is_some_and(Ordering::is_eq);
                own.iter().all(|a| written.contains(&shown(a)) || values.iter().any(|b| same(a, b)))
            }
            (Self::Among(own), Self::Bound(sense, bound)) => {
                own.iter().all(|it| order(it, bound, family).is_some_and(|it| sense.allows(it)))
            }
            (Self::Bound(own, a), Self::Bound(sense, b)) => {
                match (least_whole(*own, a, family), least_whole(*sense, b, family)) {
                    (Some(a), Some(b)) => own.side == sense.side && a.cmp(&b) != own.side.reverse(),
                    _ => order(a, b, family).is_some_and(|it| own.implies(*sense, it)),
                }
            }
            (Self::Length(own, a), Self::Length(sense, b)) => own.implies(*sense, a.cmp(b)),
            (Self::Sibling(own, a), Self::Sibling(sense, b)) => {
                a.to_lowercase() == b.to_lowercase() && own.implies(*sense, Ordering::Equal)
            }
            (Self::Pattern(a), Self::Pattern(b)) => a == b,
            _ => false,
        }
    }

    fn shown(&self) -> String {
        match self {
            Self::Among([value]) => format!("= {}", shown(value)),
            Self::Among(values) => {
                format!("one of {}", listed(values.iter().map(shown)).unwrap_or_default())
            }
            Self::Bound(sense, bound) => format!("{} {}", sense.symbol(), shown(bound)),
            Self::Length(sense, bound) => format!("length {} {bound}", sense.symbol()),
            Self::Sibling(sense, name) => format!("{} `{name}`", sense.symbol()),
            Self::Pattern(regex) => format!("matches /{regex}/"),
        }
    }
}

/// The allowed whole number that is nearest to the bound: `gt: 0` is `gte: 1`.
fn least_whole(sense: Sense, bound: &Scalar, family: Family) -> Option<i128> {
    let (Scalar::Number(digits), Family::Whole) = (bound, family) else { return None };
    let step = if sense.is_inclusive { 0 } else { sense.side as i128 };
    digits.parse::<i128>().ok()?.checked_add(step)
}

fn order(a: &Scalar, b: &Scalar, family: Family) -> Option<Ordering> {
    match (a, b, family) {
        _ if a == b => Some(Ordering::Equal),
        (Scalar::Number(a), Scalar::Number(b), _) => {
            Some(literal::number(a)?.cmp(&literal::number(b)?))
        }
        (Scalar::Text(a), Scalar::Text(b), Family::Date | Family::Timestamp) => {
            Some(literal::timestamp(a)?.cmp(&literal::timestamp(b)?))
        }
        (Scalar::Text(a), Scalar::Text(b), Family::Text) => Some(a.cmp(b)),
        _ => None,
    }
}

fn shown(value: &Scalar) -> String {
    match value {
        Scalar::Number(digits) => digits.clone(),
        Scalar::Text(text) => format!("{text:?}"),
        Scalar::Bool(truth) => truth.to_string(),
    }
}
