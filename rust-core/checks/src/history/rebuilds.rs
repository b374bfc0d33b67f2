//! The tables that this application has emptied in order to fill them anew.

use std::collections::{BTreeMap, BTreeSet};

use invaract_model::ir::Dataset;
use invaract_model::location::{Location, TableName};

use super::Contents;

/// For how long after a removal the job is taken to be refilling the table.
pub const REBUILD_MS: u64 = 24 * 60 * 60 * 1_000;

/// For how long after a removal was undone the job may still be counting on it.
const UNDONE_MS: u64 = 60 * 60 * 1_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum State {
    /// The old rows are gone, so an append is part of an overwrite.
    Open,
    Closed,
    /// The old rows are back, so an append would mix the new ones with them.
    Undone,
}

#[derive(Debug, Clone)]
struct Rebuild {
    since_ms: u64,
    state: State,
    /// What the application had written there, whose tags come back if the removal is undone.
    removed: Option<Contents>,
}

#[derive(Debug, Clone, Default)]
pub struct Rebuilds {
    locations: BTreeMap<Location, Rebuild>,
    /// The names under which old tables wait to be dropped.
    aside: BTreeSet<TableName>,
}

impl Rebuilds {
    pub fn is_open(&self, target: &Dataset, now_ms: u64) -> bool {
        self.is(State::Open, target, now_ms.saturating_sub(REBUILD_MS))
    }

    pub fn is_undone(&self, target: &Dataset, now_ms: u64) -> bool {
        self.is(State::Undone, target, now_ms.saturating_sub(UNDONE_MS))
    }

    fn is(&self, state: State, target: &Dataset, after_ms: u64) -> bool {
        let mut known = target.names().filter_map(|place| self.locations.get(&place));
        known.any(|it| it.state == state && it.since_ms > after_ms)
    }

    pub fn is_set_aside(&self, target: &Dataset) -> bool {
        target.table.as_ref().is_some_and(|name| self.aside.contains(name))
    }

    pub(super) fn start(&mut self, target: &Dataset, contents: Option<Contents>, now_ms: u64) {
        // A removal is undone when its time is up at the latest, and that may be late.
        self.locations.retain(|_, it| now_ms.saturating_sub(it.since_ms) < 2 * REBUILD_MS);
        let removed = self.take_with(target, contents);
        let rebuild = Rebuild { since_ms: now_ms, state: State::Open, removed };
        self.set(target, &rebuild);
    }

    pub(super) fn end(&mut self, target: &Dataset) {
        for place in target.names() {
            self.locations.entry(place).and_modify(|it| it.state = State::Closed);
        }
    }

    pub(super) fn overwritten(&mut self, target: &Dataset) {
        if self.is(State::Undone, target, 0) {
            self.end(target);
        }
    }

    /// Returns what the place may hold again, beside what was `left` in it. Rows of others may lie
    /// among that, so it proves nothing.
    pub(super) fn undo(
        &mut self,
        target: &Dataset,
        left: Option<Contents>,
        now_ms: u64,
    ) -> Option<Contents> {
        let mut removed = self.take_with(target, left);
        removed.iter_mut().for_each(Contents::forget_proofs);
        self.set(
            target,
            &Rebuild { since_ms: now_ms, state: State::Undone, removed: removed.clone() },
        );
        removed
    }

    fn take_with(&mut self, target: &Dataset, more: Option<Contents>) -> Option<Contents> {
        let ended: Vec<Rebuild> =
            target.names().filter_map(|place| self.locations.remove(&place)).collect();
        let removed = ended.into_iter().find_map(|it| it.removed);
        removed.into_iter().chain(more).reduce(|mut all, more| {
            all.add(&more);
            all
        })
    }

    fn set(&mut self, target: &Dataset, rebuild: &Rebuild) {
        self.locations.extend(target.names().map(|place| (place, rebuild.clone())));
    }

    pub(super) fn set_aside(&mut self, target: &Dataset) {
        self.aside.extend(target.table.clone());
    }

    pub(super) fn free_name(&mut self, target: &Dataset) {
        if let Some(name) = &target.table {
            self.aside.remove(name);
        }
    }
}
