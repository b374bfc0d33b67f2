//! Spark shows a copy of a CTE for each use of it, so a chain of them grows exponentially. A copy that
//! the table describes just as it does an earlier one becomes a further name for that.

use invaract_model::ir::{AttrId, Attribute, ColumnId, OpId, Plan};
use rustc_hash::FxHashMap;

use super::wire::{Likeness, Node, Table};

/// Anything smaller costs as little to translate as to compare.
const FEWEST_OPERATORS: usize = 32;

pub struct Copies<'a> {
    table: &'a Table<'a>,
    /// By the row of an alias's name, which its copies share.
    originals: FxHashMap<usize, (Node<'a>, OpId)>,
    likeness: Option<Likeness<'a>>,
}

impl<'a> Copies<'a> {
    pub fn new(table: &'a Table<'a>) -> Self {
        Self { table, originals: FxHashMap::default(), likeness: None }
    }

    /// Takes an operator that has been translated, which added this many to the plan.
    pub fn note(&mut self, node: Node<'a>, op: OpId, operators: usize) {
        if let Some(name) = name_of(node).filter(|_| operators >= FEWEST_OPERATORS) {
            self.originals.entry(name).or_insert((node, op));
        }
    }

    /// Adds the operator for `node`, if that is a copy.
    pub fn share(&mut self, node: Node<'a>, plan: &mut Plan) -> Option<OpId> {
        let &(original, op) = self.originals.get(&name_of(node)?)?;
        let likeness = self.likeness.get_or_insert_with(|| Likeness::new(self.table));
        let renumbering = likeness.compare(original, node)?;
        let renumbered = |attr: &AttrId| {
            let id = ColumnId(*renumbering.get(&plan[*attr].id.0)?);
            Some(Attribute { id, ..plan[*attr].clone() })
        };
        let columns: Vec<Attribute> =
            plan[op].output.iter().map(renumbered).collect::<Option<_>>()?;
        let output = columns.into_iter().map(|column| plan.add_attribute(column)).collect();
        Some(plan.add_op(plan[op].kind.clone(), vec![op], output))
    }
}

fn name_of(node: Node<'_>) -> Option<usize> {
    (node.spark_name() == "SubqueryAlias").then(|| node.get("identifier").row())?
}
