//! Follows one run of a job, and tells a draft what each statement would need of a contract.

use std::collections::{BTreeSet, HashSet};

use super::entry::{Entry, Habits};
use super::fields::{Fields, Nulls};
use super::place::{self, Located, Place};
use super::{Draft, MOST_DATASETS, Need, Rewired, keep};
use crate::analysis::anti_join;
use crate::analysis::non_null::{NonNull, Prover};
use crate::contract::PartitionOverwriteMode;
use crate::history::{Contents, Effect, History, Provenance};
use crate::ir::{
    Action, Alteration, Api, ChangeKind, Dataset, Extent, LooseStep, OpId, OpKind, Operation, Plan,
    Removal, RemovalKind, Rewiring, Source, Unverifiable, Write,
};
use crate::location::{self, Location, Pattern, Reach, TableDefaults};
use crate::settings::Settings;
use crate::territory::{Catalogs, Side};
use crate::types::{Column, NameCase};

#[derive(Debug)]
pub struct Run {
    settings: Settings,
    scratch: Vec<Pattern>,
    /// As the gate's, with the first name of each input in place of what a contract calls it.
    history: History,
    /// The tables that a write has made.
    made: BTreeSet<Vec<Place>>,
}

impl Run {
    pub fn new(settings: &Settings, scratch: Vec<Pattern>, draft: &mut Draft) -> Self {
        let places: Vec<String> = settings.scratch.iter().map(|it| location::redact(it)).collect();
        for (setting, items) in [
            ("scratch", &places),
            ("allowCommands", &settings.allow_commands),
            ("trustedSteps", &settings.trusted_steps),
        ] {
            for item in items {
                let (setting, reason) = (settings.engine.spell(setting), String::new());
                draft.need(Need { setting, item: item.clone(), reason });
            }
        }
        let (history, made) = Default::default();
        Self { settings: settings.clone(), scratch, history, made }
    }

    /// Takes a statement that goes ahead.
    pub fn add(
        &mut self,
        draft: &mut Draft,
        (plan, actions): (&Plan, &[Action]),
        case: NameCase,
        catalogs: &dyn Catalogs,
    ) {
        let defaults = catalogs.defaults();
        let mut step = Step { run: self, draft, plan, case, defaults, effects: Vec::new() };
        actions.iter().for_each(|action| step.action(action));
        let effects = step.effects;
        effects.into_iter().for_each(|effect| self.history.apply(effect));
    }

    /// Takes the removal of a table that does not exist, as it may in the next run.
    pub fn add_idle_removal(&self, draft: &mut Draft, target: &Dataset, catalogs: &dyn Catalogs) {
        let defaults = catalogs.defaults();
        let is_scratch = self.is_scratch(target.locations(), &defaults);
        if let Some(found) = place::of_target(target, &defaults).filter(|_| !is_scratch) {
            let habits = Habits { would_remove: true, ..Habits::default() };
            draft.sight(Side::Output, Entry { habits, ..Entry::at(found.names) });
        }
    }

    fn is_scratch(&self, mut names: impl Iterator<Item = Location>, of: &TableDefaults) -> bool {
        names.any(|name| {
            self.scratch.iter().any(|it| matches!(it.reach(&name, of), Some(Reach::Within(_))))
        })
    }
}

/// One statement.
struct Step<'a> {
    run: &'a mut Run,
    draft: &'a mut Draft,
    plan: &'a Plan,
    case: NameCase,
    defaults: TableDefaults,
    effects: Vec<Effect>,
}

impl Step<'_> {
    fn action(&mut self, action: &Action) {
        match action {
            Action::Write(write) => self.write(write),
            Action::Create(target) => self.effects.push(Effect::Emptied(target.clone())),
            Action::Remove(removal) => self.remove(removal),
            Action::Alter(alteration) => self.alter(alteration),
            Action::Rewire(rewiring) => self.rewire(rewiring),
            Action::StartStream { query, .. } => {
                let contents = contents(self.reads(*query));
                let columns = self.plan[*query].output.iter().map(|it| self.plan[*it].id).collect();
                self.effects.push(Effect::StartedStream { columns, contents });
            }
            Action::Unverifiable(Unverifiable { subject, reason, names, .. }) => {
                let allowed = &self.run.settings.allow_commands;
                let is_allowed =
                    names.iter().any(|name| allowed.iter().any(|it| it.eq_ignore_ascii_case(name)));
                if !is_allowed {
                    let item = names.first().cloned();
                    self.unverifiable("allowCommands", item, subject, reason);
                }
            }
            Action::LooseStep(LooseStep { name, reason, is_trustable }) => {
                let item = is_trustable.then(|| name.replace(',', "*"));
                self.unverifiable("trustedSteps", item, &format!("the step `{name}`"), reason);
            }
            Action::EndOfJob | Action::LeftUnwritten { .. } => {}
        }
    }

    fn unverifiable(&mut self, setting: &str, item: Option<String>, subject: &str, reason: &str) {
        let engine = self.run.settings.engine;
        let reason = format!("{subject} cannot be verified: {reason}");
        match item {
            Some(item) => self.draft.need(Need { setting: engine.spell(setting), item, reason }),
            None => self.draft.remark(format!(
                "{reason}. Change the job, or waive UNVERIFIABLE_WRITE in {}.",
                engine.spell("waivers")
            )),
        }
    }

    /// `None` on scratch.
    fn output(&mut self, target: &Dataset) -> Option<Located> {
        if self.run.is_scratch(target.locations(), &self.defaults) {
            return None;
        }
        let found = place::of_target(target, &self.defaults);
        if found.is_none() {
            self.draft.remark(format!("The job changes {target}, which no location can name."));
        }
        found
    }

    fn write(&mut self, write: &Write) {
        let (target, sources) = (&write.target, self.reads(write.query));
        self.effects.push(Effect::Wrote {
            target: target.clone(),
            contents: contents(sources.clone()),
            replaces_all: self.run.history.is_replaced_by(write),
        });
        let Some(found) = self.output(target) else { return };
        let habits = self.habits(write, &found);
        let mut entry = Entry { habits, ..Entry::stored_as(found.names, target) };
        if !target.unstated.columns {
            let folders = Fields::of_folders(&found.folders, self.case);
            entry.fields = Some(self.written_fields(write).with(&folders));
        }
        let change =
            if let Operation::Change(it) = &write.operation { Some(it.kind) } else { None };
        if change.is_none() && !target.unstated.partitioning {
            let written = write.partitioning.iter().filter(|key| !key.bucket).map(|it| &it.column);
            let keys = found.folders.iter().map(|(key, _)| key).chain(written);
            let mut keys: Vec<String> = keys.map(|key| self.case.key(key)).collect();
            keys.dedup();
            entry.partitionings.insert(keys);
        }
        entry.sources = change.is_none_or(|kind| kind == ChangeKind::Merge).then_some(sources);
        let is_column = |name: &str| self.case.find(&write.columns, name).is_some();
        for moved in write.renamed.iter().filter(|moved| is_column(&moved.from)) {
            self.draft.remark(format!(
                "An insert by position puts `{}` into the column `{}` of {target}. Correct the job, \
                 or waive OUTPUT_COLUMN_ORDER_MISMATCH in {}.",
                moved.from,
                moved.to,
                self.run.settings.engine.spell("waivers")
            ));
        }
        self.draft.sight(Side::Output, entry);
    }

    /// No input's promise counts, so the gate proves at least as much under any contract.
    fn written_fields(&self, write: &Write) -> Fields {
        let roots = write.rows.iter().map(|rows| rows.input);
        let prover = Prover::new(self.plan, roots, &Default::default(), self.case);
        let proved = write.rows.iter().map(|it| prover.rows(it)).reduce(|all, it| all.meet(&it));
        let known =
            proved.unwrap_or_default().join(&NonNull::of_columns(&write.columns, self.case));
        let nulls = Nulls { known: &known, are_judged: !write.rows.is_empty() };
        Fields::of(&write.columns, nulls, self.case)
    }

    fn stated_fields(&self, columns: &[Column], are_judged: bool) -> Fields {
        let known = &NonNull::of_columns(columns, self.case);
        Fields::of(columns, Nulls { known, are_judged }, self.case)
    }

    fn habits(&mut self, write: &Write, found: &Located) -> Habits {
        let modes: BTreeSet<String> =
            write.operation.save_mode().map(|it| it.keyword().to_owned()).into_iter().collect();
        let is_free = (write.api != Api::Stream && self.run.history.is_empty(&write.target))
            || !anti_join::with_own_target(self.plan, write).is_empty();
        let overwrite_mode = match write.operation {
            Operation::Overwrite(Extent::Everything) if found.folders.is_empty() => {
                Some(PartitionOverwriteMode::Static)
            }
            Operation::Overwrite(Extent::WrittenPartitions) => {
                Some(PartitionOverwriteMode::Dynamic)
            }
            _ => None,
        };
        // The write that made the table has some mode of its own in the next run.
        let follows_creation = !modes.is_empty() && self.run.made.contains(&found.names);
        if matches!(write.operation, Operation::Create) {
            keep(&mut self.run.made, found.names.clone(), MOST_DATASETS);
        }
        Habits {
            bound_modes: if is_free { BTreeSet::new() } else { modes.clone() },
            modes,
            overwrite_modes: overwrite_mode.iter().map(|it| it.keyword().to_owned()).collect(),
            has_no_mode: follows_creation || matches!(write.operation, Operation::Modeless),
            clears_folder: matches!(write.operation, Operation::Overwrite(_))
                && found.folders.is_empty(),
            hides_columns: write.target.unstated.columns,
            ..Habits::default()
        }
    }

    fn remove(&mut self, Removal { target, kind }: &Removal) {
        let keeps_files = *kind == RemovalKind::DropTable { keeps_files: true };
        if !keeps_files && *kind != RemovalKind::Partitions {
            self.effects.push(Effect::Emptied(target.clone()));
        }
        // A database's folder is nobody's, and each table in it has a removal of its own.
        if *kind == RemovalKind::Folder {
            return;
        }
        if let Some(found) = self.output(target) {
            let habits = Habits { removes: true, clears_folder: !keeps_files, ..Habits::default() };
            self.draft.sight(Side::Output, Entry { habits, ..Entry::at(found.names) });
        }
    }

    fn alter(&mut self, Alteration { target, after, .. }: &Alteration) {
        if let Some(found) = self.output(target) {
            let fields = Some(self.stated_fields(after, false));
            self.draft.sight(Side::Output, Entry { fields, ..Entry::at(found.names) });
        }
    }

    fn rewire(&mut self, Rewiring { statement, changes, adopts, moves_all }: &Rewiring) {
        let targets =
            changes.iter().map(|it| (it, false)).chain(adopts.iter().map(|it| (it, true)));
        for (target, is_adopted) in targets {
            let Some(Located { names, .. }) = self.output(target) else { continue };
            let setting = self.run.settings.engine.spell("scratch");
            let rewired = Rewired { names, statement: statement.clone(), is_adopted, setting };
            self.draft.is_cut |= !keep(&mut self.draft.rewired, rewired, MOST_DATASETS);
        }
        match changes.as_slice() {
            [from, to] if *moves_all => {
                self.effects.push(Effect::Renamed { from: from.clone(), to: to.clone() })
            }
            changed => self.effects.extend(changed.iter().cloned().map(Effect::Disturbed)),
        }
    }

    /// Sights what `query` reads, and returns the inputs that its rows come from.
    fn reads(&mut self, query: OpId) -> BTreeSet<String> {
        let (plan, mut sources) = (self.plan, BTreeSet::new());
        for op in plan.operators_in([query]) {
            match &plan[op].kind {
                OpKind::Read(Source::Dataset(dataset)) => {
                    self.read(dataset, &plan.columns(op), &mut sources)
                }
                OpKind::Read(Source::Batch(columns)) => match self.run.history.stream(columns) {
                    Some(stream) => sources.extend(stream.provenance.inputs.iter().cloned()),
                    None => self.hidden("an RDD"),
                },
                OpKind::Read(Source::Unknown(what)) => self.hidden(what),
                _ => {}
            }
        }
        sources.into_iter().take(MOST_DATASETS).collect()
    }

    fn hidden(&mut self, what: &str) {
        self.draft.remark(format!(
            "The job reads {what}, which cannot be an input, so {} would refuse it.",
            self.run.settings.engine.spell("rejectUndeclaredInputs")
        ));
    }

    fn read(&mut self, dataset: &Dataset, columns: &[Column], sources: &mut BTreeSet<String>) {
        let stated = (!dataset.unstated.columns).then(|| self.stated_fields(columns, true));
        let mut seen = HashSet::new();
        let things = dataset.things().into_iter().zip(place::of_read(dataset, &self.defaults));
        for (locations, found) in things {
            let written = self.run.history.contents(&locations);
            sources.extend(written.into_iter().flat_map(|it| it.provenance.inputs));
            if self.run.is_scratch(locations.into_iter(), &self.defaults) {
                continue;
            }
            let Some(Located { names, mut folders }) = found else {
                self.hidden(&dataset.to_string());
                continue;
            };
            // Beam reads only what is inside the files.
            folders.retain(|_| !self.run.settings.engine.is_beam());
            let added = Fields::of_folders(&folders, self.case);
            let first = names.first().map(|name| name.text.clone()).unwrap_or_default();
            // Thousands of files of one input say nothing that the first did not.
            if !seen.insert((first.clone(), added.clone())) {
                continue;
            }
            sources.insert(first);
            let mut entry = Entry::stored_as(names, dataset);
            entry.fields = stated.as_ref().map(|fields| fields.with(&added));
            entry.partitionings.insert(folders.iter().map(|(key, _)| self.case.key(key)).collect());
            self.draft.sight(Side::Input, entry);
        }
    }
}

fn contents(inputs: BTreeSet<String>) -> Contents {
    Contents { provenance: Provenance { inputs, ..Provenance::default() }, ..Contents::default() }
}
