//! The launch tests have Spark run what is generated, and check those rows under the gate.

use invaract_contract::Contract;
use invaract_model::location::{PathName, Pattern};
use serde_json::{Value, json};

use crate::{Declaration, Options, Sandbox};

const ID: &str = "schema: {fields: [{name: id, type: long}]}";

fn answer(datasets: &str, first_run: bool, want: Value) -> Value {
    let text = format!("id: a\nversion: 1.0\n{datasets}");
    let reading = invaract_contract::read(&[], "a.yaml", text.as_bytes(), &|_| None);
    let contract: Contract =
        reading.contract.clone().unwrap_or_else(|| panic!("{}", reading.render(false)));
    let base = PathName::local_root().resolve("/job");
    let patterns =
        Vec::from_iter(contract.datasets().map(|it| Pattern::new(&it.1.location.value, &base)));
    let declared = contract.datasets().zip(&patterns);
    let declared = declared.map(|((side, dataset), pattern)| Declaration {
        contract: "a",
        is_own: true,
        side,
        dataset,
        pattern,
    });
    let options = Options { day: Some("2026-01-31".to_owned()), first_run };
    let scratch = &[Pattern::new("/stage", &base)];
    let sandbox =
        Sandbox { declared: declared.collect(), scratch, base: &base, options, now_ms: 0 };
    serde_json::to_value(sandbox.answer(&serde_json::from_value(want).unwrap())).unwrap()
}

fn read(input: &str, path: &str) -> Value {
    let datasets = format!("inputs: [{{name: i, {input}}}]\noutputs: [{{name: o, location: /o}}]");
    answer(&datasets, false, json!({"place": {"path": path}, "need": "read"}))
}

#[test]
fn the_folder_is_one_that_both_the_job_and_the_contract_name() {
    for (declared, wanted, made) in [
        ("s3://lake/orders", "s3a://lake/orders/", "s3://lake/orders"),
        ("orders", "file:/job/orders/*", "file:/job/orders"),
        ("/in/*", "/in/2026-02-01", "file:/in/2026-02-01"),
        ("/in/*", "/in/2026-01-*", "file:/in/2026-01-31"),
        ("/in/*.csv", "/in/*.csv", "file:/in/2026-01-31.csv"),
        ("/in/day=*", "/in", "file:/in/day=2026-01-31"),
        ("/in/id=*", "/in", "file:/in/id=1"),
        ("/in", "/in/day={2026-01-01,2026-01-02}", "file:/in/day=2026-01-01"),
        ("/in/eu/orders", "/in/*/orders", "file:/in/eu/orders"),
        ("/in/**/orders", "/in/a/b/orders", "file:/in/a/b/orders"),
    ] {
        let answer = read(&format!("location: '{declared}', {ID}"), wanted);
        assert_eq!(
            (&answer["standIns"][0]["path"], &answer["notes"]),
            (&json!(made), &json!([])),
            "{wanted}"
        );
    }
}

#[test]
fn an_undeclared_read_gets_the_lines_to_add_and_scratch_does_not() {
    let answer = read("location: /in/orders", "/job/raw/rates.csv");
    assert_eq!(answer["standIns"], json!([]));
    assert_eq!(
        answer["notes"][0]["lines"].as_array().unwrap()[..3],
        ["inputs:", "  - name: rates", "    location: \"raw/rates.csv\""]
    );
    assert_eq!(read("location: /in/orders", "/stage/a")["notes"], json!([]));
    assert_eq!(
        read("location: /in", "/in")["notes"][0]["message"],
        "a gives no columns for `i`, so the sandbox lacks it"
    );
}

#[test]
fn an_output_exists_unless_the_job_has_to_create_it() {
    for (mode, need, first_run, exists) in [
        ("append", "read", false, true),
        ("append", "change", false, true),
        ("append", "create", false, false),
        ("append", "read", true, false),
        ("error", "change", false, false),
    ] {
        let place = json!({"catalog": "spark_catalog", "catalogClass": "", "namespace": ["db"], "name": "T"});
        let datasets = format!("outputs: [{{name: o, location: db.t, saveMode: {mode}, {ID}}}]");
        let answer = answer(&datasets, first_run, json!({"place": {"table": place}, "need": need}));
        assert_eq!(answer["standIns"] != json!([]), exists, "{mode} {need} {first_run}");
    }
}

#[test]
fn a_constraint_that_no_value_was_found_for_is_noted() {
    let with = |regex: &str| {
        let field = format!(
            "{{name: code, type: string, constraints: [{{type: pattern, regex: '{regex}'}}]}}"
        );
        read(&format!("location: /in, schema: {{fields: [{field}]}}"), "/in")
    };
    let kept = with(r"[A-Z]{2}-\d+");
    assert!(kept["standIns"][0]["query"].as_str().unwrap().contains("'BB-22'"), "{kept}");
    assert_eq!(kept["notes"], json!([]));
    assert_eq!(with("(?=a)a")["notes"][0]["kind"], "rows");
}
