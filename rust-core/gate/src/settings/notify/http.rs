//! The properties of an HTTP sink.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use percent_encoding::percent_decode_str;
use serde::Serialize;

use super::Env;
use super::keys::Keys;
use crate::publishing::RetryPolicy;

const HOUR_MS: u32 = 3_600_000;

/// Headers that belong to the HTTP client.
const RESERVED: [&str; 6] =
    ["connection", "content-length", "expect", "host", "transfer-encoding", "upgrade"];

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Http {
    /// Without a user and password, which are among the headers.
    pub url: String,
    pub headers: BTreeMap<String, String>,
    pub timeout_ms: u32,
    pub retry: RetryPolicy,
}

impl Http {
    pub(super) fn read(keys: &mut Keys, prefix: &str, env: Env<'_>) -> Option<Self> {
        let key = |name: &str| format!("{prefix}{name}");
        let timeout_ms = number(keys, &key("timeoutMs"), 1..=HOUR_MS, 5_000);
        let max_attempts = number(keys, &key("retry.maxAttempts"), 1..=1_000, 3);
        let initial_backoff_ms = number(keys, &key("retry.initialBackoffMs"), 0..=HOUR_MS, 500);
        let mut headers = headers(keys, &key("header."));
        let (url, basic) = url(keys, &key("url")).unzip();
        let bearer = bearer(keys, &key("bearerTokenEnv"), env);
        for (name, value) in [("url", basic.flatten()), ("bearerTokenEnv", bearer)] {
            if value.is_some_and(|value| !add_missing(&mut headers, "Authorization", value)) {
                let fix =
                    "Keep one of: a password in `url`, `bearerTokenEnv`, `header.Authorization`.";
                keys.reject(&key(name), "gives a second credential", fix);
            }
        }
        add_missing(&mut headers, "Content-Type", "application/json".to_owned());
        let retry = RetryPolicy { max_attempts, initial_backoff_ms };
        Some(Self { url: url?, headers, timeout_ms, retry })
    }
}

fn add_missing(headers: &mut BTreeMap<String, String>, name: &str, value: String) -> bool {
    let is_missing = !headers.keys().any(|other| other.eq_ignore_ascii_case(name));
    headers.extend(is_missing.then(|| (name.to_owned(), value)));
    is_missing
}

fn number(keys: &mut Keys, key: &str, range: RangeInclusive<u32>, default: u32) -> u32 {
    let Some(text) = keys.take(key) else { return default };
    text.parse().ok().filter(|number| range.contains(number)).unwrap_or_else(|| {
        let cause = format!("is not a whole number from {} to {}", range.start(), range.end());
        keys.reject(key, &cause, &format!("Correct it, or leave it out for {default}."));
        default
    })
}

fn headers(keys: &mut Keys, prefix: &str) -> BTreeMap<String, String> {
    let headers = keys.take_under(prefix);
    for (name, value) in &headers {
        let key = format!("{prefix}{name}");
        let is_token = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
        if name.is_empty() || !name.chars().all(is_token) {
            keys.reject(&key, "does not name a header", "Write it as `header.X-Team=sales`.");
        } else if RESERVED.contains(&name.to_lowercase().as_str()) {
            keys.reject(&key, "is a header that the HTTP client sets", "Remove it.");
        } else if !is_printable(value) {
            keys.reject(&key, "holds a character that a header cannot", "Use printable ASCII.");
        }
    }
    headers
}

fn is_printable(value: &str) -> bool {
    value.chars().all(|c| c == ' ' || c.is_ascii_graphic())
}

fn bearer(keys: &mut Keys, key: &str, env: Env<'_>) -> Option<String> {
    let name = keys.take(key)?;
    let token = env(&name).unwrap_or_default();
    let state = match token.trim() {
        "" => "is not set",
        token if is_printable(token) => return Some(format!("Bearer {token}")),
        _ => "holds a character that a header cannot",
    };
    // Anything else may be the token itself, put there by mistake.
    let is_usual = name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    let shown =
        if is_usual { format!("the variable {name}, which") } else { "a variable that".to_owned() };
    let fix = "Put the token in that environment variable where the job is launched, or on Spark's driver.";
    keys.reject(key, &format!("names {shown} {state}"), fix);
    None
}

/// The URL without its user and password, and the value of the header that carries those.
fn url(keys: &mut Keys, key: &str) -> Option<(String, Option<String>)> {
    let fix = "Write it as `https://host/path`, with special characters percent-encoded.";
    split_url(&keys.require(key, fix)?).map_err(|cause| keys.reject(key, cause, fix)).ok()
}

fn split_url(text: &str) -> Result<(String, Option<String>), &'static str> {
    let (scheme, rest) = text
        .split_once("://")
        .map(|(scheme, rest)| (scheme.to_lowercase(), rest))
        .filter(|(scheme, _)| scheme == "http" || scheme == "https")
        .ok_or("does not start with http:// or https://")?;
    if !rest.chars().all(|c| c.is_ascii_graphic() && !"\"<>\\^`{|}".contains(c)) {
        return Err("holds a character that a URL cannot");
    }
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let (user, server) = authority.rsplit_once('@').unzip();
    let server = server.unwrap_or(authority);
    let (host, port) =
        server.rsplit_once(':').filter(|_| !server.ends_with(']')).unwrap_or((server, "80"));
    if host.is_empty() || !port.parse::<u16>().is_ok_and(|port| port > 0) {
        return Err("has no host, or a bad port");
    }
    let basic = user.map(|user| {
        let pair = if user.contains(':') { user.to_owned() } else { format!("{user}:") };
        format!("Basic {}", BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<u8>>()))
    });
    Ok((format!("{scheme}://{server}{path}"), basic))
}
