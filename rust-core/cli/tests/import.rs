//! `invaract import dbt`. tests/test_tools.py imports a manifest that dbt wrote, and builds under it.
#![cfg(test)]

mod support;

use serde_json::{Value, json};
use support::Folder;

fn project(check: &str) -> Folder {
    let manifest = format!(
        r#"{{"metadata": {{"project_name": "shop"}}, "sources": {sources}, "nodes": {{
          "model.shop.inlined": {{"resource_type": "model", "depends_on": {{"nodes": ["source.shop.raw.orders"]}}}},
          "model.shop.orders": {{
            "resource_type": "model", "relation_name": "`shop`.`orders`", "depends_on": {{"nodes": ["model.shop.inlined"]}},
            "config": {{"materialized": "incremental", "file_format": "delta", "partition_by": "day", "contract": {{"enforced": true}}}},
            "constraints": [{check}],
            "columns": {{
              "size": {{"name": "size", "data_type": "BIGINT", "constraints": [{{"type": "not_null"}}]}},
              "day": {{"name": "day", "data_type": "date"}},
              "kind": {{"name": "kind", "data_type": "text"}}}}}}}}}}"#,
        sources = json!({"source.shop.raw.orders": {"resource_type": "source", "relation_name": "raw.orders"}}),
        check = json!({"type": "check", "expression": check}),
    );
    Folder::of(&[("manifest.json", &manifest)])
}

fn imported(folder: &Folder) -> Value {
    folder.run("import dbt manifest.json -o a.yaml").expect(0, &["Wrote 1 contract"]);
    folder.run("lint a.yaml --format json").json()[0]["contract"].clone()
}

#[test]
fn a_model_keeps_its_columns_in_order_with_what_it_promises_of_them() {
    let contract = imported(&project("size between 1 and 9 AND kind in ('a', 'b and c')"));

    let (output, range) = (&contract["outputs"][0], json!([{"type": "range", "gte": 1, "lte": 9}]));
    let fields = &output["schema"]["fields"];
    assert_eq!(
        fields[0],
        json!({"name": "size", "type": "long", "required": true, "nullable": false, "constraints": range})
    );
    assert_eq!(
        (&fields[1]["partitioned"], &fields[2]["constraints"][0]["values"]),
        (&json!(true), &json!(["a", "b and c"]))
    );
    assert_eq!(
        [&output["location"], &output["format"], &output["additionalFields"]],
        ["shop.orders", "delta", "forbid"]
    );
    assert_eq!(
        [&contract["inputs"][0]["location"], &contract["scratch"][0]],
        ["raw.orders", "shop.orders__dbt_tmp"]
    );
}

#[test]
fn a_check_that_is_not_understood_whole_is_left_to_dbt() {
    for check in
        ["size > 0 or kind = 'a'", "size > 0 and size < day", "length(kind) > 1", "kind > 'a'"]
    {
        let folder = project(check);

        folder.run("import dbt manifest.json").expect(0, &["These are left to dbt", check]);
        assert!(!imported(&folder).to_string().contains("constraints"), "{check}");
    }
}

#[test]
fn a_file_of_another_kind_is_neither_read_nor_replaced() {
    let folder = project("size > 0");
    folder.write("c/orders.yaml", "id: mine");
    folder.write("results.json", "{\n\"metadata\": {}}");

    folder
        .run("import dbt results.json")
        .expect(2, &["results.json:2: this is not dbt's manifest.json"]);
    folder
        .run("import dbt manifest.json -o c")
        .expect(2, &["c/orders.yaml exists, and is no import"]);
    folder.run("import dbt manifest.json -o c --force").expect(0, &["Wrote 1 contract"]);
}
