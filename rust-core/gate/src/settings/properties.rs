//! Java's properties syntax, read as UTF-8 or UTF-16. A mistake is an error where Java would make up a key.

use invaract_contract::{MAX_FILE_BYTES, NotText, decode_text};
use invaract_model::violation::Violation;

use super::invalid;

pub fn decode(file: &str, bytes: &[u8]) -> Result<String, Vec<Violation>> {
    // Only the start of a larger file has been read.
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("{file} is larger than {} MiB", MAX_FILE_BYTES >> 20);
        return Err(vec![invalid(message, "Check that this is the file that you meant.")]);
    }
    decode_text(bytes).map_err(|fault| {
        let fix = format!("To have it read, {}.", NotText::FIX);
        vec![invalid(format!("{file}:{}: {fault}", fault.line), fix)]
    })
}

/// Each entry with the number of its first line. A line that ends in a backslash goes on in the next.
pub fn entries(text: &str) -> Vec<(usize, String)> {
    let mut entries: Vec<(usize, String)> = Vec::new();
    let mut goes_on = false;
    for (index, line) in text.lines().map(str::trim).enumerate() {
        if !goes_on && (line.is_empty() || line.starts_with(['#', '!'])) {
            continue;
        }
        if !goes_on {
            entries.push((index + 1, String::new()));
        }
        goes_on = line.chars().rev().take_while(|c| *c == '\\').count() % 2 == 1;
        if let Some((_, entry)) = entries.last_mut() {
            entry.push_str(line.strip_suffix('\\').filter(|_| goes_on).unwrap_or(line));
        }
    }
    entries
}

/// The key and the value, both still escaped, unless nothing parts them.
pub fn split(entry: &str) -> Option<(&str, &str)> {
    let mut escaped = false;
    let end_of_key = entry.find(|c: char| {
        let ends = !escaped && (c.is_whitespace() || c == '=' || c == ':');
        escaped = !escaped && c == '\\';
        ends
    })?;
    let (key, rest) = entry.split_at(end_of_key);
    let rest = rest.trim_start();
    Some((key, rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start()))
}

pub fn unescape(text: &str) -> Result<String, String> {
    let mut units: Vec<u16> = Vec::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let c = match if c == '\\' { chars.next() } else { None } {
            Some('u') => {
                let digits: String = chars.by_ref().take(4).collect();
                units.push(
                    u16::from_str_radix(&digits, 16).map_err(|_| "`\\u` needs four hex digits")?,
                );
                continue;
            }
            Some('t') => '\t',
            Some('n') => '\n',
            Some('r') => '\r',
            Some(other) => other,
            None => c,
        };
        units.extend_from_slice(c.encode_utf16(&mut [0; 2]));
    }
    String::from_utf16(&units).map_err(|_| "a `\\u` escape is half a character".to_owned())
}
