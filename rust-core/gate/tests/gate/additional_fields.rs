//! Columns that the contract does not name.

use invaract_model::report::Report;
use serde_json::{Value, json};

use crate::job::{NOW, Sql, contract, copy, open};

const PASSES: [&str; 0] = [];

#[test]
fn a_dataset_can_forbid_them() {
    let text = contract("c", &["/raw"], "/out");
    let gate = open(&["contract=c"], &[("c", &text)]).unwrap();
    assert_eq!(copy("/raw", "/out").widened(1).run(&gate), PASSES);
    let gate =
        open(&["contract=c"], &[("c", &format!("{text}    additionalFields: forbid\n"))]).unwrap();
    assert_eq!(copy("/raw", "/out").widened(1).run(&gate), ["UNDECLARED_OUTPUT_COLUMN"]);
    assert_eq!(copy("/raw", "/out").run(&gate), PASSES);
}

/// Its input and its output both need the column `id`.
fn both_sides() -> String {
    let schema = "schema: {fields: [{name: id, type: long}]}";
    contract("c", &["/raw"], "/out").replace("'/raw'", &format!("'/raw', {schema}"))
}

#[test]
fn each_set_is_logged_once_and_every_event_and_check_has_it() {
    let gate = open(&["contract=c", "report=/r"], &[("c", &both_sides())]).unwrap();
    let run = |count| copy("/raw", "/out").widened(count).run_at(&gate, NOW).logs;
    let notices = |json: &Value| json["notices"].clone();

    let [none, first, again, wider] = [0, 1, 1, 2].map(run);

    let line = "Invaract (c@1.0): notice: output `out` has the column `c0`, which the contract does not name";
    assert_eq!(first.warnings, [line]);
    assert!(none.warnings.is_empty() && again.warnings.is_empty());
    assert!(matches!(&wider.warnings[..], [only] if only.contains("columns `c0`, `c1`,")));
    let event: Value = serde_json::from_str(&again.events[0]).unwrap();
    let expected = json!([{
        "type": "UNDECLARED_OUTPUT_COLUMN",
        "message": line.split_once("notice: ").unwrap().1,
        "dataset": "out",
        "columns": ["c0"],
        "line": 5,
    }]);
    assert_eq!((&event["status"], notices(&event)), (&json!("PASSED"), expected.clone()));
    let report: Value = serde_json::from_str(&gate.report().unwrap()).unwrap();
    assert_eq!(notices(&report["contractVerification"][0]), json!([]));
    assert_eq!(notices(&report["contractVerification"][1]), expected);
}

#[test]
fn that_of_an_input_shows_once_its_rows_reach_an_output() {
    let gate = open(&["contract=c", "scratch=/stage"], &[("c", &both_sides())]).unwrap();
    let staged = Sql::default().and("/raw", "new", "/stage/a").run_at(&gate, NOW);
    assert_eq!(staged.logs.warnings, PASSES);
    let logged = copy("/stage/a", "/out").run_at(&gate, NOW).logs.warnings;
    assert!(matches!(&logged[..], [only] if only.contains("input `in0` has the column `new`")));
}

#[test]
fn a_report_with_no_notices_field_opens() {
    let gate = open(&["contract=c", "report=/r"], &[("c", &both_sides())]).unwrap();
    copy("/raw", "/out").run(&gate);
    let text = gate.report().unwrap().replace("\"notices\":[],", "");
    assert!(!text.contains("notices"));
    let report: Report = serde_json::from_str(&text).unwrap();
    assert_eq!(gate.replay(&report, NOW).unwrap().len(), 1);
}
