//! Logs each notice once, however many statements or batches have it.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::sync::{Mutex, PoisonError};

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
        for notice in &part.result.findings.notices {
            let label = part.governing.label();
            let mut columns: Vec<&String> = notice.columns.iter().collect();
            columns.sort_unstable();
            let key =
                FxBuildHasher.hash_one((&label, notice.kind.name(), &notice.dataset, columns));
            let mut logged = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            if logged.len() >= MAX_REMEMBERED {
                logged.clear();
            }
            if logged.insert(key) {
                let line = format!("Invaract ({label}): notice: {}", notice.message);
                out.warnings.push(invaract_model::text::one_line(&line));
            }
        }
    }
}
