//! The engine's functions, by the names that it gives them.

use chrono::Datelike;
use invaract_model::ir::Computation;

use super::arithmetic::{self, Operator};
use super::domain::{Domain, any_length};
use super::exact::Rounding;
use super::order::{Links, Order};
use super::scale::{Scale, date_at};
use super::spans::{LIMIT, Spans};
use super::text;
use super::value::Value;

pub const LENGTHS: [&str; 4] = ["length", "len", "char_length", "character_length"];

/// `None` for a function that is not known. Whether the result can be null is the engine's to say.
pub fn call(name: &str, how: &Computation, args: &[Value], has_collations: bool) -> Option<Value> {
    let domains: Vec<&Domain> = args.iter().map(|arg| &arg.domain).collect();
    let domain = match (name, args) {
        ("array", _) => {
            let element = args.iter().fold(Value::impossible(), |all, arg| all.or(arg));
            return Some(Value::new(Domain::sized(Spans::only(args.len() as i128), element), true));
        }
        (
            "element_at" | "try_element_at" | "getarrayitem" | "array_min" | "array_max",
            [array, ..],
        ) => {
            return element(array);
        }
        ("size" | "cardinality" | "array_size", [it]) => {
            let of_null = Spans::between(-1, if it.null { -1 } else { -2 });
            Domain::points(
                Scale::INTEGER,
                it.domain.length().unwrap_or(&any_length()).union(&of_null),
            )
        }
        ("hash", _) => Domain::all(Scale::INTEGER),
        ("xxhash64", _) => Domain::all(Scale::LONG),
        ("isnan", [_]) => Domain::all(Scale::Boolean),
        ("concat_ws", [separator, parts @ ..]) => {
            let parts: Vec<_> = parts.iter().map(|part| (&part.domain, part.null)).collect();
            text::joined(&separator.domain, &parts)?
        }
        _ => {
            // These give null for a null, whatever they would make of any other value.
            let is_null = args.iter().any(Value::is_never_present);
            let some = |it| if matches!(it, &Domain::Nothing) { &Domain::Anything } else { it };
            let domains: Vec<&Domain> = domains.into_iter().map(some).collect();
            if let Some(value) = binary(name, how, args).filter(|_| !is_null) {
                return Some(value);
            }
            let domain = number(name, how, &domains)
                .or_else(|| calendar(name, &domains))
                .or_else(|| text::call(name, &domains, has_collations))?;
            if is_null { Domain::Nothing } else { domain }
        }
    };
    Some(Value { opaque: args.iter().any(|arg| arg.opaque), ..Value::new(domain, true) })
}

/// A value that differs from call to call.
pub fn random(name: &str) -> Option<Domain> {
    let double = Scale::Double;
    Some(match name {
        "rand" | "random" => Domain::points(double, Spans::between(0, double.nearest(1.0) - 1)),
        "uuid" => Domain::text(Spans::only(36)),
        "monotonically_increasing_id" => not_negative(Scale::LONG),
        _ => return None,
    })
}

pub fn element(array: &Value) -> Option<Value> {
    let Domain::Sized { element, .. } = &array.domain else { return None };
    Some(Value { opaque: array.opaque || element.opaque, ..element.unlinked().nullable(true) })
}

pub fn not_negative(scale: Scale) -> Domain {
    Domain::points(scale, scale.all().intersection(&Spans::at_least(0)))
}

/// `greatest` or `least`, which skip nulls: any argument may be the result, unless another that is
/// never null always beats it.
pub fn extreme(args: &[Value], greatest: bool) -> Value {
    let scale = args.iter().find_map(|arg| arg.domain.spans()).map(|(scale, _)| scale);
    let typed = |arg: &Value| {
        Value { domain: scale.map_or(Domain::Anything, Domain::all), ..Value::default() }.and(arg)
    };
    let mut result = args.iter().fold(Value::impossible(), |all, arg| all.or(&typed(arg)));
    result.null = args.iter().all(|arg| arg.null);
    for arg in args.iter().filter(|arg| !arg.null) {
        let Some((scale, (low, high))) =
            arg.domain.spans().and_then(|(it, spans)| Some((it, spans.hull()?)))
        else {
            continue;
        };
        let beyond = if greatest { Spans::at_least(low) } else { Spans::at_most(high) };
        let (at_least, at_most) = (arg.order.at_least.clone(), arg.order.at_most.clone());
        let order = match greatest {
            true => Order { at_least, ..Order::default() },
            false => Order { at_most, ..Order::default() },
        };
        result = result.and(&Value { order, ..Value::new(Domain::points(scale, beyond), false) });
    }
    result
}

/// The operations on two numbers, or on days. They may say how the result stands to an operand.
fn binary(name: &str, how: &Computation, args: &[Value]) -> Option<Value> {
    let [a, b] = args else { return None };
    let stated = how.result.as_ref().and_then(Scale::of);
    let (operator, result) = match name {
        "add" => (Operator::Add, stated?),
        "subtract" => (Operator::Subtract, stated?),
        "multiply" => (Operator::Multiply, stated?),
        "divide" => (Operator::Divide, stated?),
        "integraldivide" | "div" => (Operator::Quotient, stated?),
        "remainder" | "mod" => (Operator::Remainder, stated?),
        "pmod" => (Operator::Modulus, stated?),
        "date_add" | "dateadd" => (Operator::Add, Scale::Date),
        "date_sub" => (Operator::Subtract, Scale::Date),
        "datediff" | "date_diff" => (Operator::Subtract, Scale::INTEGER),
        _ => return None,
    };
    let in_days = name.starts_with("date");
    let [x, y] = [a, b].map(|arg| match arg.domain.spans() {
        Some((Scale::Date, days)) if in_days => Domain::points(Scale::INTEGER, days),
        _ => arg.domain.clone(),
    });
    let opaque = a.opaque || b.opaque;
    let Some(mut spans) =
        arithmetic::unbounded(operator, &x, &y, if in_days { Scale::INTEGER } else { result })
    else {
        return Some(Value { opaque, ..Value::new(Domain::all(result), true) });
    };
    // A quotient of decimals is cut down to a long without a check, and days are never checked.
    let checks_overflow = how.checks_overflow && operator != Operator::Quotient && !in_days;
    let places = |it: &Domain| it.spans().and_then(|(scale, _)| scale.places());
    let is_unrounded =
        [&x, &y].iter().all(|it| places(it).is_some_and(|own| own <= result.places().unwrap_or(0)));
    if is_unrounded && operator == Operator::Subtract && result != Scale::Date {
        let can_be = a.against(b);
        let signs =
            [(can_be.less, (-LIMIT, -1)), (can_be.equal, (0, 0)), (can_be.greater, (1, LIMIT))];
        spans = spans.intersection(
            &signs.into_iter().filter_map(|(can, span)| can.then_some(span)).collect(),
        );
    }
    let may_wrap = !checks_overflow
        && !matches!(result, Scale::Decimal { .. })
        && !spans.is_within(&result.all());
    let order = match operator {
        _ if may_wrap || !is_unrounded => Order::default(),
        Operator::Add if in_days => moved(a, &y, 1),
        Operator::Add => moved(a, &y, 1).and(&moved(b, &x, 1)),
        Operator::Subtract if !in_days || result == Scale::Date => moved(a, &y, -1),
        _ => Order::default(),
    };
    Some(Value {
        order,
        opaque,
        ..Value::new(arithmetic::bounded(spans, result, checks_overflow), true)
    })
}

/// The order of `start + sign × step`.
fn moved(start: &Value, step: &Domain, sign: i128) -> Order {
    let Domain::Points(_, steps) = step else { return Order::default() };
    let (low, high) =
        if sign < 0 { steps.negated().hull() } else { steps.hull() }.unwrap_or((-1, 1));
    let side = |links: &Links, least: i128| {
        if least >= 0 { links.beyond(least > 0) } else { Links::default() }
    };
    Order { at_least: side(&start.order.at_least, low), at_most: side(&start.order.at_most, -high) }
}

fn number(name: &str, how: &Computation, args: &[&Domain]) -> Option<Domain> {
    let result = how.result.as_ref().and_then(Scale::of);
    let (first, double) = (args.first()?, Scale::Double);
    let spans = || first.spans().filter(|(scale, _)| scale.is_real() || scale.places().is_some());
    let round = |ways| {
        let digits =
            args.get(1).map_or(Some(0), |it| it.whole().filter(|digits| digits.abs() <= 64))?;
        arithmetic::rounded(first, digits as i32, ways, result?)
    };
    Some(match name {
        "abs" => spans().map(|(scale, it)| {
            arithmetic::bounded(arithmetic::absolute(&it), scale, how.checks_overflow)
        })?,
        "unaryminus" | "negative" => spans().map(|(scale, it)| {
            arithmetic::bounded(arithmetic::negated(scale, &it), scale, how.checks_overflow)
        })?,
        "positive" => (*first).clone(),
        "round" => round([Rounding::Nearest; 2])?,
        "bround" if result?.is_real() => round([Rounding::Nearest; 2])?,
        "bround" => round([Rounding::Floor, Rounding::Ceiling])?,
        "floor" => round([Rounding::Floor; 2])?,
        "ceil" | "ceiling" => round([Rounding::Ceiling; 2])?,
        "sqrt" => {
            let (_, spans) =
                spans().filter(|(scale, _)| *scale == double).unwrap_or((double, double.all()));
            let roots = spans
                .intersection(&Spans::at_least(0))
                .image(|it| double.nearest(double.real(it).sqrt()));
            let of_negatives = spans.intersection(&Spans::at_most(-1)).image(|_| double.nan());
            Domain::points(double, roots.union(&of_negatives))
        }
        "exp" => not_negative(double),
        "crc32" => Domain::points(Scale::LONG, Spans::between(0, u32::MAX.into())),
        "rlike" | "regexp" | "regexp_like" => Domain::all(Scale::Boolean),
        _ if LENGTHS.contains(&name) => {
            Domain::points(Scale::INTEGER, first.length().cloned().unwrap_or_else(any_length))
        }
        _ => return None,
    })
}

fn calendar(name: &str, args: &[&Domain]) -> Option<Domain> {
    let (low, high) = match name {
        "year" => {
            let days = args.first()?.spans().filter(|(scale, _)| *scale == Scale::Date);
            let (first, last) = days.and_then(|(_, days)| days.hull()).unwrap_or((-LIMIT, LIMIT));
            let year = |day, otherwise: i32| date_at(day).map_or(otherwise, |it| it.year()).into();
            (year(first, i32::MIN), year(last, i32::MAX))
        }
        "quarter" => (1, 4),
        "month" => (1, 12),
        "weekofyear" => (1, 53),
        "dayofyear" => (1, 366),
        "day" | "dayofmonth" => (1, 31),
        "dayofweek" => (1, 7),
        "weekday" => (0, 6),
        "hour" => (0, 23),
        "minute" | "second" => (0, 59),
        _ => return None,
    };
    Some(Domain::integers(low, high))
}
