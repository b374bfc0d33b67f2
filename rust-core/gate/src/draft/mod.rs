//! Drafts a contract from what jobs do.
//!
//! A [`Run`] turns each statement into sightings of datasets, and a [`Draft`] keeps what all sightings
//! of one dataset agree on. Every merge is commutative, and every limit keeps what sorts first, so the
//! order of runs does not show.

mod allowances;
mod demand;
mod entry;
mod fields;
mod fold;
mod habits;
mod layout;
mod lifetimes;
mod naming;
mod place;
mod run;
mod surroundings;
mod temporary;
mod uses;
mod yaml;

use std::collections::BTreeSet;

use invaract_contract::Side;
use invaract_model::ir::{Concealment, Plan};
use invaract_model::location::Containment;
use invaract_model::report::Report;
use serde::{Deserialize, Serialize};

use self::entry::Entry;
use self::naming::Names;
pub(crate) use self::naming::application_name;
use self::place::Place;
pub use self::run::{Run, SeenRows, observes};
pub use self::surroundings::Surroundings;
use crate::remembering::Timing;
use crate::run_log::Replay;
use crate::settings::Settings;

/// Of inputs, of outputs, and of the places that statements relocate.
const MAX_DATASETS: usize = 1_000;
const MAX_REMARKS: usize = 200;

/// What Spark puts where its redaction regex matches.
const REDACTED: &str = "*********(redacted)";

/// Its JSON has users' text only in string values, which a shim redacts before it is rendered.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Draft {
    names: Names,
    inputs: Vec<Entry>,
    outputs: Vec<Entry>,
    /// The `scratch` setting.
    given_scratch: BTreeSet<String>,
    scratch: BTreeSet<Place>,
    /// The tables that a run has created and dropped again, and those that one has left with rows of
    /// its own. One that is only the first is scratch.
    dropped: BTreeSet<Place>,
    lasting: BTreeSet<Place>,
    relocated: BTreeSet<Relocated>,
    needs: BTreeSet<Need>,
    remarks: BTreeSet<String>,
    trusted_steps: BTreeSet<String>,
    /// The outputs of each of the job's pipelines.
    pipelines: BTreeSet<BTreeSet<Place>>,
    /// A limit was reached.
    is_cut: bool,
}

/// What `invaract infer` can add to a draft's text.
#[derive(Debug, Default)]
pub struct Extras<'a> {
    /// The name of each variable, with the start of a location that it stands for.
    pub variables: &'a [(String, String)],
    /// A sentence on the runs that it rests on.
    pub basis: Option<String>,
    pub only_warns: bool,
}

/// An item that a list setting has to have.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Need {
    /// As a user types it.
    setting: String,
    item: String,
    reason: String,
}

/// A dataset that a statement changes with no query to check.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Relocated {
    names: Vec<Place>,
    statement: String,
    /// It is a folder that a table is pointed at.
    is_adopted: bool,
    /// `scratch`, as a user types it.
    setting: String,
}

impl Draft {
    /// Adds the run that a report tells of. An error says which check cannot be read.
    pub fn add_report(&mut self, report: &Report) -> Result<(), String> {
        let settings: Settings = serde_json::from_str(report.settings.text())
            .map_err(|cause| format!("its `settings` are damaged ({cause})"))?;
        let checks = &report.contract_verification;
        let label = checks.iter().find_map(|check| check.validation.contract.as_deref());
        let contract = label.filter(|_| !settings.has_folder).and_then(|it| it.rsplit_once('@'));
        let mut run = Run::new(&settings, self);
        for (position, check) in checks.iter().enumerate() {
            let Replay { ended, earlier, ticket, plan, actions, case, catalogs, .. } =
                Replay::of(check)
                    .map_err(|cause| format!("check {} cannot be read: {cause}", position + 1))?;
            ended.iter().for_each(|ending| run.end(ending));
            for action in earlier.chunks(1) {
                run.add(self, (&Plan::default(), action, Timing::AtOnce), case, &catalogs);
            }
            // A statement that was stopped is not something that the job does.
            if !check.validation.enforced || check.validation.violations.is_empty() {
                let timing = Timing::of(&actions, ticket, check.timestamp);
                run.add(self, (&plan, &actions, timing), case, &catalogs);
            } else {
                self.remark("Statements that the gate refused are left out.".to_owned());
            }
        }
        run.conclude(self, contract.map(|(id, _)| id), &report.job);
        if report.omitted_checks > 0 {
            self.remark("A report had no room for all its checks, so some are left out.".into());
        }
        Ok(())
    }

    /// The contract, in YAML. `id` outranks what the runs call themselves.
    pub fn render(&self, id: Option<&str>) -> String {
        self.render_as(id, &Extras::default())
    }

    pub fn render_as(&self, id: Option<&str>, extras: &Extras<'_>) -> String {
        yaml::write(&layout::of(self, id), extras)
    }

    pub fn has_outputs(&self) -> bool {
        !layout::of(self, None).outputs.is_empty()
    }

    fn sight(&mut self, side: Side, entry: Entry) {
        let entries = side.pick(&mut self.inputs, &mut self.outputs);
        match entries.binary_search_by(|known| known.names.cmp(&entry.names)) {
            Ok(at) => entries.get_mut(at).into_iter().for_each(|known| known.merge(&entry)),
            Err(at) => entries.insert(at, entry),
        }
        self.is_cut |= entries.len() > MAX_DATASETS;
        entries.truncate(MAX_DATASETS);
    }

    /// Lists `place` under `scratch`, and not as a dataset.
    fn add_scratch(&mut self, place: Place) {
        self.is_cut |= !keep(&mut self.scratch, place, MAX_DATASETS);
    }

    fn add_lasting(&mut self, table: Place) {
        self.is_cut |= !keep(&mut self.lasting, table, MAX_DATASETS);
    }

    /// The tables that no run has left behind.
    fn passing_tables(&self) -> impl Iterator<Item = &Place> {
        self.dropped.difference(&self.lasting)
    }

    /// A place in a temporary folder that scratch takes in cannot be declared, as an overwrite of
    /// another such folder would seem to delete it.
    fn is_scratch(&self, place: &Place) -> bool {
        let holds = |it: &Place| matches!(it.containment(place), Some(Containment::Within(_)));
        self.scratch.contains(place)
            || self.dropped.contains(place) && !self.lasting.contains(place)
            || place.is_temporary() && self.scratch.iter().any(holds)
    }

    fn need(&mut self, need: Need) {
        self.is_cut |= !keep(&mut self.needs, need, MAX_REMARKS);
    }

    fn remark(&mut self, text: String) {
        self.is_cut |= !keep(&mut self.remarks, text, MAX_REMARKS);
    }
}

/// Whether a name or a type lacks a part, so that no contract can spell it.
fn is_withheld(text: &str) -> bool {
    text.contains(REDACTED) || Concealment::shows_in(text)
}

/// Adds `item` and keeps the first `most`. Returns whether all fit.
fn keep<T: Ord>(set: &mut BTreeSet<T>, item: T, most: usize) -> bool {
    set.insert(item);
    set.len() <= most || set.pop_last().is_none()
}

fn only<T: Ord>(set: &BTreeSet<T>) -> Option<&T> {
    set.first().filter(|_| set.len() == 1)
}
