//! Shows a diagnostic under the line that it points at.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::diagnostic::{Diagnostic, Severity};
use super::secrets::MASK;
use super::source::{Source, Span};

/// How many bytes are shown before, under and after an underline. Minified JSON is one huge line.
const REACH: usize = 100;

/// One line of the source with its credentials masked. No other line is ever shown.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Excerpt {
    text: String,
    underline: Range<usize>,
}

impl Excerpt {
    pub fn new(source: &Source, span: Span, hidden: &[Span]) -> Self {
        let line = source.line_span(span.start);
        let within_line = |offset: usize| {
            (offset.clamp(line.start, line.end)..line.end)
                .find(|at| source.text().is_char_boundary(*at))
                .unwrap_or(line.end)
        };
        let start = within_line(span.start);
        let end = within_line(span.end.min(start + REACH)).max(start);
        let (from, to) = (within_line(start.saturating_sub(REACH)), within_line(end + REACH));

        let mut text = String::from(if from > line.start { "…" } else { "" });
        text += &masked(source, Span { start: from, end: start }, hidden);
        let underline_start = text.len();
        text += &masked(source, Span { start, end }, hidden);
        let underline = underline_start..text.len();
        text += &masked(source, Span { start: end, end: to }, hidden);
        text += if to < line.end { "…" } else { "" };
        Self { text, underline }
    }

    pub fn underlined(&self) -> &str {
        self.text.get(self.underline.clone()).unwrap_or_default()
    }
}

fn masked(source: &Source, span: Span, hidden: &[Span]) -> String {
    let mut text = String::new();
    let mut done = span.start;
    for secret in hidden.iter().filter(|it| it.start.max(span.start) < it.end.min(span.end)) {
        text += source.slice(Span { start: done, end: secret.start });
        text += MASK;
        done = secret.end;
    }
    text + source.slice(Span { start: done, end: span.end })
}

pub(super) fn render(diagnostic: &Diagnostic, file: &str, colour: bool) -> String {
    let Diagnostic { severity, code, message, help, line, column, excerpt } = diagnostic;
    let level = match severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let snippet = Snippet::source(&excerpt.text)
        .path(file)
        .line_start(*line as usize)
        .annotation(AnnotationKind::Primary.span(excerpt.underline.clone()));
    let report = Group::with_title(level.primary_title(message).id(code.as_str()))
        .element(snippet)
        .elements(help.iter().map(|help| Level::HELP.message(help)));
    let rendered = if colour { Renderer::styled() } else { Renderer::plain() }.render(&[report]);
    // The renderer counts the column in the excerpt, which may have been cut or masked.
    let before = excerpt.text.get(..excerpt.underline.start).unwrap_or_default();
    let counted = format!("{file}:{line}:{}", before.chars().count() + 1);
    rendered.replacen(&counted, &format!("{file}:{line}:{column}"), 1)
}
