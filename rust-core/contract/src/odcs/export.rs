//! Writes a contract as ODCS v3.1.

use crate::diff::{Bump, Change, Diff};
use crate::document::{Json, scalar, value};
use crate::type_spec::Family;
use crate::write::shown_location;
use crate::{Constraint, Contract, Dataset, Field, RuleTypes, Scalar};
use invaract_model::options::CsvOption;
use invaract_model::types::DataType;
use serde_json::Value;

/// The extensions that the standard has keys for.
const OWN_KEYS: [&str; 4] = ["name", "domain", "dataProduct", "tenant"];

/// Gives the text, and each way in which it differs from the contract when it is read again.
pub fn export(
    rule_types: RuleTypes<'_>,
    contract: &Contract,
) -> Result<(String, Vec<Change>), String> {
    let (server, names) = server_of(&contract.outputs);
    let text_of = |key: &str| value(contract.extensions.get(key).and_then(Value::as_str));
    let is_custom = |key: &str| !OWN_KEYS.contains(&key) && !key.eq_ignore_ascii_case("owner");
    let warns = contract.only_warns.then(|| ("enforcement", Value::from("warn")));
    let custom = contract
        .extensions
        .iter()
        .filter(|it| is_custom(it.0))
        .map(|(key, it)| (key.as_str(), it.clone()))
        .chain(warns);
    let custom = custom
        .map(|(key, it)| Json::object([("property", value(key)), ("value", Json::Value(it))]));
    let header = [
        ("apiVersion", value("v3.1.0")),
        ("kind", value("DataContract")),
        ("id", value(contract.id.as_str())),
        ("version", value(contract.version.as_str())),
        ("status", value(contract.status.as_deref().unwrap_or("active"))),
    ];
    let body = [
        ("team", Json::object([("name", value(contract.owner()))]).unless_empty()),
        ("servers", Json::list(server)),
        ("schema", Json::list(contract.outputs.iter().zip(names).map(object))),
        ("customProperties", Json::list(custom)),
    ];
    let text =
        Json::object(header.into_iter().chain(OWN_KEYS.map(|key| (key, text_of(key)))).chain(body))
            .to_yaml();
    let reading = crate::read(rule_types, "the export", text.as_bytes(), &|_| None);
    let again = reading.contract.clone().ok_or_else(|| reading.render(false))?;
    let mut extensions = again.extensions.clone();
    extensions.extend(contract.extensions.clone().into_iter().filter(|it| is_custom(&it.0)));
    let again = Contract {
        is_odcs: false,
        servers: Vec::new(),
        unchecked: Vec::new(),
        status: contract.status.clone(),
        extensions,
        ..again
    };
    let mut changes = Diff::between(contract, &again).changes;
    let is_reordered = |it: &Change| it.needs == Bump::None && it.path.ends_with(".constraints");
    changes.retain(|it| (it.old.is_some() || it.new.is_some()) && !is_reordered(it));
    Ok((text, changes))
}

/// ODCS has one server for all objects. Each name is what then leads to its output.
fn server_of(outputs: &[Dataset]) -> (Option<Json>, Vec<String>) {
    let locations = Vec::from_iter(outputs.iter().map(|it| shown_location(&it.location.value)));
    let shared = |read: &dyn Fn(&Dataset) -> Option<&String>| {
        let first = outputs.first().and_then(read);
        value(first.filter(|_| outputs.iter().all(|it| read(it) == first)).map(String::as_str))
    };
    let common = |separator: char| {
        let parents = locations
            .first()?
            .rmatch_indices(separator)
            .filter_map(|(at, _)| locations.first()?.get(..=at));
        parents.into_iter().find(|parent| {
            locations.iter().all(|it| it.starts_with(parent) && it.len() > parent.len())
        })
    };
    let below = |parent: &str| {
        Vec::from_iter(
            locations.iter().map(|it| it.get(parent.len()..).unwrap_or_default().to_owned()),
        )
    };
    let is_flat = |parent: &&str| below(parent).iter().all(|it| !it.contains('.'));
    let are_tables = locations.iter().all(|it| !it.contains('/'));
    let (place, names) = match (outputs, common('/'), common('.').filter(is_flat)) {
        (_, _, Some(parent)) if are_tables => {
            (Some(("schema", parent.trim_end_matches('.').to_owned())), below(parent))
        }
        ([only], Some(_), _) if !only.location.value.contains('*') => {
            (locations.first().map(|it| ("path", it.clone())), vec![only.name.clone()])
        }
        (_, Some(parent), _) => (Some(("path", format!("{parent}{{model}}"))), below(parent)),
        _ => (None, locations.clone()),
    };
    let format = shared(&|it| it.format.as_ref().map(|it| &it.value));
    let is_s3 = place.as_ref().is_some_and(|it| it.1.starts_with("s3://"));
    let needs_server = place.is_some() || !matches!(format, Json::Absent);
    let place = place.map(|(key, it)| (if is_s3 { "location" } else { key }, value(it)));
    let entries =
        [("server", value("default")), ("type", value(if is_s3 { "s3" } else { "custom" }))];
    let storage = [
        ("format", format),
        ("delimiter", shared(&|it| it.csv.get(&CsvOption::Delimiter).map(|it| &it.value))),
    ];
    (needs_server.then(|| Json::object(entries.into_iter().chain(place).chain(storage))), names)
}

fn object((output, physical_name): (&Dataset, String)) -> Json {
    Json::object([
        ("name", value(output.name.as_str())),
        ("physicalName", value(Some(physical_name).filter(|it| *it != output.name))),
        ("logicalType", value("object")),
        ("description", value(output.description.as_deref())),
        ("properties", Json::list(output.fields.iter().map(property))),
    ])
}

fn property(field: &Field) -> Json {
    let (family, physical) = (field.type_spec.family(), field.type_spec.to_string());
    let logical = match (family, field.type_spec.castable().widest()) {
        _ if ["any", "any_temporal"].contains(&&*physical) => None,
        (Family::Text, _) => Some("string"),
        (Family::Whole, _) => Some("integer"),
        (Family::Fractional, _) => Some("number"),
        (Family::Boolean, _) => Some("boolean"),
        (Family::Date, _) => Some("date"),
        (Family::Timestamp, _) => Some("timestamp"),
        (_, DataType::Array(_)) => Some("array"),
        (_, DataType::Struct(_) | DataType::Map(..)) => Some("object"),
        _ => None,
    };
    let is_said_by_logical =
        ["any", "any_integer", "any_number", "any_timestamp", "any_object"].contains(&&*physical);
    let nested = || Json::list(field.properties.iter().map(property));
    let has_items = logical == Some("array") && !field.properties.is_empty();
    let (options, quality) = constraints(field, logical);
    Json::object([
        ("name", value(field.name.as_str())),
        ("logicalType", value(logical)),
        ("physicalType", value((!is_said_by_logical).then_some(physical))),
        ("description", value(field.description.as_deref())),
        ("required", value((field.required && !field.nullable).then_some(true))),
        ("partitioned", value(field.partitioned)),
        ("partitionKeyPosition", value(field.partition_key_position)),
        ("classification", value(field.sensitivity_tags.first().map(String::as_str))),
        ("logicalTypeOptions", Json::object(options).unless_empty()),
        ("quality", Json::list(quality)),
        match has_items {
            true => (
                "items",
                Json::object([("logicalType", value("object")), ("properties", nested())]),
            ),
            false => ("properties", nested()),
        },
    ])
}

/// The options of the logical type, and the rules of quality.
fn constraints(field: &Field, logical: Option<&str>) -> (Vec<(&'static str, Json)>, Vec<Json>) {
    let (mut options, mut quality) = (Vec::new(), Vec::new());
    let mut rule = |key, argument| {
        let entries = [
            ("metric", value("invalidValues")),
            ("arguments", Json::object([(key, argument)])),
            ("mustBe", value(0)),
        ];
        quality.push(Json::object(entries));
    };
    let bound = |it: &Option<Scalar>| it.as_ref().map_or(Json::Absent, scalar);
    for constraint in &field.constraints {
        match (&constraint.value, logical) {
            (Constraint::Equals(only), _) => rule("validValues", Json::list([scalar(only)])),
            (Constraint::OneOf(all), _) => rule("validValues", Json::list(all.iter().map(scalar))),
            (Constraint::Pattern(regex), _) => rule("pattern", value(regex.as_str())),
            (Constraint::Range(range), Some("integer" | "number" | "date" | "timestamp")) => {
                options.extend([
                    ("minimum", bound(&range.gte)),
                    ("exclusiveMinimum", bound(&range.gt)),
                    ("maximum", bound(&range.lte)),
                    ("exclusiveMaximum", bound(&range.lt)),
                ])
            }
            (Constraint::Length { min, max }, Some("string")) => {
                options.extend([("minLength", value(*min)), ("maxLength", value(*max))])
            }
            (Constraint::Length { min, max }, Some("array")) => {
                options.extend([("minItems", value(*min)), ("maxItems", value(*max))])
            }
            _ => {}
        }
    }
    // Of two constraints with one key, the first is kept.
    let mut keys = std::collections::HashSet::new();
    options.retain(|(key, it)| !matches!(it, Json::Absent) && keys.insert(*key));
    (options, quality)
}
