//! What is wrong with a contract file, as data.

use std::collections::HashSet;
use std::fmt;

use serde::{Serialize, Serializer};

use super::excerpt::Excerpt;
use super::source::{Source, Span};

/// How many errors, and how many warnings, one file gets.
const MAX_REPORTED: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The contract cannot be used.
    Error,
    /// The contract can be used, but may not mean what its author wanted.
    Warning,
}

/// The kind of a diagnostic. Its name is stable, for tools to match on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Code {
    Encoding,
    Syntax,
    Limit,
    UnsupportedFormat,
    UnknownKey,
    MisplacedKey,
    MissingKey,
    Duplicate,
    InvalidValue,
    InvalidType,
    InvalidLocation,
    UnsetVariable,
    InvalidConstraint,
    UnknownName,
    NoEffect,
    Clash,
    InvalidExpression,
    Policy,
    UnmetDemand,
}

impl Code {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Encoding => "encoding",
            Self::Syntax => "syntax",
            Self::Limit => "limit",
            Self::UnsupportedFormat => "unsupported-format",
            Self::UnknownKey => "unknown-key",
            Self::MisplacedKey => "misplaced-key",
            Self::MissingKey => "missing-key",
            Self::Duplicate => "duplicate",
            Self::InvalidValue => "invalid-value",
            Self::InvalidType => "invalid-type",
            Self::InvalidLocation => "invalid-location",
            Self::UnsetVariable => "unset-variable",
            Self::InvalidConstraint => "invalid-constraint",
            Self::UnknownName => "unknown-name",
            Self::NoEffect => "no-effect",
            Self::Clash => "clash",
            Self::InvalidExpression => "invalid-expression",
            Self::Policy => "policy",
            Self::UnmetDemand => "unmet-demand",
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// One problem in a contract file. No part of it holds a credential.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    pub help: Option<String>,
    /// Counted from 1.
    pub line: u32,
    /// In characters, counted from 1.
    pub column: u32,
    #[serde(skip)]
    pub(super) excerpt: Excerpt,
}

impl Diagnostic {
    /// The text that the diagnostic points at.
    pub fn underlined(&self) -> &str {
        self.excerpt.underlined()
    }
}

/// A diagnostic that is still tied to the source.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Problem {
    severity: Severity,
    code: Code,
    span: Span,
    message: String,
    help: Option<String>,
}

impl Problem {
    pub fn error(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, code, span, message: message.into(), help: None }
    }

    pub fn warning(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, span, message) }
    }

    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        self.maybe_help(Some(help.into()))
    }

    pub(crate) fn maybe_help(self, help: Option<String>) -> Self {
        Self { help, ..self }
    }

    fn resolve(mut self, source: &Source, hidden: &[Span]) -> Diagnostic {
        let start = self.span.start;
        // The message would quote the piece of a password that YAML took for a key.
        if self.code != Code::Syntax && hidden.iter().any(|it| it.start < start && start < it.end) {
            self.message = "YAML ends the value before this point, inside a credential".into();
            self.help = Some("put the whole location in quotes".into());
        }
        let before = source.slice(Span { start: source.line_span(start).start, end: start });
        Diagnostic {
            severity: self.severity,
            code: self.code,
            message: self.message,
            help: self.help,
            line: source.line(start),
            column: u32::try_from(before.chars().count() + 1).unwrap_or(u32::MAX),
            excerpt: Excerpt::new(source, self.span, hidden),
        }
    }
}

/// The problems of one file. A mistake under an anchor counts once, however many aliases it has.
#[derive(Default)]
pub(super) struct Problems {
    errors: HashSet<Problem>,
    warnings: HashSet<Problem>,
}

impl Problems {
    pub fn add(&mut self, problem: Problem) {
        let same_severity = match problem.severity {
            Severity::Error => &mut self.errors,
            Severity::Warning => &mut self.warnings,
        };
        if same_severity.len() < MAX_REPORTED {
            same_severity.insert(problem);
        }
    }

    /// `consequence` ends the message of each that was an error.
    pub fn add_as_warnings(&mut self, others: Self, consequence: &str) {
        for error in others.errors {
            let message = format!("{}, {consequence}", error.message);
            self.add(Problem { severity: Severity::Warning, message, ..error });
        }
        others.warnings.into_iter().for_each(|warning| self.add(warning));
    }

    pub fn is_empty(&self) -> bool {
        self.errors.is_empty() && self.warnings.is_empty()
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// In the order of the file.
    pub fn into_diagnostics(self, source: &Source, hidden: &[Span]) -> Vec<Diagnostic> {
        let is_cut = self.errors.len().max(self.warnings.len()) == MAX_REPORTED;
        let mut all: Vec<_> = self.errors.into_iter().chain(self.warnings).collect();
        all.sort_by_cached_key(|it| {
            (it.span.start, it.span.end, it.message.clone(), it.help.clone())
        });
        if let Some(last) = all.last().filter(|_| is_cut) {
            let message = format!("only the first {MAX_REPORTED} errors and warnings are listed");
            all.push(Problem::warning(Code::Limit, last.span, message));
        }
        all.into_iter().map(|problem| problem.resolve(source, hidden)).collect()
    }
}
