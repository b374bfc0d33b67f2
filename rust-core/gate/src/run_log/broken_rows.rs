//! A check that passed, and whose write then met a bad row.

use invaract_model::report::{CheckStatus, EventBody, Validation, Verification};
use invaract_model::violation::Violation;

use super::{Expected, RunLog};

impl RunLog {
    /// Turns the check of `write` into a failure, and returns the event that says so.
    pub fn fail_check(&mut self, write: &Expected, violation: Violation, now_ms: u64) -> String {
        let key = &write.event.write_key;
        let own = |check: &Verification| check.validation.write_key == *key;
        // The batches of a stream share one check, which stays as it was if it has failed already.
        let kept = self.checks.mark_failure(own).map(|check| {
            let validation = &mut check.validation;
            let had_passed = validation.status == CheckStatus::Passed;
            validation.status = CheckStatus::Failed;
            if !validation.violations.contains(&violation) {
                validation.violations.push(violation.clone());
            }
            (validation.clone(), had_passed)
        });
        let (validation, had_passed) = kept.unwrap_or_else(|| {
            let validation = Validation {
                contract: write.event.contract.clone(),
                status: CheckStatus::Failed,
                enforced: true,
                violations: vec![violation],
                waived: Vec::new(),
                unchecked: Vec::new(),
                notices: Vec::new(),
                policy_notices: Vec::new(),
                data_quality: Vec::new(),
                coverage: Vec::new(),
                location: Some(write.event.location.clone()),
                write_key: key.clone(),
            };
            (validation, true)
        });
        let summary = &mut self.summary;
        summary.checks_passed = summary.checks_passed.saturating_sub(had_passed.into());
        summary.checks_failed += u64::from(had_passed);
        summary.total_violations += 1;
        self.event(EventBody::ContractValidation(validation), write.envelope(), now_ms)
    }
}
