//! SQL's three-valued logic, evaluated row by row. It shares no code with the analyses.

use invaract_model::ir::{Comparison, ExprId, ExprKind, Literal, Plan};

use super::sql::{COLUMNS, Predicate, position};

/// `None` is null, and true and false are 1 and 0.
pub type Value = Option<f64>;
pub type Row = [Value; COLUMNS.len()];

const TRUE: Value = Some(1.0);
const FALSE: Value = Some(0.0);

/// Every row in which each of these columns is null or has one of its values.
pub fn rows(domains: &[(&str, &[f64])]) -> Vec<Row> {
    domains.iter().fold(vec![[FALSE; COLUMNS.len()]], |rows, (column, values)| {
        let with = |mut row: Row, value| {
            row[position(column)] = value;
            row
        };
        let values = || values.iter().copied().map(Some).chain([None]);
        rows.iter().flat_map(|row| values().map(|value| with(*row, value))).collect()
    })
}

pub fn selects(predicate: &Predicate, row: &Row) -> bool {
    evaluate(&predicate.plan, predicate.root, row) == TRUE
}

pub fn evaluate(plan: &Plan, id: ExprId, row: &Row) -> Value {
    let expr = &plan[id];
    let arg = |at: usize| evaluate(plan, expr.args[at], row);
    match &expr.kind {
        ExprKind::Column(attribute) => row[plan[*attribute].id.0 as usize],
        ExprKind::Literal(Literal::Null) => None,
        ExprKind::Literal(Literal::Bool(value)) => truth(*value),
        ExprKind::Literal(Literal::Number(text)) => text.parse().ok(),
        ExprKind::Not => not(arg(0)),
        ExprKind::Or => or(arg(0), arg(1)),
        ExprKind::And => not(or(not(arg(0)), not(arg(1)))),
        ExprKind::IsNull => truth(arg(0).is_none()),
        ExprKind::IsNotNull => truth(arg(0).is_some()),
        ExprKind::Compare(comparison) => compare(*comparison, arg(0), arg(1)),
        ExprKind::In => (1..expr.args.len())
            .map(|at| compare(Comparison::Equal, arg(0), arg(at)))
            .fold(FALSE, or),
        ExprKind::Coalesce => arg(0).or_else(|| arg(1)),
        ExprKind::Case => arg(if arg(0) == TRUE { 1 } else { 2 }),
        other => panic!("{other:?} is not in the model"),
    }
}

fn truth(holds: bool) -> Value {
    if holds { TRUE } else { FALSE }
}

fn not(value: Value) -> Value {
    value.map(|value| 1.0 - value)
}

fn or(a: Value, b: Value) -> Value {
    if a == TRUE || b == TRUE { TRUE } else { a.and(b) }
}

fn compare(comparison: Comparison, a: Value, b: Value) -> Value {
    truth(match comparison {
        Comparison::NullSafeEqual => a == b,
        Comparison::Equal => a? == b?,
        Comparison::Less => a? < b?,
        Comparison::LessOrEqual => a? <= b?,
        Comparison::Greater => a? > b?,
        Comparison::GreaterOrEqual => a? >= b?,
    })
}
