//! What changed between two versions of a contract, and whom that breaks.
//!
//! Each part of the model is taken apart with no `..`, so that a new key does not compile until it
//! is compared.

mod change;
mod constraints;
mod datasets;
mod fields;
mod notes;
mod partitions;
mod rules;
mod version;

use std::collections::{BTreeMap, HashMap, VecDeque};

use serde::Serialize;

pub use self::change::{Change, Party};
use self::change::{Effect, Place};
pub(crate) use self::constraints::unpromised;
pub use self::version::{Bump, Step};
use super::Contract;
use crate::Side;

#[derive(Debug, Serialize)]
pub struct Diff {
    pub changes: Vec<Change>,
    pub version: Step,
}

impl Diff {
    pub fn between(old: &Contract, new: &Contract) -> Self {
        Self::of(changes(old, new), old, new)
    }

    /// Of two ODCS files, each read once for each of these servers. `None` if there is no server.
    pub fn on_servers(servers: &[(String, Contract, Contract)]) -> Option<Self> {
        let mut all: Vec<Change> = Vec::new();
        let mut positions = BTreeMap::new();
        for (server, old, new) in servers {
            for change in changes(old, new) {
                let key = (change.path.clone(), change.old.clone(), change.new.clone());
                let position = *positions.entry(key).or_insert(all.len());
                all.extend((position == all.len()).then_some(change));
                all.get_mut(position)?.servers.push(server.clone());
            }
        }
        all.iter_mut()
            .filter(|it| it.servers.len() >= servers.len())
            .for_each(|it| it.servers.clear());
        servers.first().map(|(_, old, new)| Self::of(all, old, new))
    }

    fn of(changes: Vec<Change>, old: &Contract, new: &Contract) -> Self {
        let needed = changes.iter().map(|change| change.needs).max().unwrap_or(Bump::None);
        Self { version: Step::new(&old.version, &new.version, needed), changes }
    }
}

struct Comparison<'a> {
    old: &'a Contract,
    new: &'a Contract,
    changes: Vec<Change>,
}

fn changes(old: &Contract, new: &Contract) -> Vec<Change> {
    let Contract {
        file: _,
        line: _,
        // They may hold secrets, and bear on no check of the contract's own.
        custom_properties: _,
        version: _,
        only_warns,
        id,
        status,
        is_odcs,
        servers,
        scratch,
        trusted_steps,
        // `datasets` compares these, and the rules by the outputs that they bind.
        inputs: _,
        outputs: _,
        rules: _,
        // `notes` compares these.
        extensions: _,
        custom_keys: _,
        unchecked: _,
    } = new;
    let mut it = Comparison { old, new, changes: Vec::new() };
    let top = Place { path: String::new(), line: None, side: Side::Output };
    let renamed = Effect::BOTH.noting("waivers and events name a contract by its id");
    it.value(&top.key("id"), Some(&old.id), Some(id), renamed);
    it.value(&top.key("status"), old.status.as_ref(), status.as_ref(), Effect::DESCRIPTIVE);
    let effect = match only_warns {
        true => {
            Effect { is_looser: true, ..Effect::HARMLESS }.noting("nothing then keeps its promises")
        }
        false => Effect::HARMLESS.noting("what was only logged now stops the job"),
    };
    it.value(&top.key("enforcement"), Some(old.enforcement()), Some(new.enforcement()), effect);
    let standard = |is_odcs: bool| Some(if is_odcs { "ODCS" } else { "Invaract" });
    it.value(&top.key("standard"), standard(old.is_odcs), standard(*is_odcs), Effect::HARMLESS);
    let choice =
        Effect { is_stricter: servers.len() > 1 && old.servers.len() <= 1, ..Effect::HARMLESS };
    let lost = old.servers.len() > 1 && old.servers.iter().any(|name| !servers.contains(name));
    let effect = if lost { Effect::BOTH } else { choice };
    let effect = effect.noting("a job picks among several with its `server` setting");
    it.value(&top.key("servers"), listed(&old.servers), listed(servers), effect);
    it.datasets(&top);
    it.scratch(&top, scratch);
    it.allowed(&top.key("trustedSteps"), &old.trusted_steps, trusted_steps);
    it.notes(&top);
    if it.changes.is_empty() && written(old) != written(new) {
        let effect = Effect::DESCRIPTIVE.noting("reordered or reworded, with the same meaning");
        it.add(&top.key("contract"), None, None, effect);
    }
    it.changes
}

fn written(contract: &Contract) -> Option<String> {
    serde_json::to_string(&Contract { version: String::new(), ..contract.clone() }).ok()
}

impl Comparison<'_> {
    fn add(&mut self, place: &Place, old: Option<String>, new: Option<String>, effect: Effect) {
        self.changes.push(Change::new(place, old, new, effect));
    }

    /// Adds a change if the two values differ.
    fn value<T: ToString>(
        &mut self,
        place: &Place,
        old: Option<T>,
        new: Option<T>,
        effect: Effect,
    ) {
        let (old, new) = (old.map(|it| it.to_string()), new.map(|it| it.to_string()));
        if old != new {
            self.add(place, old, new, effect);
        }
    }
}

/// `None` if there is no item.
fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> Option<String> {
    let items: Vec<String> = items.into_iter().map(|it| it.as_ref().to_owned()).collect();
    (!items.is_empty()).then(|| format!("[{}]", items.join(", ")))
}

/// Each new item with the old one that it continues, and then the old ones that are gone. Items pair
/// up by the first of `keys` on which they agree.
fn paired<'a, T>(
    old: &'a [T],
    new: &'a [T],
    keys: [fn(&T) -> String; 2],
) -> Vec<(Option<&'a T>, Option<&'a T>)> {
    let mut left: Vec<Option<&T>> = old.iter().map(Some).collect();
    let mut pairs: Vec<_> = new.iter().map(|item| (None, Some(item))).collect();
    for key in keys {
        let mut positions: HashMap<String, VecDeque<usize>> = HashMap::new();
        for (position, item) in left.iter().enumerate() {
            item.iter().for_each(|it| positions.entry(key(it)).or_default().push_back(position));
        }
        for (partner, item) in pairs.iter_mut().filter(|(partner, _)| partner.is_none()) {
            let position = item.and_then(|it| positions.get_mut(&key(it))?.pop_front());
            *partner = position.and_then(|position| left.get_mut(position)?.take());
        }
    }
    pairs.extend(left.into_iter().flatten().map(|item| (Some(item), None)));
    pairs
}
