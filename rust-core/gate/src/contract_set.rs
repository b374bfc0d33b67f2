//! The contracts of one application, and which of them checks each thing that a statement does.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::OnceLock;

use invaract_checks::datasets::{DatasetIndex, DatasetResolver, Match, TargetKind};
use invaract_checks::{Governing, SharedTags};
use invaract_contract::Contract;
use invaract_contract::policy::Breach;
use invaract_model::catalogs::Catalogs;
use invaract_model::ir::{Action, Dataset, Operation, Removal, RemovalKind};
use invaract_model::location::Pattern;
use invaract_model::types::ByCase;
use invaract_model::violation::Violation;

use self::ContractId::{Fallback, InFolder};
use crate::folder::{self, Folder, Place};
use crate::policies::Policies;
use crate::settings::invalid;

/// A contract or the lack of one, with its locations compiled.
#[derive(Debug)]
pub struct CompiledContract {
    pub governing: Governing,
    pub datasets: DatasetIndex,
    /// Of the policies, once a statement has needed them.
    pub breaches: OnceLock<Vec<Breach>>,
    digest: OnceLock<String>,
}

impl CompiledContract {
    pub fn new(governing: Governing, datasets: DatasetIndex) -> Self {
        Self { governing, datasets, breaches: OnceLock::new(), digest: OnceLock::new() }
    }

    pub fn digest(&self) -> Option<String> {
        let contract = self.governing.contract()?;
        Some(self.digest.get_or_init(|| crate::fleet::digest::of(contract)).clone())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ContractId {
    /// [`ContractSet::fallback`].
    Fallback,
    /// A contract of the folder, by its position.
    InFolder(usize),
}

#[derive(Debug)]
pub struct ContractSet {
    /// It takes what no contract of a folder names. With no folder, that is everything.
    pub fallback: CompiledContract,
    pub folder: Option<Folder>,
    pub policies: Policies,
    /// Mistakes that stop nothing.
    pub warnings: Vec<String>,
    /// The keys of all fields, and of all that rules name, once a pivot has needed them.
    pub declared_names: ByCase<HashSet<String>>,
}

/// Who checks what, of one statement.
#[derive(Default)]
pub struct Routing<'a> {
    pub routes: BTreeMap<ContractId, Route<'a>>,
    /// The contracts whose outputs it may delete, and the fallback if that has to remember it.
    pub affected: BTreeSet<ContractId>,
}

#[derive(Default)]
pub struct Route<'a> {
    pub actions: Cow<'a, [Action]>,
    /// Their positions in the statement.
    pub positions: Vec<usize>,
    /// Why the folder cannot say which contract should check them.
    pub faults: Vec<Violation>,
}

impl ContractSet {
    pub fn compiled(&self, id: ContractId) -> &CompiledContract {
        match (id, &self.folder) {
            (InFolder(id), Some(folder)) => folder.compiled(id).unwrap_or(&self.fallback),
            _ => &self.fallback,
        }
    }

    /// The contracts whose labels pass `test`. An index spares the others from being parsed.
    pub fn contracts(&self, test: impl Fn(&str) -> bool) -> Vec<&Contract> {
        let in_folder = self.folder.iter().flat_map(|folder| {
            let picked = folder.labels().enumerate().filter(|(_, label)| test(label));
            picked.filter_map(|(id, _)| folder.compiled(id)?.governing.contract())
        });
        in_folder.chain(self.fallback.governing.contract().filter(|it| test(&it.label()))).collect()
    }

    /// How many valid contracts it has.
    pub fn count(&self) -> usize {
        self.folder.iter().flat_map(Folder::labels).count()
            + usize::from(self.fallback.governing.contract().is_some())
    }

    /// The locations of every dataset, and of scratch.
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let DatasetIndex { declared, scratch, .. } = &self.fallback.datasets;
        let in_folder = self.folder.iter().flat_map(Folder::patterns);
        in_folder.chain(declared.iter().map(|it| &it.pattern)).chain(scratch)
    }

    pub fn has_tags(&self) -> bool {
        self.fallback.datasets.has_tags || self.folder.as_ref().is_some_and(|it| it.has_tags)
    }

    pub fn shared_tags(&self) -> Option<&dyn SharedTags> {
        self.folder.as_ref().map(|folder| folder as &dyn SharedTags)
    }

    pub fn route<'a>(&self, actions: &'a [Action], catalogs: &dyn Catalogs) -> Routing<'a> {
        let Some(folder) = &self.folder else {
            let positions = (0..actions.len()).collect();
            let route = Route { actions: Cow::Borrowed(actions), positions, faults: Vec::new() };
            return Routing { routes: BTreeMap::from([(Fallback, route)]), ..Routing::default() };
        };
        let mut routing = Routing::default();
        // A contract that the job has yet to touch starts from what this one remembers of tags.
        routing
            .affected
            .extend((folder.has_tags && !folder.allowances.is_empty()).then_some(Fallback));
        let mut unplaced = Vec::new();
        for (position, action) in actions.iter().enumerate() {
            if action.target().is_none() && !matches!(action, Action::UseOption(_)) {
                unplaced.push((position, action));
                continue;
            }
            let (owners, faults) = folder.owners(action, catalogs, &mut routing.affected);
            for id in owners {
                let route = routing.routes.entry(id).or_default();
                route.positions.push(position);
                route.faults.extend(faults.iter().cloned());
            }
        }
        for (position, action) in unplaced {
            let mut owners: Vec<ContractId> =
                routing.routes.keys().copied().filter(|id| *id != Fallback).collect();
            // What cannot be verified could harm the output of any of them.
            owners.sort_by_key(|id| folder.only_warns(*id));
            match action {
                // Its contract is not known until a batch is written, and that is checked.
                Action::StartStream { checkpoint: None, .. } => {
                    routing.affected.insert(Fallback);
                    continue;
                }
                Action::EndOfJob => owners.extend(routing.routes.get(&Fallback).map(|_| Fallback)),
                Action::MissingOutputs { contract, .. } => {
                    let position = folder.labels().position(|it| it == contract);
                    owners = vec![position.map_or(Fallback, InFolder)]
                }
                Action::UnknownTransform(step) => {
                    let trusts = |id: &ContractId| {
                        let contract = self.compiled(*id).governing.contract();
                        contract.is_some_and(|it| step.is_trusted_by(&it.trusted_steps))
                    };
                    owners = Vec::from_iter(
                        owners.iter().copied().find(trusts).or(owners.first().copied()),
                    );
                }
                _ => owners.truncate(1),
            }
            owners.extend(owners.is_empty().then_some(Fallback));
            owners
                .into_iter()
                .for_each(|id| routing.routes.entry(id).or_default().positions.push(position));
        }
        for route in routing.routes.values_mut() {
            route.actions = pick(actions, &route.positions);
        }
        routing
    }

    /// The contract that has `target` as an output, or else [`Self::fallback`].
    pub fn owner(&self, target: &Dataset, catalogs: &dyn Catalogs) -> ContractId {
        let outputs = self.folder.iter().flat_map(|it| it.matching_outputs(&[target], catalogs));
        outputs.map(|(id, _)| InFolder(id)).next().unwrap_or(Fallback)
    }
}

/// `positions` has no number twice, and is in order if it has them all.
pub fn pick<'a>(actions: &'a [Action], positions: &[usize]) -> Cow<'a, [Action]> {
    if positions.len() == actions.len() && positions.is_sorted() {
        return Cow::Borrowed(actions);
    }
    positions.iter().filter_map(|position| actions.get(*position).cloned()).collect()
}

impl Folder {
    /// The outputs that these are, the closest first.
    fn matching_outputs<'a>(
        &'a self,
        targets: &[&Dataset],
        catalogs: &'a dyn Catalogs,
    ) -> Vec<(usize, Match<'a>)> {
        let claim = |(id, compiled): (usize, &'a CompiledContract)| {
            let resolver = DatasetResolver::new(&compiled.datasets, catalogs);
            targets.iter().find_map(|target| match resolver.target_kind(target) {
                TargetKind::Output(found) => Some((id, found)),
                _ => None,
            })
        };
        let places = self.holding(targets.iter().flat_map(|it| it.names().chain(it.file_names())));
        let mut matching_outputs: Vec<_> =
            self.contracts_of(&places, |it| &it.producers).filter_map(claim).collect();
        matching_outputs.sort_by_key(|(_, found)| found.below.len());
        matching_outputs
    }

    fn declares(&self, dataset: &Dataset, catalogs: &dyn Catalogs) -> bool {
        self.contracts_of(&self.holding(dataset.names()), Place::first).any(|(_, compiled)| {
            let kind = DatasetResolver::new(&compiled.datasets, catalogs).target_kind(dataset);
            matches!(kind, TargetKind::Output(_) | TargetKind::Protected(_))
        })
    }

    fn owners(
        &self,
        action: &Action,
        catalogs: &dyn Catalogs,
        affected: &mut BTreeSet<ContractId>,
    ) -> (Vec<ContractId>, Vec<Violation>) {
        if let Some(step) = action.target().and_then(Dataset::unplaced_step) {
            let binder = self.labels().position(|it| Some(it) == step.contract.as_deref());
            return (vec![binder.map_or(Fallback, InFolder)], Vec::new());
        }
        let targets: Vec<&Dataset> = match action {
            Action::Relocate(_) => folder::targets(action),
            // The contract that declares a folder decides about it, whoever's table would use it.
            Action::UseOption(used) => {
                let all = used.datasets();
                all.iter()
                    .find(|it| self.declares(it, catalogs))
                    .map_or(all.clone(), |it| vec![*it])
            }
            // A name that no contract has is the business of the one whose table is given it.
            Action::Write(write) => match &write.operation {
                Operation::Rename { from }
                    if self.matching_outputs(&[&write.destination()], catalogs).is_empty() =>
                {
                    affected.insert(Fallback);
                    vec![&write.target, from]
                }
                _ => vec![&write.target],
            },
            _ => action.target().into_iter().collect(),
        };
        let changes_data = action.changes_data();
        if invaract_checks::may_delete_folder(action) {
            let places = self.near(folder::targets(action));
            affected.extend(places.iter().flat_map(|it| &it.producers).copied().map(InFolder));
        }
        match self.matching_outputs(&targets, catalogs).as_slice() {
            [first, second, ..] if changes_data && first.1.below.len() == second.1.below.len() => {
                let enforcing = if self.only_warns(InFolder(first.0)) { second } else { first };
                return (
                    vec![InFolder(enforcing.0)],
                    self.clash([first, second]).into_iter().collect(),
                );
            }
            [(owner, _), ..] => return (vec![InFolder(*owner)], Vec::new()),
            [] => {}
        }
        affected.insert(Fallback);
        let guards = |(_, compiled): &(usize, &CompiledContract)| {
            let resolver = DatasetResolver::new(&compiled.datasets, catalogs);
            targets.iter().any(|target| {
                matches!(resolver.target_kind(target), TargetKind::Protected(_))
                    || !resolver.datasets_under(target).is_empty()
            })
        };
        // One contract may pass the removal of a folder, if its own tables in it are dropped too.
        let is_folder = matches!(action, Action::Remove(Removal { kind: RemovalKind::Folder, .. }));
        let places = self.near(targets.iter().copied());
        let near =
            self.contracts_of(&places, |it| if is_folder { &it.contracts } else { &it.guards });
        let mut owners = Vec::from_iter(near.filter(guards).map(|(id, _)| InFolder(id)));
        if !is_folder {
            owners.sort_by_key(|id| self.only_warns(*id));
            owners.truncate(1);
        }
        owners.extend(owners.is_empty().then_some(Fallback));
        let doubt = |mistake: &Violation| Violation {
            message: format!(
                "no valid contract names this location, and a broken one may: {}",
                mistake.message
            ),
            ..mistake.clone()
        };
        (owners, self.broken.iter().filter(|_| changes_data).take(3).map(doubt).collect())
    }

    fn clash(&self, matching_outputs: [&(usize, Match<'_>); 2]) -> Option<Violation> {
        let [Some(first), Some(second)] = matching_outputs.map(|(id, found)| {
            let contract = self.compiled(*id)?.governing.contract()?;
            Some(format!(
                "{} ({}:{})",
                contract.label(),
                contract.file,
                found.declared.dataset.location.line
            ))
        }) else {
            return None;
        };
        let message =
            format!("both {first} and {second} claim {}", matching_outputs[0].1.declared.pattern);
        Some(invalid(message, "Remove the output from one of them."))
    }
}
