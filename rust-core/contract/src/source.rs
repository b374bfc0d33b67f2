//! The text of a file, and the places in it.

use super::diagnostic::{Code, Problem};

/// The largest contract file that is read.
pub const MAX_FILE_BYTES: usize = 32 << 20;

/// A range of bytes in a [`Source`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(super) struct Span {
    pub start: usize,
    pub end: usize,
}

/// Why a file is not text.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct NotText {
    /// Counted from 1.
    pub line: usize,
    cause: String,
    /// The text that comes before the fault.
    before: String,
}

impl NotText {
    pub const FIX: &str = "save the file as UTF-8, or as UTF-16 with a byte-order mark";
}

/// Reads UTF-8, or the encoding that a byte-order mark names. Every line of the result ends in `\n`.
pub fn decode_text(bytes: &[u8]) -> Result<String, NotText> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let mut text = text.replace("\r\n", "\n").replace('\r', "\n");
    // The YAML parser would take a NUL for the end of the file.
    let is_fault = |c: char| c == '\0' || is_malformed && c == char::REPLACEMENT_CHARACTER;
    let Some(fault) = text.find(is_fault) else { return Ok(text) };
    let cause = match text.split_off(fault).starts_with('\0') {
        true => "this line has a NUL character".to_owned(),
        false => format!("this line is not valid {}", encoding.name()),
    };
    Err(NotText { line: text.matches('\n').count() + 1, cause, before: text })
}

/// The result of [`decode_text`], with the start of each line.
pub(super) struct Source {
    text: String,
    line_starts: Vec<usize>,
}

impl Source {
    /// On a problem, the source holds the text that comes before it.
    pub fn decode(bytes: &[u8]) -> (Self, Option<Problem>) {
        if bytes.len() > MAX_FILE_BYTES {
            let message = format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20);
            return (
                Self::new(String::new()),
                Some(Problem::error(Code::Limit, Span::default(), message)),
            );
        }
        let NotText { cause, before, .. } = match decode_text(bytes) {
            Ok(text) => return (Self::new(text), None),
            Err(fault) => fault,
        };
        // A password that the bad byte cuts off from its `@` could not be recognised.
        let mut source = Self::new(before);
        let last_line = source.line_span(source.text.len());
        let key = source.slice(last_line).find(':').map(|colon| last_line.start + colon + 1);
        source.text.truncate(key.unwrap_or(last_line.end));
        let span = Span { start: last_line.start, end: source.text.len() };
        (source, Some(Problem::error(Code::Encoding, span, cause).help(NotText::FIX)))
    }

    fn new(text: String) -> Self {
        let later_lines = text.match_indices('\n').map(|(at, _)| at + 1);
        Self { line_starts: std::iter::once(0).chain(later_lines).collect(), text }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.start..span.end).unwrap_or_default()
    }

    pub fn after(&self, offset: usize) -> &str {
        self.text.get(offset..).unwrap_or_default()
    }

    /// The line that holds `offset`, counted from 1.
    pub fn line(&self, offset: usize) -> u32 {
        u32::try_from(self.lines_up_to(offset)).unwrap_or(u32::MAX)
    }

    /// The line that holds `offset`, without its line end.
    pub(crate) fn line_span(&self, offset: usize) -> Span {
        let next = self.lines_up_to(offset);
        Span {
            start: self.line_starts.get(next.saturating_sub(1)).copied().unwrap_or(0),
            end: self.line_starts.get(next).map_or(self.text.len(), |start| start - 1),
        }
    }

    fn lines_up_to(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset)
    }
}
