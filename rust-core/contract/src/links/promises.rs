//! What a consumer asks of an input that its producer does not promise.

use std::borrow::Cow;
use std::collections::HashMap;

use invaract_model::types::{DataType, NameCase};

use super::Link;
use crate::diff::unpromised;
use crate::type_spec::Family;
use crate::wording::quoted;
use crate::{Field, TypeSpec};

/// Formats that store no types, so that the reader chooses them.
const UNTYPED_FORMATS: [&str; 2] = ["csv", "json"];

/// Formats that keep the value of a partition only in the name of its folder.
const FILE_FORMATS: [&str; 6] = ["parquet", "orc", "avro", "csv", "json", "text"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unmet {
    /// A nested field is `address.city`. It is empty for a demand on the dataset as a whole.
    pub column: String,
    /// What the consumer does, as in "needs `amount` to be long".
    pub demand: String,
    /// What the producer does, as in "writes it as string".
    pub promise: String,
    /// In the consumer's file, and in the producer's.
    pub input_line: u32,
    pub output_line: u32,
}

/// The fields of a dataset or of a struct, as the consumer and the producer declare them.
struct Level<'c> {
    prefix: String,
    asked: &'c [Field],
    promised: &'c [Field],
    /// Those of whatever has the fields.
    lines: (u32, u32),
    /// The tags that each gives to the structs round them.
    tags: (Vec<String>, Vec<String>),
}

impl Link<'_> {
    pub fn unmet(&self) -> Vec<Unmet> {
        let (input, output, mut all) = (self.input.dataset, self.output.dataset, self.of_storage());
        let (prefix, tags) = Default::default();
        let lines = (input.line, output.line);
        self.compare(
            &Level { prefix, asked: &input.fields, promised: &output.fields, lines, tags },
            &mut all,
        );
        all
    }

    fn compare(&self, level: &Level<'_>, all: &mut Vec<Unmet>) {
        let mut promised: HashMap<String, &Field> =
            level.promised.iter().map(|it| (it.name.to_lowercase(), it)).collect();
        for asked in level.asked {
            let column = format!("{}{}", level.prefix, asked.name);
            match promised.remove(&asked.name.to_lowercase()) {
                Some(promised) => self.compare_field(level, column, asked, promised, all),
                None if asked.required && !self.is_in_folder_name(&column) => all.push(Unmet {
                    demand: format!("needs {}", quoted(&column)),
                    promise: "does not declare it".to_owned(),
                    column,
                    input_line: asked.line,
                    output_line: level.lines.1,
                }),
                None => {}
            }
        }
        let is_closed = self.input.dataset.forbids_additional_fields && !level.asked.is_empty();
        for extra in level
            .promised
            .iter()
            .filter(|it| is_closed && promised.contains_key(&it.name.to_lowercase()))
        {
            let column = format!("{}{}", level.prefix, extra.name);
            all.push(Unmet {
                demand: "forbids additional fields".to_owned(),
                promise: format!("also writes {}", quoted(&column)),
                column,
                input_line: level.lines.0,
                output_line: extra.line,
            });
        }
    }

    fn compare_field(
        &self,
        level: &Level<'_>,
        column: String,
        asked: &Field,
        promised: &Field,
        all: &mut Vec<Unmet>,
    ) {
        // A struct's fields can stand in its type or under `properties`, and the two sides need not agree.
        let is_listed = !asked.properties.is_empty() || !promised.properties.is_empty();
        let [asked, promised] =
            [(asked, false), (promised, true)].map(|(it, is_promise)| match is_listed {
                true => with_properties(it, is_promise),
                false => Cow::Borrowed(it),
            });
        let (name, asked, promised) = (quoted(&column), &*asked, &*promised);
        let lines = (asked.line, promised.line);
        let mut add = |demand: String, promise: &str| {
            let (column, promise) = (column.clone(), promise.to_owned());
            all.push(Unmet { column, demand, promise, input_line: lines.0, output_line: lines.1 })
        };
        if asked.required && !promised.required {
            add(format!("needs {name}"), "may leave it out");
        }
        if !self.can_read(asked, promised) {
            add(
                format!("needs {name} to be {}", asked.type_spec),
                &format!("writes it as {}", promised.type_spec),
            );
        }
        if !asked.nullable && promised.nullable {
            add(format!("needs {name} not to be null"), "may write nulls");
        }
        if let Some(constraints) = unpromised(asked, promised) {
            add(format!("needs {name} to keep {constraints}"), "does not promise that");
        }
        let with_own = |outer: &[String], field: &Field| {
            let own = field.sensitivity_tags.iter().map(|it| it.to_lowercase());
            Vec::from_iter(outer.iter().cloned().chain(own))
        };
        let tags = (with_own(&level.tags.0, asked), with_own(&level.tags.1, promised));
        // A struct whose fields the consumer lists can carry the tag on those. Otherwise it answers for them all.
        if asked.properties.is_empty() {
            let own = tags.1.iter().map(|tag| (name.clone(), tag.clone()));
            let inside =
                Field::with_paths(&promised.properties).into_iter().flat_map(|(path, field)| {
                    let name = quoted(&format!("{column}.{path}"));
                    field.sensitivity_tags.iter().map(move |tag| (name.clone(), tag.to_lowercase()))
                });
            for (name, tag) in own.chain(inside).filter(|(_, tag)| !tags.0.contains(tag)) {
                add(format!("drops the tag {} of {name}", quoted(&tag)), "gives it that tag");
            }
        }
        let (prefix, asked, promised) =
            (format!("{column}."), &*asked.properties, &*promised.properties);
        self.compare(&Level { prefix, asked, promised, lines, tags }, all);
    }

    fn can_read(&self, asked: &Field, promised: &Field) -> bool {
        let has_format = |all: &[&str]| {
            self.output.dataset.format.as_ref().is_some_and(|it| all.contains(&&*it.value))
        };
        let is_text = has_format(&UNTYPED_FORMATS)
            || promised.partitioned == Some(true) && has_format(&FILE_FORMATS);
        let takes = |data_type| asked.type_spec.accepts(&data_type, NameCase::Insensitive);
        let (own, is_in_folder) = (promised.type_spec.family(), promised.partitioned == Some(true));
        asked.full_type().covers(&promised.full_type())
            || is_text && takes(DataType::String) && (has_format(&["csv"]) || is_in_folder || own != Family::Whole)
            || is_text && own == Family::Whole && (takes(DataType::Long) || takes(DataType::Integer) && (has_format(&["csv"]) || is_in_folder))
            || is_text && own == Family::Fractional && takes(DataType::Double)
            // Spark infers the type of a partition from the names of its folders.
            || is_text && is_in_folder && own == Family::Text
    }

    /// Whether the output's location has a folder `column=…`, which a reader gets as a column.
    fn is_in_folder_name(&self, column: &str) -> bool {
        super::storage::folder_keys(self.output.dataset).any(|it| it.eq_ignore_ascii_case(column))
    }
}

/// `field`, with the fields that its type spells out as its `properties`.
fn with_properties(field: &Field, is_promise: bool) -> Cow<'_, Field> {
    let Some((fields, type_spec)) =
        field.type_spec.opened().filter(|_| field.properties.is_empty())
    else {
        return Cow::Borrowed(field);
    };
    let property = |(name, type_spec): &(String, TypeSpec)| Field {
        line: field.line,
        name: name.clone(),
        type_spec: type_spec.clone(),
        description: None,
        required: is_promise,
        nullable: true,
        properties: Vec::new(),
        partitioned: None,
        partition_key_position: None,
        sensitivity_tags: Vec::new(),
        constraints: Vec::new(),
    };
    Cow::Owned(Field {
        type_spec,
        properties: fields.iter().map(property).collect(),
        ..field.clone()
    })
}
