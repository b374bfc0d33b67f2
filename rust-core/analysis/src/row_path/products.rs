//! Finds the joins whose sides nothing relates.
//!
//! The rows of an operator are a product of parts. A join has the parts of both its sides, and a
//! condition on the columns of several parts makes them one, be it in ON or in a WHERE further up. So
//! `FROM a, b, c WHERE a.x = c.x AND b.y = c.y` ends as one part, as it does in the engine's optimiser.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use invaract_model::ir::{ColumnId, ExprId, ExprKind, JoinKind, OpId, OpKind, Plan};

use super::RowPath;
use crate::tautology::{self, Coverage};

/// More than any real query joins. Products of products double, and are reported at this size.
const MAX_PARTS: usize = 1_000;

/// Positions in [`CrossJoin::parts`].
type Parts = BTreeSet<usize>;

#[derive(Clone)]
struct CrossJoin {
    /// An operator from each part, by which to name it.
    parts: Vec<OpId>,
    /// The parts that each column depends on, unless that is just the first. A constant has none.
    columns: HashMap<ColumnId, Parts>,
}

/// For each product that stays one, an operator from two of its unrelated parts.
pub fn unrelated_sides(path: &RowPath<'_>, root: OpId) -> BTreeSet<[OpId; 2]> {
    let mut finder = Finder { path, products: HashMap::new(), found: BTreeSet::new() };
    for &op in &path.ops {
        let product = finder.derive(op);
        finder.products.insert(op, product);
    }
    finder.settle(&finder.of(root));
    finder.found
}

struct Finder<'a> {
    path: &'a RowPath<'a>,
    products: HashMap<OpId, Rc<CrossJoin>>,
    found: BTreeSet<[OpId; 2]>,
}

impl Finder<'_> {
    fn of(&self, op: OpId) -> Rc<CrossJoin> {
        self.products.get(&op).cloned().unwrap_or_else(|| Rc::new(CrossJoin::whole(op)))
    }

    /// Nothing further up can relate these parts any more.
    fn settle(&mut self, product: &CrossJoin) {
        self.found.extend(product.parts.first_chunk().copied());
    }

    fn derive(&mut self, id: OpId) -> Rc<CrossJoin> {
        let plan = self.path.plan;
        let op = &plan[id];
        let ids = |op: OpId| plan[op].output.iter().map(|attr| plan[*attr].id);
        let Some(&first) = op.inputs.first() else { return Rc::new(CrossJoin::whole(id)) };
        let input = self.of(first);
        Rc::new(match (&op.kind, op.inputs.as_slice()) {
            (OpKind::Rearrange { .. } | OpKind::Window(_) | OpKind::Generate(_), _) => {
                return input;
            }
            (OpKind::Filter(_), _) if input.parts.len() == 1 => return input,
            (OpKind::Filter(condition), _) => input.related_by(&input.links(plan, *condition)),
            (OpKind::Project(values) | OpKind::Aggregate { values, .. }, _) => {
                input.with_columns(ids(id).zip(values.iter().map(|it| input.parts_in(plan, *it))))
            }
            (OpKind::Named { .. }, _) => {
                input.with_columns(ids(id).zip(ids(first).map(|column| input.parts_of(column))))
            }
            (OpKind::Join { kind, condition }, &[left, right]) => {
                self.join([left, right], *kind, *condition)
            }
            _ => {
                op.carried_inputs().iter().for_each(|input| self.settle(&self.of(*input)));
                CrossJoin::whole(id)
            }
        })
    }

    fn join(&mut self, sides: [OpId; 2], kind: JoinKind, condition: Option<ExprId>) -> CrossJoin {
        let (path, plan) = (self.path, self.path.plan);
        let [left, right] = sides.map(|side| {
            let product = self.of(side);
            let only_picks = matches!(kind, JoinKind::Semi | JoinKind::Anti) && side != sides[0];
            if !(only_picks || path.is_single_row(side) || product.parts.len() > MAX_PARTS) {
                return product;
            }
            self.settle(&product);
            Rc::new(product.related_by(&[(0..product.parts.len()).collect()]))
        });
        let offset = left.parts.len();
        let mut both = (*left).clone();
        both.parts.extend(&right.parts);
        both.columns.extend(plan[sides[1]].output.iter().map(|attr| {
            let column = plan[*attr].id;
            (column, right.parts_of(column).iter().map(|part| part + offset).collect())
        }));

        let mut links = condition.map(|it| both.links(plan, it)).unwrap_or_default();
        if sides.iter().any(|side| path.is_single_row(*side)) {
            links.push([0, offset].into());
        } else if links.is_empty() {
            let used = self.outer_columns(sides).into_iter().flat_map(|it| left.parts_of(it));
            links.push(used.chain([offset]).collect());
        }
        if matches!(kind, JoinKind::Left | JoinKind::Full | JoinKind::Anti) {
            keep_apart(&mut links, &(0..offset));
        }
        if matches!(kind, JoinKind::Right | JoinKind::Full) {
            keep_apart(&mut links, &(offset..both.parts.len()));
        }
        both.related_by(&links)
    }

    /// The columns of the left side from which a lateral join computes its right side.
    fn outer_columns(&self, [left, right]: [OpId; 2]) -> Vec<ColumnId> {
        let plan = self.path.plan;
        let values =
            plan.operators_in([right]).into_iter().flat_map(|op| plan[op].kind.expressions());
        let outer = |expr: ExprId| match plan[expr].kind {
            ExprKind::OuterColumn(attr) => Some(plan[attr].id),
            _ => None,
        };
        let columns = plan.expressions_in(values).into_iter().filter_map(outer);
        columns.filter(|column| self.path.has_column(left, *column)).collect()
    }
}

/// An outer join keeps every row of one side, so its condition cannot relate the parts of that side.
fn keep_apart(links: &mut [Parts], kept: &Range<usize>) {
    let crossing = links.iter().filter(|link| link.iter().any(|part| !kept.contains(part)));
    let anchor = crossing.flatten().copied().find(|part| kept.contains(part)).unwrap_or(kept.start);
    for link in links {
        *link = link.iter().map(|part| if kept.contains(part) { anchor } else { *part }).collect();
    }
}

impl CrossJoin {
    fn whole(op: OpId) -> Self {
        Self { parts: vec![op], columns: HashMap::new() }
    }

    fn with_columns(&self, columns: impl Iterator<Item = (ColumnId, Parts)>) -> Self {
        let columns = columns.filter(|(_, parts)| !parts.iter().eq([&0])).collect();
        Self { parts: self.parts.clone(), columns }
    }

    fn parts_of(&self, column: ColumnId) -> Parts {
        self.columns.get(&column).cloned().unwrap_or_else(|| [0].into())
    }

    /// A value that is made from many rows, or from no column, varies but relates nothing.
    fn parts_in(&self, plan: &Plan, value: ExprId) -> Parts {
        if let ExprKind::Column(attr) = plan[value].kind {
            return self.parts_of(plan[attr].id);
        }
        let (mut parts, mut varies) = (Parts::new(), false);
        for expr in plan.expressions_in([value]) {
            match plan[expr].kind {
                ExprKind::Aggregate { .. } | ExprKind::Window { .. } => return [0].into(),
                ExprKind::Column(attr) => parts.extend(self.parts_of(plan[attr].id)),
                ExprKind::Random(_) | ExprKind::UserFunction { .. } | ExprKind::OuterColumn(_) => {
                    varies = true;
                }
                _ => {}
            }
        }
        if varies && parts.is_empty() { [0].into() } else { parts }
    }

    /// The parts that each test in `condition` compares, where the test can make a difference.
    fn links(&self, plan: &Plan, condition: ExprId) -> Vec<Parts> {
        let mut links = Vec::new();
        for conjunct in plan.conjuncts(condition) {
            let tests = tests_in(plan, conjunct);
            let parts = tests.iter().map(|test| self.parts_in(plan, *test));
            let found: Vec<Parts> = parts.filter(|parts| parts.len() > 1).collect();
            let selects = || match tautology::coverage(plan, &[vec![conjunct]]) {
                Coverage::EveryRow => false,
                Coverage::SomeRows => true,
                Coverage::CannotTell => found.len() == tests.len(),
            };
            if !found.is_empty() && selects() {
                links.extend(found);
            }
        }
        links
    }

    fn related_by(&self, links: &[Parts]) -> Self {
        // Each part is led by the first of those that it has become one with.
        let mut leaders: Vec<usize> = (0..self.parts.len()).collect();
        for link in links {
            let joined: Parts =
                link.iter().filter_map(|part| leaders.get(*part).copied()).collect();
            let Some(first) = joined.first() else { continue };
            leaders.iter_mut().filter(|it| joined.contains(it)).for_each(|it| *it = *first);
        }
        let left: Vec<usize> = leaders.iter().copied().collect::<Parts>().into_iter().collect();
        let moved = |part: &usize| left.binary_search(leaders.get(*part)?).ok();
        let columns =
            self.columns.iter().map(|(id, parts)| (*id, parts.iter().filter_map(moved).collect()));
        let parts = left.iter().filter_map(|part| self.parts.get(*part).copied()).collect();
        Self { parts, ..self.with_columns(columns) }
    }
}

/// The operands of a tree of AND, OR and NOT.
fn tests_in(plan: &Plan, condition: ExprId) -> Vec<ExprId> {
    let (mut pending, mut seen, mut tests) = (vec![condition], HashSet::new(), Vec::new());
    while let Some(expr) = pending.pop() {
        match plan[expr].kind {
            _ if !seen.insert(expr) => {}
            ExprKind::And | ExprKind::Or | ExprKind::Not => pending.extend(&plan[expr].args),
            _ => tests.push(expr),
        }
    }
    tests
}
