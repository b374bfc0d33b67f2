//! A dry run's draft.

use std::sync::{Mutex, MutexGuard, PoisonError};

use invaract_model::ending::Ending;
use invaract_model::ir::Write;
use invaract_model::location::{self, PathName};

use super::{Decision, Gate, Statement, application};
use crate::draft::{Draft, Run, SeenRows};
use crate::remembering::Timing;
use crate::settings::Settings;

#[derive(Debug)]
pub struct Drafting {
    draft: Draft,
    run: Run,
}

impl Drafting {
    /// `None` unless this is a dry run.
    pub(super) fn start(settings: &Settings) -> Option<Mutex<Self>> {
        if !settings.dry_run {
            return None;
        }
        let mut draft = Draft::default();
        let run = Run::new(settings, &mut draft);
        Some(Mutex::new(Self { draft, run }))
    }
}

impl Gate {
    /// As the job stands now. `None` unless this is a dry run.
    pub fn draft(&self) -> Option<Draft> {
        let job = self.run_log().job().clone();
        let Drafting { draft, run } = &*self.drafting()?;
        let mut draft = draft.clone();
        run.conclude(&mut draft, self.only_contract().map(|it| it.id.as_str()), &job);
        Some(draft)
    }

    /// Where the draft goes, unless that is the log.
    pub fn draft_path(&self) -> Option<String> {
        let template = self.settings.draft_path.as_deref().filter(|_| self.settings.dry_run)?;
        let path = &*application::path_for(template, &self.identity().job);
        // An engine may look for a file on the local disk or on its default file system.
        let folders = |text: &str| match self.base().resolve(text) {
            _ if !text.starts_with('/') && !text.contains(":/") => None,
            path => path.segments().get(2..).map(<[_]>::to_vec),
        };
        let is_taken = |file: &String| {
            let resolve = |text| PathName::resolve(self.base(), text);
            resolve(file).contains(&resolve(path))
                || (file.starts_with('/') || path.starts_with('/'))
                    && folders(file).is_some_and(|own| Some(own) == folders(path))
        };
        (!self.settings.files().chain(&self.settings.pinned_file).any(is_taken))
            .then(|| path.to_owned())
    }

    /// Why `draftPath` is not used.
    pub(super) fn draft_warning(&self) -> Option<String> {
        let path = self.settings.draft_path.as_ref().filter(|_| self.draft_path().is_none())?;
        let [setting, switch] = ["draftPath", "dryRun"].map(|it| self.settings.engine.spell(it));
        Some(match self.settings.dry_run {
            true => format!(
                "Invaract: the draft goes to the log, as {setting} would replace or join the files \
                 that the gate reads: {}",
                location::redact(path)
            ),
            false => format!("Invaract: {setting} does nothing without {switch}"),
        })
    }

    pub(super) fn add_to_draft(&self, decision: &Decision<'_>) {
        let Statement { plan, actions, case, now_ms } = decision.statement;
        if let Some(Drafting { draft, run }) = self.drafting().as_deref_mut() {
            let timing = Timing::of(actions, decision.ticket, now_ms);
            run.add(draft, (plan, actions, timing), case, &decision.catalogs);
        }
    }

    pub(super) fn add_rows_to_draft(&self, write: &Write, rows: Option<SeenRows>) {
        if let Some(Drafting { draft, run }) = self.drafting().as_deref_mut() {
            run.add_rows(draft, write, rows);
        }
    }

    pub(super) fn end_in_draft(&self, ending: &Ending) {
        self.drafting().into_iter().for_each(|mut it| it.run.end(ending));
    }

    fn drafting(&self) -> Option<MutexGuard<'_, Drafting>> {
        self.drafting.as_ref().map(|it| it.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
