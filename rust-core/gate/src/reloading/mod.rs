//! Takes in edits of the contracts, the waivers, the policies and the location map while the application runs.
//!
//! The shim reads the files whenever it is told to. An edit counts once two readings agree, so that a
//! file or a folder that is halfway through a copy never does.

mod editions;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{MutexGuard, PoisonError};

use invaract_model::engine::Engine;
use invaract_model::location;
use invaract_model::report::{Author, CheckStatus, EventBody, Validation};
use invaract_model::text::one_line;
use invaract_model::violation::Violation;
use serde::Serialize;
use serde_json::Map;

pub(crate) use self::editions::Editions;
use self::editions::Succession;
use super::{Config, File, Gate, LoadError, Loader};
use crate::run_log::random_id;
use crate::settings::{Settings, invalid};

/// The pause before the reading that confirms an edit.
const SETTLING_MS: u64 = 3_000;

type Files = BTreeMap<String, File>;

#[derive(Debug, Default)]
pub(crate) struct Watch {
    /// What the gate is made from.
    in_force: Files,
    /// The last reading, unless it is the same.
    seen: Option<Files>,
    /// No second reading has confirmed it yet.
    is_settling: bool,
    next: Option<Box<Next>>,
}

/// An edit that is ready to be adopted.
#[derive(Debug)]
struct Next {
    files: Files,
    gate: Gate,
    succession: Succession,
}

/// What a shim does after a reading.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reading {
    /// Have [`Gate::adopt`] called, at a moment when no statement is being checked.
    pub is_ready: bool,
    pub errors: Vec<String>,
    pub events: Vec<String>,
    /// When to read again.
    pub wait_ms: u64,
}

impl Settings {
    /// `None` if the files are read only once.
    pub fn reload_ms(&self) -> Option<u64> {
        let applies = self.engine == Engine::Spark && self.contract.is_some();
        self.reload_seconds.filter(|it| applies && *it > 0).map(|it| u64::from(it) * 1_000)
    }
}

impl Watch {
    pub(crate) fn of(Gate { settings, fetched, .. }: &Gate, files: &Files) -> Self {
        let is_watched = |name: &String| {
            let is_read_once = [&settings.notify_config, &settings.pinned_file]
                .into_iter()
                .flatten()
                .any(|it| it == name);
            settings.reload_ms().is_some() && !is_read_once && !fetched.files.contains_key(name)
        };
        let watched = files.iter().filter(|(name, _)| is_watched(name));
        let in_force = watched.map(|(name, file)| (name.clone(), file.clone())).collect();
        Self { in_force, ..Self::default() }
    }

    fn last_seen(&self) -> &Files {
        self.seen.as_ref().unwrap_or(&self.in_force)
    }
}

impl Gate {
    /// For a file of which the shim says that it has not changed.
    pub fn last_seen(&self, name: &str) -> Option<File> {
        self.watch().last_seen().get(name).cloned()
    }

    /// Takes a reading of the files, and changes no verdict. It fails only if it needs more of them.
    pub fn reread(&self, config: &Config<'_>) -> Result<Reading, LoadError> {
        let settings = Settings { has_folder: false, notify_config: None, ..self.settings.clone() };
        let mut loader = Loader::start(config, &settings, Vec::new(), self.fetched.files.clone())?;
        let wait_ms = settings.reload_ms().unwrap_or_default();
        let mut watch = self.watch();
        if !differences(watch.last_seen(), config.files).is_empty() {
            (watch.seen, watch.is_settling, watch.next) = (Some(config.files.clone()), true, None);
            return Ok(Reading { wait_ms: wait_ms.min(SETTLING_MS), ..Reading::default() });
        }
        let mut reading = Reading { wait_ms, ..Reading::default() };
        if std::mem::take(&mut watch.is_settling) {
            let (mut files, mut mistakes) = (config.files.clone(), Vec::new());
            let (edited, mut has_new_mistake) = (differences(&watch.in_force, config.files), false);
            let has_lost_file = edited.iter().any(|name| !config.files.contains_key(*name));
            for name in edited {
                let Some(mistake) = loader.mistake_in(name) else { continue };
                mistakes.push(mistake);
                // A new file has no good version, and an empty folder in its place holds no contract.
                let last_good = watch.in_force.get(name).cloned();
                has_new_mistake |= last_good.is_none();
                files.insert(name.clone(), last_good.unwrap_or(File::Folder(Vec::new())));
            }
            // A file that has gone may be the last good version of the broken one, under its old name.
            if !(has_new_mistake && has_lost_file) {
                match self.successor(&watch.in_force, files, settings.clone(), config) {
                    Ok(next) => watch.next = next,
                    Err(more) => mistakes.extend(more),
                }
            }
            self.tell_of(mistakes, config.now_ms, &mut reading);
        }
        reading.is_ready = watch.next.is_some();
        Ok(reading)
    }

    /// `None` if `files` say what those in force do.
    fn successor(
        &self,
        in_force: &Files,
        files: Files,
        settings: Settings,
        config: &Config<'_>,
    ) -> Result<Option<Box<Next>>, Vec<Violation>> {
        let edited = differences(in_force, &files);
        if edited.is_empty() {
            return Ok(None);
        }
        let moves_all = settings
            .location_map
            .iter()
            .chain(settings.policy_files())
            .any(|it| edited.contains(it));
        let edited: BTreeSet<String> = edited.into_iter().map(|it| location::redact(it)).collect();
        let gate = match Self::with_settings(
            settings,
            Vec::new(),
            &Config { files: &files, ..*config },
            self.fetched.files.clone(),
        ) {
            Ok(gate) => gate,
            Err(LoadError::Refused(refusal)) => return Err(refusal.result.findings.violations),
            // A folder could not be listed, which is among the mistakes already.
            Err(LoadError::NeedsFiles(_)) => return Err(Vec::new()),
            Err(LoadError::NeedsFetches(_)) => {
                let message =
                    "an edit has a new `ref://`, and `locationUrl` is asked only at the start";
                return Err(vec![invalid(message, "Restart the application.")]);
            }
        };
        if gate.settings.has_folder != self.settings.has_folder {
            let message =
                "the `contract` setting named a file and now names a folder, or the reverse";
            return Err(vec![invalid(message, "Restart the application.")]);
        }
        let switches = |it: &Settings| {
            let checks = [
                it.reject_undeclared_inputs,
                it.reject_undeclared_fields,
                it.role_consistency,
                it.fail_on_missing_output,
            ];
            (checks, it.static_data_quality, it.runtime_data_quality)
        };
        if switches(&gate.settings) != switches(&self.settings) {
            let message =
                "a policy now forces a setting on, and settings are read only at the start";
            return Err(vec![invalid(message, "Restart the application.")]);
        }
        let newly_broken = gate.broken().filter(|it| self.broken().all(|old| old != *it));
        let newly_broken: Vec<Violation> = newly_broken.cloned().collect();
        if !newly_broken.is_empty() {
            return Err(newly_broken);
        }
        let succession = Succession::between(self, &gate, &|it| moves_all || edited.contains(it));
        Ok(Some(Next { files, gate, succession }.into()))
    }

    fn broken(&self) -> impl Iterator<Item = &Violation> {
        self.contract_set.folder.iter().flat_map(|folder| &folder.broken)
    }

    /// The run has broken no contract, so the event has no entry in the report.
    fn tell_of(&self, mistakes: Vec<Violation>, now_ms: u64, reading: &mut Reading) {
        let error = |Violation { message, remediation, .. }: &Violation| {
            one_line(&format!(
                "Invaract keeps to the last good version of its files, as {message}. Fix: {remediation}"
            ))
        };
        reading.errors = mistakes.iter().take(crate::render::MAX_MISTAKES).map(error).collect();
        *self.broken_edit() = reading.errors.first().cloned();
        if mistakes.is_empty() {
            return;
        }
        let body = EventBody::ContractValidation(Validation {
            contract: self.only_contract().map(|it| it.label()),
            status: CheckStatus::Failed,
            enforced: false,
            violations: mistakes,
            waived: Vec::new(),
            unchecked: Vec::new(),
            notices: Vec::new(),
            policy_notices: Vec::new(),
            data_quality: Vec::new(),
            coverage: Vec::new(),
            location: None,
            write_key: random_id(),
        });
        reading.events.push(self.run_log().event(body, (&Map::new(), &Author::default()), now_ms));
    }

    /// Puts the edit that is ready in force, and returns what to log. All else that it knows stays.
    pub fn adopt(&mut self) -> Vec<String> {
        let Some(next) = self.watch().next.take() else { return Vec::new() };
        let Next { files, gate, succession } = *next;
        let mut watch = self.watch();
        watch.seen.take_if(|seen| *seen == files);
        watch.in_force = files;
        drop(watch);
        self.waivers = gate.waivers;
        succession.hand_over(self, gate.contract_set);
        let line = format!("Invaract has reloaded its files. {}", self.start_line());
        [line].into_iter().chain(self.warnings()).collect()
    }

    /// Why an edit is not in force. Whoever is refused may have made it, and cannot see a server's log.
    pub(crate) fn broken_edit(&self) -> MutexGuard<'_, Option<String>> {
        self.broken_edit.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn watch(&self) -> MutexGuard<'_, Watch> {
        self.watch.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The files that are new, changed or gone. What a folder lists matters only through them.
fn differences<'a>(old: &'a Files, new: &'a Files) -> BTreeSet<&'a String> {
    let content =
        |files: &'a Files, name| files.get(name).filter(|it| !matches!(it, File::Folder(_)));
    old.keys().chain(new.keys()).filter(|name| content(old, *name) != content(new, *name)).collect()
}
