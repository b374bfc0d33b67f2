//! A waiver as its file states it: who may break a contract, how, and until when.

use chrono::{DateTime, NaiveDate};
use invaract_model::location::glob_match;
use invaract_model::violation_type::ViolationType;

use crate::Contract;

/// A scope that is `None` is open. `*` is a wildcard in `contract` and `location`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Waiver {
    pub line: u32,
    /// An id, or `id@version`.
    pub contract: String,
    pub violation: ViolationType,
    pub column: Option<String>,
    pub location: Option<String>,
    pub rule: Option<String>,
    pub command: Option<String>,
    pub step: Option<String>,
    pub reason: String,
    /// The last day on which it holds, in UTC.
    pub expires: NaiveDate,
}

impl Waiver {
    pub fn names(&self, contract: &Contract) -> bool {
        glob_match(&self.contract, &contract.id) || glob_match(&self.contract, &contract.label())
    }

    pub fn has_expired(&self, now_ms: u64) -> bool {
        self.expires < day(now_ms)
    }
}

/// A broken contract has nothing to make an exception to, and "whatever cannot be verified" is no scope.
/// A job can name its own waivers, so they have no say over a policy.
pub fn can_be_waived(kind: &ViolationType, names_command_or_step: bool) -> bool {
    match kind {
        ViolationType::InvalidContract | ViolationType::OrgPolicyViolation => false,
        ViolationType::UnverifiableWrite => names_command_or_step,
        _ => true,
    }
}

/// The day in UTC.
pub fn day(now_ms: u64) -> NaiveDate {
    let now = i64::try_from(now_ms).ok().and_then(DateTime::from_timestamp_millis);
    now.map_or(NaiveDate::MAX, |now| now.date_naive())
}
