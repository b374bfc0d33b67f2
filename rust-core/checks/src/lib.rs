//! Checks what a statement does against the contract. Checks see only the IR.

#![forbid(unsafe_code)]

mod alteration;
mod append_only;
mod catalog;
pub mod clause;
mod column_order;
mod constraints;
pub mod conversions;
mod covered_rows;
mod csv;
pub mod datasets;
mod definition;
mod destination;
mod edition;
mod effects;
mod emptiness;
mod existing_files;
mod facts;
mod folders;
mod format;
mod governing;
pub mod history;
mod inputs;
mod lineage;
mod look_alikes;
mod lossy_casts;
mod model;
mod new_folder;
mod nullability;
mod options;
mod outlying;
mod own_source;
mod partitioning;
mod proof_advice;
mod rdd_save;
mod removal;
mod rename;
pub mod roles;
mod rows;
pub mod rules;
mod save_mode;
mod schema;
mod settings;
mod side_effects;
pub mod steps;
mod stored_nulls;
mod stream;
mod tags;
mod text_lengths;
mod unverifiable;
pub mod waivers;
mod whole_job;
mod wording;
mod write;

use std::sync::Arc;

use invaract_contract as contract;
use invaract_contract::{Contract, Rule, Side};
use invaract_model::engine::Capabilities;
use invaract_model::ir::{Action, Dataset, Plan};
use invaract_model::location::Location;
use invaract_model::report::{Coverage, Job, Lineage, Quality};
use invaract_model::types::NameCase;
use invaract_model::violation::{Findings, Violation};

pub use self::destination::{may_delete_folder, outputs_underneath};
pub use self::edition::Edition;
pub use self::governing::Governing;
pub use self::lineage::tagged_pivots;
pub use self::rows::{RowCheck, Term, left_to_rows, settle as settle_row_checks};
pub use self::settings::{CheckSettings, UndeclaredOutputs};
pub use self::tags::SharedTags;
use crate::clause::{Clause, Support};
use crate::datasets::{DatasetResolver, Declared};
use crate::facts::{QueryFacts, WriteFacts};
use crate::history::{Contents, Effect, WriteHistory};

/// Everything that a check may look at.
pub struct Context<'a> {
    pub governing: &'a Governing,
    pub settings: CheckSettings<'a>,
    pub resolver: DatasetResolver<'a>,
    /// `None` unless the contracts are those of a folder.
    pub folder: Option<&'a dyn SharedTags>,
    pub history: &'a WriteHistory,
    pub job: Arc<Identity>,
    pub edition: Edition,
    pub plan: &'a Plan,
    pub case: NameCase,
    pub now_ms: u64,
}

/// Whose statement it is.
#[derive(Debug, Default)]
pub struct Identity {
    pub job: Job,
    /// The name that all runs of the application share.
    pub app: String,
}

impl Identity {
    /// Whether a contract of this id is the job's own.
    pub fn is_named(&self, id: &str) -> bool {
        id == self.app || Some(id) == self.job.job_id.as_deref()
    }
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
    /// One for each write of a pipeline to an output, in both of these.
    pub steps: Vec<steps::StepCheck>,
    pub coverage: Vec<Coverage>,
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
        let effects = match action {
            Action::Write(write) if !write.target.is_model() => {
                let facts = WriteFacts::of(cx, write);
                write::check(cx, &facts, out);
                let sides = [Side::Input, Side::Output];
                out.findings.violations.extend(steps::sweeps::check(
                    cx,
                    &write.target,
                    actions,
                    &sides,
                ));
                effects::of_write(cx, facts)
            }
            Action::StartStream { query, unresolved_write, checkpoint: None, .. } => {
                let facts = QueryFacts::of(cx, *query, unresolved_write.as_deref());
                stream::check(cx, &facts, out);
                effects::of_query(cx, *query, facts, None)
            }
            _ => {
                check_without_rows(cx, action, actions, out);
                effects::of(cx, action)
            }
        };
        out.effects.extend(effects);
    }
    result
}

/// The effects that [`check`] gives, for a contract that only has to remember these actions.
pub fn effects(cx: &Context<'_>, actions: &[Action]) -> Vec<Effect> {
    actions.iter().flat_map(|action| effects::of(cx, action)).collect()
}

/// Checks an action of which no facts are derived. `statement` is all that the same statement does.
fn check_without_rows(
    cx: &Context<'_>,
    action: &Action,
    statement: &[Action],
    out: &mut CheckResult,
) {
    match action {
        Action::Write(write) => model::check(cx, write, out),
        Action::Create(target) | Action::DropMissing(target) => {
            definition::guard_new_table(cx, target, out)
        }
        Action::Define(definition) => definition::check(cx, definition, out),
        Action::Remove(removal) => removal::check(cx, removal, statement, out),
        Action::Alter(alteration) => alteration::check(cx, alteration, out),
        Action::Repartition(change) => partitioning::check_change(cx, change, &mut out.findings),
        Action::Relocate(relocation) => unverifiable::check_relocation(cx, relocation, out),
        Action::UseOption(used) => options::check(cx, used, out),
        Action::SideEffect(effect) => side_effects::check(cx, effect, &mut out.findings),
        Action::Unverifiable(command) => unverifiable::check_command(cx, command, out),
        Action::UnknownTransform(step) => unverifiable::check_step(cx, step, out),
        Action::EndOfJob => whole_job::check(cx, out),
        Action::MissingOutputs { outputs, .. } => whole_job::check_unwritten(cx, outputs, out),
        // The faults of a checkpoint's inputs count only once its rows reach an output.
        Action::StartStream { .. } | Action::Restore(_) | Action::Import { .. } => {}
    }
}

impl CheckResult {
    fn guard(&mut self, output: &Declared, target: &Dataset) {
        if !output.dataset.allows_irreversible_removal {
            self.guarded.push(target.clone());
        }
    }
}

impl<'a> Context<'a> {
    fn contract(&self) -> Option<&'a Contract> {
        self.governing.contract()
    }

    fn outputs(&self) -> &'a [contract::Dataset] {
        self.contract().map_or(&[], |it| &it.outputs)
    }

    fn rules(&self) -> &'a [Rule] {
        self.contract().map_or(&[], |it| &it.rules)
    }

    /// What a read of `dataset` inherits from the one of its things that has these names.
    fn written(&self, dataset: &Dataset, names: &[Location]) -> Option<Contents> {
        let mut rows = self.history.read(dataset, names, self.resolver.catalogs)?;
        edition::review(self, dataset, names, &mut rows);
        Some(rows)
    }

    fn is_odcs(&self) -> bool {
        self.contract().is_some_and(|it| it.is_odcs)
    }

    /// Whether to derive a fact that only some rules read. What is remembered under no contract
    /// serves the contracts of a folder that the job has yet to touch, whatever their rules are.
    fn may_need(&self, reads_it: fn(&Rule) -> bool) -> bool {
        self.contract().is_none_or(|it| it.rules.iter().any(reads_it))
    }

    fn engine(&self) -> &'static Capabilities {
        self.settings.engine.capabilities()
    }

    fn refuses(&self, clause: Clause) -> bool {
        clause.support(self.settings.engine) == Support::Refused
    }

    fn rules_of(&self, output: &'a contract::Dataset) -> impl Iterator<Item = &'a Rule> + use<'a> {
        self.rules().iter().filter(move |rule| rule.binds(output))
    }
}

/// Gives the step of a pipeline that reads or writes `dataset` to those that name none.
fn name_step(dataset: &Dataset, violations: &mut [Violation]) {
    for violation in violations.iter_mut().filter(|it| it.step.is_none()) {
        violation.step = dataset.step.as_ref().map(|it| it.name.clone());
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
