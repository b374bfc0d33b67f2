//! Finds the stored columns that one query uses, and what each written column is made from.

use std::cell::Cell;
use std::collections::BTreeSet;

use invaract_model::ir::{
    AttrId, ColumnId, ExprId, ExprKind, Op, OpId, OpKind, Plan, SetKind, SubqueryKind,
};
use invaract_model::types::NameCase;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::DEEPEST;

/// Thousands of columns that each come from thousands of others would take gigabytes to follow.
pub const MAX_PATHS: usize = 1_000_000;

/// A column of a source, then a field in it, and so on. With no name it is only the source's rows.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path {
    pub source: usize,
    pub names: Vec<String>,
}

impl Path {
    pub fn and(&self, names: &[String]) -> Self {
        let names = self.names.iter().chain(names).take(DEEPEST + 1).cloned().collect();
        Self { source: self.source, names }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Value {
    /// It is one of these, so a use of one of its fields needs only that field of them.
    pub copies: BTreeSet<Path>,
    pub operands: BTreeSet<Path>,
}

impl Value {
    pub fn add(&mut self, other: Self) {
        self.copies.extend(other.copies);
        self.operands.extend(other.operands);
    }

    pub fn size(&self) -> usize {
        self.copies.len() + self.operands.len()
    }

    /// What a use of the field at `names` in it needs.
    pub fn needs<'a>(&'a self, names: &'a [String]) -> impl Iterator<Item = Path> + 'a {
        self.copies.iter().map(|it| it.and(names)).chain(self.operands.iter().cloned())
    }
}

pub struct Uses<'a> {
    plan: &'a Plan,
    case: NameCase,
    columns: FxHashMap<ColumnId, Value>,
    /// What filters, joins, groups or orders the rows, whichever columns go on.
    always: BTreeSet<Path>,
    /// These can be met before the operator that has them.
    outer: Vec<(ColumnId, Vec<String>)>,
    /// How many paths it has copied.
    spent: Cell<usize>,
}

impl<'a> Uses<'a> {
    /// `sources` gives the numbers of the things that a read reaches.
    pub fn of(
        plan: &'a Plan,
        roots: impl IntoIterator<Item = OpId>,
        case: NameCase,
        sources: &FxHashMap<OpId, Vec<usize>>,
    ) -> Self {
        let (columns, always, outer, spent) = Default::default();
        let mut uses = Self { plan, case, columns, always, outer, spent };
        for op in plan.operators_in(roots) {
            match sources.get(&op) {
                Some(sources) => uses.read(&plan[op], sources),
                None => uses.operator(&plan[op]),
            }
        }
        uses
    }

    pub fn column(&self, attr: AttrId) -> Value {
        let Some(value) = self.columns.get(&self.plan[attr].id) else { return Value::default() };
        self.spent.set(self.spent.get().saturating_add(value.size()));
        if self.spent.get() > MAX_PATHS { Value::default() } else { value.clone() }
    }

    pub fn value(&mut self, expr: ExprId) -> Value {
        let (base, names) = self.fields_of(expr);
        if let ExprKind::Column(attr) = self.plan[base].kind {
            let Value { copies, operands } = self.column(attr);
            return Value { copies: copies.iter().map(|it| it.and(&names)).collect(), operands };
        }
        Value { copies: BTreeSet::new(), operands: self.operands([expr]) }
    }

    /// What is needed whichever columns go on. `None` if the query was too large to follow.
    pub fn into_always(mut self) -> Option<BTreeSet<Path>> {
        for (column, names) in &self.outer {
            self.always.extend(self.columns.get(column).into_iter().flat_map(|it| it.needs(names)));
        }
        (self.spent.get() <= MAX_PATHS).then_some(self.always)
    }

    fn read(&mut self, op: &Op, sources: &[usize]) {
        let path = |names: Vec<String>| {
            sources.iter().map(move |source| Path { source: *source, names: names.clone() })
        };
        self.always.extend(path(Vec::new()));
        for attr in op.output.iter() {
            let copies = path(vec![self.case.key(&self.plan[*attr].column.name)]).collect();
            self.set(*attr, Value { copies, ..Value::default() });
        }
    }

    fn operator(&mut self, op: &Op) {
        let plan = self.plan;
        match &op.kind {
            OpKind::Read(_) => {}
            OpKind::Project(values) | OpKind::Window(values) => {
                self.make(op.made_by(values), values)
            }
            OpKind::Aggregate { keys, values } => {
                self.decide_by(keys.iter().copied());
                self.make(op.made_by(values), values);
            }
            OpKind::Expand(rows) => rows.iter().for_each(|row| self.make(&op.output, row)),
            OpKind::Generate(generator) => self.generate(op, *generator),
            OpKind::Named { .. } | OpKind::Set(SetKind::Union) => {
                for input in &op.inputs {
                    let pairs = op.output.iter().zip(plan[*input].output.iter());
                    for (own, below) in
                        pairs.filter(|(own, below)| plan[**own].id != plan[**below].id)
                    {
                        self.set(*own, self.column(*below));
                    }
                }
            }
            OpKind::Rearrange { name, .. } if name == "Distinct" => self.take_all(op),
            OpKind::Set(_) | OpKind::Unknown { .. } => self.take_all(op),
            OpKind::Filter(_) | OpKind::Join { .. } | OpKind::Rearrange { .. } => {
                self.decide_by(op.kind.expressions())
            }
        }
    }

    /// An array stands for its elements, so those of an `explode` are copies.
    fn generate(&mut self, op: &Op, generator: ExprId) {
        let (plan, expr) = (self.plan, &self.plan[generator]);
        let is_passed_on = |attr: &&AttrId| {
            op.inputs
                .iter()
                .any(|it| plan[*it].output.iter().any(|it| plan[*it].id == plan[**attr].id))
        };
        let made: Vec<&AttrId> =
            op.output.iter().rev().take_while(|it| !is_passed_on(it)).take(2).collect();
        match (&expr.kind, expr.args.as_slice(), made.as_slice()) {
            (ExprKind::Call(name), [array], [element]) if name == "explode" => {
                let value = self.value(*array);
                // Its length counts, which is a use of the array and of no field in it.
                self.always.extend(value.needs(&[String::new()]));
                self.set(**element, value);
            }
            _ => self.decide_by([generator]),
        }
    }

    fn make(&mut self, output: &[AttrId], values: &[ExprId]) {
        for (attr, expr) in output.iter().zip(values) {
            let plan = self.plan;
            if !matches!(plan[*expr].kind, ExprKind::Column(it) if plan[it].id == plan[*attr].id) {
                let value = self.value(*expr);
                self.set(*attr, value);
            }
        }
    }

    fn take_all(&mut self, op: &Op) {
        self.decide_by(op.kind.expressions());
        for attr in op.inputs.iter().flat_map(|input| self.plan[*input].output.iter()) {
            self.always.extend(self.column(*attr).needs(&[]));
        }
    }

    pub fn decide_by(&mut self, exprs: impl IntoIterator<Item = ExprId>) {
        let operands = self.operands(exprs);
        self.always.extend(operands);
    }

    fn operands(&mut self, exprs: impl IntoIterator<Item = ExprId>) -> BTreeSet<Path> {
        let (plan, mut pending) = (self.plan, Vec::from_iter(exprs));
        let (mut seen, mut found) = (FxHashSet::default(), BTreeSet::new());
        while let Some(expr) = pending.pop() {
            if !seen.insert(expr) {
                continue;
            }
            let (base, names) = self.fields_of(expr);
            match plan[base].kind {
                ExprKind::Column(attr) => found.extend(self.column(attr).needs(&names)),
                ExprKind::OuterColumn(attr) => self.outer.push((plan[attr].id, names)),
                ExprKind::Subquery { kind, query } if kind != SubqueryKind::Exists => plan[query]
                    .output
                    .iter()
                    .for_each(|it| found.extend(self.column(*it).needs(&[]))),
                _ => {}
            }
            pending.extend(&plan[base].args);
        }
        found
    }

    /// Splits `a.b.c` into `a` and the names of the fields.
    fn fields_of(&self, mut expr: ExprId) -> (ExprId, Vec<String>) {
        let mut names = Vec::new();
        while let Some((inner, name)) = field(self.plan, expr) {
            names.extend(name.map(|it| self.case.key(it)));
            expr = inner;
        }
        names.reverse();
        (expr, names)
    }

    fn set(&mut self, attr: AttrId, value: Value) {
        self.columns.entry(self.plan[attr].id).or_default().add(value);
    }
}

/// What `expr` is a part of, and the field's name, unless it is an element at a fixed position.
fn field(plan: &Plan, expr: ExprId) -> Option<(ExprId, Option<&str>)> {
    match (&plan[expr].kind, plan[expr].args.as_slice()) {
        (ExprKind::Field { name, .. }, [inner]) => Some((*inner, Some(name))),
        (ExprKind::Call(call), [array, index]) if call == "getarrayitem" => {
            matches!(plan[*index].kind, ExprKind::Literal(_)).then_some((*array, None))
        }
        // The same field of each element.
        (ExprKind::Call(call), [array, lambda]) if call == "transform" => {
            let [body, element] = plan[*lambda].args.as_slice() else { return None };
            let ExprKind::Field { name, .. } = &plan[*body].kind else { return None };
            (plan[*body].args.as_slice() == [*element]).then_some((*array, Some(name)))
        }
        _ => None,
    }
}
