//! Names that must be unique, and references to them.

use std::collections::BTreeMap;

use crate::source::Span;
use crate::wording::suggestion;

/// Names, each with the place that first declares it.
#[derive(Default)]
pub(crate) struct Names(BTreeMap<String, Span>);

impl Names {
    /// Gives the place of the first declaration if this is not it.
    pub fn declare(&mut self, name: &str, span: Span) -> Option<Span> {
        let first = self.0.get(name).copied();
        if first.is_none() {
            self.0.insert(name.to_owned(), span);
        }
        first
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// What `word` may have been meant as, if `budget` pays for comparing it with every name.
    pub fn suggest(&self, word: &str, budget: &mut usize) -> Option<String> {
        *budget = budget.checked_sub(self.0.len())?;
        suggestion(word, self.0.keys().map(String::as_str))
    }
}
