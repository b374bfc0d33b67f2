//! What a translator may ask about tags, so that it looks further only where a verdict can turn on them.

use std::sync::PoisonError;

use invaract_checks::datasets::Declared;
use invaract_checks::history::WriteHistory;
use invaract_checks::roles;
use invaract_checks::rules::{expression, forbid_sensitive_flow};
use invaract_model::catalogs::Onset;
use invaract_model::ir::{ColumnId, Dataset};
use invaract_model::location::{Location, PathName, TableDefaults};
use invaract_model::types::NameCase;
use invaract_model::violation_type::ViolationType;

use super::{ContractResult, Decision, Gate};

impl Decision<'_> {
    /// Makes this the verdict on a stream that is already running, of which only the tags can have changed.
    pub fn only_for_tags(&mut self) {
        let flow = forbid_sensitive_flow::RULE.rule_type.violation.name;
        for part in &mut self.parts {
            let result = &mut part.result;
            result.findings.violations.retain(|it| {
                it.kind.name() == flow || it.kind == ViolationType::RoleConsistencyViolation
            });
            (result.notes, result.warnings, result.row_checks) = Default::default();
        }
        self.only_for_replay = self.parts.iter().all(|it| it.result.findings.violations.is_empty());
        self.refuses &= self.parts.iter().any(ContractResult::refuses);
    }
}

impl Gate {
    /// Whether some field has a tag, and some rule forbids the flow of one, or if anything else has to
    /// know where values come from.
    pub fn follows_tags(&self) -> bool {
        let set = &self.contract_set;
        let in_folder = || set.shared_tags().is_some_and(|it| !it.allowances().is_empty());
        let own = || self.only_contract().into_iter();
        set.has_tags()
            && (own().flat_map(forbid_sensitive_flow::allowed_by).next().is_some() || in_folder())
            || own().flat_map(|it| &it.rules).any(expression::reads_lineage)
            || set.folder.as_ref().is_some_and(|it| it.reads_lineage)
            || self.follows_controls()
    }

    pub(crate) fn follows_controls(&self) -> bool {
        let in_folder = self.contract_set.folder.as_ref().is_some_and(|it| it.has_controls);
        self.settings.role_consistency
            && (in_folder
                || self.only_contract().is_some_and(|it| roles::controls(it).next().is_some()))
    }

    /// Whether files may hold a tagged value. A table that is declared by its name may have files.
    pub fn has_tagged_files(&self) -> bool {
        let is_of_files =
            |it: &Declared| !it.tags(NameCase::default()).is_empty() && it.pattern.may_be_files();
        let own = &self.contract_set.fallback.datasets;
        own.has_tags && own.declared.iter().any(is_of_files)
            || self.contract_set.folder.as_ref().is_some_and(|it| it.has_tagged_files)
            || self.in_histories(WriteHistory::has_marked_files).contains(&true)
    }

    /// Whether the rows that are remembered by these columns have a tag, or an unknown origin.
    pub fn is_marked(&self, columns: &[ColumnId]) -> bool {
        let is_marked =
            |it: &WriteHistory| it.stream(columns).is_some_and(|it| it.lineage.is_marked());
        self.in_histories(is_marked).contains(&true)
    }

    /// Whether the application has replaced tagged rows of `table`, and no old version keeps them.
    pub fn has_lost_tags(&self, table: &Dataset) -> bool {
        let has_lost = |it: &WriteHistory| {
            table.names().any(|name| it.cleared.meets(&name)) && !it.has_past(table)
        };
        self.in_histories(has_lost).contains(&true)
    }

    /// Whether a contract or a setting names a place in or above `folder`.
    pub fn declares_near(&self, folder: &PathName) -> bool {
        let (folder, defaults) = (Location::Path(folder.clone()), TableDefaults::default());
        self.contract_set.patterns().any(|it| it.containment(&folder, &defaults).is_some())
    }

    /// When the first statement passed that gave `table` rows which could refuse a write.
    pub fn onset(&self, table: &Dataset) -> Option<Onset> {
        let each = self.in_histories(|history| history.onset(table));
        each.into_iter().flatten().reduce(Onset::earlier).filter(|it| it.time_ms > 0)
    }

    /// It grows whenever what a stream reads gains a mark.
    pub fn source_changes(&self) -> u64 {
        self.in_histories(|history| history.followed.changes).into_iter().sum::<u64>()
            + self.editions.source_changes
    }

    fn in_histories<T>(&self, ask: impl Fn(&WriteHistory) -> T) -> Vec<T> {
        self.histories.read().unwrap_or_else(PoisonError::into_inner).each().map(ask).collect()
    }
}
