//! The pipeline as a graph of units: its outermost known transforms, and the primitives outside them.
//!
//! Neither `PDone` nor an unconsumed output says where a pipeline ends: one file write leaves several
//! collections unconsumed, and a step that feeds `Wait.on` leaves none. So the question asked of a
//! step is whether its data reaches anything that is accounted for.

use std::collections::{BTreeSet, HashMap};

use invaract_model::ir::Extracted;
use invaract_model::location::PathName;

use super::facts::Facts;
use super::role::{Role, Sdk};
use super::wire::Pipeline;

/// Far above real use, it bounds the memory of one check.
pub const MAX_STEPS: usize = 500_000;

pub struct Unit {
    /// Its row in the pipeline's steps.
    pub step: usize,
    /// Never `UnknownAs` or `Whole`.
    pub role: Role,
    /// What an unknown IO is called, if not after its class.
    pub alias: Option<String>,
    /// The units whose data it takes, all of them earlier ones.
    pub inputs: Vec<usize>,
}

pub fn is_too_large(pipeline: &Pipeline) -> bool {
    pipeline.steps.len() > MAX_STEPS
}

/// Every unit comes after its inputs.
pub fn units(pipeline: &Pipeline, sdk: &Sdk, base: &PathName) -> Extracted<Vec<Unit>> {
    if is_too_large(pipeline) {
        return Err(format!("it is over the limit of {MAX_STEPS} steps"));
    }
    let parents: BTreeSet<usize> = pipeline.steps.iter().filter_map(|step| step.parent).collect();
    let mut units: Vec<Unit> = Vec::new();
    let mut unit_of: Vec<Option<usize>> = Vec::new();
    let mut producers: HashMap<usize, usize> = HashMap::new();
    let mut consumed: Vec<(usize, usize)> = Vec::new();
    for (row, step) in pipeline.steps.iter().enumerate() {
        let outer = match step.parent {
            Some(parent) => *unit_of.get(parent).ok_or("a step comes before its parent")?,
            None => None,
        };
        let is_leaf = !parents.contains(&row);
        let made = || step.outputs.iter().filter(|output| !step.inputs.contains(output));
        // A composite may expand to nothing, and hand its input back.
        let is_primitive = is_leaf && (step.outputs.is_empty() || made().next().is_some());
        let unit = outer.or_else(|| {
            let role = sdk.role(&step.classes, &Facts::new(pipeline, step, base));
            (is_primitive || !matches!(role, Role::Ordinary)).then(|| {
                let (role, alias) = match role {
                    Role::UnknownAs(name) => (Role::UnknownIo, Some(name)),
                    Role::Whole => (Role::Ordinary, None),
                    role => (role, None),
                };
                units.push(Unit { step: row, role, alias, inputs: Vec::new() });
                units.len() - 1
            })
        });
        unit_of.push(unit);
        let Some(unit) = unit else { continue };
        if is_leaf {
            made().for_each(|output| _ = producers.entry(*output).or_insert(unit));
        }
        if !units.get(unit).is_some_and(|it| matches!(it.role, Role::Wait)) {
            consumed.extend(step.inputs.iter().chain(&step.side_inputs).map(|it| (unit, *it)));
        } else if outer.is_none() {
            consumed.extend(step.inputs.first().map(|main| (unit, *main)));
        }
    }
    for (unit, collection) in consumed {
        let producer = *producers.get(&collection).ok_or("a step reads what no step makes")?;
        let inputs = &mut units.get_mut(unit).ok_or("a step is missing")?.inputs;
        if producer != unit && !inputs.contains(&producer) {
            inputs.push(producer);
        }
    }
    in_order(units).ok_or_else(|| "its steps form a cycle".to_owned())
}

/// A runner that has rewritten the graph may have left its steps in any order.
fn in_order(units: Vec<Unit>) -> Option<Vec<Unit>> {
    let mut waiting: Vec<usize> = units.iter().map(|unit| unit.inputs.len()).collect();
    let mut users = vec![Vec::new(); units.len()];
    for (user, unit) in units.iter().enumerate() {
        for input in &unit.inputs {
            users.get_mut(*input)?.push(user);
        }
    }
    let mut ready: BTreeSet<usize> =
        (0..units.len()).filter(|unit| waiting.get(*unit) == Some(&0)).collect();
    let mut left: Vec<Option<Unit>> = units.into_iter().map(Some).collect();
    let (mut ordered, mut moved_to) = (Vec::new(), HashMap::new());
    while let Some(next) = ready.pop_first() {
        let mut unit = left.get_mut(next)?.take()?;
        unit.inputs =
            unit.inputs.iter().map(|it| moved_to.get(it).copied()).collect::<Option<_>>()?;
        moved_to.insert(next, ordered.len());
        ordered.push(unit);
        for user in users.get(next)? {
            let count = waiting.get_mut(*user)?;
            *count -= 1;
            ready.extend((*count == 0).then_some(*user));
        }
    }
    (ordered.len() == left.len()).then_some(ordered)
}

/// For each unit, whether its data reaches another unit that passes `test`.
pub fn reaching(units: &[Unit], test: impl Fn(usize, &Unit) -> bool) -> Vec<bool> {
    let mut reaches = vec![false; units.len()];
    for (index, unit) in units.iter().enumerate().rev() {
        if test(index, unit) || reaches.get(index) == Some(&true) {
            for input in &unit.inputs {
                reaches.get_mut(*input).into_iter().for_each(|it| *it = true);
            }
        }
    }
    reaches
}

/// A step, and then the composites around it. Parents come first in the table, so this ends.
pub fn lineage(pipeline: &Pipeline, step: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(step), |step| pipeline.steps.get(*step)?.parent)
}
