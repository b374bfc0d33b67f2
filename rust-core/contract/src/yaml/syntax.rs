//! Turns the parser's errors into advice for someone who edits a contract.

use granit_parser::{ErrorKind, ScanError};

use super::load::MAX_DEPTH;
use crate::diagnostic::{Code, Problem};
use crate::source::{Source, Span};
use crate::wording::is_invisible;

pub(super) fn too_deep(span: Span) -> Problem {
    Problem::error(Code::Limit, span, format!("the contract nests more than {MAX_DEPTH} deep"))
}

fn is_slash_comment(line: &str) -> bool {
    ["//", "/*"].iter().any(|mark| line.trim_start().starts_with(mark))
}

pub(super) fn explain(error: &ScanError, source: &Source) -> Problem {
    let start = error.marker().byte_offset().unwrap_or(0).min(source.text().trim_end().len());
    let width = source.after(start).chars().next().map_or(0, char::len_utf8);
    let span = Span { start, end: start + width };
    let line = source.slice(source.line_span(start));
    let line_above =
        source.slice(source.line_span(source.line_span(start).start.saturating_sub(1)));
    let content = line.trim_start();
    let help = match error.kind() {
        ErrorKind::RecursionLimitExceeded => return too_deep(span),
        ErrorKind::UnknownAnchor => {
            "an alias must follow its `&anchor`; put text that starts with `*` in quotes"
        }
        ErrorKind::UnknownQuotedScalarEscape | ErrorKind::InvalidQuotedScalarHexEscape => {
            "inside double quotes a backslash starts an escape: double it, or use single quotes"
        }
        ErrorKind::UnclosedQuotedScalar => "close the quote",
        _ if content.starts_with("```") => "remove the Markdown fence round the contract",
        _ if source.text().lines().any(is_slash_comment) => {
            "a comment starts with `#`; JSON has none, and `//` and `/*` start none"
        }
        _ if line.strip_suffix(content).is_some_and(|indent| indent.contains('\t')) => {
            "indent with spaces, not tabs"
        }
        _ if line.contains(is_invisible) || line_above.contains(is_invisible) => {
            "this line or the one above holds a no-break or zero-width space: use plain spaces"
        }
        _ if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|mark| line.starts_with(mark)) => {
            "resolve the merge conflict"
        }
        _ if line.contains("${") => "inside `{…}` or `[…]`, put a value that holds `${` in quotes",
        _ if line.contains(['{', '[']) => {
            "check the brackets; inside them, put a value that holds any of `,:[]{}` in quotes"
        }
        _ => "check the indentation here and above, and put a value that holds `: ` in quotes",
    };
    Problem::error(Code::Syntax, span, format!("this is not valid YAML: {}", error.kind()))
        .help(help)
}
