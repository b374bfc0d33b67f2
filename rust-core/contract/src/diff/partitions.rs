//! Changes to how a dataset is partitioned. Its keys bind together, as `checks::partitioning` says.

use std::collections::{BTreeMap, BTreeSet};

use super::{Comparison, Effect, Place, listed};
use crate::{Field, Side};

/// Names are in lower case.
struct Layout {
    /// Each key, with its position if it has one.
    keys: BTreeMap<String, Option<u32>>,
    barred: BTreeSet<String>,
}

impl Comparison<'_> {
    pub(super) fn partitions(&mut self, dataset: &Place, old: &[Field], new: &[Field]) {
        let (was, is) = (Layout::of(old), Layout::of(new));
        let effect = match dataset.side {
            Side::Output => Effect::of(&was, &is, Layout::covers),
            // Beam excuses a required column from an input's files only while it is a key.
            Side::Input => {
                let is_lost =
                    |name: String| was.keys.contains_key(&name) && !is.keys.contains_key(&name);
                let is_stricter =
                    new.iter().any(|it| it.required && is_lost(it.name.to_lowercase()));
                Effect { is_stricter, ..Effect::HARMLESS }
            }
        };
        let line = new.iter().find(|it| it.partitioned.is_some()).map(|it| it.line);
        self.value(&dataset.key("partitions").on(line), was.shown(), is.shown(), effect);
    }
}

impl Layout {
    fn of(fields: &[Field]) -> Self {
        let with = |flag| fields.iter().filter(move |field| field.partitioned == Some(flag));
        Self {
            keys: with(true)
                .map(|it| (it.name.to_lowercase(), it.partition_key_position))
                .collect(),
            barred: with(false).map(|it| it.name.to_lowercase()).collect(),
        }
    }

    fn covers(&self, other: &Self) -> bool {
        match (self.keys.is_empty(), other.keys.is_empty()) {
            (true, true) => self.barred.is_subset(&other.barred),
            (true, false) => !self.barred.iter().any(|name| other.keys.contains_key(name)),
            (false, _) => {
                let lone = (other.keys.len() == 1).then_some(1);
                let fits = |(own, found): (&Option<u32>, &Option<u32>)| {
                    own.is_none() || *own == found.or(lone)
                };
                self.keys.keys().eq(other.keys.keys())
                    && self.keys.values().zip(other.keys.values()).all(fits)
            }
        }
    }

    fn shown(&self) -> Option<String> {
        let mut keys: Vec<_> = self.keys.iter().collect();
        keys.sort_by_key(|(_, position)| position.unwrap_or(u32::MAX));
        let keys = keys.into_iter().map(|(name, position)| {
            position.map_or(name.clone(), |position| format!("{position}: {name}"))
        });
        listed(keys.chain(self.barred.iter().map(|name| format!("not {name}"))))
    }
}
