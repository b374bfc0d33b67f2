//! What one run makes, empties and drops again, and so which of its places are temporary.

use std::collections::{BTreeMap, BTreeSet};

use invaract_model::ir::Dataset;
use invaract_model::location::Location;

use super::place::Place;
use super::{Draft, MAX_DATASETS, keep};

/// How a dataset came to its present rows, if this run saw them begin.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// It was emptied, or created with no rows, and has had only appends since.
    Empty,
    /// It was created by a write that says nothing of later runs.
    Unstated,
}

#[derive(Debug, Default)]
pub struct Lifetimes {
    starts: BTreeMap<Location, Start>,
    /// The tables that it has created and not dropped.
    created: BTreeMap<Location, Place>,
    /// These three hold only places in temporary folders.
    written: BTreeSet<Place>,
    read_back: BTreeSet<Place>,
    /// The folders in which it has read what it did not write.
    inhabited: BTreeSet<String>,
}

impl Lifetimes {
    pub fn start(&self, target: &Dataset) -> Option<Start> {
        self.starts.get(&target.names().next()?).copied()
    }

    pub fn set_start(&mut self, target: &Dataset, start: Option<Start>) {
        let Some(name) = target.names().next() else { return };
        self.starts.remove(&name);
        // One that is forgotten only makes a draft state a mode less.
        if self.starts.len() < 2 * MAX_DATASETS {
            self.starts.extend(start.map(|start| (name, start)));
        }
    }

    pub fn create(&mut self, target: &Dataset, place: &Place) {
        if let Some(table) = target.table.clone().filter(|_| self.created.len() < MAX_DATASETS) {
            self.created.insert(Location::Table(table), place.clone());
        }
    }

    /// Takes a change to the rows of `target`.
    pub fn change(&mut self, draft: &mut Draft, target: &Dataset, place: &Place) {
        match target.table.clone().map(Location::Table) {
            Some(table) if self.created.contains_key(&table) => {}
            Some(_) => draft.add_lasting(place.clone()),
            None if place.is_temporary() => {
                draft.is_cut |= !keep(&mut self.written, place.clone(), MAX_DATASETS);
            }
            None => {}
        }
    }

    /// The table is gone, and its rows have not stayed where they were.
    pub fn end(&mut self, draft: &mut Draft, target: &Dataset) {
        let created = target.table.clone().and_then(|it| self.created.remove(&Location::Table(it)));
        if let Some(place) = created {
            draft.is_cut |= !keep(&mut draft.dropped, place, MAX_DATASETS);
        }
    }

    /// `is_own` says that this run wrote what it reads.
    pub fn read(&mut self, place: &Place, is_own: bool) {
        match place.temporary_folder() {
            Some(_) if is_own => keep(&mut self.read_back, place.clone(), MAX_DATASETS),
            Some(folder) => keep(&mut self.inhabited, folder, MAX_DATASETS),
            None => true,
        };
    }

    /// Tells `draft` how things stand if the run ends now.
    ///
    /// A whole project can lie in a temporary folder. So a place below one is scratch only if the
    /// run reads it back, and nothing there was another's work.
    pub fn conclude(&self, draft: &mut Draft) {
        self.created.values().for_each(|place| draft.add_lasting(place.clone()));
        for place in &self.written {
            let Some(folder) = place.temporary_folder() else { continue };
            let reads = self.read_back.iter().filter(|it| it.containment(place).is_some());
            let reads: Vec<&Place> = reads.collect();
            if folder == place.text || !reads.is_empty() && !self.inhabited.contains(&folder) {
                reads.into_iter().chain([place]).for_each(|it| draft.add_scratch(it.clone()));
            }
        }
    }
}
