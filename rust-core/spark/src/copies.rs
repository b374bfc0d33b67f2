//! Spark shows a copy of a CTE for each use of it, so a chain of them grows exponentially. A copy that
//! the shim describes just as it does an earlier one becomes a further name for that.

use invaract_model::ir::{AttrId, Attribute, ColumnId, OpId, Plan};
use rustc_hash::FxHashMap;

use super::wire::{Node, SerializedPlan, SubplanEquivalence};

/// Anything smaller costs as little to translate as to compare.
const FEWEST_OPERATORS: usize = 32;

pub struct Copies<'a> {
    serialized: &'a SerializedPlan<'a>,
    /// By the node of an alias's name, which its copies share.
    originals: FxHashMap<usize, (Node<'a>, OpId)>,
    equivalence: Option<SubplanEquivalence<'a>>,
}

impl<'a> Copies<'a> {
    pub fn new(serialized: &'a SerializedPlan<'a>) -> Self {
        Self { serialized, originals: FxHashMap::default(), equivalence: None }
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
        let equivalence =
            self.equivalence.get_or_insert_with(|| SubplanEquivalence::new(self.serialized));
        let renumbering = equivalence.compare(original, node)?;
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
    (node.spark_name() == "SubqueryAlias").then(|| node.get("identifier").index())?
}
