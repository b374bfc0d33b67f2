//! Logs each notice once, however many statements or batches have it.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, PoisonError};

use invaract_model::report::PolicyNotice;
use invaract_model::text::one_line;
use rustc_hash::FxBuildHasher;

use super::{ContractResult, LogsAndEvents};

/// A server that has logged this many starts afresh.
const MAX_REMEMBERED: usize = 10_000;

#[derive(Debug, Default)]
pub struct LoggedNotices(Mutex<HashSet<u64>>);

impl LoggedNotices {
    pub fn is_poisoned(&self) -> bool {
        self.0.is_poisoned()
    }

    pub fn add_new(&self, part: &ContractResult<'_>, out: &mut LogsAndEvents) {
        let label = || part.governing.label();
        for notice in &part.result.findings.notices {
            let mut columns: Vec<&String> = notice.columns.iter().collect();
            columns.sort_unstable();
            if self.is_new((label(), notice.kind.name(), &notice.dataset, columns)) {
                out.warnings.push(one_line(&format!(
                    "Invaract ({}): notice: {}",
                    label(),
                    notice.message
                )));
            }
        }
        for PolicyNotice { message, exemption, .. } in &part.policy_notices {
            if self.is_new((label(), message, exemption)) {
                let standing = exemption
                    .as_ref()
                    .map_or("a policy warns".to_owned(), |it| format!("exempt ({it})"));
                out.warnings
                    .push(one_line(&format!("Invaract ({}): {standing}: {message}", label())));
            }
        }
    }

    fn is_new(&self, notice: impl Hash) -> bool {
        let mut logged = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if logged.len() >= MAX_REMEMBERED {
            logged.clear();
        }
        logged.insert(FxBuildHasher.hash_one(notice))
    }
}
