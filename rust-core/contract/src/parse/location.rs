//! Reads a location and expands the variables in it.

use invaract_model::location;

use super::Reader;
use crate::diagnostic::{Code, Problem};
use crate::source::Span;
use crate::wording::quoted;
use crate::yaml::Node;

/// How much text variables may add to the locations of one contract.
pub(super) const MAX_EXPANSION_BYTES: usize = 16 << 20;

/// How deep `${A:-${B:-…}}` may go.
const MAX_DEFAULT_DEPTH: usize = 8;

const FORMS: &str = "write `${NAME}` or `${NAME:-default}`, or `$${` for the text `${`";

impl Reader<'_> {
    pub(super) fn location(&mut self, node: &Node) -> Option<String> {
        let written = self.name(node)?;
        let expanded = self.expand(&written, node.span, 0)?.trim().to_owned();
        if expanded.is_empty() {
            let message = "the location is empty once its variables are expanded";
            return self.fail(Problem::error(Code::InvalidLocation, node.span, message));
        }
        if let Err(reason) = location::validate(&expanded) {
            let message = reason.replace(&expanded, &location::redact(&expanded));
            return self.fail(Problem::error(Code::InvalidLocation, node.span, message));
        }
        Some(expanded)
    }

    /// Follows the shell: the default stands in for a variable that is unset or empty.
    pub fn expand(&mut self, text: &str, span: Span, depth: usize) -> Option<String> {
        let mut expanded = String::new();
        let mut complete = true;
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            expanded += before;
            rest = after;
            if before.ends_with('$') {
                expanded.push('{');
                continue;
            }
            let Some((inside, after)) = split_at_closing_brace(after) else {
                let problem = Problem::error(Code::InvalidLocation, span, "a `${` is never closed");
                return self.fail(problem.help(FORMS));
            };
            rest = after;
            match self.variable(inside, span, depth) {
                Some(value) => expanded += &value,
                None => complete = false,
            }
        }
        complete.then(|| expanded + rest)
    }

    fn variable(&mut self, inside: &str, span: Span, depth: usize) -> Option<String> {
        let invalid = |message: String| Problem::error(Code::InvalidLocation, span, message);
        let (name, default) = match inside.split_once(":-") {
            Some((name, default)) => (name, Some(default)),
            None => (inside, None),
        };
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            let message = "a variable's name holds only letters, digits and `_`";
            return self.fail(invalid(message.into()).help(FORMS));
        }
        match ((self.env)(name).filter(|it| !it.is_empty() || default.is_none()), default) {
            (Some(value), _) => {
                let Some(left) = self.expansion_budget.checked_sub(value.len()) else {
                    let limit = MAX_EXPANSION_BYTES >> 20;
                    let message = format!("variables add more than {limit} MiB to the locations");
                    return self.fail(Problem::error(Code::Limit, span, message));
                };
                self.expansion_budget = left;
                if value.is_empty() {
                    let message = format!("the variable {} is set but empty", quoted(name));
                    self.report(Problem::warning(Code::UnsetVariable, span, message));
                }
                Some(value)
            }
            (None, Some(_)) if depth == MAX_DEFAULT_DEPTH => {
                self.fail(invalid(format!("defaults nest more than {MAX_DEFAULT_DEPTH} deep")))
            }
            (None, Some(default)) => self.expand(default, span, depth + 1),
            (None, None) => {
                let message = format!("the environment variable {} is not set", quoted(name));
                let problem = Problem::error(Code::UnsetVariable, span, message);
                self.fail(problem.help("set it, or give it a default as in `${NAME:-default}`"))
            }
        }
    }
}

fn split_at_closing_brace(text: &str) -> Option<(&str, &str)> {
    let mut open = 1_usize;
    let (at, _) = text.match_indices(['{', '}']).find(|(_, brace)| {
        open = if *brace == "{" { open + 1 } else { open - 1 };
        open == 0
    })?;
    Some((text.get(..at)?, text.get(at + 1..)?))
}
