//! Keeps docs/schemas in step with the types.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::{Event, Report};
use crate::violation_type::ViolationType;

impl JsonSchema for ViolationType {
    fn schema_name() -> Cow<'static, str> {
        "ViolationType".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let names: Vec<&str> = invaract_checks::rules::violations().map(|it| it.name).collect();
        json_schema!({"type": "string", "enum": names})
    }
}

#[test]
fn the_published_schemas_are_those_of_the_types() {
    let generator = || SchemaSettings::draft2020_12().for_serialize().into_generator();
    let schemas = [
        ("event", generator().into_root_schema_for::<Event>()),
        ("report", generator().into_root_schema_for::<Report>()),
    ];
    for (name, schema) in schemas {
        let fresh = serde_json::to_string_pretty(&schema).unwrap() + "\n";
        invaract_golden::assert_file_is(&format!("docs/schemas/{name}.schema.json"), &fresh);
    }
}
