//! A plan as nodes and edges, for drawing.

use invaract_model::ir::{Action, NameKind, OpId, OpKind, Plan};
use invaract_model::report::PlanNode;
use rustc_hash::FxHashMap;

use super::merge::Merge;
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

    /// A MERGE is drawn as its clauses, and not as the operators that stand for it.
    pub fn of_actions(plan: &Plan, actions: &[Action]) -> Self {
        let merges = Vec::from_iter(actions.iter().map(|it| Merge::of(plan, it.as_write()?)));
        let roots = actions
            .iter()
            .zip(&merges)
            .filter_map(|(action, merge)| merge.as_ref().map(|it| it.join).or(action.query()));
        let mut graph = Self::of(plan, roots);
        for (action, merge) in actions.iter().zip(merges) {
            action.query().zip(merge).and_then(|(query, merge)| graph.add_clauses(query, merge));
        }
        graph
    }

    fn add_clauses(&mut self, query: OpId, Merge { join, clauses }: Merge) -> Option<()> {
        let mut texts = clauses.into_iter().map(|it| shortened(it, MAX_CHARACTERS));
        let mut last = self.position(join)?;
        self.nodes.get_mut(last)?.text = texts.next()?;
        for text in texts {
            self.nodes.push(PlanNode { kind: "Clause".to_owned(), text, inputs: vec![last] });
            last = self.nodes.len() - 1;
        }
        self.positions.insert(query, last);
        Some(())
    }

    pub fn position(&self, op: OpId) -> Option<usize> {
        self.positions.get(&op).copied()
    }
}
