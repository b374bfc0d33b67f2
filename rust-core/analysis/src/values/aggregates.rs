//! Functions of many rows: aggregates and window functions.

use invaract_model::ir::{Expr, ExprKind};

use super::arithmetic::bounded;
use super::domain::Domain;
use super::exact::{Rounding, Units, decimal};
use super::functions::not_negative;
use super::scale::Scale;
use super::spans::{LIMIT, Span, Spans};
use super::value::Value;

/// A group is taken to have at most two to the power of this many rows, over 500 billion.
const ROW_BITS: u32 = 39;

/// Up to this precision, Spark works out the average of a decimal in doubles.
const DOUBLE_DIGITS: u32 = 15;

/// `has_row` says that there is at least one row. A filter on the rows is among `args`.
pub fn aggregate(expr: &Expr, args: &[Value], has_row: bool) -> Option<Value> {
    let ExprKind::Aggregate { name, total, filtered, .. } = &expr.kind else { return None };
    // Only the engine's own aggregates have a stated type.
    let result = expr.computation.result.as_ref()?;
    let first = args.first()?.unlinked();
    let null = !(has_row && *total && args.iter().all(|arg| !arg.null));
    let counts_a_row = has_row && !filtered && args.iter().all(|arg| !arg.null);
    let computed =
        |domain: Option<Domain>| Some(Value { opaque: first.opaque, ..Value::new(domain?, null) });
    match name.strip_prefix("try_").unwrap_or(name) {
        "count" => Some(Value::new(
            Domain::points(Scale::LONG, Spans::between(counts_a_row.into(), i64::MAX.into())),
            false,
        )),
        "count_if" | "approx_count_distinct" => Some(Value::new(not_negative(Scale::LONG), true)),
        "min" | "max" | "first" | "first_value" | "last" | "last_value" | "any_value"
        | "min_by" | "max_by" => Some(first.nullable(null)),
        "collect_list" | "array_agg" | "collect_set" => {
            let length = Spans::between(counts_a_row.into(), i32::MAX.into());
            Some(Value::new(Domain::sized(length, first), true))
        }
        "sum" | "avg" | "mean" if first.is_never_present() => Some(Value::null()),
        "sum" => computed(sum(&first.domain, Scale::of(result)?, expr.computation.checks_overflow)),
        "avg" | "mean" => computed(average(&first.domain, Scale::of(result)?)),
        _ => None,
    }
}

/// A function that only a window has. A partition is taken to have fewer rows than an int can count.
pub fn over_window(name: &str, args: &[Value]) -> Option<Value> {
    let domain = match (name, args) {
        ("row_number" | "rank" | "dense_rank", _) => Domain::integers(1, i32::MAX.into()),
        ("ntile", [buckets]) => Domain::integers(1, buckets.domain.whole()?),
        ("percent_rank" | "cume_dist", _) => {
            Domain::points(Scale::Double, Spans::between(0, Scale::Double.nearest(1.0)))
        }
        ("lag" | "lead", [value, _, default]) => {
            return Some(value.or(default).unlinked().nullable(true));
        }
        ("nth_value", [value, _]) => return Some(value.unlinked().nullable(true)),
        _ => return None,
    };
    Some(Value::new(domain, true))
}

fn sum(values: &Domain, result: Scale, checks_overflow: bool) -> Option<Domain> {
    let (scale, spans) = values.spans()?;
    if result.is_real() {
        let (numbers, nan) = as_doubles(scale, &spans)?;
        let ends = numbers.map(|(low, high)| {
            (
                if low >= 0.0 { low } else { f64::NEG_INFINITY },
                if high <= 0.0 { high } else { f64::INFINITY },
            )
        });
        return Some(doubles(ends, nan || numbers.is_some_and(overflows_both_ways)));
    }
    let (low, high) = spans.hull().filter(|_| scale.places() == result.places())?;
    let most = low.abs().max(high.abs()).saturating_mul(1 << ROW_BITS);
    let may_wrap = result.is_whole() && !checks_overflow && !result.all().contains(most);
    let sums =
        Spans::between(if low >= 0 { low } else { -LIMIT }, if high <= 0 { high } else { LIMIT });
    Some(if may_wrap {
        Domain::all(result)
    } else {
        Domain::points(result, sums.intersection(&result.all()))
    })
}

fn average(values: &Domain, result: Scale) -> Option<Domain> {
    let (scale, spans) = values.spans()?;
    if let Scale::Decimal { precision, scale: places } = result {
        let (mut low, mut high) = spans.hull()?;
        if precision <= DOUBLE_DIGITS {
            (low, high) = (-(summable(-low as f64) as i128), summable(high as f64) as i128);
        }
        let from = scale.places()?;
        let at = |units, rounding| decimal(units, from).units(places, rounding);
        return Some(bounded(
            Spans::between(at(low, Rounding::Floor), at(high, Rounding::Ceiling)),
            result,
            true,
        ));
    }
    let (numbers, nan) = as_doubles(scale, &spans).filter(|_| result == Scale::Double)?;
    let ends = numbers.map(|(low, high)| (-summable(-low), summable(high)));
    Some(doubles(ends, nan || numbers.is_some_and(overflows_both_ways)))
}

/// The least and greatest number, and whether there is NaN too.
fn as_doubles(scale: Scale, spans: &Spans) -> Option<(Option<(f64, f64)>, bool)> {
    if scale.is_whole() {
        return Some((spans.hull().map(|(low, high)| (low as f64, high as f64)), false));
    }
    let numbers = spans.without(&Spans::only(scale.nan())).hull();
    let ends = numbers.map(|(low, high): Span| (scale.real(low), scale.real(high)));
    scale.is_real().then(|| (ends, spans.contains(scale.nan())))
}

fn doubles(ends: Option<(f64, f64)>, nan: bool) -> Domain {
    let scale = Scale::Double;
    let numbers = ends.map(|(low, high)| (scale.nearest(low), scale.nearest(high)));
    Domain::points(
        scale,
        numbers.into_iter().chain(nan.then(|| (scale.nan(), scale.nan()))).collect(),
    )
}

/// Infinities of both signs add up to NaN.
fn overflows_both_ways((low, high): (f64, f64)) -> bool {
    summable(-low) == f64::INFINITY && summable(high) == f64::INFINITY
}

/// A bound that is at least `high`, and that no average of values up to it can pass.
///
/// Three times 0.1 is rounded up, and so the average of three is above 0.1. This bound has so few
/// bits that every multiple of it is exact, and rounding never takes a sum past an exact bound.
fn summable(high: f64) -> f64 {
    const DROPPED: u64 = (1 << ROW_BITS) - 1;
    let most = f64::MAX / (1_u64 << (ROW_BITS + 1)) as f64;
    match high.to_bits() {
        _ if high > most => f64::INFINITY,
        _ if high < -most => summable(-most),
        bits if high > 0.0 => f64::from_bits((bits + DROPPED) & !DROPPED),
        bits => f64::from_bits(bits & !DROPPED),
    }
}
