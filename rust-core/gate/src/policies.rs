//! An organisation's policy in one application: what it adds, and what it says of a statement.

use std::sync::Arc;

use invaract_checks::rules::{expression, forbid_sensitive_flow};
use invaract_contract::policy::{Breach, Layer, Standing};
use invaract_contract::{Contract, Rule};
use invaract_model::engine::Engine;
use invaract_model::ir::Action;
use invaract_model::location;
use invaract_model::report::{Override, PolicyNotice};
use invaract_model::violation::Violation;
use invaract_model::violation_type::ViolationType;

use crate::contract_set::CompiledContract;
use crate::settings::Settings;

#[derive(Debug, Clone, Default)]
pub struct Policies {
    layers: Arc<[Layer]>,
    engine: Engine,
}

impl Policies {
    pub fn new(layers: Vec<Layer>, engine: Engine) -> Self {
        Self { layers: layers.into(), engine }
    }

    /// The rules that every contract gets.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.layers.iter().filter_map(|it| it.inject_on(self.engine)).flat_map(|it| &it.rules)
    }

    pub fn with_rules(&self, mut contract: Contract) -> Box<Contract> {
        contract.rules.extend(self.rules().cloned());
        contract.into()
    }

    /// The functions that each of its `forbid_sensitive_flow` rules allows.
    pub fn allowances(&self) -> Vec<Vec<String>> {
        let added = self.with_rules(Contract::default());
        forbid_sensitive_flow::allowed_by(&added).map(<[_]>::to_vec).collect()
    }

    pub fn reads_lineage(&self) -> bool {
        self.rules().any(expression::reads_lineage)
    }

    /// Turns on the switches that it forces. Only one that the job has turned off itself is an override.
    pub fn force(&self, settings: &mut Settings, is_given: impl Fn(&str) -> bool) {
        for layer in self.layers.iter() {
            for name in layer.inject_on(self.engine).into_iter().flat_map(|it| &it.switches) {
                let quality = (settings.static_data_quality, settings.runtime_data_quality);
                // Beam proves nothing about values, so its constraints are checked on the rows.
                let name = match *name {
                    "staticDataQuality" if self.engine.is_beam() => "runtimeDataQuality",
                    other => other,
                };
                let switch = match name {
                    "rejectUndeclaredInputs" => &mut settings.reject_undeclared_inputs,
                    "rejectUndeclaredFields" => &mut settings.reject_undeclared_fields,
                    "roleConsistency" => &mut settings.role_consistency,
                    "failOnMissingOutput" if !self.engine.is_beam() => {
                        &mut settings.fail_on_missing_output
                    }
                    // Both are on by default, and to set one would turn the other off.
                    "staticDataQuality" if quality != (None, None) => {
                        settings.static_data_quality.get_or_insert_default()
                    }
                    "runtimeDataQuality" => {
                        if quality == (None, None) && !self.engine.is_beam() {
                            settings.static_data_quality = Some(true);
                        }
                        settings.runtime_data_quality.get_or_insert_default()
                    }
                    _ => continue,
                };
                if !std::mem::replace(switch, true) && is_given(name) {
                    let [setting, given, used] = [name, "false", "true"].map(str::to_owned);
                    settings.overrides.push(Override {
                        setting,
                        given,
                        used,
                        by: location::redact(&layer.file),
                    });
                }
            }
        }
    }

    /// What the policies say of a contract's part of a statement. They stop writes, and never reads.
    pub(crate) fn judge(
        &self,
        compiled: &CompiledContract,
        actions: &[Action],
        now_ms: u64,
    ) -> (Vec<Violation>, Vec<PolicyNotice>) {
        let (mut violations, mut notices) = (Vec::new(), Vec::new());
        let writes = |it: &Action| {
            it.changes_data() && !it.is_checkpoint() && !matches!(it, Action::UseOption(_))
        };
        let Some(contract) = compiled.governing.contract().filter(|_| actions.iter().any(writes))
        else {
            return (violations, notices);
        };
        let breaches = || self.layers.iter().flat_map(|it| it.breaches(contract)).collect();
        for breach @ Breach { policy_id, fix, line, column, .. } in
            compiled.breaches.get_or_init(breaches)
        {
            let message = breach.message_at(now_ms);
            let exemption = match breach.standing(now_ms) {
                Standing::Exempt(exemption) => Some(exemption),
                Standing::Warned => None,
                Standing::Refused => {
                    let (rule, line, column) = (Some(policy_id.clone()), *line, column.clone());
                    let violation = Violation::new(ViolationType::OrgPolicyViolation, message, fix);
                    violations.push(Violation { rule, line, column, ..violation });
                    continue;
                }
            };
            notices.push(PolicyNotice {
                policy: policy_id.clone(),
                message,
                exemption: exemption.map(|it| it.reason.clone()),
                review_by: exemption.and_then(|it| it.review_by).map(|it| it.to_string()),
            });
        }
        (violations, notices)
    }
}
