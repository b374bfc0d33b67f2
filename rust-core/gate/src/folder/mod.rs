//! A folder of contracts, filed by the locations that they name. Thousands can name one input, so
//! nothing that a check asks here goes through all the contracts of a location.

pub mod index;
mod outline;
mod succession;
mod tables;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{OnceLock, RwLock};

use invaract_checks::datasets::{DatasetIndex, DatasetResolver, Declared};
use invaract_checks::{Governing, SharedTags};
use invaract_model::catalogs::Catalogs;
use invaract_model::ir::{Action, Dataset, OpKind, Plan, Source};
use invaract_model::location::{Index, Location, PathName, Pattern};
use invaract_model::violation::Violation;

use self::index::Unparsed;
pub(crate) use self::outline::Outline;
use self::tables::TableFolders;
use crate::contract_set::{CompiledContract, ContractId};
use crate::policies::Policies;
use crate::settings::invalid;

#[derive(Debug)]
pub(crate) struct Folder {
    members: Vec<Member>,
    places: Vec<Place>,
    positions: HashMap<PlaceKey, usize>,
    /// Files `places` by position.
    index: Index,
    tables: RwLock<TableFolders>,
    has_tables: bool,
    /// How many of `places` are tables with tags.
    tagged_tables: usize,
    pub has_tags: bool,
    pub has_tagged_files: bool,
    pub allowances: Vec<Vec<String>>,
    pub has_controls: bool,
    pub reads_lineage: bool,
    policies: Policies,
    /// What the `scratch` setting names.
    common_scratch: Vec<Pattern>,
    base: PathName,
    /// The first mistake of each file that could not be read.
    pub broken: Vec<Violation>,
    /// The text of each of those in lower case, if the store gave it.
    broken_texts: Vec<Option<String>>,
    /// A file has turned out not to be what the index says, so no verdict counts.
    pub misfiled: OnceLock<Violation>,
    /// It is one file that stands in for the folder which a recorded job ran under.
    pub is_replay_subset: bool,
}

#[derive(Debug)]
struct Member {
    outline: Outline,
    /// One for each of the outline's datasets.
    places: Vec<usize>,
    scratch: Vec<Pattern>,
    unparsed: Option<Unparsed>,
    compiled: OnceLock<Option<Box<CompiledContract>>>,
}

/// A location, its catalog, and for JDBC the contract's scratch, which tells look-alikes apart.
type PlaceKey = (String, Option<String>, Vec<String>);

/// A location, with the contracts that name it alike. Each list is in the folder's order.
#[derive(Debug, Default)]
pub(crate) struct Place {
    pattern: Pattern,
    catalog: Option<String>,
    pub contracts: Vec<usize>,
    /// The first of them, and the first that is enforced.
    pub guards: Vec<usize>,
    has_enforced: bool,
    /// Those that have it as an output.
    pub producers: Vec<usize>,
    /// Those that tag a field of it.
    tagging: Vec<usize>,
    /// Of those, the first to state each tag, and the first to state each order of the columns.
    first_with_tag: Vec<usize>,
    first_with_order: Vec<usize>,
    stated: HashSet<String>,
}

impl Folder {
    pub fn new(common_scratch: &[Pattern], base: &PathName, policies: &Policies) -> Self {
        Self {
            members: Vec::new(),
            places: Vec::new(),
            positions: HashMap::new(),
            index: Index::default(),
            tables: RwLock::default(),
            has_tables: false,
            tagged_tables: 0,
            has_tags: false,
            has_tagged_files: false,
            allowances: policies.allowances(),
            has_controls: false,
            reads_lineage: policies.reads_lineage(),
            policies: policies.clone(),
            common_scratch: common_scratch.to_vec(),
            base: base.clone(),
            broken: Vec::new(),
            broken_texts: Vec::new(),
            misfiled: OnceLock::new(),
            is_replay_subset: false,
        }
    }

    pub fn add(&mut self, compiled: CompiledContract) {
        let outline = compiled.governing.contract().map(Outline::of).unwrap_or_default();
        let patterns = compiled.datasets.declared.iter().map(|it| it.pattern.clone()).collect();
        let own = compiled.datasets.scratch.iter().skip(self.common_scratch.len());
        let scratch = own.cloned().collect();
        let places = self.file(&outline, patterns);
        let compiled = OnceLock::from(Some(compiled.into()));
        self.members.push(Member { outline, places, scratch, unparsed: None, compiled });
    }

    pub fn add_broken(&mut self, mistake: Violation, bytes: Option<&[u8]>) {
        // Without its NULs, UTF-16 shows its words too.
        let text = |it| String::from_utf8_lossy(it).replace('\0', "").to_lowercase();
        self.broken.push(mistake);
        self.broken_texts.push(bytes.map(text));
    }

    /// The patterns are those of the outline's datasets, and of its scratch.
    pub fn add_unparsed(
        &mut self,
        (outline, unparsed): (Outline, Unparsed),
        [patterns, scratch]: [Vec<Pattern>; 2],
    ) {
        let (places, compiled) = (self.file(&outline, patterns), OnceLock::new());
        self.members.push(Member { outline, places, scratch, unparsed: Some(unparsed), compiled });
    }

    /// Files the next member under each of its places, and returns those.
    fn file(&mut self, outline: &Outline, patterns: Vec<Pattern>) -> Vec<usize> {
        let id = self.members.len();
        self.has_controls |= outline.has_controls;
        self.reads_lineage |= outline.reads_lineage;
        for allowed in &outline.allowances {
            if !self.allowances.contains(allowed) {
                self.allowances.push(allowed.clone());
            }
        }
        let file_one = |(dataset, pattern): (&outline::OutlinedDataset, Pattern)| {
            let scratch = if pattern.is_jdbc() { outline.scratch.clone() } else { Vec::new() };
            let key = (dataset.location.clone(), dataset.catalog.clone(), scratch);
            let position = *self.positions.entry(key).or_insert(self.places.len());
            if position == self.places.len() {
                self.index.add(&pattern, position);
                self.has_tables |= pattern.is_table();
                let catalog = dataset.catalog.clone();
                self.places.push(Place { pattern, catalog, ..Place::default() });
            }
            let place = self.places.get_mut(position)?;
            let is_tagged = !dataset.tags.is_empty();
            let mut are_new = |digests: &[String]| {
                digests.iter().filter(|it| place.stated.insert((*it).clone())).count() > 0
            };
            let has_new_tag = are_new(&dataset.tags);
            let has_new_order = is_tagged && are_new(std::slice::from_ref(&dataset.order));
            self.tagged_tables +=
                usize::from(is_tagged && place.tagging.is_empty() && place.pattern.is_table());
            let is_first_enforced =
                !outline.only_warns && !std::mem::replace(&mut place.has_enforced, true);
            place.guards.extend((is_first_enforced || place.contracts.is_empty()).then_some(id));
            place.contracts.push(id);
            place.producers.extend(dataset.output.then_some(id));
            place.tagging.extend(is_tagged.then_some(id));
            place.first_with_tag.extend(has_new_tag.then_some(id));
            place.first_with_order.extend(has_new_order.then_some(id));
            self.has_tags |= is_tagged;
            self.has_tagged_files |= is_tagged && place.pattern.may_be_files();
            Some(position)
        };
        outline.datasets.iter().zip(patterns).filter_map(file_one).collect()
    }

    /// One that the index stood in for is parsed now.
    pub fn compiled(&self, id: usize) -> Option<&CompiledContract> {
        let member = self.members.get(id)?;
        member.compiled.get_or_init(|| self.compile(member).map(Box::new)).as_deref()
    }

    fn compile(&self, member: &Member) -> Option<CompiledContract> {
        let unparsed = member.unparsed.as_ref()?;
        let Some(contract) = unparsed.parse().filter(|it| Outline::of(it) == member.outline) else {
            let message = format!("{} is not what the folder's index says", unparsed.file);
            let fix = format!("Run `invaract index` again, or delete {}.", index::FILE_NAME);
            self.misfiled.get_or_init(|| invalid(message, fix));
            return None;
        };
        let mut places = member.places.iter().filter_map(|at| self.places.get(*at));
        let pattern = |_: &_| places.next().map(|it| it.pattern.clone()).unwrap_or_default();
        let scratch = [&self.common_scratch[..], &member.scratch].concat();
        let datasets = DatasetIndex::new(Some(&contract), scratch, self.base.clone(), pattern);
        let governing = Governing::Contract(self.policies.with_rules(contract));
        Some(CompiledContract::new(governing, datasets))
    }

    pub fn only_warns(&self, id: ContractId) -> bool {
        let ContractId::InFolder(position) = id else { return false };
        self.members.get(position).is_some_and(|it| it.outline.only_warns)
    }

    /// In the order of their ids.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.members.iter().map(|it| it.outline.label.as_str())
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.places.iter().map(|it| &it.pattern)
    }

    pub fn scratch(&self) -> impl Iterator<Item = &Pattern> {
        self.members.iter().flat_map(|it| &it.scratch)
    }

    /// The places that one of `datasets` may be, lie in or hold.
    pub fn near<'d>(&self, datasets: impl IntoIterator<Item = &'d Dataset>) -> Vec<&Place> {
        self.search(datasets.into_iter().flat_map(Dataset::names), Index::collect)
    }

    /// The places that one of `names` may be or lie in.
    pub fn holding(&self, names: impl Iterator<Item = Location>) -> Vec<&Place> {
        self.search(names, |index, name, found| {
            index.collect_holders(name, found);
            name.as_path().into_iter().for_each(|path| index.collect_namesakes(path, found));
        })
    }

    fn search(
        &self,
        names: impl Iterator<Item = Location>,
        collect: tables::Search,
    ) -> Vec<&Place> {
        let (mut found, tables) = (BTreeSet::new(), self.table_folders());
        for name in names {
            collect(&self.index, &name, &mut found);
            for table in tables.find(&name, collect) {
                self.index.collect_holders(&Location::Table(table.clone()), &mut found);
            }
        }
        found.into_iter().filter_map(|position| self.places.get(position)).collect()
    }

    /// Each contract that `pick` has of `places`, once and in the folder's order.
    pub fn contracts_of<'p>(
        &self,
        places: &[&'p Place],
        pick: impl Fn(&'p Place) -> &'p [usize],
    ) -> impl Iterator<Item = (usize, &CompiledContract)> {
        let ids = BTreeSet::from_iter(places.iter().flat_map(|it| pick(it)).copied());
        ids.into_iter().filter_map(|id| Some((id, self.compiled(id)?)))
    }
}

impl Place {
    /// Whether something is at this place is the same to each of its contracts, so one can say.
    pub fn first(&self) -> &[usize] {
        self.contracts.get(..1).unwrap_or_default()
    }

    pub fn is_named_by(&self, id: usize) -> bool {
        self.contracts.binary_search(&id).is_ok()
    }
}

impl SharedTags for Folder {
    fn has_tags(&self) -> bool {
        self.has_tags
    }

    fn tagging(&self, dataset: &Dataset) -> Vec<(&Governing, &DatasetIndex)> {
        let places = self.near([dataset]);
        // Of two datasets that a read is in, a contract gives only the closer one's tags. So one that
        // has a second cannot speak for others.
        let has_second = |id: &usize| places.iter().filter(|it| it.is_named_by(*id)).count() > 1;
        let tagging = self.contracts_of(&places, |place| {
            let first = match dataset.has_format("csv") {
                true => &place.first_with_order,
                false => &place.first_with_tag,
            };
            if first.iter().any(has_second) { &place.tagging } else { first }
        });
        tagging.map(|(_, it)| (&it.governing, &it.datasets)).collect()
    }

    fn has_dataset_at(&self, names: &[Location], catalogs: &dyn Catalogs) -> bool {
        let places = self.holding(names.iter().cloned());
        let mut near = self.contracts_of(&places, Place::first);
        near.any(|(_, it)| !DatasetResolver::new(&it.datasets, catalogs).origins(names).is_empty())
    }

    fn datasets_at(&self, test: &dyn Fn(&Pattern) -> bool) -> Vec<&Declared> {
        let first_of = |(position, place): (usize, &Place)| {
            let id = *place.contracts.first()?;
            let own = self.members.get(id)?.places.iter().position(|it| *it == position)?;
            self.compiled(id)?.datasets.declared.get(own)
        };
        self.places
            .iter()
            .enumerate()
            .filter(|(_, it)| test(&it.pattern))
            .filter_map(first_of)
            .collect()
    }

    fn allowances(&self) -> &[Vec<String>] {
        &self.allowances
    }

    fn broken_file_with(&self, tag: &str) -> Option<&Violation> {
        let may_state = |text: &Option<String>| {
            text.as_ref().is_none_or(|it| !tag.is_ascii() || it.contains(&tag.to_lowercase()))
        };
        self.broken.get(self.broken_texts.iter().position(may_state)?)
    }
}

/// The datasets and views that the queries of `actions` read.
pub(crate) fn reads<'a>(
    plan: &'a Plan,
    actions: &[Action],
) -> impl Iterator<Item = &'a Dataset> + use<'a> {
    let operators = plan.operators_in(actions.iter().filter_map(Action::query));
    operators.into_iter().filter_map(|op| match &plan[op].kind {
        OpKind::Read(Source::Dataset(dataset)) => Some(&**dataset),
        _ => plan.view_at(op),
    })
}

/// All that `action` does something to.
pub(crate) fn targets(action: &Action) -> Vec<&Dataset> {
    match action {
        Action::Relocate(it) => it.changes.iter().chain(&it.new_locations).collect(),
        Action::UseOption(used) => used.datasets(),
        Action::SideEffect(effect) => vec![&effect.folder, &effect.table],
        _ => Vec::from_iter(action.target()),
    }
}
