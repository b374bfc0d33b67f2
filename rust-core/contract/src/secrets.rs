//! Finds credentials in the text of a contract, so that nothing shows them.
//!
//! [`location::redact`] takes a whole location. The text round a mistake may be half of one, or
//! one under a misspelt key or in a comment, so this hides more: all from the first sign of a
//! credential to the end of the value.

use std::borrow::Cow;

use invaract_model::location;

use super::source::{Source, Span};
use super::yaml::Node;

pub(super) const MASK: &str = "***";

/// A parameter whose name holds one of these carries a credential.
const SECRET_WORDS: &[&str] = &[
    "passw",
    "passphrase",
    "passcode",
    "pwd",
    "secret",
    "credential",
    "signature",
    "accesskey",
    "accountkey",
    "apikey",
    "privatekey",
    "sslkey",
    "jaas",
];

/// `text` up to its first credential.
pub(super) fn conceal(text: &str) -> Cow<'_, str> {
    match first_credential(text).and_then(|start| text.get(..start)) {
        Some(before) => format!("{before}{MASK}").into(),
        None => text.into(),
    }
}

/// The parts of `source` that no snippet may show, in order. `scalars` are those that YAML found
/// in it, which stop short at a syntax error.
pub(super) fn hidden_spans(source: &Source, scalars: &[Node]) -> Vec<Span> {
    let mut hidden = Vec::new();
    let mut done = 0;
    let mut after_secret_key = false;
    let (mut after_host, mut has_custom_properties) = (false, false);
    for scalar in scalars {
        let Span { start, mut end } = scalar.span;
        let text = scalar.text().unwrap_or_default();
        let is_secret_value = after_secret_key || after_host && text.contains('@');
        // ODCS writes a password as `{property: password, value: …}`, in either order.
        has_custom_properties |= text == "customProperties";
        let is_secret_key = is_secret_name(text) || has_custom_properties && text == "value";
        after_secret_key = is_secret_key && source.after(end).starts_with(':');
        after_host = text == "host";
        if start < done {
            continue;
        }
        hidden.extend(in_lines(source, Span { start: done, end: start }));
        if scalar.plain().is_some() && text.contains([':', '=']) {
            // Inside `{…}`, YAML ends the scalar at a comma, even in the middle of a password.
            end += source.after(end).split(char::is_whitespace).next().map_or(0, str::len);
        }
        let raw = source.slice(Span { start, end });
        let escaped = raw.contains('\\') && first_credential(text).is_some();
        let from = if is_secret_value || escaped { Some(0) } else { first_hidden(raw, text) };
        hidden.extend(from.map(|from| Span { start: start + from, end }));
        done = end;
    }
    hidden.extend(in_lines(source, Span { start: done, end: source.text().len() }));
    hidden
}

/// Searches text that is no scalar, where only the end of a line surely ends a value.
fn in_lines(source: &Source, span: Span) -> impl Iterator<Item = Span> {
    let mut next = span.start;
    source.slice(span).split('\n').filter_map(move |line| {
        let start = next;
        next += line.len() + 1;
        let from = [first_credential(line), after_secret_name(line, ':')].into_iter().flatten();
        Some(Span { start: start + from.min()?, end: start + line.len() })
    })
}

fn first_hidden(raw: &str, text: &str) -> Option<usize> {
    let is_redacted = || text.contains(':') && location::redact(text) != text;
    first_credential(raw).or_else(|| is_redacted().then_some(0))
}

fn first_credential(text: &str) -> Option<usize> {
    [user_info(text), after_secret_name(text, '=')].into_iter().flatten().min()
}

/// Finds `scheme://user:password@`, `scheme://token@` and Oracle's `jdbc:…:user/password@`.
fn user_info(text: &str) -> Option<usize> {
    let before = text.rsplit_once('@')?.0.to_ascii_lowercase();
    let Some((scheme, rest)) = before.split_once("://") else {
        let start = before.find("jdbc:")?;
        return Some(start + before.get(start..)?.find('/')? + 1);
    };
    // Azure puts the container where others put the user.
    let is_azure = ["abfs", "wasb"].iter().any(|it| scheme.trim_end_matches('s').ends_with(it));
    let is_token = !is_azure && !rest.contains(['/', ' ']);
    (rest.contains(':') || is_token).then_some(scheme.len() + "://".len())
}

/// The offset after the first `separator` that follows the name of a credential.
fn after_secret_name(text: &str, separator: char) -> Option<usize> {
    text.match_indices(separator).map(|(at, _)| at).find_map(|at| {
        let before = text.get(..at)?.trim_end_matches([' ', '"', '\'']);
        let name = before.rsplit(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)).next()?;
        let is_signed_url = separator == '=' && ["sig", "key"].contains(&name) && {
            before.strip_suffix(name)?.ends_with(['?', '&', ';'])
        };
        (is_secret_name(name) || is_signed_url).then_some(at + 1)
    })
}

fn is_secret_name(name: &str) -> bool {
    let letters = name.to_ascii_lowercase().replace(['_', '-', '.'], "");
    // These two also start harmless names, such as `passenger_count`.
    ["pass", "token"].iter().any(|word| letters.ends_with(word))
        || SECRET_WORDS.iter().any(|word| letters.contains(word))
}
