//! The `notifyConfig` file, which names the sinks of a job's events.
//!
//! Any value in it may be a secret, so a message quotes only keys and names.

mod http;
mod keys;

use std::collections::BTreeMap;

use invaract_model::report::CheckStatus;
use invaract_model::suggest;
use invaract_model::violation::{Refusal, Violation};
use serde::Serialize;

pub use self::http::Http;
use self::keys::Keys;
use super::items;
use crate::render;

type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

const PACKAGE: &str = "com.invaract.verification.notification.";
const LOG: &str = "LoggingNotificationSink";
const FILE: &str = "FileNotificationSink";
const HTTP: &str = "HttpNotificationSink";
const FAN_OUT: &str = "FanOutNotificationSink";
const BUILT_IN: [&str; 4] = [LOG, FILE, HTTP, FAN_OUT];

/// How many fan-outs may hold one another, which also bounds the recursion.
const MAX_LEVELS: usize = 4;

/// A sink that delivers events itself, with every default applied. A fan-out only adds to its name
/// and its filter.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sink {
    /// What logs call it.
    pub name: String,
    /// If present, it gets only the validation events with these, a fan-out's filter included.
    pub statuses: Option<Vec<CheckStatus>>,
    pub dead_letter: Option<String>,
    #[serde(flatten)]
    pub kind: Kind,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Kind {
    Log,
    File {
        path: String,
    },
    Http(Http),
    Custom {
        class: String,
        properties: BTreeMap<String, String>,
        /// The file and line that name the class.
        origin: String,
    },
}

/// The variable by which `invaract run` names the file from which it makes its summary.
pub const SUMMARY_VARIABLE: &str = "INVARACT_RUN_EVENTS";

/// The sink that fills that file, beside any of the job's own.
pub(crate) fn of_summary(env: Env<'_>) -> Option<Sink> {
    let kind = Kind::File { path: env(SUMMARY_VARIABLE)? };
    Some(Sink { name: "invaract run".to_owned(), statuses: None, dead_letter: None, kind })
}

/// The sinks that a file names, which are none if it is switched off.
pub fn read(file: &str, bytes: &[u8], env: Env<'_>) -> Result<Vec<Sink>, Vec<Violation>> {
    let mut keys = Keys::of_file(file, bytes)?;
    let enabled = keys.take("sink.enabled").map(|value| value.to_lowercase());
    match enabled.as_deref() {
        Some("false") => return Ok(Vec::new()),
        Some("true") | None => {}
        Some(_) => {
            keys.reject("sink.enabled", "is neither true nor false", "Set it to one of them.")
        }
    }
    let root = leaves(&mut keys, &Place::root(), env);
    keys.finish(root)
}

/// The sinks of a built-in class that `configure` was called on with these properties.
pub fn of_properties(
    class: String,
    properties: BTreeMap<String, String>,
    env: Env<'_>,
) -> Result<Vec<Sink>, Box<Refusal>> {
    let file = format!("the configuration of {class}");
    let pairs = properties.into_iter().map(|(key, value)| (format!("sink.property.{key}"), value));
    let mut keys = Keys::of_pairs(&file, pairs.chain([("sink.class".to_owned(), class)]));
    let root = leaves(&mut keys, &Place::root(), env);
    keys.finish(root).map_err(|problems| render::startup_refusal(None, None, problems, "").into())
}

/// Where a sink stands in the tree.
struct Place {
    /// What its keys start with.
    prefix: String,
    name: String,
    level: usize,
    statuses: Option<Vec<CheckStatus>>,
}

impl Place {
    fn root() -> Self {
        Self { prefix: "sink.".to_owned(), name: "sink".to_owned(), level: 0, statuses: None }
    }

    fn property(&self, name: &str) -> String {
        format!("{}property.{name}", self.prefix)
    }
}

/// The leaves of the tree at `place`. `None` only after a problem has been noted.
fn leaves(keys: &mut Keys, place: &Place, env: Env<'_>) -> Option<Vec<Sink>> {
    let statuses = statuses(keys, place);
    let class_key = format!("{}class", place.prefix);
    let Some(class) = class(keys, &class_key) else {
        // Nothing says which properties it should have.
        keys.take_under(&place.property(""));
        return None;
    };
    let dead_letter_key = place.property("deadLetter.path");
    let has_dead_letter = class != FAN_OUT && keys.take(&dead_letter_key).is_some();
    let dead_letter = has_dead_letter.then(|| local_path(keys, &dead_letter_key)).flatten();
    let kind = match class.as_str() {
        LOG => Kind::Log,
        FILE => Kind::File { path: local_path(keys, &place.property("path"))? },
        HTTP => Kind::Http(Http::read(keys, &place.property(""), env)?),
        FAN_OUT => return branches(keys, place, statuses.as_deref(), env),
        _ => Kind::Custom {
            class,
            properties: keys.take_under(&place.property("")),
            origin: keys.origin(&class_key),
        },
    };
    Some(vec![Sink { name: place.name.clone(), statuses, dead_letter, kind }])
}

/// A built-in class comes back without its package.
fn class(keys: &mut Keys, key: &str) -> Option<String> {
    let choices = format!("Name a class of your own, or one of: {}.", BUILT_IN.join(", "));
    let class = keys.require(key, &choices)?;
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '$'))
    };
    if !class.split('.').all(is_word) {
        keys.reject(key, "is not the name of a class", &choices);
        return None;
    }
    let short = class.strip_prefix(PACKAGE).unwrap_or(&class);
    if BUILT_IN.contains(&short) {
        return Some(short.to_owned());
    }
    let simple = class.rsplit('.').next().unwrap_or_default();
    let is_ours = simple == class || class.starts_with("com.invaract.");
    if let Some(meant) = suggest::near_miss(simple, BUILT_IN).filter(|_| is_ours) {
        let fix = format!("Did you mean {PACKAGE}{meant}?");
        keys.reject(key, &format!("names {class}, which Invaract does not have"), &fix);
        return None;
    }
    Some(class)
}

fn statuses(keys: &mut Keys, place: &Place) -> Option<Vec<CheckStatus>> {
    let key = format!("{}statuses", place.prefix);
    let Some(list) = keys.take(&key) else { return place.statuses.clone() };
    let status = |word: &str| match word.to_uppercase().as_str() {
        "PASSED" => Some(CheckStatus::Passed),
        "FAILED" => Some(CheckStatus::Failed),
        _ => None,
    };
    let Some(mut statuses) =
        items(&list).map(status).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
    else {
        keys.reject(
            &key,
            "is not a list of statuses",
            "Set it to PASSED, FAILED or PASSED,FAILED.",
        );
        return place.statuses.clone();
    };
    statuses.retain(|status| place.statuses.as_ref().is_none_or(|above| above.contains(status)));
    if statuses.is_empty() {
        keys.reject(&key, "has no status that its fan-out lets through", "Widen one of the two.");
    }
    Some(statuses)
}

fn branches(
    keys: &mut Keys,
    place: &Place,
    statuses: Option<&[CheckStatus]>,
    env: Env<'_>,
) -> Option<Vec<Sink>> {
    let key = place.property("sinks");
    let fix = "List names of letters, digits, `_` and `-`, each once, as in `audit,alerts`.";
    let list = keys.require(&key, fix);
    let names: Vec<&str> = list.iter().flat_map(|list| items(list)).collect();
    let is_name = |name: &&str| {
        name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
            && names.iter().filter(|other| *other == name).count() == 1
    };
    if place.level >= MAX_LEVELS {
        let cause = format!("nests fan-outs more than {MAX_LEVELS} deep");
        keys.reject(&key, &cause, "List the sinks in one fan-out.");
    } else if !names.is_empty() && names.iter().all(is_name) {
        let read = |name: &&str| {
            let branch = Place {
                prefix: place.property(&format!("{name}.")),
                name: if place.level == 0 {
                    (*name).to_owned()
                } else {
                    format!("{}.{name}", place.name)
                },
                level: place.level + 1,
                statuses: statuses.map(<[_]>::to_vec),
            };
            leaves(keys, &branch, env)
        };
        return Some(names.iter().filter_map(read).flatten().collect());
    } else if list.is_some() {
        keys.reject(&key, "is not a list of distinct names", fix);
    }
    keys.take_under(&place.property(""));
    None
}

fn local_path(keys: &mut Keys, key: &str) -> Option<String> {
    let fix = "Name a file on the machine that launches the job, or on Spark's driver.";
    let value = keys.require(key, fix)?;
    let path = value.strip_prefix("file://").or(value.strip_prefix("file:")).unwrap_or(&value);
    if path.contains("://")
        || path.is_empty()
        || path.ends_with('/')
        || path.contains(char::is_control)
    {
        keys.reject(key, "is not the path of a local file", fix);
    } else if path.starts_with(['"', '\'']) {
        keys.reject(key, "has quotes, which would be part of the path", "Remove them.");
    } else if path.contains("${") {
        keys.reject(key, "cannot hold a variable", "Write the path out.");
    } else {
        return Some(path.to_owned());
    }
    None
}
