//! The verdict of a check, a run or a whole page.

use invaract_model::text::counted;
use serde::{Serialize, Serializer};

use super::run::Run;

/// The worst comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Refused,
    /// A failure that stopped no write: an output is missing, or the check is not in the report.
    Failed,
    /// A failure that was not enforced.
    Warned,
    /// The report, or its verdict, cannot be read.
    Unknown,
    /// No check has failed, but the run goes on or was killed.
    Incomplete,
    Passed,
    Unchecked,
}

impl Outcome {
    pub fn is_failure(self) -> bool {
        self <= Self::Warned
    }

    /// Its name in the script and the styles.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Refused => "refused",
            Self::Failed => "failed",
            Self::Warned => "warned",
            Self::Unknown => "unknown",
            Self::Incomplete => "incomplete",
            Self::Passed => "passed",
            Self::Unchecked => "unchecked",
        }
    }

    pub fn verdict(self) -> &'static str {
        match self {
            Self::Refused => "Refused",
            Self::Failed => "Failed",
            Self::Warned => "Failed, not enforced",
            Self::Unknown => "Verdict unknown",
            Self::Incomplete => "Incomplete",
            Self::Passed => "Passed",
            Self::Unchecked => "Nothing checked",
        }
    }
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.keyword())
    }
}

/// It holds counts and none of the users' text, so it can stand in HTML as it is.
pub struct Headline {
    pub outcome: Outcome,
    pub summary: String,
}

impl Headline {
    pub fn of(runs: &[Run<'_>]) -> Self {
        let checks = || runs.iter().flat_map(|run| &run.checks);
        let having = |outcome| checks().filter(|check| check.outcome == outcome).count();
        let outcome = runs.iter().map(|run| run.outcome).min().unwrap_or(Outcome::Unchecked);
        let failed = checks().filter(|check| check.outcome.is_failure()).count();
        let (word, count) = match failed {
            0 => ("passed", having(Outcome::Passed)),
            _ => ("failed", failed),
        };
        let mut summary = match checks().count() {
            0 => "no checks".to_owned(),
            all if all == having(Outcome::Unchecked) => {
                format!("{} in a dry run with no contract", counted(all, "statement"))
            }
            all if all == count => format!("{} {word}", counted(all, "check")),
            all => format!("{count} of {} {word}", counted(all, "check")),
        };
        match (runs.len(), runs.iter().filter(|run| run.outcome.is_failure()).count()) {
            (0 | 1, _) => {}
            (all, 0) => summary += &format!(" in {all} runs"),
            (all, failed) => summary = format!("{failed} of {all} runs failed, {summary}"),
        }
        let warned = if outcome == Outcome::Warned { 0 } else { having(Outcome::Warned) };
        let omitted = runs.iter().map(|run| run.omitted_checks).fold(0, usize::saturating_add);
        let unreadable = runs.iter().filter(|run| run.outcome == Outcome::Unknown).count();
        let unended = runs.iter().filter(|run| run.is_unended).count();
        for (count, noun, rest) in [
            (checks().map(|check| check.violations).sum(), "violation", ""),
            (warned, "failure", " not enforced"),
            (checks().map(|check| check.waived).sum(), "violation", " waived"),
            (omitted, "older check", " left out"),
            (unended, "run", " still going or killed"),
            (unreadable, "report", " with no readable verdict"),
        ] {
            if count > 0 {
                summary += &format!(", {}{rest}", counted(count, noun));
            }
        }
        Self { outcome, summary }
    }
}
