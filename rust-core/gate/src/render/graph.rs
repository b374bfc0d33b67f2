//! A plan as nodes and edges, for drawing.

use invaract_model::ir::{NameKind, OpId, OpKind, Plan};
use invaract_model::report::PlanNode;
use rustc_hash::FxHashMap;

use super::plan::{describe, kind_name, shortened};

const MAX_CHARACTERS: usize = 400;

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<PlanNode>,
    positions: FxHashMap<OpId, usize>,
}

impl Graph {
    pub fn of(plan: &Plan, roots: impl IntoIterator<Item = OpId>) -> Self {
        let mut graph = Self::default();
        let has_subqueries = plan.has_subqueries();
        for id in plan.operators_in(roots) {
            let op = &plan[id];
            let subqueries = has_subqueries.then(|| plan.subqueries_in(op.kind.expressions()));
            let below = op.inputs.iter().copied().chain(subqueries.into_iter().flatten());
            let inputs: Vec<usize> = below.filter_map(|input| graph.position(input)).collect();
            let position = match (&op.kind, inputs.as_slice()) {
                (OpKind::Named { kind: NameKind::Alias, .. }, [only]) => *only,
                _ => {
                    let text = shortened(describe(plan, id, MAX_CHARACTERS), MAX_CHARACTERS);
                    graph.nodes.push(PlanNode {
                        kind: kind_name(&op.kind).to_owned(),
                        text,
                        inputs,
                    });
                    graph.nodes.len() - 1
                }
            };
            graph.positions.insert(id, position);
        }
        graph
    }

    pub fn position(&self, op: OpId) -> Option<usize> {
        self.positions.get(&op).copied()
    }
}
