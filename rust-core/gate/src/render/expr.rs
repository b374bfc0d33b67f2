//! Expressions as SQL-like text.

use std::borrow::Cow;

use invaract_model::ir::{ExprId, ExprKind, Literal, Plan, SubqueryKind};

/// Bounds on the depth and width shown, and so on the recursion and the work.
const DEEPEST: usize = 8;
const MAX_NODES: usize = 120;

const OPERATORS: [(&str, &str); 5] =
    [("add", "+"), ("subtract", "-"), ("multiply", "*"), ("divide", "/"), ("remainder", "%")];

/// The name of a column is borrowed.
pub fn text(plan: &Plan, expr: ExprId) -> Cow<'_, str> {
    Writer { plan, nodes_left: MAX_NODES }.write(expr, 0)
}

struct Writer<'a> {
    plan: &'a Plan,
    nodes_left: usize,
}

impl<'a> Writer<'a> {
    fn write(&mut self, id: ExprId, depth: usize) -> Cow<'a, str> {
        if depth > DEEPEST || self.nodes_left == 0 {
            return "...".into();
        }
        self.nodes_left -= 1;
        let plan = self.plan;
        if let (ExprKind::Checked, Some(checked)) = (&plan[id].kind, plan[id].args.first()) {
            return self.write(*checked, depth + 1);
        }
        let args: Vec<Cow<'_, str>> =
            plan[id].args.iter().take(MAX_NODES).map(|arg| self.write(*arg, depth + 1)).collect();
        let first = args.first().map_or("", |first| first);
        let rest = || args.get(1..).unwrap_or_default().join(", ");
        let call = |name: &str| format!("{name}({})", args.join(", "));
        let infix = |symbol: &str| {
            let text = args.join(&format!(" {symbol} "));
            if depth == 0 { text } else { format!("({text})") }
        };
        Cow::Owned(match &plan[id].kind {
            ExprKind::Column(attr) | ExprKind::OuterColumn(attr) => {
                return Cow::Borrowed(&plan[*attr].column.name);
            }
            ExprKind::Literal(value) => literal(value),
            ExprKind::Cast { to, .. } => format!("cast({first} AS {to})"),
            ExprKind::Checked => first.to_owned(),
            ExprKind::Field { name, .. } => format!("{first}.{name}"),
            ExprKind::Struct(_) => call("struct"),
            ExprKind::And => infix("AND"),
            ExprKind::Or => infix("OR"),
            ExprKind::Not => format!("NOT {first}"),
            ExprKind::IsNull => format!("{first} IS NULL"),
            ExprKind::IsNotNull => format!("{first} IS NOT NULL"),
            ExprKind::Compare(comparison) => infix(comparison.symbol()),
            ExprKind::In => format!("{first} IN ({})", rest()),
            ExprKind::AtLeastNonNull(count) => call(&format!("at_least_{count}_non_null")),
            ExprKind::Coalesce => call("coalesce"),
            ExprKind::Case => {
                let (branches, otherwise) = args.as_chunks::<2>();
                let branches = branches
                    .iter()
                    .map(|[condition, value]| format!(" WHEN {condition} THEN {value}"));
                format!(
                    "CASE{} END",
                    branches
                        .chain(otherwise.iter().map(|value| format!(" ELSE {value}")))
                        .collect::<String>()
                )
            }
            ExprKind::Call(name) => OPERATORS
                .iter()
                .find(|(word, _)| word == name)
                .map_or_else(|| call(name), |(_, symbol)| infix(symbol)),
            ExprKind::Aggregate { name, distinct: true, .. } => {
                format!("{name}(DISTINCT {})", args.join(", "))
            }
            ExprKind::UserFunction { name, .. }
            | ExprKind::Random(name)
            | ExprKind::Aggregate { name, .. }
            | ExprKind::Unknown(name) => call(name),
            ExprKind::Window { .. } => format!("{first} OVER ({})", rest()),
            ExprKind::Lambda => format!("({}) -> {first}", rest()),
            ExprKind::LambdaVariable { name, .. } => name.clone(),
            ExprKind::Subquery { kind: SubqueryKind::Exists, .. } => "EXISTS (subquery)".to_owned(),
            ExprKind::Subquery { kind: SubqueryKind::In(_), .. } => {
                format!("{first} IN (subquery)")
            }
            ExprKind::Subquery { .. } => "(subquery)".to_owned(),
        })
    }
}

fn literal(literal: &Literal) -> String {
    match literal {
        Literal::Null => "NULL".to_owned(),
        Literal::Bool(value) => value.to_string(),
        Literal::Number(number) => number.clone(),
        Literal::Text(text) => format!("'{text}'"),
        Literal::Temporal { type_name, .. } => format!("<{type_name}>"),
        Literal::Withheld { .. } => "<value>".to_owned(),
    }
}
