//! The `locationMap` file, which gives the location of each `ref://id`.
//!
//! It has Java's properties syntax, but is read as UTF-8 or UTF-16, and a mistake in it is an error
//! where Java would make up a key.

use std::collections::BTreeMap;

use super::invalid;
use crate::verdict::Violation;
use crate::{contract, location};

pub fn read(file: &str, bytes: &[u8]) -> Result<BTreeMap<String, String>, Vec<Violation>> {
    let Some(text) = contract::decode_text(bytes) else {
        return Err(vec![invalid(
            format!("{file} is not UTF-8 or UTF-16 text"),
            "Save it as UTF-8.",
        )]);
    };
    let (mut map, mut problems) = (BTreeMap::new(), Vec::new());
    for (line, entry) in entries(&text) {
        let problem = match split(&entry) {
            Err(problem) => Some(problem),
            Ok((id, place)) => map
                .insert(id.clone(), place.clone())
                .filter(|earlier| *earlier != place)
                .map(|_| format!("`{id}` already has another location")),
        };
        problems.extend(problem.map(|problem| {
            invalid(
                format!("{file}:{line}: {problem}"),
                "Give each id once, on a line `id=location`, without quotes.",
            )
        }));
    }
    if problems.is_empty() { Ok(map) } else { Err(problems) }
}

/// Each entry with the number of its first line. A line that ends in a backslash goes on in the next.
fn entries(text: &str) -> Vec<(usize, String)> {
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

fn split(entry: &str) -> Result<(String, String), String> {
    let mut escaped = false;
    let end_of_id = entry.find(|c: char| {
        let ends = !escaped && (c.is_whitespace() || c == '=' || c == ':');
        escaped = !escaped && c == '\\';
        ends
    });
    let (id, rest) =
        entry.split_at(end_of_id.ok_or("there is no `=` between an id and a location")?);
    let rest = rest.trim_start();
    let place = unescape(rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start())?;
    location::validate(&place)?;
    if id.is_empty() {
        Err("the id is empty".to_owned())
    } else if place.starts_with(['"', '\'']) {
        Err("quotes would be part of the location".to_owned())
    } else if location::reference(&place).is_some() {
        Err("a location here cannot be another `ref://`".to_owned())
    } else {
        Ok((unescape(id)?, place))
    }
}

fn unescape(text: &str) -> Result<String, String> {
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
