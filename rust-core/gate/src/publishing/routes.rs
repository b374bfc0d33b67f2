//! Which sinks get which event, where undelivered events go, and how long a job waits for them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use invaract_model::report::CheckStatus;
use serde::{Deserialize, Serialize};

use crate::settings::notify::{Kind, Sink};

/// With a JVM's own wait for threads in native code, this delays an exit by less than 5 s.
const FLUSH_MS: u32 = 3_500;
const DEAD_LETTER_MS: u32 = 700;

const MAX_QUEUED_EVENTS: usize = 1_000;
/// A dead-letter file has to take a whole queue at once, and what has overflowed from it.
const MAX_QUEUED_DEAD_LETTERS: usize = 10 * MAX_QUEUED_EVENTS;
const CHARS_PER_EVENT: usize = 8 << 10;

/// A shorter value is no secret, and would match all over a message.
const SHORTEST_SECRET: usize = 4;

/// The sinks that a shim builds, each with a queue of its own.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    routes: Vec<Route>,
    /// One for each route. A shim sends them back with each event, so that routing needs no gate.
    filters: Vec<Filter>,
    /// How long the end of a job waits for its sinks and its report, in all.
    flush_ms: u32,
    /// The last part of that time, which is kept for the dead letters.
    dead_letter_ms: u32,
}

/// If present, a sink gets only the validation events with these statuses.
pub type Filter = Option<Vec<CheckStatus>>;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Route {
    name: String,
    #[serde(flatten)]
    kind: Kind,
    max_events: usize,
    max_chars: usize,
    /// Takes the events that this sink does not. With none, each is logged after the warning.
    dead_letters: Option<Box<Route>>,
    /// What to log of such events, with the reason in the place of `{cause}`.
    warning: String,
}

impl Delivery {
    pub fn to(sinks: &[Sink]) -> Self {
        Self {
            routes: sinks.iter().map(Route::to).collect(),
            filters: sinks.iter().map(|sink| sink.statuses.clone()).collect(),
            flush_ms: FLUSH_MS,
            dead_letter_ms: DEAD_LETTER_MS,
        }
    }
}

impl Route {
    fn to(Sink { name, dead_letter, kind, .. }: &Sink) -> Self {
        let dead_letters = dead_letter.clone().map(|path| Self {
            name: format!("{name}-dead-letters"),
            kind: Kind::File { path },
            max_events: MAX_QUEUED_DEAD_LETTERS,
            max_chars: MAX_QUEUED_DEAD_LETTERS * CHARS_PER_EVENT,
            dead_letters: None,
            warning: format!("Invaract could not dead-letter an event of `{name}` ({{cause}})"),
        });
        let warning = match dead_letter {
            Some(path) => {
                format!(
                    "Invaract could not deliver to `{name}` ({{cause}}). Such events go to {path}"
                )
            }
            None => format!("Invaract could not deliver an event to `{name}` ({{cause}})"),
        };
        Self {
            name: name.clone(),
            kind: kind.clone(),
            max_events: MAX_QUEUED_EVENTS,
            max_chars: MAX_QUEUED_EVENTS * CHARS_PER_EVENT,
            dead_letters: dead_letters.map(Box::new),
            warning,
        }
    }
}

/// Where one event goes.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Routing {
    /// Positions among the routes.
    routes: Vec<usize>,
    /// It tells of a failed check, so the report should be rewritten at once.
    is_failure: bool,
}

impl Routing {
    pub fn of(event: &str, filters: &[Filter]) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Outline {
            /// Only a validation event has one.
            status: Option<serde_json::Value>,
        }
        // A user's code can publish any line of a file, and no filter passes a status that is unknown.
        let Outline { status } = serde_json::from_str(event)?;
        let status = status.and_then(|it| CheckStatus::deserialize(it).ok());
        let passes = |filter: &Filter| {
            filter.as_ref().is_none_or(|wanted| status.is_some_and(|it| wanted.contains(&it)))
        };
        let routes = filters.iter().enumerate().filter(|(_, filter)| passes(filter));
        Ok(Self {
            routes: routes.map(|(position, _)| position).collect(),
            is_failure: status == Some(CheckStatus::Failed),
        })
    }
}

/// An exception of a user's own sink, which may quote the sink's properties and so its secrets.
#[derive(Deserialize)]
pub struct SinkFailure {
    class: String,
    message: String,
    properties: BTreeMap<String, String>,
}

impl SinkFailure {
    /// The exception on one line, with each property's name in the place of its value.
    pub fn cause(self) -> String {
        let mut secrets = Vec::from_iter(self.properties);
        secrets.retain(|(_, value)| value.encode_utf16().count() >= SHORTEST_SECRET);
        secrets.sort_by_key(|(_, value)| Reverse(value.len()));
        let message = secrets
            .iter()
            .fold(self.message, |text, (name, value)| text.replace(value, &format!("<{name}>")));
        match Vec::from_iter(message.split_whitespace()).join(" ") {
            line if line.is_empty() => self.class,
            line => format!("{}: {line}", self.class),
        }
    }
}
