//! `enforcement: warn`, by which the jobs of a folder are promoted one by one.

use invaract_gate::Gate;
use invaract_model::ir::Action;
use serde_json::json;

use crate::job::{self, NOW, Sql, command, contract, copy, describe, report_of};

const PASSES: [&str; 0] = [];
const MISSING: &str = "MISSING_OUTPUT_FIELD";
const ELSEWHERE: &str = "OUTPUT_LOCATION_MISMATCH";

/// `early` only warns, and comes first in the folder.
fn open(inputs: &[&str], outputs: [&str; 2], application: &str) -> Gate {
    let early = contract("early", inputs, outputs[0]) + "enforcement: warn\n";
    let files = [("c/a.yaml", &*early), ("c/b.yaml", &*contract("late", inputs, outputs[1]))];
    let gate = job::open(&["contract=c", "report=r"], &files).unwrap();
    describe(&gate, json!({"name": application}));
    gate
}

fn without_id(to: &str) -> Sql {
    Sql::default().and("/raw", "other", to)
}

#[test]
fn a_contract_that_warns_reports_what_an_enforced_one_stops() {
    let gate = open(&[], ["/a", "/b"], "any");

    let warned = without_id("/a").run_at(&gate, NOW);
    assert_eq!(without_id("/b").run(&gate), [MISSING]);

    assert!(warned.refusal.is_none());
    assert!(warned.logs.warnings[0].contains("as its contract has `enforcement: warn`"));
    let report = report_of(&gate);
    let checks = report["contractVerification"].as_array().unwrap().iter();
    let verdicts = Vec::from_iter(checks.map(|it| (it["status"].clone(), it["enforced"].clone())));
    assert_eq!(verdicts, [(json!("FAILED"), json!(false)), (json!("FAILED"), json!(true))]);
}

#[test]
fn a_statement_is_stopped_only_for_its_enforced_part() {
    let gate = open(&[], ["/a", "/b"], "any");

    assert_eq!(without_id("/a").and("/raw", "id", "/b").run(&gate), PASSES);
    let refusal = without_id("/a").and("/raw", "other", "/b").refusal(&gate);
    assert!(refusal.contains("late@1.0 refuses") && !refusal.contains("early@"), "{refusal}");
}

#[test]
fn what_no_contract_declares_goes_by_the_one_that_is_named_after_the_application() {
    for (name, verdicts) in
        [("Early 2026-12-25", [&[][..], &[]]), ("late", [&[ELSEWHERE], &["UNVERIFIABLE_WRITE"]])]
    {
        let gate = open(&[], ["/a", "/b"], name);
        assert_eq!(
            [copy("/raw", "/new").run(&gate), command("Odd").run(&gate)],
            verdicts,
            "{name}"
        );
    }
}

#[test]
fn it_is_no_way_into_the_data_of_an_enforced_contract() {
    let shared_input = open(&["/raw"], ["/a", "/b"], "early");
    assert_eq!(copy("/x", "/raw").run(&shared_input)[0], ELSEWHERE);

    let nested = open(&[], ["/a", "/a/b"], "early");
    assert_eq!(copy("/x", "/a").run(&nested), [ELSEWHERE]);

    let clash = open(&[], ["/a", "/a"], "early");
    assert_eq!(copy("/x", "/a").run(&clash), ["INVALID_CONTRACT"]);

    let both = open(&[], ["/a", "/b"], "early");
    let unknown: Action = command("Odd").into_action();
    assert_eq!(
        copy("/x", "/a").and("/x", "id", "/b").with(unknown).run(&both),
        ["UNVERIFIABLE_WRITE"]
    );
}

#[test]
fn a_value_that_means_nothing_here_leaves_the_contract_enforced() {
    for line in ["enforcement: strict", "enforcment: warn", "mode: warn"] {
        let text = contract("a", &[], "/a") + line;
        let gate = job::open(&["contract=a.yaml"], &[("a.yaml", &text)]).unwrap();
        assert_eq!(without_id("/a").run(&gate), [MISSING], "{line}");
    }
}
