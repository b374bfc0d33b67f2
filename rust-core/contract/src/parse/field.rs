//! Reads the fields of a schema.

use std::collections::{HashMap, HashSet};

use super::Reader;
use super::constraint::Subject;
use super::keys::Keys;
use super::names::Names;
use super::values::whole_number;
use crate::Side;
use crate::diagnostic::{Code, Problem};
use crate::model::Field;
use crate::secrets::conceal;
use crate::source::Span;
use crate::type_spec::TypeSpec;
use crate::wording::quoted;
use crate::yaml::{Node, Value};

pub(super) const KEYS: &[&str] = &[
    "name",
    "type",
    "description",
    "required",
    "nullable",
    "properties",
    "partitioned",
    "partitionKeyPosition",
    "sensitivityTags",
    "constraints",
];

/// The fields of one schema or struct, as far as they have been read.
#[derive(Default)]
pub(crate) struct Siblings {
    is_nested: bool,
    /// The lower-case names that the type of the struct spells out, if it does.
    spelt: Option<HashSet<String>>,
    names: Names,
    lower_names: Names,
    partition_positions: HashMap<u32, Span>,
    /// The siblings that `fieldRange` constraints name, which may come later in the list.
    references: Vec<(String, Span)>,
}

impl Reader<'_> {
    pub(super) fn schema(&mut self, node: &Node, at: &str, side: Side) -> Option<Vec<Field>> {
        if matches!(node.value, Value::List(_)) {
            let problem = Problem::error(Code::InvalidValue, node.span, "`schema` is not a list");
            return self.fail(problem.help("put the list under `fields:`, inside `schema`"));
        }
        let keys = self.keys(node, "`schema`", at, &["fields"])?;
        self.optional(&keys, "fields", |it, node| {
            it.fields(node, &format!("{at}/fields"), side, Siblings::default())
        })
    }

    fn fields(
        &mut self,
        node: &Node,
        at: &str,
        side: Side,
        mut siblings: Siblings,
    ) -> Option<Vec<Field>> {
        let fields = self.each(node, "a list of fields", at, |it, node, at| {
            it.field(node, at, side, &mut siblings)
        });
        for (name, span) in &siblings.references {
            if !siblings.lower_names.contains(&name.to_lowercase()) {
                let help = siblings.names.suggest(name, &mut self.suggestion_budget);
                let message = format!("no field beside this one is named {}", quoted(name));
                self.report(Problem::error(Code::UnknownName, *span, message).maybe_help(help));
            }
        }
        fields
    }

    fn field(
        &mut self,
        node: &Node,
        at: &str,
        side: Side,
        siblings: &mut Siblings,
    ) -> Option<Field> {
        let keys = self.keys(node, "this field", at, KEYS)?;
        let name = self.present(&keys, "name").and_then(|node| self.field_name(node, siblings));
        let type_spec = self.required(&keys, "type").and_then(|node| self.type_spec(node));
        let properties = self.properties(&keys, at, side, type_spec.as_ref());
        let constraints = self.optional(&keys, "constraints", |it, node| {
            let mut subject = Subject {
                name: name.as_deref(),
                type_spec: type_spec.as_ref(),
                references: &mut siblings.references,
            };
            it.each(node, "a list of constraints", &format!("{at}/constraints"), |it, node, at| {
                it.constraint(node, at, &mut subject)
            })
        });
        let description = self.optional(&keys, "description", Self::text);
        let required = self.optional(&keys, "required", Self::flag).unwrap_or(false);
        let nullable = self.optional(&keys, "nullable", Self::flag).unwrap_or(!required);
        let (partitioned, partition_key_position) = self.partitioning(&keys, siblings);
        let sensitivity_tags =
            self.optional(&keys, "sensitivityTags", Self::names).unwrap_or_default();
        for tag in sensitivity_tags.iter().filter(|_| side == Side::Input) {
            self.input_tags.declare(&tag.to_lowercase(), node.span);
        }
        Some(Field {
            line: self.line(node.span),
            name: name?,
            type_spec: type_spec?,
            description,
            required,
            nullable,
            properties: properties.unwrap_or_default(),
            partitioned,
            partition_key_position,
            sensitivity_tags,
            constraints: constraints.unwrap_or_default(),
        })
    }

    pub(crate) fn field_name(&mut self, node: &Node, siblings: &mut Siblings) -> Option<String> {
        self.name(node)?;
        // A column that came from a CSV header can have spaces round its name.
        let name = self.text(node)?;
        let lower = name.to_lowercase();
        let same = siblings.names.declare(&name, node.span);
        let alike = siblings.lower_names.declare(&lower, node.span);
        if let Some(first) = same {
            let message =
                format!("{} is already declared on line {}", quoted(&name), self.line(first));
            self.report(Problem::error(Code::Duplicate, node.span, message));
        } else if let Some(first) = alike {
            let (name, line) = (quoted(&name), self.line(first));
            let message = format!("{name} differs only in case from the field on line {line}");
            let help = "they are one column unless `spark.sql.caseSensitive` is true";
            self.report(Problem::warning(Code::Duplicate, node.span, message).help(help));
        }
        if siblings.spelt.as_ref().is_some_and(|spelt| !spelt.contains(&lower)) {
            let message = format!("the struct's `type` has no field {}", quoted(&name));
            let problem = Problem::error(Code::UnknownName, node.span, message);
            self.report(problem.help("add it there, or write the type as a bare `struct`"));
        }
        Some(name)
    }

    pub(super) fn type_spec(&mut self, node: &Node) -> Option<TypeSpec> {
        let text = self.exact_text(node)?;
        let error = match text.parse::<TypeSpec>() {
            Ok(spec) => return Some(spec),
            Err(error) => error,
        };
        if conceal(&text) != text {
            return self.mismatch(node, "a type");
        }
        // Escapes, folded lines and aliases leave no way to point inside the type.
        let span = self.source.slice(node.span).find(&text).map_or(node.span, |offset| {
            let start = node.span.start + offset;
            Span { start: start + error.span.start, end: start + error.span.end }
        });
        self.fail(Problem::error(Code::InvalidType, span, error.message).maybe_help(error.help))
    }

    fn properties(
        &mut self,
        keys: &Keys<'_>,
        at: &str,
        side: Side,
        type_spec: Option<&TypeSpec>,
    ) -> Option<Vec<Field>> {
        let spelt = type_spec.and_then(TypeSpec::spelt_fields);
        let spelt =
            spelt.map(|fields| fields.iter().map(|(name, _)| name.to_lowercase()).collect());
        let siblings = Siblings { is_nested: true, spelt, ..Siblings::default() };
        let fields = self.optional(keys, "properties", |it, node| {
            it.fields(node, &format!("{at}/properties"), side, siblings)
        })?;
        if let Some(spec) = type_spec.filter(|it| !it.takes_properties() && !fields.is_empty()) {
            let message =
                format!("a field of type {} has no `properties`", quoted(&spec.to_string()));
            let problem =
                Problem::error(Code::MisplacedKey, keys.entry("properties")?.key_span, message);
            self.report(problem.help("they describe a `struct`, or the structs in an `array`"));
        }
        Some(fields)
    }

    pub fn partitioning(
        &mut self,
        keys: &Keys<'_>,
        siblings: &mut Siblings,
    ) -> (Option<bool>, Option<u32>) {
        let stated = self.optional(keys, "partitioned", Self::flag);
        let position = self.optional(keys, "partitionKeyPosition", Self::partition_position);
        let deciding_key = if position.is_some() { "partitionKeyPosition" } else { "partitioned" };
        let partitioned = position.map_or(stated, |_| Some(true));
        let Some(entry) = keys.entry(deciding_key).filter(|_| partitioned == Some(true)) else {
            return (partitioned, position);
        };
        if siblings.is_nested {
            let message = "a nested field cannot be a partition key";
            self.report(Problem::error(Code::MisplacedKey, entry.key_span, message));
        } else if stated == Some(false) {
            let message = "a field with `partitioned: false` has no position among the keys";
            self.report(Problem::error(Code::MisplacedKey, entry.key_span, message));
        } else if let Some(position) = position
            && let Some(first) = siblings.partition_positions.insert(position, entry.value.span)
        {
            let message =
                format!("position {position} is already taken on line {}", self.line(first));
            self.report(Problem::error(Code::Duplicate, entry.value.span, message));
        }
        (partitioned, position)
    }

    fn partition_position(&mut self, node: &Node) -> Option<u32> {
        // ODCS, where the key comes from, writes -1 for a field that is no partition key.
        if whole_number(node) == Some(-1) {
            return None;
        }
        let position = whole_number(node).filter(|it| *it > 0);
        position.or_else(|| self.mismatch(node, "a position, counted from 1"))
    }
}
