//! The fields of one relation, from its columns, its constraints and its tests.

use serde_json::Value;

use super::checks;
use super::manifest::{Column, Node, texts};
use crate::TypeSpec;
use crate::document::{Json, value};
use crate::type_spec::Family;
use crate::wording::quoted;

struct Field<'m> {
    column: &'m Column,
    type_spec: Option<TypeSpec>,
    is_never_null: bool,
    constraints: Vec<Json>,
}

pub struct Fields<'m> {
    node: &'m Node,
    all: Vec<Field<'m>>,
    /// What dbt says of them and a contract cannot.
    pub left_out: Vec<String>,
}

impl<'m> Fields<'m> {
    pub fn of(node: &'m Node, tests: &[&Node]) -> Self {
        let mut fields = Self { node, all: Vec::new(), left_out: Vec::new() };
        node.columns.iter().for_each(|it| fields.add(it));
        for column in &node.columns {
            for it in &column.constraints {
                fields.constrain(
                    &it.kind,
                    it.expression.as_deref(),
                    std::slice::from_ref(&column.name),
                );
            }
        }
        node.constraints
            .iter()
            .for_each(|it| fields.constrain(&it.kind, it.expression.as_deref(), &it.columns));
        tests.iter().for_each(|it| fields.test(it));
        fields
    }

    fn add(&mut self, column: &'m Column) {
        if column.name.contains('.') {
            return self.left_out.push(format!("the nested column {}", quoted(&column.name)));
        }
        let stated = column.data_type.as_deref().filter(|it| !it.trim().is_empty());
        // dbt's own word for a string is `text`.
        let type_spec = stated.and_then(|it| {
            if it.eq_ignore_ascii_case("text") { "string" } else { it }.parse().ok()
        });
        if let (Some(stated), None) = (stated, &type_spec) {
            self.left_out.push(format!("the type {} of {}", quoted(stated), quoted(&column.name)));
        }
        self.all.push(Field { column, type_spec, is_never_null: false, constraints: Vec::new() });
    }

    /// The rows of a view cannot be checked, so the gate would refuse it for a promise that its plan does not prove.
    fn field(&mut self, name: &str) -> Option<&mut Field<'m>> {
        let is_view = self.node.setting("/materialized") == "view";
        self.all.iter_mut().find(|it| !is_view && it.column.name.eq_ignore_ascii_case(name))
    }

    fn constrain(&mut self, kind: &str, expression: Option<&str>, columns: &[String]) {
        let is_kept = match kind {
            "not_null" | "primary_key" => {
                let kept = columns
                    .iter()
                    .filter_map(|name| self.field(name).map(|it| it.is_never_null = true));
                kept.count() == columns.len() && kind == "not_null"
            }
            "check" => expression.and_then(checks::read).is_some_and(|all| self.limit(all)),
            _ => false,
        };
        if !is_kept {
            let of = Vec::from_iter(columns.iter().map(|it| quoted(it))).join(", ");
            let what = if kind == "primary_key" {
                "the uniqueness in `primary_key`".to_owned()
            } else {
                format!("the constraint {}", quoted(expression.unwrap_or(kind)))
            };
            self.left_out.push(if of.is_empty() { what } else { format!("{what} of {of}") });
        }
    }

    /// False unless it takes them all. A value means nothing without its column's type.
    fn limit(&mut self, constraints: Vec<(String, Json)>) -> bool {
        let count = constraints.len();
        let kept = constraints.into_iter().filter_map(|(name, constraint)| {
            let field = self.field(&name)?;
            let family = field.type_spec.as_ref()?.family();
            let is_range = matches!(&constraint, Json::Object(all) if matches!(all.first(), Some((_, Json::Value(kind))) if kind == "range"));
            let is_ordered = matches!(family, Family::Whole | Family::Fractional | Family::Date | Family::Timestamp);
            (is_ordered || !is_range && matches!(family, Family::Text | Family::Boolean)).then(|| field.constraints.push(constraint))
        });
        kept.count() == count
    }

    fn test(&mut self, test: &Node) {
        // Only a test that one bad row fails says something of every row.
        let is_strict =
            test.setting("/severity").as_str().is_some_and(|it| it.eq_ignore_ascii_case("error"))
                && test.setting("/where").is_null()
                && test.setting("/error_if") == "!= 0";
        let of = |pointer: &str| test.test_metadata.pointer(pointer).unwrap_or(&Value::Null);
        let is_kept = match (
            of("/name").as_str().filter(|_| is_strict && of("/namespace").is_null()),
            &test.column_name,
        ) {
            (Some("not_null"), Some(column)) => {
                self.field(column).map(|it| it.is_never_null = true).is_some()
            }
            (Some("accepted_values"), Some(column)) if of("/kwargs/values").is_array() => {
                let entries = [
                    ("type", value("oneOf")),
                    ("values", Json::Value(of("/kwargs/values").clone())),
                ];
                self.limit(vec![(column.clone(), Json::object(entries))])
            }
            _ => false,
        };
        self.left_out.extend((!is_kept).then(|| format!("the test {}", quoted(&test.name))));
    }

    pub fn schema(self) -> Json {
        let keys = Vec::from_iter(texts(self.node.setting("/partition_by")));
        let field = |Field { column, type_spec, is_never_null, constraints }| {
            let position = keys.iter().position(|it| it.eq_ignore_ascii_case(&column.name));
            Json::object([
                ("name", value(column.name.as_str())),
                ("type", value(type_spec.map_or("any".to_owned(), |it: TypeSpec| it.to_string()))),
                ("description", value(Some(column.description.trim()).filter(|it| !it.is_empty()))),
                ("required", value(true)),
                ("nullable", value(!is_never_null)),
                ("partitioned", value(position.map(|_| true))),
                ("constraints", Json::list(constraints)),
            ])
        };
        Json::object([("fields", Json::list(self.all.into_iter().map(field)))]).unless_empty()
    }
}
