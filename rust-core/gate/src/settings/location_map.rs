//! The `locationMap` file, which gives the location of each `ref://id`.

use std::collections::BTreeMap;

use invaract_model::location;
use invaract_model::violation::Violation;

use super::invalid;
use super::properties::{self, entries, unescape};

pub fn read(file: &str, bytes: &[u8]) -> Result<BTreeMap<String, String>, Vec<Violation>> {
    let text = properties::decode(file, bytes)?;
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

fn split(entry: &str) -> Result<(String, String), String> {
    let (id, place) =
        properties::split(entry).ok_or("there is no `=` between an id and a location")?;
    let place = unescape(place)?;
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
