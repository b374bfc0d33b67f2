//! Reads the SQL of a `check` constraint, where it compares one column with constants.

use regex_lite::Regex;

use crate::document::{Json, value};
use crate::literal::json_number;

const NAME: &str = r"`?(\w+)`?";
const CONSTANT: &str = r"(?:-?[\d.]+|'[^'\\]*')";

/// Each constraint with its column. `None` unless all of the condition is read.
pub fn read(condition: &str) -> Option<Vec<(String, Json)>> {
    let forms = format!(
        r"(?i)^\s*{NAME}\s*(?:(>=|>|<=|<|=)\s*({CONSTANT})|between\s+({CONSTANT})\s+and\s+({CONSTANT})|in\s*\(((?:\s*{CONSTANT}\s*,?)+)\))\s*(?:and\s|$)"
    );
    let (forms, constants) = (Regex::new(&forms).ok()?, Regex::new(CONSTANT).ok()?);
    let condition = condition.trim();
    let mut rest =
        condition.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(condition);
    let mut all = Vec::new();
    while !rest.is_empty() {
        let found = forms.captures(rest)?;
        let part = |at| found.get(at).map(|it| it.as_str());
        let entries = match (part(2), part(6)) {
            (Some("="), _) => vec![("type", value("equals")), ("value", constant(part(3)?)?)],
            (Some(sign), _) => {
                let (_, key) = [(">=", "gte"), (">", "gt"), ("<=", "lte"), ("<", "lt")]
                    .into_iter()
                    .find(|it| it.0 == sign)?;
                vec![("type", value("range")), (key, constant(part(3)?)?)]
            }
            (None, Some(list)) => {
                let values = constants.find_iter(list).map(|it| constant(it.as_str()));
                vec![
                    ("type", value("oneOf")),
                    ("values", Json::List(values.collect::<Option<_>>()?)),
                ]
            }
            (None, None) => vec![
                ("type", value("range")),
                ("gte", constant(part(4)?)?),
                ("lte", constant(part(5)?)?),
            ],
        };
        all.push((part(1)?.to_owned(), Json::object(entries)));
        rest = rest.get(found.get(0)?.end()..)?;
    }
    Some(all)
}

fn constant(sql: &str) -> Option<Json> {
    match sql.strip_prefix('\'').and_then(|it| it.strip_suffix('\'')) {
        Some(text) => Some(value(text)),
        None => json_number(sql).map(Json::Digits),
    }
}
