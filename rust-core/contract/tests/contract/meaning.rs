//! What valid contracts are understood to say.

use invaract_contract::*;
use invaract_model::options::{CsvOption, SaveMode};
use serde_json::json;

use crate::*;

fn number(digits: &str) -> Scalar {
    Scalar::Number(digits.into())
}

fn text(text: &str) -> Scalar {
    Scalar::Text(text.into())
}

fn first_field(contract: &str) -> Field {
    valid(contract).outputs.remove(0).fields.remove(0)
}

#[test]
fn every_part_of_a_contract_is_read_with_its_line() {
    let contract = valid(ORDERS);
    assert_eq!(contract.label(), "customer_orders@1.10");
    assert_eq!(contract.owner(), Some("data-platform"));

    let input = &contract.inputs[0];
    assert_eq!(input.location, Spanned { value: "s3://lake-prod/raw/orders".into(), line: 7 });
    assert_eq!(input.kind, Some(DatasetKind::Source));
    let csv: Vec<_> = input.csv.iter().map(|(key, it)| (key.keyword(), &*it.value)).collect();
    assert_eq!(csv, [("delimiter", ";"), ("header", "true"), ("nullValue", "NULL")]);
    assert_eq!(input.fields[1].sensitivity_tags, ["pii"]);
    assert_eq!(contract.custom_keys["/inputs/0/schema/fields/1"]["x-steward"], "ann");

    let output = &contract.outputs[0];
    assert_eq!(output.line, 19);
    assert_eq!(output.save_mode, Some(Spanned { value: SaveMode::Overwrite, line: 22 }));
    assert_eq!(output.derived_from, Some(Spanned { value: vec!["orders".into()], line: 24 }));
    let catalog = output.catalog.as_ref().unwrap();
    assert_eq!((catalog.line, catalog.value.namespace.as_deref()), (25, Some("lake.gold")));
    let fields: Vec<_> = output
        .fields
        .iter()
        .map(|it| (it.line, it.required, it.nullable, it.partitioned))
        .collect();
    let expected = [
        (31, true, false, None),
        (32, false, true, Some(true)),
        (33, false, true, None),
        (38, true, true, None),
        (39, false, true, None),
    ];
    assert_eq!(fields, expected);
    assert_eq!(output.fields[4].properties[0].constraints[1].line, 46);

    let flow = &contract.rules[1];
    let lists: Vec<_> = flow.lists().map(|(key, names)| (key.name, names.join(","))).collect();
    assert_eq!((flow.keyword(), flow.line), ("forbid_sensitive_flow", 50));
    assert_eq!(lists, [("tags", "pii".into()), ("allowThrough", "sha2".into())]);
    assert_eq!(flow.outputs, Some(vec!["customer_orders".into()]));
    assert_eq!(contract.rules[2].keyword(), "compatibility");
}

#[test]
fn a_written_contract_reads_back_the_same() {
    for source in [
        ORDERS.to_owned(),
        with_output("{name: out, location: '/a/$${b}', derivedFrom: [], csv: {x-a: 1, sep: '~'}}"),
        with_output_keys(
            "schema: {x-a: [1, null]}, catalog: {}, csv: {nullValue: null, quote: ''}",
        ),
        with_constraint("string", "{type: range, gte: '1', lt: 5, x-why: 1.10}"),
        with_constraint(
            "decimal",
            "{type: equals, value: 12345678901234567890.123456789012345678}",
        ),
        with_fields("{name: ' a', type: 'struct<`b``c d`:map<string,array<int>>>'}"),
        with_top("rules: [{type: X-Mine, a: null, outputs: out}]\nretired: null\nicon: 🙂"),
    ] {
        let contract = valid(&source);
        let written = understood(&contract);
        let again = valid(&written);
        assert_eq!(understood(&again), written);
        assert_eq!(again.custom_keys, contract.custom_keys);
        assert_eq!(again.extensions, contract.extensions);
        assert_eq!(again.outputs[0].location.value, contract.outputs[0].location.value);
    }
    assert!(understood(&valid(ORDERS)).contains("\"lt\": 9999999999.90\n"));
}

#[test]
fn any_word_names_a_column_without_quotes() {
    for name in ["no", "on", "null", "NULL", "~", "true", "2024", "1.10", "007", "größe", "a b"] {
        assert_eq!(first_field(&with_fields(&format!("{{name: {name}, type: int}}"))).name, name);
        let rule = format!("rules: [{{type: required_group_by, columns: [{name}]}}]");
        assert_eq!(valid(with_top(&rule)).rules[0].names(&rule_types::COLUMNS), [name]);
    }
}

#[test]
fn a_type_that_yaml_splits_at_its_commas_is_read_whole() {
    for (written, meant) in [
        ("decimal(12,2)", "decimal(12,2)"),
        ("decimal(12, 2)", "decimal(12,2)"),
        ("map<string,int>", "map<string,integer>"),
        ("struct<a:dec(9,2),a2:dec(9,2)>", "struct<a:decimal(9,2),a2:decimal(9,2)>"),
    ] {
        let field = first_field(&with_fields(&format!("{{type: {written}, name: a}}")));
        assert_eq!(field.type_spec.to_string(), meant);
    }
}

#[test]
fn constraint_values_take_the_type_of_their_field() {
    let from = |gte| Constraint::Range(Bounds { gte: Some(gte), gt: None, lte: None, lt: None });
    for (field_type, written, meant) in [
        ("string", "type: equals, value: 007", Constraint::Equals(text("007"))),
        (
            "string",
            "type: oneOf, values: [no, true]",
            Constraint::OneOf(vec![text("no"), text("true")]),
        ),
        ("int", "type: equals, value: '007'", Constraint::Equals(number("7"))),
        ("boolean", "type: equals, value: TRUE", Constraint::Equals(Scalar::Bool(true))),
        ("double", "type: range, gte: +.50", from(number("0.50"))),
        ("double", "type: range, gte: -1E+3", from(number("-1e3"))),
        ("string", "type: range, gte: 5", from(number("5"))),
        ("date", "type: range, gte: 2024-02-29", from(text("2024-02-29"))),
        ("timestamp", "type: range, gte: 2024-01-01T00:00:00Z", from(text("2024-01-01T00:00:00Z"))),
        ("array", "type: length, min: 1", Constraint::Length { min: Some(1), max: None }),
        ("string", "type: length, exact: 2.0", Constraint::Length { min: Some(2), max: Some(2) }),
    ] {
        let field = first_field(&with_constraint(field_type, &format!("{{{written}}}")));
        assert_eq!(field.constraints[0].value, meant, "{written}");
    }
}

#[test]
fn narrow_ranges_are_not_called_empty() {
    for (field_type, bounds) in [
        ("int", "gte: 1, lte: 1"),
        ("int", "gt: 1, lt: 3"),
        ("double", "gt: 1, lt: 2"),
        ("double", "gt: -10, lt: -9.5"),
        ("double", "gte: 0.0, lte: -0"),
        ("decimal", "gt: 0.10000000000000000001, lt: 0.10000000000000000003"),
        ("date", "gte: 2024-9-1, lte: 2024-10-01"),
    ] {
        valid(with_constraint(field_type, &format!("{{type: range, {bounds}}}")));
    }
}

#[test]
fn patterns_in_javas_dialect_pass() {
    for regex in [
        r"^(?<year>\d{4})-\k<year>$",
        r"(?<=a)b(?!c)(?>d++)e*?",
        r"[]a][^]b][a-z&&[^x]][+-][\x41-z]",
        r"\Q(*[\E\p{IsLatin}\x{1F600}\h\R",
        r"(?i)abc(?-i:d)]}",
        r"(?x) a # unclosed ( in a comment",
    ] {
        let constraint = format!("{{type: pattern, regex: '{regex}'}}");
        let field = first_field(&with_constraint("string", &constraint));
        assert_eq!(field.constraints[0].value, Constraint::Pattern(regex.into()));
    }
}

#[test]
fn variables_expand_as_in_a_shell() {
    for (written, meant) in [
        ("s3://${BUCKET}/a", "s3://lake-dev/a"),
        ("s3://${BUCKET:-other}/${UNSET:-b}", "s3://lake-dev/b"),
        ("/${EMPTY:-a}${UNSET:-}", "/a"),
        ("${UNSET:-s3://${BUCKET}/x}/a", "s3://lake-dev/x/a"),
        ("/a/$b/$${c}", "/a/$b/${c}"),
    ] {
        let contract = valid(with_output(&format!("{{name: out, location: '{written}'}}")));
        assert_eq!(contract.outputs[0].location.value, meant);
    }
}

#[test]
fn connectors_may_bring_their_own_format() {
    for format in ["snowflake", "tsv", "bson", "jsonl", "odbc", "org.apache.hudi", "excel"] {
        let mut contract = valid(with_output_keys(&format!("format: {format}")));
        assert_eq!(contract.outputs.remove(0).format.unwrap().value, format);
    }
}

#[test]
fn defaults_and_other_spellings() {
    let output = |keys| valid(with_output_keys(keys)).outputs.remove(0);
    assert_eq!(output("saveMode: ErrorIfExists").save_mode.unwrap().value, SaveMode::Error);
    assert_eq!(output("saveMode: null").save_mode, None);
    assert!(!output("catalog: {table: t}").catalog.unwrap().value.required);
    assert_eq!(output("derivedFrom: in").derived_from.unwrap().value, ["in"]);
    assert_eq!(output("csv: {nullValue: null}").csv[&CsvOption::NullValue].value, "null");
    let field = first_field(&with_fields("{name: a, type: int, partitionKeyPosition: -1}"));
    assert_eq!((field.partitioned, field.partition_key_position), (None, None));
    valid(with_output("{name: in, location: /in}"));
}

#[test]
fn other_top_level_keys_join_the_extensions() {
    let contract = valid(with_top(
        "owner: ann\nname: n\ndescription: d\ntags: [a, no]\nroles: []\nkind: batch\n\
         x-id: 1\nextensions: {since: 1.10, days: 30, live: True}",
    ));
    let expected = json!({
        "owner": "ann", "name": "n", "description": "d", "tags": ["a", "no"], "roles": [],
        "kind": "batch", "x-id": 1, "since": "1.10", "days": 30, "live": true,
    });
    assert_eq!(json!(contract.extensions), expected);
}

#[test]
fn anchors_and_merge_keys_share_definitions() {
    let contract = valid(
        "id: c\nversion: 1.0\n\
         x-first: &first {format: parquet, saveMode: append}\n\
         x-second: &second {format: orc, schema: {fields: [&id {name: id, type: long}]}}\n\
         outputs:\n\
         - {name: a, location: /a, saveMode: overwrite, <<: [*first, *second]}\n\
         - {name: b, location: /b, schema: {fields: [*id, {<<: *id, name: other}]}}\n",
    );
    let [a, b] = &contract.outputs[..] else { panic!("expected two outputs") };
    assert_eq!(a.format, Some(Spanned { value: "parquet".into(), line: 3 }));
    assert_eq!(a.save_mode, Some(Spanned { value: SaveMode::Overwrite, line: 6 }));
    let names: Vec<_> = a.fields.iter().chain(&b.fields).map(|it| &it.name).collect();
    assert_eq!(names, ["id", "id", "other"]);
}
