//! The entries of a report, kept within a size, so that a job that runs for months does not grow.

use std::collections::VecDeque;

const MAX_ENTRIES: usize = 1_000;
const MAX_BYTES: usize = 16 << 20;

#[derive(Debug)]
pub struct BoundedLog<T> {
    entries: VecDeque<Entry<T>>,
    bytes: usize,
    /// How many entries there have been, which is the number of the next.
    pub added: u64,
    pub omitted: u64,
}

#[derive(Debug)]
struct Entry<T> {
    value: T,
    number: u64,
    bytes: usize,
    is_failure: bool,
}

impl<T> Default for BoundedLog<T> {
    fn default() -> Self {
        Self { entries: VecDeque::new(), bytes: 0, added: 0, omitted: 0 }
    }
}

impl<T> BoundedLog<T> {
    /// The oldest entries make room, and failures only when nothing else is left. The newest stays.
    pub fn add(&mut self, value: T, bytes: usize, is_failure: bool) {
        self.bytes += bytes;
        while self.entries.len() >= MAX_ENTRIES || self.bytes > MAX_BYTES {
            let oldest = self.entries.iter().position(|entry| !entry.is_failure).unwrap_or(0);
            let Some(gone) = self.entries.remove(oldest) else { break };
            self.bytes -= gone.bytes;
            self.omitted += 1;
        }
        self.entries.push_back(Entry { value, number: self.added, bytes, is_failure });
        self.added += 1;
    }

    pub fn get_mut(&mut self, number: u64) -> Option<&mut T> {
        self.entries.iter_mut().find(|entry| entry.number == number).map(|entry| &mut entry.value)
    }

    /// Finds the newest entry that is `wanted`, and has it outlast the passes.
    pub fn mark_failure(&mut self, wanted: impl Fn(&T) -> bool) -> Option<&mut T> {
        let entry = self.entries.iter_mut().rfind(|entry| wanted(&entry.value))?;
        entry.is_failure = true;
        Some(&mut entry.value)
    }

    pub fn entries(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().map(|entry| &entry.value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_outlast_passes() {
        let mut bounded_log = BoundedLog::default();
        (0..MAX_ENTRIES + 2).for_each(|number| bounded_log.add(number, 1, number == 1));
        assert_eq!(bounded_log.entries().take(2).collect::<Vec<_>>(), [&1, &3]);
        assert_eq!(bounded_log.omitted, 2);
        bounded_log.add(7, MAX_BYTES + 1, false);
        assert_eq!(bounded_log.entries().collect::<Vec<_>>(), [&7]);
    }
}
