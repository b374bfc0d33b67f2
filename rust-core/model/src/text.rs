//! Small helpers for the text of messages.

/// Keeps a name from a job or a contract from starting a line of its own in a log.
pub fn one_line(text: &str) -> String {
    let breaks_line = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if breaks_line(c) { line.extend(c.escape_default()) } else { line.push(c) }
    }
    line
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Joins lines, none of which can then start another.
pub fn join(lines: &[String]) -> String {
    lines.iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n")
}
