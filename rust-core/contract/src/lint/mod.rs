//! A file that is linted, and the mistakes that show only beside other files or on a certain day.

mod clashes;
mod consumers;
mod policies;

use std::collections::BTreeSet;

pub use self::clashes::find_clashes;
pub use self::consumers::review_links;
pub use self::policies::review_policies;
use super::diagnostic::{Code, Problem, Problems, Severity};
use super::source::{Source, Span};
use super::wording::{did_you_mean, near_miss, quoted, unused_tag};
use super::{Contract, Reading, RuleTypes, ServerChoice, odcs, secrets, validate, yaml};
use crate::policy::Layer;
use crate::waiver::Waiver;

pub struct Linted {
    /// Its contract stays even if a later error is about the company that it keeps.
    pub reading: Reading,
    pub content: Content,
    bytes: Vec<u8>,
}

/// What a file is meant as.
pub enum Content {
    Contract,
    Waivers(Vec<Waiver>),
    /// `None` if it has an error.
    Policy(Option<Layer>),
}

/// A problem with a whole line.
struct Remark {
    line: u32,
    problem: Problem,
}

const NOWHERE: Span = Span { start: 0, end: 0 };

impl Linted {
    /// A file that has the key `waivers`, and is no contract, is one of waivers. The same goes for policies.
    pub fn read(
        rule_types: RuleTypes<'_>,
        file: &str,
        bytes: Vec<u8>,
        env: &dyn Fn(&str) -> Option<String>,
    ) -> Self {
        let (mut has_waivers, mut has_policies) = (false, false);
        let (contract, diagnostics) = validate(rule_types, &bytes, env, |reader, root| {
            if odcs::is_odcs(root) {
                return odcs::read(reader, file, root, ServerChoice::Any);
            }
            let has = |key| root.get(key).is_some();
            if !has("outputs") && !has("id") {
                has_waivers = has("waivers");
                has_policies = ["policies", "inject", "exemptions"].into_iter().any(has);
            }
            reader.contract(file, root)
        });
        if has_waivers {
            return Self::read_waivers(rule_types, file, bytes);
        }
        if has_policies {
            return Self::read_policy(rule_types, file, bytes);
        }
        Self {
            reading: Reading { file: file.to_owned(), contract, diagnostics },
            content: Content::Contract,
            bytes,
        }
    }

    pub fn read_waivers(rule_types: RuleTypes<'_>, file: &str, bytes: Vec<u8>) -> Self {
        let (waivers, diagnostics) = super::read_waivers(rule_types, &bytes);
        let reading = Reading { file: file.to_owned(), contract: None, diagnostics };
        Self { reading, content: Content::Waivers(waivers), bytes }
    }

    pub fn read_policy(rule_types: RuleTypes<'_>, file: &str, bytes: Vec<u8>) -> Self {
        let (layer, diagnostics) = super::read_policy(rule_types, file, &bytes);
        let reading = Reading { file: file.to_owned(), contract: None, diagnostics };
        Self { reading, content: Content::Policy(layer), bytes }
    }

    pub fn waivers(&self) -> Option<&[Waiver]> {
        if let Content::Waivers(all) = &self.content { Some(all) } else { None }
    }

    pub fn is_valid(&self) -> bool {
        self.reading.diagnostics.iter().all(|it| it.severity != Severity::Error)
    }

    fn remark(&mut self, remarks: Vec<Remark>) {
        if remarks.is_empty() {
            return;
        }
        let (source, _) = Source::decode(&self.bytes);
        let scalars = yaml::load(&source, &mut Problems::default()).scalars;
        let mut offset = 0;
        let lines: Vec<Span> = (source.text().split_inclusive('\n'))
            .map(|line| {
                let start = offset + line.len() - line.trim_start().len();
                offset += line.len();
                Span { start, end: start + line.trim().len() }
            })
            .collect();
        let mut problems = Problems::default();
        for Remark { line, problem } in remarks {
            let span = lines.get((line as usize).saturating_sub(1));
            problems.add(problem.at(span.copied().unwrap_or(NOWHERE)));
        }
        let diagnostics = &mut self.reading.diagnostics;
        diagnostics
            .extend(problems.into_diagnostics(&source, &secrets::hidden_spans(&source, &scalars)));
        diagnostics.sort_by_key(|it| (it.line, it.column));
    }
}

/// In a folder, a rule heeds the tags that any contract gives to an input or an output.
pub fn share_tags(folder: &mut [&mut Linted]) {
    let contracts = folder.iter().filter_map(|it| it.reading.contract.as_ref());
    let datasets = contracts.flat_map(|it| it.inputs.iter().chain(&it.outputs));
    let (mut fields, mut remarks) =
        (Vec::from_iter(datasets.flat_map(|it| &it.fields)), BTreeSet::new());
    while let Some(field) = fields.pop() {
        remarks.extend(field.sensitivity_tags.iter().map(|tag| unused_tag(tag).to_lowercase()));
        fields.extend(&field.properties);
    }
    for file in folder {
        file.reading.diagnostics.retain(|it| !remarks.contains(&it.message.to_lowercase()));
    }
}

/// Warns of waivers that lift nothing. If `is_complete`, `files` has every contract that they are for.
pub fn review_waivers(files: &mut [Linted], is_complete: bool, now_ms: u64) {
    let contracts: Vec<&Contract> =
        files.iter().filter_map(|it| it.reading.contract.as_ref()).collect();
    let is_complete = is_complete && are_all_understood(files);
    let review = |waiver: &Waiver| {
        let problem = if waiver.has_expired(now_ms) {
            let message = format!("this waiver expired on {}, and lifts nothing", waiver.expires);
            Problem::warning(Code::NoEffect, NOWHERE, message).help("remove it, or renew it")
        } else if is_complete
            && !contracts.is_empty()
            && !contracts.iter().any(|it| waiver.names(it))
        {
            let meant = near_miss(&waiver.contract, contracts.iter().map(|it| it.id.as_str()));
            let message = format!("no contract here is {}", quoted(&waiver.contract));
            Problem::warning(Code::UnknownName, NOWHERE, message)
                .maybe_help(meant.map(did_you_mean))
        } else {
            return None;
        };
        Some(Remark { line: waiver.line, problem })
    };
    let of_file = |file: &Linted| file.waivers().into_iter().flatten().filter_map(review).collect();
    let remarks: Vec<Vec<Remark>> = files.iter().map(of_file).collect();
    files.iter_mut().zip(remarks).for_each(|(file, remarks)| file.remark(remarks));
}

/// Whether no file that is meant as a contract is too broken to have an id.
fn are_all_understood(files: &[Linted]) -> bool {
    files.iter().all(|it| !matches!(it.content, Content::Contract) || it.reading.contract.is_some())
}
