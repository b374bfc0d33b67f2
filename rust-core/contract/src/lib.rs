//! Data contracts: what they hold, and how a file becomes one.
//!
//! Bytes are decoded (`source`), loaded as a tree (`yaml`) and validated into the model (`parse`,
//! or `odcs` for the Open Data Contract Standard).

#![forbid(unsafe_code)]

pub mod dbt;
mod diagnostic;
pub mod diff;
mod document;
mod excerpt;
pub mod expression;
mod foreign;
pub mod links;
pub mod lint;
pub mod literal;
mod model;
mod odcs;
mod parse;
pub mod policy;
mod rule;
mod secrets;
mod source;
mod type_spec;
pub mod waiver;
mod wording;
mod write;
mod yaml;

use diagnostic::Problems;
pub use diagnostic::{Code, Diagnostic, Severity};
pub use model::*;
pub use odcs::{ServerChoice, export as export_odcs};
pub use parse::{json_schema, policy_schema};
pub use rule::{Presence, Rule, RuleKey, RuleKind, RuleType, RuleTypes};
use source::Source;
pub use source::{MAX_FILE_BYTES, NotText, decode_text};
pub use type_spec::{TypeError, TypeSpec};
pub use yaml::text::{printable, quoted, scalar};

use crate::waiver::Waiver;

/// What came of reading one contract file.
#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    /// The file's name as the user gave it.
    pub file: String,
    /// `None` if any diagnostic is an error.
    pub contract: Option<Contract>,
    /// In the order of the file.
    pub diagnostics: Vec<Diagnostic>,
}

impl Reading {
    /// Every diagnostic, underlined at its line and followed by an empty one.
    pub fn render(&self, colour: bool) -> String {
        let file = invaract_model::text::one_line(&self.file);
        self.diagnostics.iter().map(|it| excerpt::render(it, &file, colour) + "\n\n").collect()
    }
}

/// Reads a contract in YAML or JSON. `env` gives the variables that its locations name.
pub fn read(
    rule_types: RuleTypes<'_>,
    file: &str,
    bytes: &[u8],
    env: &dyn Fn(&str) -> Option<String>,
) -> Reading {
    read_on(rule_types, ServerChoice::Any, file, bytes, env)
}

/// As [`read`], for one server of an ODCS file.
pub fn read_on(
    rule_types: RuleTypes<'_>,
    server: ServerChoice<'_>,
    file: &str,
    bytes: &[u8],
    env: &dyn Fn(&str) -> Option<String>,
) -> Reading {
    let (contract, diagnostics) =
        validate(rule_types, bytes, env, |reader, root| match odcs::is_odcs(root) {
            true => odcs::read(reader, file, root, server),
            false => reader.contract(file, root),
        });
    Reading { file: file.to_owned(), contract, diagnostics }
}

/// Reads a file of waivers. With any error, there are none.
pub fn read_waivers(rule_types: RuleTypes<'_>, bytes: &[u8]) -> (Vec<Waiver>, Vec<Diagnostic>) {
    let (waivers, diagnostics) =
        validate(rule_types, bytes, &|_| None, |reader, root| reader.waivers(root));
    (waivers.unwrap_or_default(), diagnostics)
}

/// Reads a policy file. With any error, there is no layer.
pub fn read_policy(
    rule_types: RuleTypes<'_>,
    file: &str,
    bytes: &[u8],
) -> (Option<policy::Layer>, Vec<Diagnostic>) {
    validate(rule_types, bytes, &|_| None, |reader, root| reader.policy_file(file, root))
}

/// Whether a file of this name, in a folder of contracts, is one of them.
pub fn has_extension(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

fn validate<T>(
    rule_types: RuleTypes<'_>,
    bytes: &[u8],
    env: &dyn Fn(&str) -> Option<String>,
    parse: impl FnOnce(parse::Reader<'_>, &yaml::Node) -> Option<T>,
) -> (Option<T>, Vec<Diagnostic>) {
    let mut problems = Problems::default();
    let (source, undecodable) = Source::decode(bytes);
    let (root, scalars) = match undecodable {
        Some(problem) => {
            problems.add(problem);
            (None, Vec::new())
        }
        None => {
            let document = yaml::load(&source, &mut problems);
            (document.root, document.scalars)
        }
    };
    let parsed = root
        .and_then(|root| parse(parse::Reader::new(rule_types, &source, env, &mut problems), &root))
        .filter(|_| !problems.has_errors());
    let diagnostics = if problems.is_empty() {
        Vec::new()
    } else {
        problems.into_diagnostics(&source, &secrets::hidden_spans(&source, &scalars))
    };
    (parsed, diagnostics)
}
