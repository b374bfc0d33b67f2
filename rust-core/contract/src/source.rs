//! The text of a contract file, whichever way an editor saved it.

use super::diagnostic::{Code, Problem};

/// The largest contract file that is read.
pub const MAX_FILE_BYTES: usize = 32 << 20;

/// A range of bytes in a [`Source`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(super) struct Span {
    pub start: usize,
    pub end: usize,
}

/// Decoded text with no byte-order mark, whose lines end in `\n`.
pub(super) struct Source {
    text: String,
    line_starts: Vec<usize>,
}

impl Source {
    /// On a problem, the source holds the text that comes before it.
    pub fn decode(bytes: &[u8]) -> (Self, Option<Problem>) {
        if bytes.len() > MAX_FILE_BYTES {
            let message = format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20);
            return (Self::new(""), Some(Problem::error(Code::Limit, Span::default(), message)));
        }
        // Without a byte-order mark, UTF-16 shows by the zero byte of its first, ASCII, character.
        let (text, complete) = match bytes {
            [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => utf16(bytes, u16::from_le_bytes),
            [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => utf16(bytes, u16::from_be_bytes),
            _ => bytes.utf8_chunks().next().map_or((String::new(), true), |chunk| {
                (chunk.valid().to_owned(), chunk.invalid().is_empty())
            }),
        };
        // The YAML parser would take a NUL for the end of the file.
        let before_nul = text.split_once('\0').map(|(before, _)| before);
        if complete && before_nul.is_none() {
            return (Self::new(&text), None);
        }
        // A password that the bad byte cuts off from its `@` could not be recognised.
        let mut source = Self::new(before_nul.unwrap_or(&text));
        let last_line = source.line_span(source.text.len());
        let key = source.slice(last_line).find(':').map(|colon| last_line.start + colon + 1);
        source.text.truncate(key.unwrap_or(last_line.end));
        let span = Span { start: last_line.start, end: source.text.len() };
        let problem = Problem::error(Code::Encoding, span, "this line is not UTF-8 or UTF-16 text");
        (source, Some(problem.help("save the file as UTF-8")))
    }

    fn new(text: &str) -> Self {
        // DOS tools end a file with Ctrl-Z.
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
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
    pub fn line_span(&self, offset: usize) -> Span {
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

/// The text up to the first bad unit, and whether that is all of it.
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> (String, bool) {
    let (pairs, odd) = bytes.as_chunks();
    let units = pairs.iter().copied().map(unit);
    let text: String = char::decode_utf16(units).map_while(Result::ok).collect();
    let complete = odd.is_empty() && text.encode_utf16().count() == pairs.len();
    (text, complete)
}
