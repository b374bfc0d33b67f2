//! Checks a recorded job again, under the contracts of today.

use std::sync::PoisonError;

use invaract_model::ir::Plan;
use invaract_model::report::{CheckStatus, PolicyNotice, Report, Verification, Waived};
use invaract_model::violation::Violation;

use super::{Config, Decision, Gate, Histories, LoadError, Statement};
use crate::run_log::Replay;
use crate::settings::{Mode, Settings};

/// One recorded check, and what would come of it now.
pub struct Rerun<'a> {
    pub recorded: &'a Verification,
    /// Each with the file of the contract that it breaks.
    pub violations: Vec<(String, Violation)>,
    pub waived: Vec<Waived>,
    /// What only its rows could show, each in words.
    pub row_checks: Vec<String>,
    /// False if its violations are all under `enforcement: warn`.
    pub is_stopped: bool,
    pub policy_notices: Vec<PolicyNotice>,
}

impl Rerun<'_> {
    fn add(&mut self, decision: &Decision<'_>) {
        self.is_stopped |= decision.refuses;
        for part in &decision.parts {
            self.policy_notices.extend(part.policy_notices.iter().cloned());
            let found = part.result.findings.violations.iter().cloned();
            let file = part.governing.contract().map_or("", |it| &it.file);
            self.violations.extend(found.map(|violation| (file.to_owned(), violation)));
            self.waived.extend(part.waived.iter().cloned());
            self.row_checks.extend(part.result.row_checks.iter().map(|it| it.subject.clone()));
        }
    }
}

impl Gate {
    /// Opens the gate that a job with these recorded settings would have. Only the files, the services, and the
    /// `server` if it has one, come from the settings in `setup`.
    pub fn reopen(recorded: &Settings, config: &Config<'_>) -> Result<Self, LoadError> {
        let (given, problems) = Settings::read(config.engine, config.settings);
        let settings = Settings {
            contract: given.contract,
            server: given.server.or_else(|| recorded.server.clone()),
            waivers: given.waivers,
            location_map: given.location_map,
            org_policy_overlays: given.org_policy_overlays,
            registry_url: given.registry_url,
            registry_token_env: given.registry_token_env,
            location_url: given.location_url,
            location_token_env: given.location_token_env,
            mode: Mode::Enforce,
            dry_run: false,
            ..recorded.clone()
        };
        Self::with_settings(settings, problems, config, Default::default())
    }

    /// Goes through a job's checks in their order, and remembers them as the live gate did. A job
    /// that ran under a folder may have writes that no contract here ever governed: those are left out.
    pub fn replay<'a>(&self, report: &'a Report, now_ms: u64) -> Result<Vec<Rerun<'a>>, String> {
        self.forget();
        self.work_as(&report.job);
        let mut reruns = Vec::new();
        for (position, recorded) in report.contract_verification.iter().enumerate() {
            let Replay { ended, earlier, ticket, plan, actions, case, catalogs, .. } =
                Replay::of(recorded).map_err(|cause| {
                    format!("check {} cannot be replayed: {cause}", position + 1)
                })?;
            let mut rerun = Rerun {
                recorded,
                violations: Vec::new(),
                waived: Vec::new(),
                row_checks: Vec::new(),
                is_stopped: false,
                policy_notices: Vec::new(),
            };
            ended.iter().for_each(|ending| self.end(ending));
            for action in earlier.chunks(1) {
                let statement = Statement { plan: &Plan::default(), actions: action, case, now_ms };
                let decision = self.decide(statement, &catalogs);
                rerun.add(&decision);
                self.remember(decision);
            }
            let mut decision =
                self.decide(Statement { plan: &plan, actions: &actions, case, now_ms }, &catalogs);
            decision.ticket = ticket;
            rerun.add(&decision);
            let then = &recorded.validation;
            let id_of = |label: &str| label.rsplit_once('@').map(|(id, _)| id.to_owned());
            let id = then.contract.as_deref().and_then(id_of);
            let was_ours = || !self.contracts(|label| id_of(label) == id).is_empty();
            let is_ours = decision.parts.iter().any(|part| part.governing.contract().is_some());
            let is_whole =
                self.contract_set.folder.as_ref().is_none_or(|folder| !folder.is_replay_subset);
            reruns.extend((is_whole || was_ours() || is_ours).then_some(rerun));
            // What went ahead then is what the job's later statements read.
            if !decision.refuses || !then.enforced || then.status == CheckStatus::Passed {
                self.remember(decision);
            }
        }
        Ok(reruns)
    }

    /// One gate can replay many jobs, and none of them reads what another wrote.
    fn forget(&self) {
        *self.histories.write().unwrap_or_else(PoisonError::into_inner) = Histories::default();
    }
}
