//! Tells which expressions compute the same thing, however they are spelt.

use std::collections::{BTreeSet, HashMap};

use invaract_model::ir::{ColumnId, ExprId, ExprKind, Plan};
use invaract_model::types::{DataType, MAX_TYPE_DEPTH};

use super::constant::Constant;

/// Equal for expressions that always have the same value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TermId(usize);

#[derive(Debug, Clone)]
pub struct Term {
    pub id: TermId,
    pub constant: Option<Constant>,
    /// Its value can differ from row to row, or comes from a subquery or the job's own code.
    pub varies: bool,
    /// It holds an expression of a class that the translator does not know.
    pub unknown: bool,
}

pub struct Terms {
    terms: HashMap<ExprId, Term>,
    /// Every expression, with arguments before their users.
    pub order: Vec<ExprId>,
}

impl Terms {
    pub fn new(plan: &Plan, roots: impl IntoIterator<Item = ExprId>) -> Self {
        let order = plan.expressions_in(roots);
        let mut ids: HashMap<(String, Vec<TermId>), TermId> = HashMap::new();
        let mut terms: HashMap<ExprId, Term> = HashMap::new();
        for &id in &order {
            let expr = &plan[id];
            let args: Vec<&Term> = expr.args.iter().filter_map(|arg| terms.get(arg)).collect();
            let constant = Constant::of(
                expr,
                &args.iter().map(|arg| arg.constant.as_ref()).collect::<Vec<_>>(),
            );
            let tag = match &expr.kind {
                ExprKind::Column(attr) | ExprKind::OuterColumn(attr) => {
                    format!("{:?}", plan[*attr].id)
                }
                ExprKind::Random(_) | ExprKind::Unknown(_) => format!("{id:?}"),
                kind => format!("{kind:?}"),
            };
            let fresh = TermId(ids.len());
            let own = *ids.entry((tag, args.iter().map(|arg| arg.id).collect())).or_insert(fresh);
            let varies = matches!(
                expr.kind,
                ExprKind::Column(_)
                    | ExprKind::OuterColumn(_)
                    | ExprKind::Random(_)
                    | ExprKind::Subquery { .. }
                    | ExprKind::UserFunction { .. }
            );
            let term = Term {
                id: args.first().filter(|_| keeps_value(&expr.kind)).map_or(own, |inner| inner.id),
                constant,
                varies: varies || args.iter().any(|arg| arg.varies),
                unknown: matches!(expr.kind, ExprKind::Unknown(_))
                    || args.iter().any(|arg| arg.unknown),
            };
            terms.insert(id, term);
        }
        Self { terms, order }
    }

    /// `expr` has to be among the roots, or inside one.
    pub fn of(&self, expr: ExprId) -> &Term {
        const FOREIGN: &Term =
            &Term { id: TermId(usize::MAX), constant: None, varies: true, unknown: true };
        self.terms.get(&expr).unwrap_or(FOREIGN)
    }
}

/// Whether an expression of this kind always has the value of its first argument.
pub fn keeps_value(kind: &ExprKind) -> bool {
    match kind {
        ExprKind::Checked => true,
        ExprKind::Cast { from, to } => from.fits_in(to),
        _ => false,
    }
}

/// Whether a key still identifies its row after this. A change of width or to text passes, as tables
/// differ in those; a cast that rounds, or that drops the time of day, does not.
pub(crate) fn keeps_key(kind: &ExprKind) -> bool {
    let ExprKind::Cast { from, to } = kind else { return keeps_value(kind) };
    let whole_to_number =
        from.whole_bits().is_some() && (to.scale().is_some() || *to == DataType::Double);
    let exact = from.scale().zip(to.scale()).is_some_and(|(from, to)| from <= to);
    let date_to_time =
        *from == DataType::Date && matches!(to, DataType::Timestamp | DataType::TimestampNtz);
    let text = to.is_text() || (from.is_text() && *to != DataType::Boolean);
    from.fits_in(to) || whole_to_number || exact || date_to_time || text
}

/// Steps inside for as long as `transparent` allows.
pub fn unwrap(plan: &Plan, mut expr: ExprId, transparent: fn(&ExprKind) -> bool) -> ExprId {
    while let Some(inner) = plan[expr].args.first().filter(|_| transparent(&plan[expr].kind)) {
        expr = *inner;
    }
    expr
}

/// If `expr` only reads a column or a field, that column and the names from it down to the field.
pub(crate) fn column_path(
    plan: &Plan,
    expr: ExprId,
    transparent: fn(&ExprKind) -> bool,
) -> Option<(ColumnId, Vec<String>)> {
    let mut names = Vec::new();
    let mut expr = unwrap(plan, expr, transparent);
    while names.len() <= MAX_TYPE_DEPTH {
        match &plan[expr].kind {
            ExprKind::Field { name, .. } => names.insert(0, name.clone()),
            ExprKind::Column(attr) | ExprKind::OuterColumn(attr) => {
                names.insert(0, plan[*attr].column.name.to_string());
                return Some((plan[*attr].id, names));
            }
            _ => break,
        }
        expr = unwrap(plan, *plan[expr].args.first()?, keeps_value);
    }
    None
}

/// The columns that `expr` reads.
pub fn columns_in(plan: &Plan, expr: ExprId) -> BTreeSet<ColumnId> {
    let column = |expr: ExprId| match plan[expr].kind {
        ExprKind::Column(attr) | ExprKind::OuterColumn(attr) => Some(plan[attr].id),
        _ => None,
    };
    plan.expressions_in([expr]).into_iter().filter_map(column).collect()
}
