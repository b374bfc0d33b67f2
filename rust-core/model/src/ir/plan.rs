//! Query plans.

use std::borrow::Cow;
use std::ops::Index;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{Dataset, Expr, ExprKind, Literal};
use crate::types::Column;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OpId(pub(super) usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ExprId(pub(super) usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AttrId(pub(super) usize);

/// The engine's identity for a column, which survives being passed from operator to operator.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ColumnId(pub u64);

/// A column as one part of a plan sees it.
#[derive(Debug, Clone)]
pub struct Attribute {
    pub id: ColumnId,
    /// Its `nullable` holds where the column is made, and may not above an outer join.
    pub column: Column,
    /// Supplied by the engine and not stored, as the name of a row's file is.
    pub hidden: bool,
}

#[derive(Debug, Clone)]
pub struct Op {
    pub kind: OpKind,
    pub inputs: Vec<OpId>,
    pub output: Arc<[AttrId]>,
    /// The engine states that it has at most one row, as a limit of 1 does.
    pub single_row: bool,
}

#[derive(Debug, Clone)]
pub enum OpKind {
    Read(Source),
    /// One value for each output column.
    Project(Vec<ExprId>),
    Filter(ExprId),
    Join {
        kind: JoinKind,
        condition: Option<ExprId>,
    },
    Aggregate {
        keys: Vec<ExprId>,
        values: Vec<ExprId>,
    },
    /// Adds a column for each value to those of its input.
    Window(Vec<ExprId>),
    /// Lines its inputs' columns up by position.
    Set(SetKind),
    /// Adds the columns that a generator such as `explode` makes.
    Generate(ExprId),
    /// Makes several rows of each, as ROLLUP does.
    Expand(Vec<Vec<ExprId>>),
    /// Its input, whose columns it may give new identities.
    Named {
        kind: NameKind,
        name: String,
    },
    /// Drops, reorders or moves rows without changing any, as a limit or a sort does.
    Rearrange {
        name: String,
        keys: Vec<ExprId>,
    },
    /// A class that the translator does not know, or that hides its work. Only lineage sees through it,
    /// as far as `reach` allows.
    Unknown {
        name: String,
        expressions: Vec<ExprId>,
        reach: Reach,
    },
}

/// Where the values of an [`OpKind::Unknown`] can come from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Reach {
    #[default]
    Anything,
    /// Any column of its inputs.
    Inputs,
    /// The column in the same place of each input. It is the recursive CTE with this number.
    Loop(u64),
    /// The column in the same place of that CTE.
    LastRound(u64),
}

#[derive(Debug, Clone)]
pub enum Source {
    /// Spark copies a CTE for each use, so thousands of reads can share one.
    Dataset(Arc<Dataset>),
    /// Values from the job itself.
    Local,
    /// A checkpoint or a batch of a stream, with the identities of the columns that it was made from.
    Batch(Vec<ColumnId>),
    Unknown(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Cross,
    Left,
    Right,
    Full,
    Semi,
    Anti,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetKind {
    Union,
    Intersect,
    Except,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameKind {
    Alias,
    View,
    Cte,
}

impl Op {
    /// The columns that its own `values` make. Those of a window follow its input's.
    pub fn made_by(&self, values: &[ExprId]) -> &[AttrId] {
        self.output.get(self.output.len().saturating_sub(values.len())..).unwrap_or_default()
    }

    /// The inputs whose rows go on. The right of a semi join, an anti join or an EXCEPT only picks rows.
    pub fn carried_inputs(&self) -> &[OpId] {
        match self.kind {
            OpKind::Join { kind: JoinKind::Semi | JoinKind::Anti, .. }
            | OpKind::Set(SetKind::Except) => self.inputs.get(..1).unwrap_or_default(),
            _ => &self.inputs,
        }
    }
}

impl OpKind {
    pub fn expressions(&self) -> Vec<ExprId> {
        match self {
            Self::Read(_) | Self::Set(_) | Self::Named { .. } => Vec::new(),
            Self::Filter(only) | Self::Generate(only) => vec![*only],
            Self::Join { condition, .. } => condition.iter().copied().collect(),
            Self::Aggregate { keys, values } => [keys.as_slice(), values].concat(),
            Self::Expand(rows) => rows.concat(),
            Self::Project(all)
            | Self::Window(all)
            | Self::Rearrange { keys: all, .. }
            | Self::Unknown { expressions: all, .. } => all.clone(),
        }
    }
}

/// The tables of one statement. An id can only be had by adding its entry, so every entry refers to
/// earlier ones, and id order is an order in which to evaluate them.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    pub(crate) ops: Vec<Op>,
    pub(crate) exprs: Vec<Expr>,
    pub(crate) attributes: Vec<Attribute>,
    /// A cipher is called, so any literal may be its key.
    pub has_secrets: bool,
    /// Some text is compared by a collation, so that equal texts may differ.
    pub has_collations: bool,
    /// The least and greatest value of each column that only counts, as that of Spark's `range` does.
    pub counters: Vec<(ColumnId, i64, i64)>,
    /// The persistent view whose rows each of these operators gives, in the operators' order.
    pub views: Vec<(OpId, Dataset)>,
    /// Those that its operators do not show, as only the engine can tell them from what is meant.
    pub swaps: Vec<super::Swap>,
    /// For a read of local values or of an RDD, an earlier one that has the same rows.
    pub repeated_reads: Vec<(OpId, OpId)>,
    /// All that the RDD of each of these reads is computed from, in the reads' order. Only lineage uses it.
    pub rdds: Vec<(OpId, Vec<OpId>)>,
}

impl Plan {
    /// An empty plan with room for what a description of this many objects usually holds.
    pub fn with_room(objects: usize) -> Self {
        let (exprs, attributes) =
            (Vec::with_capacity(objects), Vec::with_capacity(objects * 3 / 4));
        Self { ops: Vec::with_capacity(objects / 8), exprs, attributes, ..Self::default() }
    }

    pub fn add_op(&mut self, kind: OpKind, inputs: Vec<OpId>, output: Arc<[AttrId]>) -> OpId {
        self.add_stated_op(Op { kind, inputs, output, single_row: false })
    }

    pub fn add_stated_op(&mut self, op: Op) -> OpId {
        self.ops.push(op);
        OpId(self.ops.len() - 1)
    }

    pub fn add_expr(&mut self, expr: Expr) -> ExprId {
        self.exprs.push(expr);
        ExprId(self.exprs.len() - 1)
    }

    pub fn add_attribute(&mut self, attribute: Attribute) -> AttrId {
        self.attributes.push(attribute);
        AttrId(self.attributes.len() - 1)
    }

    pub fn operator_ids(&self) -> impl Iterator<Item = OpId> + use<> {
        (0..self.ops.len()).map(OpId)
    }

    pub fn add_filter(&mut self, input: OpId, condition: ExprId) -> OpId {
        self.add_op(OpKind::Filter(condition), vec![input], self[input].output.clone())
    }

    /// A copy that is safe to publish. A key can be built from any literal, and a column that has no
    /// alias is named after its expression, so only the names of stored columns are kept.
    pub fn without_secrets(&self) -> Cow<'_, Self> {
        if !self.has_secrets {
            return Cow::Borrowed(self);
        }
        let mut plan = Self { counters: Vec::new(), ..self.clone() };
        for (identity, expr) in plan.exprs.iter_mut().enumerate() {
            match &mut expr.kind {
                ExprKind::Literal(Literal::Null | Literal::Bool(_)) => {}
                ExprKind::Literal(value) => *value = Literal::Withheld { identity },
                _ => {}
            }
        }
        let reads =
            self.ops.iter().filter(|op| matches!(op.kind, OpKind::Read(Source::Dataset(_))));
        let stored: FxHashSet<&str> = reads
            .flat_map(|op| op.output.iter())
            .map(|it| self[*it].column.name.as_str())
            .collect();
        for Attribute { id, column, .. } in &mut plan.attributes {
            if !stored.contains(column.name.as_str()) {
                column.name = format!("column {}", id.0).into();
            }
        }
        Cow::Owned(plan)
    }

    /// The columns of an operator, less the hidden ones.
    pub fn columns(&self, op: OpId) -> Vec<Column> {
        self.shown(op).into_iter().cloned().collect()
    }

    /// The same, borrowed.
    pub fn shown(&self, op: OpId) -> Vec<&Column> {
        let attributes = self[op].output.iter().map(|attr| &self[*attr]);
        let mut shown = Vec::with_capacity(attributes.len());
        shown.extend(attributes.filter(|attr| !attr.hidden).map(|attr| &attr.column));
        shown
    }

    /// `roots` and every expression in them, each once, with arguments before their users.
    pub fn expressions_in(&self, roots: impl IntoIterator<Item = ExprId>) -> Vec<ExprId> {
        closure(roots, |expr, pending| pending.extend(&self[expr].args))
    }

    /// `roots` and every operator that feeds them, subqueries included, with inputs before their users.
    pub fn operators_in(&self, roots: impl IntoIterator<Item = OpId>) -> Vec<OpId> {
        let mut pending: Vec<OpId> = roots.into_iter().collect();
        let (mut found, mut walk) = (vec![false; self.ops.len()], Walk::new(self));
        let has_subqueries = self.has_subqueries();
        while let Some(op) = pending.pop() {
            if found.get_mut(op.0).is_some_and(|found| !std::mem::replace(found, true)) {
                pending.extend(&self[op].inputs);
                let roots = has_subqueries.then(|| self[op].kind.expressions());
                walk.enter(roots.into_iter().flatten(), |expr| {
                    if let ExprKind::Subquery { query, .. } = expr.kind {
                        pending.push(query);
                    }
                });
            }
        }
        self.operators().zip(found).filter(|(_, found)| *found).map(|((id, _), _)| id).collect()
    }

    /// Every operator, with inputs before their users.
    pub fn operators(&self) -> impl DoubleEndedIterator<Item = (OpId, &Op)> {
        self.ops.iter().enumerate().map(|(id, op)| (OpId(id), op))
    }

    pub fn view_at(&self, op: OpId) -> Option<&Dataset> {
        let position = self.views.binary_search_by_key(&op, |(at, _)| *at).ok()?;
        self.views.get(position).map(|(_, view)| view)
    }

    pub fn behind(&self, read: OpId) -> Option<&[OpId]> {
        let position = self.rdds.binary_search_by_key(&read, |(at, _)| *at).ok()?;
        self.rdds.get(position).map(|(_, queries)| queries.as_slice())
    }

    /// How many operators, expressions and attributes it has.
    pub fn size(&self) -> usize {
        self.ops.len() + self.exprs.len() + self.attributes.len()
    }

    pub fn operator_count(&self) -> usize {
        self.ops.len()
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.exprs.iter()
    }

    pub fn has_subqueries(&self) -> bool {
        self.exprs.iter().any(|expr| matches!(expr.kind, ExprKind::Subquery { .. }))
    }

    pub fn subqueries_in(&self, roots: impl IntoIterator<Item = ExprId>) -> Vec<OpId> {
        let subquery = |expr: ExprId| match self[expr].kind {
            ExprKind::Subquery { query, .. } => Some(query),
            _ => None,
        };
        let is_flat = |expr: &ExprId| self[*expr].args.is_empty() && subquery(*expr).is_none();
        let compound = roots.into_iter().filter(|expr| !is_flat(expr));
        self.expressions_in(compound).into_iter().filter_map(subquery).collect()
    }

    /// The operands of a tree of ANDs.
    pub fn conjuncts(&self, condition: ExprId) -> Vec<ExprId> {
        let is_and = |expr: ExprId| matches!(self[expr].kind, ExprKind::And);
        let tree = closure([condition], |expr, pending| {
            if is_and(expr) {
                pending.extend(&self[expr].args);
            }
        });
        tree.into_iter().filter(|expr| !is_and(*expr)).collect()
    }
}

/// A value for some of a plan's operators. A walk meets them nearly in order, which a hash would undo.
pub struct ByOp<T>(Vec<Option<T>>);

impl<T> ByOp<T> {
    pub fn new(plan: &Plan) -> Self {
        Self(plan.ops.iter().map(|_| None).collect())
    }

    pub fn get(&self, op: OpId) -> Option<&T> {
        self.0.get(op.0)?.as_ref()
    }

    pub fn insert(&mut self, op: OpId, value: T) {
        if let Some(slot) = self.0.get_mut(op.0) {
            *slot = Some(value);
        }
    }
}

/// Visits each expression of a plan at most once, however many roots it is entered from.
pub struct Walk<'a> {
    plan: &'a Plan,
    seen: Vec<bool>,
    pending: Vec<ExprId>,
}

impl<'a> Walk<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self { plan, seen: vec![false; plan.exprs.len()], pending: Vec::new() }
    }

    pub fn enter(&mut self, roots: impl IntoIterator<Item = ExprId>, mut visit: impl FnMut(&Expr)) {
        self.pending.extend(roots);
        while let Some(id) = self.pending.pop() {
            if self.seen.get_mut(id.0).is_some_and(|seen| !std::mem::replace(seen, true)) {
                visit(&self.plan[id]);
                self.pending.extend(&self.plan[id].args);
            }
        }
    }
}

fn closure<T: Copy + Ord + std::hash::Hash>(
    roots: impl IntoIterator<Item = T>,
    mut follow: impl FnMut(T, &mut Vec<T>),
) -> Vec<T> {
    let mut pending: Vec<T> = roots.into_iter().collect();
    let mut seen = FxHashSet::default();
    while let Some(next) = pending.pop() {
        if seen.insert(next) {
            follow(next, &mut pending);
        }
    }
    let mut all: Vec<T> = seen.into_iter().collect();
    all.sort_unstable();
    all
}

macro_rules! index_by {
    ($id:ty, $table:ident, $entry:ty) => {
        impl Index<$id> for Plan {
            type Output = $entry;

            #[allow(clippy::indexing_slicing, reason = "an id is only made by adding its entry")]
            fn index(&self, id: $id) -> &$entry {
                &self.$table[id.0]
            }
        }
    };
}

index_by!(OpId, ops, Op);
index_by!(ExprId, exprs, Expr);
index_by!(AttrId, attributes, Attribute);
