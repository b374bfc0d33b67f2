//! One change, and how its effect decides whom it breaks.

use serde::Serialize;

use super::Bump;
use crate::Side;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Party {
    /// The job that the contract gates: what passed before can be refused.
    Producer,
    /// Whoever reads an output: what was promised no longer is.
    Consumer,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Change {
    /// Such as `outputs[orders].fields[buyer.email].type`.
    pub path: String,
    /// `None` if it was not stated.
    pub old: Option<String>,
    pub new: Option<String>,
    pub breaks: Vec<Party>,
    pub needs: Bump,
    pub note: Option<&'static str>,
    /// In the new file: its own, or else that of what holds it.
    pub line: Option<u32>,
    /// The servers of an ODCS file on which it shows, unless it shows on all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub servers: Vec<String>,
}

impl Change {
    pub(super) fn new(
        place: &Place,
        old: Option<String>,
        new: Option<String>,
        effect: Effect,
    ) -> Self {
        let loses_promise = effect.is_looser && place.side == Side::Output || effect.exposes;
        let parties = [(effect.is_stricter, Party::Producer), (loses_promise, Party::Consumer)];
        let breaks: Vec<Party> = parties.into_iter().filter(|it| it.0).map(|it| it.1).collect();
        let needs = match (breaks.is_empty(), effect.is_descriptive) {
            (false, _) => Bump::Major,
            (true, false) => Bump::Minor,
            (true, true) => Bump::None,
        };
        let (path, line) = (place.path.clone(), place.line);
        Self { path, old, new, breaks, needs, note: effect.note, line, servers: Vec::new() }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Effect {
    /// It refuses something that passed.
    pub is_stricter: bool,
    /// It passes something that was refused.
    pub is_looser: bool,
    /// Though it is on an input, it lets through to an output what was kept from there.
    pub exposes: bool,
    pub is_descriptive: bool,
    pub note: Option<&'static str>,
}

impl Effect {
    pub(crate) const HARMLESS: Self = Self {
        is_stricter: false,
        is_looser: false,
        exposes: false,
        is_descriptive: false,
        note: None,
    };
    pub(crate) const DESCRIPTIVE: Self = Self { is_descriptive: true, ..Self::HARMLESS };
    pub(crate) const BOTH: Self = Self { is_stricter: true, is_looser: true, ..Self::HARMLESS };

    /// `covers(a, b)` says whether `a` passes all that `b` passes.
    pub fn of<T: Copy>(old: T, new: T, covers: impl Fn(T, T) -> bool) -> Self {
        let (is_stricter, is_looser) = (!covers(new, old), !covers(old, new));
        Self { is_stricter, is_looser, ..Self::DESCRIPTIVE }.settled()
    }

    /// Of a key that binds only if it is stated.
    pub(crate) fn of_stated<T: Copy>(
        old: Option<T>,
        new: Option<T>,
        covers: impl Fn(T, T) -> bool,
    ) -> Self {
        Self::of(old, new, |a, b| a.is_none_or(|a| b.is_some_and(|b| covers(a, b))))
    }

    /// Of a key that binds only if it is true.
    pub(crate) fn of_demand(old: bool, new: bool) -> Self {
        Self::of(old, new, |a, b| !a || b)
    }

    pub(crate) fn noting(self, note: &'static str) -> Self {
        Self { note: Some(note), ..self }
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            is_stricter: self.is_stricter || other.is_stricter,
            is_looser: self.is_looser || other.is_looser,
            exposes: self.exposes || other.exposes,
            is_descriptive: self.is_descriptive && other.is_descriptive,
            note: self.note.or(other.note),
        }
    }

    fn settled(self) -> Self {
        Self { is_descriptive: !self.is_stricter && !self.is_looser, ..self }
    }
}

#[derive(Clone)]
pub(super) struct Place {
    pub path: String,
    pub line: Option<u32>,
    pub side: Side,
}

impl Place {
    pub fn key(&self, key: &str) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        Self { path: format!("{}{dot}{key}", self.path), ..*self }
    }

    pub fn item(&self, list: &str, name: &str) -> Self {
        self.key(&format!("{list}[{name}]"))
    }

    pub fn on(self, line: Option<u32>) -> Self {
        Self { line: line.or(self.line), ..self }
    }
}
