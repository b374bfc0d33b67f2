//! Keeps docs/schemas in step with the types.

use schemars::generate::SchemaSettings;

use super::{Event, Report};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/schemas");

#[test]
fn the_published_schemas_are_those_of_the_types() {
    let generator = || SchemaSettings::draft2020_12().for_serialize().into_generator();
    let schemas = [
        ("event", generator().into_root_schema_for::<Event>()),
        ("report", generator().into_root_schema_for::<Report>()),
    ];
    for (name, schema) in schemas {
        let file = format!("{FOLDER}/{name}.schema.json");
        let fresh = serde_json::to_string_pretty(&schema).unwrap() + "\n";
        if std::env::var_os("INVARACT_GENERATE").is_some() {
            std::fs::write(&file, &fresh).unwrap();
        }
        assert!(
            std::fs::read_to_string(&file).unwrap() == fresh,
            "{file} is stale: run `make generate`"
        );
    }
}
