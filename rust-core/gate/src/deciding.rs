//! Has each contract check its part of a statement.

use std::borrow::Cow;
use std::sync::PoisonError;

use invaract_checks as checks;
use invaract_checks::datasets::{DatasetResolver, TargetKind};
use invaract_checks::history::{Effect, WriteHistory};
use invaract_checks::{CheckResult, Context, Governing};
use invaract_model::catalogs::{CatalogAnswers, Catalogs, Recorder};
use invaract_model::ir::{Action, Dataset, Plan};
use invaract_model::report::{Author, PolicyNotice, Waived};
use invaract_model::types::NameCase;
use invaract_model::violation::Findings;
use invaract_model::violation_type::ViolationType;

use super::Gate;
use super::contract_set::{self, CompiledContract, ContractId, Route};
use super::folder;
use super::histories::effects_of_foreign_actions;

/// What an engine is about to do.
#[derive(Clone, Copy)]
pub struct Statement<'a> {
    pub plan: &'a Plan,
    pub actions: &'a [Action],
    pub case: NameCase,
    pub now_ms: u64,
}

pub struct Decision<'a> {
    pub statement: Statement<'a>,
    /// One, unless there is a folder of contracts.
    pub parts: Vec<ContractResult<'a>>,
    /// Whether the statement is stopped.
    pub refuses: bool,
    /// An earlier batch of the same stream has had this verdict, so it is not published again.
    pub off_record: bool,
    /// It only adds to what is remembered, so it is kept for a replay and is not published.
    pub(super) only_for_replay: bool,
    pub catalogs: CatalogAnswers,
    pub author: Author,
    /// The number by which the engine will tell of its end, if it will.
    pub(super) ticket: Option<u64>,
    /// What each contract is to remember if it goes ahead.
    pub(super) effects: Vec<(ContractId, Vec<Effect>)>,
    /// Under a folder, some of it belongs to no contract.
    pub(super) is_staging: bool,
    /// The reads of which `catalogs` says whether anyone else has written to them.
    pub(super) compared: Vec<Dataset>,
    /// It reads an old version, which was dated by a history that has only now been brought up to date.
    /// It is to be translated again.
    pub is_premature: bool,
}

/// What one contract says.
pub struct ContractResult<'a> {
    pub governing: &'a Governing,
    pub(crate) compiled: &'a CompiledContract,
    pub actions: Cow<'a, [Action]>,
    pub result: CheckResult,
    pub waived: Vec<Waived>,
    pub policy_notices: Vec<PolicyNotice>,
    /// Whether a violation of it stops the statement.
    pub is_enforced: bool,
}

impl ContractResult<'_> {
    pub fn refuses(&self) -> bool {
        self.is_enforced && !self.result.findings.violations.is_empty()
    }
}

impl Gate {
    /// Remembers nothing of it, so a statement can be checked again until [`Self::conclude`] is called.
    pub fn decide<'a>(&'a self, statement: Statement<'a>, catalogs: &dyn Catalogs) -> Decision<'a> {
        self.decide_with(statement, catalogs, true)
    }

    /// The same for what is no statement of the job's, so that the engine can be asked nothing.
    pub fn decide_offline<'a>(
        &'a self,
        statement: Statement<'a>,
        answers: &CatalogAnswers,
    ) -> Decision<'a> {
        self.decide_with(statement, answers, false)
    }

    fn decide_with<'a>(
        &'a self,
        statement: Statement<'a>,
        engine: &dyn Catalogs,
        can_ask: bool,
    ) -> Decision<'a> {
        let Statement { plan, actions, case, now_ms } = statement;
        let concealment = self.concealment();
        let catalogs = Recorder::new(engine).concealing(&concealment, plan, case);
        let folder = self.contract_set.folder.as_ref();
        folder.iter().for_each(|it| it.locate_tables(&statement, &catalogs));
        let routing = self.contract_set.route(actions, &catalogs);
        let is_premature = can_ask
            && self.catch_up(routing.routes.keys().copied(), engine)
            && folder::reads(plan, actions).any(|it| !it.version.is_current());
        let histories = self.histories.read().unwrap_or_else(PoisonError::into_inner);
        let context = |id: ContractId| self.context(id, histories.of(id), statement, &catalogs);
        let is_staging = folder.is_some() && routing.routes.contains_key(&ContractId::Fallback);
        // By the time that a contract follows this, what it reads may have been replaced.
        let mut compared = Vec::new();
        if is_staging {
            let history = histories.of(ContractId::Fallback);
            for read in folder::reads(plan, actions).filter(|it| it.version.is_current()) {
                compared.extend(history.ask_for_foreign_writes(read, &catalogs));
            }
        }
        let (mut parts, mut effects) = (Vec::new(), Vec::new());
        let mut add_part = |id: ContractId,
                            actions: Cow<'a, [Action]>,
                            mut result: CheckResult,
                            is_bystander: bool| {
            let compiled = self.contract_set.compiled(id);
            let governing = &compiled.governing;
            // A dry run with no contract has nothing to break. Its draft says what needs a setting.
            if matches!(governing, Governing::DryRun) {
                result = CheckResult { writes: result.writes, ..CheckResult::default() };
            }
            let waive = |findings: &mut Findings| self.waivers.apply(governing, findings, now_ms);
            let (breaches, policy_notices) = match is_bystander {
                true => Default::default(),
                false => self.contract_set.policies.judge(compiled, &actions, now_ms),
            };
            // A contract cannot excuse itself from a policy.
            let only_warns = breaches.is_empty() && self.only_warns(governing, &result);
            let is_enforced = self.settings.enforces() && !only_warns;
            result.findings.violations.extend(breaches);
            result.guarded.retain(|_| !only_warns);
            let mut waived = checks::settle_row_checks(&mut result, is_enforced, waive);
            waived.extend(checks::steps::settle(&mut result, is_enforced, waive));
            waived.extend(waive(&mut result.findings));
            result.findings.put_causes_first();
            parts.push(ContractResult {
                governing,
                compiled,
                actions,
                result,
                waived,
                policy_notices,
                is_enforced,
            });
        };

        let reads_own_writes = self.settings.engine.capabilities().reads_own_writes;
        let mut bystanders = routing.affected;
        let fallback_follows = !is_staging && bystanders.remove(&ContractId::Fallback);
        bystanders.extend(folder.iter().flat_map(|_| routing.routes.keys()));
        for id in bystanders {
            let own = routing.routes.get(&id).map_or(&[][..], |route| &route.positions);
            let others: Vec<usize> = (0..actions.len()).filter(|it| !own.contains(it)).collect();
            if others.is_empty() {
                continue;
            }
            let (cx, others) = (context(id), contract_set::pick(actions, &others));
            let underneath = checks::outputs_underneath(&cx, &others);
            if reads_own_writes && routing.routes.contains_key(&id) {
                effects.push((id, effects_of_foreign_actions(&cx, &others)));
            }
            if !underneath.findings.violations.is_empty() {
                add_part(id, others, underneath, true);
            }
        }
        for (id, Route { actions, faults, .. }) in routing.routes {
            let mut result = checks::check(&context(id), &actions);
            if !faults.is_empty() {
                let violations = &mut result.findings.violations;
                violations.retain(|it| {
                    id != ContractId::Fallback || it.kind != ViolationType::OutputLocationMismatch
                });
                violations.splice(..0, faults);
            }
            effects.push((id, std::mem::take(&mut result.effects)));
            add_part(id, actions, result, false);
        }
        // A round that ends in a question is thrown away.
        if fallback_follows && reads_own_writes && !engine.lacks_answers() {
            let id = ContractId::Fallback;
            effects.push((id, effects_of_foreign_actions(&context(id), actions)));
        }
        if let Some(misfiled) = folder.and_then(|it| it.misfiled.get()) {
            let mut result = CheckResult::default();
            result.findings.add(misfiled.clone());
            add_part(ContractId::Fallback, Cow::Borrowed(actions), result, true);
        }
        let mut answers = catalogs.into_answers();
        answers.add_lasting(&histories.late_answers);
        let refuses = parts.iter().any(ContractResult::refuses);
        Decision {
            statement,
            parts,
            refuses,
            off_record: false,
            only_for_replay: false,
            author: Author::default(),
            ticket: None,
            catalogs: answers,
            effects,
            is_staging,
            compared,
            is_premature,
        }
    }

    /// What no contract of a folder declares goes by the contract that is named after the application.
    fn only_warns(&self, governing: &Governing, result: &CheckResult) -> bool {
        if let Some(contract) = governing.contract() {
            return contract.only_warns;
        }
        if result.findings.violations.is_empty() {
            return false;
        }
        let identity = self.identity();
        let own = self
            .contracts(|label| label.rsplit_once('@').is_some_and(|(id, _)| identity.is_named(id)));
        !own.is_empty() && own.iter().all(|it| it.only_warns)
    }

    pub(crate) fn context<'a>(
        &'a self,
        id: ContractId,
        history: &'a WriteHistory,
        Statement { plan, case, now_ms, .. }: Statement<'a>,
        catalogs: &'a dyn Catalogs,
    ) -> Context<'a> {
        let compiled = self.contract_set.compiled(id);
        Context {
            governing: &compiled.governing,
            settings: self.settings.for_checks(),
            resolver: DatasetResolver::new(&compiled.datasets, catalogs),
            folder: self.contract_set.shared_tags(),
            history,
            job: self.identity(),
            edition: self.editions.of(id),
            plan,
            case,
            now_ms,
        }
    }

    /// Asks about `statement` as the contract `id` would see it.
    pub(super) fn with_context<T>(
        &self,
        id: ContractId,
        statement: Statement<'_>,
        catalogs: &dyn Catalogs,
        ask: impl FnOnce(&Context<'_>) -> T,
    ) -> T {
        self.catch_up([id], catalogs);
        let histories = self.histories.read().unwrap_or_else(PoisonError::into_inner);
        ask(&self.context(id, histories.of(id), statement, catalogs))
    }

    /// Whether `target` is a declared output, or scratch.
    pub fn has_room_for(&self, target: &Dataset, catalogs: &dyn Catalogs) -> bool {
        let datasets =
            &self.contract_set.compiled(self.contract_set.owner(target, catalogs)).datasets;
        matches!(
            DatasetResolver::new(datasets, catalogs).target_kind(target),
            TargetKind::Output(_) | TargetKind::Scratch
        )
    }

    /// Whether `target` holds rows that this application wrote.
    pub fn has_written(&self, target: &Dataset) -> bool {
        let histories = self.histories.read().unwrap_or_else(PoisonError::into_inner);
        let names: Vec<_> = target.names().collect();
        histories.up_to_date().any(|it| it.contents(&names).is_some())
    }

    /// Whether this application created or emptied `target`, and it has no rows in any version that
    /// could refuse a write.
    pub fn is_empty(&self, target: &Dataset, catalogs: &dyn Catalogs) -> bool {
        let owner = self.contract_set.owner(target, catalogs);
        self.catch_up([owner], catalogs);
        let histories = self.histories.read().unwrap_or_else(PoisonError::into_inner);
        let (history, table) = (histories.of(owner), target.current());
        !history.has_past(&table) && history.is_empty(&table, catalogs)
    }
}
