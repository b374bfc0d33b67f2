//! The contract format as a JSON Schema, for editors. Its keys and keywords come from the reader's
//! own tables. It checks shapes; what needs two parts of a file to agree is left to the reader.

use invaract_model::options::{BIGQUERY_OPTIONS, CLUSTERED_FIELDS, CsvOption, PARTITION_TYPE};
use serde_json::{Map, Value, json};

use super::constraint::{self, Kind};
use super::{KEYS, allowances, bigquery, dataset, field, rule};
use crate::{DatasetKind, Presence, RuleType, RuleTypes, TypeSpec};

pub fn json_schema(rule_types: RuleTypes<'_>) -> Value {
    let keys =
        [KEYS, &["enforcement", allowances::SCRATCH.key, allowances::TRUSTED_STEPS.key]].concat();
    let mut contract = object(&keys, &["id", "version", "outputs"], contract_key);
    // Any other key at the top is an extension.
    contract.insert("additionalProperties".into(), true.into());
    let is_input_key = |key: &&str| !dataset::OUTPUT_ONLY_KEYS.contains(key);
    let input_keys: Vec<&str> = dataset::KEYS.iter().copied().filter(is_input_key).collect();
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Invaract contract",
        "type": "object",
        "if": {
            "description": "The Open Data Contract Standard has a schema of its own.",
            "required": ["kind"],
            "properties": {"kind": {"const": "DataContract"}, "outputs": false},
        },
        "else": contract,
        "definitions": {
            "input": object(&input_keys, &["name", "location"], dataset_key),
            "output": object(dataset::KEYS, &["name", "location"], dataset_key),
            "field": object(field::KEYS, &["name", "type"], field_key),
            "constraint": constraint(),
            "rule": rule(rule_types),
        },
    })
}

/// What a key means, and the schema of its value.
pub(super) type Key = (&'static str, Value);

fn contract_key(key: &str) -> Key {
    match key {
        "id" => ("Names the contract in refusals, events and waivers.", name()),
        "version" => (
            "MAJOR.MINOR or MAJOR.MINOR.PATCH.",
            json!({"type": ["string", "number"], "pattern": r"^[0-9]+(\.[0-9]+){1,2}$"}),
        ),
        "status" => ("Recorded, and not enforced.", name()),
        "enforcement" => (
            "With warn, a violation is reported and does not stop the job. Default: enforce.",
            // Any other value is an extension.
            json!({"examples": super::ENFORCEMENT.map(|(word, _)| word)}),
        ),
        "inputs" => ("What the job reads.", list("input", 0)),
        "outputs" => ("What the job writes.", list("output", 1)),
        "rules" => ("What a plan has to do, or must not.", list("rule", 0)),
        "scratch" => (
            "A list of locations under which anything may be written or dropped. A declared dataset outranks them.",
            // Any other value is an extension.
            json!({"examples": [["/tmp/stage"]]}),
        ),
        "trustedSteps" => (
            "A list of the steps of a Beam pipeline that write nothing, though their rows reach no known write.",
            json!({"examples": [["Log failed rows"]]}),
        ),
        "extensions" => ("Copied into events. Refusals show `owner`.", json!({"type": "object"})),
        _ => undescribed(),
    }
}

fn dataset_key(key: &str) -> Key {
    match key {
        "name" => ("What `derivedFrom` and a rule's `outputs` call it.", name()),
        "location" => ("A path, URI, table or ref://id. Takes *, ** and ${VAR:-default}.", name()),
        "description" => ("Not enforced.", text()),
        "format" => {
            let known: Vec<&str> = dataset::WELL_KNOWN_FORMATS.split_whitespace().collect();
            ("`table` takes any table in a catalog.", json!({"anyOf": [{"enum": known}, name()]}))
        }
        "type" => (
            "For policies, and for `roleConsistency`.",
            keyword(DatasetKind::ALL.map(DatasetKind::keyword)),
        ),
        "schema" => {
            let fields = |_: &str| ("Matched by name, in any order.", list("field", 0));
            ("The columns.", object(&["fields"], &[], fields).into())
        }
        "additionalFields" => (
            "Whether it may have columns that `schema` does not name. Default: allow.",
            keyword(dataset::ADDITIONAL_FIELDS.map(|(word, _)| word)),
        ),
        "csv" => {
            let keys = [dataset::CSV_OPTIONS.map(CsvOption::keyword).as_slice(), &["sep"]].concat();
            ("The options that it is read or written with.", object(&keys, &[], csv_key).into())
        }
        "catalog" => {
            let keys = object(dataset::CATALOG_KEYS, &[], catalog_key);
            ("How it has to be registered in a catalog.", keys.into())
        }
        "saveMode" => {
            let modes = dataset::SAVE_MODES.iter().map(|(word, _)| *word);
            ("Does not apply to MERGE, UPDATE or DELETE.", keyword(modes))
        }
        "partitionOverwriteMode" => ("What an overwrite replaces.", keyword(["static", "dynamic"])),
        "derivedFrom" => ("The inputs that a write must read.", names(0)),
        "allowLossyCasts" => {
            ("The columns into which an implicit cast may lose something.", names(0))
        }
        "allowByPosition" => {
            ("The columns that may get another column's value by position.", names(0))
        }
        "writtenBy" => ("The step of a Beam pipeline that writes it. Takes *.", name()),
        "pipeline" => ("On Beam, outputs with the same one are written together.", name()),
        "bigquery" => {
            let keys = object(&BIGQUERY_OPTIONS, &[], bigquery_key);
            ("How a Beam pipeline partitions and clusters the table.", keys.into())
        }
        "irreversibleRemoval" => (
            "Whether a DROP or TRUNCATE that the gate cannot undo may go ahead. Default: refuse.",
            keyword(dataset::IRREVERSIBLE_REMOVAL.map(|(word, _)| word)),
        ),
        _ => undescribed(),
    }
}

fn csv_key(key: &str) -> Key {
    match key {
        "multiLine" => ("Whether its readers take a line break between quotes as text.", flag()),
        "header" => ("Whether the first line names the columns.", flag()),
        // YAML takes `NULL` and `~` for null, and the reader takes them as they were written.
        _ => ("As the engine's option.", json!({"type": ["string", "number", "boolean", "null"]})),
    }
}

fn bigquery_key(key: &str) -> Key {
    match key {
        PARTITION_TYPE => {
            ("The time that one partition holds.", keyword(bigquery::PARTITION_TYPES))
        }
        CLUSTERED_FIELDS => ("The columns, in their order.", names(0)),
        _ => ("Of a table that is partitioned by a range.", json!({"type": ["integer", "string"]})),
    }
}

fn catalog_key(key: &str) -> Key {
    match key {
        "required" => ("Whether the job must reach it as a table.", flag()),
        "namespace" => ("Its levels, as a list or joined by dots.", names(0)),
        _ => ("Binds whenever the job reaches it as a table.", name()),
    }
}

fn field_key(key: &str) -> Key {
    match key {
        "name" => ("The column's name.", name()),
        "type" => {
            let words: Vec<&str> = TypeSpec::keywords().collect();
            let form = format!(r"^\s*({})\s*($|[(<\s])", in_any_case(&words));
            let schema = json!({"anyOf": [{"enum": words}, {"type": "string", "pattern": form}]});
            ("Such as long, decimal(12,2) or array<string>. What is left out is free.", schema)
        }
        "description" => ("Not enforced.", text()),
        "required" => ("Whether the column has to exist. Default: false.", flag()),
        "nullable" => ("Default: the opposite of `required`.", flag()),
        "properties" => {
            ("The fields of a struct, or of the structs in an array.", list("field", 0))
        }
        "partitioned" => ("Whether it is a partition key. Left out, it may or may not be.", flag()),
        "partitionKeyPosition" => (
            "Its position among the partition keys, from 1. -1 is none.",
            json!({"type": "integer", "minimum": -1, "not": {"const": 0}}),
        ),
        "sensitivityTags" => ("For lineage, and for the rule forbid_sensitive_flow.", names(0)),
        "constraints" => ("Null satisfies them all.", list("constraint", 0)),
        _ => undescribed(),
    }
}

fn constraint() -> Value {
    let key = |key: &str| match key {
        "value" => ("The only value that is allowed.", text()),
        "values" => ("The values that are allowed.", json!({"type": "array", "minItems": 1})),
        "gte" | "gt" | "lte" | "lt" => ("A bound. In a fieldRange, a sibling's name.", text()),
        "exact" | "min" | "max" => ("A length.", json!({"type": "integer", "minimum": 0})),
        "regex" => ("A Java regular expression.", text()),
        _ => ("The kind of constraint.", name()),
    };
    let case = |(word, kind): &(&'static str, Kind)| {
        let mut schema = object(kind.keys(), &[], key);
        let any = kind.keys().iter().skip(1).map(|key| json!({"required": [key]}));
        schema.insert("anyOf".into(), any.collect());
        (*word, schema)
    };
    by_type(constraint::KINDS.iter().map(case).collect(), false)
}

pub(super) fn rule(types: RuleTypes<'_>) -> Value {
    let keys_of = |rule_type: &RuleType| {
        let describe = |word: &str| match rule_type.keys.iter().find(|key| key.name == word) {
            Some(key) => (key.description, names(u8::from(key.presence == Presence::NonEmpty))),
            None if word == "outputs" => {
                ("The outputs that it applies to. Default: all.", names(1))
            }
            None => ("The kind of rule.", name()),
        };
        let required = rule_type.keys.iter().filter(|key| key.presence != Presence::Optional);
        let required: Vec<&str> = required.map(|key| key.name).collect();
        object(&rule::key_names(rule_type), &required, describe)
    };
    let case = |(word, form)| match form {
        rule::Form::Lists(rule_type) => (word, keys_of(rule_type)),
        rule::Form::Expression => (
            word,
            object(&rule::expression_keys(), &["id", "expression", "message"], expression_key),
        ),
        rule::Form::Note => (word, Map::new()),
    };
    by_type(rule::keywords(types).into_iter().map(case).collect(), true)
}

pub(super) fn expression_key(key: &str) -> Key {
    match key {
        "id" => ("Names it in violations and waivers.", name()),
        "expression" => ("A condition in CEL, which has to be true.", name()),
        "message" => ("What to say when it is false.", name()),
        "view" => (
            "The version of the names that it reads.",
            json!({"const": crate::expression::views::VERSION}),
        ),
        "outputs" => ("The outputs that it applies to. Default: all.", names(1)),
        "type" => ("The kind of rule.", name()),
        _ => undescribed(),
    }
}

/// A mapping whose `type` decides what its other keys are.
pub(super) fn by_type(cases: Vec<(&str, Map<String, Value>)>, takes_custom: bool) -> Value {
    let custom = takes_custom.then(|| json!({"type": "string", "pattern": "^[xX]-"}));
    let types: Value = [keyword(cases.iter().map(|it| it.0))].into_iter().chain(custom).collect();
    let case = |(word, then): (&str, Map<String, Value>)| json!({"if": {"required": ["type"], "properties": {"type": keyword([word])}}, "then": then});
    let cases: Value = cases.into_iter().map(case).collect();
    json!({"type": "object", "required": ["type"], "properties": {"type": {"anyOf": types}}, "allOf": cases})
}

pub(super) fn object(
    keys: &[&str],
    required: &[&str],
    describe: impl Fn(&str) -> Key,
) -> Map<String, Value> {
    let property = |key: &&str| {
        let (description, mut schema) = describe(key);
        if let Some(schema) = schema.as_object_mut() {
            schema.insert("description".into(), description.into());
        }
        ((*key).to_owned(), schema)
    };
    let entries = [
        ("type", "object".into()),
        ("properties", keys.iter().map(property).collect::<Map<_, _>>().into()),
        ("required", required.into()),
        ("patternProperties", json!({"^[xX]-": true})),
        ("additionalProperties", false.into()),
    ];
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// The list gives an editor its completions, and the pattern takes any case.
pub(super) fn keyword<'a>(words: impl IntoIterator<Item = &'a str>) -> Value {
    let words: Vec<&str> = words.into_iter().collect();
    let pattern = format!("^({})$", in_any_case(&words));
    json!({"anyOf": [{"enum": words}, {"type": "string", "pattern": pattern}]})
}

fn in_any_case(words: &[&str]) -> String {
    let either = |c: char| match c.is_ascii_alphabetic() {
        true => format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase()),
        false => c.to_string(),
    };
    words.iter().map(|word| word.chars().map(either).collect()).collect::<Vec<String>>().join("|")
}

pub(super) fn list(definition: &str, least: u8) -> Value {
    let item = json!({"$ref": format!("#/definitions/{definition}")});
    json!({"type": "array", "items": item, "minItems": least})
}

/// The reader takes any scalar as it was written.
pub(super) fn text() -> Value {
    json!({"type": ["string", "number", "boolean"]})
}

pub(super) fn name() -> Value {
    json!({"type": ["string", "number", "boolean"], "minLength": 1})
}

pub(super) fn names(least: u8) -> Value {
    json!({"type": ["array", "string"], "items": name(), "minItems": least})
}

pub(super) fn flag() -> Value {
    json!({"anyOf": [{"type": "boolean"}, keyword(["true", "false", "yes", "no", "on", "off"])]})
}

/// A test fails while a key has this.
fn undescribed() -> Key {
    ("", json!({}))
}
