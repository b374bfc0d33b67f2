//! An organisation's policy: what every contract has to say, and what is added to each.

mod demand;
pub mod view;

use std::collections::BTreeSet;

use chrono::NaiveDate;
use invaract_model::engine::Engine;
use invaract_model::location::glob_match;

pub use self::demand::{Demand, Extension};
use crate::waiver::day;
use crate::{Contract, Dataset, Field, Rule, Side};

/// The settings that `inject.minVerificationOptions` can force on.
pub const SWITCHES: [&str; 6] = [
    "rejectUndeclaredInputs",
    "rejectUndeclaredFields",
    "staticDataQuality",
    "runtimeDataQuality",
    "roleConsistency",
    "failOnMissingOutput",
];

/// One file. Several only add to each other.
#[derive(Debug, Clone, Default)]
pub struct Layer {
    /// The file's name as the user gave it, for messages.
    pub file: String,
    pub policies: Vec<Policy>,
    pub inject: Inject,
    pub exemptions: Vec<Exemption>,
}

#[derive(Debug, Clone)]
pub struct Policy {
    pub line: u32,
    pub id: String,
    pub description: Option<String>,
    /// `None` for both sides.
    pub scope: Option<Side>,
    /// It binds only the datasets that have a field with this tag.
    pub tag: Option<String>,
    /// `mode: warn`.
    pub only_warns: bool,
    pub demand: Demand,
}

#[derive(Debug, Clone, Default)]
pub struct Inject {
    pub rules: Vec<Rule>,
    /// Some of [`SWITCHES`].
    pub switches: BTreeSet<&'static str>,
    /// It is for Beam alone if true, and for Spark alone if false.
    pub is_for_beam: Option<bool>,
}

#[derive(Debug, Clone)]
pub struct Exemption {
    pub line: u32,
    /// `*` matches any text.
    pub contract_id: String,
    /// Those of policies in the same file.
    pub policy_ids: Vec<String>,
    pub reason: String,
    /// The last day on which it holds, in UTC.
    pub review_by: Option<NaiveDate>,
}

/// One way in which a contract falls short of one policy.
#[derive(Debug, Clone)]
pub struct Breach {
    pub policy_id: String,
    /// It cites the policy's file and line.
    pub message: String,
    pub fix: String,
    /// The line of the contract, unless it is about the whole.
    pub line: Option<u32>,
    pub column: Option<String>,
    only_warns: bool,
    /// The one that holds the longest, with its file.
    exemption: Option<(Exemption, String)>,
}

/// What a breach comes to on one day.
#[derive(Debug, Clone, Copy)]
pub enum Standing<'a> {
    Refused,
    Warned,
    Exempt(&'a Exemption),
}

impl Layer {
    /// Whatever its exemptions say, as those depend on the day.
    pub fn breaches(&self, contract: &Contract) -> Vec<Breach> {
        let mut all = Vec::new();
        for policy in &self.policies {
            let shortfalls = policy.demand.shortfalls(contract, policy);
            let exempts = |it: &&Exemption| {
                it.policy_ids.contains(&policy.id) && glob_match(&it.contract_id, &contract.id)
            };
            let exemption = || {
                let all = self.exemptions.iter().filter(exempts);
                all.max_by_key(|it| it.review_by.unwrap_or(NaiveDate::MAX))
            };
            let Policy { id, line, description, .. } = policy;
            let why =
                || description.as_ref().map_or(String::new(), |it| format!(": {}", it.trim()));
            all.extend(shortfalls.into_iter().map(|it| Breach {
                policy_id: id.clone(),
                message: format!(
                    "{}, against the policy `{id}` ({}:{line}){}",
                    it.what,
                    self.file,
                    why()
                ),
                fix: it.fix,
                line: it.line,
                column: it.column,
                only_warns: policy.only_warns,
                exemption: exemption().map(|it| (it.clone(), self.file.clone())),
            }));
        }
        all
    }

    /// `None` if it adds nothing on this engine.
    pub fn inject_on(&self, engine: Engine) -> Option<&Inject> {
        Some(&self.inject).filter(|it| it.is_for_beam.is_none_or(|it| it == engine.is_beam()))
    }
}

impl Policy {
    fn binds(&self, side: Side, dataset: &Dataset) -> bool {
        let has_tag = |tag: &String| {
            let all = Field::with_paths(&dataset.fields);
            all.iter().any(|(_, field)| field.has_tag(tag))
        };
        self.scope.is_none_or(|it| it == side) && self.tag.as_ref().is_none_or(has_tag)
    }
}

impl Exemption {
    pub fn has_lapsed(&self, now_ms: u64) -> bool {
        self.review_by.is_some_and(|last| last < day(now_ms))
    }
}

impl Breach {
    pub fn standing(&self, now_ms: u64) -> Standing<'_> {
        match &self.exemption {
            Some((exemption, _)) if !exemption.has_lapsed(now_ms) => Standing::Exempt(exemption),
            _ if self.only_warns => Standing::Warned,
            _ => Standing::Refused,
        }
    }

    /// Its message, which on a later day also tells of an exemption that has lapsed.
    pub fn message_at(&self, now_ms: u64) -> String {
        match &self.exemption {
            Some((it @ Exemption { review_by: Some(last), line, .. }, file))
                if it.has_lapsed(now_ms) =>
            {
                let message = self.message.trim_end_matches('.');
                format!("{message}; its exemption lapsed after {last} ({file}:{line})")
            }
            _ => self.message.clone(),
        }
    }
}
