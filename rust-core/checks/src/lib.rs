//! Judges what a statement does against the contract. Checks see only the IR.

#![forbid(unsafe_code)]

mod allowed_update_columns;
mod alteration;
mod catalog;
pub mod clause;
mod column_order;
pub mod constraints;
mod csv;
pub mod datasets;
mod definition;
mod destination;
mod folders;
mod forbid_cross_join;
mod forbid_sensitive_flow;
mod forbid_unconditional_delete;
mod format;
pub mod history;
mod inputs;
mod lineage;
mod merge_condition;
mod model;
mod nullability;
mod own_source;
mod partitioning;
mod removal;
mod rename;
mod required_filter_columns;
mod required_group_by;
mod required_join_columns;
mod required_step;
mod rows;
mod save_mode;
mod schema;
mod settings;
mod stream;
mod unverifiable;
pub mod waivers;
mod whole_job;
mod write;

use invaract_contract as contract;
use invaract_contract::{Contract, Rule};
use invaract_model::ir::{Action, Dataset, Plan};
use invaract_model::report::{Lineage, Quality};
use invaract_model::types::NameCase;
use invaract_model::violation::Findings;

pub use self::destination::outputs_underneath;
pub use self::rows::{RowCheck, Term, settle as settle_row_checks};
pub use self::settings::{CheckSettings, UndeclaredOutputs};
use crate::clause::{Clause, Support};
use crate::datasets::{DatasetResolver, Declared};
use crate::history::{Effect, WriteHistory};

/// Everything that a check may look at.
pub struct Context<'a> {
    pub contract: &'a Contract,
    pub settings: CheckSettings<'a>,
    pub resolver: DatasetResolver<'a>,
    pub history: &'a WriteHistory,
    pub plan: &'a Plan,
    pub case: NameCase,
    pub now_ms: u64,
}

#[derive(Debug, Default)]
pub struct CheckResult {
    pub findings: Findings,
    /// What to log if the statement passes.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// The names of the outputs that it writes.
    pub written: Vec<String>,
    /// What it does anything to, as far as that is an output whose old data the gate looks after.
    pub guarded: Vec<Dataset>,
    /// One for each of its writes, in their order.
    pub writes: Vec<CheckedWrite>,
    pub data_quality: Vec<Quality>,
    pub row_checks: Vec<RowCheck>,
    /// What to remember if it passes.
    pub effects: Vec<Effect>,
}

#[derive(Debug, Default)]
pub struct CheckedWrite {
    /// The name of the output that it was compared with.
    pub output: Option<String>,
    /// Empty unless a report is kept.
    pub lineage: Vec<Lineage>,
}

pub fn check(cx: &Context<'_>, actions: &[Action]) -> CheckResult {
    let mut result = CheckResult::default();
    let out = &mut result;
    for action in actions {
        match action {
            Action::Write(write) if write.target.is_model() => model::check(cx, write, out),
            Action::Write(write) => write::check(cx, write, out),
            Action::Create(target) => {
                definition::start_rebuild(cx, target, out);
                out.effects.push(Effect::Emptied(target.clone()));
            }
            Action::Define(definition) => definition::check(cx, definition, out),
            Action::DropMissing(target) => definition::start_rebuild(cx, target, out),
            Action::Restore(target) => {
                out.effects.push(Effect::Restored { target: target.clone(), now_ms: cx.now_ms })
            }
            Action::Remove(removal) => removal::check(cx, removal, actions, out),
            Action::Alter(alteration) => alteration::check(cx, alteration, out),
            Action::Relocate(relocation) => unverifiable::check_relocation(cx, relocation, out),
            Action::StartStream { query, checkpoint: Some(made), .. } => {
                stream::note_checkpoint(cx, *query, made, out)
            }
            Action::StartStream { query, unresolved_write, .. } => {
                stream::check(cx, *query, unresolved_write.as_deref(), out)
            }
            Action::Unverifiable(command) => unverifiable::check_command(cx, command, out),
            Action::UnknownTransform(step) => unverifiable::check_step(cx, step, out),
            Action::EndOfJob => whole_job::check(cx, out),
            Action::MissingOutputs { outputs, .. } => whole_job::check_unwritten(cx, outputs, out),
        }
    }
    result
}

impl CheckResult {
    fn guard(&mut self, output: &Declared, target: &Dataset) {
        if !output.dataset.allows_irreversible_removal {
            self.guarded.push(target.clone());
        }
    }
}

impl<'a> Context<'a> {
    /// The empty contract remembers writes for those of a folder that the job has yet to touch,
    /// whatever their rules are.
    fn is_stand_in(&self) -> bool {
        self.contract.outputs.is_empty()
    }

    fn refuses(&self, clause: Clause) -> bool {
        clause.support(self.settings.engine) == Support::Refused
    }

    fn rules_of(&self, output: &'a contract::Dataset) -> impl Iterator<Item = &'a Rule> + use<'a> {
        self.contract.rules.iter().filter(move |rule| rule.binds(output))
    }
}

/// How messages name a dataset, as in "output `orders`".
fn title(declared: &Declared) -> String {
    format!("{} `{}`", declared.side.noun(), declared.dataset.name)
}

/// Joins names with commas, and counts those beyond the first few.
fn list(names: impl IntoIterator<Item = impl ToString>) -> String {
    const SHOWN: usize = 12;
    let names: Vec<String> = names.into_iter().map(|name| name.to_string()).collect();
    match names.split_at_checked(SHOWN) {
        Some((shown, more)) if !more.is_empty() => {
            format!("{} and {} more", shown.join(", "), more.len())
        }
        _ if names.is_empty() => "none".to_owned(),
        _ => names.join(", "),
    }
}
