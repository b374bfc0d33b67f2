//! `{app}` and `{run}` in the paths of a report and a draft.

use invaract_gate::publishing::Publishing;
use serde_json::{Value, json};

use crate::job::{self, describe};

fn paths(facts: Value) -> [String; 2] {
    let gate =
        job::open(&["dryRun=true", "report=s3://b/{app}/{run}", "draftPath=/d/{app}.yaml"], &[])
            .unwrap();
    describe(&gate, facts);
    let plan = serde_json::to_value(Publishing::of(&gate)).unwrap();
    [&plan["report"]["jsonPath"], &plan["draft"]["path"]].map(|it| it.as_str().unwrap().to_owned())
}

#[test]
fn an_application_has_one_safe_name_on_any_day() {
    for (name, app) in [
        ("Daily Orders 2026-12-25", "daily_orders"),
        ("orders-20261225T0800", "orders"),
        ("load_orders.py", "load_orders"),
        ("com.shop.Revenue", "revenue"),
        ("wordcount-root-1225080000-a1b2c3d4", "wordcount"),
        ("stage2", "stage2"),
        ("../../etc/{run}", "etc_run"),
        ("注文", "注文"),
        ("pyspark-shell", "pyspark_shell"),
        ("..", "unnamed"),
    ] {
        let expected =
            [format!("s3://b/{app}/application_1_2/report.json"), format!("/d/{app}.yaml")];
        assert_eq!(paths(json!({"name": name, "runId": "application_1_2"})), expected);
    }
    assert_eq!(
        paths(json!({"script": "sales.py", "runId": "../a:b"}))[0],
        "s3://b/sales/___a_b/report.json"
    );
}

#[test]
fn long_names_that_start_alike_stay_apart() {
    let [a, b] = ["a", "b"].map(|end| paths(json!({"name": "x".repeat(500) + end}))[1].clone());
    assert!(a != b && a.len() < 80);
}

#[test]
fn a_slip_in_a_placeholder_is_a_mistake() {
    let refusal = job::open(&["dryRun=true", "report=r/{appName}"], &[]).err().unwrap();
    assert!(
        refusal.contains("spark.invaract.report has the unknown placeholder `{appName}`"),
        "{refusal}"
    );
}
