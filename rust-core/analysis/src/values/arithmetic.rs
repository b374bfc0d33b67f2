//! Arithmetic on exact and on floating-point numbers.

use super::cast::real_to_whole;
use super::domain::Domain;
use super::exact::{Rounding, Units, decimal};
use super::scale::Scale;
use super::spans::{LIMIT, Span, Spans};

/// An operation takes every pair of spans, so an operand with more counts as its hull.
const MAX_SPANS: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// Division that drops the fraction.
    Quotient,
    Remainder,
    /// A remainder that is not negative if the divisor is not.
    Modulus,
}

impl Operator {
    fn divides(self) -> bool {
        !matches!(self, Self::Add | Self::Subtract | Self::Multiply)
    }
}

/// The results as if no type had limits. Dividing by zero has none: it is null or an error.
///
/// Spark regroups the constants in a chain of sums or of products of whole numbers, so that a step
/// which overflows here may never run. The operands of those two therefore keep the points that
/// lie outside their type.
pub fn unbounded(operator: Operator, a: &Domain, b: &Domain, result: Scale) -> Option<Spans> {
    let regroups = result.is_whole() && matches!(operator, Operator::Add | Operator::Multiply);
    let is_of_one_type = operator != Operator::Quotient && !matches!(result, Scale::Decimal { .. });
    let operand = |domain: &Domain| match domain {
        Domain::Points(scale, spans) if regroups => Some((*scale, spans.clone())),
        Domain::Anything if is_of_one_type => Some((result, result.all())),
        _ => domain.spans(),
    };
    let ((left, a), (right, b)) = (operand(a)?, operand(b)?);
    let (a, b) = (a.at_most_spans(MAX_SPANS), b.at_most_spans(MAX_SPANS));
    let b = if operator.divides() { b.without(&Spans::only(0)) } else { b };
    if result.is_real() {
        return (left == result && right == result).then(|| real(operator, &a, &b, result));
    }
    let places = [left.places()?, right.places()?, result.places()?];
    let pairs = a.iter().flat_map(|x| b.iter().map(move |y| (x, y)));
    Some(pairs.map(|(x, y)| exact(operator, x, y, places)).collect())
}

/// A decimal that overflows is null or an error. So is a whole number, unless it wraps round.
pub fn bounded(spans: Spans, scale: Scale, checks_overflow: bool) -> Domain {
    let spans = match scale {
        Scale::Decimal { .. } => spans.intersection(&scale.all()),
        _ if checks_overflow || spans.is_within(&scale.all()) => spans,
        _ => spans.union(&scale.all()),
    };
    Domain::points(scale, spans)
}

/// A divisor's span has one sign. Engines round a decimal twice, so the ends are rounded outwards.
fn exact(operator: Operator, a: Span, b: Span, [left, right, places]: [i32; 3]) -> Span {
    let corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)];
    let at = |(x, y): (i128, i128), rounding| {
        let y = if operator == Operator::Subtract { -y } else { y };
        let (x, y) = (decimal(x, left), decimal(y, right));
        match operator {
            Operator::Multiply => (x * y).units(places, rounding),
            Operator::Divide => x.over(&y, places, rounding),
            Operator::Quotient if left == 0 && right == 0 => {
                x.over(&y, places, Rounding::TowardsZero)
            }
            Operator::Quotient => x.over(&y, places, rounding),
            _ => (x + y).units(places, rounding),
        }
    };
    if matches!(operator, Operator::Remainder | Operator::Modulus) {
        let up = |units, from| decimal(units, from).units(places, Rounding::Ceiling);
        let is_unrounded = places >= left.max(right);
        let most = up(b.0.abs().max(b.1.abs()), right) - i128::from(is_unrounded);
        return remainder(operator, (-up(-a.0, left), up(a.1, left)), most, b.0 > 0);
    }
    let low = corners.iter().map(|corner| at(*corner, Rounding::Floor)).min();
    let high = corners.iter().map(|corner| at(*corner, Rounding::Ceiling)).max();
    (low.unwrap_or(-LIMIT), high.unwrap_or(LIMIT))
}

/// No result is further from zero than `most`.
fn remainder(operator: Operator, (low, high): Span, most: i128, by_positive: bool) -> Span {
    match operator {
        Operator::Modulus if low < 0 => (if by_positive { 0 } else { -most }, most),
        _ => (low.clamp(-most, 0), high.clamp(0, most)),
    }
}

/// Within a piece of one sign that is finite or not, rounding keeps each operation monotone, and
/// either every result is NaN or none is.
fn real(operator: Operator, a: &Spans, b: &Spans, scale: Scale) -> Spans {
    let (infinity, nan) = (scale.infinity(), scale.nan());
    let kinds = [
        (-infinity, -infinity),
        (1 - infinity, -1),
        (0, 0),
        (1, infinity - 1),
        (infinity, infinity),
        (nan, nan),
    ];
    let pieces = |spans: &Spans| -> Vec<Span> {
        let cut = |(low, high): Span| kinds.map(|(start, end)| (start.max(low), end.min(high)));
        spans.iter().flat_map(cut).filter(|(low, high)| low <= high).collect()
    };
    let at = |x: i128, y: i128| {
        let (x, y) = (scale.real(x), scale.real(y));
        scale.nearest(match operator {
            Operator::Add => x + y,
            Operator::Subtract => x - y,
            Operator::Multiply => x * y,
            _ => x / y,
        })
    };
    let mut results = Vec::new();
    let divisors = pieces(b);
    for x in pieces(a) {
        for y in &divisors {
            let most = y.0.abs().max(y.1.abs()) - 1;
            match operator {
                Operator::Quotient => return scale.all(),
                Operator::Remainder | Operator::Modulus if x.0.abs() >= infinity || y.0 == nan => {
                    results.push((nan, nan));
                }
                Operator::Remainder | Operator::Modulus => {
                    results.push(remainder(operator, x, most, y.0 > 0));
                    // The divisor is added to a negative remainder, which may then be infinite.
                    let may_be_infinite = y.0 < 0 || y.1 == infinity;
                    results.extend(
                        (operator == Operator::Modulus && x.0 < 0 && may_be_infinite)
                            .then_some((nan, nan)),
                    );
                }
                _ => {
                    let corners = [at(x.0, y.0), at(x.0, y.1), at(x.1, y.0), at(x.1, y.1)];
                    results.extend(corners.into_iter().min().zip(corners.into_iter().max()));
                }
            }
        }
    }
    results.into_iter().collect()
}

/// The points of `-x`, as if no type had limits.
pub fn negated(scale: Scale, spans: &Spans) -> Spans {
    if !scale.is_real() {
        return spans.negated();
    }
    let nan = Spans::only(scale.nan());
    spans.without(&nan).negated().union(&spans.intersection(&nan))
}

/// The same for `abs(x)`.
pub fn absolute(spans: &Spans) -> Spans {
    spans.union(&spans.negated()).intersection(&Spans::at_least(0))
}

/// Rounds to `digits` places, in a way that lies between the two of `ways`.
pub fn rounded(value: &Domain, digits: i32, ways: [Rounding; 2], result: Scale) -> Option<Domain> {
    let (scale, spans) = value.spans()?;
    if scale.is_real() {
        let stays = |real: f64| {
            let text = real.to_string();
            text.len() < 15
                && text.split_once('.').is_none_or(|(_, it)| it.len() as i64 <= digits.into())
        };
        let end = |way: Rounding, side: fn(f64) -> f64| {
            move |point| {
                let real = scale.real(point);
                scale.nearest(match way {
                    _ if stays(real) => real,
                    Rounding::Floor => real.floor(),
                    Rounding::Ceiling => real.ceil(),
                    _ => side(real),
                })
            }
        };
        let near = spans.outward(end(ways[0], f64::floor), end(ways[1], f64::ceil));
        return match result {
            Scale::LONG if digits == 0 => {
                Some(Domain::points(result, real_to_whole(scale, &near, result)))
            }
            _ => (result == scale && digits >= 0).then(|| Domain::points(scale, near)),
        };
    }
    let (from, to) = (scale.places()?, result.places()?);
    let digits = digits.min(from);
    let end = |way: Rounding, outwards: Rounding| {
        move |point| decimal(decimal(point, from).units(digits, way), digits).units(to, outwards)
    };
    let spans = spans.outward(end(ways[0], Rounding::Floor), end(ways[1], Rounding::Ceiling));
    Some(bounded(spans, result, false))
}
