//! The whole core, on plans recorded from real Sparks, and on damaged copies of them.

use base64::prelude::{BASE64_STANDARD, Engine};
use invaract_service::{Host, Service};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::targets::packing::to_wire;

const PLANS: [&str; 2] =
    [include_str!("../recorded/spark-3.json"), include_str!("../recorded/spark-4.json")];

const CONTRACT: &str = "
id: orders
version: 1.0
inputs: [{name: in, location: /lake/orders}]
outputs: [{name: out, location: /lake/out, format: json, schema: {fields: [{name: id, type: long, required: true}]}}]";

fn answer(contract: &str, mut plan: Value) -> Value {
    let (service, host) = (Service::default(), Host { env: &|_| None, now_ms: 0 });
    let ask = |request: Value| {
        serde_json::from_str::<Value>(&service.dispatch(&to_wire(&request), &host)).unwrap()
    };
    let files = json!({"c": {"base64": BASE64_STANDARD.encode(contract)}});
    let opened = ask(
        json!({"open": {"settings": {"contract": "c"}, "workingDirectory": "file:/", "files": files}}),
    );
    plan["check"]["gate"] = opened["opened"]["gate"].clone();
    ask(plan)
}

fn plans() -> [Value; 2] {
    PLANS.map(|text| serde_json::from_str(text).unwrap())
}

fn violations(answer: &Value) -> Vec<&str> {
    answer["refuse"]["result"]["violations"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["type"].as_str().unwrap())
        .collect()
}

/// The row of the first object of this class, and the place of one of its fields in that row.
fn find(plan: &Value, class: &str, field: &str) -> (usize, usize) {
    let table = &plan["check"]["plan"];
    let classes = table["classes"].as_array().unwrap();
    let index =
        classes.iter().position(|it| it["name"].as_str().unwrap().ends_with(class)).unwrap();
    let row = table["nodes"].as_array().unwrap().iter().position(|row| row[0] == index).unwrap();
    (
        row,
        1 + classes[index]["fields"]
            .as_array()
            .unwrap()
            .iter()
            .position(|name| name == field)
            .unwrap(),
    )
}

#[test]
fn every_operator_of_the_plan_is_understood() {
    for plan in plans() {
        let notes = answer(CONTRACT, plan.clone())["pass"]["notes"].to_string();
        assert!(notes.contains("passed the write to"), "{notes}");

        let refused = answer(&CONTRACT.replace("json", "csv"), plan);
        assert_eq!(violations(&refused), ["OUTPUT_FORMAT_MISMATCH"]);
        let text = refused["refuse"]["message"].as_str().unwrap();
        for line in [
            "Window rank(total) OVER (total) AS place",
            "Generate explode(tags)",
            "Aggregate by id:",
            "Inner join on id = id",
            "Filter amount > ",
            "Read file:/lake/orders (parquet)",
            "Union",
        ] {
            assert!(text.contains(line), "{line} in {text}");
        }
        assert!(!text.contains("not analysed"), "{text}");
    }
}

#[test]
fn an_unknown_class_proves_nothing() {
    let cases = [
        ("execution.command.InsertIntoDataSourceDirCommand", "UNVERIFIABLE_WRITE"),
        ("execution.datasources.LogicalRelation", "MISSING_INPUT"),
        ("catalyst.plans.logical.Join", "UNVERIFIABLE_WRITE"),
    ];
    for text in PLANS {
        for (class, violation) in cases {
            let renamed =
                text.replace(&format!("\"org.apache.spark.sql.{class}\""), "\"com.example.Novel\"");
            assert_eq!(
                violations(&answer(CONTRACT, serde_json::from_str(&renamed).unwrap())),
                [violation],
                "{class}"
            );
        }
    }
}

#[test]
fn a_plan_that_is_its_own_input_is_refused() {
    for mut plan in plans() {
        let (row, children) = find(&plan, ".Filter", "children");
        plan["check"]["plan"]["nodes"][row][children] = json!([row]);
        assert_eq!(violations(&answer(CONTRACT, plan)), ["UNVERIFIABLE_WRITE"]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_damage_to_a_plan_panics_or_passes_a_wrong_format(damage in prop::collection::vec(any::<(prop::sample::Index, prop::sample::Index, u8)>(), 1..6)) {
        let [_, mut plan] = plans();
        let rows = plan["check"]["plan"]["nodes"].as_array_mut().unwrap();
        for (row, field, kind) in damage {
            let row = row.index(rows.len());
            let fields = rows[row].as_array_mut().unwrap();
            let field = field.index(fields.len());
            fields[field] = [json!(null), json!("x"), json!([]), json!(kind), json!([kind])][usize::from(kind % 5)].clone();
        }
        prop_assert!(answer(&CONTRACT.replace("json", "csv"), plan).get("pass").is_none());
    }
}
