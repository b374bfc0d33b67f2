//! Contracts that know of each other: where one's output is another's input.

mod breakage;
mod promises;
mod storage;

use std::collections::{BTreeSet, HashMap};

use invaract_model::location::{Containment, Index, Location, PathName, Pattern, TableDefaults};

pub use self::breakage::{BrokenConsumer, broken_consumers};
pub use self::promises::Unmet;
use crate::{Contract, Dataset, Side};

/// A dataset, with the position of its contract among those that were linked.
#[derive(Debug, Clone, Copy)]
pub struct End<'c> {
    pub position: usize,
    pub contract: &'c Contract,
    pub dataset: &'c Dataset,
}

#[derive(Debug, Clone, Copy)]
pub struct Link<'c> {
    pub output: End<'c>,
    pub input: End<'c>,
}

/// Compares locations with no job at hand, as if all jobs had one working folder and Spark's default catalog.
pub struct Places {
    base: PathName,
    pub defaults: TableDefaults,
}

impl Default for Places {
    fn default() -> Self {
        let search_path = vec![("spark_catalog".into(), vec!["default".into()])];
        Self {
            base: PathName::local_root().resolve("/working folder"),
            defaults: TableDefaults { search_path },
        }
    }
}

impl Places {
    pub fn pattern(&self, location: &str) -> Pattern {
        Pattern::new(location, &self.base)
    }

    /// Whether `place` is what `pattern` names, or a partition of it.
    pub fn is_part_of(&self, place: &Location, pattern: &Pattern) -> bool {
        match (pattern.containment(place, &self.defaults), place.as_path()) {
            (Some(Containment::Within(0)), _) => true,
            (Some(Containment::Within(depth)), Some(path)) => {
                path.segments().iter().rev().take(depth).all(|it| it.contains('='))
            }
            _ => false,
        }
    }
}

/// The datasets of one side, with each location once.
struct Filed<'c> {
    places: Vec<(Pattern, Vec<End<'c>>)>,
    index: Index,
}

impl<'c> Filed<'c> {
    fn of(contracts: &[Option<&'c Contract>], side: Side, places: &Places) -> Self {
        let (mut filed, mut known) = (Vec::<(Pattern, Vec<End<'c>>)>::new(), HashMap::new());
        for (position, contract) in
            contracts.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?)))
        {
            for dataset in side.pick(&contract.inputs, &contract.outputs) {
                let at = *known.entry(&dataset.location.value).or_insert(filed.len());
                if at == filed.len() {
                    filed.push((places.pattern(&dataset.location.value), Vec::new()));
                }
                filed
                    .get_mut(at)
                    .into_iter()
                    .for_each(|it| it.1.push(End { position, contract, dataset }));
            }
        }
        Self { index: filed.iter().map(|it| &it.0).collect(), places: filed }
    }

    /// The position of each of its places, with that of each of `others` which it is a part of.
    fn parts_of(&self, others: &Self, places: &Places) -> Vec<(usize, usize)> {
        let mut pairs = Vec::new();
        for (own, (pattern, _)) in self.places.iter().enumerate() {
            for place in pattern.samples(&places.defaults) {
                let mut near = BTreeSet::new();
                others.index.collect_containing(&place, &mut near);
                let holds = |at: &usize| {
                    others.places.get(*at).is_some_and(|it| places.is_part_of(&place, &it.0))
                };
                pairs.extend(near.into_iter().filter(holds).map(|other| (own, other)));
            }
        }
        pairs
    }
}

/// Each input, with each output of another contract that it reads. A `None` is a file that is no contract.
pub fn find<'c>(contracts: &[Option<&'c Contract>]) -> Vec<Link<'c>> {
    let places = Places::default();
    let [inputs, outputs] = [Side::Input, Side::Output].map(|it| Filed::of(contracts, it, &places));
    let mut pairs = BTreeSet::from_iter(inputs.parts_of(&outputs, &places));
    pairs.extend(
        outputs.parts_of(&inputs, &places).into_iter().map(|(output, input)| (input, output)),
    );
    let mut links = Vec::new();
    for (input, output) in pairs {
        // A second contract with the same output is a clash, which has an error of its own.
        let Some(output) = outputs.places.get(output).and_then(|it| it.1.first()) else { continue };
        let readers = inputs.places.get(input).into_iter().flat_map(|it| &it.1);
        let others = readers.filter(|it| it.position != output.position);
        links.extend(others.map(|input| Link { output: *output, input: *input }));
    }
    links
}
