//! Whether the step from one version to the next says enough.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bump {
    Backwards,
    None,
    Patch,
    Minor,
    Major,
}

#[derive(Debug, Serialize)]
pub struct Step {
    pub old: String,
    pub new: String,
    /// `None` if the two differ and are not both numbers, which ODCS allows.
    pub bump: Option<Bump>,
    pub needed: Bump,
    pub enough: bool,
    /// The lowest version that would be enough, if this one is not.
    pub suggested: Option<String>,
}

impl Step {
    pub fn new(old: &str, new: &str, needed: Bump) -> Self {
        let (from, to) = (numbers(old), numbers(new));
        // As in semantic versioning, anything may change before 1.0.
        let needed = match from {
            Some([0, ..]) => needed.min(Bump::Minor),
            _ => needed,
        };
        let bump = match from.zip(to) {
            _ if old == new => Some(Bump::None),
            Some((from, to)) if to < from => Some(Bump::Backwards),
            Some((from, to)) => {
                let levels = [Bump::Major, Bump::Minor, Bump::Patch];
                let raised = from.iter().zip(to).zip(levels).find(|((from, to), _)| *from != to);
                Some(raised.map_or(Bump::None, |(_, level)| level))
            }
            None => None,
        };
        let enough = bump.is_none_or(|bump| bump >= needed);
        let suggested = from.filter(|_| !enough).map(|[major, minor, _]| match needed {
            Bump::Major => format!("{}.0.0", major.saturating_add(1)),
            Bump::Minor => format!("{major}.{}.0", minor.saturating_add(1)),
            Bump::Patch | Bump::None | Bump::Backwards => old.to_owned(),
        });
        Self { old: old.to_owned(), new: new.to_owned(), bump, needed, enough, suggested }
    }
}

/// Also of `v2` and `2.1.0-rc1`.
fn numbers(version: &str) -> Option<[u128; 3]> {
    let version = version.trim_start_matches(['v', 'V']);
    // Without a dot before it, a hyphen is that of a date.
    let labelled = version.split_once(['-', '+']).filter(|(core, _)| core.contains('.'));
    let mut parts = labelled.map_or(version, |(core, _)| core).split('.');
    let mut next = || parts.next().map_or(Some(0), |part| part.parse().ok());
    let numbers = [next()?, next()?, next()?];
    parts.next().is_none().then_some(numbers)
}
