//! Works out which of the things that the gate remembers an edit has outdated.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::PoisonError;

use invaract_checks::Edition;
use invaract_checks::rules::forbid_sensitive_flow;
use invaract_contract::diff::{Bump, Change, Diff};
use invaract_contract::{Contract, Side};
use invaract_model::location::Pattern;

use crate::Gate;
use crate::contract_set::{CompiledContract, ContractId, ContractSet};
use crate::folder::Outline;

#[derive(Debug, Default)]
pub(crate) struct Editions {
    pub current: u32,
    tags_since: u32,
    /// The last whose new tags have the engine look at more of a statement than it did.
    reach_since: u32,
    /// For each contract that has been edited or added, [`Edition::inputs_since`].
    edited: BTreeMap<ContractId, u32>,
    /// Adds to [`Gate::source_changes`], so that each edit has the running streams shown again.
    pub source_changes: u64,
}

impl Editions {
    pub fn of(&self, id: ContractId) -> Edition {
        let (current, tags_since) = (self.current, self.tags_since);
        let inputs_since = self.edited.get(&id).copied().unwrap_or_default();
        Edition { current, of_statement: current, inputs_since, tags_since }
    }

    /// For a statement that passed under the edition `then`, and that a contract follows only now. That
    /// is exact, unless the engine did not look as far then.
    pub fn in_hindsight(&self, id: ContractId, then: u32) -> Edition {
        let of_statement = if then < self.reach_since { then } else { self.current };
        Edition { of_statement, ..self.of(id) }
    }

    pub fn has_new_tags_after(&self, then: u32) -> bool {
        then < self.tags_since
    }

    /// Whether the history of no contract may be outdated for this one.
    pub fn is_edited(&self, id: ContractId) -> bool {
        self.tags_since > 0 || self.edited.contains_key(&id)
    }
}

/// How one set of contracts continues another.
#[derive(Debug)]
pub(super) struct Succession {
    editions: Editions,
    /// The new position of each contract of a folder that is still there, by its old one.
    positions: BTreeMap<usize, usize>,
    /// The new positions of those that this edit has changed. A new tag binds them all.
    changed: BTreeSet<usize>,
    /// The old and the new label of each contract that has a new version.
    labels: Vec<(String, String)>,
}

impl Succession {
    /// `is_edited` takes the name of a contract's file.
    pub fn between(old: &Gate, new: &Gate, is_edited: &dyn Fn(&str) -> bool) -> Self {
        let (was, is, current) = (&old.contract_set, &new.contract_set, old.editions.current + 1);
        let (mut tagged, known) = (stated_tags(is), stated_tags(was));
        tagged.retain(|tag, _| !known.contains_key(tag));
        let has_new_tags = !tagged.is_empty()
            || forbids_flows(is) && !forbids_flows(was)
            || new.follows_tags() && !old.follows_tags();
        let tags_since = if has_new_tags { current } else { old.editions.tags_since };
        let reaches_further = has_new_tags && looks_further(old, new, tagged.into_values());
        let reach_since = if reaches_further { current } else { old.editions.reach_since };
        let mut next = Self {
            editions: Editions { current, tags_since, reach_since, ..Editions::default() },
            positions: BTreeMap::new(),
            changed: BTreeSet::new(),
            labels: Vec::new(),
        };
        let pairs = match was.folder.as_ref().zip(is.folder.as_ref()) {
            Some((was, is)) => is.predecessors(was),
            None => vec![(ContractId::Fallback, Some(ContractId::Fallback))],
        };
        for (id, before) in pairs {
            if let (ContractId::InFolder(to), Some(ContractId::InFolder(from))) = (id, before) {
                next.positions.insert(from, to);
                next.changed.extend(has_new_tags.then_some(to));
            }
            let since = before.and_then(|it| old.editions.edited.get(&it).copied());
            let file = file_of(is, id);
            if before.is_some_and(|it| file_of(was, it) == file) && !file.is_some_and(is_edited) {
                next.editions.edited.extend(since.map(|since| (id, since)));
                continue;
            }
            let (earlier, own) = (before.map(|it| was.compiled(it)), is.compiled(id));
            let since = if asks_anew(earlier, own, id) { current } else { since.unwrap_or(0) };
            next.editions.edited.insert(id, since);
            next.labels.extend(earlier.map(|it| (it.governing.label(), own.governing.label())));
            if let ContractId::InFolder(position) = id {
                next.changed.insert(position);
            }
        }
        next
    }

    pub fn hand_over(self, gate: &mut Gate, mut contracts: ContractSet) {
        let source_changes = gate.source_changes() + 1;
        if let Some((new, old)) = contracts.folder.as_mut().zip(gate.contract_set.folder.as_mut()) {
            new.take_table_folders(old);
        }
        gate.contract_set = contracts;
        gate.editions = Editions { source_changes, ..self.editions };
        let histories = gate.histories.get_mut().unwrap_or_else(PoisonError::into_inner);
        histories.renumber(&self.positions, &self.changed);
        self.labels.iter().for_each(|(old, new)| gate.run_log().awaited.relabel(old, new));
    }
}

fn file_of(set: &ContractSet, id: ContractId) -> Option<&str> {
    match (id, &set.folder) {
        (ContractId::InFolder(position), Some(folder)) => folder.file_of(position),
        _ => set.fallback.governing.contract().map(|it| it.file.as_str()),
    }
}

/// Each tag of each field, with the place of its dataset.
fn stated_tags(set: &ContractSet) -> BTreeMap<String, Pattern> {
    let only = set.fallback.governing.contract().map(Outline::of);
    let patterns = set.fallback.datasets.declared.iter().map(|it| &it.pattern);
    let own = only.iter().flat_map(|it| &it.datasets).zip(patterns);
    let all = own.chain(set.folder.iter().flat_map(|folder| folder.datasets()));
    all.flat_map(|(it, place)| {
        it.tags.iter().map(move |tag| (format!("{place} {:?} {tag}", it.catalog), place.clone()))
    })
    .collect()
}

/// The engine follows tags only if there are any, and looks for other names only of declared paths.
fn looks_further(old: &Gate, new: &Gate, tagged: impl Iterator<Item = Pattern>) -> bool {
    let (known, tagged) = (old.declared_paths(), Vec::from_iter(tagged));
    let is_new = |path: &String| !known.contains(path);
    [Gate::follows_tags, Gate::has_tagged_files].iter().any(|has| has(new) && !has(old))
        || crate::paths_to_describe(tagged.iter()).iter().any(is_new)
}

fn forbids_flows(set: &ContractSet) -> bool {
    let mut only = set.fallback.governing.contract().into_iter();
    only.any(|it| forbid_sensitive_flow::allowed_by(it).next().is_some())
        || set.folder.as_ref().is_some_and(|it| !it.allowances.is_empty())
}

/// Whether `new` would have found anything else in a query's sources than `old` did, tags aside.
fn asks_anew(old: Option<&CompiledContract>, new: &CompiledContract, id: ContractId) -> bool {
    let Some(contract) = new.governing.contract() else { return false };
    let Some((old, earlier)) = old.and_then(|it| Some((it, it.governing.contract()?))) else {
        return !contract.inputs.is_empty();
    };
    let places = |it: &CompiledContract| {
        BTreeSet::from_iter(it.datasets.side(Side::Input).map(|it| it.pattern.to_string()))
    };
    let bears = |Change { path, needs, .. }: &Change| {
        path.starts_with("inputs[") && *needs != Bump::None && !path.ends_with(".sensitivityTags")
    };
    let forbids_joins =
        |it: &Contract| it.rules.iter().any(|it| it.keyword() == "forbid_cross_join");
    places(old) != places(new)
        || Diff::between(earlier, contract).changes.iter().any(bears)
        // In a folder, cross joins are remembered whether or not a rule asks.
        || id == ContractId::Fallback && forbids_joins(contract) && !forbids_joins(earlier)
}
