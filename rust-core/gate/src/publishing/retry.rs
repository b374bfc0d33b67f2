//! Whether and when an HTTP sink posts an event again.

use std::hash::{BuildHasher, RandomState};

use chrono::{DateTime, NaiveDateTime};
use serde::{Deserialize, Serialize};

const MAX_BACKOFF_MS: u64 = 30_000;

/// A server that asks for a longer wait has the event dead-lettered.
const MAX_RETRY_AFTER_MS: u64 = 300_000;

/// The two older forms of a date that HTTP still allows.
const OLD_DATE_FORMATS: [&str; 2] = ["%A, %d-%b-%y %T GMT", "%a %b %e %T %Y"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RetryPolicy {
    pub max_attempts: u32,
    pub initial_backoff_ms: u32,
}

/// What came of one post.
#[derive(Debug, Deserialize)]
pub struct Attempt {
    policy: RetryPolicy,
    /// The first is 1.
    attempt: u32,
    reply: Reply,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Reply {
    Response {
        status: u16,
        retry_after: Option<String>,
    },
    /// The class of a timeout or of a connection's error.
    None {
        error: String,
    },
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum NextStep {
    Delivered {},
    /// Post again after this long.
    WaitMs(u64),
    /// With the cause, which quotes nothing that the server sent but its status.
    GiveUp(String),
}

impl Attempt {
    pub fn next_step(&self, now_ms: u64) -> NextStep {
        let (cause, asked_ms) = match &self.reply {
            Reply::None { error } => (error.clone(), 0),
            Reply::Response { status: 200..300, .. } => return NextStep::Delivered {},
            Reply::Response { status, retry_after } => {
                let cause = format!("HTTP {status}");
                let asked_ms = retry_after.as_ref().map_or(0, |it| wait_ms(it.trim(), now_ms));
                if !matches!(status, 408 | 429 | 500..600) || asked_ms > MAX_RETRY_AFTER_MS {
                    return NextStep::GiveUp(cause);
                }
                (cause, asked_ms)
            }
        };
        if self.attempt >= self.policy.max_attempts {
            return NextStep::GiveUp(format!("{cause} on attempt {}", self.attempt));
        }
        let backoff_ms = self.backoff_ms();
        // The jitter keeps jobs that failed together from coming back together.
        let jitter_ms = RandomState::new().hash_one(()) % (backoff_ms / 4 + 1);
        NextStep::WaitMs(asked_ms.max(backoff_ms + jitter_ms))
    }

    /// It doubles with each attempt up to the maximum, unless it starts above that.
    fn backoff_ms(&self) -> u64 {
        let first = u64::from(self.policy.initial_backoff_ms);
        let doubled = first.saturating_mul(2_u64.saturating_pow(self.attempt.saturating_sub(1)));
        doubled.min(MAX_BACKOFF_MS).max(first)
    }
}

/// Reads a `Retry-After` header, which is a number of seconds or a date. Anything else asks for no wait.
fn wait_ms(header: &str, now_ms: u64) -> u64 {
    if !header.is_empty() && header.bytes().all(|it| it.is_ascii_digit()) {
        return header.parse().map_or(u64::MAX, |seconds: u64| seconds.saturating_mul(1_000));
    }
    let old = |format| NaiveDateTime::parse_from_str(header, format).ok();
    let time = DateTime::parse_from_rfc2822(header).ok().map(|it| it.naive_utc());
    time.or_else(|| OLD_DATE_FORMATS.into_iter().find_map(old))
        .and_then(|time| u64::try_from(time.and_utc().timestamp_millis()).ok())
        .map_or(0, |time_ms| time_ms.saturating_sub(now_ms))
}
