//! Policy files and expressions under `invaract lint`.
#![cfg(test)]

mod support;

use support::Folder;

const ORDERS: &str = "\
id: orders
version: 1.0
tier: 1
inputs:
  - {name: flags, location: /flags, type: CONTROL, schema: {fields: [{name: who, type: string, sensitivityTags: [PII]}]}}
outputs:
  - name: orders
    location: shop.orders
    description: One row for each order.
    format: delta
    type: DATA_ASSET
    catalog: {required: true, technology: hive}
    schema:
      fields:
        - {name: id, type: long}
        - {name: buyer, type: struct, properties: [{name: zipCode, type: string}]}
        - {name: lines, type: 'array<struct<unitPrice:long>>'}
";

/// The line of the contract and the start of the message, for each breach of one policy.
fn breaches(keys: &str, contract: &str) -> Vec<String> {
    let folder =
        Folder::of(&[("c.yaml", contract), ("p.yaml", &format!("policies: [{{id: p, {keys}}}]"))]);
    let files = folder.run("lint c.yaml --policy p.yaml --format json").json();
    assert_eq!(files[0]["diagnostics"], serde_json::json!([]), "{keys}");
    let shown = |it: &serde_json::Value| {
        let message =
            it["message"].as_str().unwrap().strip_prefix("ORG_POLICY_VIOLATION: ").unwrap();
        format!(
            "{}: {}",
            it["line"],
            message.strip_suffix(", against the policy `p` (p.yaml:1)").unwrap()
        )
    };
    files[1]["diagnostics"].as_array().unwrap().iter().map(shown).collect()
}

#[test]
fn each_type_of_policy_finds_its_breaches_and_no_others() {
    let cases: &[(&str, &[&str])] = &[
        ("require_catalog", &["5: input `flags` is not required to be in a catalog"]),
        ("require_catalog, scope: outputs, technology: Hive", &[]),
        (
            "require_catalog, scope: outputs, technology: iceberg",
            &["12: output `orders` is not in a catalog of `iceberg`"],
        ),
        ("require_field, name: ID", &["5: input `flags` has no field `ID`"]),
        ("require_field, scope: outputs, name: buyer.zipCode, fieldType: string", &[]),
        (
            "require_field, scope: outputs, name: id, fieldType: string",
            &["15: `id` of output `orders` is long and not string"],
        ),
        (
            "field_naming_convention, pattern: '[a-z_]+'",
            &[
                "16: `buyer.zipCode` of output `orders` does not match `[a-z_]+`",
                "17: `lines.unitPrice` of output `orders` does not match `[a-z_]+`",
            ],
        ),
        ("field_naming_convention, pattern: 'w|who', scope: inputs", &[]),
        ("require_format, formats: [Delta, iceberg]", &["5: input `flags` has no format"]),
        (
            "require_format, formats: parquet, scope: outputs",
            &["10: output `orders` has the format `delta`"],
        ),
        ("require_dataset_description", &["5: input `flags` has no description"]),
        (
            "require_dataset_description, when: {sensitivityTag: pii}",
            &["5: input `flags` has no description"],
        ),
        ("require_dataset_description, when: {sensitivityTag: pci}", &[]),
        ("require_absolute_location", &[]),
        ("require_dataset_type", &[]),
        (
            "require_dataset_type, types: [data_asset, SOURCE]",
            &["5: input `flags` has the type CONTROL"],
        ),
        ("require_extension, key: tier, value: 1", &[]),
        (
            "require_extension, key: tier, value: 2",
            &["1: the contract lacks the extension `tier: 2`"],
        ),
        ("require_extension, key: owner, scope: outputs, when: {sensitivityTag: pii}", &[]),
        ("require_extension_if, ifKey: tier, ifValue: 2, thenKey: pager", &[]),
        (
            "require_extension_if, ifKey: tier, thenKey: pager",
            &["1: the contract has `tier` and lacks the extension `pager`"],
        ),
        ("forbid_control_sensitivity_tags, tags: [pci]", &[]),
        (
            "forbid_control_sensitivity_tags, tags: [pii]",
            &["5: `who` of input `flags` is tagged `pii` in a CONTROL dataset"],
        ),
        (
            "expression, message: No., expression: \"contract.extensions.tier == 1 && contract.outputs[0].fields[2].path == 'buyer.zipCode'\"",
            &[],
        ),
        (
            "expression, message: No., scope: outputs, expression: 'size(contract.inputs) > 0'",
            &["1: No"],
        ),
        (
            "expression, message: No., expression: \"contract.extensions.pager != ''\"",
            &[
                "1: the contract cannot be checked, as the expression fails: `pager` is not known here",
            ],
        ),
    ];
    for (keys, expected) in cases {
        assert_eq!(breaches(&format!("type: {keys}"), ORDERS), *expected, "{keys}");
    }
}

#[test]
fn a_location_is_absolute_if_no_working_folder_or_current_database_bears_on_it() {
    let absolute =
        ["/a", "s3://b/a", "db.t", "ref://a", "jdbc:postgresql://h/d/t", "broker:9092/topic"];
    for location in absolute.into_iter().chain(["t", "out/a", "./a.b", "a.csv", "a/b/c"]) {
        let found = breaches(
            "type: require_absolute_location",
            &ORDERS.replace("/flags", &format!("'{location}'")),
        );
        assert_eq!(found.is_empty(), absolute.contains(&location), "{location}");
    }
}

#[test]
fn a_custom_property_of_odcs_is_an_extension_to_a_policy() {
    let odcs = include_str!("released/9dee8dd/contracts/visits.odcs.yaml");
    let policy = "type: require_extension, key: tier, value: gold";
    assert_eq!(breaches(policy, odcs).len(), 1);
    assert!(
        breaches(policy, &format!("{odcs}customProperties: [{{property: tier, value: gold}}]\n"))
            .is_empty()
    );
}

#[test]
fn an_expression_that_costs_too_much_is_a_breach_that_nothing_hides() {
    let digits = "[0,1,2,3,4,5,6,7,8,9]";
    let loops = (0..7)
        .fold("true".to_owned(), |inner, _| format!("contract.extensions.digits.all(a, {inner})"));
    let growth = (0..9)
        .fold("[contract]".to_owned(), |list, _| format!("{list}.map(a, [a,a,a,a,a,a,a,a,a])"));
    for (expression, cause) in
        [(loops, "more than 1000000 items"), (format!("size({growth}) > 0"), "more than 64 MiB")]
    {
        let keys = format!("type: expression, message: No, expression: '{expression} || true'");
        let found = breaches(&keys, &format!("{ORDERS}digits: {digits}"));
        assert!(found[0].contains(cause), "{found:?}");
    }
}

#[test]
fn a_mistake_in_an_expression_is_shown_in_its_place() {
    let (long, deep) =
        ("1 + ".repeat(1_000) + "1 > 0", "(".repeat(2_000) + "true" + &")".repeat(2_000));
    for (expression, column, message) in [
        ("write.format = 'delta'", 14, "write `==` to compare"),
        ("write.format == 'a' and true", 21, "write `&&`"),
        ("write.format == ", 1, "it ends too soon"),
        ("write.fromat == 'delta'", 7, "did you mean `format`?"),
        ("'é' == 'é' && format == 'delta'", 15, "did you mean `write.format`?"),
        ("write.columns.all(c, c.tags.all(t, t != c.nmae))", 43, "did you mean `name`?"),
        ("write.columns.filter(c, c.nullable).all(c, c.typ == '')", 46, "did you mean `type`?"),
        ("write.location.startswith('s3')", 16, "did you mean `startsWith`?"),
        ("write.mode != 'overwirte'", 16, "did you mean `overwrite`?"),
        ("!(write.operation in ['append', 'marge'])", 34, "did you mean `merge`?"),
        ("write.columns != 'id'", 15, "compares a list with text"),
        ("write.columns.name == 'id'", 15, "go through its items"),
        ("write.location.matches('(')", 24, "not a regular expression"),
        ("write.format", 1, "has to give true or false"),
        (&"x".repeat(5_000), 1, "more than 4096 characters"),
        (&long, 0, "deep"),
        (&("1 + ".repeat(40) + "1 > 0"), 0, "nests more than 32 deep"),
        (&deep, 0, "deep"),
    ] {
        let text = format!(
            "{ORDERS}rules:\n  - type: expression\n    id: r\n    message: No\n    expression: >-\n      {expression}\n"
        );
        let found = &Folder::of(&[("c.yaml", &text)]).run("lint c.yaml --format json").json()[0]["diagnostics"]
            [0];
        assert!(found.to_string().contains(message), "{found}");
        assert!(
            column == 0 || (found["line"] == 23 && found["column"] == column + 6),
            "{expression}: {found}"
        );
    }
}

#[test]
fn every_mistake_of_a_policy_file_is_reported_at_its_line() {
    let policy = "\
policies:
  - {id: a, type: require_catalgo}
  - {id: b, type: require_field, nmae: id, scope: output}
  - {id: b, type: field_naming_convention, pattern: 'a)(b'}
  - {id: c, type: expression, expression: \"write.format == ''\", message: No}
  - {id: d, type: expression, expression: 'true', message: No, view: 2}
inject:
  rules: [{type: forbid_cross_join, outputs: [a]}]
  minVerificationOptions: {rejectUndeclaredInput: true}
exemptions:
  - {contractId: x, policyIds: [a, e], reason: Old, reviewBy: 1/2/2027}
exemption: []
";
    let files = Folder::of(&[("p.yaml", policy)])
        .run("lint p.yaml --format json")
        .expect(1, &["did you mean `require_catalog`?"])
        .json();
    let lines = Vec::from_iter(
        files[0]["diagnostics"].as_array().unwrap().iter().map(|it| it["line"].as_u64().unwrap()),
    );
    assert_eq!(lines, [2, 3, 3, 4, 4, 5, 6, 8, 9, 11, 11, 12]);

    let many =
        String::from_iter((0..1_001).map(|at| format!("- {{id: p{at}, type: require_catalog}}\n")));
    Folder::of(&[("p.yaml", &format!("policies:\n{many}"))])
        .run("lint p.yaml")
        .expect(1, &["at most 1000 policies", "1 error"]);
    Folder::of(&[("p.yaml", "")]).run("lint --policy p.yaml").expect(1, &["the file is empty"]);
    Folder::of(&[]).run("lint --policy p.yaml").expect(2, &["cannot read p.yaml"]);
}

#[test]
fn the_policy_of_the_manual_gives_one_result_however_it_was_saved() {
    let page = include_str!("../../../docs/policy.md");
    let policy = page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    let lint = |bytes: Vec<u8>| {
        let folder = Folder::of(&[("c/c.yaml", ORDERS)]);
        std::fs::write(folder.0.path().join("c/p.yaml"), bytes).unwrap();
        folder
            .run("lint c --policy c/p.yaml")
            .expect(1, &["2 files checked: 1 error", "lacks the extension `owner`"])
            .stdout
            .clone()
    };
    let (marked, clean) =
        (format!("\u{feff}{}", policy.replace('\n', "\r\n")), lint(policy.into()));
    assert_eq!(lint(marked.clone().into()), clean);
    assert_eq!(lint(marked.encode_utf16().flat_map(u16::to_le_bytes).collect()), clean);
}

#[test]
fn a_warning_or_an_exemption_does_not_fail_and_an_idle_exemption_is_noted() {
    let policy = "\
policies:
  - {id: a, type: require_extension, key: owner, mode: warn}
  - {id: b, type: require_dataset_description}
exemptions:
  - {contractId: 'ord*', policyIds: b, reason: Soon}
  - {contractId: ordres, policyIds: b, reason: Soon}
  - {contractId: orders, policyIds: a, reason: Once, reviewBy: 2001-01-01}
";
    let found = [
        "0 errors, 3 warnings",
        "did you mean `orders`?",
        "this exemption lapsed after 2001-01-01",
    ];
    Folder::of(&[("c/c.yaml", ORDERS), ("p.yaml", policy)])
        .run("lint c --policy p.yaml")
        .expect(0, &found);
}

#[test]
fn a_text_that_the_view_spells_in_another_way_is_a_mistake() {
    let lint = |expression: &str| {
        let rule =
            format!("{{type: expression, id: x, message: No, expression: \"{expression}\"}}");
        let text =
            format!("id: a\nversion: 1.0\noutputs: [{{name: o, location: /o}}]\nrules: [{rule}]");
        Folder::of(&[("a.yaml", &text)]).run("lint a.yaml")
    };
    for (wrong, help, right) in [
        ("write.columns.all(c, !('PII' in c.tags))", "write `pii`", ("PII", "pii")),
        ("write.format != 'Parquet'", "write `parquet`", ("Parquet", "parquet")),
        ("write.columns.all(c, c.type != 'bigint')", "write `long`", ("bigint", "long")),
        (
            "write.columns.all(c, !(c.type in ['decimal(12, 2)']))",
            "write `decimal(12,2)`",
            (", 2", ",2"),
        ),
        (
            "write.columns.all(c, c.type != 'decimal')",
            "`startsWith`",
            (" != 'decimal'", ".startsWith('decimal')"),
        ),
        ("!write.location.startsWith('s3a://lake')", "write `s3://lake`", ("s3a", "s3")),
        ("!write.location.startsWith('file:///lake')", "write `file:/lake`", ("///", "/")),
        ("write.reads.all(r, r.location != '/raw')", "`file:/data`", ("/raw", "file:/raw")),
        (
            "write.inputs.all(i, !i.location.contains('${LAKE}'))",
            "not expanded",
            ("${LAKE}", "lake"),
        ),
    ] {
        lint(wrong).expect(1, &["this is never spelt", help]);
        lint(&wrong.replace(right.0, right.1)).expect(0, &["0 errors"]);
    }
}
