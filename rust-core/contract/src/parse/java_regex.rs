//! Finds the mistakes that make `java.util.regex.Pattern` refuse a pattern.
//!
//! Rust's regex parsers read another dialect and would refuse sound patterns. Where this one is
//! unsure, it lets the pattern through.

use std::iter::Peekable;
use std::str::Chars;

type Rest<'a> = Peekable<Chars<'a>>;

pub(crate) fn check(pattern: &str) -> Result<(), String> {
    let unquoted = without_quoting(pattern);
    let rest = &mut unquoted.chars().peekable();
    let mut open_groups = 0_usize;
    let mut can_repeat = false;
    while let Some(c) = rest.next() {
        match c {
            '\\' => escape(rest)?,
            '[' => class(rest)?,
            '(' => {
                open_groups += 1;
                if rest.next_if_eq(&'?').is_some() && group_turns_on_comments(rest)? {
                    return Ok(());
                }
            }
            ')' => open_groups = open_groups.checked_sub(1).ok_or("a `)` closes no group")?,
            '*' | '+' | '?' if !can_repeat => return Err(format!("a `{c}` has nothing to repeat")),
            '{' => repetition(rest)?,
            _ => {}
        }
        let is_quantifier = matches!(c, '*' | '+' | '?' | '{');
        if is_quantifier {
            rest.next_if(|lazy_or_possessive| matches!(lazy_or_possessive, '?' | '+'));
        }
        can_repeat = !is_quantifier && !matches!(c, '(' | '|');
    }
    if open_groups == 0 { Ok(()) } else { Err("a `(` is never closed".into()) }
}

/// Turns `\Q…\E` into single escapes, as Java does before it parses.
fn without_quoting(pattern: &str) -> String {
    let mut plain = String::new();
    let mut rest = pattern.chars().peekable();
    let mut quoting = false;
    while let Some(c) = rest.next() {
        if c == '\\' && rest.next_if_eq(if quoting { &'E' } else { &'Q' }).is_some() {
            quoting = !quoting;
        } else if quoting && c.is_ascii_punctuation() {
            plain.extend(['\\', c]);
        } else {
            plain.push(c);
            plain.extend(rest.next_if(|_| c == '\\'));
        }
    }
    plain
}

fn escape(rest: &mut Rest<'_>) -> Result<(), String> {
    match rest.next().ok_or("it ends in a backslash")? {
        letter if "gijlmoqyCEFIJKLMOTUY".contains(letter) => {
            return Err(format!("`\\{letter}` is no escape"));
        }
        'p' | 'P' | 'x' | 'N' | 'b' if rest.peek() == Some(&'{') => {
            rest.find(|c| *c == '}').ok_or("a `{` is never closed")?;
        }
        // A control character, named by whatever follows.
        'c' => drop(rest.next()),
        _ => {}
    }
    Ok(())
}

fn class(rest: &mut Rest<'_>) -> Result<(), String> {
    // A `]` that comes first in a class is a member of it.
    let open = |rest: &mut Rest<'_>| {
        rest.next_if_eq(&'^');
        rest.next_if_eq(&']').is_none()
    };
    let mut depth = 1_usize;
    // After an escape, which may run on for some characters, the start of a range is unknown.
    let mut is_simple = open(rest);
    while depth > 0 {
        match rest.next().ok_or("a `[` is never closed")? {
            '\\' => {
                escape(rest)?;
                is_simple = false;
            }
            '[' => {
                depth += 1;
                is_simple &= open(rest);
            }
            ']' => depth -= 1,
            '&' => is_simple = false,
            from if is_simple && rest.next_if_eq(&'-').is_some() => {
                if let Some(to) = rest.next_if(|c| !"[]\\".contains(*c)).filter(|to| *to < from) {
                    let (from, to) = (from.escape_debug(), to.escape_debug());
                    return Err(format!("the range `{from}-{to}` runs backwards"));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Reads what follows `(?`. Under the flag `x`, any later text may be a comment.
fn group_turns_on_comments(rest: &mut Rest<'_>) -> Result<bool, String> {
    if rest.next_if(|c| "=!<>".contains(*c)).is_some() {
        return Ok(false);
    }
    while let Some(flag) = rest.next_if(|c| "idmsuxcU-".contains(*c)) {
        if flag == 'x' {
            return Ok(true);
        }
    }
    if rest.next_if_eq(&':').is_some() || rest.peek() == Some(&')') {
        Ok(false)
    } else {
        Err("a `(?` starts no group that Java knows; a named one is `(?<name>…)`".into())
    }
}

fn repetition(rest: &mut Rest<'_>) -> Result<(), String> {
    let number = |rest: &mut Rest<'_>| {
        let digits: String = std::iter::from_fn(|| rest.next_if(char::is_ascii_digit)).collect();
        digits.parse::<u64>().ok()
    };
    let min = number(rest);
    let max = rest.next_if_eq(&',').and_then(|_| number(rest));
    match (min, rest.next()) {
        (Some(min), Some('}')) if max.is_none_or(|max| min <= max) => Ok(()),
        (Some(_), Some('}')) => Err("a repetition has its larger count first".into()),
        _ => Err("a `{` starts no repetition such as `{2,5}`; the character is `\\{`".into()),
    }
}
