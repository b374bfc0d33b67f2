//! Writes a contract in its own format, so that reading it back gives the same contract.

use invaract_model::location;
use invaract_model::options::{CLUSTERED_FIELDS, CsvOption};
use serde::ser::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::document::{Json, names, scalar, value};
use super::model::*;
use super::{Rule, RuleKind};

/// Defaults are filled in, variables expanded and credentials left out. Serialise it straight to
/// text: a [`Value`] on the way would sort the keys and round the numbers of constraints.
impl Serialize for Contract {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Writer(self).contract().serialize(serializer)
    }
}

type Entries<'a> = Vec<(&'a str, Json)>;

struct Writer<'a>(&'a Contract);

impl Writer<'_> {
    fn contract(&self) -> Json {
        let Contract { id, version, status, inputs, outputs, rules, extensions, .. } = self.0;
        let scratch = self.0.scratch.iter().map(|it| value(shown_location(&it.value)));
        let entries = vec![
            ("id", value(id.as_str())),
            ("version", value(version.as_str())),
            ("status", value(status.as_deref())),
            ("enforcement", value(self.0.only_warns.then_some("warn"))),
            ("inputs", self.list("/inputs", inputs, Self::dataset)),
            ("outputs", self.list("/outputs", outputs, Self::dataset)),
            ("rules", self.list("/rules", rules, Self::rule)),
            ("scratch", Json::List(scratch.collect()).unless_empty()),
            ("trustedSteps", names(&self.0.trusted_steps)),
            ("extensions", Json::Object(kept(extensions).collect()).unless_empty()),
        ];
        self.object("", entries)
    }

    fn dataset(&self, at: &str, dataset: &Dataset) -> Json {
        let csv = dataset.csv.iter().map(|(option, stated)| match option {
            CsvOption::Header | CsvOption::MultiLine => {
                (option.keyword(), value(stated.value == "true"))
            }
            _ => (option.keyword(), value(stated.value.as_str())),
        });
        let bigquery = dataset.bigquery.iter().map(|(key, stated)| match *key {
            CLUSTERED_FIELDS => {
                (*key, value(Vec::from_iter(stated.value.split(',').filter(|it| !it.is_empty()))))
            }
            _ => (*key, value(stated.value.as_str())),
        });
        let catalog = dataset.catalog.as_ref().map(|it| self.catalog(at, &it.value));
        let fields = self.list(&format!("{at}/schema/fields"), &dataset.fields, Self::field);
        let schema = self.object(&format!("{at}/schema"), vec![("fields", fields)]);
        let overwrite_mode = dataset.partition_overwrite_mode.as_ref();
        let entries = vec![
            ("name", value(dataset.name.as_str())),
            ("location", value(shown_location(&dataset.location.value))),
            ("description", value(dataset.description.as_deref())),
            ("type", value(dataset.kind.map(DatasetKind::keyword))),
            ("format", value(dataset.format.as_ref().map(|it| it.value.as_str()))),
            ("csv", self.object(&format!("{at}/csv"), csv.collect()).unless_empty()),
            ("catalog", catalog.unwrap_or(Json::Absent)),
            ("saveMode", value(dataset.save_mode.as_ref().map(|it| it.value.keyword()))),
            ("partitionOverwriteMode", value(overwrite_mode.map(|it| it.value.keyword()))),
            ("derivedFrom", value(dataset.derived_from.as_ref().map(|it| it.value.clone()))),
            ("irreversibleRemoval", value(dataset.allows_irreversible_removal.then_some("allow"))),
            ("allowLossyCasts", names(&dataset.allow_lossy_casts)),
            ("allowByPosition", names(&dataset.allow_by_position)),
            ("writtenBy", value(dataset.written_by.as_ref().map(|it| it.value.as_str()))),
            ("pipeline", value(dataset.pipeline.as_deref())),
            ("bigquery", self.object(&format!("{at}/bigquery"), bigquery.collect()).unless_empty()),
            ("additionalFields", value(dataset.forbids_additional_fields.then_some("forbid"))),
            ("schema", schema.unless_empty()),
        ];
        self.object(at, entries)
    }

    fn catalog(&self, dataset_at: &str, catalog: &Catalog) -> Json {
        let entries = vec![
            ("required", value(catalog.required)),
            ("technology", value(catalog.technology.as_deref())),
            ("catalogName", value(catalog.catalog_name.as_deref())),
            ("namespace", value(catalog.namespace.as_deref())),
            ("table", value(catalog.table.as_deref())),
            ("location", value(catalog.location.as_deref().map(shown_location))),
        ];
        self.object(&format!("{dataset_at}/catalog"), entries)
    }

    fn field(&self, at: &str, field: &Field) -> Json {
        let tags = field.sensitivity_tags.iter().map(|tag| value(tag.as_str()));
        let constraints =
            self.list(&format!("{at}/constraints"), &field.constraints, Self::constraint);
        let entries = vec![
            ("name", value(field.name.as_str())),
            ("type", value(field.type_spec.to_string())),
            ("description", value(field.description.as_deref())),
            ("required", value(field.required)),
            ("nullable", value(field.nullable)),
            ("partitioned", value(field.partitioned)),
            ("partitionKeyPosition", value(field.partition_key_position)),
            ("sensitivityTags", Json::List(tags.collect()).unless_empty()),
            ("constraints", constraints),
            ("properties", self.list(&format!("{at}/properties"), &field.properties, Self::field)),
        ];
        self.object(at, entries)
    }

    fn constraint(&self, at: &str, constraint: &Spanned<Constraint>) -> Json {
        let mut entries = vec![("type", value(constraint.value.keyword()))];
        entries.extend(match &constraint.value {
            Constraint::Equals(only) => vec![("value", scalar(only))],
            Constraint::OneOf(all) => {
                vec![("values", Json::List(all.iter().map(scalar).collect()))]
            }
            Constraint::Range(range) => bounds(range, scalar),
            Constraint::Length { min, max } if min == max => vec![("exact", value(*min))],
            Constraint::Length { min, max } => vec![("min", value(*min)), ("max", value(*max))],
            Constraint::FieldRange(range) => bounds(range, |name| value(name.as_str())),
            Constraint::Pattern(regex) => vec![("regex", value(regex.as_str()))],
        });
        self.object(at, entries)
    }

    fn rule(&self, at: &str, rule: &Rule) -> Json {
        let mut entries = vec![("type", value(rule.keyword()))];
        entries.extend(match &rule.kind {
            RuleKind::Enforced { .. } => rule
                .lists()
                .map(|(key, names)| (key.name, value(names.to_vec())))
                .collect::<Vec<_>>(),
            RuleKind::Expression(it) => vec![
                ("id", value(it.id.as_str())),
                ("expression", value(it.text.as_str())),
                ("message", value(it.message.as_str())),
            ],
            RuleKind::Unenforced { settings, .. } => {
                settings.iter().map(|(key, it)| (key.as_str(), Json::Value(it.clone()))).collect()
            }
        });
        entries.push(("outputs", value(rule.outputs.clone())));
        self.object(at, entries)
    }

    fn list<T>(&self, at: &str, items: &[T], write: fn(&Self, &str, &T) -> Json) -> Json {
        let items = items.iter().enumerate();
        let written = items.map(|(index, item)| write(self, &format!("{at}/{index}"), item));
        Json::List(written.collect()).unless_empty()
    }

    fn object(&self, at: &str, entries: Entries<'_>) -> Json {
        let present = entries.into_iter().filter(|(_, it)| !matches!(it, Json::Absent));
        let custom = self.0.custom_keys.get(at).into_iter().flat_map(kept);
        Json::Object(present.map(|(key, it)| (key.to_owned(), it)).chain(custom).collect())
    }
}

fn kept(keys: &Map<String, Value>) -> impl Iterator<Item = (String, Json)> {
    keys.iter().map(|(key, value)| (key.clone(), Json::Value(value.clone())))
}

fn bounds<T>(bounds: &Bounds<T>, write: fn(&T) -> Json) -> Entries<'static> {
    let Bounds { gte, gt, lte, lt } = bounds;
    let all = [("gte", gte), ("gt", gt), ("lte", lte), ("lt", lt)];
    all.into_iter().filter_map(|(key, bound)| Some((key, write(bound.as_ref()?)))).collect()
}

/// A `${` that is left after expansion is meant literally.
pub(crate) fn shown_location(text: &str) -> String {
    location::redact(text).replace("${", "$${")
}
