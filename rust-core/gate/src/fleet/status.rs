//! Where each application stands on the way to enforcement.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use chrono::{DateTime, Days};
use invaract_contract::Contract;
use invaract_contract::waiver::day;
use invaract_model::report::{Job, Override, PolicyNotice};
use invaract_model::text::counted;
use serde::{Deserialize, Serialize};

use super::digest;
use crate::application;

/// How many of an application's latest runs under its contracts have to be clean.
const CLEAN_RUNS: usize = 3;

/// A waiver or an exemption is listed from this many days before its last.
const NOTICE_DAYS: u64 = 14;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub applications: Vec<Application>,
    /// `None` if no contracts were given.
    pub unreported_contracts: Option<Vec<Unreported>>,
}

/// All but `runs` and `readiness` are of its last run.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Application {
    pub name: String,
    pub runs: usize,
    pub last_run: LastRun,
    /// `dry run`, `warn` or `enforce`.
    pub mode: &'static str,
    pub contracts: BTreeSet<String>,
    pub verdicts: Verdicts,
    pub expiring: BTreeSet<Expiring>,
    pub overrides: Vec<Override>,
    pub readiness: Readiness,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LastRun {
    pub run_id: String,
    pub start_time_ms: u64,
    /// The same, in UTC.
    pub started: String,
    /// That of its report.
    pub status: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Verdicts {
    pub passed: usize,
    pub failed: usize,
    /// Those of the passed that needed a waiver.
    pub waived: usize,
    /// The same in words.
    pub summary: String,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Expiring {
    pub last_day: String,
    pub has_expired: bool,
    /// `waiver` or `exemption`.
    pub kind: &'static str,
    /// The type of the violation, or the id of the policy.
    pub of: String,
    pub reason: String,
}

#[derive(Debug, Serialize)]
pub struct Readiness {
    pub state: State,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum State {
    Enforced,
    Ready,
    NotReady,
}

#[derive(Debug, Serialize)]
pub struct Unreported {
    pub contract: String,
    pub file: String,
    pub owner: Option<String>,
}

/// What is needed of a report. It takes keywords as text, as those of old reports can be redacted.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    status: String,
    ended: Option<bool>,
    job: Job,
    #[serde(default)]
    settings: RunSettings,
    #[serde(default)]
    overrides: Vec<Override>,
    contract_verification: Vec<Check>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RunSettings {
    mode: String,
    dry_run: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Check {
    contract: Option<String>,
    contract_digest: Option<String>,
    writes: Vec<Written>,
    status: String,
    enforced: bool,
    waived: Vec<Waived>,
    unchecked: Vec<String>,
    policy_notices: Vec<PolicyNotice>,
}

#[derive(Deserialize)]
struct Written {
    output: Option<String>,
}

#[derive(Deserialize)]
struct Waived {
    #[serde(rename = "type")]
    kind: String,
    reason: String,
    expires: String,
}

impl Status {
    pub fn of(runs: &[Run], contracts: Option<&[Contract]>, now_ms: u64) -> Self {
        let mut by_application: BTreeMap<String, Vec<&Run>> = BTreeMap::new();
        runs.iter().for_each(|it| {
            by_application.entry(application::name_of(&it.job)).or_default().push(it)
        });
        let current =
            contracts.map(|all| HashMap::from_iter(all.iter().map(|it| (it.id.as_str(), it))));
        let of_one = |(name, runs)| Application::of(name, runs, current.as_ref(), now_ms);
        let reported = BTreeSet::from_iter(runs.iter().flat_map(Run::labels).map(id_of));
        let names = BTreeSet::from_iter(by_application.keys().cloned());
        let unreported = |it: &Contract| {
            let (contract, file, owner) =
                (it.label(), it.file.clone(), it.owner().map(str::to_owned));
            (!reported.contains(&*it.id) && !names.contains(&it.id)).then_some(Unreported {
                contract,
                file,
                owner,
            })
        };
        Self {
            applications: by_application.into_iter().filter_map(of_one).collect(),
            unreported_contracts: contracts.map(|all| all.iter().filter_map(unreported).collect()),
        }
    }
}

type Current<'c> = Option<&'c HashMap<&'c str, &'c Contract>>;

impl Application {
    fn of(name: String, mut runs: Vec<&Run>, current: Current<'_>, now_ms: u64) -> Option<Self> {
        runs.sort_by_key(|it| std::cmp::Reverse((it.job.start_time_ms, &it.job.run_id)));
        // Two copies of a report are one run.
        runs.dedup_by_key(|it| (it.job.start_time_ms, it.job.run_id.clone()));
        let last = *runs.first()?;
        let Job { run_id, start_time_ms, .. } = last.job.clone();
        let started = i64::try_from(start_time_ms).ok().and_then(DateTime::from_timestamp_millis);
        let started = started
            .map(|it| it.naive_utc().to_string().chars().take(16).collect())
            .unwrap_or_default();
        Some(Self {
            name,
            runs: runs.len(),
            last_run: LastRun { run_id, start_time_ms, started, status: last.status.clone() },
            mode: last.mode(),
            contracts: last.labels().into_iter().map(str::to_owned).collect(),
            verdicts: last.verdicts(),
            expiring: last.expiring(now_ms),
            overrides: last.overrides.clone(),
            readiness: readiness(last, &runs, current),
        })
    }
}

/// `runs` has the latest first.
fn readiness(last: &Run, runs: &[&Run], current: Current<'_>) -> Readiness {
    let not_ready = |reason: String| Readiness { state: State::NotReady, reason };
    let labels = last.labels();
    if last.mode() == "enforce" {
        return Readiness { state: State::Enforced, reason: String::new() };
    }
    if labels.is_empty() {
        return not_ready(match last.status.as_str() {
            "FAIL" => "its last run failed under no contract".to_owned(),
            _ => "its last run wrote under no contract".to_owned(),
        });
    }
    for label in &labels {
        match current.map(|all| all.get(id_of(label))) {
            Some(None) => return not_ready(format!("{} is not among the contracts", id_of(label))),
            Some(Some(now)) if now.label() != *label => {
                return not_ready(format!("it has not run under {}", now.label()));
            }
            Some(Some(now))
                if last.digest_under(label).is_some_and(|it| *it != digest::of(now)) =>
            {
                return not_ready(format!("{label} has been edited since its last run"));
            }
            _ => {}
        }
    }
    let is_current = |run: &&&Run| {
        let is_outdated = |own: &&str| labels.iter().any(|it| id_of(it) == id_of(own) && it != own);
        let own = run.labels();
        let is_edited = |it: &&str| {
            run.digest_under(it).zip(last.digest_under(it)).is_some_and(|(a, b)| a != b)
        };
        !own.iter().any(|it| is_outdated(it) || is_edited(it))
            && (!own.is_empty() || run.status == "FAIL" && !run.settings.dry_run)
    };
    let recent = Vec::from_iter(runs.iter().take_while(is_current).take(CLEAN_RUNS));
    let failed = recent.iter().filter(|it| !["PASS", "INCOMPLETE"].contains(&&*it.status)).count();
    let of_recent = if recent.len() == 1 {
        "its last run".to_owned()
    } else {
        format!("its last {} runs", recent.len())
    };
    let unseen = labels.iter().find_map(|label| {
        let is_seen =
            |name: &str| runs.iter().take_while(is_current).any(|it| it.has_written(label, name));
        // One that states nothing may be declared only so that the job can drop it.
        let outputs = current?.get(id_of(label))?.outputs.iter();
        outputs
            .filter(|it| it.format.is_some() || !it.fields.is_empty())
            .find(|it| !is_seen(&it.name))
    });
    match failed {
        0 if last.ended == Some(false) => not_ready("its last run has not ended".to_owned()),
        0 => {
            if let Some(output) = unseen {
                return not_ready(format!("no run has written its output `{}`", output.name));
            }
            let unchecked =
                BTreeSet::from_iter(last.contract_verification.iter().flat_map(|it| &it.unchecked));
            let rest = match unchecked.len() {
                0 => String::new(),
                count => format!(", with {} not checked", counted(count, "clause")),
            };
            Readiness { state: State::Ready, reason: format!("{of_recent} passed{rest}") }
        }
        _ if failed == recent.len() => not_ready(format!("{of_recent} failed")),
        _ => not_ready(format!("{failed} of {of_recent} failed")),
    }
}

impl Run {
    fn labels(&self) -> BTreeSet<&str> {
        self.contract_verification.iter().filter_map(|it| it.contract.as_deref()).collect()
    }

    fn under(&self, label: &str) -> impl Iterator<Item = &Check> {
        self.contract_verification.iter().filter(move |it| it.contract.as_deref() == Some(label))
    }

    fn digest_under(&self, label: &str) -> Option<&String> {
        self.under(label).filter_map(|it| it.contract_digest.as_ref()).last()
    }

    fn has_written(&self, label: &str, output: &str) -> bool {
        self.under(label).flat_map(|it| &it.writes).any(|it| it.output.as_deref() == Some(output))
    }

    fn mode(&self) -> &'static str {
        match self.settings.dry_run {
            true => "dry run",
            _ if self.settings.mode == "warn"
                || self.contract_verification.iter().any(|it| !it.enforced) =>
            {
                "warn"
            }
            _ => "enforce",
        }
    }

    fn verdicts(&self) -> Verdicts {
        // A dry run with no contract has compared its writes with nothing.
        let is_judged =
            |it: &&Check| it.contract.is_some() || !self.settings.dry_run || it.status != "PASSED";
        let (passed, failed): (Vec<&Check>, Vec<&Check>) = self
            .contract_verification
            .iter()
            .filter(is_judged)
            .partition(|it| it.status == "PASSED");
        let waived = passed.iter().filter(|it| !it.waived.is_empty()).count();
        let counts = [(failed.len(), "failed"), (passed.len(), "passed"), (waived, "by a waiver")];
        let words = Vec::from_iter(
            counts.iter().filter(|it| it.0 > 0).map(|(count, word)| format!("{count} {word}")),
        );
        let summary = if words.is_empty() { "none".to_owned() } else { words.join(", ") };
        Verdicts { passed: passed.len(), failed: failed.len(), waived, summary }
    }

    fn expiring(&self, now_ms: u64) -> BTreeSet<Expiring> {
        let today = day(now_ms);
        let [today, horizon] =
            [today, today.checked_add_days(Days::new(NOTICE_DAYS)).unwrap_or(today)]
                .map(|it| it.to_string());
        let checks = || self.contract_verification.iter();
        let waivers = checks()
            .flat_map(|it| &it.waived)
            .map(|it| ("waiver", &it.kind, &it.reason, &it.expires));
        let notices = checks().flat_map(|it| &it.policy_notices);
        let exemptions = notices.filter_map(|it| {
            Some(("exemption", &it.policy, it.exemption.as_ref()?, it.review_by.as_ref()?))
        });
        let due = waivers.chain(exemptions).filter(|(.., last_day)| **last_day <= horizon);
        due.map(|(kind, of, reason, last_day)| Expiring {
            last_day: last_day.clone(),
            has_expired: *last_day < today,
            kind,
            of: of.clone(),
            reason: reason.clone(),
        })
        .collect()
    }
}

fn id_of(label: &str) -> &str {
    label.rsplit_once('@').map_or(label, |(id, _)| id)
}
