//! What each type of policy asks of a contract.

use invaract_model::location;
use regex_lite::Regex;
use serde_json::Value;

use super::{Policy, view};
use crate::expression::{Expression, Facts};
use crate::wording::quoted;
use crate::{Contract, Dataset, DatasetKind, Field, Side, TypeSpec};

/// A name such as `orders.csv` is a relative path, and no table of a database.
const FILE_ENDINGS: [&str; 9] =
    ["csv", "tsv", "txt", "json", "jsonl", "parquet", "orc", "avro", "gz"];

#[derive(Debug, Clone)]
pub enum Demand {
    Catalog {
        technology: Option<String>,
    },
    /// A nested field is `address.city`.
    Field {
        path: String,
        field_type: Option<TypeSpec>,
    },
    /// The regex takes only a whole name.
    FieldNames {
        pattern: String,
        regex: Regex,
    },
    Format(Vec<String>),
    Description,
    AbsoluteLocation,
    /// Any of them, if it is empty.
    DatasetType(Vec<DatasetKind>),
    Extension {
        only_if: Option<Extension>,
        wanted: Extension,
    },
    NoTagsOnControl(Vec<String>),
    Expression(Expression),
}

#[derive(Debug, Clone)]
pub struct Extension {
    pub key: String,
    pub value: Option<String>,
}

pub(super) struct Shortfall {
    pub what: String,
    pub fix: String,
    pub line: Option<u32>,
    pub column: Option<String>,
}

impl Shortfall {
    fn new(what: String, fix: impl Into<String>, line: Option<u32>) -> Self {
        Self { what, fix: fix.into(), line, column: None }
    }
}

impl Demand {
    pub(super) fn shortfalls(&self, contract: &Contract, policy: &Policy) -> Vec<Shortfall> {
        let mut bound = contract.datasets().filter(|(side, it)| policy.binds(*side, it));
        match self {
            Self::Extension { .. } | Self::Expression(_) => {
                let applies = policy.tag.is_none() || bound.next().is_some();
                Vec::from_iter(applies.then(|| self.of_whole(contract, policy)).flatten())
            }
            _ => bound.flat_map(|(side, it)| self.of_dataset(side, it)).collect(),
        }
    }

    fn of_whole(&self, contract: &Contract, policy: &Policy) -> Option<Shortfall> {
        match self {
            Self::Extension { only_if, wanted } => {
                if wanted.is_in(contract) || only_if.as_ref().is_some_and(|it| !it.is_in(contract))
                {
                    return None;
                }
                let since =
                    only_if.as_ref().map_or(String::new(), |it| format!(" has {} and", it.shown()));
                let what = format!("the contract{since} lacks the extension {}", wanted.shown());
                Some(Shortfall::new(what, "Set it under `extensions`.", None))
            }
            Self::Expression(expression) => {
                let seen = view::of(contract, &|side, it| policy.binds(side, it));
                match expression.holds(&Facts::of([("contract", seen)])) {
                    Ok(true) => None,
                    Ok(false) => {
                        let what = expression.message.trim_end_matches('.').to_owned();
                        Some(Shortfall::new(
                            what,
                            "Change the contract, or ask for an exemption.",
                            None,
                        ))
                    }
                    Err(cause) => Some(Shortfall::new(
                        format!("the contract cannot be checked, as the expression fails: {cause}"),
                        "Correct the policy. Test a key with `has()` before you read it.",
                        None,
                    )),
                }
            }
            _ => None,
        }
    }

    fn of_dataset(&self, side: Side, dataset: &Dataset) -> Vec<Shortfall> {
        let title = || format!("{} {}", side.noun(), quoted(&dataset.name));
        let lacks = |what: &str, fix: String, line: u32| {
            vec![Shortfall::new(format!("{} {what}", title()), fix, Some(line))]
        };
        let of_field = |path: &str, field: &Field, what: String, fix: &str| Shortfall {
            column: Some(path.to_owned()),
            ..Shortfall::new(
                format!("{} of {} {what}", quoted(path), title()),
                fix,
                Some(field.line),
            )
        };
        let fields = || Field::with_paths(&dataset.fields).into_iter();
        match self {
            Self::Catalog { technology } => match dataset
                .catalog
                .as_ref()
                .filter(|it| it.value.required)
            {
                None => {
                    let more = technology
                        .as_ref()
                        .map_or(String::new(), |it| format!(", technology: {it}"));
                    let fix = format!("Give it `catalog: {{required: true{more}}}`.");
                    lacks("is not required to be in a catalog", fix, dataset.line)
                }
                Some(own) => match technology
                    .as_ref()
                    .filter(|it| own.value.technology.as_ref() != Some(it))
                {
                    Some(wanted) => {
                        let fix = format!("Set its `catalog.technology` to `{wanted}`.");
                        lacks(&format!("is not in a catalog of {}", quoted(wanted)), fix, own.line)
                    }
                    None => Vec::new(),
                },
            },
            Self::Field { path, field_type } => {
                match (fields().find(|it| it.0.to_lowercase() == path.to_lowercase()), field_type) {
                    (None, _) => {
                        let fix = "Add it to the dataset's schema.".to_owned();
                        lacks(&format!("has no field {}", quoted(path)), fix, dataset.line)
                    }
                    (Some((path, field)), Some(wanted)) if !wanted.covers(&field.full_type()) => {
                        let what = format!("is {} and not {wanted}", field.type_spec);
                        vec![of_field(&path, field, what, "Change its type.")]
                    }
                    _ => Vec::new(),
                }
            }
            Self::FieldNames { pattern, regex } => {
                let odd = |(path, field): (String, &Field)| {
                    let inside =
                        field.type_spec.field_names().into_iter().filter(|it| !regex.is_match(it));
                    let inside =
                        inside.filter(|name| !field.properties.iter().any(|it| it.name == *name));
                    let own = (!regex.is_match(&field.name)).then(|| path.clone());
                    let what = || format!("does not match {}", quoted(pattern));
                    let all = own.into_iter().chain(inside.map(|name| format!("{path}.{name}")));
                    Vec::from_iter(all.map(|path| of_field(&path, field, what(), "Rename it.")))
                };
                fields().flat_map(odd).collect()
            }
            Self::Format(formats) => {
                let fix = format!("Give it one of these as its `format`: {}.", formats.join(", "));
                match &dataset.format {
                    Some(own) if formats.contains(&own.value) => Vec::new(),
                    Some(own) => {
                        lacks(&format!("has the format {}", quoted(&own.value)), fix, own.line)
                    }
                    None => lacks("has no format", fix, dataset.line),
                }
            }
            Self::Description
                if dataset.description.as_ref().is_none_or(|it| it.trim().is_empty()) =>
            {
                lacks("has no description", "Give it a `description`.".to_owned(), dataset.line)
            }
            Self::AbsoluteLocation if !is_absolute(dataset) => {
                let what = format!("has the relative location {}", quoted(&dataset.location.value));
                let fix = "Write a URI, a path from the root, or a table with its database.";
                lacks(&what, fix.to_owned(), dataset.location.line)
            }
            Self::DatasetType(kinds) => {
                let all = if kinds.is_empty() { &DatasetKind::ALL[..] } else { kinds };
                let words = Vec::from_iter(all.iter().map(|it| it.keyword()));
                let fix = format!("Give it one of these as its `type`: {}.", words.join(", "));
                match dataset.kind {
                    Some(own) if all.contains(&own) => Vec::new(),
                    Some(own) => {
                        lacks(&format!("has the type {}", own.keyword()), fix, dataset.line)
                    }
                    None => lacks("has no type", fix, dataset.line),
                }
            }
            Self::NoTagsOnControl(tags) if dataset.kind == Some(DatasetKind::Control) => {
                let tagged = |(path, field): (String, &Field)| {
                    let tag = tags.iter().find(|tag| field.has_tag(tag))?;
                    let what = format!("is tagged {} in a CONTROL dataset", quoted(tag));
                    Some(of_field(
                        &path,
                        field,
                        what,
                        "Move the field out, or give the dataset another `type`.",
                    ))
                };
                fields().filter_map(tagged).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Extension {
    fn is_in(&self, contract: &Contract) -> bool {
        let mut own =
            contract.all_extensions().filter(|(key, _)| key.eq_ignore_ascii_case(&self.key));
        own.any(|(_, value)| match (value, &self.value) {
            (Value::String(text), Some(wanted)) => text.trim() == wanted,
            (value, Some(wanted)) => wanted.eq_ignore_ascii_case(&value.to_string()),
            (Value::String(text), None) => !text.trim().is_empty(),
            (Value::Array(items), None) => !items.is_empty(),
            (Value::Object(entries), None) => !entries.is_empty(),
            (value, None) => !value.is_null(),
        })
    }

    fn shown(&self) -> String {
        quoted(&self.value.as_ref().map_or(self.key.clone(), |it| format!("{}: {it}", self.key)))
    }
}

/// Whether it is the same place from any working folder and any current database.
fn is_absolute(dataset: &Dataset) -> bool {
    let text = &dataset.location.value;
    let is_table =
        dataset.catalog.is_some() || dataset.format.as_ref().is_some_and(|it| it.value == "table");
    let has_root =
        text.split('/').next().is_some_and(|first| first.is_empty() || first.contains(':'));
    match text.rsplit_once('.') {
        _ if has_root || location::reference(text).is_some() => true,
        _ if text.starts_with('.') => false,
        _ if text.contains('/') => is_table && text.split('/').count() >= 3,
        Some((_, last)) => is_table || !FILE_ENDINGS.iter().any(|it| it.eq_ignore_ascii_case(last)),
        None => false,
    }
}
