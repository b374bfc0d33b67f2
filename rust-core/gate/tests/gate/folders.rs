use invaract_gate::Gate;

use crate::job::{Sql, contract, copy, open};

const PASSES: [&str; 0] = [];

fn lake(more: &[(&str, &str)]) -> Gate {
    let (orders, sums) = (
        contract("orders", &["/raw"], "/lake/orders"),
        contract("sums", &["/lake/orders"], "/mart/*/sums"),
    );
    let files = [
        ("c/.git/x.yaml", "]"),
        ("c/README.md", "]"),
        ("c/orders.yaml", &orders),
        ("c/team/sums.YML", &sums),
    ];
    open(
        &["contract=c", "scratch=/stage,/mart", "rejectUndeclaredInputs=on"],
        &[&files, more].concat(),
    )
    .unwrap()
}

#[test]
fn a_write_is_judged_by_the_contract_that_names_its_destination() {
    let gate = lake(&[]);
    assert_eq!(gate.warnings(), PASSES);
    assert_eq!(copy("/raw", "/lake/orders").run(&gate), PASSES);
    assert_eq!(copy("/lake/orders", "/mart/eu/sums").run(&gate), PASSES);
    let refusal = Sql::default().and("/raw", "key", "/lake/orders/day=1").refusal(&gate);
    assert!(refusal.starts_with("Contract violation: orders@1.0 refuses"), "{refusal}");
    assert!(refusal.contains("contract: c/orders.yaml:7"), "{refusal}");
}

#[test]
fn every_contract_guards_its_datasets() {
    let gate = lake(&[]);
    assert_eq!(copy("/raw", "/stage/a").run(&gate), PASSES);
    for place in ["/elsewhere", "/raw", "/lake/orders/copy", "/mart/eu"] {
        assert_eq!(
            copy("/raw", place).run(&gate).first(),
            Some(&"OUTPUT_LOCATION_MISMATCH"),
            "{place}"
        );
    }
}

#[test]
fn one_contract_cannot_overwrite_the_output_of_another_that_lies_below() {
    let gate = lake(&[("c/all.yaml", &contract("all", &[], "/lake"))]);
    let refusal = copy("/stage/a", "/lake").refusal(&gate);
    assert!(
        refusal.contains("orders@1.0 refuses") && refusal.contains("would delete output"),
        "{refusal}"
    );
    assert_eq!(copy("/raw", "/lake/orders").run(&gate), PASSES);
}

#[test]
fn a_staging_hop_carries_each_contracts_inputs() {
    let gate = lake(&[]);
    assert_eq!(copy("/private", "/stage/b").run(&gate), PASSES);
    assert_eq!(copy("/raw", "/stage/a").run(&gate), PASSES);
    assert_eq!(copy("/stage/a", "/stage/c").run(&gate), PASSES);
    assert_eq!(copy("/stage/c", "/lake/orders").run(&gate), PASSES);
    assert_eq!(copy("/stage/b", "/lake/orders").run(&gate), ["MISSING_INPUT", "UNDECLARED_INPUT"]);
    assert_eq!(copy("/stage/c", "/mart/eu/sums").run(&gate), ["MISSING_INPUT", "UNDECLARED_INPUT"]);
}

#[test]
fn one_statement_can_answer_to_two_contracts() {
    let gate = lake(&[]);
    let both = |column| {
        Sql::default().and("/raw", column, "/lake/orders").and(
            "/lake/orders",
            column,
            "/mart/eu/sums",
        )
    };
    let refusal = both("key").refusal(&gate);
    assert!(
        refusal.contains("orders@1.0 refuses") && refusal.contains("sums@1.0 refuses"),
        "{refusal}"
    );
    assert_eq!(both("id").run(&gate), PASSES);
}

#[test]
fn two_claims_on_one_destination_stop_only_the_writes_to_it() {
    let gate = lake(&[("c/twin.yaml", &contract("twin", &[], "file:/lake/orders/"))]);
    assert_eq!(copy("/raw", "/lake/orders").run(&gate), ["INVALID_CONTRACT"]);
    let refusal = copy("/raw", "/lake/orders").refusal(&gate);
    assert!(
        refusal.contains("orders@1.0 (c/orders.yaml:6) and twin@1.0 (c/twin.yaml:6)"),
        "{refusal}"
    );
    assert_eq!(copy("/lake/orders", "/mart/eu/sums").run(&gate), PASSES);
}

#[test]
fn a_broken_file_stops_only_the_writes_that_no_valid_contract_names() {
    let gate = lake(&[(
        "c/zones.yaml",
        "id: zones\nversion: one\noutputs: [{name: a, location: /stage/zones}]",
    )]);
    assert_eq!(gate.warnings().len(), 1);
    assert_eq!(copy("/raw", "/lake/orders").run(&gate), PASSES);
    for place in ["/stage/zones", "/elsewhere"] {
        assert_eq!(copy("/raw", place).run(&gate), ["INVALID_CONTRACT"]);
    }
    assert!(
        copy("/raw", "/elsewhere")
            .refusal(&gate)
            .contains("c/zones.yaml:2: `one` is not a version")
    );
}

#[test]
fn a_file_of_another_tool_is_named_for_what_it_is() {
    let gate = lake(&[("c/schema.yml", "version: 2\nmodels:\n  - name: orders\n")]);
    for text in [gate.warnings().concat(), copy("/raw", "/stage/a").refusal(&gate)] {
        assert!(text.contains("c/schema.yml:2: this file is a dbt schema file"), "{text}");
        assert!(text.contains("`invaract import dbt"), "{text}");
    }
    assert_eq!(copy("/raw", "/lake/orders").run(&gate), PASSES);
}
