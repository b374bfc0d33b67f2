//! `invaract export`. tests/test_odcs_export.py shows the result to other tools.
#![cfg(test)]

mod support;

use serde_json::json;
use support::Folder;

const CONTRACT: &str = include_str!("exported.yaml");

#[test]
fn what_odcs_can_say_reads_back_the_same() {
    let tables = CONTRACT.replace("s3://lake/gold/", "prod.gold.");
    let local = CONTRACT.replace("s3://lake/", "/lake/");
    let alone =
        local.split("  - name: refunds").next().unwrap().replace("gold/orders", "elsewhere");
    for contract in [CONTRACT, &tables, &local, &alone] {
        let folder = Folder::of(&[("a.yaml", contract)]);
        assert_eq!(
            folder.run("export odcs a.yaml -o b.yaml").expect(0, &["Wrote b.yaml"]).stderr,
            ""
        );

        let outputs = |file: &str| {
            let text =
                folder.run(&format!("lint --format json {file}")).json()[0]["contract"]["outputs"]
                    .to_string();
            // The order of a field's constraints means nothing.
            let mut pieces = Vec::from_iter(text.split(['{', '}']).map(str::to_owned));
            pieces.sort();
            pieces
        };
        assert_eq!(outputs("b.yaml"), outputs("a.yaml"));
    }
}

#[test]
fn what_it_cannot_say_is_listed_and_no_file_is_replaced() {
    let contract = CONTRACT
        .replace("format: parquet\n    desc", "format: parquet\n    saveMode: append\n    desc")
        .replace("[pii]", "[pii, secret]")
        + "inputs: [{name: raw, location: /raw}]\nrules: [{type: forbid_cross_join}]";
    let folder = Folder::of(&[("a.yaml", &contract)]);

    let losses =
        ["inputs[raw]: removed", "saveMode: removed append", "secret", "forbid_cross_join"];
    folder.run("export odcs a.yaml").expect(0, &losses);
    folder.run("export odcs a.yaml -o a.yaml").expect(2, &["a.yaml exists: --force"]);
}

#[test]
fn a_dataset_is_exported_as_a_schema_of_spark() {
    let folder = Folder::of(&[("a.yaml", CONTRACT)]);

    let schema = folder.run("export spark a.yaml orders").json();

    assert_eq!(
        schema["fields"][0],
        json!({"name": "id", "type": "long", "nullable": false, "metadata": {}})
    );
    assert_eq!(schema["fields"][12]["type"]["elementType"]["fields"][0]["name"], "sku");
    folder.run("export spark a.yaml refund").expect(2, &["the nearest is `refunds`"]);
}
